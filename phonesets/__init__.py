"""Phone inventories and the maps between them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phonesets.detection import identify
    from phonesets.errors import LexalignError
    from phonesets.inventory import NAMES, PhoneSet, load
    from phonesets.ipa import Features
    from phonesets.mapping import convert, convert_variants, merges, nearest, relabel
    from phonesets.notation import parse, spell, write

_MODULES = {
    "detection": ["identify"],
    "errors": ["LexalignError"],
    "inventory": ["NAMES", "PhoneSet", "load"],
    "ipa": ["Features"],
    "mapping": ["convert", "convert_variants", "merges", "nearest", "relabel"],
    "notation": ["parse", "spell", "write"],
}
__all__ = [
    "NAMES",
    "Features",
    "LexalignError",
    "PhoneSet",
    "convert",
    "convert_variants",
    "identify",
    "load",
    "merges",
    "nearest",
    "parse",
    "relabel",
    "spell",
    "write",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
