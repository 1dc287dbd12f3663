"""Training acoustic models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from align.training.inventory import features_at as features_at
    from align.training.recipe import Training as Training
    from align.training.recipe import train_model as train_model
    from align.training.schedule import Stage as Stage
    from align.training.schedule import parse_stages as parse_stages

_MODULES = {
    "train_model": "recipe",
    "Training": "recipe",
    "Stage": "schedule",
    "parse_stages": "schedule",
    "features_at": "inventory",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
