"""The sum over all paths through each of many graphs. It is Viterbi's scan, and the counts are its gradients."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from align.arrays import NEVER, Floats
from align.kernels import kernel, on_device
from align.search.graph import Graph
from align.search.packing import LANES, Batch, Packed, Table, batches
from align.search.viterbi import Front, Total, advance, begin

Sums = tuple[Array, Array, Array]  # a `Front` without its time


class Counts(NamedTuple):
    """What is expected of a path through one graph."""

    occupancy: Floats  # [frame, column]
    stays: Floats  # by state: turns of its self-loop
    entries: Floats  # by state
    score: float


def _add(one: Array, other: Array) -> Array:
    # Unlike those of jnp.logaddexp, these gradients sum to one however large the scores, so long paths lose nothing.
    top = lax.stop_gradient(jnp.maximum(one, other))
    return top + jnp.log(jnp.exp(one - top) + jnp.exp(other - top))


SUM = Total(_add, jax.nn.logsumexp)


def expected_counts(scores: Sequence[Floats], graphs: Sequence[Graph]) -> list[Counts | None]:
    """`scores[i]` is [frame, column] for `graphs[i]`. The counts are None where no path has that many frames."""
    counts: list[Counts | None] = [None] * len(graphs)
    for batch in batches(scores, graphs):
        for index, own in zip(batch.members, _count(batch, scores, graphs), strict=True):
            counts[index] = own
    return counts


def _count(batch: Batch, scores: Sequence[Floats], graphs: Sequence[Graph]) -> Iterator[Counts | None]:
    packed = on_device(batch.packed)
    fronts = [_begin(packed, batch.start)]
    for chunk in batch.scores:
        fronts.append(_forward(packed, fronts[-1], chunk))

    final = np.asarray(fronts.pop().final)
    shares, totals = np.zeros_like(final), []
    for lane, index in enumerate(batch.members):
        own = slice(*batch.first_junction[lane : lane + 2])
        ends = final[own].astype(float) + graphs[index].end
        totals.append(float(np.logaddexp.reduce(ends)))
        shares[own] = np.exp(ends - totals[-1]) * (totals[-1] > NEVER / 2)

    # Only the front before each chunk was kept; the way back recomputes the rest.
    after: tuple[Table, ...] = (np.zeros_like(batch.packed.stay), np.zeros_like(final), shares)
    occupancy, moves = np.empty_like(batch.scores), np.zeros((2, len(packed.stay)), np.float32)
    while fronts:
        front = fronts.pop()
        after, occupancy[len(fronts)], own_moves = _backward(packed, front, batch.scores[len(fronts)], after)
        moves += np.asarray(own_moves)
    by_lane = occupancy.reshape(-1, LANES, occupancy.shape[2] // LANES)
    for lane, (index, total) in enumerate(zip(batch.members, totals, strict=True)):
        stays, entries = moves[:, batch.first_state[lane] : batch.first_state[lane + 1]]
        length = len(scores[index])
        yield Counts(by_lane[:length, lane], stays, entries, total) if length and total > NEVER / 2 else None


@kernel
def _begin(packed: Packed, start: Array) -> Front:
    return begin(packed, start, SUM)


def _through(packed: Packed, front: Front, scores: Array) -> Front:
    return lax.scan(lambda front, frame: (advance(packed, front, frame, SUM)[0], None), front, scores)[0]


_forward = kernel(_through)


@kernel
def _backward(packed: Packed, front: Front, scores: Array, after: Sums) -> tuple[Sums, Array, Array]:
    """From the total's gradient after a chunk, those before it, by the scores, and by the states' two weights."""

    def through(sums: Sums, scores: Array, weights: Floats) -> Sums:
        return _through(packed._replace(stay=weights[0], enter=weights[1]), Front(front.time, *sums), scores)[1:]

    return jax.vjp(through, front[1:], scores, jnp.stack([packed.stay, packed.enter]))[1](after)
