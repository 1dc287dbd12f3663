"""The ARPA format of backed-off language models.

Under `\\N-grams:`, a line has a log probability to base 10, N words, and perhaps a log back-off weight.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexicon.ngrams import END, Ngrams
from phonesets.errors import LexalignError

OPENING, CLOSING = "<s>", "</s>"
MAX_ORDER = 9

_HEADING = re.compile(r"\\(data\\|end\\|\d{1,2}-grams:)[ \t]*$", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,12})", re.IGNORECASE)
_LN_10 = math.log(10)
_IMPOSSIBLE = -99.0  # the usual stand-in for the logarithm of 0
_AT_ONCE = 2_000_000  # characters
_LINE_END = b"\xff"  # in no UTF-8 text
_OPENS, _STRANGER = -1, -2


class _Rows(NamedTuple):
    tokens: np.ndarray  # [n-gram, word]
    cost: np.ndarray
    back_off: np.ndarray
    line: np.ndarray

    def take(self, chosen: np.ndarray) -> _Rows:
        return _Rows(*(column[chosen] for column in self))


def format_arpa(words: Sequence[str], model: Ngrams) -> str:
    """`words` has the spelling of each token."""
    counts = [level.stop - level.start + (level is model.levels[0]) for level in model.levels]
    parts = ["\\data\\\n", *(f"ngram {order}={count}\n" for order, count in enumerate(counts, 1))]
    is_history = np.bincount(model.prefix, minlength=len(model.prefix)) > 0
    histories = {0: ""}
    for order, level in enumerate(model.levels, 1):
        parts.append(f"\n\\{order}-grams:\n")
        longer = {}
        for first in range(level.start, level.stop, _AT_ONCE // 20):
            own, lines = slice(first, min(first + _AT_ONCE // 20, level.stop)), []
            columns = model.prefix[own], model.token[own], model.cost[own] / -_LN_10, model.back_off[own] / -_LN_10
            rows = zip(*(column.tolist() for column in (*columns, is_history[own])), strict=True)
            for number, (prefix, token, odds, back_off, goes_on) in enumerate(rows, first):
                text, weight = histories[prefix] + words[token], f"\t{back_off:.6f}" if goes_on else ""
                if order == 1 and token == END:
                    lines.append(f"{odds:.6f}\t{CLOSING}\n")
                    text, odds = OPENING, _IMPOSSIBLE
                lines.append(f"{odds:.6f}\t{text}{weight}\n")
                if goes_on:
                    longer[number] = f"{text} "
            parts.append("".join(lines))
        histories = longer
    return "".join([*parts, "\n\\end\\\n"])


def parse_arpa(text: str, path: Path | None = None) -> tuple[list[str], Ngrams]:
    """The spelling of each token, and the n-grams. Where pruning took an n-gram's suffix, it has a shorter one."""
    numbers = {CLOSING.encode(): END}
    keys: list[np.ndarray] = []  # by length: of each n-gram's prefix and last token, in order
    levels: list[slice] = []
    columns = [[np.zeros(1, kind)] for kind in (int, int, int, np.float32, np.float32)]

    def find(tokens: np.ndarray) -> np.ndarray:
        """The number of each n-gram, or -1."""
        found = np.zeros(len(tokens), int)
        for level, known, column in zip(levels, keys, tokens.T, strict=False):
            wanted = found << 32 | column
            places = known.searchsorted(wanted)
            found = np.where(np.append(known, -1)[places] == wanted, level.start + places, -1)
        return found

    for order, (start, stop, line, count) in enumerate(_sections(text, path), 1):
        rows = _Rows(*map(np.concatenate, zip(*_rows(text, start, stop, line, order, numbers, path), strict=True)))
        if len(rows.cost) != count:
            raise LexalignError(
                f"there are {len(rows.cost):,} {order}-grams, but the header says {count:,}", path, line
            )
        rows = _within_sentences(rows, path)
        if ((prefix := find(rows.tokens[:, :-1])) < 0).any():
            raise LexalignError(f"its first words are no {order - 1}-gram", path, int(rows.line[prefix.argmin()]))
        ranks = np.argsort(own := prefix << 32 | rows.tokens[:, -1], kind="stable")
        rows, prefix, own = rows.take(ranks), prefix[ranks], own[ranks]
        if len(twice := np.flatnonzero(np.diff(own) == 0)):
            raise LexalignError(
                f"this {order}-gram is also on line {rows.line[twice[0]]}", path, int(rows.line[twice[0] + 1])
            )
        suffix = np.full(len(own), -1)
        for forgotten in range(1, order + 1):
            suffix[suffix < 0] = find(rows.tokens[suffix < 0, forgotten:])
        first = levels[-1].stop if levels else 1
        levels.append(slice(first, first + len(own)))
        keys.append(own)
        for column, part in zip(columns, (prefix, suffix, rows.tokens[:, -1], rows.cost, rows.back_off), strict=True):
            column.append(part)
    columns[-1][-1][:] = 0  # the longest n-grams are no history
    prefix, suffix, token, cost, back_off = map(np.concatenate, columns)
    return [word.decode() for word in numbers], Ngrams(prefix, suffix, token, cost, back_off, levels)


