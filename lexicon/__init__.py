"""Pronunciation dictionaries: reading, building, guessing and labelling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexicon.build.builder import build_lexicon as build_lexicon
    from lexicon.build.comparing import diff_lexicons as diff_lexicons
    from lexicon.build.comparing import text_coverage as text_coverage
    from lexicon.build.derive import derive as derive
    from lexicon.entries import Lexicon as Lexicon
    from lexicon.entries import Pronunciation as Pronunciation
    from lexicon.entries import word_key as word_key
    from lexicon.formats import read_lexicon as read_lexicon
    from lexicon.formats import write_lexicon as write_lexicon
    from lexicon.g2p import G2P as G2P
    from lexicon.g2p import train_g2p as train_g2p
    from lexicon.keywords import Labeller as Labeller
    from lexicon.keywords import read_keywords as read_keywords
    from lexicon.keywords import strip_text as strip_text
    from lexicon.keywords.listing import label_keywords as label_keywords
    from lexicon.pronouncer import Pronouncer as Pronouncer

_MODULES = {
    "entries": ["Lexicon", "Pronunciation", "word_key"],
    "formats": ["read_lexicon", "write_lexicon"],
    "build.builder": ["build_lexicon"],
    "build.comparing": ["diff_lexicons", "text_coverage"],
    "build.derive": ["derive"],
    "g2p": ["G2P", "train_g2p"],
    "keywords": ["Labeller", "read_keywords", "strip_text"],
    "keywords.listing": ["label_keywords"],
    "pronouncer": ["Pronouncer"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
