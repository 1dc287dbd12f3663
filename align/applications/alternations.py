"""sclite's markup: `{ it's / it is / @ }` offers wordings, `@` is no word, and what follows `;` is a tag."""

import re
from typing import NamedTuple

from align.review.edit_distance import Costs
from phonesets.errors import LexalignError

_MOST_PAIRS = 1_000_000  # of words, in an utterance with alternations: about 1,000 on each side
_MARKUP = re.compile("[{;*@]")
_TAG = re.compile(r"(?<!\\);.*|(?<=.)\*$")
_NO_WORD = 0.001  # the cost of passing an `@`, so that it never wins a tie


class _Arc(NamedTuple):
    word: str | None
    before: list[int]  # the arcs that it may follow


def closest_wordings(said: str, heard: str, costs: Costs, name: str) -> tuple[list[str], list[str]]:
    """The words of each text, by the choices that cost least. `name` is for messages."""
    if not _MARKUP.search(said + heard):
        return said.split(), heard.split()
    ours, theirs = _network(said, name), _network(heard, name)
    if any(len(arc.before) > 1 for arc in (*ours, *theirs)):
        if len(ours) * len(theirs) > _MOST_PAIRS:
            raise LexalignError(f"{name!r} is too long for alternations; the limit is about 1,000 words on each side")
        ours, theirs = _cheapest(ours, theirs, costs)
    return [arc.word for arc in ours if arc.word is not None], [arc.word for arc in theirs if arc.word is not None]


def _network(text: str, name: str) -> list[_Arc]:
    """The first arc and the last have no word."""
    arcs, latest = [_Arc(None, [])], [0]
    groups: list[tuple[list[int], list[int]]] = []  # that are open: what each follows, and its wordings' last arcs
    for written in text.split():
        for piece in filter(None, re.split("([{/}])", written)) if groups or written[0] == "{" else [written]:
            if piece == "{":
                groups.append((latest, []))
            elif groups and piece == "/":
                groups[-1][1].extend(latest)
                latest = groups[-1][0]
            elif groups and piece == "}":  # one arc gathers the wordings, so that the next has only it to follow
                arcs.append(_Arc(None, groups.pop()[1] + latest))
                latest = [len(arcs) - 1]
            else:
                arcs.append(_Arc(None if piece == "@" else _TAG.sub("", piece).replace("\\;", ";"), latest))
                latest = [len(arcs) - 1]
    if groups:
        raise LexalignError(f"the braces in {name!r} do not pair up")
    return [*arcs, _Arc(None, latest)]


def _cheapest(ours: list[_Arc], theirs: list[_Arc], costs: Costs) -> tuple[list[_Arc], list[_Arc]]:
    """The two paths with the least edit distance."""

    def ways(row: int, column: int) -> list[tuple[float, int, int]]:
        """To a cell, in the order that wins a tie: a pair, an insertion, a deletion."""
        (said, above), (heard, left) = ours[row], theirs[column]
        found = []
        if said is not None and heard is not None:
            found.append((table[above[0]][left[0]] + costs.unlike * (said != heard), above[0], left[0]))
        inserted = [(table[row][at] + (_NO_WORD if heard is None else costs.gap), row, at) for at in left]
        deleted = [(table[at][column] + (_NO_WORD if said is None else costs.gap), at, column) for at in above]
        return found + inserted + deleted

    table = [[0.0] * len(theirs) for _ in ours]
    for row in range(len(ours)):
        for column in range(not row, len(theirs)):
            table[row][column] = round(min(ways(row, column))[0], 3)
    cells = [(len(ours) - 1, len(theirs) - 1)]
    while any(cells[-1]):
        cells.append(min(ways(*cells[-1]), key=lambda way: round(way[0], 3))[1:])
    rows, columns = (sorted(set(side)) for side in zip(*cells, strict=True))
    return [ours[row] for row in rows], [theirs[column] for column in columns]
