"""The syllables of an aligned word."""

from contextlib import suppress
from functools import lru_cache

import phonesets
from align.alignment import Word
from phonesets.errors import LexalignError


def word_syllables(word: Word, phone_set: str | None) -> list[slice]:
    """Slices of its phones, as they were spoken."""
    return _syllables(tuple((phone.label, phone.stress) for phone in word.phones), phone_set)


@lru_cache(maxsize=1 << 16)
def _syllables(phones: tuple[tuple[str, int | None], ...], phone_set: str | None) -> list[slice]:
    bare = [_bare(label, phone_set) for label, _ in phones]
    return phonesets.syllabify(bare, [stress for _, stress in phones], phone_set)


def _bare(label: str, phone_set: str | None) -> str:
    """Without its keyword number and stress mark."""
    from lexicon.keywords import strip_label  # slow to load, and most runs want no syllables

    label = strip_label(label)
    with suppress(LexalignError, ValueError):
        [label], _ = phonesets.parse([label], phone_set or "ipa")
    return label
