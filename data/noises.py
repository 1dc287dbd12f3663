"""Noise that the recipes make for themselves."""

import numpy as np
import scipy.fft

from align.arrays import Floats


def coloured_noise(length: int, slope: float, random: np.random.Generator) -> Floats:
    """Of unit power, falling as frequency to the power of `slope`: 0 is white, 1 pink and 2 brown."""
    size = scipy.fft.next_fast_len(length, real=True)
    spectrum = scipy.fft.rfft(random.standard_normal(size, np.float32))
    noise = scipy.fft.irfft(spectrum * np.linspace(0.02, 1, len(spectrum), dtype=np.float32) ** (-slope / 2), size)
    return (noise[:length] / noise.std()).astype(np.float32)


def mixed(samples: np.ndarray, noise: Floats, ratio: float) -> Floats:
    """With noise that is `ratio` decibels weaker."""
    return (samples + noise * np.sqrt(np.mean(samples**2) / np.mean(noise**2) / 10 ** (ratio / 10))).astype(np.float32)
