"""Acoustic models and their scores."""

from os import PathLike, fspath
from pathlib import Path

BUILT_IN = Path(__file__).with_name("english.model")
UNIVERSAL = BUILT_IN.with_stem("universal")

_NAMES = {"english": BUILT_IN, "built-in": BUILT_IN, "universal": UNIVERSAL}


def model_path(model: str | PathLike[str]) -> Path:
    """A built-in model by its name, or a file. A `Path` cannot keep a leading `./`, so there a file comes first."""
    if fspath(model) in _NAMES and (isinstance(model, str) or not Path(model).is_file()):
        return _NAMES[fspath(model)]
    return Path(model)
