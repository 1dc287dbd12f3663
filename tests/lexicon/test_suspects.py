from lexicon import builtin
from lexicon.builtin.store import split_stress
from lexicon.entries import Lexicon
from lexicon.suspects import check_lexicon


def checked(words, phone_set, **changes):
    words = words | {word: (split_stress(phones.split()),) for word, phones in changes.items()}
    return {suspect.word: "; ".join(suspect.reasons) for suspect in check_lexicon(Lexicon(words, phone_set))}


def test_a_small_english_dictionary_is_judged_by_the_built_in_one():
    slips = {"walked": "w ao1 p t", "blanket": "b l ae1 ng k ax0 m", "fence": "f eh0 n s", "tin": "t ih1 n zh p"}
    right = {word: builtin.load("us").words[word] for word in ("the", "car", "paper", "water", "morning", "stops")}
    found = checked(right, "beep", zorbing="z ao1 r b ih0 ng", **slips)
    assert found.keys() == slips.keys()
    assert "walk is w ao k" in found["walked"] and "suggests b l ae ng k" in found["blanket"]
    assert found["fence"] == "no main stress" and "no other word has n zh p #" in found["tin"]


def test_any_other_is_judged_by_itself():
    syllables = [consonant + vowel for consonant in "пткмнл" for vowel in "аиу"]
    words = {a + b: (split_stress(a + b),) for a in syllables for b in syllables}
    assert checked(words, None) == {}
    assert checked(words, None, пата="п а м а") == {"пата": "the spelling suggests п а т а"}
    assert checked({}, None) == checked({}, None, a="b c d e f g h i j k") == {}
