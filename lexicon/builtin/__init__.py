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

_NAMES = {"us": ("us", "usa", "en-us", "american"), "gb": ("gb", "uk", "en-gb", "en-uk", "british")}


def accent_named(name: str) -> str | None:
    """`gb` or `us`, if this is one of their usual names (`UK`, `en_US`, `British`)."""
    return next((accent for accent, names in _NAMES.items() if name.lower().replace("_", "-") in names), None)


def check_accent(name: str) -> str:
    if accent := accent_named(name):
        return accent
    raise UsageError(f"no built-in accent {name!r}; choose from {', '.join(ACCENTS)}")


@cache
def load(accent: str) -> Lexicon:
    """The built-in dictionary of `us` or `gb`."""
    accent = check_accent(accent)
    return Lexicon(SortedDictionary(FOLDER / f"{accent}.dict", source=accent), PHONE_SET)


@cache
def load_g2p(accent: str) -> G2P:
    """The G2P model that was trained on that dictionary."""
    from lexicon.g2p import G2P

    return G2P.load(FOLDER / f"{check_accent(accent)}.g2p")


def in_phone_set(variants: Variants, accent: str, target: str) -> Variants:
    """An accent's pronunciations in another set. The American `er` and `ow` are ARPAbet's sounds, not BEEP's."""
    if target == PHONE_SET:
        return variants
    if accent == "us":
        return converted(converted(variants, PHONE_SET, "arpabet"), "arpabet", target)
    return converted(variants, PHONE_SET, target)
