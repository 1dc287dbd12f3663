"""How sure an alignment is, from 0 to 1, on one scale for every recording."""

from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from align.alignment import Alignment

if TYPE_CHECKING:  # reports use this module, and have no use for JAX
    from align.forced.passage import WordFits

DOUBTFUL_BELOW = 0.5
# Losses, in garbage margins: the usual standard of a speaker, and a mean that hardly any speaker's own words reach.
USUAL_LOSS, ANOTHER_TEXT = 0.16, 0.6

_TYPICAL_WORD = 0.3  # seconds
_MUCH_UNTRANSCRIBED = 1.0  # seconds
_MANY_UNSPOKEN = 3
_SHARE = 0.005
_POOR_TIMES = 0.04  # seconds: the mean uncertainty of a recording's words
_MISFIT, _MANY_MISFITS = 0.3, 3  # a confidence, and how many words in a row below it
_MANY_MISMATCHED, _MISMATCHED_SHARE = 2, 0.12

# A logistic model of errors, fitted on four TIMIT speakers in noise, far away, and beside another talker.
_EVEN_SPREAD, _SPREAD_POWER, _LOSS_WEIGHT = 0.075, 3.5, 0.9
_REACH, _TEXT_POWER = 3, 14
_FEWEST_FRAMES = 70  # less speech than this is too little to show that the text is wrong
_NEIGHBOURS = np.ones(2 * _REACH + 1)
_MISMATCH_STANDARDS, _MISMATCH_LOSS, _MISMATCH_FRAMES = 2.0, 0.4, 4.0

type Values = NDArray[np.float64]


def phone_confidence(mean_scores: Values, garbage_score: float) -> Values:
    """1 where a phone's states are the best in every frame, and one half where garbage would fit as well."""
    return 1 / (1 + (mean_scores / garbage_score) ** 2)


def word_confidence(fits: WordFits, spreads: Values, scale: float) -> Values:
    """By token: about the chance that it is the word said there, and that both its times are within 100 ms.

    `spreads` has the larger uncertainty of its two times. `scale` is how much further than a network's the model's
    scores spread. One word may fit badly by chance, but not together with its neighbours.
    """
    odds = (spreads / _EVEN_SPREAD) ** _SPREAD_POWER * np.exp(_LOSS_WEIGHT * np.minimum(fits.loss / scale, 3))
    frames, lost = (np.convolve(own, _NEIGHBOURS)[_REACH:-_REACH] for own in (fits.frames, fits.frames * fits.loss))
    lacking = np.maximum(_FEWEST_FRAMES - frames, 0)
    around = np.where(fits.frames > 0, (lost / scale + lacking * USUAL_LOSS) / (frames + lacking), ANOTHER_TEXT)
    return 1 / (1 + odds) / (1 + (around / ANOTHER_TEXT) ** _TEXT_POWER)


def is_mismatch(fits: WordFits, standard: float, scale: float) -> NDArray[np.bool_]:
    """By token: whether it fits so much worse than its speaker's other words that it seems to be another."""
    return (
        fits.loss - _MISMATCH_STANDARDS * max(standard, USUAL_LOSS * scale) - _MISMATCH_LOSS * scale
    ) * fits.frames > _MISMATCH_FRAMES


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
    reasons, words = [], [word for own in speakers for word in own.words]
    runs = (list(run) for poor, run in groupby(words, lambda word: word.confidence < _MISFIT) if poor)
    if recording_confidence(*speakers) < DOUBTFUL_BELOW:
        reasons.append("the transcript does not fit the audio")
    elif len(run := max(runs, key=len, default=[])) >= _MANY_MISFITS:
        reasons.append(f"{len(run)} words in a row do not fit the audio, from {run[0].start:.1f} s")
    spread = sum(word.start_uncertainty + word.end_uncertainty for word in words) / (2 * len(words) or 1)
    if spread > _POOR_TIMES and not reasons:
        reasons.append(f"the words' times are uncertain, by {1000 * spread:.0f} ms on average")
    odd = sorted((word for own in speakers for word in own.mismatched), key=lambda word: word.time)
    if len(odd) >= max(_MANY_MISMATCHED, _MISMATCHED_SHARE * len(words)):
        reasons.append(f"{len(odd)} words seem to be others than those spoken, first at {odd[0].time:.1f} s")
    # Hours of speech gather a few stray breaths and slips, so what counts is much at once, or a share of the whole.
    times = Counter(word.time for own in speakers for word in own.unspoken)
    many = max(_MANY_UNSPOKEN, _SHARE * len(words))
    if times and (max(times.values()) >= _MANY_UNSPOKEN or times.total() >= many):
        reasons.append(f"{times.total()} words are not spoken, most of all at {times.most_common(1)[0][0]:.1f} s")
    if gaps := [gap for own in speakers for gap in own.untranscribed]:
        longest, seconds = max(gaps, key=lambda gap: gap.end - gap.start), sum(gap.end - gap.start for gap in gaps)
        much = max(_MUCH_UNTRANSCRIBED, _SHARE * speakers[0].duration)
        if longest.end - longest.start >= _MUCH_UNTRANSCRIBED or seconds >= much:
            reasons.append(f"{seconds:.1f} s of speech is not in the transcript, most of all at {longest.start:.1f} s")
    return reasons
