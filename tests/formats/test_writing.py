import csv
import re
from itertools import pairwise
from pathlib import PurePosixPath

import parselmouth
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from parselmouth.praat import call

from align.alignment import Alignment, Gap, Phone, Unspoken, Word
from align.corpus.labels import Interval, find_labels, read_labels
from align.formats.columns import frame_durations
from align.formats.json_format import format_json, parse_json
from align.formats.outputs import FORMATS, AlignedRecording, OutputOptions, output_paths, render_outputs
from align.formats.subtitles import parse_subtitles
from align.formats.tables import parse_rows, write_table
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text, write_bytes

TEXT = '"Well, Dr. Lee never left." Why?'
SPOKEN = Alignment(
    words=(
        Word("Well", 0.1, 0.4, 0.9, (Phone("w", 0.1, 0.2), Phone("eh", 0.2, 0.1 + 0.2), Phone("l", 0.3, 0.4)), (1, 5)),
        Word("Dr.", 0.5, 0.8, 1.0, (Phone("d", 0.5, 0.8, 0.5, ((0, 0.5), (2, 0.6)), -3.5),), (7, 10)),
        Word("Lee", 0.8, 1.0, 1.0, (Phone("iy", 0.8, 1.0),), (11, 14)),
        Word("left", 1.5, 1.8, 1.0, (Phone("eh", 1.5, 1.8),), (21, 25)),
        Word("Why", 2.0, 2.4, 1.0, (Phone("ay", 2.0, 2.4),), (28, 31)),
    ),
    duration=2.5,
    confidence=0.8,
    untranscribed=(Gap(1.0, 1.25),),
    unspoken=(Unspoken("never", (15, 20), 1.5),),
    unknown=("lee",),
    accent="us",
    text=TEXT,
)
CLIP = AlignedRecording(PurePosixPath("a b/c.1"), 2.5, 8000, {"": SPOKEN})


def evenly(text, step=0.3):
    words, at = [], 0
    for index, token in enumerate(text.split()):
        at = text.index(token, at)
        times = (index * step, (index + 1) * step)
        words.append(Word(token, *times, 1.0, (Phone("ə", *times),), (at, at + len(token))))
        at += len(token)
    return Alignment(tuple(words), len(words) * step, text=text)


def write_outputs(recording, folder, formats, options=None):
    contents = render_outputs(recording, folder, formats, options)
    for path, data in contents.items():
        write_bytes(path, data)
    return list(contents)


def written(folder, recording, name, options=None):
    return write_outputs(recording, folder, [name], options)[0]


def praat_tiers(path):
    grid = parselmouth.read(str(path))
    queries = ("Get label of interval", "Get start time of interval", "Get end time of interval")
    return {
        call(grid, "Get tier name", tier): [
            tuple(call(grid, query, tier, at + 1) for query in queries)
            for at in range(call(grid, "Get number of intervals", tier))
        ]
        for tier in range(1, call(grid, "Get number of tiers") + 1)
    }


def test_praat_reads_contiguous_words_and_phones(tmp_path):
    tiers = praat_tiers(written(tmp_path, CLIP, "textgrid"))
    assert list(tiers) == ["words", "phones"]
    assert "|".join(row[0] for row in tiers["words"]) == "|Well||Dr.|Lee|<untranscribed>||left||Why|"
    assert tiers["phones"][1:4] == [("w", 0.1, 0.2), ("eh", 0.2, 0.3), ("l", 0.3, 0.4)]
    assert ("spn", 1.0, 1.25) in tiers["phones"]
    for rows in tiers.values():
        assert (rows[0][1], rows[-1][2]) == (0, 2.5)
        assert all(left[2] == right[1] for left, right in pairwise(rows))