def _sections(text: str, path: Path | None) -> Iterator[tuple[int, int, int, int]]:
    """For each length of n-gram: where its lines start and stop, its heading's line, and the header's count."""
    headings = [own for own in _HEADING.finditer(text) if text[max(own.start() - 1, 0) : own.start()] in "\n\t "]
    names = [own[1].lower() for own in headings]
    if "data\\" not in names:
        raise LexalignError("not an ARPA language model: it has no `\\data\\` line", path)
    if names[-1] != "end\\":
        raise LexalignError("the language model is cut short: it has no `\\end\\` line", path)
    first = len(names) - 1 - names[::-1].index("data\\")  # CMU's toolkit explains the format in a preamble
    counts = _COUNT.findall(text, headings[first].end(), headings[first + 1].start())
    orders = range(1, len(counts) + 1)
    line = text.count("\n", 0, headings[first + 1].start()) + 1
    if not 0 < len(counts) <= MAX_ORDER or [int(order) for order, _ in counts] != list(orders):
        raise LexalignError(f"expected `ngram 1=COUNT` and so on above this, up to at most {MAX_ORDER}", path, line)
    if names[first + 1 : -1] != [f"{order}-grams:" for order in orders]:
        raise LexalignError(f"expected the sections `\\1-grams:` to `\\{len(counts)}-grams:`, in order", path, line)
    for (heading, following), (_, count) in zip(pairwise(headings[first + 1 :]), counts, strict=True):
        yield heading.end(), following.start(), line, int(count)
        line += text.count("\n", heading.start(), following.start())


def _rows(
    text: str, start: int, stop: int, line: int, order: int, numbers: dict[bytes, int], path: Path | None
) -> Iterator[_Rows]:
    """A part at a time. Unigrams are added to `numbers`."""
    while start < stop:
        end = text.find("\n", start + _AT_ONCE, stop) + 1 or stop
        part = f"{text[start:end]}\n".encode().replace(b"\n", b" " + _LINE_END + b" ")
        fields = np.array(part.split(), object)
        ends = np.flatnonzero(fields == _LINE_END)
        sizes = np.diff(ends, prepend=-1) - 1
        firsts, lines, sizes = (ends - sizes)[sizes > 0], line + np.flatnonzero(sizes), sizes[sizes > 0]
        expected = f"expected a log probability, {order} word{'s' * (order > 1)} and perhaps a back-off weight"
        if (wrong := (sizes <= order) | (sizes > order + 2)).any():
            raise LexalignError(expected, path, int(lines[wrong.argmax()]))
        odds, back_off = _figures(fields[firsts]), np.zeros(len(firsts))
        weighted = sizes > order + 1
        places = firsts[weighted] + order + 1
        back_off[weighted] = _figures(fields[places])
        if (wrong := ~((odds <= 1e-3) & (back_off <= -_IMPOSSIBLE))).any():
            raise LexalignError(expected, path, int(lines[wrong.argmax()]))
        words = fields[firsts[:, None] + np.arange(1, order + 1)].ravel().tolist()
        marks = {OPENING.encode(): _OPENS, OPENING.upper().encode(): _OPENS, CLOSING.upper().encode(): END}
        for word in words if order == 1 else ():
            if word not in marks:
                numbers.setdefault(word, len(numbers))
        tokens = np.fromiter(map(numbers.get, words, repeat(_STRANGER)), np.int32, len(words))
        for at in np.flatnonzero(tokens == _STRANGER).tolist():
            if words[at] not in marks:
                raise LexalignError(f"{words[at].decode()[:40]!r} is no 1-gram", path, int(lines[at // order]))
            tokens[at] = marks[words[at]]
        cost, back = ((own.clip(_IMPOSSIBLE) * -_LN_10).astype(np.float32) for own in (odds, back_off))
        yield _Rows(tokens.reshape(-1, order), cost, back, lines)
        start, line = end, line + len(ends) - 1


def _figures(fields: np.ndarray) -> np.ndarray:
    """NaN for a field that is no number."""
    try:
        return fields.astype(float)
    except ValueError:
        return np.concatenate([*map(_figures, np.array_split(fields, 2))]) if len(fields) > 1 else np.array([np.nan])


def _within_sentences(rows: _Rows, path: Path | None) -> _Rows:
    """Without n-grams that span two sentences, and with one token for both marks, as `Ngrams` has it."""
    opens, closes = rows.tokens == _OPENS, rows.tokens == END
    rows.back_off[closes[:, -1]] = 0
    if rows.tokens.shape[1] == 1:
        if not closes.any():
            raise LexalignError(f"the language model has no 1-gram {CLOSING}", path)
        rows.back_off[closes[:, 0]] = rows.back_off[opens[:, 0]].sum()
        return rows.take(~opens[:, 0])
    rows.tokens[opens] = END
    return rows.take(~(opens[:, 1:].any(axis=1) | closes[:, :-1].any(axis=1)))
