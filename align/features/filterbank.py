"""From samples to a log mel filterbank."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from align.arrays import Floats
from align.features.settings import Features

_LEVEL_FRAMES = 20  # a click is shorter than this, so it does not set the level
_FLOOR = 10**-5.5  # of the level: digital silence then looks like a quiet room
_SPEECH = 10**-2.5  # of the level: quieter frames count little towards the mean
ENOUGH_SPEECH = 2.0  # seconds, to show a long-term spectrum
_FEWEST_CLIPS = 3
_PHONETIC_SPREAD = 0.6  # the variance of a channel's mean over one second of one speaker's words
BLOCK = 320  # frames at a time, so that they stay in the processor's cache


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


class Voice(NamedTuple):
    """A speaker's long-term spectrum. A word or two have too few sounds to show it, and would lose their own."""

    shape: Floats  # by channel, about a mean of 0
    trust: float  # from 0 to 1; less where the clips differ by more than their words can explain


def filterbank(samples: Floats, settings: Features, voice: Voice | None = None) -> Floats:
    """[frame, channel], with the level and the long-term spectrum of the speech taken out.

    HTK's features keep their level, and have the energy as one more column if their kind asks for it.
    """
    if settings.kind:
        from align.features import htk_features

        start, count = _frames(samples, settings)
        signal = mirrored(samples, start, start + (count - 1) * settings.hop + settings.window)
        return htk_features.log_bank(htk_features.without_digital_silence(signal), settings)
    if not (samples[:: settings.hop].any() or samples.any()):  # once normalised, it would look like a held vowel
        samples = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    logs, mean, speech = _log_energies(samples, settings)
    if voice:
        mean += voice.trust * max(0, 1 - speech * settings.step / ENOUGH_SPEECH) * (voice.shape - mean + mean.mean())
    logs -= mean
    return logs


def voice_of(clips: Sequence[Floats], settings: Features) -> Voice | None:
    """From the samples of some of a speaker's clips."""
    if settings.kind or len(clips) < _FEWEST_CLIPS:
        return None
    means, speech = map(np.array, zip(*(_log_energies(own, settings)[1:] for own in clips), strict=True))
    shapes = means - means.mean(axis=1, keepdims=True)
    shape = np.average(shapes, axis=0, weights=speech)
    spread = np.mean(((shapes - shape) ** 2).mean(axis=1) * speech * settings.step)
    return Voice(shape.astype(np.float32), float(min(1, _PHONETIC_SPREAD / (spread + 1e-9))))


def _frames(samples: Floats, settings: Features) -> tuple[int, int]:
    """The first frame's first sample, and how many frames there are."""
    return (settings.hop - settings.window) // 2, max(1, round(len(samples) / settings.hop))


def _log_energies(samples: Floats, settings: Features) -> tuple[Floats, Floats, float]:
    """[frame, channel]; their mean over the speech; and how many frames of speech that is."""
    (start, count), hop, (taper, weights) = _frames(samples, settings), settings.hop, _analysis(settings)
    energies = np.empty((count, settings.channels), np.float32)
    for at in range(0, count, BLOCK):
        own, first = energies[at : at + BLOCK], start + at * hop
        signal = _emphasise(
            mirrored(samples, first - 1, first + (len(own) - 1) * hop + len(taper)), settings.preemphasis
        )
        np.matmul(_squared_parts(framed(signal, len(taper), hop) * taper, len(taper)), weights, out=own)
    power = energies @ np.full(energies.shape[1], 1 / energies.shape[1], np.float32)
    level = float(np.convolve(power, np.ones(_LEVEL_FRAMES)).max()) / _LEVEL_FRAMES + 1e-20
    energies += np.float32(level * _FLOOR)
    logs = np.log(energies, out=energies)
    speech = power / (power + np.float32(level * _SPEECH)) + np.float32(1e-9)
    return logs, speech @ logs / speech.sum(), float(speech.sum())


@cache
def _analysis(settings: Features) -> tuple[Floats, Floats]:
    """The window, with zeros up to the transform's size; and weights for each real and imaginary part squared."""
    size = 1 << (settings.window - 1).bit_length()
    taper = np.pad(np.hamming(settings.window), (0, size - settings.window)).astype(np.float32)
    weights = mel_weights(settings.rate, size, settings.channels, settings.low, settings.high)
    return taper, size * weights.repeat(2, axis=0)
