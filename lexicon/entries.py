"""Pronunciations, and dictionaries of them."""

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    stress: tuple[int | None, ...] = ()  # empty if unknown; otherwise 0, 1, 2 or None for each phone
    probability: float = 1.0  # relative to the word's likeliest variant
    source: str = ""


class Lexicon(NamedTuple):
    words: Mapping[str, tuple[Pronunciation, ...]]  # by `word_key`
    phone_set: str | None = None  # None for symbols that belong to no known set


def word_key(spelling: str) -> str:
    """The form under which a word is looked up: lower case, composed, with straight apostrophes."""
    return unicodedata.normalize("NFC", spelling.lower()).replace("’", "'")
