"""How sure an alignment is, from 0 to 1, on one scale for every recording."""

import numpy as np
from numpy.typing import NDArray

from align.alignment import Alignment
from align.search.graph import Floats

DOUBTFUL_BELOW = 0.5

_TYPICAL_WORD = 0.3  # seconds
_MUCH_UNTRANSCRIBED = 1.0  # seconds
_MANY_UNSPOKEN = 3


def phone_confidence(mean_scores: Floats, garbage_score: float) -> NDArray[np.float64]:
    """1 where a phone's states are the best in every frame, and one half where garbage would fit as well."""
    return 1 / (1 + (mean_scores.astype(np.float64) / garbage_score) ** 2)


def recording_confidence(alignment: Alignment) -> float:
    """The mean over speech, in which what the transcript lacks, and what nobody says, count as nothing."""
    spoken = sum(word.end - word.start for word in alignment.words)
    sure = sum((word.end - word.start) * word.confidence for word in alignment.words)
    missed = sum(gap.end - gap.start for gap in alignment.untranscribed) + _TYPICAL_WORD * len(alignment.unspoken)
    return round(sure / (spoken + missed), 3) if spoken else 0.0


def doubts(alignment: Alignment) -> list[str]:
    """Why someone should look at an alignment, if they should."""
    reasons = []
    if alignment.confidence < DOUBTFUL_BELOW:
        reasons.append("the transcript does not fit the audio")
    if len(alignment.unspoken) >= _MANY_UNSPOKEN:
        reasons.append(
            f"{len(alignment.unspoken)} words are not spoken, the first at {alignment.unspoken[0].time:.1f} s"
        )
    if (seconds := sum(gap.end - gap.start for gap in alignment.untranscribed)) >= _MUCH_UNTRANSCRIBED:
        reasons.append(
            f"{seconds:.1f} s of speech is not in the transcript, from {alignment.untranscribed[0][0]:.1f} s"
        )
    return reasons
