import gzip
import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon import builtin
from lexicon.entries import Lexicon, Pronunciation
from lexicon.g2p import G2P, train_g2p
from phonesets.errors import LexalignError

pytest.importorskip("pynini")


def said(word):
    """A made-up language: c is soft before e and i, h is silent, x is two phones."""
    return tuple(word.replace("ce", "se").replace("ci", "si").replace("c", "k").replace("h", "").replace("x", "ks"))


def made_up(count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choice("ctmhxl") + rng.choice("aeio") for _ in range(rng.randint(2, 4))) for _ in range(count)]


def trained(entries):
    return train_g2p(Lexicon({word: (Pronunciation(tuple(phones)),) for word, phones in entries.items()}))


@pytest.fixture(scope="module")
def model():
    return trained({word: said(word) for word in made_up(100, 0)})


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("g2p") / "model.g2p"
    model.save(path)
    return path


def test_a_hundred_entries_give_a_working_model(model):
    assert sum(model.guess(word)[0].phones == said(word) for word in made_up(100, 1)) >= 97


def test_one_entry_is_enough():
    assert trained({"a": ["x"]}).guess("AA")[0].phones == ("x", "x")


def test_a_syllabary_may_have_three_phones_to_a_letter():
    assert trained({"山": "san", "本": "hon", "山山": "sansan"}).guess("本山")[0].phones == tuple("honsan")


def test_an_empty_dictionary_is_refused():
    with pytest.raises(LexalignError, match="no entries"):
        trained({})


@pytest.mark.parametrize(
    ("word", "reason"),
    [("taß", "never seen 'ß'"), ("hh", "silent"), ("ta" * 10**5, "more than 100")],
    ids=["unseen", "silent", "long"],
)
def test_a_word_that_cannot_be_guessed_says_why(model, word, reason):
    with pytest.raises(LexalignError, match=reason):
        model.guess(word)


@given(st.text("acehitx'é ", max_size=12), st.integers(1, 8))
def test_guesses_are_distinct_and_best_first(word, count):
    try:
        guesses = builtin.load_g2p("us").guess(word, count)
    except LexalignError:
        assert not (word.isascii() and word.isalpha() and "a" in word)
        return
    probabilities = [guess.probability for guess in guesses]
    assert probabilities == sorted(probabilities, reverse=True) and probabilities[0] == 1
    assert len({guess[:2] for guess in guesses}) == len(guesses) <= count


def test_a_model_survives_its_file_and_a_trip_to_another_process(model, saved):
    for copy in G2P.load(saved), pickle.loads(pickle.dumps(model)):
        assert copy.guess("cexaco", 3) == model.guess("cexaco", 3)


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("header.json", lambda old: json.dumps(json.loads(old) | {"version": 2}), "version 2"),
        ("header.json", lambda old: "[]", "damaged"),
        ("targets.npy", lambda old: as_npy(np.load(io.BytesIO(old)).astype("u4") + 10**6), "damaged"),
        ("tokens.npy", lambda old: as_npy(np.array([print], dtype=object)), "damaged"),
        ("hidden.npy", lambda old: old[:200], "damaged"),
    ],
)
def test_a_damaged_model_is_refused(saved, tmp_path, member, change, message):
    with zipfile.ZipFile(saved) as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == member else good.read(name))
    with pytest.raises(LexalignError, match=message):
        G2P.load(tmp_path / "bad")


def test_the_commands_train_and_apply(lexalign, tmp_path):
    dictionary = tmp_path / "words.tsv"
    dictionary.write_text("".join(f"{word}\t{' '.join(said(word))}\n" for word in made_up(100, 0)))
    assert "input" in lexalign("g2p", "train", dictionary, dictionary, status=2).stderr
    lexalign("g2p", "train", dictionary, tmp_path / "model")
    result = lexalign("g2p", "apply", tmp_path / "model", stdin="Cixo\r\nжук\n\nloca\n", status=1)
    assert result.stdout == "Cixo\ts i k s o\nloca\tl o k a\n"
    assert "'жук': the G2P model has never seen 'ж'" in result.stderr
    assert "not a G2P model" in lexalign("g2p", "apply", dictionary, stdin="", status=1).stderr


def test_a_twentieth_of_cmudict_generalises_to_the_test_words(shared):
    def rows(name):
        return [
            line.split()
            for line in gzip.decompress((shared / "lexicon/g2p-split" / name).read_bytes()).decode().splitlines()
        ]

    model = trained({word: phones for word, *phones in rows("train.dict.gz")[::20]})
    test = rows("test.dict.gz")[::25]
    assert sum(list(model.guess(word)[0].phones) == phones for word, *phones in test) > 0.44 * len(test)
