"""From audio of any length to what a search finds in its scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from align.acoustics.emissions import ahead, batch_seconds, model_input, score_banks, score_stretches
from align.acoustics.model import Model
from align.acoustics.scoring import Scorer
from align.arrays import Floats
from align.audio.clip import Clip, in_batches
from align.audio.samples import Audio
from align.features.filterbank import filterbank
from align.features.front_end import LONGEST_WHOLE, open_clip, speaker_voice
from phonesets.errors import LexalignError

_FLAT = 1e-3  # a filterbank that varies less is of digital silence


class Decoder[Item](ABC):
    """It can be sent to a worker."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.pools_voice = not model.whole_words  # those are trained on single words, each normalised alone

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_scorer"}

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.model)

    @abstractmethod
    def follow(self, stretches: Iterable[Floats], duration: float) -> Iterable[Item]:
        """Search the scores of one clip, which come in parts."""

    def side_by_side(self, scores: Sequence[Floats], durations: Sequence[float]) -> list[list[Item] | LexalignError]:
        """Search several short clips."""
        return [list(self.follow([own], duration)) for own, duration in zip(scores, durations, strict=True)]

    def open(self, audio: Audio, rate: float | None = None) -> Clip:
        """A file, or an array of samples at `rate`."""
        return open_clip(audio, rate, self.model.features)

    def decode(self, clip: Clip) -> list[Item]:
        if isinstance(result := self.decode_clips([clip])[clip], LexalignError):
            raise result
        return result

    def decode_clips(
        self, clips: Sequence[Clip], probes: Iterable[Clip] = ()
    ) -> dict[Clip, list[Item] | LexalignError]:
        """One speaker's, each failing alone. One too short to show the voice is normalised by that of `probes`."""
        voice = speaker_voice(clips, probes, self.model.features) if self.pools_voice else None
        results: dict[Clip, list[Item] | LexalignError] = {}
        for batch in in_batches(clips, batch_seconds()):
            short: dict[Clip, Floats] = {}
            for clip in batch:
                try:
                    if clip.seconds <= LONGEST_WHOLE:
                        [short[clip]] = map(self._audible, model_input(clip, self.model, voice))
                    else:
                        stretches = ahead(
                            score_stretches(map(self._audible, model_input(clip, self.model)), self._scorer)
                        )
                        results[clip] = list(self.follow((own.scores for own in stretches), clip.end))
                except LexalignError as error:
                    results[clip] = error
            scores = [own.scores for own in score_banks(list(short.values()), self._scorer)]
            results.update(zip(short, self.side_by_side(scores, [clip.end for clip in short]), strict=True))
        return results

    def _audible(self, bank: Floats) -> Floats:
        """Once normalised, nothing but zeros looks to a network like a steady vowel, so a hiss takes its place."""
        if not self.model.network or np.ptp(bank, axis=0).max() > _FLAT:
            return bank
        hiss = np.random.default_rng(0).standard_normal(len(bank) * self.model.features.hop, np.float32)
        return filterbank(hiss / 1000, self.model.features)
