import json
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

from align.applications.segmenting.errors import read_speech, score_speakers, speaker_errors, total
from align.applications.segmenting.segmenter import Segmenter
from align.applications.segmenting.speakers import word_speakers
from align.formats.tiers import Interval
from phonesets.errors import UsageError


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's sctk")
@pytest.mark.parametrize("collar", [0, 0.25])
def test_same_times_as_md_eval(collar, tmp_path):
    rng, files = random.Random(0), [tmp_path / "ref.rttm", tmp_path / "found.rttm"]
    for path in files:
        turns = [
            f"SPEAKER {file} 1 {start + rng.uniform(0, 4):.2f} {rng.uniform(0.2, 5):.2f} <NA> <NA> s{voice} <NA> <NA>\n"
            for file in "abcdef"
            for voice in range(rng.randrange(1, 5))
            for start in sorted(rng.sample(range(0, 100, 10), 5))
        ]
        path.write_text("".join(turns))
    command = ["sctk", "md-eval", "-r", files[0], "-s", files[1], "-c", str(collar)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    names = "SCORED SPEAKER TIME", "MISSED SPEAKER TIME", "FALARM SPEAKER TIME", "SPEAKER ERROR TIME"
    theirs = [float(re.search(rf"{name} = *([\d.]+)", output)[1]) for name in names]
    ours = total(score_speakers(*(read_speech(path, speakers=True) for path in files), collar).values())
    assert ours == pytest.approx(theirs, abs=0.011)


@pytest.fixture(scope="module")
def dialogue(clips):
    """The example's reader, and in turn a higher voice that is made by playing him faster."""
    parts = [soxr.resample(own, 16000, 12500) if at % 2 else own for at, (own, _) in enumerate(clips * 2)]
    edges = np.cumsum([0, *map(len, parts)]) / 16000
    turns = [Interval(f"speaker{1 + at % 2}", *edges[at : at + 2]) for at in range(len(parts))]
    return np.concatenate(parts), " ".join(text for _, text in clips * 2), turns


def test_two_voices_are_found_and_one_is_not_split(dialogue, clips):
    samples, _, turns = dialogue
    found = Segmenter(speakers=True).segment(samples, 16000)
    assert list(dict.fromkeys(own.label for own in found)) == ["speaker1", "speaker2"]
    assert speaker_errors(turns, found).percentages()["wrong_speaker_%"] < 3
    alone = Segmenter(speakers=True).segment(np.concatenate([own for own, _ in clips]), 16000)
    assert {own.label for own in alone} == {"speaker1"}


@pytest.mark.parametrize("count", [1, 3])
def test_a_given_number_is_kept(dialogue, count):
    assert len({own.label for own in Segmenter(speakers=count).segment(dialogue[0], 16000)}) == count


def test_little_or_no_speech(clips):
    assert Segmenter(speakers=True).segment(np.zeros(16000), 16000) == []
    assert {own.label for own in Segmenter(speakers=4).segment(clips[0][0][:16000], 16000)} == {"speaker1"}


def test_each_word_gets_its_speaker(dialogue, aligner):
    samples, text, turns = dialogue
    alignment = aligner.align(samples, text, 16000)
    true = [next(own.label for own in turns if own.end > word.start) for word in alignment.words]
    assert np.mean(np.array(word_speakers(alignment, samples, rate=16000)) == true) > 0.97


@pytest.mark.parametrize("options", [{"speakers": 0}, {"speakers": 99}, {"speakers": True, "sex": True}])
def test_wrong_calls(options):
    with pytest.raises(UsageError, match="speakers"):
        Segmenter(**options)


def test_speakers_from_tiers(tmp_path):
    (tmp_path / "a.ctm").write_text("a A 1.0 0.5 yes\na B 2.0 0.5 no\n")
    assert read_speech(tmp_path, speakers=True) == {"a": [("A", 1, 1.5), ("B", 2, 2.5)]}


def test_the_command_takes_the_option_with_or_without_a_number(lexalign, dialogue, tmp_path):
    soundfile.write(wav := tmp_path / "talk.wav", dialogue[0], 16000)
    (rttm := tmp_path / "found.rttm").write_text(lexalign("segment", "--speakers", wav).stdout)
    assert "SPKR-INFO talk 1 <NA> <NA> <NA> unknown speaker2" in rttm.read_text()
    figures = json.loads(lexalign("segment", wav, "--speakers", 1, "--reference", rttm, "--json").stdout)["total"]
    assert 35 < figures["wrong_speaker_%"] == pytest.approx(figures["error_%"], abs=0.01)
