"""From scores and scripts to the phones that were spoken, on the frame grid."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from align.forced.script_graph import Costs, Phones, ScriptGraph, script_graph
from align.forced.vocabulary import Script, Variant
from align.search.graph import Floats, Ints
from align.search.viterbi import Route, best_paths


class Decoded(NamedTuple):
    """A run of phones, silences among them, that covers the frames."""

    edges: Ints  # the first frame of each, and then the end
    phone: Ints
    token: Ints  # -1 for silence or garbage between tokens
    position: Ints  # within its variant
    variants: list[Variant | None]
    columns: Ints  # by frame: the state's column in the scores
    states: Ints  # by frame: the state's number within its phone
    score: float

    def along(self, scores: Floats) -> Floats:
        """Each frame's score in the state that it was given."""
        return scores[np.arange(len(self.columns)), self.columns]

    def head(self, frames: int) -> "Decoded":
        count = np.searchsorted(self.edges, frames)
        edges = np.append(self.edges[:count], frames).astype(np.int32)
        phones = self.phone[:count], self.token[:count], self.position[:count], self.variants[:count]
        return Decoded(edges, *phones, self.columns[:frames], self.states[:frames], self.score)


def decode(
    scores: Sequence[Floats], scripts: Sequence[Script], phones: Phones, costs: Costs, *, open_end: bool = False
) -> list[Decoded | None]:
    """None where the audio is too short for any reading of its script."""
    graphs = [script_graph(script, phones, costs, open_end=open_end) for script in scripts]

    def search(wanted: Sequence[int], steps: Sequence[tuple[Floats, Ints]]) -> Iterator[Decoded | None]:
        paths = best_paths([merged for merged, _ in steps], [graphs[at].graph for at in wanted])
        for at, path, (_, firsts) in zip(wanted, paths, steps, strict=True):
            yield path and _phones_along(path, firsts, graphs[at], phones)

    def complete(decoded: Decoded | None, script: Script) -> bool:
        spoken = set(decoded.token.tolist()) - {-1} if decoded else None
        return spoken is not None and len(spoken) == (max(spoken, default=-1) + 1 if open_end else len(script.tokens))

    found = list(search(range(len(scores)), [_steps(own) for own in scores]))
    # A word that is hard to hear costs more in longer steps, so none is given up without a search of every frame.
    again = [at for at, script in enumerate(scripts) if not complete(found[at], script)]
    every_frame = [(scores[at], np.arange(len(scores[at]) + 1, dtype=np.int32)) for at in again]
    for at, decoded in zip(again, search(again, every_frame), strict=True):
        found[at] = decoded
    return found


def _steps(scores: Floats) -> tuple[Floats, Ints]:
    """Neighbouring frames with one best state seldom have a boundary between them, so the search takes them in pairs.

    Returns the steps' scores, and each one's first frame and then the end.
    """
    best, frames = scores.argmax(axis=1), np.arange(len(scores), dtype=np.int32)
    into_run = frames - np.maximum.accumulate(np.where(np.diff(best, prepend=-1), frames, 0))
    opens = (into_run == 0) | (into_run % 2 == 1)  # a run's first frame stays alone, as the likeliest to be misplaced
    merged, seconds = scores[opens], np.flatnonzero(~opens)
    merged[seconds - 1 - np.arange(len(seconds))] += scores[seconds]
    return merged, np.append(frames[opens], np.int32(len(scores)))


def _phones_along(path: Route, firsts: Ints, built: ScriptGraph, phones: Phones) -> Decoded:
    places = built.places
    starts = np.flatnonzero(path.entered & places.opens[path.states])
    chains = places.chain[path.states[starts]]
    # A pause that goes round its loop twice is one pause.
    again = (chains[1:] == chains[:-1]) & (places.phone[path.states[starts[1:]]] == phones.silence)
    again &= places.position[path.states[starts[1:]]] == 0
    starts, chains = starts[np.r_[True, ~again]], chains[np.r_[True, ~again]].tolist()
    opening, by_frame = path.states[starts], np.repeat(path.states, np.diff(firsts))
    return Decoded(
        firsts[np.append(starts, len(path.states))],
        np.where(places.phone[opening] == phones.short_pause, phones.silence, places.phone[opening]),
        np.array([built.tokens[chain] for chain in chains], np.int32),
        places.position[opening],
        [built.variants[chain] for chain in chains],
        built.graph.column[by_frame],
        places.state[by_frame],
        path.score,
    )
