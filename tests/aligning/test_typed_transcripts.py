"""Transcripts as people write them, aligned."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

from align import align_corpus
from align.cli.commands.align import align as command
from align.corpus.labels import read_labels
from align.formats.subtitles import parse_subtitles
from benchmarks.transcripts import join, measure


@pytest.fixture(scope="module")
def paths(example):
    return [example / f"reader/austen-{number}.wav" for number in ("0880", "0930", "0890")]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("typed")


@pytest.fixture(scope="module")
def outcomes(paths, work):
    return measure(paths, work, "us")


def test_each_way_gives_the_plain_transcripts_times(outcomes):
    # Of these 30 words, three are masked; and a timed utterance is aligned without its neighbours' audio.
    least = {"masked-words": 0.8, "stutters": 0.8, "fave": 0.9, "nemo": 0.9, "tiers": 0.9}
    assert [name for name, own in outcomes.items() if own.row.status != "ok" or own.share < least.get(name, 1)] == []


def test_labels_give_speakers(outcomes, work):
    assert {name: own.tiers for name, own in outcomes.items() if own.tiers != [""]} == {
        **{name: ["Ann", "Bob"] for name in ("labels", "labels-and-stamps", "fave")},
        "questions": ["Q", "A"],
        "bold-labels": ["Speaker 1", "Speaker 2"],
        "json-lines": ["SPEAKER_00", "SPEAKER_01"],
        "chat": ["MOT", "CHI"],
    }
    words = read_labels(work / "out/labels.TextGrid")["Bob - words"]
    assert " ".join(word.label for word in words) == "he might even have been made amiable himself"
    assert '"text": "Bob: he might' in (work / "out/labels.json").read_text()
    assert outcomes["questions"].row.speaker == "questions/Q questions/A"


def test_subtitles_are_retimed_and_their_offset_reported(outcomes, work):
    offsets = [outcomes[name].row.offset for name in ("in-time", "3-s-early", "6-s-early", "5-s-late")]
    assert offsets == pytest.approx([0, 3, 6, -5], abs=0.15)
    assert outcomes["plain"].row.offset is None
    cues = parse_subtitles((work / "out/6-s-early.srt").read_text()).cues
    words = read_labels(work / "out/plain.TextGrid")["words"]
    assert [len(cue.lines[0].split()) for cue in cues] == [8, 8, 14]
    assert cues[1][:2] == pytest.approx((words[8].start, words[15].end), abs=0.02)


def test_the_transcripts_own_tiers_are_kept(outcomes, work):
    given, written = (read_labels(work / folder / "tiers.TextGrid") for folder in ("corpus", "out"))
    assert list(written) == ["words", "phones", "syllables", "utterances", "notes"]
    assert written["notes"] == given["notes"]
    assert [own.label for own in written["utterances"]] == [own.label for own in given["utterances"]]


def aligned(folder, name, text, formats="textgrid"):
    (folder / name).write_text(text, "utf-8")
    return align_corpus(folder / "a.wav", folder / "out", formats=[formats], accent="us").rows[0]


def test_cues_keep_their_names_settings_and_markup(paths, tmp_path):
    one, two = (line.label for line in join(paths[:2], tmp_path / "a.wav"))
    text = (
        "WEBVTT - A talk\n\nSTYLE\n::cue { color: lime }\n\n00:01.000 --> 00:02.000\n♪\n\n"
        f"first\n00:05.000 --> 00:08.000 line:0\n<v Ann><i>{one[:6]}</i>\n{one[7:]}\n\n"
        f"00:08.000 --> 00:11.300\n<v Al><c.loud>{two}</c> &amp;\n\n"
    )
    assert aligned(tmp_path, "a.vtt", text, "vtt,srt").offset == pytest.approx(2, abs=0.2)
    before, after = parse_subtitles(text), parse_subtitles((tmp_path / "out/a.vtt").read_text("utf-8"))
    assert (after.header, [cue[2:] for cue in after.cues]) == (before.header, [cue[2:] for cue in before.cues])
    assert after.cues[0][:2] == pytest.approx((3, 4), abs=0.2)
    assert f"Ann: <i>he was</i>\n{one[7:]}\n" in (tmp_path / "out/a.srt").read_text("utf-8")
    aligned(tmp_path, "a.vtt", text.replace("line:0", "line:1"), "vtt,srt")
    assert "line:1" in (tmp_path / "out/a.vtt").read_text("utf-8")


def test_times_that_fit_choose_among_repetitions(paths, tmp_path):
    lines = join([paths[0], paths[2], paths[0], paths[2], paths[0]], tmp_path / "a.wav")
    for text, start, end in lines[::2]:
        row = aligned(tmp_path, "a.srt", f"1\n0:{start:.3f} --> 0:{end:.3f}\n{text}\n")
        words = read_labels(tmp_path / "out/a.TextGrid")["words"]
        assert [word.label for word in words if start <= word.start < word.end <= end][-7:] == text.split()[-7:]
        assert abs(row.offset) < 0.3


def test_a_heading_that_is_read_aloud_is_timed(paths, tmp_path):
    one, two, three = join(paths, tmp_path / "a.wav")
    row = aligned(tmp_path, "a.txt", f"# A Title\n\n{one.label}\n\n## {two.label}\n\n{three.label}", "textgrid,srt")
    words = read_labels(tmp_path / "out/a.TextGrid")["words"]
    assert (row.status, [word.label for word in words]) == ("ok", f"{one.label} {two.label} {three.label}".split())
    assert "amiable" in (tmp_path / "out/a.srt").read_text()


def test_two_speakers_share_one_row_of_the_report(paths, tmp_path):
    lines = join([*paths, *paths], tmp_path / "a.wav")
    rows = [
        f"{who}\t{who}\t{a:.2f}\t{b:.2f}\t{' '.join(text.split()[:-4])}\n"
        for who, (text, a, b) in zip("ABABAB", lines, strict=True)
    ]
    row = aligned(tmp_path, "a.txt", "".join(rows))
    times = [float(time) for span in row.untranscribed.split() for time in span.split("-")]
    assert 0 < row.confidence < 1
    assert len(times) >= 8
    assert times == sorted(times)


KALDI = {
    "wav.scp": "x-A sph2pipe -f wav -p -c 1 a.wav |\nx-B sph2pipe -f wav -p -c 2 a.wav |\n",
    "reco2file_and_channel": "x-A a A\nx-B a B\n",
}


@pytest.mark.parametrize(("source", "channels"), [("ref.stm", 1), ("ref.stm", 2), (".", 2)])
def test_sclite_accepts_the_ctm(clips, tmp_path, source, channels):
    if not shutil.which("sctk"):
        pytest.skip("needs sctk")
    (first, one), (second, two) = clips[1], clips[4]
    sides = np.stack([np.pad(first, (0, len(second))), np.pad(second, (len(first), 0))], axis=1)
    soundfile.write(tmp_path / "a.wav", sides if channels == 2 else sides.sum(axis=1), 16000)
    middle, end = len(first) / 16000, len(sides) / 16000
    files = {"ref.stm": f"a A ann 0 {middle} {one}\na B bob {middle} {end} {two}\n"}
    for name, text in (files | (KALDI | {"text": f"x-A {one}\nx-B {two}\n"} if source == "." else {})).items():
        (tmp_path / name).write_text(text)
    align_corpus(tmp_path / source, tmp_path / "out", formats=["ctm"], accent="us")
    (tmp_path / "all.ctm").write_text("".join(path.read_text() for path in sorted(tmp_path.glob("out/*.ctm"))))
    command = "sctk sclite -r ref.stm stm -h all.ctm ctm -o rsum stdout".split()
    table = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    total = next(line for line in table.splitlines() if "Sum " in line).replace("|", " ").split()
    assert total[1:8] == ["2", "16", "16", "0", "0", "0", "0"]


@pytest.mark.parametrize("count", [[], ["2"]])
def test_voices_get_their_own_tiers(clips, tmp_path, count):
    """The second voice is the reader, played faster."""
    turns = clips * 2
    parts = [soxr.resample(own, 16000, 12500) if at % 2 else own for at, (own, _) in enumerate(turns)]
    soundfile.write(tmp_path / "a.wav", np.concatenate(parts), 16000)
    (tmp_path / "a.txt").write_text(" ".join(f'"{text}."' for _, text in turns))
    arguments = [tmp_path / "a.wav", tmp_path / "out", "--speakers", *count, "--tiers", "utterances"]
    assert CliRunner().invoke(command, list(map(str, arguments))).exit_code == 0
    tiers = read_labels(tmp_path / "out/a.TextGrid")
    for first in (0, 1):
        assert [own.label for own in tiers[f"speaker{first + 1} - utterances"]] == [
            f'"{text}."' for _, text in turns[first::2]
        ]
