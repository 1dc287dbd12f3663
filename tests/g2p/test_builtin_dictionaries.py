import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phonesets
from data.british.correspondences import Spelled
from data.british.stress import main_syllable, restressed
from lexicon import builtin
from lexicon.builtin.store import SortedDictionary, split_stress, write_sorted
from lexicon.pronouncer import Pronouncer
from phonesets.errors import LexalignError


def spoken(accent, word):
    return [" ".join(variant.phones) for variant in builtin.load(accent).words[word]]


KEYS = st.text("ab'-é\u4e00", min_size=1, max_size=5)


@given(st.sets(KEYS, max_size=30), KEYS, st.integers(1, 400))
def test_the_stored_form_behaves_as_a_dict(tmp_path_factory, keys, other, length):
    words = {key: (split_stress(["k"] * length + ["ae1"], "x"), split_stress(["ax0"], "x")) for key in keys}
    write_sorted(words, path := tmp_path_factory.mktemp("store") / "dict")
    stored = pickle.loads(pickle.dumps(SortedDictionary(path, "x")))
    assert dict(stored) == words and len(stored) == len(words)
    assert stored.get(other) == words.get(other)


def test_another_version_is_refused(tmp_path):
    (tmp_path / "dict").write_text("lexalign sorted dictionary 2\na\tax0\n")
    with pytest.raises(LexalignError, match="version"):
        SortedDictionary(tmp_path / "dict", "x")


@pytest.mark.parametrize("key", ["", "the\tdh ax0", "\nthe", "\ud800", "zzzzzz", 3])
def test_odd_keys_are_absent(key):
    assert key not in builtin.load("us").words


@pytest.mark.parametrize(
    ("word", "american", "british"),
    [
        ("can't", "k ae n t", ["k aa n t"]),
        ("car", "k aa r", ["k aa", "k aa r"]),
        ("here", "hh iy r", ["hh ia", "hh ia r"]),
        ("were", "w er", ["w er", "w ax", "w er r", "w ax r"]),
        ("was", "w aa z", ["w ax z", "w oh z"]),
        ("city", "s ih t iy", ["s ih t iy"]),
        ("radio", "r ey d iy ow", ["r ey d iy ow"]),
        ("bottle", "b aa t ax l", ["b oh t l"]),
        ("z.", "z iy", ["z eh d"]),
        ("u.s.", "y uw eh s", ["y uw eh s"]),
        # Britfone has none of these.
        ("aghast", "ax g ae s t", ["ax g aa s t"]),
        ("frothy", "f r ao th iy", ["f r oh th iy"]),
        ("stupor", "s t uw p er", ["s t y uw p ax", "s t y uw p ax r"]),
        ("dreary", "d r ih r iy", ["d r ia r iy"]),
        ("fairer", "f eh r er", ["f ea r ax", "f ea r ax r"]),
    ],
)
def test_the_accents_differ_as_they_should(word, american, british):
    assert american in spoken("us", word)
    assert spoken("gb", word) == british


@pytest.mark.parametrize(
    "entry",
    [
        "germ jh er1 m",
        "dye d ay1",
        "donate d ow2 n ey1 t",
        "located l ow2 k ey1 t ih0 d",
        "outweighs aw2 t w ey1 z",
        "sampled s aa1 m p l d",
        "doorknob d ao1 n oh2 b",
        "massaging m ae1 s aa0 zh ih0 ng",
        "siobhan's sh ih0 v ao1 n z",
        "gcse jh iy2 s iy2 eh2 s iy1",
        "tern t er1 n",
        "helpless hh eh1 l p l ax0 s",
    ],
)
def test_british_words_have_their_vowels_and_main_stress(entry):
    word, *symbols = entry.split()
    said, expected = Pronouncer("gb")(word)[0], split_stress(symbols)
    assert said.phones == expected.phones and said.stress.index(1) == expected.stress.index(1)


