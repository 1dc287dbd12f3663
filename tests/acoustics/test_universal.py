"""A universal model's phones, made from their attributes."""

import numpy as np
import pytest

from align import Aligner
from align.acoustics.model_file import load_model
from align.acoustics.scoring import Scorer
from align.acoustics.universal import attributes, with_phones
from align.audio.samples import read_audio
from align.features.filterbank import filterbank
from align.training import train_model

WORDS = "h iː|w ə z|n ɒ t|ə n|ɪ l|d ɪ s p oʊ z d|j ʌ ŋ|m æ n"


@pytest.fixture(scope="module")
def universal():
    return load_model("universal")


@pytest.fixture
def wav(example):
    return example / "reader" / "austen-0880.wav"


def starts_of_words(phones):
    firsts = np.cumsum([0, *(len(word.split()) for word in WORDS.split("|"))])[:-1]
    return np.array([phones[at].start for at in firsts])


def english_starts(wav):
    return [word.start for word in Aligner().align(wav, wav.with_suffix(".lab").read_text()).words]


def test_a_phones_scores_do_not_depend_on_the_other_phones(universal, wav):
    bank, found = filterbank(read_audio(wav, 16000), universal.features), []
    for others in ([], ["a", "ɒ̃ː", "n", "ʂʷ"]):
        model = with_phones(universal, ["t͡ɬʼ", *others])
        [scores] = Scorer(model)([bank])
        found.append(np.column_stack([scores.relative[:, [*model.hmms["t͡ɬʼ"].columns, -1]], scores.best]))
    np.testing.assert_allclose(*found, atol=1e-4)


def test_phones_that_were_never_heard_are_found_and_keep_their_labels(universal, wav):
    odd = {"iː": "i̙ː˥˩", "z": "zʷ", "ɒ": "ɒ̃²", "t": "t'", "l": "l̙", "s": "s̄", "p": "k͡p", "ʌ": "ɐ̰́", "m": "ɱ"}
    assert not set(odd.values()) & universal.hmms.keys()
    said = [odd.get(phone, phone) for phone in WORDS.replace("|", " ").split()]
    phones = Aligner(with_phones(universal, said), phonetic=True).align(wav, " ".join(said)).phones
    assert [phone.label for phone in phones] == said
    assert np.abs(starts_of_words(phones) - english_starts(wav)).mean() < 0.03


@pytest.mark.parametrize(("one", "same"), [("t͡ʃ", "tʃ"), ("á", "a"), ("a˥˩", "a"), ("g", "ɡ"), ("a_02", "a")])
def test_spellings_of_one_sound_have_one_model(one, same):
    assert attributes(one) == attributes(same)


def test_a_phone_of_two_parts_goes_from_one_to_the_other():
    assert [attributes("ai")[state] for state in (0, 2)] == [attributes("a")[0], attributes("i")[2]]
    assert attributes("mb")[0] == attributes("m")[0] != attributes("b")[0]


def test_any_label_gets_a_model(universal):
    random = np.random.default_rng(0)
    signs = [chr(code) for code in (*range(0x21, 0x7F), *range(0x250, 0x370))]
    labels = {"".join(random.choice(signs, random.integers(1, 5))) for _ in range(300)}
    model = with_phones(universal, labels)
    assert labels <= model.hmms.keys()
    assert np.isfinite(model.network.weights["last"]).all()


def test_adapting_gives_an_ordinary_model_of_the_dictionarys_phones(universal, wav, tmp_path):
    text, lexicon = wav.with_suffix(".lab").read_text(), tmp_path / "ipa.dict"
    entries = [*zip(text.split(), WORDS.split("|"), strict=True), ("tlah", "ɬ ãː")]
    lexicon.write_text("".join(f"{word}\t{phones}\n" for word, phones in entries), "utf-8")
    train_model(wav, tmp_path / "m", lexicons=[lexicon], start_from="universal")
    model = load_model(tmp_path / "m")
    assert {"ɬ", "ãː"} <= model.hmms.keys()
    assert "ʁ" not in model.hmms
    assert (model.attributes, model.network.classes) == ({}, model.columns)
    phones = Aligner(model, lexicons=[lexicon]).align(wav, text).phones
    assert np.abs(starts_of_words(phones) - english_starts(wav)).mean() < 0.03
