"""The words that the rules look for."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from lexicon.entries import word_key
from phonesets.errors import LexalignError
from phonesets.files import read_text

BUILT_IN = Path(__file__).with_name("english.toml")
_MAX_TEXT, _MOST_LISTS, _LONGEST_PHRASE = 200_000, 100, 10  # characters, lists and words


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
    if len(lists := built_in | own) > _MOST_LISTS:
        raise LexalignError(f"there may be at most {_MOST_LISTS} lists", path)
    expanded: dict[str, frozenset[str]] = {}

    def expand(name: str, within: tuple[str, ...] = ()) -> frozenset[str]:
        if name in within or name not in lists:
            raise LexalignError(f"${name} {'includes itself' if name in within else 'is not a list'}", path)
        if name not in expanded:
            if not (isinstance(lists[name], list) and all(isinstance(entry, str) for entry in lists[name])):
                raise LexalignError(f'{name} must be a list of strings, such as ["uh", "um"]', path)
            if any(len(entry.split()) > _LONGEST_PHRASE for entry in lists[name]):
                raise LexalignError(f"{name} has a phrase of more than {_LONGEST_PHRASE} words", path)
            words = {" ".join(map(rule_key, entry.split())) for entry in lists[name] if not entry.startswith("$")}
            included = [
                expand(own[1:].lower(), (*within, name)) for own in dict.fromkeys(lists[name]) if own[:1] == "$"
            ]
            expanded[name] = frozenset(words.union(*included) - {""})
        return expanded[name]

    result = WordLists(*map(expand, WordLists._fields))
    if unused := sorted(own.keys() - expanded.keys() - built_in.keys()):
        raise LexalignError(f"no rule uses a list named {unused[0]}; the lists are {', '.join(built_in)}", path)
    return result


def _read(path: Path) -> dict[str, Any]:
    if len(text := read_text(path)) > _MAX_TEXT:
        raise LexalignError(f"the lists have {len(text):,} characters; the limit is {_MAX_TEXT:,}", path)
    try:
        return {name.lower(): value for name, value in tomllib.loads(text).items()}
    except RecursionError:
        raise LexalignError("its brackets or keys are nested too deeply", path) from None
    except ValueError as error:  # also a number with too many digits
        raise LexalignError(f"not valid TOML: {error}", path) from None
