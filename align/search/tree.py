"""The words that may end at each frame, by the Viterbi step over a lexical tree. It keeps no trail of pointers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from align.arrays import NEVER, Floats
from align.kernels import kernel
from align.search.graph import Graph
from align.search.packing import Packed, Skips, Table, arc_table
from align.search.viterbi import BEST, Front, advance, begin, take

_CHUNK = 32  # frames to a call of the scan
_ENDS = 128  # kept at each frame


class Tree(NamedTuple):
    """Junction 0 is the root. No arc leads to it: at each frame it is given the score of the best exit."""

    packed: Packed
    exits: Table  # by chain: its last state
    weights: Table  # by chain: paid on leaving


class WordEnds(NamedTuple):
    """[frame, rank], best first."""

    chain: Table
    start: Table  # the chain's first frame
    margin: Table  # its path's score, less that of the best which ends there


def make_tree(graph: Graph, weights: Floats) -> Tree:
    """From a graph of chains that all lead from junction 0 to junction 0, and the weight of each."""
    states, junctions, count = len(graph.column), len(graph.start), len(weights)
    inner = slice(count - 1, None)  # the arcs within HMMs, after one exit so that there is at least one arc
    inputs, within = arc_table(graph.arc_state[inner], graph.arc_junction[inner], graph.arc_weight[inner], junctions)
    unused = np.zeros(junctions, np.int32)
    no_skips = Skips(np.full((junctions, 1, 1), NEVER, np.float32), unused, unused)
    source = np.where(graph.source < 0, states + ~graph.source, graph.source)
    packed = Packed(graph.column, graph.stay, source, graph.enter, inputs.ravel(), within, no_skips, unused)
    return Tree(packed, graph.arc_state[:count], graph.arc_weight[:count] + weights)


def word_ends(tree: Tree, stretches: Iterable[Floats]) -> Iterator[WordEnds]:
    """A few frames at a time, from scores as [frame, column] that come in parts."""
    tree, front, starts = _begin(tree)
    for chunk in _chunks(stretches):
        (front, starts), ends = _forward(tree, front, starts, np.pad(chunk, ((0, _CHUNK - len(chunk)), (0, 0))))
        yield WordEnds(*(np.asarray(own)[: len(chunk)] for own in ends))


def _chunks(stretches: Iterable[Floats]) -> Iterator[Floats]:
    waiting = None
    for stretch in stretches:
        waiting = stretch if waiting is None else np.concatenate([waiting, stretch])
        while len(waiting) > _CHUNK:
            yield waiting[:_CHUNK]
            waiting = waiting[_CHUNK:]
    if waiting is not None:
        yield waiting


@kernel
def _begin(tree: Tree) -> tuple[Tree, Front, Array]:
    front = begin(tree.packed, jnp.full(len(tree.packed.length), NEVER).at[0].set(0), BEST)
    return tree, front, jnp.zeros(len(front.states) + len(front.junctions), jnp.int32)


@kernel
def _forward(tree: Tree, front: Front, starts: Array, scores: Array) -> tuple[tuple[Front, Array], WordEnds]:
    """`starts` has, for each state and then each junction, the frame at which its best path left the root."""

    def step(carried: tuple[Front, Array], frame: Array) -> tuple[tuple[Front, Array], WordEnds]:
        front, starts = carried
        front, pointers = advance(tree.packed, front, frame, BEST)
        starts = jnp.where(pointers.entered, take(starts, tree.packed.source), starts[: len(front.states)])
        starts = jnp.concatenate([starts, take(starts, pointers.origin >> 1).at[0].set(front.time)])
        leaving = take(front.states, tree.exits) + tree.weights
        # Without the barrier, XLA merges `best[0]` into the selection, and then sorts all the exits.
        best, chains = lax.optimization_barrier(lax.top_k(leaving, min(_ENDS, len(leaving))))
        front = front._replace(junctions=front.junctions.at[0].set(best[0]))
        margins = jnp.where(best > NEVER / 2, best - best[0], NEVER)
        return (front, starts), WordEnds(chains, take(starts, take(tree.exits, chains)), margins)

    level = jnp.maximum(front.states.max(), front.junctions[0])  # taken out, or hours would outgrow single precision
    front = front._replace(states=front.states - level, junctions=front.junctions - level)
    return lax.scan(step, (front, starts), scores)
