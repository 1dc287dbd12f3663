"""From samples to a log mel filterbank, and from that to cepstra: lexalign's own, or as HTK computes them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from align.search.graph import Floats

_LEVEL_FRAMES = 20  # a click is shorter than this, so it does not set the level
_FLOOR = 10**-5.5  # of the level: digital silence then looks like a quiet room
_SPEECH = 10**-2.5  # of the level: quieter frames count little towards the mean
BLOCK = 320  # frames at a time, so that they stay in the processor's cache


class Features(NamedTuple):
    """How a model hears. Frame k is centred on the middle of samples k * hop to (k + 1) * hop."""

    rate: int = 16000
    hop: int = 160
    window: int = 240
    preemphasis: float = 0.97
    channels: int = 32
    low: float = 60.0
    high: float = 7600.0
    cepstra: int = 13  # for HTK, NUMCEPS: those after the zeroth
    delta_window: int = 1
    # The rest is for HTK's features, and has HTK's defaults.
    kind: str = ""  # its TARGETKIND, such as MFCC_0_D_A; empty for our own features
    acceleration_window: int = 2
    lifter: int = 22
    power: bool = False
    hamming: bool = True
    zero_mean: bool = False
    raw_energy: bool = True
    normalise_energy: bool = True
    energy_scale: float = 0.1
    silence_floor: float = 50.0

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.hop / self.rate

    @property
    def base(self) -> str:
        return self.kind.partition("_")[0]

    @property
    def qualifiers(self) -> list[str]:
        return self.kind.split("_")[1:]

    @property
    def statics(self) -> int:
        """How many features a frame has before any differences are added."""
        own = self.channels if self.base == "FBANK" else self.cepstra
        return own + sum(name in "0E" for name in self.qualifiers)

    @property
    def width(self) -> int:
        """How many features `cepstra` gives for a frame."""
        orders = sum(name in "DAT" for name in self.qualifiers) if self.kind else 2
        return self.statics * (1 + orders) - ("N" in self.qualifiers)


def spectra(frames: Floats, size: int) -> Floats:
    """The power spectrum along the last axis."""
    parts = _squared_parts(frames, size)
    return (parts[..., ::2] + parts[..., 1::2]) * np.float32(size)


def _squared_parts(frames: Floats, size: int) -> Floats:
    """The squares of each bin's real and imaginary parts, divided by `size`."""
    parts = np.fft.rfft(frames, size, norm="ortho").view(np.float32)  # with no `norm`, NumPy works in double precision
    parts *= parts
    return parts


@cache
def mel_weights(rate: float, size: int, channels: int, low: float, high: float) -> Floats:
    """[bin, channel]: triangles evenly spaced in mels."""
    bins = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    edges, width = np.linspace(np.log1p(low / 700), np.log1p(high / 700), channels + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / width).astype(np.float32)


def mirrored(samples: Floats, first: int, last: int) -> Floats:
    """Samples `first` to `last`, which may lie past either end."""
    if min(first, len(samples) - last) <= -len(samples) or first >= len(samples):
        reach = max(-first, last)
        return np.pad(samples, reach, "reflect")[first + reach : last + reach]
    inside = samples[max(first, 0) : last]
    if len(inside) == last - first:
        return np.ascontiguousarray(inside)
    return np.concatenate([samples[max(-first, 0) : 0 : -1], inside, samples[-2::-1][: max(last - len(samples), 0)]])


def emphasised(samples: Floats, coefficient: float, margin: int) -> Floats:
    """Pre-emphasised samples, with `margin` mirrored ones at each end."""
    return _emphasise(mirrored(samples, -margin - 1, len(samples) + margin), coefficient)


def _emphasise(samples: Floats, coefficient: float) -> Floats:
    result = samples[:-1] * np.float32(-coefficient)
    result += samples[1:]
    return result


