"""Audio with the class of each moment, which is what a network learns from; and shards of it on disk."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.arrays import Floats, Ints
from align.training.store import save_arrays, saved_arrays

IGNORED = -1  # the class of what teaches nothing
_LONGEST = 400_000  # samples of one example
_FULL_SCALE = 32767

type Places = NDArray[np.int64]  # in samples


class Example(NamedTuple):
    samples: Floats
    changes: Places  # where each class starts; the first is at 0 or before
    classes: Ints
    breaks: Places  # where it can be cut, such as between words

    @classmethod
    def of(cls, samples: Floats, only: int) -> Example:
        return cls(samples, np.zeros(1, np.int64), np.array([only], np.int32), np.zeros(0, np.int64))

    def at(self, places: np.ndarray) -> Ints:
        return self.classes[np.searchsorted(self.changes, places, "right") - 1]

    def part(self, first: int, last: int) -> Example:
        kept = slice(np.searchsorted(self.changes, first, "right") - 1, np.searchsorted(self.changes, last))
        changes, breaks = (
            np.maximum(self.changes[kept], first),
            self.breaks[(first < self.breaks) & (self.breaks < last)],
        )
        return Example(self.samples[first:last], changes - first, self.classes[kept], breaks - first)

    def runs(self, wanted: Sequence[int]) -> Places:
        """[run, 2]: where each stretch of one of these classes starts and ends."""
        return np.column_stack([self.changes, [*self.changes[1:], len(self.samples)]])[np.isin(self.classes, wanted)]


def joined(parts: Sequence[Example]) -> Example:
    starts = np.cumsum([0, *(len(part.samples) for part in parts[:-1])])
    return Example(
        np.concatenate([part.samples for part in parts]),
        np.concatenate([part.changes + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.classes for part in parts]),
        np.concatenate([part.breaks + start for part, start in zip(parts, starts, strict=True)]),
    )


def write_shard(path: Path, examples: Iterable[Example]) -> None:
    """Long examples are stored in parts."""
    parts = [
        example.part(*span)
        for example in examples
        for span in pairwise(np.linspace(0, len(example.samples), len(example.samples) // _LONGEST + 2, dtype=int))
    ]
    samples, *rest = (
        np.concatenate(own) for own in zip(Example.of(np.zeros(0, np.float32), IGNORED), *parts, strict=True)
    )
    starts = np.cumsum([(0, 1, 1, 0), *(tuple(own.size for own in part) for part in parts)], axis=0)
    save_arrays(path, [starts, (samples.clip(-1, 1) * _FULL_SCALE).astype(np.int16), *rest])


def read_shard(path: Path) -> list[Example]:
    starts, samples, *rest = saved_arrays(path)
    fields = samples * np.float32(1 / _FULL_SCALE), *rest
    return [Example(*map(lambda own, a, b: own[a:b], fields, *span)) for span in pairwise(starts)]
