"""Context rules and HDMan scripts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phonesets
from lexicon import Pronunciation
from lexicon.build.hdman import read_script, run_script
from lexicon.build.rules import parse_rule, rewrite
from phonesets.errors import LexalignError

pytest.importorskip("pynini")


def words_of(text, phone_set):
    words = {}
    for entry in text.split(", "):
        key, phones = entry.split(" ", 1)
        words[key] = (*words.get(key, ()), Pronunciation(*phonesets.parse(phones, phone_set), source=f"{key}.txt:1"))
    return words


def text_of(words, phone_set):
    return ", ".join(f"{key} {phonesets.write(*v[:2], phone_set)}" for key in words for v in words[key])


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("AH0 -> / stop _ L|N #", "a B AH1 T AH0 N, b AH0 N, c T AH0 N S", "a B AH1 T N, b AH0 N, c T AH0 N S"),
        ("AO -> AA", "a K AO1 T AO0", "a K AA1 T AA0"),
        ("T ~> D / vowel _ vowel", "a S IH1 T IY0, b T IY1", "a S IH1 T IY0, a S IH1 D IY0, b T IY1"),
        ("∅ -> T / N _ S", "a S EH1 N S", "a S EH1 N T S"),
        ("-> AH0 / _ #", "a K, b T", "a K AH0, b T AH0"),
        ("-> AH0 / # _", "a K, b T", "a AH0 K, b AH0 T"),
        ("R -> / _ consonant|#", "a K AA1 R, b AA1 R T, c R AA1", "a K AA1, b AA1 T, c R AA1"),
        ("T Y -> CH", "a T Y UW1 N", "a CH UW1 N"),
    ],
)
def test_rules(rule, before, after):
    words = words_of(before, "arpabet")
    assert text_of(words | rewrite(words, parse_rule(rule), "arpabet"), "arpabet") == after


@given(st.lists(st.text("ptk", min_size=1, max_size=6), min_size=1, max_size=300))
def test_a_rule_does_what_a_regular_expression_does(texts):
    words = {str(i): (Pronunciation(tuple(text)),) for i, text in enumerate(texts)}
    words |= rewrite(words, parse_rule("t -> s s / #|p _ k|#"), "beep")
    assert ["".join(words[key][0].phones) for key in words] == [re.sub("(?<![tk])t(?![pt])", "ss", t) for t in texts]


@pytest.mark.parametrize("rule", ["a b", "-> a", "a -> b / c", "# -> a"])
def test_a_malformed_rule_is_refused(rule):
    with pytest.raises(LexalignError, match="rule"):
        parse_rule(rule)


@pytest.mark.parametrize(
    ("script", "after"),
    [
        ("RS cmu\nLP\nAS sp", "a ah sp, a ey sp, cat k ae t sp"),
        ("DW A\nAS sp sil\nMP sil T sil", "cat K AE1 T sp, cat K AE1 sil"),
        ("RP ax AH0 EY1", "a ax, cat K AE1 T"),
        ("RP ax AH", "a AH0, a EY1, cat K AE1 T"),
        ("DC V AE1 EY1\nCR D V T *\nCR G V K *", "a AH0, a EY1, cat K AE1 D"),
        ("SP EY1 EH1 Y\nDP K T", "a AH0, a EH1 Y, cat AE1"),
        ("DD A EY1\nRW FELINE CAT", "a AH0, feline K AE1 T"),
        ("AS sp sil\nDD A EY1\nDW CAT", "a AH0 sp, a AH0 sil, a EY1 sil"),
        ("FW A", "a A.AH0, a A.EY1, cat K AE1 T"),
        ("DW A\nAS sp\nTC", "cat K+AE1 K-AE1+T AE1-T sp"),
        ("DW A\nTC sil", "cat sil-K+AE1 K-AE1+T AE1-T+sil"),
        ("# left only\nDW A\nLC", "cat K K-AE1 AE1-T"),
        ("DW A\nRC x", "cat K+AE1 AE1+T T+x"),
        ("RW A A CAT\nDS cat", "a AH0, a EY1"),
        ("DS cat", "a AH0, a EY1, cat K AE1 T"),
    ],
)
def test_hdman_commands(tmp_path, script, after):
    (tmp_path / "x.ded").write_text(script)
    words = words_of("a AH0, a EY1, cat K AE1 T", "arpabet")
    assert text_of(run_script(words, read_script(tmp_path / "x.ded"), "arpabet"), "arpabet") == after


@pytest.mark.parametrize("line", ["XX a", "CR a b", "RS ipa"])
def test_a_bad_command_is_reported_with_its_line(tmp_path, line):
    (tmp_path / "x.ded").write_text(f"LP\n{line}\n")
    with pytest.raises(LexalignError, match=r"x\.ded:2: "):
        read_script(tmp_path / "x.ded")
