"""The filterbank as HTK's HCopy computes it, after the HTK Book's chapter on speech input."""

from functools import cache

import numpy as np

from align.arrays import Floats
from align.features.filterbank import BLOCK, framed, mel_weights, spectra
from align.features.settings import Features
from phonesets.errors import LexalignError

COMPUTED = ("MFCC", "FBANK")

_FULL_SCALE = 32768  # HTK works on 16-bit integers
_RUN = 32  # zeros in a row that no microphone gives
_ROOM = 8 / _FULL_SCALE


def log_bank(samples: Floats, settings: Features) -> Floats:
    """[frame, channel and perhaps energy], where frame k starts at sample k * hop and only whole windows count."""
    if settings.base not in COMPUTED:
        raise LexalignError(f"{settings.base} features cannot be computed from audio; give HTK's parameter files")
    frames = framed(np.ascontiguousarray(samples, np.float32), settings.window, settings.hop)
    result = np.empty((len(frames), settings.channels + ("E" in settings.qualifiers)), np.float32)
    for at in range(0, len(frames), BLOCK):
        result[at : at + BLOCK] = _channels(frames[at : at + BLOCK] * np.float32(_FULL_SCALE), settings)
    if "E" in settings.qualifiers and settings.normalise_energy and len(result):
        below = np.minimum(result[:, -1].max() - result[:, -1], settings.silence_floor * np.log(10) / 10)
        result[:, -1] = 1 - below * settings.energy_scale
    return without_mean(result, settings)


def without_mean(bank: Floats, settings: Features) -> Floats:
    """What _Z asks for, in place. It spares the energy."""
    if "Z" in settings.qualifiers and len(bank):
        own = bank[:, : settings.channels]
        own -= own.mean(axis=0, dtype=np.float64)
    return bank


def without_digital_silence(samples: Floats) -> Floats:
    """Runs of zeros are unlike any silence that an HTK model has heard, so a quiet room takes their place."""
    empty = ~framed(samples, _RUN, _RUN).any(axis=1)
    if not empty.any():
        return samples
    filled = samples.copy()
    framed(filled, _RUN, _RUN)[empty] = np.random.default_rng(0).normal(0, _ROOM, (empty.sum(), _RUN))
    return filled


def _channels(frames: Floats, settings: Features) -> Floats:
    taper, weights = _analysis(settings)
    if settings.zero_mean:
        frames -= frames.mean(axis=1, keepdims=True)
    shaped = np.zeros((len(frames), len(taper)), np.float32)
    shaped[:, 0], shaped[:, 1 : settings.window] = frames[:, 0], frames[:, :-1]
    shaped *= np.float32(-settings.preemphasis)
    shaped[:, : settings.window] += frames
    shaped *= taper
    power = spectra(shaped, len(taper))
    result = np.log(np.maximum((power if settings.power else np.sqrt(power, out=power)) @ weights, 1))
    if "E" in settings.qualifiers:
        source = frames if settings.raw_energy else shaped
        result = np.column_stack([result, np.log(np.maximum(np.einsum("ij,ij->i", source, source), 1))])
    return result


@cache
def _analysis(settings: Features) -> tuple[Floats, Floats]:
    """The window, with zeros up to the transform's size, and the mel filters."""
    size = 1 << (settings.window - 1).bit_length()
    taper = np.pad((np.hamming if settings.hamming else np.ones)(settings.window), (0, size - settings.window))
    rate = 1e7 / int(1e7 / settings.rate)  # HTK's filters take the sample period in whole units of 100 ns
    high = rate / 2 if settings.high == settings.rate / 2 else settings.high
    weights = mel_weights(rate, size, settings.channels, settings.low, high).copy()
    weights[: int(settings.low * size / rate + 1.5)] = 0  # and leave out the bin nearest to each edge
    weights[min(int(high * size / rate + 0.5), size // 2) :] = 0
    return taper.astype(np.float32), weights
