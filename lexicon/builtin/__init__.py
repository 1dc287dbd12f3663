"""The American and British dictionaries that ship with lexalign, in BEEP's phones, with stress."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lexicon.builtin.store import SortedDictionary
from lexicon.entries import Lexicon, Variants, converted
from phonesets.errors import UsageError

if TYPE_CHECKING:
    from lexicon.g2p import G2P

ACCENTS = ("us", "gb")
PHONE_SET = "beep"
FOLDER = Path(__file__).parent


def _path(accent: str, suffix: str) -> Path:
    if accent not in ACCENTS:
        raise UsageError(f"no built-in accent {accent!r}; choose from {', '.join(ACCENTS)}")
    return FOLDER / f"{accent}.{suffix}"


@cache
def load(accent: str) -> Lexicon:
    """The built-in dictionary of `us` or `gb`."""
    return Lexicon(SortedDictionary(_path(accent, "dict"), source=accent), PHONE_SET)


@cache
def load_g2p(accent: str) -> G2P:
    """The G2P model that was trained on that dictionary."""
    from lexicon.g2p import G2P

    return G2P.load(_path(accent, "g2p"))


def in_phone_set(variants: Variants, accent: str, target: str) -> Variants:
    """An accent's pronunciations in another set. The American `er` and `ow` are ARPAbet's sounds, not BEEP's."""
    if target == PHONE_SET:
        return variants
    if accent == "us":
        return converted(converted(variants, PHONE_SET, "arpabet"), "arpabet", target)
    return converted(variants, PHONE_SET, target)