@pytest.mark.parametrize("accent", builtin.ACCENTS)
def test_every_entry_but_a_weak_form_has_a_main_stress(accent):
    rows = [line.split("\t") for line in (builtin.FOLDER / f"{accent}.dict").read_text().splitlines()[1:]]
    unstressed = {word for word, *variants in rows if "1" not in "".join(variants)}
    assert {word for word in unstressed if word[0] != "'"} <= {"le", "mm", "mm-mm", "hm", "sh", "shh"}
    long = {word for word, *variants in rows for said in variants if "1" not in said and re.search(r"\d.*\d", said)}
    assert long <= {"because", "into", "isn't", "justa", "this'll"}


def test_stress_is_carried_across_by_rule():
    american = {
        "locate": "l ow1 k ey2 t",
        "located": "l ow1 k ey2 t ih0 d",
        "mandate": "m ae1 n d ey2 t",
        "mandated": "m ae1 n d ey2 t ih0 d",
        "weigh": "w ey1",
        "outweigh": "aw1 t w ey2",
        "outweighed": "aw1 t w ey2 d",
        "ovation": "ow1 v ey2 sh ax0 n",
        "vindicate": "v ih1 n d ax0 k ey2 t",
        "vindicated": "v ih2 n d ax0 k ey1 t ih0 d",
    }
    spelled = {}
    for word, phones in american.items():
        said = split_stress(phones.split())
        spelled[word] = [
            Spelled(
                word, said, [min(n, len(word) - 1) + word.startswith("out") * (n > 0) for n in range(len(said.phones))]
            )
        ]
    found = {word: main_syllable(entries[0].said) for word, entries in restressed(spelled).items()}
    assert [word for word in american if found[word] == 0] == [
        "mandate",
        "mandated",
        "weigh",
        "vindicate",
        "vindicated",
    ]


@pytest.mark.parametrize("pair", ["savoury savory", "sombre somber", "quarrelled quarreled", "mobilise mobilize"])
def test_british_spellings_are_listed(pair):
    british, american = pair.split()
    assert spoken("gb", british) == spoken("gb", american)
    assert not any(word in builtin.load("gb").words for word in ("doctour", "seise", "prised's", "belise"))


def test_the_british_dictionary_is_non_rhotic_and_uses_every_beep_phone():
    beep, words = phonesets.load("beep"), builtin.load("gb").words
    variants = [variant for word in list(words)[::10] for variant in words[word]]
    assert {phone for variant in variants for phone in variant.phones} == set(beep.symbols) - {"sil"}
    for phones, stress, *_ in variants:
        assert [level is not None for level in stress] == [beep.features[phone].syllabic for phone in phones]
        assert all(level is not None for phone, level in zip(phones, stress[1:], strict=False) if phone == "r")


def test_the_british_dictionary_agrees_with_beep(shared):
    theirs = {}
    for word, *phones in map(str.split, (shared / "lexicon/beep/beep-extract.dict").read_text().splitlines()):
        if word.lower() in builtin.load("us").words:
            theirs.setdefault(word.lower(), set()).add(" ".join(phones))
    ours = {word: spoken("gb", word) for word in theirs}
    assert sum(not theirs[word].isdisjoint(ours[word]) for word in theirs) >= 0.81 * len(theirs)
    assert sum(map(len, ours.values())) <= 1.4 * len(theirs)


def test_accent_transfer_learns_from_spelling():
    pytest.importorskip("pynini")
    from data.british.transfer import carry_across

    def entries(onsets, rhymes):
        return {c + letters: [split_stress([c, *phones.split()])] for c in onsets for letters, phones in rhymes.items()}

    american = entries("bdfgklmnpt", {"ot": "aa1 t", "at": "aa1 t", "ar": "aa1 r"})
    british = carry_across(american, entries("bdfgklmnp", {"ot": "oh1 t", "at": "aa1 t", "ar": "aa1"}), {})
    found = {word: [" ".join(variant.phones) for variant in british[word]] for word in ("tot", "tat", "tar")}
    assert found == {"tot": ["t oh t"], "tat": ["t aa t"], "tar": ["t aa", "t aa r"]}
