from pathlib import Path

import pytest

import phonesets
from lexicon import Pronouncer, build_lexicon, diff_lexicons, read_lexicon
from phonesets.errors import LexalignError, UsageError

DATA = Path(__file__).parents[2] / "data"
SOURCES = """
[[source]]
path = "first.tsv"
phones = "ota"
[[source]]
path = "second.dict"
merge = "add"
[[source]]
path = "third.dict"
"""


@pytest.fixture
def recipe(tmp_path):
    def write(settings, **files):
        files = {
            "first.tsv": "pot\tp0t\nfar\tfAR\nmail\tmeIl\n",
            "second.dict": "POT  P AA1 T\nMAIL  M EY1 L\nCAT  K AE1 T\n",
            "third.dict": "CAT k ah t\nDOG d oh g\n",
            "recipe.toml": f'format = "beep"\n{settings}\n{SOURCES}',
            **files,
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / "recipe.toml"

    return write


def entries(build):
    return {key: [" ".join(variant.phones) for variant in variants] for key, variants in build.lexicon.words.items()}


def test_a_build_says_where_each_entry_came_from(recipe, lexalign, tmp_path):
    path = recipe(
        'words = "words"\nhand = "hand"\ng2p = false',
        words="pot\nCat\nmailed\ndog\nzork\n",
        hand="# ours\nDOG d ao g\n",
    )
    result = lexalign("lexicon", "build", path, tmp_path / "out", status=1)
    assert "no pronunciation for 'zork'" in result.stderr
    assert (tmp_path / "out").read_text() == "CAT\tk ae t\nDOG\td ao g\nMAILED\tm ey l d\nPOT\tp oh t\nPOT\tp aa t\n"
    assert (tmp_path / "out.sources.tsv").read_text().splitlines()[1:] == [
        "CAT\tk ae t\tsecond.dict\t3",
        "DOG\td ao g\thand\t2",
        "MAILED\tm ey l d\tderived\tmail + ed",
        "POT\tp oh t\tfirst.tsv\t1",
        "POT\tp aa t\tsecond.dict\t1",
        "zork\t\tmissing\tin no source",
    ]
    assert (tmp_path / "out.conflicts.tsv").read_text().splitlines()[1:] == [
        "cat\tk ae t\tsecond.dict:3\tk ah t\tthird.dict:1\tignored",
        "dog\td ao g\thand:2\td oh g\tthird.dict:2\toverruled by hand",
        "pot\tp oh t\tfirst.tsv:1\tp aa t\tsecond.dict:1\tadded",
    ]
    counts = [line.split("\t")[1] for line in result.stdout.splitlines()[1:]]
    assert counts == ["1", "1", "0", "1", "1", "0", "1", "5"]
    assert (tmp_path / "out.coverage.tsv").read_text() == result.stdout


def test_hand_entries_add_replace_and_remove(recipe):
    hand = "+ MAIL m ey ax l\n- POT p aa t\n- DOG\nCAT k ih t\nCAT k eh t\n-ISH ih sh\n- FAR f oh\n"
    build = build_lexicon(recipe('hand = "hand"', hand=hand))
    assert entries(build) == {
        "pot": ["p oh t"],
        "far": ["f aa", "f aa r"],
        "mail": ["m ey l", "m ey ax l"],
        "cat": ["k ih t", "k eh t"],
        "-ish": ["ih sh"],
    }
    assert "hand:7: far has no such variant" in build.lexicon.problems[0]


def test_hand_entries_win_over_rules_but_take_the_notation(recipe):
    pytest.importorskip("pynini")
    settings = 'hand = "hand"\nwords = "words"\nrules = ["t -> d / _ #"]\nscript = "ded"'
    build = build_lexicon(recipe(settings, hand="KIT k ih t", words="kit cat", ded="RP g k\nAS sp\nLW"))
    assert entries(build) == {"kit": ["k ih t sp"], "cat": ["g ae d sp"]}
    assert build.recipe.case == "lower"


def test_the_rest_is_guessed_and_an_unseen_letter_fails_alone(recipe):
    build = build_lexicon(recipe('words = "words"', words="blint\nжук\n"))
    assert entries(build) == {"blint": ["b l ih n t"]}
    assert build.coverage()["guessed"] == 1
    assert "ж" in build.missing["жук"]


def test_g2p_is_trained_on_the_sources_where_their_phones_are_of_no_known_set(tmp_path):
    syllables = [consonant + vowel for consonant in "klm" for vowel in "aiou"]
    words = [first + second for first in syllables for second in syllables][:100]
    (tmp_path / "dict").write_text("".join(f"{word} {' '.join(f'<{c}>' for c in word)}\n" for word in words))
    (tmp_path / "words").write_text("mulaki\n")
    (tmp_path / "recipe.toml").write_text('words = "words"\n[[source]]\npath = "dict"')
    assert entries(build_lexicon(tmp_path / "recipe.toml")) == {"mulaki": ["<m> <u> <l> <a> <k> <i>"]}


def test_an_unknown_word_is_pronounced_as_everywhere_else(recipe):
    build = build_lexicon(recipe('words = "words"', words="xkcd blinter"))
    for key, variants in build.lexicon.words.items():
        assert [v.phones for v in variants] == [v.phones for v in Pronouncer("gb")(key)]
    assert entries(build)["xkcd"][0] == "eh k s k ey s iy d iy"


def test_another_language_gets_no_english_endings(tmp_path):
    (tmp_path / "dict").write_text("tür\tt yː ʁ\nöl\tø l\n", encoding="utf-8")
    (tmp_path / "words").write_text("türs\n", encoding="utf-8")
    (tmp_path / "recipe.toml").write_text('words = "words"\ng2p = false\n[[source]]\npath = "dict"')
    assert list(build_lexicon(tmp_path / "recipe.toml").missing) == ["türs"]


def test_probabilities_meet_a_source_without_any(recipe):
    files = {"first.tsv": "pot\t0.8\tp0t\npot\t0.2\tpVt\n", "second.dict": "POT  P AH1 T\nPOT(1)  P AA1 T\n"}
    variants = build_lexicon(recipe("", **files)).lexicon.words["pot"]
    assert [(variant.phones[1], variant.probability) for variant in variants] == [("oh", 1), ("ah", 0.25), ("aa", 1)]


def test_a_recipe_can_label_keywords(recipe):
    build = build_lexicon(recipe('keywords = "list"\nwords = "words"', list="cat\nmail\n", words="mailed dog"))
    assert entries(build) == {"mailed": ["m_02 ey_02 l_02 d"], "dog": ["d oh g"]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('word = "x"', "recipe.toml: unknown key 'word': did you mean 'words'"),
        ("derive = 'no'", "'derive' must be true or false"),
        ("phones = 'klingon'", "no phone set 'klingon'"),
        ("words = ", "not TOML.*line 2"),
        ("hand = 'nowhere'", "nowhere: No such file"),
        ("hand = 'second.dict'\nphones = 'vmr'", "second.dict:1: POT: phone 'AA1' is not in the vmr set"),
        ("rules = ['qq -> t']", "phone 'qq' is not in the beep set"),
    ],
)
def test_a_bad_recipe_is_explained(recipe, settings, message):
    with pytest.raises(LexalignError, match=message):
        build_lexicon(recipe(settings))


