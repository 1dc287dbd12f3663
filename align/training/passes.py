"""One task of a pass: align some pieces with a model, and sum their statistics. The same on every kind of worker."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from align.acoustics.gaussians import terms
from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.arrays import NEVER, Floats, Ints
from align.features.cepstra import cepstra
from align.forced.graph import FAITHFUL, Costs, Phones, script_graph
from align.search.forward_backward import expected_counts
from align.search.graph import Chain, Graph, Places
from align.search.viterbi import best_paths
from align.training.schedule import BAUM_WELCH
from align.training.statistics import Shares, Statistics, moments
from align.training.store import Piece, Store

EVEN = "even"  # no search: a model that knows nothing yet shares the frames out evenly

_OUTSIDE_LABEL = 1000.0  # for each frame: only a label with fewer frames than states takes any from the next
_LEAST_SHARE = 1e-4
_QUIET = 0.3  # of the way from the quietest frames to the loudest


_TASK_FRAMES = 40_000
_TASK_SCORES = 16_000_000  # frames times columns


class Task(NamedTuple):
    store: Store
    model: Model
    pieces: Sequence[Piece]
    method: str
    costs: Costs = FAITHFUL
    label_weight: float = 1.0  # how many times a labelled frame counts


class _Found(NamedTuple):
    shares: Shares
    phones: Ints
    states: Ints  # with `phones`, what each row of `moves` is of
    moves: np.ndarray  # stays and entries
    score: float


def gather(task: Task) -> Statistics:
    model, banks = task.model, [task.store.bank(piece) for piece in task.pieces]
    sizes = Phones.of(model).topology.size
    moves = np.zeros((len(sizes), max(sizes), 2))
    none = np.zeros(0, np.int32)
    totals, parts, start = np.zeros(2), [Shares(none, none, np.zeros(0, np.float32))], 0
    align = _even if task.method == EVEN else _searched
    for piece, found in zip(task.pieces, align(task, banks), strict=True):
        if found:
            weight = task.label_weight if piece.labelled else 1.0
            parts.append(Shares(found.shares.frames + start, found.shares.columns, found.shares.weights * weight))
            np.add.at(moves, (found.phones, found.states), found.moves * weight)
            totals += found.score * weight, piece.frames * weight
        start += piece.frames
    frame_terms = terms(np.concatenate([cepstra(bank, model.features) for bank in banks]))
    shares = Shares(*map(np.concatenate, zip(*parts, strict=True)))
    return Statistics(moments(model.gaussians, frame_terms, shares), moves, totals)


def frame_columns(task: Task) -> list[Ints]:
    """For each piece, the column of each frame on its best path; garbage where there is none."""
    found = _searched(task, [task.store.bank(piece) for piece in task.pieces])
    return [
        own.shares.columns.astype(np.int32) if own else np.full(piece.frames, task.model.columns, np.int32)
        for piece, own in zip(task.pieces, found, strict=True)
    ]


def _searched(task: Task, banks: Sequence[Floats]) -> Iterator[_Found | None]:
    phones, scored = Phones.of(task.model), Scorer(task.model)(banks)
    problems = [_problem(task, piece, own.relative, phones) for piece, own in zip(task.pieces, scored, strict=True)]
    scores, graphs, all_places = zip(*problems, strict=True)
    bases = [float(own.best.sum(dtype=float)) for own in scored]
    if task.method == BAUM_WELCH:
        for counts, places, base in zip(expected_counts(scores, graphs), all_places, bases, strict=True):
            if not counts:
                yield None
                continue
            frames, columns = np.nonzero(counts.occupancy > _LEAST_SHARE)
            shares = Shares(frames, columns, counts.occupancy[frames, columns])
            moves = np.column_stack([counts.stays, counts.entries])
            yield _Found(shares, places.phone, places.state, moves, counts.score + base)
        return
    for path, graph, places, base in zip(best_paths(scores, graphs), graphs, all_places, bases, strict=True):
        yield path and _along(graph.column, places.phone, places.state, path.states, path.entered, path.score + base)


def _problem(task: Task, piece: Piece, scores: Floats, phones: Phones) -> tuple[Floats, Graph, Places]:
    """What to search: a script's graph, or a chain of labelled phones that each pay for frames outside their label."""
    if not piece.labelled:
        return scores, *script_graph(task.store.script(piece), phones, task.costs)[:2]
    sequence, lengths, _ = zip(*task.store.segments(piece), strict=True)
    start, end, skip = np.array([[0, NEVER], [NEVER, 0], [NEVER, NEVER]], np.float32)
    graph, places = phones.topology.graph([Chain(0, 1, 0.0, sequence)], start, end, skip)
    penalties = np.full((len(sequence), scores.shape[1]), _OUTSIDE_LABEL, np.float32)
    penalties[places.position, graph.column] = 0
    return scores - penalties.repeat(lengths, axis=0), graph, places


def _even(task: Task, banks: Sequence[Floats]) -> Iterator[_Found]:
    """Labelled frames go to the states of their phone. Otherwise quiet ones go to silence, and loud ones to words."""
    phones = Phones.of(task.model)
    topology = phones.topology
    owners = np.repeat(np.arange(len(topology.size), dtype=np.int32), topology.size)

    def spread(sequence: Sequence[int], frames: int) -> np.ndarray:
        states = list(chain(*(range(topology.first[p], topology.first[p] + topology.size[p]) for p in sequence)))
        return np.array(states)[((np.arange(frames) + 0.5) * len(states) / max(frames, 1)).astype(int)]

    for piece, bank in zip(task.pieces, banks, strict=True):
        if piece.labelled:
            states = np.concatenate([spread([phone], frames) for phone, frames, _ in task.store.segments(piece)])
        else:
            level = bank.mean(axis=1)
            low, high = np.percentile(level, [2, 98])
            loud, states = level > low + _QUIET * (high - low), spread([phones.silence], len(bank))
            states[loud] = spread(task.store.spoken(piece) or [phones.garbage], loud.sum())
        yield _along(topology.column, owners, topology.state, states, np.diff(states, prepend=-1) != 0, 0.0)


def _along(columns: Ints, phones: Ints, states: Ints, path: np.ndarray, entered: np.ndarray, score: float) -> _Found:
    shares = Shares(np.arange(len(path), dtype=np.int32), columns[path], np.ones(len(path), np.float32))
    moves = np.bincount(2 * path + entered, minlength=2 * len(columns)).reshape(-1, 2)
    return _Found(shares, phones, states, moves, score)


def in_groups[Item](items: Sequence[Item], frames: Callable[[Item], int], model: Model) -> list[list[Item]]:
    """Runs with about equal frames. There is one or an even number of them, to keep two cores busy."""
    total, most = sum(map(frames, items)), min(_TASK_FRAMES, _TASK_SCORES // model.columns)
    count = 1 if total <= most else 2 * math.ceil(total / most / 2)
    groups, done = defaultdict(list), 0
    for item in items:
        groups[done * count // total].append(item)
        done += frames(item)
    return list(groups.values())
