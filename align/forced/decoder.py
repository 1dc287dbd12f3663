"""From scores and scripts to the phones that were spoken, on the frame grid."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.arrays import NEVER, Floats, Ints
from align.forced.graph import Costs, Phones, ScriptGraph, script_graph, scripts_graph
from align.forced.pronunciations import Script, Variant
from align.kernels import on_cpu
from align.search.band import MOST_FRAMES, MOST_PARTS, band_paths, has_room
from align.search.viterbi import Route, best_paths

_SLIP = 30  # frames of garbage, such as a breath, that cost too little to have misled the band
_BY_PHONE, _BY_FRAME = ("phone", "token", "position", "fits"), ("columns", "states", "entered")


class Decoded(NamedTuple):
    """A run of phones, silences among them, that covers the frames."""

    edges: Ints  # the first frame of each, and then the end
    phone: Ints
    token: Ints  # -1 for silence or garbage between tokens
    position: Ints  # within its variant
    variants: list[Variant | None]
    fits: Floats  # its frames' scores, summed: 0 if each was its frame's best
    columns: Ints  # by frame: the state's column in the scores
    states: Ints  # by frame: the state's number within its phone
    entered: NDArray[np.bool_]  # by frame: a state begins
    score: float

    @property
    def lengths(self) -> Ints:
        return self.edges[1:] - self.edges[:-1]

    def stray(self, phones: Phones) -> NDArray[np.bool_]:
        """Which of them are speech that the script lacks."""
        return (self.phone == phones.garbage) & (self.token < 0)

    def part(self, first: int, last: int) -> Decoded:
        """Between two frames, of which the first starts a phone."""
        own = slice(*self.edges.searchsorted([first, last]))
        edges = np.append(self.edges[own], np.int32(last)) - np.int32(first)
        fields: dict[str, Any] = {name: getattr(self, name)[own] for name in (*_BY_PHONE, "variants")}
        return self._replace(edges=edges, **fields, **{name: getattr(self, name)[first:last] for name in _BY_FRAME})

    def renumbered(self, by: int) -> Decoded:
        """For a script that starts so many tokens earlier."""
        return self._replace(token=np.where(self.token < 0, self.token, self.token + by))

    @classmethod
    def end_to_end(cls, parts: Sequence[Decoded]) -> Decoded:
        fields: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in (*_BY_PHONE, *_BY_FRAME)
        }
        edges = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(dtype=np.int32)
        variants = [variant for part in parts for variant in part.variants]
        return cls(edges, variants=variants, score=sum(part.score for part in parts), **fields)


def decode(
    scores: Sequence[Floats], scripts: Sequence[Script], phones: Phones, costs: Costs, *, open_end: bool = False
) -> list[Decoded | None]:
    """None where the audio is too short for any reading of its script."""
    found: list[Decoded | None] = [None] * len(scripts)
    # A band that has lost its place shows it by garbage. A GPU does better with every state of many graphs at once.
    groups = _band_groups(scores) if on_cpu() and costs.garbage < -NEVER else []
    while groups:
        own = groups.pop()
        built = scripts_graph(scripts[own], phones, costs, open_end=open_end)
        if has_room(built.graph):
            routes = band_paths(scores[own], built.graph, built.first_states, phones.cost_scale)
            found[own] = _phones_along(routes, scores[own], built, phones)
        elif (middle := (own.start + own.stop) // 2) > own.start:
            groups += [slice(own.start, middle), slice(middle, own.stop)]
    doubtful = [at for at, own in enumerate(found) if not own or own.lengths @ own.stray(phones) > _SLIP]
    graphs = [script_graph(scripts[at], phones, costs, open_end=open_end) for at in doubtful]
    routes = best_paths([scores[at] for at in doubtful], [built.graph for built in graphs])
    for at, route, built in zip(doubtful, routes, graphs, strict=True):
        [found[at]] = _phones_along([route], [scores[at]], built, phones)
    return found


def _band_groups(scores: Sequence[Floats]) -> list[slice]:
    groups, first, frames = [], 0, 0
    for at, own in enumerate(scores):
        if at > first and (frames + len(own) > MOST_FRAMES or at - first == MOST_PARTS):
            groups.append(slice(first, at))
            first, frames = at, 0
        frames += len(own)
    return [*groups, slice(first, len(scores))] if scores else []


def _phones_along(
    routes: Sequence[Route | None], scores: Sequence[Floats], built: ScriptGraph, phones: Phones
) -> list[Decoded | None]:
    """For routes through separate parts of one graph, all at once."""
    if not (found := [(route, own) for route, own in zip(routes, scores, strict=True) if route]):
        return [None] * len(routes)
    places, states, entered = built.places, *(np.concatenate([route[at] for route, _ in found]) for at in (0, 1))
    starts = (entered & places.opens[states]).nonzero()[0].astype(np.int32)
    opening = states[starts]
    chains, position = places.chain[opening], places.position[opening]
    phone = places.phone[opening] % (phones.garbage + 1)
    # A pause that goes round its loop twice is one pause.
    kept = (phone != phones.silence) | (position > 0)
    kept[1:] |= chains[1:] != chains[:-1]
    kept[0] = True
    phone[phone == phones.short_pause] = phones.silence
    starts, chains, phone, position = starts[kept], chains[kept], phone[kept], position[kept]
    columns, within = built.graph.column[states], places.state[states]
    edges, tokens = np.concatenate([starts, [len(states)]], dtype=np.int32), built.tokens[chains]
    variants, first, low = [built.variants[chain] for chain in chains.tolist()], 0, 0
    results: list[Decoded | None] = []
    for route, own in zip(routes, scores, strict=True):
        if route is None:
            results.append(None)
            continue
        frames = slice(first, first + len(own))
        part = slice(low, int(starts.searchsorted(frames.stop)))
        own_edges = edges[low : part.stop + 1] - np.int32(first)
        fits = np.add.reduceat(own[np.arange(len(own)), columns[frames]], own_edges[:-1])
        by_phone = phone[part], tokens[part], position[part], variants[part], fits
        results.append(Decoded(own_edges, *by_phone, columns[frames], within[frames], route.entered, route.score))
        first, low = frames.stop, part.stop
    return results
