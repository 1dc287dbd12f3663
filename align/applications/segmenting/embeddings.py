"""Speaker embeddings: a vector for each frame, whose mean over some speech tells one voice from another.

A frame's cepstra are compared with the nearest of a few typical sounds, and the differences are projected by linear
discriminant analysis.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.arrays import Floats
from align.audio.clip import Clip
from align.features.cepstra import cepstra
from align.features.front_end import filterbanks
from align.features.settings import Features
from phonesets.errors import LexalignError

BUILT_IN = Path(__file__).with_name("speakers.npz")
VERSION = 1

# HTK's kind keeps the long-term spectrum, which our own features take out, and which says much about who speaks.
FEATURES = Features(hop=320, window=480, channels=64, cepstra=24, kind="MFCC", lifter=0)
WINDOW = 1.5  # seconds of speech for which the projection is made

_SOFTNESS = 4.0


class Embedder(NamedTuple):
    scale: Floats  # by cepstrum
    centres: Floats  # [sound, cepstrum], scaled
    projection: Floats  # [sound * (cepstrum + 1), dimension]
    origin: Floats  # by dimension: the mean of all voices
    cohort: Floats  # [voice, dimension]: the mean embeddings of those that it was trained on

    def statistics(self, frames: Floats) -> Floats:
        """[frame, sound * (cepstrum + 1)]: each sound's share of the frame, and the frame's weighted offset from it."""
        scaled = frames * self.scale
        nearness = (2 * scaled @ self.centres.T - (self.centres**2).sum(axis=1)) / np.float32(_SOFTNESS)
        shares = np.exp(nearness - nearness.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        offsets = np.pad(scaled, ((0, 0), (0, 1)), constant_values=1)[:, None] - np.pad(self.centres, ((0, 0), (0, 1)))
        offsets *= shares[:, :, None]
        return offsets.reshape(len(frames), -1)

    def embed(self, clip: Clip, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For spans that are in order: the sum of each one's embeddings, and its length, both in windows."""
        sums, lengths, done = np.zeros((len(starts), len(self.origin))), np.zeros(len(starts)), 0
        for bank in filterbanks(clip, FEATURES):
            times = clip.start + (done + 0.5 + np.arange(len(bank))) * FEATURES.step
            spans = starts.searchsorted(times, "right") - 1
            if (inside := (spans >= 0) & (times < ends[spans])).any():
                np.add.at(
                    sums,
                    spans[inside],
                    self.statistics(cepstra(bank[inside], FEATURES)) @ self.projection - self.origin,
                )
                np.add.at(lengths, spans[inside], 1)
            done += len(bank)
        return sums * (FEATURES.step / WINDOW), lengths * (FEATURES.step / WINDOW)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, version=VERSION, **self._asdict())


@cache
def load_embedder(path: Path = BUILT_IN) -> Embedder:
    with np.load(path) as arrays:
        if arrays["version"] != VERSION:
            raise LexalignError("another version of lexalign wrote this speaker model", path)
        return Embedder(*(arrays[name] for name in Embedder._fields))
