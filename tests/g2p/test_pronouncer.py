import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon import builtin
from lexicon.entries import Lexicon, Pronunciation
from lexicon.pronouncer import DERIVED, GUESSED, Pronouncer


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


@pytest.mark.parametrize(
    ("accent", "word", "expected"),
    [
        ("us", "sixtythree", "s ih k s t iy th r iy"),
        ("us", "blorter", "b l ao r t er"),
        ("gb", "blorter", "b l ao t ax"),
        ("gb", "blorter", "b l ao t ax r"),
        ("gb", "snöb-flib", "s n oh b f l ih b"),
        ("uk", "rnlx", "aa r eh n eh l eh k s"),
        ("gb", "dvta", "d iy v iy t iy ey"),
        ("us", "xkcd", "eh k s k ey s iy d iy"),
    ],
)
def test_unknown_words_are_marked(accent, word, expected):
    pronouncer = Pronouncer(accent)
    assert expected in spoken(pronouncer, word)
    assert word not in pronouncer and {variant.source for variant in pronouncer(word)} <= {DERIVED, GUESSED}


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


def test_guessing_needs_neither_pynini_nor_jax():
    program = "import sys; sys.modules.update(pynini=None, jax=None); from align.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", program, "pronounce", "blorter"], capture_output=True, check=True)
    assert result.stdout.startswith(b"blorter\tb l ao t ax\n")


def test_prepared_words_need_no_more_guesses(monkeypatch):
    keys = ["cat", "cats's", "blorter", "snöv-flib-dog", "marivaux", "xkcd", "ж", "retr-"]
    expected, model, batches = [*map(Pronouncer("gb"), keys)], builtin.load_g2p("gb"), []
    guess_all = model.guess_all
    monkeypatch.setattr(model, "guess_all", lambda words: batches.append([*words]) or guess_all(batches[-1]))
    (pronouncer := Pronouncer("gb")).prepare(keys)
    assert [*map(pronouncer, keys)] == expected
    assert batches == [["blorter", "snov", "flib", "marivaux", "xkcd", "ж"]]


def test_each_step_can_be_turned_off():
    mine = [own("arpabet", zorp="Z AO R P")]
    pronouncer = Pronouncer("us", mine, builtin=False)
    assert [spoken(pronouncer, word)[0] for word in ("zorps", "nhs", "cat")] == [
        "Z AO R P S",
        "EH N EY CH EH S",
        "K AE T",
    ]
    assert pronouncer("cat")[0].source == GUESSED and pronouncer.derivation("zorps") == "zorp + s"
    assert Pronouncer("us", mine, derive=False)("zorps")[0].source == GUESSED
    assert not Pronouncer("us", mine, guess=False, g2p=pytest.fail)("blorter")


def test_words_or_files_can_be_arguments(lexalign, tmp_path):
    (tmp_path / "list").write_text("tomato\nand/or\n")
    typed = lexalign("pronounce", "tomato", "and/or", "--accent", "UK").stdout
    assert typed.startswith("tomato\tt ax m aa t ow\n") and typed == lexalign("pronounce", tmp_path / "list").stdout
    for missing in "words.txt", tmp_path / "missing":
        assert "No such file" in lexalign("pronounce", missing, status=1).stderr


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
