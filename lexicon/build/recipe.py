"""A recipe for a dictionary, as read from TOML."""

import tomllib
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import phonesets
from lexicon.build.rules import Rule, parse_rule
from lexicon.builtin import ACCENTS
from lexicon.formats.writer import IMPLIED_PHONES, output_format, with_twin
from phonesets.errors import LexalignError, in_file
from phonesets.files import read_text

_LONGEST = 100_000  # characters
_EDITS: dict[str, Any] = {"phones": str, "format": str, "rules": list, "script": str}
_SOURCE_KEYS = _EDITS | {"path": str, "builtin": ACCENTS, "name": str, "merge": ("fill", "add")}
_SOURCE_KEYS |= {"skip_corrupt": bool}
_RECIPE_KEYS = _EDITS | {"source": list, "words": str, "hand": str, "keywords": str, "case": ("upper", "lower")}
_RECIPE_KEYS |= {"derive": bool, "g2p": str | bool}
_TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false",
    list: "a list",
    str | bool: '"gb", "us", "train", a path or false',
}


class Source(NamedTuple):
    name: str
    path: Path | None = None
    builtin: str | None = None
    format: str | None = None
    phones: str | None = None
    merge: str = "fill"
    skip_corrupt: bool = False
    rules: tuple[Rule, ...] = ()
    script: Path | None = None


class Recipe(NamedTuple):
    path: Path
    sources: tuple[Source, ...]
    format: str | None = None  # None for the one that the output's suffix stands for
    phones: str | None = None  # None for those of the first source
    case: str | None = None
    words: Path | None = None
    hand: Path | None = None
    keywords: Path | None = None
    derive: bool = True
    g2p: str | Path | bool = True  # an accent, "train", a model, or whether to use what suits the phones
    rules: tuple[Rule, ...] = ()
    script: Path | None = None

    @property
    def inputs(self) -> list[Path]:
        parts: list[Recipe | Source] = [self, *self.sources]
        tables = [Path(part.phones) for part in parts if part.phones and part.phones not in phonesets.NAMES]
        paths = [value for part in parts for value in part if isinstance(value, Path)]
        return tables + [own for path in paths for own in with_twin(path)]


def _settings(table: Any, keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A table's checked values, with paths resolved and rules parsed."""
    if not isinstance(table, dict):
        raise LexalignError("each source is a [[source]] table")
    settings = {}
    for key, value in table.items():
        if key not in keys:
            close = get_close_matches(key, keys, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"the keys here are {', '.join(sorted(keys))}"
            if key in _RECIPE_KEYS:
                hint = "it belongs above the first [[source]]"
            raise LexalignError(f"unknown key '{key}': {hint}")
        settings[key] = _setting(key, value, keys[key], folder)
    return settings


def _setting(key: str, value: Any, kind: Any, folder: Path) -> Any:
    """`kind` is the value's type, or a tuple of its choices."""
    if isinstance(kind, tuple) and value not in kind:
        raise LexalignError(f"'{key}' must be {' or '.join(kind)}")
    if not isinstance(kind, tuple) and not isinstance(value, kind):
        raise LexalignError(f"'{key}' must be {_TYPE_NAMES[kind]}")
    if key == "rules" and not all(isinstance(rule, str) for rule in value):
        raise LexalignError("each rule must be text in quotes")
    if isinstance(value, str) and (not value or "\0" in value):
        raise LexalignError(f"'{key}' is empty, or has a null character")
    is_model = key == "g2p" and value not in ("gb", "us", "train", True, False)
    if is_model or key in ("words", "hand", "keywords", "script"):
        return _place(folder, value)
    if key == "phones":
        return phonesets.load(folder / value if (folder / value).is_file() and "." in value else value).name
    return tuple(parse_rule(rule) for rule in value) if key == "rules" else value


def _place(folder: Path, name: str) -> Path:
    try:
        return folder / Path(name).expanduser()
    except RuntimeError:  # no such user
        return folder / name


def _sources(tables: list[Any], folder: Path, data: Path) -> tuple[Source, ...]:
    sources: list[Source] = []
    for number, table in enumerate(tables, 1):
        source = _settings(table, _SOURCE_KEYS, folder)
        if ("path" in source) == ("builtin" in source):
            raise LexalignError(f"source {number} needs either 'path' or 'builtin'")
        if source.get("path") in ACCENTS and not (data / source["path"]).exists():
            source["builtin"] = source.pop("path")
        elif "path" in source:
            source["path"] = _place(data, source["path"])
        name = source.pop("name", None) or (source["path"].name if "path" in source else source["builtin"])
        name = name.replace(":", " ")  # a colon parts the name from the line number
        if name in [earlier.name for earlier in sources] + ["hand", "derived", "guessed", "missing", "total"]:
            name = f"{name} ({number})"
        sources.append(Source(name, **source))
    return tuple(sources)


def read_recipe(path: str | PathLike[str], data: str | PathLike[str] | None = None) -> Recipe:
    """Paths in a recipe are relative to it, except that those of its sources are relative to `data` if given."""
    path = Path(path)
    if len(text := read_text(path)) > _LONGEST:
        raise LexalignError(f"a recipe has at most {_LONGEST:,} characters", path)
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise LexalignError("nested too deeply for a recipe", path) from None
    except ValueError as error:
        raise LexalignError(f"not TOML: {error}", path) from None
    with in_file(path):
        settings = _settings(table, _RECIPE_KEYS, path.parent)
        sources = _sources(settings.pop("source", []), path.parent, Path(data or path.parent))
        if not sources and "hand" not in settings and "words" not in settings:
            raise LexalignError("nothing to build: give a [[source]], 'hand' or 'words'")
        settings["format"] = settings.get("format") and output_format(settings["format"])
    return Recipe(path, sources, **{"phones": IMPLIED_PHONES.get(settings["format"] or ""), **settings})
