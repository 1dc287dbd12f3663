"""Graphs in which many chains leave and reach the same few points, and the best way round one."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from align.acoustics.model import Model
from align.applications.decoding.decoder import Decoder
from align.arrays import NEVER, Floats, Ints
from align.forced.confidence import phone_confidence
from align.search.graph import Chain, Graph, Places, Topology
from align.search.viterbi import Route, best_paths
from phonesets.errors import LexalignError, UsageError

MAX_STATES = 60_000
_FAN_IN = 8  # the search makes every junction as wide as the widest, and at least this wide
_WINDOW = 4000  # frames that are searched at once...
_UNSETTLED = 400  # ...of which the last are searched again with what follows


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
        routed.append(Chain(int(junctions[origin]), int(junctions[target] - arriving[target] // _FAN_IN), 0.0, phones))
    skip = np.zeros(count, np.float32)
    skip[junctions - widths + 1] = NEVER
    start, end = (_only(junctions[list(points)], count) for points in (starts, ends))
    graph, places = topology.graph(routed, start, end, skip)
    # Weights are paid on leaving a chain, so that chains which start alike can share their states.
    weights = np.array([chain.weight for chain in chains], np.float32)[places.chain[graph.arc_state]]
    graph = graph._replace(arc_weight=graph.arc_weight + weights * (graph.arc_junction < count))
    graph, places = with_shared_starts(graph, places)
    if (states := len(graph.column)) > MAX_STATES:
        raise UsageError(f"so many words need {states:,} HMM states; the limit is {MAX_STATES:,}, about 3,000 words")
    return Loop(graph, places, chains, junctions)


def _only(chosen: Ints, count: int) -> np.ndarray:
    weights = np.full(count, NEVER, np.float32)
    weights[chosen] = 0
    return weights


def with_shared_starts(graph: Graph, places: Places) -> tuple[Graph, Places]:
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


class Span(NamedTuple):
    """One pass along a chain."""

    chain: int
    start: float
    end: float
    frames: Ints  # by phone
    fits: Floats  # by phone: its frames' scores, summed; 0 if each was its frame's best
    garbage: float  # the score of any sound at all, for one frame

    @property
    def confidence(self) -> float:
        return float(phone_confidence(self.fits / self.frames.astype(float), self.garbage).mean())


class LoopDecoder(Decoder[Span]):
    """Reports the passes along the first `wanted` chains."""

    def __init__(self, model: Model, loop: Loop, wanted: int) -> None:
        super().__init__(model)
        self.loop, self.wanted = loop, wanted

    def side_by_side(self, scores: Sequence[Floats], durations: Sequence[float]) -> list[list[Span] | LexalignError]:
        routes = best_paths(scores, [self.loop.graph] * len(scores))
        return [
            list(self._spans(route, own, 0, duration)) if route else _no_way()
            for route, own, duration in zip(routes, scores, durations, strict=True)
        ]

    def follow(self, stretches: Iterable[Floats], duration: float) -> Iterator[Span]:
        """Search a window at a time, and go on from the last point that the path passed while it was settled."""
        waiting, done, starts = np.zeros((0, self.model.columns + 1), np.float32), 0, None
        for stretch in stretches:
            if len(waiting) >= _WINDOW:
                route = self._search(waiting, starts, open_end=True)
                firsts, chains = self._passes(route)
                cut = len(waiting) - _UNSETTLED
                current = int(np.searchsorted(firsts, cut, "right")) - 1
                chain = self.loop.chains[chains[current]]
                if firsts[current] > cut // 2:
                    cut, starts = int(firsts[current]), [chain.origin]
                else:  # a pass as long as half a window, such as a silence, is ended where it has got to
                    starts = [chain.target]
                yield from self._spans(route, waiting[:cut], done, duration)
                waiting, done = waiting[cut:], done + cut
            waiting = np.concatenate([waiting, stretch])
        yield from self._spans(self._search(waiting, starts, open_end=False), waiting, done, duration)

    def _search(self, scores: Floats, starts: list[int] | None, *, open_end: bool) -> Route:
        [route] = best_paths([scores], [self.loop.between(starts, open_end=open_end)])
        if route is None:
            raise _no_way()
        return route

    def _passes(self, route: Route) -> tuple[np.ndarray, np.ndarray]:
        """The first frame and the chain of each."""
        places = self.loop.places
        firsts = np.flatnonzero(route.entered & places.opens[route.states] & (places.position[route.states] == 0))
        lasts = np.append(firsts[1:], len(route.states)) - 1
        return firsts, places.chain[route.states[lasts]]

    def _spans(self, route: Route, scores: Floats, offset: int, duration: float) -> Iterator[Span]:
        """Those within `scores`, which may stop before the route does."""
        count, step = len(scores), self.model.features.step
        states = route.states[:count]
        phones = np.flatnonzero(route.entered[:count] & self.loop.places.opens[states])
        frames = np.diff(phones, append=count).astype(np.int32)
        fits = np.add.reduceat(scores[np.arange(count), self.loop.graph.column[states]], phones)
        firsts, chains = self._passes(route)
        edges = np.append(firsts[firsts < count], count)
        bounds = np.searchsorted(phones, edges)
        for index in np.flatnonzero(chains[: len(edges) - 1] < self.wanted):
            start, end = (min(round(float(offset + edge) * step, 6), duration) for edge in edges[index : index + 2])
            own = slice(*bounds[index : index + 2])
            yield Span(int(chains[index]), start, end, frames[own], fits[own], float(scores[0, -1]))


def _no_way() -> LexalignError:
    return LexalignError("the audio is too short to hold anything that the model and grammar allow")
