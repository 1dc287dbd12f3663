"""Speech in which another speaker talks too, as the transcript's other turns show.

Each speaker is first aligned alone. Where the other's words then fit well, the audio says little about this speaker,
whose words must not cling to them; and it is never speech that the transcript lacks.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from align.acoustics.emissions import Emissions
from align.alignment import Alignment, LexalignError, Utterance, Word
from align.audio.clip import Clip, Overlap
from align.forced.graph import Phones

_CLEAR = 0.88  # the mean confidence of a word's phones, for it to be the voice that is heard
_SLACK = 0.04  # by which this speaker's own word may fit better still
_MARGIN = 0.05  # seconds around a word that are still its sound
_TEMPER, _WORST, _LOSS = 0.2, 2.7, 0.17  # under another voice, scores shrink, stop, and start lower, in garbage margins
_PAUSE = 0.65  # what a pause loses there, in garbage margins
_LONGEST_WORD = 5.0  # seconds
_START = attrgetter("start")

type Result = Alignment | LexalignError


def beside_others(
    turns: Sequence[Utterance],
    clips: Sequence[Clip],
    alone: Sequence[Result],
    align: Callable[[str, Iterable[Clip]], Mapping[Clip, Result]],
) -> list[Result]:
    """One recording's results, with the turns that others speak in aligned again. `align` takes a speaker's clips."""
    results = list(alone)
    for tier, speaker, channel in dict.fromkeys((turn.tier, turn.speaker, turn.channel) for turn in turns):
        rivals = (own for turn, own in zip(turns, alone, strict=True) if turn.tier != tier and turn.channel == channel)
        others = sorted((word for own in rivals if isinstance(own, Alignment) for word in own.words), key=_START)
        again = {
            at: replace(clip, overlaps=found)
            for at, (turn, clip, own) in enumerate(zip(turns, clips, alone, strict=True))
            if turn.tier == tier and isinstance(own, Alignment) and (found := tuple(_overlaps(own, clip, others)))
        }
        if again:
            aligned = align(speaker, again.values())
            for at, clip in again.items():
                results[at] = aligned[clip]
    return results


def discounted(
    parts: Iterable[Emissions], others: Sequence[Overlap], start: float, step: float, phones: Phones
) -> Iterator[Emissions]:
    """The parts of a clip whose first frame is at `start`."""
    for part in parts:
        scores, margin = part.scores.copy() if others else part.scores, -part.scores[0, -1]
        for other in others:
            reach = 0 if other.hides else _MARGIN
            first, last = (max(0, round((time - start) / step)) for time in (other.start - reach, other.end + reach))
            frames, pauses = scores[first:last, :-1], phones.silences
            if other.hides:
                frames[:] = _TEMPER * np.maximum(part.scores[first:last, :-1], -_WORST * margin) - _LOSS * margin
            frames[:, pauses] = -_PAUSE * margin if other.hides else np.maximum(frames[:, pauses], -margin)
        start += len(scores) * step
        yield part._replace(scores=scores)


def _overlaps(own: Alignment, clip: Clip, others: Sequence[Word]) -> Iterator[Overlap]:
    first, last = (bisect(others, time, key=_START) for time in (clip.start - _LONGEST_WORD, clip.end))
    for word in others[first:last]:
        if word.end > clip.start:
            middle = (word.start + word.end) / 2
            at = bisect(own.words, middle, key=_START)
            rival = _fit(own.words[at - 1]) if at and middle < own.words[at - 1].end else 0
            yield Overlap(word.start, word.end, _fit(word) >= max(_CLEAR, rival - _SLACK))


def _fit(word: Word) -> float:
    return sum(phone.confidence * (phone.end - phone.start) for phone in word.phones) / (word.end - word.start)
