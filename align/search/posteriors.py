"""When each state of a best path may have begun: forward-backward over all timings of the same run of states.

Only timings within a few states of the best count, so a frame costs the same however long the path is.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from align.arrays import Floats, Ints
from align.kernels import kernel
from align.search.indexing import aligned_empty, at, part, put, put_part

REACH = 16  # states to each side of the best path
_WIDTH = 2 * REACH
_FRAMES = 4352  # to a call: one shape to compile
_LEAST, _FLOOR = -12.0, 1e-12  # a frame's log weight, and the best path's share: so that single precision holds


class Path(NamedTuple):
    scores: Floats  # [frame, column]: log weights, of which the best in a frame is about 0
    columns: Ints  # by frame
    entered: NDArray[np.bool_]  # by frame: a state begins here


class Entries(NamedTuple):
    """By state of the paths: in frames, how much later than on the best path it begins."""

    mean: Floats
    spread: Floats  # the standard deviation


def entry_times(paths: Sequence[Path], stays: Floats, scale: float) -> Entries:
    """`stays` has each column's log weight of staying. `scale` tempers scores that overlap from frame to frame."""
    found = [_moments(block, stays, scale) for block in _blocks(paths)]
    mean, square = np.concatenate(found, axis=1)
    return Entries(mean, np.sqrt(np.maximum(square - mean * mean, 0)))


def _blocks(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """As many as fit a call. One that is too long is cut where a state begins, which is then taken as certain."""
    block, room = list[Path](), _FRAMES
    for path in paths:
        while len(path.columns) > room:
            if block:
                yield block
                block, room = [], _FRAMES
                continue
            cut = int(np.flatnonzero(path.entered[: _FRAMES + 1]).max(initial=0)) or _FRAMES
            yield [Path._make(values[:cut] for values in path)]
            path = Path._make(values[cut:] for values in path)
        block.append(path)
        room -= len(path.columns)
    yield block


def _moments(paths: Sequence[Path], stays: Floats, scale: float) -> Floats:
    starts = np.cumsum([0, *(len(path.columns) for path in paths)])
    count = starts[-1]
    scores, entered, first = aligned_empty((_FRAMES, len(stays))), *np.zeros((2, _FRAMES + 1), np.int32)
    np.concatenate([path.scores for path in paths], out=scores[:count])
    np.concatenate([path.entered for path in paths], out=entered[:count])
    wanted = entered[:count] > 0
    first[starts] = entered[starts] = 1
    begins = np.flatnonzero(entered[:count])
    column, begin = np.zeros((2, _FRAMES + _WIDTH), np.int32)
    column[REACH : REACH + len(begins)] = np.concatenate([path.columns for path in paths])[begins]
    begin[REACH : REACH + len(begins)] = begins
    moments = _sweep(scores, stays[column], column, begin, entered, first, np.int32(count), np.float32(scale))
    return np.asarray(moments)[:, REACH : REACH + len(begins)][:, wanted[begins]]


@kernel
def _sweep(
    scores: Array, stay: Array, column: Array, begin: Array, entered: Array, first: Array, count: Array, scale: Array
) -> Array:
    """[2, state]: the mean and the mean square. In frame t, slot REACH of the band holds the best path's state."""
    only_best = (jnp.arange(_WIDTH) == REACH).astype(jnp.float32)

    def moved(values: Array, by: Array) -> Array:
        return part(jnp.pad(values, 1), by + 1, _WIDTH)

    def scaled(values: Array) -> Array:
        return values / values.sum() + _FLOOR * only_best

    def forward(time: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        state, before, trail = carry
        step = at(entered, time)
        state += step
        own = at(scores, time).at[part(column, state, _WIDTH)].get(mode="promise_in_bounds")
        weight = jnp.exp(jnp.maximum(scale * own + part(stay, state, _WIDTH), _LEAST))
        starting = at(first, time) > 0
        staying = jnp.where(starting, 0, moved(before, step)) * weight
        entering = jnp.where(starting, only_best, moved(before, step - 1)) * weight
        return state, scaled(staying + entering), put(trail, time, jnp.stack([staying, entering, weight]))

    def backward(back: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        state, after, moments = carry
        time = count - 1 - back
        staying, entering, weight = at(trail, time)
        after = jnp.where(at(first, time + 1) > 0, only_best, after)
        share = entering * after / ((staying + entering) * after).sum()
        lag = (time - part(begin, state, _WIDTH)).astype(jnp.float32)
        moments = put_part(moments, state, part(moments, state, _WIDTH) + jnp.stack([share * lag, share * lag * lag]))
        step, onward = at(entered, time), after * weight
        return state - step, scaled(moved(onward, -step) + moved(onward, 1 - step)), moments

    start = jnp.int32(-1), only_best, jnp.zeros((_FRAMES, 3, _WIDTH))
    state, _, trail = lax.fori_loop(0, count, forward, start)
    return lax.fori_loop(0, count, backward, (state, only_best, jnp.zeros((2, len(column)))))[2]