def framed(signal: Floats, window: int, hop: int) -> Floats:
    """[frame, sample]: a view of each whole window of a contiguous signal."""
    count = max(0, (len(signal) - window) // hop + 1)
    return np.ndarray((count, window), signal.dtype, signal, strides=(hop * signal.itemsize, signal.itemsize))


def filterbank(samples: Floats, settings: Features) -> Floats:
    """[frame, channel], with the level and the long-term spectrum of the speech taken out.

    HTK's features keep their level, and have the energy as one more column if their kind asks for it.
    """
    hop, count = settings.hop, max(1, round(len(samples) / settings.hop))
    start = (hop - settings.window) // 2
    if settings.kind:
        from align.acoustics import htk_features

        signal = mirrored(samples, start, start + (count - 1) * hop + settings.window)
        return htk_features.log_bank(htk_features.without_digital_silence(signal), settings)
    taper, weights = _analysis(settings)
    energies = np.empty((count, settings.channels), np.float32)
    for at in range(0, count, BLOCK):
        own, first = energies[at : at + BLOCK], start + at * hop
        signal = _emphasise(
            mirrored(samples, first - 1, first + (len(own) - 1) * hop + len(taper)), settings.preemphasis
        )
        np.matmul(_squared_parts(framed(signal, len(taper), hop) * taper, len(taper)), weights, out=own)
    return _normalised(energies)


@cache
def _analysis(settings: Features) -> tuple[Floats, Floats]:
    """The window, with zeros up to the transform's size; and weights for each real and imaginary part squared."""
    size = 1 << (settings.window - 1).bit_length()
    taper = np.pad(np.hamming(settings.window), (0, size - settings.window)).astype(np.float32)
    weights = mel_weights(settings.rate, size, settings.channels, settings.low, settings.high)
    return taper, size * weights.repeat(2, axis=0)


def _normalised(energies: Floats) -> Floats:
    power = energies @ np.full(energies.shape[1], 1 / energies.shape[1], np.float32)
    level = float(np.convolve(power, np.ones(_LEVEL_FRAMES)).max()) / _LEVEL_FRAMES + 1e-20
    energies += np.float32(level * _FLOOR)
    logs = np.log(energies, out=energies)
    weights = power / (power + np.float32(level * _SPEECH)) + np.float32(1e-9)
    logs -= weights @ logs / weights.sum()
    return logs


def cepstra(bank: Floats, settings: Features) -> Floats:
    """[frame, settings.width]: mel cepstra with their first and second differences, or those that HTK's kind names."""
    windows = {"D": settings.delta_window, "A": settings.acceleration_window, "T": 2}
    reaches = [windows[name] for name in windows if name in settings.qualifiers]
    parts = [bank @ cosines(settings)]
    for reach in reaches if settings.kind else [settings.delta_window] * 2:
        parts.append(_deltas(parts[-1], reach))
    if "N" in settings.qualifiers:
        parts[0] = parts[0][:, :-1]
    return np.hstack(parts)


@cache
def cosines(settings: Features) -> Floats:
    """[column of the filterbank, static feature]"""
    count = settings.channels
    if not settings.kind:
        import scipy.fft  # slow to import, and the network needs no cepstra

        return scipy.fft.dct(np.eye(count), norm="ortho")[:, : settings.cepstra].astype(np.float32)
    matrix = np.eye(count)
    if settings.base != "FBANK":
        orders = np.array([*range(1, settings.cepstra + 1), *[0] * ("0" in settings.qualifiers)])
        lifter = 1 + settings.lifter / 2 * np.sin(np.pi * orders / (settings.lifter or 1))
        matrix = np.cos(np.outer(np.arange(count) + 0.5, orders) * np.pi / count) * lifter * np.sqrt(2 / count)
    if "E" in settings.qualifiers:
        matrix = np.pad(matrix, (0, 1))
        matrix[-1, -1] = 1
    return matrix.astype(np.float32)


def _deltas(values: Floats, reach: int) -> Floats:
    padded, lags = np.concatenate([*[values[:1]] * reach, values, *[values[-1:]] * reach]), range(1, reach + 1)
    scale = np.float32(2 * sum(lag * lag for lag in lags))
    slopes = [
        (padded[reach + lag :][: len(values)] - padded[reach - lag :][: len(values)]) * (lag / scale) for lag in lags
    ]
    return sum(slopes[1:], slopes[0])
