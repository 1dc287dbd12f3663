"""The best way round a loop, for audio of any length."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from align.acoustics.emissions import ahead, batch_seconds, model_input, score_banks, score_stretches
from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.applications.listening.loops import Loop
from align.arrays import Floats, Ints
from align.audio.clip import Clip, in_batches
from align.audio.samples import Audio
from align.features.front_end import LONGEST_WHOLE, open_clip
from align.search.viterbi import Route, best_paths
from phonesets.errors import LexalignError

_WINDOW = 4000  # frames that are searched at once...
_UNSETTLED = 400  # ...of which the last are searched again with what follows


class Span(NamedTuple):
    """One pass along a chain."""

    chain: int
    start: float
    end: float
    frames: Ints  # by phone
    fits: Floats  # by phone: its frames' scores, summed; 0 if each was its frame's best
    garbage: float  # the score of any sound at all, for one frame


class Listener:
    """Reports the passes along the first `wanted` chains. It can be sent to a worker."""

    def __init__(self, model: Model, loop: Loop, wanted: int) -> None:
        self.model, self.loop, self.wanted = model, loop, wanted
        self._scorer: Scorer | None = None

    def __reduce__(self) -> tuple[type, tuple[Model, Loop, int]]:
        return Listener, (self.model, self.loop, self.wanted)

    def listen(self, audio: Audio, rate: float | None = None) -> list[Span]:
        """To a file, or to an array of samples at `rate`."""
        clip = open_clip(audio, rate, self.model.features)
        if isinstance(result := self.listen_to_clips([clip])[clip], LexalignError):
            raise result
        return result

    def listen_to_clips(self, clips: Sequence[Clip]) -> dict[Clip, list[Span] | LexalignError]:
        """Each fails alone. Short ones are scored and searched side by side."""
        scorer = self._scorer = self._scorer or Scorer(self.model)
        results: dict[Clip, list[Span] | LexalignError] = {}
        for batch in in_batches(clips, batch_seconds()):
            short: dict[Clip, Floats] = {}
            for clip in batch:
                try:
                    if clip.seconds <= LONGEST_WHOLE:
                        [short[clip]] = model_input(clip, self.model)
                    else:
                        stretches = ahead(score_stretches(model_input(clip, self.model), scorer))
                        results[clip] = list(self.follow((heard.scores for heard in stretches), clip.end))
                except LexalignError as error:
                    results[clip] = error
            scores = [heard.scores for heard in score_banks(list(short.values()), scorer)]
            routes = best_paths(scores, [self.loop.graph] * len(scores))
            for clip, own, route in zip(short, scores, routes, strict=True):
                results[clip] = list(self._spans(route, own, 0, clip.end)) if route else _no_way()
        return results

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
        return firsts, places.chain[route.states[np.append(firsts[1:], len(route.states)) - 1]]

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