def test_speakers_keep_their_order_and_names(tmp_path):
    recording = CLIP._replace(tiers={'Zoë "Z"': SPOKEN, "Al": evenly('say "hi"'), "mute": Alignment((), 2.5)})
    tiers = praat_tiers(written(tmp_path, recording, "textgrid"))
    assert list(tiers) == [f"{who} - {kind}" for who in ('Zoë "Z"', "Al", "mute") for kind in ("words", "phones")]
    assert tiers["Al - words"] == [("say", 0, 0.3), ('"hi"', 0.3, 0.6), ("", 0.6, 2.5)]
    assert tiers["mute - phones"] == [("", 0, 2.5)]


labels = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=6)
times = st.floats(0, 3)


@given(st.lists(st.tuples(labels, times, times), max_size=6))
def test_any_labels_and_times_make_a_textgrid_that_praat_and_we_read_alike(tmp_path_factory, rows):
    alignment = Alignment(tuple(Word(*row) for row in rows), 2.5)
    path = written(tmp_path_factory.getbasetemp(), CLIP._replace(tiers={"": alignment}), "textgrid")
    words = praat_tiers(path)["words"]
    assert all(left[2] == right[1] > left[1] for left, right in pairwise(words))
    assert (words[0][1], words[-1][2]) == (0, 2.5)
    assert [word[1:] for word in words if word[0]] == [word[1:] for word in read_labels(path)["words"]]
    assert {word.label for word in read_labels(path)["words"]} <= {row[0] for row in rows}


def test_json_holds_everything():
    recording = CLIP._replace(tiers={"Zoë": SPOKEN, "Al": evenly("hi")}, channels={"Al": 1})
    assert parse_json(format_json(recording)) == recording


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"version": 2', '"version": 9', "version 9"), ('"start"', '"begin"', "field"), ("{", "[", "not valid JSON")],
)
def test_bad_json(old, new, message):
    with pytest.raises(LexalignError, match=message):
        parse_json(format_json(CLIP).replace(old, new))


def test_every_format_writes_the_paths_that_it_announces(tmp_path):
    paths = write_outputs(CLIP, tmp_path, FORMATS)
    assert paths == output_paths(CLIP.name, tmp_path, FORMATS)
    assert output_paths(CLIP.name, tmp_path, ["TextGrid,timit", "timit"]) == [
        tmp_path / f"a b/c.1.{suffix}" for suffix in ("TextGrid", "phn", "wrd")
    ]


def test_wrong_calls(tmp_path):
    with pytest.raises(UsageError, match="choose from textgrid"):
        write_outputs(CLIP, tmp_path, ["docx"])
    with pytest.raises(LexalignError, match="outside the output folder"):
        write_outputs(CLIP._replace(name=PurePosixPath("../a")), tmp_path, ["json"])


@pytest.mark.parametrize("name", ["textgrid", "json", "ctm", "timit"])
def test_words_read_back(tmp_path, name):
    write_outputs(CLIP, tmp_path, [name])
    words = find_labels(tmp_path, sample_rate=8000)["a b/c.1"]["words"]
    assert [word for word in words if word.label != "<untranscribed>"] == [word[:3] for word in SPOKEN.words]


def test_timit_counts_samples_and_covers_the_clip(tmp_path):
    lines = written(tmp_path, CLIP, "timit").read_text().splitlines()
    assert lines[:2] + lines[4:5] + lines[-1:] == ["0 800 h#", "800 1600 w", "3200 4000 pau", "19200 20000 h#"]


def test_ctm_is_sorted_by_channel_then_time(tmp_path):
    tiers = {"Zoe": evenly("a b"), "Al": evenly("c")}
    path = written(tmp_path, AlignedRecording(PurePosixPath("x y"), 1, 8000, tiers, {"Zoe": 1, "Al": 0}), "ctm")
    assert path.read_text() == "x_y 1 0.000 0.300 c 1.000\nx_y 2 0.000 0.300 a 1.000\nx_y 2 0.300 0.300 b 1.000\n"


def test_csv_keeps_text_from_running(tmp_path):
    path = written(tmp_path, CLIP._replace(tiers={"@me": evenly('=1+1 a,"b')}), "csv")
    assert list(csv.reader(path.read_text("utf-8").splitlines()))[1:4] == [
        ["'@me", "words", "'=1+1", "0.0", "0.3", "1.0", "'=1+1"],
        ["'@me", "phones", "ə", "0.0", "0.3", "1.0", "'=1+1"],
        ["'@me", "words", 'a,"b', "0.3", "0.6", "1.0", 'a,"b'],
    ]


