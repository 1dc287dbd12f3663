"""Some audio with its text, ready to be read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from align.alignment import Utterance
from align.arrays import Floats
from align.audio.samples import audio_info, read_blocks
from align.audio.sources import holds_parameters
from phonesets.errors import LexalignError


@dataclass(frozen=True, eq=False)
class Clip:
    """Text, and audio that has not been read yet."""

    text: str
    blocks: Callable[[int], Iterable[Floats]]  # its samples at a given rate
    start: float
    end: float
    stored: Path | None = None  # an HTK parameter file, in place of audio

    @classmethod
    def of(cls, audio: Path, utterance: Utterance, duration: float | None = None) -> Clip:
        duration = audio_info(audio).duration if duration is None else duration
        blocks = partial(read_blocks, audio, start=utterance.start, end=utterance.end, channel=utterance.channel)
        stored = audio if holds_parameters(audio) else None
        return cls(utterance.text, blocks, utterance.start, min(duration, utterance.end or duration), stored)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def whole(self, rate: int) -> Floats:
        blocks = list(self.blocks(rate))
        if sum(map(len, blocks)) < rate // 20:
            raise LexalignError("the audio is too short to hold any speech")
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def in_batches[Item](
    items: Iterable[Item], seconds: float, length: Callable[[Item], float] = attrgetter("seconds")
) -> Iterator[list[Item]]:
    """Runs of clips, or of other items with a `length`, that last just over `seconds`."""
    batch, total = [], 0.0
    for item in items:
        batch.append(item)
        total += length(item)
        if total >= seconds:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
