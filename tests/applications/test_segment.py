import json

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from align.acoustics import BUILT_IN
from align.applications.segmenting.errors import read_speech, segment_errors
from align.applications.segmenting.segmenter import Segmenter
from align.corpus.labels import read_labels
from align.formats.tiers import Interval
from phonesets.errors import UsageError

intervals = st.lists(
    st.builds(
        lambda label, start, length: Interval(label, start, start + length),
        st.sampled_from(["male", "female", "speech"]),
        st.integers(0, 20),
        st.integers(0, 8),
    ),
    max_size=5,
)


@given(intervals, intervals)
def test_errors_equal_a_count_second_by_second(reference, found):
    expected = np.zeros(5)
    for second in range(30):
        said, heard = ({own.label for own in side if own.start <= second < own.end} for side in (reference, found))
        sexed = bool(said - {"speech"} and heard - {"speech"})
        wrong = sexed and not (said & heard) - {"speech"}
        expected += bool(said), bool(said and not heard), bool(heard and not said), sexed, wrong
    assert segment_errors(reference, found) == tuple(expected)


@pytest.mark.parametrize("rate", [16000, 8000])
@pytest.mark.parametrize("level", [0, 0.002])
def test_a_minute_of_room_tone_or_zeros_is_no_speech(example, rate, level):
    samples, _ = soundfile.read(example / "reader" / "austen-0880.wav")
    quiet = np.random.default_rng(0).normal(0, level, 16000 * 60)
    audio = soxr.resample(np.concatenate([quiet, samples, quiet[:80000]]), 16000, rate)
    found = Segmenter().segment(audio, rate)
    assert 59.9 < found[0].start < 60.4
    assert 62.5 < found[-1].end < 63.1


def test_short_pauses_count_as_speech(example):
    samples, rate = soundfile.read(example / "reader" / "austen-0930.wav")
    twice = np.concatenate([samples, np.zeros(rate // 2), samples])
    assert [len(Segmenter(min_pause=pause).segment(twice, rate)) for pause in (0.3, 2)] == [2, 1]


def test_joined_recordings_of_both_sexes(shared):
    parts, reference, time = [], [], 0.0
    for wav in sorted((shared / "gold" / "timit").rglob("*.wav"))[::3]:
        samples, rate = soundfile.read(wav)
        sex = "male" if wav.parent.name[4] == "m" else "female"
        reference += [
            Interval(sex, time + w.start, time + w.end) for w in read_labels(wav.with_suffix(".wrd"))["words"]
        ]
        parts.append(samples)
        time += len(samples) / rate
    shares = segment_errors(reference, Segmenter(sex=True).segment(np.concatenate(parts), 16000)).percentages()
    assert shares["error_%"] < 6
    assert shares["wrong_sex_%"] < 10


def test_references_in_rttm_and_labels(tmp_path):
    (tmp_path / "a.ctm").write_text("a 1 1.0 0.5 male\na 1 1.5 0.5 sil\n")
    assert read_speech(tmp_path) == {"a": [("", 1, 1.5)]}
    lines = ["SPKR-INFO a 1 <NA> <NA> <NA> adult_female ann <NA>", "SPEAKER a 1 2.0 1.5 <NA> <NA> ann <NA>"]
    (tmp_path / "a.rttm").write_text("\n".join(lines))
    assert read_speech(tmp_path) == {"a": [("adult_female", 2, 3.5)]}


def test_a_model_of_phones_is_refused():
    with pytest.raises(UsageError, match="male, female and sil"):
        Segmenter(BUILT_IN)


def test_rttm_and_textgrids_agree_and_nothing_is_overwritten(lexalign, example, tmp_path):
    (rttm := tmp_path / "found.rttm").write_text(lexalign("segment", example, "--sex").stdout)
    assert rttm.read_text().startswith("SPKR-INFO austen-0870 1 <NA> <NA> <NA> adult_male male ")
    (edited := tmp_path / "out" / "reader" / "austen-0870.TextGrid").parent.mkdir(parents=True)
    edited.write_text("mine")
    result = lexalign("segment", example, "--sex", "--out", tmp_path / "out", "--reference", rttm, "--json", status=1)
    assert (edited.read_text(), "austen-0870.TextGrid: this is not a file that lexalign wrote" in result.stderr) == (
        "mine",
        True,
    )
    assert json.loads(result.stdout)["total"]["error_%"] == pytest.approx(0, abs=0.01)
    written = read_labels(edited.with_stem("austen-0880"))["speech"]
    assert written == [("male", start, pytest.approx(end)) for _, start, end in read_speech(rttm)["austen-0880"]]
