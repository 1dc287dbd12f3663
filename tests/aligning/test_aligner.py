"""One recording at a time, through the Python API."""

from itertools import pairwise

import jax
import numpy as np
import pytest
import soxr

import phonesets
from align import Aligner
from phonesets import LexalignError

RATE = 16000


def starts(alignment):
    return np.array([word.start for word in alignment.words])


def labels(intervals):
    return [interval.label for interval in intervals]


def test_intervals_are_in_order_and_words_are_made_of_their_phones(aligner, clips):
    for samples, text in clips:
        result = aligner.align(samples, text, RATE)
        assert labels(result.words) == text.split()
        assert result.duration == len(samples) / RATE
        assert all(0 <= phone.start < phone.end <= result.duration for phone in result.phones)
        assert all(one.end <= other.start for one, other in pairwise(result.phones))
        assert all((word.start, word.end) == (word.phones[0].start, word.phones[-1].end) for word in result.words)
        assert all(0 <= part.confidence <= 1 for part in (*result.phones, *result.words))
        assert result.confidence > 0.7


def test_a_path_and_an_array_at_any_rate_agree(aligner, example, clips):
    samples, text = clips[1]
    from_path = aligner.align(example / "reader/austen-0880.wav", text)
    assert from_path == aligner.align(samples, text, RATE)
    stereo = np.stack([soxr.resample(samples, RATE, 44100)] * 2, axis=1)
    assert starts(aligner.align(stereo, text, 44100)) == pytest.approx(starts(from_path), abs=0.01)


def test_a_long_clip_whose_transcript_lacks_its_first_word(aligner, clips):
    samples, words = np.concatenate([own for own, _ in clips[1:]] * 2), " ".join([t for _, t in clips[1:]] * 2).split()
    whole, lacking = (aligner.align(samples, " ".join(own), RATE) for own in (words, words[1:]))
    assert starts(lacking)[1:] == pytest.approx(starts(whole)[2:], abs=0.02)


def test_speech_that_the_text_lacks_is_located(aligner, clips):
    samples, text = clips[0]
    whole, lacking = (aligner.align(samples, own, RATE) for own in (text, text.replace("leisure to consider ", "")))
    missing = whole.words[6:9]
    assert lacking.untranscribed[0].start == pytest.approx(missing[0].start, abs=0.15)
    assert lacking.untranscribed[-1].end == pytest.approx(missing[-1].end, abs=0.1)
    assert starts(lacking) == pytest.approx(np.delete(starts(whole), [6, 7, 8]), abs=0.06)


def test_a_sentence_that_nobody_says_is_left_out_and_listed(aligner, clips):
    samples, text = clips[2]
    extra = "seven green bottles stood upon the wall"
    whole, padded = (aligner.align(samples, own, RATE) for own in (text, text.replace("and", f"{extra} and")))
    assert labels(padded.words) == text.split()
    assert labels(padded.unspoken) == extra.split()
    assert starts(padded) == pytest.approx(starts(whole), abs=0.02)


@pytest.mark.parametrize("level", [0, 0.002])
def test_five_seconds_of_silence_or_room_tone_come_first(aligner, clips, level):
    samples, text = clips[1]
    lead = np.random.default_rng(0).normal(0, 1, 5 * RATE).astype(np.float32) * level
    plain, late = (aligner.align(own, text, RATE) for own in (samples, np.concatenate([lead, samples])))
    assert starts(late) - 5 == pytest.approx(starts(plain), abs=0.025)
    assert not late.untranscribed


def test_a_loop_over_arrays_compiles_nothing(aligner, clips, caplog):
    samples, _ = clips[1]
    aligner.align(samples[:RATE], "he was not", RATE)
    with jax.log_compiles():
        for extra in range(0, 3000, 100):
            aligner.align(samples[: RATE + extra], "he was not", RATE)
        assert not caplog.records
        jax.jit(lambda value: value + 1)(1)
        assert caplog.records


def test_a_program_may_have_switched_jax_to_double_precision(aligner, clips):
    samples, text = clips[1]
    texts = [text, text.replace("ill", "extraordinarily complicated ill")]  # the second needs the full search
    with jax.enable_x64(True):
        found = [aligner.align(samples, own, RATE) for own in texts]
    assert found == [aligner.align(samples, own, RATE) for own in texts]


def test_a_shift_of_three_milliseconds_moves_the_boundaries_by_as_much(aligner, clips):
    moves = []
    for samples, text in clips:
        plain, shifted = (aligner.align(own, text, RATE) for own in (samples, np.pad(samples, (48, 0))))
        moves += [
            late.start - early.start
            for one, other in zip(plain.words, shifted.words, strict=True)
            for early, late in zip(one.phones, other.phones, strict=False)
        ]
    assert np.median(moves) == pytest.approx(0.003, abs=0.001)


