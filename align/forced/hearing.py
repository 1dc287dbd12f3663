"""Audio to be aligned, and the same audio once it is scored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.acoustics.scoring import Scorer
from align.arrays import Floats
from align.audio.samples import Audio, audio_info, from_array, read_blocks
from align.audio.sources import holds_parameters
from align.features.filterbank import filterbank
from align.features.front_end import source_info
from align.features.settings import Features
from align.formats.utterances import Utterance
from align.kernels import on_cpu
from phonesets.errors import LexalignError

_STRETCH = 984  # frames of a long recording that are normalised together...
_OVERLAP = 20  # ...with this many more on each side, which nearly fills two of the scorer's blocks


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

    @classmethod
    def given(cls, audio: Audio, rate: float | None, features: Features, text: str = "") -> Clip:
        """From a caller's path, or array of samples at `rate`."""
        if isinstance(audio, str | PathLike):
            return cls.of(Path(audio), Utterance(text, ""), source_info(Path(audio), features).duration)
        samples = from_array(audio, rate, features.rate)
        assert rate, "`from_array` refuses samples without one"
        return cls(text, lambda _: [samples], 0.0, max(np.shape(audio)) / rate)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def whole(self, rate: int) -> Floats:
        blocks = list(self.blocks(rate))
        if sum(map(len, blocks)) < rate // 20:
            raise LexalignError("the audio is too short to hold any speech")
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def batch_seconds() -> float:
    """How much audio to score and search at once: what stays in a CPU's cache, or what fills a GPU."""
    return 120.0 if on_cpu() else 600.0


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


class Heard(NamedTuple):
    bank: Floats  # [frame, channel]
    scores: Floats  # see `Scores.relative`
    best: Floats  # by frame: the log-likelihood that `scores` is relative to

    def part(self, first: int, last: int | None) -> Heard:
        return Heard(*(values[first:last] for values in self))


def hear(banks: Sequence[Floats], scorer: Scorer) -> list[Heard]:
    return [Heard(bank, *own) for bank, own in zip(banks, scorer(banks), strict=True)] if banks else []


def hear_stretches(blocks: Iterable[Floats], features: Features, scorer: Scorer) -> Iterator[Heard]:
    """A recording of any length, a stretch at a time, so that normalisation follows changes of voice and room."""
    hop, waiting, lead = features.hop, np.zeros(0, np.float32), 0
    for block in blocks:
        waiting = np.concatenate([waiting, block]) if len(waiting) else block
        # Half a stretch is held back, so that the last one is never too short to normalise.
        while len(waiting) >= (lead + _STRETCH + _STRETCH // 2) * hop:
            [heard] = hear([filterbank(waiting[: (lead + _STRETCH + _OVERLAP) * hop], features)], scorer)
            yield heard.part(lead, lead + _STRETCH)
            waiting, lead = waiting[(lead + _STRETCH - _OVERLAP) * hop :], _OVERLAP
    yield hear([filterbank(waiting, features)], scorer)[0].part(lead, None)


def hear_bank(bank: Floats, scorer: Scorer) -> Iterator[Heard]:
    """A filterbank that is normalised already, a stretch at a time."""
    for at in range(0, len(bank), _STRETCH):
        lead = min(at, _OVERLAP)
        own = bank[at - lead : at + _STRETCH + _OVERLAP]
        yield hear([own], scorer)[0].part(lead, lead + _STRETCH)
