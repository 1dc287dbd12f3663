"""Cutting IPA of any language into phones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cache

from phonesets import ipa
from phonesets.ipa import MARKS, TIES, TONES

BREAKS = "./[]‿ -–#|‖()_…↗↘"  # between syllables or words, or round a transcription
CLOSING = frozenset(first + second for first in "aɑæɐʌeɛɒɔoœø" for second in "ɪʊʏ")  # diphthongs in any language
_ENGLISH_DIPHTHONGS = frozenset({"əʊ", "ɪə", "ɛə", "eə", "ʊə"})
_AFFRICATES = frozenset({"tʃ", "dʒ", "tɕ", "dʑ", "tʂ", "dʐ", "ʈʂ", "ɖʐ"})
_CLUSTERS = ("ts", "dz", "pf", "tɬ", "kx", "kp", "ɡb", "gb")  # one phone in a language whose syllables start so
_VOWEL = f"[{ipa.VOWELS}]"
_COMBINING = "[\u0300-\u035b]*+"
_LOOSE = re.compile(f"(?![0-9'’])[{MARKS}]+")


def cutter(sample: str) -> Callable[[str], list[str]]:
    """The function that cuts unspaced IPA into phones, stress marks and breaks. `sample` has a pronunciation a line.

    What IPA leaves open is settled by the sample: which untied pairs of letters are one phone, and what `'` means.
    """
    sample = unicodedata.normalize("NFD", sample)
    pairs = {*CLOSING, *_AFFRICATES, *(_ENGLISH_DIPHTHONGS if ipa.is_english(sample) else ())}
    starts = Counter(re.findall(f"(?<![^\\s/\\[.ˈˌ{TONES}])({'|'.join(_CLUSTERS)})", sample))
    pairs.update(pair for pair, count in starts.items() if 200 * count > sample.count("\n"))
    # Where a pair is usually tied, it is two phones without the tie, as in Polish TRZY beside CZY.
    tied = Counter(map("".join, re.findall(f"(.)[{TIES}](.)|(.)(.)\u032f", sample)))
    pairs -= {pair for pair in pairs & tied.keys() if tied[pair] > sample.count(pair) - sample.count(pair + "\u032f")}
    unlike_ejectives = len(re.findall(f"(?<![^\\s/\\[.²ːbdɡgvzʒ{ipa.VOWELS}])'", sample))
    return _cutter(frozenset(pairs), stress="ˈ" not in sample and 20 * unlike_ejectives > sample.count("'"))


@cache
def _cutter(pairs: frozenset[str], *, stress: bool) -> Callable[[str], list[str]]:
    opening = f"[ⁿᵐᵑᶬᶮᶯᶰ](?=[^{MARKS}{ipa.VOWELS}\\s{re.escape(BREAKS)}])|(?<![^{ipa.VOWELS}ː])ʰ(?=[ptck])"
    mark = f"(?:(?!{opening}|[¹²][ˈ']|(?<={_VOWEL})')[{MARKS}])"
    letter = f"[^{MARKS}\\s{re.escape(BREAKS)}ˈˌ,]"
    seconds = {first: "".join(sorted(b for a, b in map(tuple, pairs) if a == first)) for first, _ in map(tuple, pairs)}
    untied = "|".join(f"{first}{_COMBINING}[{letters}]" for first, letters in sorted(seconds.items()))
    heads = [
        f"{_VOWEL}{mark}*+{_VOWEL}(?=[\u0300-\u035b]{{0,3}}[\u032f\u0311])",
        f"(?:{untied})(?![{TIES}]|(?<=ə)ʊ(?!ə))",  # in the ɪəʊ of VIDEO, the ə belongs to əʊ
        "(?:ts|tɬ|pf|kx)(?=[ʰʼ'])",
        letter,
    ]
    phone = f"(?:{opening})?(?:{'|'.join(heads)})(?:[{TIES}]{mark}*+{letter}|{mark})*+"
    find = re.compile(f"{phone}|(?!['’])[{MARKS}]{mark}*+|\\S").findall

    def cut(text: str) -> list[str]:
        text = unicodedata.normalize("NFD", text.replace("'", "ˈ") if stress else text)
        return [label.replace("\u200d", "") for label in find(text)] if "\u200d" in text else find(text)

    return cut


@cache
def is_loose(label: str) -> bool:
    """Whether it is only a tone or a diacritic, and so belongs to a neighbour."""
    return _LOOSE.fullmatch(label) is not None


def attach_marks(labels: list[str], *, spaced: bool) -> list[str]:
    """Join each loose mark to the phone before it. With none before, a tone such as Swedish ² takes the next vowel."""
    if not any(map(is_loose, labels)):
        return labels
    joined: list[str] = []
    last, tone, prefix = None, "", ""
    for label in labels:
        if not is_loose(label):
            found = ipa.features(ipa.normalise(label.lstrip("ˈˌ")))
            if found:
                last, label, prefix = len(joined), prefix + label, ""
                label, tone = (label + tone, "") if found.syllabic else (label, tone)
            joined.append(label)
        elif last is not None and (spaced or label not in "¹²"):
            joined[last] += label
        elif re.match(f"[{TONES}]", label):
            tone += label
        else:
            prefix += label
    if last is None:
        return labels
    joined[last] += tone
    return joined
