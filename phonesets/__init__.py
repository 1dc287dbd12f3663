"""Phone inventories and the maps between them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phonesets.detection import identify as identify
    from phonesets.errors import LexalignError as LexalignError
    from phonesets.inventory import NAMES as NAMES
    from phonesets.inventory import PhoneSet as PhoneSet
    from phonesets.inventory import load as load
    from phonesets.ipa import Features as Features
    from phonesets.mapping import convert as convert
    from phonesets.mapping import convert_variants as convert_variants
    from phonesets.mapping import map_text as map_text
    from phonesets.mapping import merges as merges
    from phonesets.mapping import nearest as nearest
    from phonesets.mapping import relabel as relabel
    from phonesets.notation import parse as parse
    from phonesets.notation import spell as spell
    from phonesets.notation import write as write

_MODULES = {
    "detection": ["identify"],
    "errors": ["LexalignError"],
    "inventory": ["NAMES", "PhoneSet", "load"],
    "ipa": ["Features"],
    "mapping": ["convert", "convert_variants", "map_text", "merges", "nearest", "relabel"],
    "notation": ["parse", "spell", "write"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
