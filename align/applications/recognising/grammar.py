"""Grammars in HTK's notation, as arcs that each say one word.

    $digit = one | two | three;
    ( [please] dial <$digit> {now} )

`|` separates choices, and what is in `[ ]` is optional, in `{ }` repeats or is absent, and in `< >` repeats.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from lexicon.entries import word_key
from phonesets.errors import UsageError, as_usage_error
from phonesets.files import read_text
from phonesets.pauses import is_pause

MAX_ARCS = 20_000
_MAX_TEXT = 1_000_000  # characters
_MAX_DEPTH = 100
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}
_MARKS = "()[]{}<>|=;"
_TOKEN = re.compile(
    r"/\*.*?(?:\*/|(?P<open>\Z))|(?:#|//)[^\n]*|(?P<token>[][(){}<>|=;]|(?:\\.|(?!/\*)[^][(){}<>|=;\s])++)", re.DOTALL
)
_TOO_LARGE = f"the grammar is too large: it may unfold into at most {MAX_ARCS:,} words"


class Arc(NamedTuple):
    origin: int
    target: int
    word: str


class Grammar(NamedTuple):
    """Sentences lead from point 0 to any of `ends`."""

    arcs: tuple[Arc, ...]
    ends: frozenset[int]


class _Group(NamedTuple):
    bracket: str
    choices: list[list[_Group | str]]


def word_loop(words: Iterable[str]) -> Grammar:
    """Any number of the words, in any order."""
    keys = dict.fromkeys(word_key("_".join(word.split())) for word in words)
    return Grammar(tuple(Arc(0, 0, key) for key in keys if _is_word(key)), frozenset([0]))


def _is_word(key: str) -> bool:
    """Pauses are allowed everywhere, so a grammar's own are passed over."""
    return key != "!null" and not is_pause(key, among_words=True)


def read_grammar(path: str | PathLike[str]) -> Grammar:
    with as_usage_error():
        return parse_grammar(read_text(Path(path)), Path(path))


def parse_grammar(text: str, path: Path | None = None) -> Grammar:
    if text.lstrip().upper().startswith("#JSGF"):
        raise UsageError("this is JSGF; write it in HTK's notation, such as `$digit = one | two; (<$digit>)`", path, 1)
    if len(text) > _MAX_TEXT:
        raise UsageError(f"the grammar has {len(text):,} characters; the limit is {_MAX_TEXT:,}", path)
    sentence = _Parser(text, path).grammar()
    try:
        return _without_empty_arcs(_unfolded(sentence))
    except OverflowError, RecursionError:
        raise UsageError(_TOO_LARGE, path) from None


class _Parser:
    def __init__(self, text: str, path: Path | None) -> None:
        self.text, self.path, self.at = text, path, 0
        self.matches = [match for match in _TOKEN.finditer(text) if match.lastgroup]
        if self.matches and self.matches[-1].lastgroup == "open":
            self.at = len(self.matches)
            raise self.error("this comment has no `*/`")
        self.tokens = [match[0] for match in self.matches] + ["", ""]  # the end, with room to look ahead
        self.names: dict[str, _Group] = {}

    def grammar(self) -> _Group:
        while self.tokens[self.at].startswith("$") and self.tokens[self.at + 1] == "=":
            name = self.tokens[self.at].lower()
            self.at += 2
            self.names[name] = self.group("(", ";", 0)
        if self.tokens[-3:] == [";", "", ""] and self.at < len(self.matches):
            self.tokens[-3] = ""  # the sentence may end as a definition does
        if not self.tokens[self.at]:
            raise self.error("expected the sentence, such as `(<$digit>)`, after any definitions")
        return self.group("(", "", 0)

    def group(self, bracket: str, closing: str, depth: int) -> _Group:
        if depth > _MAX_DEPTH:
            raise self.error(f"brackets may be nested at most {_MAX_DEPTH} deep")
        choices: list[list[_Group | str]] = [[]]
        while (token := self.tokens[self.at]) != closing or not choices[-1]:
            if token in _CLOSING:
                self.at += 1
                choices[-1].append(self.group(token, _CLOSING[token], depth + 1))
                continue
            if token == "|" and choices[-1]:
                choices.append([])
            elif token in _MARKS:  # or the end
                wanted = _shown(closing) if choices[-1] else "a word"
                raise self.error(f"expected {wanted}, found {_shown(token)}")
            elif not token.startswith("$"):
                choices[-1].append(word_key(re.sub(r"\\(.)", r"\1", token)))
            elif token.lower() in self.names:
                choices[-1].append(self.names[token.lower()])
            elif self.tokens[self.at + 1] == "=":
                raise self.error(f"expected `;` before the definition of {token}")
            else:
                raise self.error(f"{token} is not defined before it is used")
            self.at += 1
        self.at += 1
        return _Group(bracket, choices)

    def error(self, message: str) -> UsageError:
        position = self.matches[min(self.at, len(self.matches) - 1)].start() if self.matches else 0
        return UsageError(message, self.path, self.text.count("\n", 0, position) + 1)


def _shown(token: str) -> str:
    return f"`{token}`" if token else "the end"


def _unfolded(sentence: _Group) -> list[Arc]:
    """Arcs from point 0 to point 1, some with no word."""
    points, arcs = count(2), list[Arc]()

    def add(item: _Group | str, origin: int, target: int) -> None:
        if len(arcs) > MAX_ARCS:
            raise OverflowError
        if isinstance(item, str):
            arcs.append(Arc(origin, target, item if _is_word(item) else ""))
            return
        if item.bracket in "[{":
            arcs.append(Arc(origin, target, ""))
        if item.bracket in "<{":  # points of its own, so that going round again leads nowhere else
            first, last = next(points), next(points)
            arcs.extend([Arc(origin, first, ""), Arc(last, first, ""), Arc(last, target, "")])
            origin, target = first, last
        for choice in item.choices:
            stops = [origin, *(next(points) for _ in choice[1:]), target]
            for part, start, end in zip(choice, stops, stops[1:], strict=False):
                add(part, start, end)

    add(sentence, 0, 1)
    return arcs


def _without_empty_arcs(arcs: Iterable[Arc]) -> Grammar:
    """Points with the same ways on become one."""
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[arc.origin].append(arc)
    numbers: dict[int, int] = {}
    by_future: dict[tuple[tuple[tuple[int, str], ...], bool], int] = {}
    waiting, size = [0], 0
    while waiting:
        if (point := waiting.pop()) not in numbers:
            reached = sorted(_reached(point, leaving))
            onward = tuple(dict.fromkeys((arc.target, arc.word) for own in reached for arc in leaving[own] if arc.word))
            if (size := size + len(onward) + len(reached)) > 50 * MAX_ARCS:
                raise OverflowError
            numbers[point] = by_future.setdefault((onward, 1 in reached), len(by_future))
            waiting += [target for target, _ in onward]
    kept = [Arc(number, numbers[to], word) for (onward, _), number in by_future.items() for to, word in onward]
    if len(kept) > MAX_ARCS:
        raise OverflowError
    return Grammar(tuple(dict.fromkeys(kept)), frozenset(number for (_, end), number in by_future.items() if end))


def _reached(start: int, leaving: dict[int, list[Arc]]) -> Iterator[int]:
    """With no word."""
    seen, waiting = {start}, [start]
    while waiting:
        yield (point := waiting.pop())
        new = {arc.target for arc in leaving[point] if not arc.word} - seen
        seen |= new
        waiting += new
