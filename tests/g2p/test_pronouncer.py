import subprocess
import sys
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon.entries import Lexicon, Pronunciation
from lexicon.pronouncer import DERIVED, GUESSED, Pronouncer

needs_pynini = pytest.mark.skipif(not find_spec("pynini"), reason="needs pynini")


def own(phone_set=None, **words):
    return Lexicon({word: (Pronunciation(tuple(phones.split())),) for word, phones in words.items()}, phone_set)


def spoken(pronouncer, key):
    return [" ".join(variant.phones) for variant in pronouncer(key)]


def test_the_first_dictionary_with_a_word_wins_and_is_mapped():
    pronouncer = Pronouncer("us", [own("arpabet", cat="K IY T", zorp="Z AO R P"), own("beep", cat="k ow t")])
    assert [spoken(pronouncer, word) for word in ("cat", "dog", "zorps")] == [["k iy t"], ["d ao g"], ["z ao r p s"]]
    assert "zorp" in pronouncer and "zorps" not in pronouncer
    assert pronouncer("zorps")[0].source == DERIVED


@pytest.mark.parametrize(("accent", "expected"), [("us", "b ɝ n ɚ"), ("gb", "b ɜː n ə")])
def test_each_accent_has_its_own_ipa(accent, expected):
    assert spoken(Pronouncer(accent, phone_set="ipa"), "burner")[0] == expected


def test_without_an_accent_nothing_english_is_assumed():
    pronouncer = Pronouncer(None, [own("ipa", hale="h a l e", nui="n u i")])
    assert spoken(pronouncer, "hale-nui") == ["h a l e n u i"]
    assert pronouncer("hales") == pronouncer("the") == ()
    assert "no G2P model" in pronouncer.reason("hales")


@needs_pynini
@pytest.mark.parametrize(
    ("accent", "word", "expected"),
    [
        ("us", "sixtythree", "s ih k s t iy th r iy"),
        ("us", "blorter", "b l ao r t er"),
        ("gb", "blorter", "b l ao t ax"),
        ("gb", "blorter", "b l ao t ax r"),
        ("gb", "snöb-flib", "s n oh b f l ih b"),
        ("us", "xkcd", "eh k s k ey s iy d iy"),
    ],
)
def test_unknown_words_are_marked(accent, word, expected):
    pronouncer = Pronouncer(accent)
    assert expected in spoken(pronouncer, word)
    assert word not in pronouncer and {variant.source for variant in pronouncer(word)} <= {DERIVED, GUESSED}


@needs_pynini
@pytest.mark.parametrize("accent", ["us", "gb"])
def test_guesses_have_one_main_stress_mostly_where_the_ending_puts_it(accent):
    pronouncer, right = Pronouncer(accent), []
    for stem in "flumber", "snorb", "glast", "trimp", "vand", "prell", "crend", "bolv":
        for ending, from_end in ("ology", -3), ("istic", -2), ("ality", -3), ("esque", -1):
            stress = [level for level in pronouncer(stem + ending)[0].stress if level is not None]
            assert stress.count(1) == 1
            right.append(stress[from_end] == 1)
    assert sum(right) >= 0.75 * len(right)


@given(
    st.text("aesrt'-_.7éж", max_size=14) | st.sampled_from(["a-" * 5000, "x" * 10**5]), st.sampled_from(["us", "gb"])
)
def test_any_key_has_variants_or_a_reason(key, accent):
    pronouncer = Pronouncer(accent)
    assert bool(pronouncer(key)) != bool(pronouncer.reason(key))
    assert all(variant.phones and len(variant.stress) in (0, len(variant.phones)) for variant in pronouncer(key))


def test_without_pynini_only_guessing_is_lost_and_one_message_says_how_to_get_it():
    program = (
        "import sys; sys.modules['pynini'] = sys.modules['pywrapfst'] = None; from align.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "pronounce"]
    result = subprocess.run(command, input="cat blorter wallaby's flumb", capture_output=True, text=True, check=False)
    assert {line.split("\t")[0] for line in result.stdout.splitlines()} == {"cat", "wallaby's"}
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "'blorter', 'flumb'" in result.stderr and "conda-forge" in result.stderr


def test_pronounce_prints_citation_forms(lexalign):
    result = lexalign("pronounce", "--accent", "us", "--phones", "arpabet", stdin="Hello, to\nto 42")
    assert result.stdout.splitlines()[:4] == [
        "Hello\tHH AH0 L OW1",
        "Hello\tHH EH0 L OW1",
        "to\tT UW1",
        "42\tF AO1 R T IY0 T UW1",
    ]
    assert "to\tt ax\tgb\n" in lexalign("pronounce", "--weak-forms", "--sources", stdin="to").stdout
    assert "choose from" in lexalign("pronounce", "--accent", "fr", stdin="", status=2).stderr
