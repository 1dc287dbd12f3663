"""How sure an alignment is, from 0 to 1, on one scale for every recording."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from align.alignment import Alignment

if TYPE_CHECKING:  # reports use this module, and have no use for JAX
    from align.forced.passage import WordFits

DOUBTFUL_BELOW = 0.5

_TYPICAL_WORD = 0.3  # seconds
_MUCH_UNTRANSCRIBED = 1.0  # seconds
_MANY_UNSPOKEN = 3
_SHARE = 0.005
_SPREAD = 0.07
_MISMATCH, _MISMATCH_BASE, _MISMATCH_FRAMES = 2.0, 0.5, 5.0

type Values = NDArray[np.float64]


def phone_confidence(mean_scores: Values, garbage_score: float) -> Values:
    """1 where a phone's states are the best in every frame, and one half where garbage would fit as well."""
    return 1 / (1 + (mean_scores / garbage_score) ** 2)


def word_confidence(loss: Values, start_spread: Values, end_spread: Values) -> Values:
    """About the chance that both its times are within 100 ms. The spreads are its boundaries', in seconds."""
    return 1 / (1 + loss**2 + (start_spread**2 + end_spread**2) / _SPREAD**2)


def is_mismatch(fits: WordFits, standard: float) -> NDArray[np.bool_]:
    """By token: whether it fits so much worse than its speaker's other words that it seems to be another."""
    return (fits.loss - _MISMATCH * standard - _MISMATCH_BASE) * fits.frames > _MISMATCH_FRAMES


def recording_confidence(*speakers: Alignment) -> float:
    """The mean over speech, in which what the transcript lacks, and what nobody says, count as nothing."""
    words = [word for own in speakers for word in own.words]
    spoken = sum(word.end - word.start for word in words)
    sure = sum((word.end - word.start) * word.confidence for word in words)
    missed = sum(gap.end - gap.start for own in speakers for gap in own.untranscribed)
    missed += _TYPICAL_WORD * sum(len(own.unspoken) for own in speakers)
    return round(sure / (spoken + missed), 3) if spoken else 0.0


def doubts(*speakers: Alignment) -> list[str]:
    """Why someone should look at a recording, if they should."""
    reasons = []
    if recording_confidence(*speakers) < DOUBTFUL_BELOW:
        reasons.append("the transcript does not fit the audio")
    # Hours of speech gather a few stray breaths and slips, so what counts is much at once, or a share of the whole.
    times = Counter(word.time for own in speakers for word in own.unspoken)
    many = max(_MANY_UNSPOKEN, _SHARE * sum(len(own.words) for own in speakers))
    if times and (max(times.values()) >= _MANY_UNSPOKEN or times.total() >= many):
        reasons.append(f"{times.total()} words are not spoken, most of all at {times.most_common(1)[0][0]:.1f} s")
    if gaps := [gap for own in speakers for gap in own.untranscribed]:
        longest, seconds = max(gaps, key=lambda gap: gap.end - gap.start), sum(gap.end - gap.start for gap in gaps)
        much = max(_MUCH_UNTRANSCRIBED, _SHARE * speakers[0].duration)
        if longest.end - longest.start >= _MUCH_UNTRANSCRIBED or seconds >= much:
            reasons.append(f"{seconds:.1f} s of speech is not in the transcript, most of all at {longest.start:.1f} s")
    return reasons
