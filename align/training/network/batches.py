"""Shuffled batches of degraded speech with its targets."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from align.acoustics.network import CONTEXT
from align.arrays import Floats, Ints
from align.features.filterbank import filterbank
from align.features.settings import Features
from align.training.network.degrading import Degrader
from align.training.network.targets import IGNORED, Example, read_shard

_PIECE, _PIECES = 128, 24  # frames in a piece, and pieces in a batch
_SHARDS_TOGETHER = 12
_SPEEDS = (0.88, 0.92, 0.96, 1.0, 1.0, 1.0, 1.04, 1.08, 1.12, 1.16)

Batches = tuple[Floats, Ints]  # [batch, piece, frame with context, channel] and [batch, piece, frame]


def epoch(
    shards: Sequence[Path], features: Features, silence: int, random: Generator
) -> Iterator[tuple[tuple[float, float], Batches]]:
    """A few shards at a time, so that memory does not grow with the corpus; each with its span of the epoch."""
    degrade = None
    groups = np.array_split(random.permutation(len(shards)), -(-len(shards) // _SHARDS_TOGETHER))
    for number, group in enumerate(groups):
        banks, targets = [], []
        for index in group:
            examples = list(read_shard(shards[index], features.rate))
            for example in examples:
                degrade = degrade or Degrader([own.samples for own in examples], features.rate, random)
                bank, columns = _varied(example, features, degrade, silence, random)
                banks.append(np.pad(bank, ((CONTEXT, CONTEXT), (0, 0)), "edge"))
                targets.append(np.pad(columns, CONTEXT, constant_values=IGNORED))
        if banks:
            bank, columns = np.concatenate(banks), np.concatenate(targets)
            starts = random.permutation(np.arange(0, len(bank), _PIECE))
            starts = np.resize(starts, (-(-len(starts) // _PIECES), _PIECES, 1))
            frames = (starts + np.arange(-CONTEXT, _PIECE + CONTEXT)) % len(bank)
            yield (
                (number / len(groups), (number + 1) / len(groups)),
                (bank[frames], columns[frames[..., CONTEXT:-CONTEXT]]),
            )


def _varied(
    example: Example, features: Features, degrade: Degrader, silence: int, random: Generator
) -> tuple[Floats, Ints]:
    """The example at another speed and place on the frame grid, perhaps with a long silence, and degraded."""
    rate, speed = features.rate, random.choice(_SPEEDS)
    speech = example.samples if speed == 1 else soxr.resample(example.samples, rate * speed, rate, "MQ")
    lead, tail = (random.integers(rate if random.random() < 0.1 else features.hop) for _ in range(2))
    samples = degrade(np.pad(speech, (lead, tail)))
    if random.random() < 0.12:  # music or noise before or after, which also upsets the normalisation
        other = degrade.interlude(int(rate * random.uniform(1, 6))) * speech.std() * 10 ** random.uniform(-0.7, 0.4)
        first = random.random() < 0.5
        samples, lead = np.concatenate([other, samples] if first else [samples, other]), lead + first * len(other)
    elif random.random() < 0.03:
        bank = filterbank(degrade.interlude(len(samples)), features)
        return bank, np.full(len(bank), silence, np.int32)
    bank = filterbank(samples, features)
    centres = (np.arange(len(bank)) + 0.5) * features.hop - lead
    columns = example.columns[np.searchsorted(example.changes, centres * speed / rate, "right") - 1]
    # What normalisation takes out depends on what is said, so the network must not lean on it.
    bank += np.interp(np.linspace(0, 4, bank.shape[1]), np.arange(5), random.normal(0, 0.25, 5) + random.normal(0, 0.3))
    return bank, np.where((centres < 0) | (centres >= len(speech)), silence, columns).astype(np.int32)
