"""Viterbi through a band of states that moves on with the best paths, for a graph whose states are in order of time.

The step is that of `viterbi.py`. Its cost here does not grow with the graph, but the band may lose the best path. So it
gives no path if the best ever ran out of room, and none that skips: a skip out of the band might have been better.
Several clips are searched in one call, as parts of one graph, since a call costs as much as seconds of speech.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from align.arrays import NEVER, Floats, Ints
from align.kernels import kernel
from align.search.graph import Graph
from align.search.indexing import aligned_empty, at, part, put
from align.search.packing import Packed, Skips, arc_table, padded, skip_sums
from align.search.viterbi import BEST, Front, Route, advance, begin

STATES, JUNCTIONS = 256, 16  # in the band: about a dozen words
_STRIDE = 16  # frames between its moves
_BEAM = 120.0  # a path that is further behind the best may be dropped
MOST_FRAMES, MOST_PARTS = 4352, 64  # to a call, with the next: one shape to compile
_MOST_STATES, _MOST_JUNCTIONS = 8192, 512


class _Track(NamedTuple):
    """A graph that the band moves along. Its junctions are renumbered, into the order of their last inputs."""

    column: Ints
    stay: Floats
    source: Ints  # a state, or ~junction
    enter: Floats
    inputs: Ints  # [arc, junction]
    weights: Floats
    last_input: Ints  # by junction
    number: Ints  # by junction: as the graph has it, since skips go by those numbers
    summed: Floats  # as in `Skips`
    first: Ints
    start: Floats
    end: Floats
    skip_opening: np.float32
    beam: np.float32


class _Trail(NamedTuple):
    entered: Array  # [frame, state of the band]
    origin: Array  # [frame, junction of the band]: as in `Pointers`
    places: Array  # [stride, 2]: the band's first state and junction


def band_paths(
    scores: Sequence[Floats], graph: Graph, first_states: Sequence[int], scale: float = 1.0
) -> list[Route | None]:
    """For each part of a graph, which starts at that state and is not joined to the others, with its own scores.

    A path is None if only a full search can tell, or if the job is too big. Scores are [frame, column]. `scale` widens
    the beam, for scores that spread further than a network's.
    """
    starts = np.cumsum([0, *map(len, scores)])
    if not (0 < starts[-1] <= MOST_FRAMES and len(scores) <= MOST_PARTS and has_room(graph)):
        return [None] * len(scores)
    track, frames = _track(graph, _BEAM * scale), aligned_empty((MOST_FRAMES, scores[0].shape[1]))
    np.concatenate(scores, out=frames[: starts[-1]])
    parts = np.zeros((MOST_PARTS + 1, 3), np.int32)
    states = [*first_states, len(graph.column)]
    parts[: len(starts)] = np.transpose([states, track.last_input[: len(graph.start)].searchsorted(states), starts])
    walked, totals = map(np.asarray, _search(track, frames, parts, np.int32(len(scores))))
    path, entered = walked >> 1, walked & 1 == 1
    return [
        Route(path[first:last], entered[first:last], total) if total > NEVER / 2 and first < last else None
        for first, last, total in zip(starts, starts[1:], totals.tolist(), strict=False)
    ]


def has_room(graph: Graph) -> bool:
    return len(graph.column) + STATES <= _MOST_STATES and len(graph.start) + JUNCTIONS < _MOST_JUNCTIONS


def _track(graph: Graph, beam: float) -> _Track:
    inputs, weights = arc_table(graph.arc_state, graph.arc_junction, graph.arc_weight, len(graph.start) + 1)
    order = inputs[:, :-1].max(axis=0).argsort(kind="stable")
    source = np.where(graph.source < 0, ~order.argsort().take(~graph.source, mode="clip"), graph.source)
    number = padded([order], _MOST_JUNCTIONS, len(order), np.int32)  # the spare junction, which nothing reaches
    inputs, (summed, first) = inputs.take(number, axis=1), skip_sums(np.append(graph.skip, np.float32(NEVER)))
    return _Track(
        padded([graph.column], _MOST_STATES, 0, np.int32),
        padded([graph.stay], _MOST_STATES, 0),
        padded([source], _MOST_STATES, 0, np.int32),
        padded([graph.enter], _MOST_STATES, NEVER),
        inputs,
        weights.take(number, axis=1),
        inputs.max(axis=0),
        number,
        summed[number],
        first[number],
        padded([graph.start[order]], _MOST_JUNCTIONS, NEVER),
        padded([graph.end[order]], _MOST_JUNCTIONS, NEVER),
        np.float32(graph.skip_opening),
        np.float32(beam),
    )


@kernel
def _search(track: _Track, frames: Array, parts: Array, count: Array) -> tuple[Array, Array]:
    """The state at each frame, doubled, plus one where it was entered; and each part's score, NEVER if in doubt.

    `parts` has each one's first state, junction and frame, and then the ends.
    """

    def search_part(number: Array, carry: tuple[_Trail, Array, Array]) -> tuple[_Trail, Array, Array]:
        trail, walked, totals = carry
        place, offset = at(parts, number)[:2], at(parts, number)[2]
        beyond, length = at(parts, number + 1)[1], at(parts, number + 1)[2] - offset

        def own(weights: Floats, junction: Array) -> Array:
            return jnp.where(junction + jnp.arange(JUNCTIONS) < beyond, part(weights, junction, JUNCTIONS), NEVER)

        def stride(number: Array, carry: tuple[Array, Front, _Trail, Array]) -> tuple[Array, Front, _Trail, Array]:
            place, front, trail, lost = carry
            band = _band(track, place, length)

            def step(time: Array, carry: tuple[Front, _Trail]) -> tuple[Front, _Trail]:
                front, (entered, origin, places) = carry
                front, pointers = advance(band, front, at(frames, offset + time), BEST)
                return front, _Trail(put(entered, time, pointers.entered), put(origin, time, pointers.origin), places)

            trail = trail._replace(places=put(trail.places, number, place))
            first = number * _STRIDE
            front, trail = lax.fori_loop(first, lax.min(first + _STRIDE, length), step, (front, trail))
            place, front, dropped = _moved(track, place, front, beyond)
            return place, front, trail, lost | dropped

        strides = lax.div(length + _STRIDE - 1, _STRIDE)
        front = begin(_band(track, place, length), own(track.start, place[1]), BEST)
        _, front, trail, lost = lax.fori_loop(0, strides, stride, (place, front, trail, jnp.bool_(False)))
        junction = at(trail.places, strides - 1)[1]
        ends = front.final + own(track.end, junction)
        walked, skips = _walk_back(track, trail, junction + ends.argmax(), walked, offset, length)
        return trail, walked, put(totals, number, jnp.where(lost | skips, NEVER, ends.max()))

    trail = _Trail(
        jnp.zeros((MOST_FRAMES, STATES), bool),
        jnp.zeros((MOST_FRAMES, JUNCTIONS), jnp.int32),
        jnp.zeros((MOST_FRAMES // _STRIDE, 2), jnp.int32),
    )
    return lax.fori_loop(0, count, search_part, (trail, jnp.zeros(MOST_FRAMES, jnp.int32), jnp.zeros(MOST_PARTS)))[1:]


@jax.jit  # so that it is traced only once
def _band(track: _Track, place: Array, length: Array) -> Packed:
    """The part of the graph from the state and junction at `place`, without the arcs that come from outside it."""
    state, junction = place[0], place[1]
    column, stay, source, enter = (part(values, state, STATES) for values in track[:4])
    inputs, weights, _, number, summed, first = (part(values, junction, JUNCTIONS) for values in track[4:10])
    from_junction = source < 0
    source = jnp.where(from_junction, ~source - junction, source - state)
    sourced = (source >= 0) & (source < jnp.where(from_junction, JUNCTIONS, STATES))
    fed = (inputs >= state) & (inputs < state + STATES)
    can_skip = (first <= number[:, None]) & (number[:, None] < number)
    return Packed(
        column,
        stay,
        (source + STATES * from_junction) * sourced,
        jnp.where(sourced, enter, NEVER),
        ((inputs - state) * fed).ravel(),
        jnp.where(fed, weights, NEVER),
        Skips(jnp.where(can_skip, summed - summed[:, None] + track.skip_opening, NEVER)[None], summed, first),
        length,
    )


def _moved(track: _Track, place: Array, front: Front, beyond: Array) -> tuple[Array, Front, Array]:
    """Move on to the first state that is near the best. Says if the best has come too near the band's far end."""
    state, junction = place[0], place[1]
    top, slots = front.states.max(), jnp.arange(STATES)
    last_inputs = part(track.last_input, junction, JUNCTIONS)

    def junctions_before(slot: Array) -> Array:
        return ((last_inputs > 0) & (last_inputs < state + slot)).sum()

    first = jnp.where(front.states >= top - track.beam, slots, STATES).min()
    ahead = junctions_before((slots * (front.states == top)).max()) + 1  # where its next word ends
    cramped = (ahead >= JUNCTIONS) | (at(track.last_input, junction + ahead) >= state + STATES)
    cramped &= junction + ahead < beyond  # which is the next part's first junction
    shift = jnp.stack([first, junctions_before(first)])
    front = front._replace(states=_shifted(front.states, shift[0]), junctions=_shifted(front.junctions, shift[1]))
    return place + shift, front, cramped


def _walk_back(
    track: _Track, trail: _Trail, junction: Array, walked: Array, offset: Array, length: Array
) -> tuple[Array, Array]:
    """The way to `junction` at the last frame, put into `walked` from `offset` on; and whether it skips."""

    def retreat(count: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        node, walked, skips = carry
        time = length - 1 - count
        place = at(trail.places, lax.div(time, _STRIDE))
        origin = at(trail.origin, time, lax.max(~node - place[1], 0))
        state = jnp.where(node < 0, place[0] + (origin >> 1), node)
        entered = at(trail.entered, time, state - place[0])
        before = jnp.where(entered, at(track.source, state), state)
        return before, put(walked, offset + time, 2 * state + entered), skips | ((node < 0) & (origin & 1 == 1))

    node, walked, skips = lax.fori_loop(0, length, retreat, (~junction, walked, jnp.bool_(False)))
    return walked, skips | (at(track.start, ~node) < NEVER / 2)


def _shifted(scores: Array, by: Array) -> Array:
    return part(lax.pad(scores, np.float32(NEVER), [(0, len(scores), 0)]), by, len(scores))
