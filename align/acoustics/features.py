"""From samples to a log mel filterbank, and from that to cepstra."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from align.search.graph import Floats

_LEVEL_FRAMES = 20  # a click is shorter than this, so it does not set the level
_FLOOR = 10**-5.5  # of the level: digital silence then looks like a quiet room
_SPEECH = 10**-2.5  # of the level: quieter frames count little towards the mean


class Features(NamedTuple):
    """How a model hears. Frame k is centred on the middle of samples k * hop to (k + 1) * hop."""

    rate: int = 16000
    hop: int = 160
    window: int = 240
    preemphasis: float = 0.97
    channels: int = 32
    low: float = 60.0
    high: float = 7600.0
    cepstra: int = 13
    delta_window: int = 1

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.hop / self.rate


def spectra(frames: Floats, size: int) -> Floats:
    """The power spectrum along the last axis."""
    parts = scipy.fft.rfft(frames, size).view(np.float32)
    parts *= parts
    return parts[..., ::2] + parts[..., 1::2]


@cache
def mel_weights(rate: int, size: int, channels: int, low: float, high: float) -> Floats:
    """[bin, channel]: triangles evenly spaced in mels."""
    bins = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    edges, width = np.linspace(np.log1p(low / 700), np.log1p(high / 700), channels + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / width).astype(np.float32)


def emphasised(samples: Floats, coefficient: float, margin: int) -> Floats:
    """Pre-emphasised samples, with `margin` mirrored ones at each end."""
    padded = np.pad(samples, (margin + 1, margin), "reflect")
    return padded[1:] - np.float32(coefficient) * padded[:-1]


def filterbank(samples: Floats, settings: Features) -> Floats:
    """[frame, channel], with the level and the long-term spectrum of the speech taken out."""
    count = max(1, round(len(samples) / settings.hop))
    signal = emphasised(samples, settings.preemphasis, settings.window)[(settings.window + settings.hop) // 2 :]
    size = 1 << (settings.window - 1).bit_length()
    frames = np.zeros((count, size), np.float32)
    windows = sliding_window_view(signal, settings.window)[:: settings.hop][:count]
    np.multiply(windows, np.hamming(settings.window).astype(np.float32), out=frames[: len(windows), : settings.window])
    energies = spectra(frames, size) @ mel_weights(settings.rate, size, settings.channels, settings.low, settings.high)
    return _normalised(energies)


def _normalised(energies: Floats) -> Floats:
    power = energies.mean(axis=1)
    level = float(np.convolve(power, np.ones(_LEVEL_FRAMES)).max()) / _LEVEL_FRAMES + 1e-20
    logs = np.log(energies + np.float32(level * _FLOOR))
    weights = power / (power + np.float32(level * _SPEECH)) + np.float32(1e-9)
    return logs - weights @ logs / weights.sum()


def cepstra(bank: Floats, settings: Features) -> Floats:
    """[frame, 3 * cepstra]: mel cepstra with their first and second differences."""
    statics = scipy.fft.dct(bank, norm="ortho")[:, : settings.cepstra]
    deltas = _deltas(statics, settings.delta_window)
    return np.hstack([statics, deltas, _deltas(deltas, settings.delta_window)])


def _deltas(values: Floats, reach: int) -> Floats:
    padded, lags = np.pad(values, ((reach, reach), (0, 0)), "edge"), range(-reach, reach + 1)
    slope = sum(lag * padded[reach + lag :][: len(values)] for lag in lags if lag)
    return np.asarray(slope) / np.float32(sum(lag * lag for lag in lags))
