"""Other ways in which British speakers say a word, which its spelling predicts."""

import re
from collections.abc import Sequence

from lexicon.builtin.store import join_stress, split_stress
from lexicon.entries import Pronunciation

_VOWEL = r"\w\w\d"
_INFLECTED = "(?:'?s'?|ly|ed|ing)?$"

# An example, a pattern of the spelling, a change of phones, and whether the result is today's commoner form.
_RULES = [
    ("careless", "(?:less|ness)(?:ly|ness|es)?$", r"(?<=[ln] )ih0(?= s)", "ax0", True),
    ("possible", "ib(?:l|il)", r"ih0(?= b (?:l|ih\d l))", "ax0", True),
    ("private", "a[tc]e(?:ly|ness|'?s)?$", r"ih0(?= [ts](?: [sz]| l iy0| n ih0 s| ih0 z)?$)", "ax0", True),
    ("stabilise", "il(?:y$|i[sz]|ous)", r"ih0(?= l (?:iy0$|ay|ax))", "ax0", True),
    ("enclose", "^e(?:n[cdfgjlrstv]|m[bp]|x)", r"^eh0", "ih0", True),
    ("version", "[eu]rsi", r"(?<=er1 )zh", "sh", True),
    ("obey", "^o", r"^ow0(?= \w+ \w\w1)", "ax0", False),
    ("useful, signal", "[aeiou]ll?" + _INFLECTED, r"(?<=[a-z]) l(?=(?: [zd])?$)", " ax0 l", False),
    ("pensioner", "[ts]ion", rf"(?<=[sz]h )ax0 (?=n {_VOWEL})", "", False),
    ("stationary", "[aeo]r(?:y|ies|ily)$", r"(?<=[tdnsvfl] )ax0 (?=r (?:iy0|ih0 z|ax0 l iy0)$)", "", False),
    ("Hilton, Johnson", "[st][aeo]n" + _INFLECTED, r"(?<=[lkbpn] [st] )ax0 (?=n(?: z)?$)", "", False),
    ("irony", "[iy]r", rf"(?<=ay[12] )(?=r {_VOWEL})", "ax0 ", False),
    ("genius", "[ie][aeou]", r"(?<=[lndv] )y ax0", "ia0", False),
    ("graduate", "du", r"(?<=\d )d y(?= (?:u[hwa]|ax)0)", "jh", False),
    ("Hoffmann", "mann" + _INFLECTED, r"(?<=m )ax0(?= n(?: z)?$)", "ae0", False),
]


def with_alternatives(word: str, variants: Sequence[Pronunciation]) -> list[Pronunciation]:
    """Each rule changes the first variant that it fits."""
    texts = [" ".join(join_stress(variant)) for variant in variants]
    for _, spelling, old, new, commoner in _RULES:
        if re.search(spelling, word) and (text := next((text for text in texts if re.search(old, text)), None)):
            texts.insert(texts.index(text) if commoner else len(texts), re.sub(old, new, text))
    return [split_stress(text.split()) for text in texts]
