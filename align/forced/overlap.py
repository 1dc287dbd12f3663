"""Turns that overlap. What one speaker's transcript lacks is no fault in it where another's has the words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from align.alignment import Alignment, LexalignError, Utterance
from align.forced.confidence import recording_confidence

_MARGIN = 0.15  # seconds around a word that may still be its sound
_MOSTLY = 0.5

type Result = Alignment | LexalignError


def beside_others(turns: Sequence[Utterance], results: Sequence[Result]) -> list[Result]:
    """One recording's results, without the gaps and mismatches that other speakers' words account for."""
    excused = list(results)
    aligned = [(turn, own) for turn, own in zip(turns, results, strict=True) if isinstance(own, Alignment)]
    voices = dict.fromkeys((turn.tier, turn.channel) for turn in turns)
    for tier, channel in voices if len(voices) > 1 else ():
        others = [word for turn, own in aligned if turn.tier != tier and turn.channel == channel for word in own.words]
        talk = _Talk([(word.start - _MARGIN, word.end + _MARGIN) for word in others])
        for at, (turn, own) in enumerate(zip(turns, results, strict=True)):
            if (turn.tier, turn.channel) == (tier, channel) and isinstance(own, Alignment):
                gaps = tuple(gap for gap in own.untranscribed if not talk.covers(*gap))
                odd = tuple(word for word in own.mismatched if not talk.covers(word.time, word.time + _MARGIN))
                own = replace(own, untranscribed=gaps, mismatched=odd)
                excused[at] = replace(own, confidence=recording_confidence(own))
    return excused


class _Talk:
    """How long, up to any time, at least one of some spans has lasted."""

    def __init__(self, spans: Sequence[tuple[float, float]]) -> None:
        self._times, changes = np.array(sorted([(0, 0), *((a, 1) for a, _ in spans), *((b, -1) for _, b in spans)])).T
        self._totals = np.cumulative_sum(np.diff(self._times) * (changes.cumsum()[:-1] > 0), include_initial=True)

    def covers(self, start: float, end: float) -> bool:
        before, after = np.interp([start, end], self._times, self._totals)
        return bool(after - before > _MOSTLY * (end - start))
