"""Graphs in which many chains leave and reach the same few points, laid out so that the search walks them cheaply."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from align.arrays import NEVER, Ints
from align.search.graph import Chain, Graph, Places, Topology
from phonesets.errors import UsageError

MAX_STATES = 60_000
_FAN_IN = 8  # the search makes every junction as wide as the widest, and at least this wide


class Loop(NamedTuple):
    graph: Graph
    places: Places  # where chains share a state, only its phone and position hold for them all
    chains: Sequence[Chain]
    junctions: Ints  # of each point

    def between(self, starts: Collection[int] | None, *, open_end: bool) -> Graph:
        """The graph for part of a recording: from other points than its own, or ending at any."""
        graph = self.graph
        if starts is not None:
            graph = graph._replace(start=_only(self.junctions[list(starts)], len(graph.start)))
        return graph._replace(end=_only(self.junctions, len(graph.end))) if open_end else graph


def make_loop(topology: Topology, chains: Sequence[Chain], starts: Collection[int], ends: Collection[int]) -> Loop:
    """Join `chains` at points numbered from 0. A point is a row of junctions, each with a free skip to the next."""
    arriving = Counter(chain.target for chain in chains)
    widths = np.array([max(1, -(-arriving[point] // _FAN_IN)) for point in range(max(arriving) + 1)], np.int32)
    junctions = np.cumsum(widths, dtype=np.int32) - 1
    count = int(widths.sum())
    routed = []
    for origin, target, _, phones in chains:
        arriving[target] -= 1
        routed.append(Chain(junctions[origin], junctions[target] - arriving[target] // _FAN_IN, 0.0, phones))
    skip = np.zeros(count, np.float32)
    skip[junctions - widths + 1] = NEVER
    start, end = (_only(junctions[list(points)], count) for points in (starts, ends))
    graph, places = topology.graph(routed, start, end, skip)
    # Weights are paid on leaving a chain, so that chains which start alike can share their states.
    weights = np.array([chain.weight for chain in chains], np.float32)[places.chain[graph.arc_state]]
    graph = graph._replace(arc_weight=graph.arc_weight + weights * (graph.arc_junction < count))
    graph, places = _with_shared_starts(graph, places)
    if (states := len(graph.column)) > MAX_STATES:
        raise UsageError(f"so many words need {states:,} HMM states; the limit is {MAX_STATES:,}, about 3,000 words")
    return Loop(graph, places, chains, junctions)


def _only(chosen: Ints, count: int) -> np.ndarray:
    weights = np.full(count, NEVER, np.float32)
    weights[chosen] = 0
    return weights


def _with_shared_starts(graph: Graph, places: Places) -> tuple[Graph, Places]:
    """One state for all that must score alike. A chain keeps its last state, which tells which chain was taken."""
    last, same = set(graph.arc_state.tolist()), list(range(len(graph.column)))
    seen: dict[tuple[float, ...], int] = {}
    for state, (column, stay, source, enter) in enumerate(zip(*(own.tolist() for own in graph[:4]), strict=True)):
        if state not in last:
            same[state] = seen.setdefault((column, stay, same[source] if source >= 0 else source, enter), state)
    kept, number = np.unique(same, return_inverse=True)
    source = graph.source[kept]
    shared = graph._replace(
        column=graph.column[kept],
        stay=graph.stay[kept],
        source=np.where(source < 0, source, number[source.clip(0)]).astype(np.int32),
        enter=graph.enter[kept],
        arc_state=number[graph.arc_state].astype(np.int32),
    )
    return shared, Places._make(own[kept] for own in places)
