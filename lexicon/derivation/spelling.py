"""How English words are spelled from other words."""

import re
from collections.abc import Iterator
from functools import cache

from lexicon.entries import unaccented

# The end of a word, what its stem has in place of that, and the suffix. Likelier stems come first.
_ENDINGS = [
    ("'s", "", "'s"),
    ("(?<=[sxz])'", "", "'"),
    ("'d", "", "ed"),
    ("'ll", "", "'ll"),
    ("(?<=[^aeiou])ies", "y", "s"),
    ("(?<=[^s'])s", "", "s"),
    ("(?<=[sxzo])es|(?<=[cs]h)es", "", "s"),
    *(
        row
        for suffix in ("ed", "ing", "er", "est")
        for row in [
            ("(?<=[^aeiou])i" + suffix if suffix != "ing" else "(?!)", "y", suffix),
            (f"(?<=ss|ll|ff|.[ywxk]|[sc]h|nt){suffix}|(?<=ng){suffix}(?<=ing)", "", suffix),
            ("(?<=[^aeiou])" + suffix if suffix == "ing" else suffix, "e", suffix),
            (suffix, "", suffix),
            (f"(?<=([b-df-hj-np-tvz]))\\1{suffix}|(?<=c)k{suffix}", "", suffix),
        ]
    ),
    ("(?<=[^aeiou])ying", "ie", "ing"),
    ("(?<=[^aeiou])ily", "y", "ly"),
    ("(?<=ic)ally", "", "ly"),
    ("ly", "", "ly"),
    ("(?<=[bpt])ly", "le", "ly"),
    ("(?<=l)ly", "l", "ly"),
]
_RESPELLINGS = [
    (r"(?<=..[^aeiou]|.[a-z]i)our(?=$|s$|e[dr]|ing|abl|i[tsz]|ful|less|hood|ly)", "or"),
    (r"(?<=..[^aeiou]|.[a-z]i)or(?=$|s$|e[dr]|ing|abl|i[tsz]|ful|less|hood|ly)", "our"),
    (r"(?<=...[iy])s(?=e[sdr]?s?$|ing|ation|abl)", "z"),
    (r"(?<=...[iy])z(?=e[sdr]?s?$|ing|ation|abl)", "s"),
    (r"(?<=..[bt])re(?=s?$)", "er"),
    (r"(?<=..[bt])er(?=s?$)", "re"),
    (r"(?<=..[lg])ogue(?=s?$)", "og"),
    (r"(?<=..[lg])og(?=s?$)", "ogue"),
    (r"(?<=.[fct])ence(?=s?$|less)", "ense"),
    (r"(?<=.[fct])ense(?=s?$|less)", "ence"),
    (r"(?<=..[aeio])ll(?=ed$|ings?$|[eo]rs?$|ous|ist)", "l"),
    (r"(?<=..[aeio])l(?=ed$|ings?$|[eo]rs?$|ous|ist)", "ll"),
    (r"(?<=[hnpcfl])[ao]e(?=m[aio]|sth|d[io]|sar|t[aui]|ol|uv)", "e"),
    (r"(?<=gram)me(?=s?$)", ""),
]
_RESPELT = "|".join(pattern for pattern, _ in _RESPELLINGS)  # compiled on first use: most clips need none


@cache
def _endings(last_letter: str) -> list[tuple[re.Pattern[str], str, str]]:
    rows = (row for row in _ENDINGS if row[2][-1] == last_letter)
    return [(re.compile(f"(?:{pattern})$"), replacement, suffix) for pattern, replacement, suffix in rows]


def stems(word: str) -> Iterator[tuple[str, str]]:
    """Each (stem, suffix) that could give this spelling, likeliest first."""
    for ending, replacement, suffix in _endings(word[-1:]):
        if match := ending.search(word, max(len(word) - 5, 0)):
            stem = word[: match.start()] + replacement
            # PLANNED is PLAN's and PLANED is not, since a lone final consonant doubles after a lone vowel.
            undoubled = match[0] == suffix != "s" and suffix[0] in "ei" and not replacement
            if undoubled and re.fullmatch("[^aeiou]*[aeiou][bdgklmnprtvz]", stem):
                continue
            if len(stem) > 2 or ("'" in match[0] and stem):
                yield stem, suffix


def respellings(word: str) -> Iterator[str]:
    """The word as it might be spelled across the Atlantic, or without its accents."""
    if not word.isascii() and (plain := unaccented(word)) != word:
        yield plain
    if re.search(_RESPELT, word):
        others = [other for pattern, new in _RESPELLINGS if (other := re.sub(pattern, new, word)) != word]
        yield from others
        if len(others) > 1:  # COLOURISED
            twice = (re.sub(pattern, new, others[0]) for pattern, new in _RESPELLINGS)
            yield from (other for other in twice if other not in (word, others[0]))
