"""What can be told of a recording from its samples alone, a block at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.audio.samples import AudioInfo, audio_info, read_blocks

_STEP = 0.01  # seconds to a frame
_NOTHING = 1e-12  # a power below the last bit of 16-bit audio
_FULL_SCALE = 32767 / 32768
_FLAT_TOP = 8  # so many samples at a file's own extreme are no accident...
_COARSE = 0.002  # ...unless it is this quiet, and has few levels
_DEAD = 1e-4  # of the best channel's power
_STEADY, _LIVELY = 2.0, 30.0  # loud over quiet power: a channel with no speech, and one that clearly has some
_SMOOTHING = 8  # frames
_NOISE_SPAN = 3000  # frames over which the noise is taken to stay the same
_EDGE = 3  # frames
_OUTLINE = 80  # points


class Sound(NamedTuple):
    seconds: float
    rate: int
    channels: int
    level: float  # of the loud frames, in dB below full scale
    snr: float | None  # None if there is no sound at all
    clipped: int  # samples
    dead: list[int]  # channels, from 1, with nothing or only a steady noise where another has speech
    edges: list[float]  # the level at the very start and end, in dB from `level`
    outline: list[int]  # the loudness through time, from 0 to 9

    @property
    def density(self) -> float:
        return self.clipped / (self.seconds * self.rate * self.channels)


class Meter:
    """Watches audio as it is decoded for another purpose. `sound` is set once all of it has passed."""

    sound: Sound | None = None

    def __call__(self, blocks: Iterator[np.ndarray], info: AudioInfo) -> Iterator[np.ndarray]:
        size = min(round(info.rate * _STEP), info.frames)
        left, sums, squares, extremes = np.zeros((info.channels, 0), np.float32), [], [], []
        for block in blocks:
            rows = np.ascontiguousarray(block.T)
            extremes.append([_extremes(row) for row in rows])
            rows = np.hstack([left, rows]) if left.size else rows
            whole = rows.shape[1] // size * size
            frames, left = rows[:, :whole].reshape(len(rows), -1, size), rows[:, whole:].copy()
            sums.append(frames @ np.ones(size, np.float32))
            squares.append(np.vecdot(frames, frames))
            yield block
        means, powers = (np.hstack(parts).astype(float) / size for parts in (sums, squares))
        # The power about the file's DC offset; a frame that only holds one value has none.
        offset = means.mean(axis=1, keepdims=True)
        powers = np.where(powers - means**2 > 1e-5 * means**2, powers - 2 * offset * means + offset**2, 0)
        self.sound = _summary(powers, np.array(extremes), info)


def measure(path: Path) -> Sound:
    meter = Meter()
    for _ in read_blocks(path, audio_info(path).rate, channel=0, watch=meter):
        pass
    assert meter.sound
    return meter.sound


def _extremes(samples: np.ndarray) -> list[tuple[float, np.intp]]:
    """For each sign: the greatest magnitude, and how many samples reach it. Lossy codecs can pass full scale."""
    high, low = min(samples.max(), _FULL_SCALE), max(samples.min(), -_FULL_SCALE)
    return [(high, np.count_nonzero(samples >= high)), (-low, np.count_nonzero(samples <= low))]


def _clipped(extremes: np.ndarray) -> int:
    """Samples at full scale, or at a lower ceiling that many of them share. `extremes` is by block."""
    ceilings = extremes[..., 0].max(axis=0)
    counts = (extremes[..., 1] * (extremes[..., 0] == ceilings)).sum(axis=0)
    return int(counts[(ceilings >= _FULL_SCALE) | ((counts >= _FLAT_TOP) & (ceilings > _COARSE))].sum())


def _summary(powers: np.ndarray, extremes: np.ndarray, info: AudioInfo) -> Sound:
    """`powers` is [channel, frame], and `extremes` [block, channel, sign, 2]."""
    ordered = np.sort(powers, axis=1) + _NOTHING
    quiet = ordered[:, powers.shape[1] // 10]
    loud = ordered[:, -1 - min(powers.shape[1] // 20, 50)]  # a long recording may hold little speech
    dead = (loud < _DEAD * loud.max()) | ((loud < _STEADY * quiet) & (loud > _LIVELY * quiet).any())
    power, level = powers[~dead].mean(axis=0), loud[~dead].mean()
    edges = [round(_decibels((own.mean() + _NOTHING) / level), 1) for own in (power[:_EDGE], power[-_EDGE:])]
    peaks = np.maximum.reduceat(power, np.arange(_OUTLINE) * len(power) // _OUTLINE)
    outline = np.rint(9 * np.sqrt(peaks / (peaks.max() + _NOTHING))).astype(int).tolist()
    return Sound(
        seconds=info.duration,
        rate=info.rate,
        channels=info.channels,
        level=round(_decibels(level), 1),
        snr=_snr(power),
        clipped=_clipped(extremes[:, ~dead]),
        dead=(np.flatnonzero(dead) + 1).tolist(),
        edges=edges,
        outline=outline,
    )


def _snr(power: np.ndarray) -> float | None:
    """The power of the speech over that of the noise, both averaged over all but digital silence."""
    power = power[power > _NOTHING]
    if not len(power):
        return None
    width = min(_SMOOTHING, len(power) // 16 + 1)  # a short clip has short pauses
    smooth = np.convolve(power, np.full(width, 1 / width), "valid")
    noise = float(np.mean([_noise(part) for part in np.array_split(smooth, len(smooth) // _NOISE_SPAN + 1)]))
    return round(_decibels(max(power.mean() / noise - 1, 0.01)), 1)


def _noise(smooth: np.ndarray) -> float:
    """The mean of all that is near the quietest. The more the quietest tenth varies, the further the noise reaches."""
    ordered = np.sort(smooth)
    quietest = ordered[len(ordered) // 50]
    spread = min(ordered[len(ordered) // 10] / quietest, 1.5)
    return float(ordered[ordered <= 1.4 * spread**3 * quietest].mean())


def _decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio))