@given(
    st.lists(st.text("=+-@'\",;|\t\na é", min_size=1).filter(lambda s: s == s.strip()), min_size=2, max_size=2),
    st.sampled_from(["a.csv", "a.tsv"]),
)
def test_tables_read_back(tmp_path_factory, cells, name):
    assume(name == "a.csv" or not any("\n" in cell and "\t" in cell for cell in cells))  # that reads as a stray quote
    assume(not any(re.search('" +\n', cell) for cell in cells))  # and this as padding after a closing one
    write_table(path := tmp_path_factory.getbasetemp() / name, ["x", "y", "n"], [[*cells, -1.5]])
    rows = parse_rows(read_text(path), "," if name == "a.csv" else "\t")
    assert [row for _, row in rows] == [["x", "y", "n"], [*cells, "-1.5"]]


def test_subtitles_keep_case_and_punctuation_but_not_unspoken_words(tmp_path):
    assert written(tmp_path, CLIP, "srt").read_text() == (
        '1\n00:00:00,100 --> 00:00:01,800\n"Well, Dr. Lee left."\n\n2\n00:00:02,000 --> 00:00:02,400\nWhy?\n\n'
    )
    recording = CLIP._replace(tiers={"A<B": evenly("x <b> & y")})
    assert written(tmp_path, recording, "vtt").read_text() == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:01.200\n<v A&lt;B>x &lt;b&gt; &amp; y\n\n"
    )


@given(
    st.lists(st.sampled_from(["a", "word,", "Extraordinary", "end.", "12", "wait;"]), min_size=1, max_size=90),
    st.sampled_from(["srt", "vtt"]),
    st.sampled_from([0.1, 0.9]),
)
@example([*["word,"] * 3, *["Extraordinary"] * 2, "a", *["word,"] * 4, "end."], "srt", 0.1)
def test_subtitles_are_readable_and_lose_no_word(tmp_path_factory, words, name, step):
    recording = CLIP._replace(tiers={"": evenly(" ".join(words), step)})
    text = written(tmp_path_factory.getbasetemp(), recording, name).read_text()
    assert " ".join(turn.text for cue in parse_subtitles(text).cues for turn in cue.turns).split() == words
    for cue in parse_subtitles(text).cues:
        assert 0 < cue.end - cue.start <= 7
        assert len(cue.lines) <= 2
        assert max(map(len, cue.lines)) <= 42


def test_durations_add_up_to_the_clip(tmp_path):
    recording = AlignedRecording(PurePosixPath("a"), 13_824 / 16_000, 16_000, {"": evenly("a b")})
    assert written(tmp_path, recording, "durations").read_text("utf-8") == "phone\tframes\nə\t19\nə\t19\nsil\t16\n"
    resampled = written(tmp_path, recording, "durations", OutputOptions(hop=300, rate=24_000))
    assert resampled.read_text("utf-8").split()[3::2] == ["24", "24", "22"]
    with pytest.raises(LexalignError, match="smaller hop"):
        written(tmp_path, recording, "durations", OutputOptions(hop=20_000))


@given(st.lists(st.tuples(st.integers(1, 900), st.booleans()), min_size=1, max_size=20), st.integers(1, 300))
def test_no_phone_loses_its_frame(parts, hop):
    phones, samples = [], 0
    for length, spoken in [*parts, (300 * len(parts), False)]:
        phones += [Interval(f"p{samples}", samples / 8000, (samples + length) / 8000)] * spoken
        samples += length
    durations = frame_durations(phones, samples / 8000, 8000, hop)
    assert [label for label, _ in durations if label != "sil"] == [phone.label for phone in phones]
    assert min(frames for _, frames in durations) >= 1
    assert 0 <= sum(frames for _, frames in durations) * hop - samples < hop
