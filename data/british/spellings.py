"""British spellings of American words. The stems are listed, since no rule tells `color` from `doctor`."""

import re

from lexicon.entries import Pronunciation

_OUR = (
    "arb ard arm behavi cand clam col demean endeav fav ferv flav harb hon hum lab neighb od parl ranc rig rum sav "
    "savi splend succ tum val vap vig"
)
_RE = "calib cent fib goit lit lust meag met mit nit och sab scept sepulch somb spect theat"
_LL = (
    "bev barr canc chann chis couns cudg di dishev driv du enam equ fu funn grav grov initi jew lab lev lib marsh marv "
    "mod pan parc ped penc pumm quarr rav rev riv shov shriv sign sniv spir stenc swiv tass tot tow trav tunn yod"
)
_PREFIX = "(?:dis|mis|un|re|de|multi|tri|water|amphi|epi|kilo|centi|milli|lack|out)?"


def _one_of(stems: str) -> str:
    return f"^({_PREFIX}(?:{'|'.join(stems.split())}))"


_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (
            _one_of(_OUR)
            + "or(?=(?:'?s|s'|e[dr]s?|ings?|abl[ey]|it[ei]s?m?|ful(?:ly)?|less|hoods?|ly|y|(?<=ior)al)?$)",
            r"\1our",
        ),
        (_one_of(_RE) + "er(?=(?:'?s|s'|piece|ly)?$)", r"\1re"),
        (_one_of(_RE) + "er(?=(?:ed|ing)$)", r"\1r"),
        (_one_of(_LL) + "([aei]l)(?=(?:ed|ings?|[eo]r(?:'?s|s')?|ous(?:ly)?)$)", r"\1\2l"),
        ("^(def|off|pret)ense", r"\1ence"),
        ("(?<=...)(?<![aeos])(?<!pr)([iy])z(?=(?:e[sd]?|er(?:'?s)?|ing(?:ly)?|ation(?:'?s|al)?|able)$)", r"\1s"),
    ]
]


def british_spelling(word: str, said: Pronunciation) -> str:
    """The word itself where there is no other."""
    spelling = word
    for pattern, replacement in _RULES:
        # Names such as `Belize` only look like `realize`.
        if replacement != r"\1s" or "ay z" in " ".join(said.phones) or "ization" in word:
            spelling = pattern.sub(replacement, spelling)
    return spelling
