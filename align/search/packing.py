"""Laying several graphs side by side in arrays of a few fixed shapes, so that one compiled scan serves them all."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax import Array
from numpy.typing import NDArray

from align.arrays import NEVER, Floats, Ints
from align.kernels import on_cpu
from align.search.graph import Graph

CHUNK = 128  # frames to a call of the scan
LANES = 8  # graphs to a batch
_BLOCK = 16
# States in a batch: a CPU wants it in its cache, and a GPU wants every lane full.
_CPU_STATES, _GPU_STATES = (1024, 2048, 4096), (32768,)
_OVERHEAD = 500  # what a frame costs however small the batch, in states
_LOOK_AHEAD = 100
_STATES_PER_JUNCTION = 16

Table = NDArray[Any] | Array  # NumPy's when packed, and JAX's within a kernel


class Skips(NamedTuple):
    """The weights of skips between junctions, which are grouped in blocks so that no table is junctions squared."""

    within: Table  # [block, from, to]
    summed: Table  # by junction: the running sum of the weights
    first: Table  # by junction: the earliest one that can skip to it
    tail: Table | None = None  # [block, from]: to the block's last junction; None if there is only one block
    between: Table | None = None  # [block, junction]: from the block's last junction


class Packed(NamedTuple):
    """Nodes are numbered states first, then junctions."""

    column: Table  # by state: its place in one frame of all lanes' scores
    stay: Table
    source: Table
    enter: Table
    inputs: Table  # the states that lead into each junction, flat, or XLA copies them on every frame
    weights: Table  # [arc, junction]
    skips: Skips
    length: Table  # by junction: the frames in its lane


class Batch(NamedTuple):
    members: list[int]  # which of the caller's graphs are in the lanes
    packed: Packed
    scores: Floats  # [chunk, frame, lane * column]
    start: Floats  # by junction
    first_state: Ints  # by lane, and one more for the end
    first_junction: Ints


def batches(scores: Sequence[Floats], graphs: Sequence[Graph]) -> Iterator[Batch]:
    """Each batch has the longest graph that is left, and is of the size that wastes least on padding."""
    sizes = [max(len(graph.column), len(graph.start) * _STATES_PER_JUNCTION) for graph in graphs]
    waiting = sorted(range(len(graphs)), key=lambda index: len(scores[index]))
    capacities = _CPU_STATES if on_cpu() else _GPU_STATES

    def filled(capacity: int) -> tuple[float, list[int]]:
        places, room = list[int](), max(capacity, sizes[waiting[-1]])
        for at in range(len(waiting) - 1, max(-1, len(waiting) - _LOOK_AHEAD), -1):
            if len(places) < LANES and sizes[waiting[at]] <= room:
                room -= sizes[waiting[at]]
                places.append(at)
        useful = sum(sizes[waiting[at]] * len(scores[waiting[at]]) for at in places)
        return useful / (_bucket(sum(sizes[waiting[at]] for at in places), _CPU_STATES[0]) + _OVERHEAD), places

    while waiting:
        yield _pack([waiting.pop(at) for at in max(map(filled, capacities))[1]], scores, graphs)


def _bucket(size: Any, least: int) -> int:
    return max(least, 1 << (int(size) - 1).bit_length())


def padded(parts: Sequence[np.ndarray], size: int, fill: float, dtype: type = np.float32) -> np.ndarray:
    result: np.ndarray = np.full(size, fill, dtype)
    np.concatenate(parts, out=result[: sum(map(len, parts))], casting="unsafe")
    return result


def arc_table(states: Ints, targets: Ints, arc_weights: Floats, junctions: int) -> tuple[Ints, Floats]:
    """[arc, junction]: the states that lead into each junction, and their weights. `targets` must be sorted."""
    rank = np.arange(len(targets)) - targets.searchsorted(targets)
    inputs = np.zeros((_bucket(rank.max() + 1, 8), junctions), np.int32)
    weights = np.full(inputs.shape, NEVER, np.float32)
    inputs[rank, targets], weights[rank, targets] = states, arc_weights
    return inputs, weights


def skip_sums(skip: Floats) -> tuple[Floats, Ints]:
    """`Skips.summed` and `Skips.first`."""
    barred = skip < NEVER / 2
    return (skip * ~barred).cumsum(), np.maximum.accumulate(np.arange(len(skip), dtype=np.int32) * barred)


def _skips(skip: Floats, opening: Floats) -> Skips:
    order, (summed, first) = np.arange(len(skip), dtype=np.int32), skip_sums(skip)

    def weight(origin: Ints, target: Ints, least: int, extra: Floats | float) -> Floats:
        allowed = (first[target] <= origin) & (target - origin >= least)
        return np.where(allowed, summed[target] - summed[origin] + extra, np.float32(NEVER))

    blocks = order.reshape(-1, _BLOCK)
    within = weight(blocks[:, :, None], blocks[:, None, :], 1, opening[blocks][:, None, :])
    ends = blocks[:, -1:]
    return Skips(within, summed, first, weight(blocks, ends, 0, 0.0), weight(ends, order, 1, opening))


def _pack(members: list[int], all_scores: Sequence[Floats], all_graphs: Sequence[Graph]) -> Batch:
    scores, graphs = [all_scores[i] for i in members], [all_graphs[i] for i in members]
    first_state = np.cumsum([0, *(len(g.column) for g in graphs)], dtype=np.int32)
    first_junction = np.cumsum([0, *(len(g.start) for g in graphs)], dtype=np.int32)
    placed = list(zip(graphs, first_state, first_junction, strict=False))
    states = _bucket(
        max(first_state[-1], min(first_junction[-1] * _STATES_PER_JUNCTION, _CPU_STATES[-1])), _CPU_STATES[0]
    )
    junctions = _bucket(first_junction[-1], states // _STATES_PER_JUNCTION)

    inputs, weights = arc_table(
        np.concatenate([g.arc_state + s for g, s, _ in placed]),
        np.concatenate([g.arc_junction + j for g, _, j in placed]),
        np.concatenate([g.arc_weight for g in graphs]),
        junctions,
    )

    skip = padded([g.skip for g in graphs], junctions, NEVER)
    skip[first_junction[:-1]] = NEVER

    columns, chunks = scores[0].shape[1], -(-len(scores[0]) // CHUNK)
    frames = np.zeros((chunks * CHUNK, LANES, columns), np.float32)
    for lane, own in enumerate(scores):
        frames[: len(own), lane] = own

    counts = np.diff(first_junction)
    sources = [np.where(g.source < 0, ~g.source + j + states, g.source + s) for g, s, j in placed]
    packed = Packed(
        padded([g.column + lane * columns for lane, g in enumerate(graphs)], states, 0, np.int32),
        padded([g.stay for g in graphs], states, 0),
        padded(sources, states, 0, np.int32),
        padded([g.enter for g in graphs], states, NEVER),
        inputs.ravel(),
        weights,
        _skips(skip, padded([np.repeat([g.skip_opening for g in graphs], counts)], junctions, 0)),
        padded([np.repeat([len(own) for own in scores], counts)], junctions, 0, np.int32),
    )
    start = padded([g.start for g in graphs], junctions, NEVER)
    return Batch(members, packed, frames.reshape(chunks, CHUNK, LANES * columns), start, first_state, first_junction)
