"""A long recording, searched through a window that moves on from one sure place to the next.

A place is sure where the words on both sides of it fit far better than garbage would. Where a window has none, it
widens; then it looks further on in the script; and failing that, the audio is taken to be missing from the script.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.features import Features
from align.forced import accents
from align.forced.assembly import Passage
from align.forced.decoding import Decoded, decode
from align.forced.hearing import Heard
from align.forced.locating import Locator
from align.forced.script_graph import FORGIVING, Phones
from align.forced.vocabulary import Script
from align.search.graph import Floats
from lexicon.text.tokens import Token


class _Size(NamedTuple):
    frames: int
    states: int


_NARROW, _WIDE = _Size(1024, 1024), _Size(4096, 4096)
_LAST_STATES = 8192  # the last window takes all the remaining words if they fit in this

# Evidence is how much better than garbage the words fit, in frames of a perfect fit.
_SURE_BEFORE, _SURE_AFTER = 100.0, 30.0
_SURE_JUMP = 500.0  # so much that a quotation from later in the script does not lead there
_GARBAGE_FRAME, _SKIP = -0.3, -15.0

_ACCENT_CHECKS = 6  # one window in so many is searched in every accent


class Windows:
    def __init__(
        self, stretches: Iterator[Heard], scripts: Mapping[str, Script], phones: Phones, features: Features
    ) -> None:
        self._stretches, self._scripts, self._phones, self._features = stretches, scripts, phones, features
        self._heard, self._ended = next(stretches), False
        self._frame = self._token = self._searches = 0
        self._evidence: deque[accents.Fits] = deque(maxlen=2)
        self._accent = next(iter(scripts))
        self._tokens = scripts[self._accent].tokens
        # Each token's states, with the silence and garbage before it.
        sizes = phones.topology.size.tolist()
        around = sizes[phones.silence] + sizes[phones.garbage]
        self._states = {
            accent: np.cumsum(
                [around]
                + [
                    around + sum([sizes[p] for reading in own for word in reading for v in word for p in v.phones])
                    for own in script.readings
                ]
            )
            for accent, script in scripts.items()
        }

    def passages(self, start: float) -> Iterator[Passage]:
        """Passages that cover the audio and the script, in order."""
        while True:
            decoded, first, last = self._next()
            frames = int(decoded.edges[-1])
            finished = self._ended and frames == len(self._heard.scores)
            last = len(self._tokens) if finished else last
            tokens: list[Token] = self._tokens[self._token : last]
            decoded = decoded._replace(token=np.where(decoded.token < 0, -1, decoded.token + first - self._token))
            heard = self._heard.part(0, frames)
            yield Passage(heard, tokens, decoded, start + self._frame * self._features.step, self._accent)
            if finished:
                return
            self._heard, self._frame, self._token = self._heard.part(frames, None), self._frame + frames, last

    def _next(self) -> tuple[Decoded, int, int]:
        """What to commit, the token that its numbering starts from, and the first token after it."""
        at = self._token
        for size in (_NARROW, _WIDE):
            scores = self._scores(size.frames)
            whole = self._ended and len(scores) == len(self._heard.scores)
            if whole and self._reach(at, _LAST_STATES, self._accent) >= len(self._tokens):
                return self._search(scores, at, _LAST_STATES, open_end=False), at, len(self._tokens)
            decoded = self._search(scores, at, size.states)
            evidence = self._weigh(decoded, scores)
            if cut := self._sure_cut(decoded, evidence, _SURE_BEFORE):
                return self._commit(decoded, cut, at)
        if cut := self._explained(decoded, evidence):
            return self._commit(decoded, cut, at)
        for place in self._locator.places(scores, at):
            further = self._search(scores, max(place, at), _WIDE.states)
            needed = _SURE_JUMP * len(scores) / _WIDE.frames
            if cut := self._sure_cut(further, self._weigh(further, scores), max(needed, _SURE_BEFORE)):
                return self._commit(further, cut, max(place, at))
        if whole:
            return decoded, at, len(self._tokens)
        return self._search(scores[: len(scores) * 3 // 4], at, 0), at, at

    def _scores(self, frames: int) -> Floats:
        """The next frames; all of them if few would be left over."""
        parts = [self._heard]
        while not self._ended and sum(len(part.scores) for part in parts) <= frames + _NARROW.frames // 2:
            stretch = next(self._stretches, None)
            self._ended = stretch is None
            parts += [stretch] if stretch else []
        if len(parts) > 1:
            self._heard = Heard(*map(np.concatenate, zip(*parts, strict=True)))
        scores = self._heard.scores
        return scores if len(scores) <= frames + _NARROW.frames // 2 else scores[:frames]

    def _reach(self, first: int, states: int, accent: str) -> int:
        totals = self._states[accent]
        last = int(np.searchsorted(totals, totals[first] + states - totals[0], "right")) - 1
        return max(last, first + 1) if states else first

    def _search(self, scores: Floats, first: int, states: int, *, open_end: bool = True) -> Decoded:
        self._searches += 1
        compare = len(self._scripts) > 1 and (self._searches <= 2 or self._searches % _ACCENT_CHECKS == 0)
        tried = list(self._scripts) if compare else [self._accent]
        last = min(self._reach(first, states, accent) for accent in tried) if open_end else len(self._tokens)
        scripts = [self._scripts[accent].part(first, last) for accent in tried]
        found = dict(zip(tried, decode([scores] * len(tried), scripts, self._phones, FORGIVING, open_end=open_end)))  # noqa: B905
        if compare:
            self._evidence.append(accents.fits(found))
            self._accent = accents.favourite(accents.pooled(self._evidence, tried))
        decoded = found[self._accent]
        assert decoded, "garbage and skips leave a way through any window"
        return decoded

    def _weigh(self, decoded: Decoded, scores: Floats) -> NDArray[np.float64]:
        """Each phone's evidence that the search is in the right place."""
        fit = np.add.reduceat(1 - decoded.along(scores) / scores[0, -1], decoded.edges[:-1]).astype(float)
        stray = (decoded.phone == self._phones.garbage) & (decoded.token < 0)
        fit = np.where(stray, _GARBAGE_FRAME * np.diff(decoded.edges), fit * (decoded.phone != self._phones.silence))
        return fit + _SKIP * (np.diff(np.maximum.accumulate(decoded.token), prepend=-1) > 1)

    def _sure_cut(self, decoded: Decoded, evidence: NDArray[np.float64], needed: float) -> int:
        """How many phones lie before the last sure place between words, or 0. A pause is the best place."""
        total = np.cumsum(evidence)
        before = total - np.minimum(np.minimum.accumulate(total), 0)
        after = np.maximum.accumulate(total[::-1])[::-1] - total
        following = decoded.token[1:]
        starts_word = np.append(following > np.maximum.accumulate(decoded.token)[:-1], False)
        sure = np.flatnonzero(starts_word & (before >= needed) & (after >= _SURE_AFTER))
        if not len(sure):
            return 0
        pauses = sure[
            (decoded.phone[sure] == self._phones.silence) & (decoded.edges[sure[-1]] - decoded.edges[sure + 1] < 100)
        ]
        # A pause is left to the next passage, so that the word after it has something to be refined against.
        return int(pauses[-1]) if len(pauses) else int(sure[-1]) + 1

    def _explained(self, decoded: Decoded, evidence: NDArray[np.float64]) -> int:
        """How many phones, up to a word's end, are better explained by the script than not: too few to be sure of."""
        ends_word = (decoded.token[:-1] >= 0) & (decoded.token[1:] != decoded.token[:-1])
        total = np.where(ends_word, np.cumsum(evidence)[:-1], 0)
        return int(total.argmax()) + 1 if len(total) and total.max() > 0 else 0

    def _commit(self, decoded: Decoded, count: int, first: int) -> tuple[Decoded, int, int]:
        head = decoded.head(count)
        return head, first, first + int(head.token.max()) + 1

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self._scripts[self._accent], self._phones)
