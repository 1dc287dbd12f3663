"""From scores and scripts to the phones that were spoken, on the frame grid."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.arrays import NEVER, Floats, Ints
from align.forced.graph import Costs, Phones, ScriptGraph, script_graph
from align.forced.pronunciations import Script, Variant
from align.kernels import on_cpu
from align.search.band import band_path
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
    graphs = [script_graph(script, phones, costs, open_end=open_end) for script in scripts]

    # A band that has lost its place shows it by garbage. A GPU does better with every state of many graphs at once.
    banded = on_cpu() and costs.garbage < -NEVER
    found = [
        _phones_along(band_path(own, built.graph, phones.cost_scale), own, built, phones) if banded else None
        for own, built in zip(scores, graphs, strict=True)
    ]
    doubtful = [at for at, decoded in enumerate(found) if not decoded or _stray_frames(decoded, phones) > _SLIP]
    paths = best_paths([scores[at] for at in doubtful], [graphs[at].graph for at in doubtful])
    for at, path in zip(doubtful, paths, strict=True):
        found[at] = _phones_along(path, scores[at], graphs[at], phones)
    return found


def _stray_frames(decoded: Decoded, phones: Phones) -> int:
    return int(decoded.lengths @ decoded.stray(phones))


def _phones_along(path: Route | None, scores: Floats, built: ScriptGraph, phones: Phones) -> Decoded | None:
    if path is None:
        return None
    places = built.places
    starts = np.flatnonzero(path.entered & places.opens[path.states])
    opening = path.states[starts]
    chains, phone, position = (
        places.chain[opening],
        places.phone[opening] % (phones.garbage + 1),
        places.position[opening],
    )
    # A pause that goes round its loop twice is one pause.
    kept = (phone != phones.silence) | (position > 0)
    kept[1:] |= chains[1:] != chains[:-1]
    kept[0] = True
    phone[phone == phones.short_pause] = phones.silence
    chains, columns = chains[kept], built.graph.column[path.states]
    return Decoded(
        np.concatenate([starts[kept], [len(path.states)]], dtype=np.int32),
        phone[kept],
        built.tokens[chains],
        position[kept],
        [built.variants[chain] for chain in chains.tolist()],
        np.add.reduceat(scores[np.arange(len(columns)), columns], starts[kept]),
        columns,
        places.state[path.states],
        path.entered,
        path.score,
    )
