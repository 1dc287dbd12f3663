"""Pairing the labels of two sequences at the least edit cost."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Pairs = list[tuple[int, int]]
_BATCH_CELLS = 2**22
_PIECE = 200  # labels between the anchors at which a long pair of sequences is cut
_PAIR, _DELETE, _INSERT = range(3)


class Costs(NamedTuple):
    gap: float  # of a label without a partner
    unlike: float  # of a pair of different labels
    alike: float  # likewise, within one class
    insert_on_tie: bool = False  # which gap wins a tie, working backwards; a pair wins over both
    exact_cells: int = 2**24  # sequences whose lengths multiply to more are first cut where they plainly agree


class _Piece(NamedTuple):
    sequence: int
    rows: range
    columns: range


def pair_all(
    sequences: Sequence[tuple[Sequence[str], Sequence[str]]], costs: Costs, classes: Mapping[str, str] | None = None
) -> list[Pairs]:
    """For each (reference, other), the indices that are paired, in order."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    coded = [([numbers[label] for label in left], [numbers[label] for label in right]) for left, right in sequences]
    class_of = np.unique([(classes or {}).get(label, f" {label}") for label in numbers], return_inverse=True)[1]
    pieces = [
        piece
        for index, (left, right) in enumerate(coded)
        for piece in _cut(_Piece(index, range(len(left)), range(len(right))), left, right, costs.exact_cells)
    ]
    pairs: list[Pairs] = [[] for _ in sequences]
    for batch in _batches(pieces):
        lefts = _padded([coded[index][0][rows.start : rows.stop] for index, rows, _ in batch])
        rights = _padded([coded[index][1][columns.start : columns.stop] for index, _, columns in batch])
        for piece, moves in zip(batch, _best_moves(lefts, rights, class_of, costs), strict=True):
            pairs[piece.sequence] += _trace(moves, piece)
    return [sorted(found) for found in pairs]


def _cut(piece: _Piece, left: list[int], right: list[int], most_cells: int) -> Iterator[_Piece]:
    _, rows, columns = piece
    if len(rows) * len(columns) <= most_cells:
        if rows and columns:
            yield piece
        return
    labels = left[rows.start : rows.stop], right[columns.start : columns.stop]
    cuts = _anchors(*labels, run=8) or _anchors(*labels, run=4) or [(len(rows) // 2, len(columns) // 2)]
    for (top, first), (bottom, last) in pairwise([(0, 0), *cuts, (len(rows), len(columns))]):
        yield from _cut(_Piece(piece.sequence, rows[top:bottom], columns[first:last]), left, right, most_cells)


def _anchors(left: list[int], right: list[int], run: int) -> Pairs:
    """The middles of runs of labels that occur equally often on both sides, in an order that both sides share."""

    def places(labels: list[int]) -> dict[int, list[int]]:
        found = defaultdict(list)
        for middle, labels_in_run in enumerate(zip(*(labels[k:] for k in range(run)), strict=False), run // 2):
            if (key := hash(labels_in_run)) % 4 == 0:  # a sample, and the same one on both sides
                found[key].append(middle)
        return found

    here, there = places(left), places(right)
    matches = sorted(
        match
        for key, rows in here.items()
        if len(rows) == len(there[key])
        for match in zip(rows, there[key], strict=True)
    )
    spaced = [(0, 0)]
    for row, column in _longest_rising(matches):
        if row >= spaced[-1][0] + _PIECE:
            spaced.append((row, column))
    return spaced[1:]


def _longest_rising(matches: Pairs) -> Pairs:
    tails: list[int] = []  # the lowest last column of a chain of each length
    lengths = []
    for _, column in matches:
        length = bisect_left(tails, column)
        tails[length : length + 1] = [column]
        lengths.append(length)
    chain: Pairs = []
    for match, length in zip(reversed(matches), reversed(lengths), strict=True):
        if length == len(tails) - len(chain) - 1:
            chain.append(match)
    return chain[::-1]


def _batches(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    shapes = defaultdict(list)
    for piece in pieces:
        shapes[len(piece.rows).bit_length(), len(piece.columns).bit_length()].append(piece)
    for shape, alike in shapes.items():
        alike.sort(key=lambda piece: len(piece.rows))
        size = max(_BATCH_CELLS >> sum(shape), 1)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _padded(rows: list[list[int]]) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([row + [0] * (width - len(row)) for row in rows]).T


def _best_moves(left: np.ndarray, right: np.ndarray, class_of: np.ndarray, costs: Costs) -> np.ndarray:
    """The last move into each cell, as (batch, row, column), from labels as (position, batch).

    The cells of an anti-diagonal need only the two before it, so each is computed at once, indexed by row.
    """
    (height, batch), width = left.shape, len(right)
    right = right[::-1]
    left_class, right_class = class_of[left], class_of[right]
    moves = np.zeros(((height + 1) * (width + 1), batch), np.uint8)
    older, old, new = np.zeros((3, height + 2, batch))
    old[:2] = costs.gap
    for diagonal in range(2, height + width + 1):
        low, high = max(1, diagonal - width), min(height, diagonal - 1)
        above, level = slice(low - 1, high), slice(low, high + 1)
        across = slice(width - diagonal + low, width - diagonal + high + 1)
        swap = np.where(left_class[above] == right_class[across], costs.alike, costs.unlike)
        pair = older[above] + swap * (left[above] != right[across])
        delete, insert = old[above] + costs.gap, old[level] + costs.gap
        gap = np.minimum(delete, insert)
        inserts = insert <= delete if costs.insert_on_tie else insert < delete
        moves[diagonal + low * width : diagonal + high * width + 1 : width] = (gap < pair) << inserts.view(np.uint8)
        new[level] = np.minimum(pair, gap)
        new[0] = new[high + 1] = diagonal * costs.gap
        older, old, new = old, new, older
    return moves.reshape(height + 1, width + 1, batch).transpose(2, 0, 1)


def _trace(moves: np.ndarray, piece: _Piece) -> Iterator[tuple[int, int]]:
    row, column = len(piece.rows), len(piece.columns)
    while row and column:
        move = moves.item(row, column)
        row -= move != _INSERT
        column -= move != _DELETE
        if move == _PAIR:
            yield piece.rows[row], piece.columns[column]
