"""Choosing, by the audio, between the American and the British dictionary.

A better fit of the British one is not enough. Some Americans drop their r's, and an echo or a telephone hides anyone's.
The rounded vowel of LOT survives those, so it must speak for a British accent too.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from align.arrays import Floats
from align.forced.decoder import Decoded
from align.forced.graph import Phones

PROBE_SECONDS, _PROBE_ROUNDS = 15.0, 10

_ONE_VOWEL = 15.0  # the most that one vowel counts for
_LOT_WEIGHT = 3.0
_REST_SHARE, _REST_MOST = 0.25, 30.0  # what all the other differences can add to it
_CLEAR = 20.0  # a lead that moves a speaker from the corpus's accent...
_ANOTHER_VOICE = 35.0  # ...one that moves a clip from its folder's...
_SETTLED = 100.0  # ...and one that more speech would hardly overturn


class Evidence(NamedTuple):
    """Log-likelihoods by which the British dictionary fits better."""

    overall: float = 0.0
    lot: float = 0.0  # in the vowels of LOT alone

    @property
    def lead(self) -> float:
        return min(self.overall, _LOT_WEIGHT * self.lot + min(_REST_SHARE * self.overall, _REST_MOST))

    @property
    def is_settled(self) -> bool:
        return abs(self.lead) >= _SETTLED


def evidence(scores: Floats, decoded: Mapping[str, Decoded], phones: Phones) -> Evidence:
    """From one clip's searches, by accent. There is none unless both were made."""
    if not ((us := decoded.get("us")) and (gb := decoded.get("gb"))):
        return Evidence()
    american = np.add.reduceat(scores[np.arange(len(us.columns)), us.columns], gb.edges[:-1])
    gains = (gb.fits - american)[gb.phone == phones.lot] / phones.cost_scale
    return Evidence((gb.score - us.score) / phones.cost_scale, float(gains.clip(-_ONE_VOWEL, _ONE_VOWEL).sum()))


def pooled(found: Iterable[Evidence]) -> Evidence:
    return Evidence(*map(sum, zip(*found, strict=True)))


def probed(rounds: Iterable[Iterable[Evidence]], accents: Sequence[str]) -> Evidence:
    """A speaker's, from as few of the lazy `rounds` of `PROBE_SECONDS` as will settle it."""
    total = Evidence()
    for found in islice(rounds, _PROBE_ROUNDS):
        total = pooled([total, *found])
        if total.is_settled or len(accents) == 1:
            break
    return total


def choose(accents: Sequence[str], speaker: Evidence, usual: Callable[[], str] | None = None) -> str:
    """The speaker's accent if it is clear. Otherwise the `usual` one, such as the corpus's, or else the first."""
    if len(accents) > 1 and abs(speaker.lead) >= _CLEAR:
        return "gb" if speaker.lead > 0 else "us"
    return usual() if usual and len(accents) > 1 else accents[0]


def of_clip(own: Evidence, usual: str) -> str:
    """Among many voices: its folder's accent, unless the clip is clearly against it."""
    return usual if abs(own.lead) < _ANOTHER_VOICE else "gb" if own.lead > 0 else "us"
