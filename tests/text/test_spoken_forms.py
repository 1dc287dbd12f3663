"""Transcripts as people write them, aligned with real speech."""

import pytest

from align import Aligner, LexalignError

RATE = 16000


def times(alignment):
    return [time for word in alignment.words for time in (word.start, word.end)]


@pytest.mark.parametrize(
    "text",
    [
        "<p>He was <em>not</em> an <a href='x.html'>ill</a>&nbsp;disposed **young** [man](x.html).</p>",
        "he was not an ill dis-\nposed young man",
        "he was n-n-not an ill disposed y-young man",
    ],
)
def test_the_times_are_those_of_the_plain_text(aligner, clips, text):
    samples, plain = clips[1]
    assert times(aligner.align(samples, text, RATE)) == pytest.approx(
        times(aligner.align(samples, plain, RATE)), abs=0.02
    )


def test_a_masked_word_is_timed_as_any_sound(aligner, clips):
    samples, plain = clips[1]
    masked = aligner.align(samples, plain.replace("disposed", "d*******"), RATE)
    assert (masked.words[5].label, masked.words[5].phones[0].label, masked.unknown) == ("d*******", "spn", ())
    assert times(masked) == pytest.approx(times(aligner.align(samples, plain, RATE)), abs=0.1)


@pytest.mark.parametrize(("text", "first"), [("b-b-brother", "b"), ("fr- so", "f r"), ("mmm-hmm", "m hh m")])
def test_sounds_are_not_read_as_the_names_of_letters(aligner, text, first):
    vocabulary = aligner.vocabularies["us"]
    variant = vocabulary.script(vocabulary.tokens(text)).readings[0][0][0][0]
    assert " ".join(vocabulary.phones[phone] for phone in variant.phones) == first


@pytest.mark.parametrize("words", ["диспоузд янг мэн", "你好世界 朋友 再见"])
def test_words_in_another_script_share_their_phrase(aligner, clips, words):
    samples, plain = clips[1]
    result = aligner.align(samples, plain.replace("disposed young man", words), RATE)
    assert [word.label for word in result.words[5:]] == words.split()
    assert min(word.end - word.start for word in result.words[5:]) > 0.12


def test_a_word_past_the_limit_is_refused(aligner, clips):
    with pytest.raises(LexalignError, match="20,000 characters; a word's limit is 1,000"):
        aligner.align(clips[1][0], "he was " + "31415" * 4000, RATE)


def test_english_by_its_code_has_its_own_model_and_is_written_in_ipa(aligner, clips):
    result = Aligner(language="en-GB").align(*clips[1], RATE)
    assert (result.accent, [phone.label for phone in result.words[6].phones]) == ("gb", ["j", "ˈʌ", "ŋ"])