def test_unknown_words_are_guessed_and_listed(aligner, clips):
    pytest.importorskip("pynini")
    samples, text = clips[0]
    known = aligner.align(samples, text, RATE)
    guessed = aligner.align(samples, text.replace("prudently", "proodently"), RATE)
    assert "proodently" in guessed.unknown
    assert labels(guessed.words[14].phones)[:3] == ["p", "r", "uw"]
    assert starts(guessed) == pytest.approx(starts(known), abs=0.03)


def test_a_word_that_cannot_be_guessed_takes_the_garbage_model(aligner, clips):
    samples, text = clips[2]
    known, unknown = (aligner.align(samples, own, RATE) for own in (text, text.replace("selfish", "эгоист")))
    assert labels(unknown.words[8].phones) == ["spn"]
    assert starts(unknown) == pytest.approx(starts(known), abs=0.08)


def test_output_maps_back_to_the_text_as_it_was_typed(aligner, clips):
    text = "“And Mr. John _Dashwood_ had then leisure—to consider how much there might be, prudently,"
    text += " in his power 2 do for them?”"
    result = aligner.align(clips[0][0], text, RATE)
    assert all(text[slice(*word.span)] == word.label for word in result.words)
    assert labels(result.words)[:4] == ["And", "Mr.", "John", "Dashwood"]
    assert starts(result) == pytest.approx(starts(aligner.align(clips[0][0], clips[0][1], RATE)), abs=0.04)


def test_the_audio_chooses_how_a_number_is_read(aligner, shared):
    for path in sorted((shared / "speech/an4").rglob("*.lab")):
        if path.read_text().split()[-4:] == ["ONE", "NINE", "SEVEN", "ZERO"]:
            digits = path
        if path.read_text().split()[-3:] == ["NINETEEN", "SIXTY", "SEVEN"]:
            year = path
    for path, count, number, sound in ((digits, 4, "1970", "w"), (year, 3, "1967", "n")):
        result = aligner.align(path.with_suffix(".opus"), " ".join([*path.read_text().split()[:-count], number]))
        assert (result.words[-1].label, result.words[-1].phones[0].label) == (number, sound)


def test_a_transcript_given_as_phones(aligner, clips):
    samples, text = clips[1]
    by_words = aligner.align(samples, text, RATE)
    typed = " | ".join(" ".join(labels(word.phones)) for word in by_words.words)
    by_phones = Aligner(phonetic=True).align(samples, typed, RATE)
    assert by_phones.phones == tuple(phone._replace(stress=None) for phone in by_words.phones)


def test_a_dictionary_in_ipa_is_mapped_and_its_spelling_wins(clips, tmp_path):
    (tmp_path / "mine.dict").write_text("ma:n\tm æ n\n", encoding="utf-8")
    result = Aligner(lexicons=[tmp_path / "mine.dict"]).align(clips[1][0], clips[1][1].replace("man", "ma:n"), RATE)
    assert (result.words[-1].label, labels(result.words[-1].phones), result.unknown) == ("ma:n", ["m", "ae", "n"], ())


def test_a_phone_that_the_model_lacks_is_refused_with_its_place(tmp_path):
    (tmp_path / "mine.dict").write_text("man\tm ae n\nmen\tm qq n\nmoon\tm uw n\n")
    with pytest.raises(LexalignError, match=r"mine\.dict:2.*qq"):
        Aligner(lexicons=[tmp_path / "mine.dict"])


@pytest.mark.parametrize(("name", "young"), [("arpabet", "Y AH1 NG"), ("ipa", "j ˈʌ ŋ"), ("beep", "y ah ng")])
def test_other_phone_sets_keep_stress_and_times(aligner, clips, name, young):
    plain, mapped = (own.align(clips[1][0], clips[1][1], RATE) for own in (aligner, Aligner(phones=name)))
    assert labels(mapped.words[-2].phones) == young.split()
    assert starts(mapped).tolist() == starts(plain).tolist()
    assert len(phonesets.parse(labels(mapped.phones), name)[0]) == len(mapped.phones)


def test_keywords_get_their_own_labels_from_the_plain_models(clips):
    result = Aligner(keywords=["young", "dispose"]).align(clips[1][0], clips[1][1], RATE)
    assert labels(result.words[-2].phones) == ["y_01", "ah_01", "ng_01"]
    assert labels(result.words[-3].phones)[:2] == ["d_02", "ih_02"]
    assert "_" not in "".join(labels(result.words[-1].phones))


@pytest.mark.parametrize(
    ("samples", "text", "rate", "message"),
    [
        (np.zeros(RATE), " ... ", RATE, "no words"),
        (np.zeros(100), "hello", RATE, "too short"),
        (np.zeros(RATE), "hello", None, "needs its rate"),
        (np.full(RATE, np.nan), "hello", RATE, "not numbers"),
    ],
)
def test_bad_input_is_named(aligner, samples, text, rate, message):
    with pytest.raises(LexalignError, match=message):
        aligner.align(samples, text, rate)


@pytest.mark.parametrize("text", ["hello", "he was not an ill disposed young man"])
def test_silence_holds_no_words(aligner, text):
    result = aligner.align(np.zeros(2 * RATE), text, RATE)
    assert result.confidence < 0.5
