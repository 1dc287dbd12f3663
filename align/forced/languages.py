"""What naming a language chooses."""

from pathlib import Path

from align.acoustics import BUILT_IN, UNIVERSAL
from lexicon.languages import english_accent


def is_foreign(language: str | None) -> bool:
    """Whether one is named, and is not English."""
    return language is not None and english_accent(language) is None


def default_model(language: str | None) -> Path:
    return UNIVERSAL if is_foreign(language) else BUILT_IN
