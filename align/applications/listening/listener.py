"""The best way round a loop, for audio of any length."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.applications.listening.loops import Loop
from align.audio.reading import from_array
from align.corpus.recordings import Utterance
from align.forced.hearing import Clip, hear, hear_stretches
from align.runtime import keep_compiled_code
from align.search.graph import Floats, Ints
from align.search.viterbi import Route, best_paths
from phonesets.errors import LexalignError, UsageError

Audio = str | PathLike[str] | ArrayLike

_WINDOW = 4000  # frames that are searched at once...
_UNSETTLED = 400  # ...of which the last are searched again with what follows
_BATCH_SECONDS = 600.0


class Span(NamedTuple):
    """One pass along a chain."""

    chain: int
    start: float
    end: float
    frames: Ints  # by phone
    fits: Floats  # by phone: its frames' scores, summed; 0 if each was its frame's best


class Listener:
    """Reports the passes along the first `wanted` chains. It can be sent to a worker."""

    def __init__(self, model: Model, loop: Loop, wanted: int) -> None:
        self.model, self.loop, self.wanted = model, loop, wanted
        self._scorer: Scorer | None = None

    def __reduce__(self) -> tuple[type, tuple[Model, Loop, int]]:
        return Listener, (self.model, self.loop, self.wanted)

    def listen(self, audio: Audio, rate: float | None = None) -> list[Span]:
        """To a file, or to an array of samples at `rate`."""
        if isinstance(audio, str | PathLike):
            clip = Clip.of(Path(audio), Utterance("", ""))
        elif rate is None:
            raise UsageError("an array of samples needs its rate, such as rate=16000")
        else:
            samples = from_array(audio, rate, self.model.features.rate)
            clip = Clip("", lambda _: [samples], 0.0, max(np.shape(audio)) / rate)
        if isinstance(result := self.listen_to_clips([clip])[clip], LexalignError):
            raise result
        return result

    def listen_to_clips(self, clips: Sequence[Clip]) -> dict[Clip, list[Span] | LexalignError]:
        """Each fails alone. Short ones are scored and searched side by side."""
        keep_compiled_code()
        scorer = self._scorer = self._scorer or Scorer(self.model)
        features = self.model.features
        results: dict[Clip, list[Span] | LexalignError] = {}
        short: dict[Clip, Floats] = {}
        seconds = 0.0
        for clip in clips:
            try:
                if clip.end <= _WINDOW * features.step:
                    short[clip] = _whole(clip, features.rate)
                    seconds += clip.end
                else:
                    stretches = hear_stretches(clip.blocks(features.rate), features, scorer)
                    results[clip] = list(self.follow((heard.scores for heard in stretches), clip.end))
            except LexalignError as error:
                results[clip] = error
            if seconds >= _BATCH_SECONDS or clip is clips[-1]:
                scores = [heard.scores for heard in hear(short.values(), features, scorer)]
                routes = best_paths(scores, [self.loop.graph] * len(scores))
                for own, frames, route in zip(short, scores, routes, strict=True):
                    results[own] = list(self._spans(route, frames, 0, own.end)) if route else _no_way()
                short, seconds = {}, 0.0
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
                origin, target = self.loop.chains[chains[current]][:2]
                # A pass as long as half a window, such as a silence, is ended where it has got to.
                cut, starts = (int(firsts[current]), [origin]) if firsts[current] > cut // 2 else (cut, [target])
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
            yield Span(int(chains[index]), start, end, frames[own], fits[own])


def _whole(clip: Clip, rate: int) -> Floats:
    blocks = list(clip.blocks(rate))
    if sum(map(len, blocks)) < rate // 20:
        raise LexalignError("the audio is too short to hold any speech")
    return np.concatenate(blocks)


def _no_way() -> LexalignError:
    return LexalignError("the audio is too short to hold anything that the model and grammar allow")
