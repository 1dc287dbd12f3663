"""A long recording, searched through a window that moves on from one anchor to the next.

An anchor is a place where the words on both sides fit far better than garbage would. Where a window has none, it
widens; then it looks further on in the script; and failing that, the audio is taken to be missing from the script.
A window's end is open, so it pays nothing for words that it leaves unplaced, and may take speech for silence. So all
that lies between two anchors is held back as one passage, for a search that must account for every word in it.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.emissions import Emissions
from align.arrays import Floats
from align.features.settings import Features
from align.forced import accents
from align.forced.decoder import Decoded, decode
from align.forced.graph import FORGIVING, Phones
from align.forced.locator import Locator
from align.forced.passage import Passage, merged
from align.forced.pronunciations import Script
from align.forced.revision import MOST_CELLS, cells


class _Size(NamedTuple):
    frames: int
    states: int


class _Step(NamedTuple):
    decoded: Decoded
    first: int  # the token from which its tokens count
    sure: bool = False


_NARROW, _WIDE = _Size(1024, 1024), _Size(4096, 4096)
_LAST_STATES = 8192  # the last window takes all the remaining words if they fit in this

# Evidence is how much better than garbage or silence the words fit, in frames of a perfect fit.
_SURE_BEFORE, _SURE_AFTER = 100.0, 30.0
_SURE_JUMP = 500.0  # so much that a quotation from later in the script does not lead there
_GARBAGE_FRAME, _LONG_PAUSE, _SKIP = -0.3, -8.0, -15.0
_PAUSE, _NEAR = 16, 100  # frames: a pause worth cutting in, and how much of the window may be given up for one
_BETTER_EARLIER = 100.0  # log-likelihood
_MOST_HELD = 60  # passages
_MANY_SKIPPED, _GIVEN_UP = 5, 2  # words in a row, and the anchors before them that are then not trusted

_ACCENT_CHECKS = 8  # one window in so many is searched in every accent
_ACCENT_MEMORY = 4  # such windows


class Windows:
    def __init__(
        self, stretches: Iterator[Emissions], scripts: Mapping[str, Script], phones: Phones, features: Features
    ) -> None:
        self._stretches, self._scripts, self._phones, self._features = stretches, scripts, phones, features
        self._emissions, self._ended = next(stretches), False
        self._frame = self._token = self._released = self._searches = 0
        self._held: deque[Passage] = deque()  # their tokens count from the start of the script
        self._evidence: deque[accents.Evidence] = deque(maxlen=_ACCENT_MEMORY)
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
        """Passages that cover the audio and the script, in order. Each ends at an anchor, if one comes in time.

        A phrase that is said twice can make a false anchor, after which words are left over. So the anchors on each
        side of many skipped words are given up, and a search of the whole decides.
        """
        waiting: list[list[Passage]] = []  # the last few groups, each to be searched as one
        for passages in self._between_anchors(start):
            after_skips = bool(waiting) and _skips_many(waiting[-1][-1])
            if any(map(_skips_many, passages)):
                waiting = [[*chain(*waiting), *passages]]
            elif after_skips:
                waiting[-1] += passages
            else:
                waiting.append(passages)
            while len(waiting) > _GIVEN_UP or (waiting and len(waiting[0]) > _MOST_HELD):
                yield from _gathered(waiting.pop(0), self._phones)
        for group in waiting:
            yield from _gathered(group, self._phones)

    def _between_anchors(self, start: float) -> Iterator[list[Passage]]:
        while True:
            step = self._next()
            frames, decoded = int(step.decoded.edges[-1]), step.decoded.renumbered(step.first)
            finished = self._ended and frames == len(self._emissions.scores)
            if len(spoken := decoded.token[decoded.token >= 0]):
                self._withdraw(int(spoken.min()))
                self._token = int(spoken.max()) + 1
            time, script = start + self._frame * self._features.step, self._scripts[self._accent]
            self._held.append(Passage(self._emissions.part(0, frames), script, decoded, time, self._accent))
            self._emissions, self._frame = self._emissions.part(frames, None), self._frame + frames
            released = []
            while len(self._held) > (0 if step.sure or finished else _MOST_HELD):
                released.append(self._release(self._held.popleft(), last=finished and not self._held))
            if released:
                yield released
            if finished:
                return

    def _withdraw(self, token: int) -> None:
        """Give up what the held passages made of the tokens from this one on."""
        for passage in self._held:
            wrong = passage.decoded.token >= token
            passage.decoded.phone[wrong], passage.decoded.token[wrong] = self._phones.silence, -1

    def _release(self, passage: Passage, *, last: bool) -> Passage:
        first = self._released
        self._released = len(self._tokens) if last else max(first, int(passage.decoded.token.max()) + 1)
        script, decoded = passage.script.part(first, self._released), passage.decoded.renumbered(-first)
        return passage._replace(script=script, decoded=decoded)

    def _next(self) -> _Step:
        at = self._token
        for size in (_NARROW, _WIDE):
            scores = self._scores(size.frames)
            whole = self._ended and len(scores) == len(self._emissions.scores)
            closed = whole and self._reach(at, _LAST_STATES, self._accent) >= len(self._tokens)
            decoded = self._search(scores, at, _LAST_STATES if closed else size.states, open_end=not closed)
            if at > self._released:
                earlier = self._search(scores, self._released, _WIDE.states)
                if earlier.score > decoded.score + _BETTER_EARLIER and (head := self._sure_head(earlier, scores)):
                    return _Step(head, self._released, sure=True)
            if head := decoded if closed else self._sure_head(decoded, scores):
                return _Step(head, at, sure=size is _NARROW)
        if head := self._explained_head(decoded, scores):
            return _Step(head, at)
        for place in self._locator.places(scores, at):
            further = self._search(scores, max(place, at), _WIDE.states)
            if head := self._sure_head(further, scores, max(_SURE_JUMP * len(scores) / _WIDE.frames, _SURE_BEFORE)):
                return _Step(head, max(place, at), sure=True)
        return _Step(decoded if whole else self._search(scores[: len(scores) * 3 // 4], at, 0), at)

    def _scores(self, frames: int) -> Floats:
        """The next frames; all of them if few would be left over."""
        parts = [self._emissions]
        while not self._ended and sum(len(part.scores) for part in parts) <= frames + _NARROW.frames // 2:
            stretch = next(self._stretches, None)
            self._ended = stretch is None
            parts += [stretch] if stretch else []
        if len(parts) > 1:
            self._emissions = Emissions(*map(np.concatenate, zip(*parts, strict=True)))
        scores = self._emissions.scores
        return scores if len(scores) <= frames + _NARROW.frames // 2 else scores[:frames]

    def _reach(self, first: int, states: int, accent: str) -> int:
        totals = self._states[accent]
        last = int(np.searchsorted(totals, totals[first] + states - totals[0], "right")) - 1
        return max(last, first + 1) if states else first

    def _search(self, scores: Floats, first: int, states: int, *, open_end: bool = True) -> Decoded:
        self._searches += 1
        compare = len(self._scripts) > 1 and (self._searches % _ACCENT_CHECKS == 0 or self._is_unsettled())
        tried = list(self._scripts) if compare else [self._accent]
        last = min(self._reach(first, states, accent) for accent in tried) if open_end else len(self._tokens)
        scripts = [self._scripts[accent].part(first, last) for accent in tried]
        decoded = decode([scores] * len(tried), scripts, self._phones, FORGIVING, open_end=open_end)
        found = {accent: own for accent, own in zip(tried, decoded, strict=True) if own}  # garbage always leaves a way
        if compare:
            self._evidence.append(accents.evidence(scores, found, self._phones))
            self._accent = accents.choose(tried, accents.pooled(self._evidence), lambda: self._accent)
        return found[self._accent]

    def _is_unsettled(self) -> bool:
        return len(self._evidence) < _ACCENT_MEMORY and not accents.pooled(self._evidence).is_settled

    def _weigh(self, decoded: Decoded, scores: Floats) -> NDArray[np.float64]:
        """Each phone's evidence that the search is in the right place."""
        rival = np.maximum(scores[:, -1], scores[:, self._phones.silences].max(axis=1))
        fit = ((np.add.reduceat(rival, decoded.edges[:-1]) - decoded.fits) / scores[0, -1]).astype(float)
        frames, stray = decoded.lengths, decoded.stray(self._phones)
        # Between long pauses, words can pick and choose among the sounds of music.
        pauses = _LONG_PAUSE * np.minimum(frames / 100, 1)
        fit = np.where(stray, _GARBAGE_FRAME * frames, np.where(decoded.phone == self._phones.silence, pauses, fit))
        return fit + _SKIP * (np.diff(np.maximum.accumulate(decoded.token), prepend=-1) > 1)

    def _sure_head(self, decoded: Decoded, scores: Floats, needed: float = _SURE_BEFORE) -> Decoded | None:
        """All before the last sure place between words. The middle of a pause is best: no boundary lies there."""
        total = np.cumsum(self._weigh(decoded, scores))
        before = total - np.minimum(np.minimum.accumulate(total), 0)
        after = np.maximum.accumulate(total[::-1])[::-1] - total
        word_follows = np.append(decoded.token[1:] > np.maximum.accumulate(decoded.token)[:-1], False)
        sure = np.flatnonzero(word_follows & (before >= needed) & (after >= _SURE_AFTER))
        if not len(sure):
            return None
        starts, ends = decoded.edges[sure], decoded.edges[sure + 1]
        pauses = (decoded.phone[sure] == self._phones.silence) & (ends - starts >= _PAUSE) & (ends[-1] - ends < _NEAR)
        return decoded.part(0, ((starts + ends) // 2)[pauses][-1] if pauses.any() else ends[-1])

    def _explained_head(self, decoded: Decoded, scores: Floats) -> Decoded | None:
        """Opening words that are too few to be sure of, but are better explained by the script than not."""
        ends_word = (decoded.token[:-1] >= 0) & (decoded.token[1:] != decoded.token[:-1])
        total = np.where(ends_word, np.cumsum(self._weigh(decoded, scores))[:-1], 0)
        if not (total > 0).any():
            return None
        last = int(total.argmax())
        pause = (decoded.phone[last + 1] == self._phones.silence) * (decoded.edges[last + 2] - decoded.edges[last + 1])
        return decoded.part(0, decoded.edges[last + 1] + pause // 2)

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self._scripts[self._accent], self._phones)


def _skips_many(passage: Passage) -> bool:
    token = passage.decoded.token
    return bool(np.diff(token[token >= 0], prepend=-1, append=len(passage.tokens)).max() > _MANY_SKIPPED)


def _gathered(passages: list[Passage], phones: Phones) -> Iterator[Passage]:
    """What lies between two anchors as one passage, or as few as a full search can take."""
    if len(passages) > 1 and cells(whole := merged(passages), phones) > MOST_CELLS:
        yield from _gathered(passages[: len(passages) // 2], phones)
        yield from _gathered(passages[len(passages) // 2 :], phones)
    elif passages:
        yield whole if len(passages) > 1 else passages[0]
