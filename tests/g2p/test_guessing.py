import gzip
import io
import json
import pickle
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon import builtin
from lexicon.entries import Lexicon, Pronunciation
from lexicon.g2p import G2P, train_g2p
from phonesets.errors import LexalignError

VERSION_1 = Path(__file__).with_name("version-1.g2p")  # written by lexalign 0.2.0, with a narrow network


def said(word):
    """A made-up language: c is soft before e and i, h is silent, x is two phones."""
    return tuple(word.replace("ce", "se").replace("ci", "si").replace("c", "k").replace("h", "").replace("x", "ks"))


def made_up(count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choice("ctmhxl") + rng.choice("aeio") for _ in range(rng.randint(2, 4))) for _ in range(count)]


def trained(entries, **options):
    return train_g2p(Lexicon({word: (Pronunciation(tuple(phones)),) for word, phones in entries.items()}), **options)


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


def test_a_batch_gives_what_its_words_give_alone():
    model, words = builtin.load_g2p("gb"), ["", "ж", "a", "x" * 100, "zorbing", *made_up(300, 2)]
    together = model.guess_all(words, 2)
    assert together[""] == together["ж"] == ()
    for word in words[2:30]:
        assert [guess[:2] for guess in together[word]] == [guess[:2] for guess in model.guess(word, 2)]


def test_the_network_learns_what_lies_beyond_the_ngrams(tmp_path):
    """In this language the last vowel is long if the word starts with an m, up to ten letters away."""
    words = [word[:2] + "tatata" + word[2:] for word in made_up(1500, 0)]
    language = {word: (*said(word)[:-1], word[-1] + ":" * word.startswith("m")) for word in words}
    unseen = [*language][:100]
    entries = {word: phones for word, phones in language.items() if word not in unseen}
    trained(entries, epochs=3).save(tmp_path / "model")
    right = [
        sum(model.guess(word)[0].phones == language[word] for word in unseen)
        for model in (trained(entries, epochs=0), G2P.load(tmp_path / "model"))
    ]
    assert right[0] < 90 and right[1] >= 98


def test_a_model_of_version_1_guesses_as_it_did(tmp_path):
    G2P.load(VERSION_1).save(tmp_path / "again")
    for model in G2P.load(VERSION_1), G2P.load(tmp_path / "again"):
        guesses = [" ".join(guess.phones) for word in ("blorter", "crantic") for guess in model.guess(word, 2)]
        assert guesses == ["b l ao r t er", "b l ow r t er", "k r ae n t ih k", "k r aa n t ih k"]


def test_the_transducer_reads_letters_and_writes_phones(lexalign, saved, tmp_path):
    pynini = pytest.importorskip("pynini")
    lexalign("g2p", "export", saved, tmp_path / "g2p.fst")
    fst = pynini.Fst.read(str(tmp_path / "g2p.fst"))
    for word in "cexaco", "hixe":
        best = pynini.shortestpath(pynini.accep(" ".join(word), token_type=fst.input_symbols()) @ fst)
        assert tuple(best.string(fst.output_symbols()).split()) == said(word)


@given(st.data())
def test_a_model_with_altered_numbers_guesses_or_is_refused(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "altered.g2p"
    with zipfile.ZipFile(VERSION_1) as good, zipfile.ZipFile(path, "w") as bad:
        altered = data.draw(st.sampled_from(good.namelist()))
        for name in good.namelist():
            contents = bytearray(good.read(name))
            if name == altered:
                contents[data.draw(st.integers(0, len(contents) - 1))] = data.draw(st.integers(0, 255))
            bad.writestr(name, contents)
    with suppress(LexalignError):
        assert all(guess.phones for guess in G2P.load(path).guess("blorter", 3))


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("header.json", lambda old: json.dumps(json.loads(old) | {"version": 3}), "version 3"),
        ("header.json", lambda old: "[]", "damaged"),
        ("targets.npy", lambda old: as_npy(np.load(io.BytesIO(old)).astype("u4") + 10**6), "damaged"),
        ("tokens.npy", lambda old: as_npy(np.array([print], dtype=object)), "damaged"),
        ("hidden.npy", lambda old: old[:200], "damaged"),
        ("hidden.npy", lambda old: as_npy(np.load(io.BytesIO(old)) * np.nan), "damaged"),
        ("costs.npy", lambda old: old.replace(b",), }      ", b"000000,), }"), "damaged"),
        ("targets.npy", lambda old: as_npy(np.load(io.BytesIO(old)) * 0 + 1), "damaged"),
        ("header.json", lambda old: "[" * 10**5, "damaged"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, member, change, message):
    with zipfile.ZipFile(VERSION_1) as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == member else good.read(name))
    with pytest.raises(LexalignError, match=message):
        G2P.load(tmp_path / "bad")


def test_the_commands_train_and_apply(lexalign, tmp_path):
    dictionary = tmp_path / "words.tsv"
    dictionary.write_text("".join(f"{word}\t{' '.join(said(word))}\n" for word in made_up(100, 0)))
    assert "input" in lexalign("g2p", "train", dictionary, dictionary, "--overwrite", status=2).stderr
    (other := tmp_path / "other.dict").write_text("a a\n")
    assert "another kind" in lexalign("g2p", "train", dictionary, other, status=2).stderr
    (tmp_path / "model").write_bytes(VERSION_1.read_bytes())
    (tmp_path / "link").symlink_to("model")
    lexalign("g2p", "train", dictionary, tmp_path / "link")
    assert other.read_text() == "a a\n" and (tmp_path / "link").is_symlink()
    assert lexalign("g2p", "apply", tmp_path / "model", "loca", "ce").stdout == "loca\tl o k a\nce\ts e\n"
    result = lexalign("g2p", "apply", tmp_path / "model", stdin="Cixo\r\nжук\n\nloca\n", status=1)
    assert result.stdout == "Cixo\ts i k s o\nloca\tl o k a\n"
    assert "'жук': the G2P model has never seen 'ж'" in result.stderr
    assert "not a G2P model" in lexalign("g2p", "apply", dictionary, stdin="", status=1).stderr


def test_the_ngrams_of_a_twentieth_of_cmudict_generalise_to_the_test_words(shared):
    def rows(name):
        return [
            line.split()
            for line in gzip.decompress((shared / "lexicon/g2p-split" / name).read_bytes()).decode().splitlines()
        ]

    model = trained({word: phones for word, *phones in rows("train.dict.gz")[::20]}, epochs=0)
    test = rows("test.dict.gz")[::25]
    assert sum(list(model.guess(word)[0].phones) == phones for word, *phones in test) > 0.42 * len(test)
