"""Some of a script, aligned with the audio that it accounts for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.emissions import Emissions
from align.forced.decoder import Decoded
from align.forced.graph import Phones
from align.forced.pronunciations import Script
from lexicon.text.tokens import Token

_EDGE_PAUSE = 5.0  # for each frame of the shortest pause


class WordFits(NamedTuple):
    """By token of a script."""

    frames: NDArray[np.float64]  # in its phones; 0 if it is not spoken, or is any sound
    loss: NDArray[np.float64]  # for each of those frames, against the best state, where garbage loses 1


class Passage(NamedTuple):
    emissions: Emissions
    script: Script
    decoded: Decoded
    start: float
    accent: str

    @property
    def tokens(self) -> list[Token]:
        return self.script.tokens

    @property
    def margin(self) -> float:
        """What garbage loses on each frame."""
        return -float(self.emissions.scores[0, -1])

    def word_fits(self, phones: Phones) -> WordFits:
        decoded, count = self.decoded, len(self.tokens)
        own = (decoded.token >= 0) & (decoded.phone != phones.garbage) & (decoded.phone != phones.silence)
        frames, fits = (np.bincount(decoded.token[own], of[own], count) for of in (decoded.lengths, decoded.fits))
        return WordFits(frames, fits / (np.maximum(frames, 1) * -self.margin))

    def unspoken(self) -> int:
        """How many of its tokens have no place."""
        return len(self.tokens) - len(set(self.decoded.token.tolist()) - {-1})

    def departs(self, phones: Phones) -> bool:
        """Whether it has speech that the script lacks, or leaves any of the script out."""
        return bool(self.unspoken() or self.decoded.stray(phones).any())


def between_pauses(emissions: Emissions, phones: Phones) -> Emissions:
    """Favour a pause at each end of a clip, in place, or a stop's closure or a fading sound may swallow it."""
    pauses = phones.silences
    emissions.scores[: len(pauses), pauses] += _EDGE_PAUSE
    emissions.scores[-len(pauses) :, pauses] += _EDGE_PAUSE
    return emissions


def merged(passages: Sequence[Passage]) -> Passage:
    """One from several that follow each other."""
    if len(passages) == 1:
        return passages[0]
    script, parts = Script([], []), []
    for own in passages:
        parts.append(own.decoded.renumbered(len(script.tokens)))
        script.tokens.extend(own.script.tokens)
        script.readings.extend(own.script.readings)
    emissions = Emissions(*map(np.concatenate, zip(*(own.emissions for own in passages), strict=True)))
    return Passage(emissions, script, Decoded.end_to_end(parts), passages[0].start, passages[-1].accent)
