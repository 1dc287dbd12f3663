"""Speech that is not read neatly, and transcripts that are not quite right."""

import numpy as np
import pytest
import soundfile
import soxr

from align import Aligner, LexalignError, align_corpus
from align.forced.confidence import doubts

RATE = 16000


def labels(intervals):
    return [interval.label for interval in intervals]


def cut(samples, start, end):
    return samples[round(start * RATE) : round(end * RATE)]


@pytest.fixture(scope="module")
def strict():
    return Aligner(strict=True)


@pytest.mark.parametrize("copies", [1, 9], ids=["short", "long"])
def test_strict_places_every_word_in_its_dictionary_form_and_adds_nothing(aligner, strict, clips, copies):
    samples, text = clips[0]
    text = " ".join([text.replace("leisure to consider", "").replace("power", "extraordinary power")] * copies)
    loose, result = (own.align(np.tile(samples, copies), text, RATE) for own in (aligner, strict))
    assert loose.untranscribed
    assert labels(result.words) == text.split()
    assert not result.untranscribed
    assert all(tuple(labels(word.phones)) == word.dictionary for word in result.words)


def test_strict_says_when_the_words_cannot_fit(strict, clips):
    with pytest.raises(LexalignError, match="too short"):
        strict.align(clips[1][0][:8000], clips[0][1], RATE)


@pytest.mark.parametrize(("clip", "first", "count"), [(0, 6, 3), (2, 0, 4), (3, 7, 3), (4, 0, 2)])
def test_after_a_false_start_the_words_go_on_the_finished_attempt(aligner, clips, clip, first, count):
    samples, text = clips[clip]
    words = aligner.align(samples, text, RATE).words
    start, end = words[first].start, words[first + count - 1].end
    pause = np.resize(cut(samples, 0, 0.15), RATE // 4)
    result = aligner.align(np.concatenate([cut(samples, 0, end), pause, cut(samples, start, 99)]), text, RATE)
    expected = [word.start + (at >= first) * (end - start + 0.25) for at, word in enumerate(words)]
    assert [word.start for word in result.words] == pytest.approx(expected, abs=0.1)


def test_speech_with_phones_under_thirty_milliseconds_keeps_its_words(aligner, clips):
    samples, text = clips[0]
    blocks = samples[: len(samples) // 416 * 416].reshape(-1, 416)
    fast = (blocks[:, :160] * np.hanning(162)[1:-1] ** 0.25).ravel()  # 2.6 times as fast, at the same pitch
    result = aligner.align(fast, text, RATE)
    assert labels(result.words) == text.split()
    assert any(word.end - word.start < 0.025 * len(word.phones) for word in result.words)


def test_a_vowel_held_for_seconds_is_that_vowel(aligner, clips):
    samples, text = clips[1]
    vowel = aligner.align(samples, text, RATE).words[2].phones[1]
    middle = round((vowel.start + vowel.end) / 2 * RATE)
    piece = samples[middle - 300 : middle + 300]
    period = 70 + int(np.argmax(np.correlate(piece, piece, "full")[len(piece) + 69 : len(piece) + 280]))
    held = np.resize(samples[middle : middle + period], period * (3 * RATE // period))
    result = aligner.align(np.concatenate([samples[:middle], held, samples[middle:]]), text, RATE)
    found = result.words[2].phones[1]
    assert (found.start, found.end) == pytest.approx((vowel.start, vowel.end + 3), abs=0.05)


def test_words_swapped_for_others_are_reported(aligner, clips):
    samples, text = clips[1]
    assert not doubts(aligner.align(samples, text, RATE))
    result = aligner.align(samples, text.replace("he was not an ill", "she is not a well"), RATE)
    reported = set(labels(result.mismatched + result.unspoken))
    assert reported
    assert reported <= {"she", "is", "a", "well"}
    assert doubts(aligner.align(samples, text.replace("not an ill", "just so very"), RATE))


@pytest.mark.parametrize("invented", ["Bye", "Thank you"])
def test_words_invented_at_the_end_are_reported(aligner, clips, invented):
    for samples, text in clips:
        result = aligner.align(samples, f"{text}. {invented}.", RATE)
        assert set(invented.split()) & set(labels(result.mismatched + result.unspoken))


def test_noise_makes_boundaries_uncertain_and_at_last_the_recording_doubtful(aligner, clips):
    samples, text = clips[0]
    noise = np.random.default_rng(0).normal(0, samples.std(), len(samples))
    clean, noisy, buried = (aligner.align(samples + level * noise, text, RATE) for level in (0, 1, 6))
    spreads = [np.mean([word.start_uncertainty for word in own.words]) for own in (clean, noisy)]
    assert 0.003 < spreads[0] < 0.025
    assert spreads[1] > 1.2 * spreads[0]
    assert clean.confidence > noisy.confidence > buried.confidence
    assert doubts(buried)


def test_the_other_speaker_in_an_overlap_is_not_untranscribed(clips, tmp_path):
    (first, one), (second, other) = clips[1], clips[4]
    mixed = np.pad(first, (0, 5 * RATE))[: 7 * RATE] + np.pad(second, (RATE * 5 // 2, 5 * RATE))[: 7 * RATE]
    soundfile.write(tmp_path / "talk.wav", mixed / 2, RATE)
    (tmp_path / "talk.stm").write_text(f"talk 1 ann 0 5 {one}\ntalk 1 bob 0.5 7 {other}\n")
    [row] = align_corpus(tmp_path / "talk.stm", tmp_path / "out", jobs=1).rows
    assert (row.status, row.untranscribed, row.unspoken) == ("ok", "", "")


def test_a_casual_form_is_found_in_real_conversation(aligner, shared):
    path = shared / "faults/reduced/cold_corpus3.wav"
    result = aligner.align(path, path.with_suffix(".lab").read_text())
    word = next(word for word in result.words if word.label == "probably")
    assert (word.start, word.end) == pytest.approx((8.74, 9.05), abs=0.06)
    assert len(word.phones) < len(word.dictionary)


def test_a_radio_call_with_a_recognisers_transcript_keeps_its_words(aligner, shared):
    result = aligner.align(shared / "faults/radio/apollo11.mp3", (shared / "faults/radio/apollo11.txt").read_text())
    assert len(result.unspoken) <= 5


def test_children_keep_their_words(shared, tmp_path):
    rows = align_corpus(shared / "speech/children", tmp_path, jobs=1).rows
    assert sum(bool(row.unspoken or row.untranscribed) for row in rows) <= 0.08 * len(rows)


def test_americans_on_a_telephone_keep_their_accent(shared, tmp_path):
    for path in (shared / "gold/timit").glob("dr[167]*/*.wav"):
        (target := tmp_path / "corpus" / path.parent.name / path.name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(target, soxr.resample(soundfile.read(path)[0], RATE, 8000), 8000, "ULAW")
        target.with_suffix(".txt").write_text(path.with_suffix(".txt").read_text())
    assert {row.accent for row in align_corpus(tmp_path / "corpus", tmp_path / "out", jobs=1).rows} == {"us"}
