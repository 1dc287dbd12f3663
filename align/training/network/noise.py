"""Noise, rooms, telephones and other voices, made up from random numbers and the training speech itself."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
import scipy.signal
import soxr
from numpy.random import Generator

from align.arrays import Floats

_NOISE_SECONDS = 24
_NOISES = 40
_SIMULATED = 0.75  # the share of rooms that are the given ones, if there are any


class Surroundings:
    """Every sound that it gives has unit power. `rooms` are impulse responses that start at their direct sound."""

    def __init__(self, speech: Sequence[Floats], rooms: Sequence[Floats], rate: int, random: Generator) -> None:
        self._rooms, self._rate, self._random, self._length = rooms, rate, random, _NOISE_SECONDS * rate
        self._speech = np.concatenate([unit(samples) for samples in speech])
        kinds = [self._babble, self._babble, self._hiss, self._hiss, self._clatter, self._chords]
        sources = [unit(kind()) for kind in kinds * 3]
        self._music = [self._coloured(self._chords(), 4) for _ in range(-(_NOISES // -8))]
        self._noises = []
        for _ in range(_NOISES):
            chosen = random.choice(len(sources), random.integers(1, 4))
            parts = [self._stretch(sources[at], self._length) * random.uniform(0.3, 1) for at in chosen]
            self._noises.append(self._coloured(np.sum(parts, axis=0), 5))

    def noise(self, length: int) -> Floats:
        return unit(self._stretch(self._noises[self._random.integers(_NOISES)], length))

    def talker(self, length: int) -> Floats:
        voice = self._stretch(self._speech, length)
        return self.in_room(voice) if self._random.random() < 0.3 else unit(voice)

    def interlude(self, length: int) -> Floats:
        """Something other than speech."""
        if self._random.random() < 0.4:
            return self.noise(length)
        return unit(self._stretch(self._music[self._random.integers(len(self._music))], length))

    def in_room(self, samples: Floats) -> Floats:
        if self._rooms and self._random.random() < _SIMULATED:
            response = self._rooms[int(self._random.integers(len(self._rooms)))]
        else:
            length = int(self._rate * self._random.uniform(0.15, 0.8))
            response = self._white(length) * np.logspace(0, -3, length, dtype=np.float32)
            response[: self._rate // 400] = 0
            response *= 10 ** (-self._random.uniform(-8, 12) / 20) / np.linalg.norm(response)
            response[0] = 1
        return unit(scipy.signal.oaconvolve(samples, response)[: len(samples)])

    def by_telephone(self, samples: Floats) -> Floats:
        random, narrow = self._random, self._random.choice([7000, 8000, 8000, 8000, 11025])
        line = soxr.resample(samples, self._rate, narrow)
        if random.random() < 0.4:
            line = scipy.signal.sosfilt(
                scipy.signal.butter(3, random.uniform(150, 350), "high", fs=narrow, output="sos"), line
            )
        if random.random() < 0.7:  # mu-law, with a random amount of headroom
            peak = np.abs(line).max() * 10 ** random.uniform(0, 1.3) + 1e-9
            steps = np.round(127 * np.log1p(255 * np.abs(line) / peak) / np.log(256))
            line = np.sign(line) * np.expm1(steps * np.log(256) / 127) * peak / 255
        return unit(np.resize(soxr.resample(line.astype(np.float32), narrow, self._rate), len(samples)))

    def _stretch(self, source: Floats, length: int) -> Floats:
        first = self._random.integers(len(source))
        return np.resize(np.concatenate([source[first : first + length], source[: min(first, length)]]), length)

    def _white(self, length: int) -> Floats:
        return self._random.standard_normal(length, np.float32)

    def _babble(self) -> Floats:
        voices = np.sum(
            [self._stretch(self._speech, self._length) for _ in range(self._random.integers(4, 14))], axis=0
        )
        return self.in_room(voices) if self._random.random() < 0.6 else voices

    def _hiss(self) -> Floats:
        swell = self._random.normal(0, self._random.uniform(0, 0.5), _NOISE_SECONDS * self._random.integers(1, 6))
        envelope = np.exp(np.interp(np.linspace(0, len(swell), self._length), np.arange(len(swell)), swell))
        return self._coloured(self._white(self._length), 7, self._random.uniform(0, 7)) * envelope.astype(np.float32)

    def _clatter(self) -> Floats:
        """Drops, clicks and clinks: bursts that ring for a moment."""
        random, result = self._random, np.zeros(self._length, np.float32)
        for _ in range(4):
            time = np.arange(int(self._rate * 10 ** random.uniform(-2.3, -0.6))) / self._rate
            ringing = np.sin(2 * np.pi * random.uniform(300, self._rate / 2.2) * time)
            burst = (ringing if random.random() < 0.5 else self._white(len(time))) * np.exp(-6 * time / time[-1])
            for at in random.integers(self._length - len(time), size=int(10 ** random.uniform(0.7, 2.7))):
                result[at : at + len(time)] += burst * random.lognormal(0, 0.8)
        return result

    def _chords(self) -> Floats:
        random, result = self._random, np.zeros(self._length, np.float32)
        for _ in range(random.integers(60, 200)):
            time = np.arange(int(self._rate * random.uniform(0.12, 1.0)), dtype=np.float32) / self._rate
            pitch, dullness = 55 * 2 ** (random.integers(50) / 12), random.uniform(0.5, 2)
            partials = np.arange(1, min(int(random.integers(4, 50)), self._rate / 2 / float(pitch)), dtype=np.float32)
            note = partials**-dullness @ np.sin(np.outer(np.float32(2 * np.pi * pitch) * partials, time))
            at = random.integers(self._length - len(time))
            result[at : at + len(time)] += note * np.exp(-random.uniform(0, 5) * time)
        return result

    def _coloured(self, samples: Floats, ripple: float, tilt: float = 0.0) -> Floats:
        """Filtered by a random curve with bumps of about `ripple` dB, that falls by `tilt` dB an octave."""
        spectrum = scipy.fft.rfft(samples)
        octaves = np.log2(1 + np.linspace(0, 127, len(spectrum)))
        decibels = np.interp(octaves, np.arange(8), self._random.normal(0, ripple, 8)) - tilt * octaves
        return scipy.fft.irfft(spectrum * (10 ** (decibels / 20)).astype(np.float32), len(samples))


def unit(samples: Floats) -> Floats:
    return samples / np.float32(np.sqrt(samples @ samples / len(samples)) + 1e-12)
