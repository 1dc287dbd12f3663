"""The best path through each of many graphs. It takes scores, knows no model, and prunes nothing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from align.arrays import NEVER, Floats, Ints
from align.kernels import kernel
from align.search.graph import Graph
from align.search.packing import CHUNK, LANES, Batch, Packed, Skips, Table, batches


class Total(NamedTuple):
    """How the ways to one node combine: the best of them for Viterbi, their sum for forward-backward."""

    pair: Callable[[Array, Array], Array]
    along: Callable[[Array, int], Array]


BEST = Total(jnp.maximum, jnp.max)


class Pointers(NamedTuple):
    entered: Array  # by state
    origin: Array  # by junction: its best input state, doubled, plus one where a skip was better still
    direct: Array  # by junction: its score before skips


class Route(NamedTuple):
    states: Ints  # by frame
    entered: NDArray[np.bool_]  # by frame: the state was entered, not stayed in
    score: float


class Front(NamedTuple):
    """The scan's state between frames."""

    time: Array
    states: Array
    junctions: Array
    final: Array  # the junctions' scores after the last frame of their lane


def best_paths(scores: Sequence[Floats], graphs: Sequence[Graph]) -> list[Route | None]:
    """`scores[i]` is [frame, column] for `graphs[i]`. The path is None where none has that many frames."""
    paths: list[Route | None] = [None] * len(graphs)
    for batch in batches(scores, graphs):
        for index, path in zip(batch.members, _search(batch, scores, graphs), strict=True):
            paths[index] = path
    return paths


def _search(batch: Batch, scores: Sequence[Floats], graphs: Sequence[Graph]) -> list[Route | None]:
    (packed, front), trail = _begin(batch.packed, batch.start), []
    for chunk in batch.scores:
        front, pointers = _forward(packed, front, chunk)
        trail.append(pointers)

    final = np.asarray(front.final)
    ends_at, lengths, totals = np.zeros(LANES, np.int32), np.zeros(LANES, np.int32), []
    for lane, index in enumerate(batch.members):
        first = batch.first_junction[lane]
        ends = final[first : batch.first_junction[lane + 1]] + graphs[index].end
        ends_at[lane], lengths[lane] = len(packed.stay) + first + ends.argmax(), len(scores[index])
        totals.append(float(ends.max()))

    nodes: Table = ends_at
    steps = []
    while trail:
        nodes, step = _backward(packed, nodes, lengths - (len(trail) - 1) * CHUNK, trail.pop())
        steps.append(step)
    walked = np.concatenate(steps[::-1]).T if steps else np.zeros((LANES, 0), np.int32)
    return [
        Route((own[:length] >> 1) - first, own[:length] & 1 == 1, total) if length and total > NEVER / 2 else None
        for own, length, first, total in zip(walked, lengths, batch.first_state, totals, strict=False)
    ]


def take(values: Table, indices: Table) -> Array:
    return jnp.asarray(values).at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _skipped(skips: Skips, direct: Array, total: Total) -> Array:
    """Each junction's score by a skip from any earlier one: from within its own block, or through a block's end."""
    blocks = direct.reshape(skips.within.shape[:2])
    near = total.along(blocks[:, :, None] + skips.within, 1)
    if skips.tail is None or skips.between is None:
        return near.ravel()
    far = total.along(total.along(blocks + skips.tail, 1)[:, None] + skips.between, 0)
    return total.pair(near.ravel(), far)


def begin(packed: Packed, start: Array, total: Total) -> Front:
    junctions = total.pair(start, _skipped(packed.skips, start, total))
    return Front(jnp.int32(0), jnp.full_like(packed.stay, NEVER), junctions, jnp.full_like(junctions, NEVER))


def advance(packed: Packed, front: Front, frame: Array, total: Total) -> tuple[Front, Pointers]:
    staying = front.states + packed.stay
    nodes = lax.optimization_barrier(jnp.concatenate([front.states, front.junctions]))  # or each lookup would branch
    entering = take(nodes, packed.source) + packed.enter
    states = total.pair(staying, entering) + take(frame, packed.column)

    arrivals = take(states, packed.inputs).reshape(packed.weights.shape) + packed.weights
    direct = total.along(arrivals, 0)
    junctions = total.pair(direct, _skipped(packed.skips, direct, total))
    origin = jnp.where(arrivals == direct, packed.inputs.reshape(arrivals.shape), 0).max(axis=0)

    time = front.time + 1
    final = jnp.where(time == packed.length, junctions, front.final)
    return Front(time, states, junctions, final), Pointers(
        entering > staying, 2 * origin + (junctions > direct), direct
    )


@kernel
def _forward(packed: Packed, front: Front, scores: Array) -> tuple[Front, Pointers]:
    return lax.scan(lambda front, frame: advance(packed, front, frame, BEST), front, scores)


@kernel
def _begin(packed: Packed, start: Array) -> tuple[Packed, Front]:
    return packed, begin(packed, start, BEST)  # a cheaper way onto the device than `device_put`


@kernel
def _backward(packed: Packed, nodes: Array, lengths: Array, pointers: Pointers) -> tuple[Array, Array]:
    """Each lane's state at each frame of a chunk, doubled, plus one where it was entered."""
    states, order = len(packed.source), jnp.arange(len(packed.length))

    def retreat(node: Array, time: Array) -> tuple[Array, Array]:
        junction = jnp.maximum(node - states, 0)

        def before_skips() -> Array:
            earlier = (packed.skips.first[junction, None] <= order) & (order < junction[:, None])
            best = jnp.where(earlier, pointers.direct[time] - packed.skips.summed, -jnp.inf).argmax(axis=1)
            return jnp.where(skipped, best, junction)

        skipped = (node >= states) & (pointers.origin[time, junction] & 1 == 1)
        origin = pointers.origin[time, lax.cond(skipped.any(), before_skips, lambda: junction)] >> 1
        state = jnp.where(node < states, node, origin)
        moved = pointers.entered[time, state]
        return jnp.where(time < lengths, jnp.where(moved, packed.source[state], state), node), 2 * state + moved

    return lax.scan(retreat, nodes, jnp.arange(CHUNK), reverse=True)