def test_no_input_is_overwritten(recipe, tmp_path):
    with pytest.raises(UsageError, match="would replace this input"):
        build_lexicon(recipe("")).write(tmp_path / "third.dict")


def test_cuvoald_and_mrc_rebuild_beep(shared):
    beep = read_lexicon(shared / "lexicon/beep/beep-extract.dict")
    found = diff_lexicons(build_lexicon(DATA / "beep/recipe.toml", shared / "lexicon").lexicon, beep)
    assert found.shared > 6000
    assert found.agreeing / found.shared >= 0.995


def test_diff_compares_across_phone_sets(recipe, lexalign, tmp_path):
    recipe("")
    result = lexalign("lexicon", "diff", tmp_path / "second.dict", tmp_path / "third.dict")
    assert result.stdout == "<\tcat\tk ae t\n>\tcat\tk ah t\n>\tdog\td oh g\n<\tmail\tm ey l\n<\tpot\tp aa t\n"
    assert "1 words in both: 0 agree" in result.stderr


def test_coverage_counts_words_and_tokens(recipe, lexalign, tmp_path):
    recipe("")
    result = lexalign("lexicon", "coverage", tmp_path / "second.dict", stdin="Cat, cat; mailed zork.")
    assert result.stdout.splitlines()[1:] == [
        "listed\t1\t33.3\t2\t50.0",
        "derived\t1\t33.3\t1\t25.0",
        "missing\t1\t33.3\t1\t25.0",
        "",
        "missing\ttokens",
        "zork\t1",
    ]


def test_check_prints_the_likeliest_slips(lexalign, tmp_path):
    words = read_lexicon("us").words
    rows = [f"{key}\t{phonesets.write(*words[key][0][:2], 'arpabet')}\n" for key in list(words)[50_000:50_030]]
    (tmp_path / "dict").write_text("".join(rows) + "banana\tB AH0 N AE0 N G K\n", encoding="utf-8")
    lines = lexalign("lexicon", "check", tmp_path / "dict", "--top", "3").stdout.splitlines()
    assert len(lines) <= 3
    assert ["banana", "B AH0 N AE0 N G K"] in [line.split("\t")[:2] for line in lines]
