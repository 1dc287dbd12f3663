"""The words that the rules look for."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from lexicon.entries import word_key
from phonesets.errors import LexalignError
from phonesets.files import read_text

BUILT_IN = Path(__file__).with_name("english.toml")


class WordLists(NamedTuple):
    """Each holds words, or phrases with single spaces, as `rule_key` gives them."""

    filled_pauses: frozenset[str]
    backchannels: frozenset[str]
    discourse_markers: frozenset[str]
    editing_terms: frozenset[str]
    not_markers: frozenset[str]
    repeatable: frozenset[str]
    question_starts: frozenset[str]
    incomplete_ends: frozenset[str]


def rule_key(word: str) -> str:
    """Lower case without edge punctuation, except the full stop that tells the letter "a." from the article."""
    key = word_key(word).strip(',;:!?"“”()')
    return key if len(key) == 2 and key[0].isalpha() else key.strip(".")


def load_lists(path: str | PathLike[str] | None = None) -> WordLists:
    """The built-in lists, each replaced by the list of the same name in `path`."""
    built_in, own = _read(BUILT_IN), _read(Path(path)) if path else {}
    lists = built_in | own
    expanded: dict[str, frozenset[str]] = {}

    def expand(name: str, within: tuple[str, ...] = ()) -> frozenset[str]:
        if name in within or name not in lists:
            raise LexalignError(f"${name} {'includes itself' if name in within else 'is not a list'}", path)
        if not (isinstance(lists[name], list) and all(isinstance(entry, str) for entry in lists[name])):
            raise LexalignError(f'{name} must be a list of strings, such as ["uh", "um"]', path)
        if name not in expanded:
            words = {" ".join(map(rule_key, entry.split())) for entry in lists[name] if not entry.startswith("$")}
            included = (expand(entry[1:].lower(), (*within, name)) for entry in lists[name] if entry.startswith("$"))
            expanded[name] = frozenset(words.union(*included) - {""})
        return expanded[name]

    result = WordLists(*map(expand, WordLists._fields))
    if unused := sorted(own.keys() - expanded.keys() - built_in.keys()):
        raise LexalignError(f"no rule uses a list named {unused[0]}; the lists are {', '.join(built_in)}", path)
    return result


def _read(path: Path) -> dict[str, Any]:
    try:
        return {name.lower(): value for name, value in tomllib.loads(read_text(path)).items()}
    except tomllib.TOMLDecodeError as error:
        raise LexalignError(f"not valid TOML: {error}", path) from None
