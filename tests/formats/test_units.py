"""The transcript's own units, and other tiers and tables, as outputs."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import PurePosixPath

import parselmouth
import pytest
from parselmouth.praat import call

from align.alignment import Alignment, Gap, Phone, Unspoken, Word
from align.formats import tokens
from align.formats.json_format import parse_json
from align.formats.outputs import FORMATS, check_options, render_outputs, save_alignment
from align.formats.subtitles import parse_subtitles
from align.formats.tiers import AlignedRecording, Grid, Interval, OutputOptions, Tier
from phonesets.errors import UsageError

TEXT = "Ann: <i>Just</i> extra,\n\n0:12\nno {more}."


def word(label, start, phones, dictionary=""):
    own = [
        Phone(
            name,
            round(start + at / 10, 1),
            round(start + (at + 1) / 10, 1),
            stress=int(name[-1]) if name[-1] in "01" else None,
        )
        for at, name in enumerate(phones.split())
    ]
    span = (TEXT.index(label), TEXT.index(label) + len(label))
    return Word(label, start, own[-1].end, 0.5, tuple(own), span, tuple((dictionary or phones).split()))


SPOKEN = Alignment(
    (word("Just", 0.2, "JH AH1 S", "JH AH1 S T"), word("extra", 0.5, "EH1 K S T R AH0"), word("more", 1.5, "M AO1 R")),
    duration=2.0,
    untranscribed=(Gap(1.1, 1.3),),
    unspoken=(Unspoken("no", (TEXT.index("no"), TEXT.index("no") + 2), 1.5),),
    text=TEXT,
    phone_set="arpabet",
)
CLIP = AlignedRecording(PurePosixPath("a"), 2.0, 8000, {"": SPOKEN})


def rendered(folder, recording, name, **options):
    [(path, data)] = render_outputs(recording, folder, [name], OutputOptions(**options)).items()
    path.write_bytes(data)
    return path


def test_extra_tiers_as_praat_reads_them(tmp_path):
    own = [Tier("words", [Interval("old", 0, 9)]), Tier("bell", [Interval("ding", 1, 1), Interval("late", 5, 5)], True)]
    names = ("syllables", "utterances", "confidence", "input")
    grid = parselmouth.read(str(rendered(tmp_path, CLIP._replace(source=Grid(0, 9, own)), "textgrid", tiers=names)))
    table = call(call(grid, "Down to Table", "no", 1, "yes", "no"), "List", "no").split("\n")[1:-1]
    rows = {}
    for start, tier, text, end in (line.split("\t") for line in table):
        rows.setdefault(tier, []).append((text, float(start), float(end)))
    assert [call(grid, "Get tier name", at + 1) for at in range(7)] == [
        "words",
        "phones",
        *names[:3],
        "words (2)",
        "bell",
    ]
    assert rows["syllables"][1:3] == [("EH1 K", 0.5, 0.7), ("S T R AH0", 0.7, 1.1)]
    assert rows["utterances"] == [("Just extra,", 0.2, 1.1), ("no {more}.", 1.5, 1.8)]
    assert rows["confidence"][0] == ("0.50", 0.2, 0.5)
    assert (rows["words (2)"], rows["bell"]) == ([("old", 0, 2)], [("ding", 1, 1)])


def test_a_cue_for_each_line(tmp_path):
    cues = parse_subtitles(rendered(tmp_path, CLIP, "srt", cues="lines").read_text()).cues
    assert [cue[:3] for cue in cues] == [(0.2, 1.1, ("Just extra,",)), (1.5, 1.8, ("no {more}.",))]


def test_ass_highlights_each_word_at_its_time(tmp_path):
    path = rendered(tmp_path, CLIP._replace(tiers={"Lee, Jo": SPOKEN}), "ass")
    assert path.read_text("utf-8").splitlines()[-1] == (
        r"Dialogue: 0,0:00:00.20,0:00:01.80,Default,Lee Jo,0,0,0,,{\k30}Just {\k60}extra, {\k40}{\k30}｛more｝."
    )
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    shown = subprocess.run(["ffmpeg", "-v", "error", "-i", path, "-f", "srt", "-"], capture_output=True, check=True)
    [cue] = parse_subtitles(shown.stdout.decode()).cues
    assert (cue.start, cue.end, cue.turns[0].text) == (0.2, 1.8, "Just extra, ｛more｝.")


def test_tokens_have_their_context():
    other = Alignment((Word("=hm", 0.45, 0.6, 1.0, (Phone("m", 0.45, 0.6),)),), 2.0)
    recording = CLIP._replace(tiers={"A": SPOKEN, "B": other}, speakers={"A": "a/A", "B": "Bob"})
    text = tokens.corpus_files({"a": tokens.format_tokens(recording, OutputOptions())})["tokens.tsv"]
    rows = list(csv.DictReader(text.splitlines(), delimiter="\t"))

    def cells(row, names):
        return "|".join(rows[row][name] for name in names.split())

    assert cells(2, "file speaker phone place next_phone dictionary spoken") == "a|a/A|S|final|EH1|JH AH1 S T|JH AH1 S"
    assert cells(7, "phone stress syllable syllable_number syllable_count syllable_stress") == "R||S T R AH0|2|2|0"
    assert cells(8, "start end duration next_phone previous_word next_word") == "1.0|1.1|0.1|spn|Just|more"
    assert cells(9, "previous_phone place word_number phone_number") == "sil|initial|3|1"
    assert cells(-1, "speaker word place") == "Bob|'=hm|only"
    assert "".join(row["overlap"] for row in rows) == "0011000000001"


@pytest.mark.parametrize("suffix", [suffix for files in FORMATS.values() for suffix in files])
def test_saving_replaces_only_a_file_of_its_own_kind(tmp_path, suffix):
    path = tmp_path / f"a{suffix.lower()}"
    SPOKEN.save(path)
    first = path.read_bytes()
    replace(SPOKEN, words=SPOKEN.words[:2]).save(path)
    assert path.read_bytes() != first
    path.write_text(theirs := '{"my": "notes"}\n')
    with pytest.raises(UsageError, match="another kind of file"):
        SPOKEN.save(path)
    assert path.read_text() == theirs
    SPOKEN.save(path, overwrite=True)
    assert path.read_bytes() == first


def test_saving_spares_a_transcript_and_takes_options(tmp_path):
    save_alignment(SPOKEN, grid := tmp_path / "a.TextGrid", tiers=["syllables"])
    assert '"syllables"' in grid.read_text()
    grid.write_text(grid.read_text().replace('"words"', '"Ann"'))
    with pytest.raises(UsageError, match="another kind"):
        SPOKEN.save(grid)
    save_alignment(SPOKEN, tmp_path / "a.wrd", rate=8000)
    assert (tmp_path / "a.wrd").read_text().startswith("1600 4000 Just\n")
    SPOKEN.save(tmp_path / "a.json")
    assert parse_json((tmp_path / "a.json").read_text()).tiers == {"": SPOKEN}
    with pytest.raises(UsageError, match="must name a format"):
        SPOKEN.save(tmp_path / "a.docx")


def test_json_of_version_1_opens():
    text = """{"format": "lexalign-alignment", "version": 1, "name": "a", "duration": 1, "sample_rate": 8000,
     "speakers": [{"speaker": "", "channel": null, "duration": 1, "confidence": 0.9, "accent": "us", "text": "I do",
       "words": [{"label": "I", "start": 0.1, "end": 0.4, "confidence": 0.9, "span": [0, 1], "phones":
         [{"label": "ay", "start": 0.1, "end": 0.4, "confidence": 0.9, "states": [[0, 0.1]], "score": -3.5}]}],
       "untranscribed": [], "unspoken": [{"label": "do", "span": [2, 4], "time": 0.4}], "unknown": []}]}"""
    phone = Phone("ay", 0.1, 0.4, 0.9, ((0, 0.1),), -3.5)
    words, unspoken = (Word("I", 0.1, 0.4, 0.9, (phone,), (0, 1)),), (Unspoken("do", (2, 4), 0.4),)
    assert parse_json(text).tiers == {"": Alignment(words, 1, 0.9, unspoken=unspoken, accent="us", text="I do")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": ["moras"]}, "unknown tier 'moras'"),
        ({"tiers": ["input"]}, "must include textgrid"),
        ({"cues": "words"}, "unknown kind of cues"),
        ({"cues": "lines"}, "must include srt"),
    ],
)
def test_options_that_would_do_nothing_are_refused(options, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        check_options(OutputOptions(**options), ["json"])
