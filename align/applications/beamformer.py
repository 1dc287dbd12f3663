"""Weighted delay-and-sum: many microphones as one, with delays that follow the speaker.

The outline is that of Anguera, Wooters and Hernando (2007), which the Sheffield Wargames Corpus used: peaks of the
phase-transformed cross-correlation in short windows, a Viterbi path through them, and weights from correlation.
The audio is read three times, a window at a time: to survey it, to find the delays, and to sum it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.fft
import soundfile

from align.audio.samples import MAX_CHANNELS, audio_info, open_audio
from phonesets.errors import LexalignError, UsageError, as_usage_error
from phonesets.files import replacing
from phonesets.outputs import check_output

MAX_DELAY = 0.05  # seconds, or 17 m

_SOFTWARE = "lexalign beamform"
_WINDOW = 0.5  # seconds, about
_SURVEYED = 64  # windows
_PEAKS = 4  # candidates for each channel and window
_SIGNIFICANT = 5.0  # a peak's height, in standard deviations of the correlation between unrelated noises
_DRIFT, _JUMP = 1500.0, 0.6  # the cost of a second's change in delay, and its most, where a window's best peak gains 1
_MEMORY = 0.92  # of the covariance behind the weights, from one window to the next
_LARGEST_WAV = (1 << 31) - 1024  # samples

type AnyPath = str | PathLike[str]


class Beam(NamedTuple):
    """Channels are counted from 0, through the inputs in order."""

    reference: int  # the channel whose times the output keeps
    times: np.ndarray  # the middle of each window
    delays: np.ndarray  # [window, channel]: seconds by which the sound comes later than to the reference
    unrelated: list[int]  # channels that share no sound with the reference, and were left out


class _Array:
    """Files that were recorded together, as windows that overlap by half."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths, self.infos = paths, [audio_info(path) for path in paths]
        self.channels = sum(info.channels for info in self.infos)
        if not 2 <= self.channels <= MAX_CHANNELS:
            raise LexalignError(f"beamforming takes 2 to {MAX_CHANNELS} channels, but was given {self.channels}")
        self.rate, self.frames = self.infos[0].rate, max(info.frames for info in self.infos)
        for path, info in zip(paths, self.infos, strict=True):
            if info.rate != self.rate:
                raise LexalignError(f"this is at {info.rate} Hz, but {paths[0].name} is at {self.rate} Hz", path)
        self.hop, self.reach = round(_WINDOW * self.rate / 2), round(MAX_DELAY * self.rate)
        self.size = scipy.fft.next_fast_len(2 * (self.hop + self.reach), real=True)  # so that no delay wraps round
        self.count = -(-self.frames // self.hop) + 1
        self.taper = np.hanning(2 * self.hop + 1)[:-1].astype(np.float32)

    def spectra(self, step: int = 1) -> Iterator[np.ndarray]:
        """[channel, frequency] of every `step`th window. Window k has its middle at k hops."""
        before, padded = (np.zeros((self.channels, length), np.float32) for length in (self.hop, self.size))
        files = zip(*(self._hops(path) for path in self.paths), strict=True)
        for at, parts in enumerate(islice(files, self.count)):
            after = np.vstack(parts)
            if at % step == 0:
                padded[:, self.reach : self.reach + 2 * self.hop] = np.hstack([before, after]) * self.taper
                yield scipy.fft.rfft(padded)
            before = after

    def _hops(self, path: Path) -> Iterator[np.ndarray]:
        """[channel, sample], and silence for ever after the end."""
        with closing(open_audio(path)) as source:
            left = np.zeros((0, source.info.channels), np.float32)
            for block in source.blocks(0, source.info.frames):
                left = np.concatenate([left, block])
                while len(left) >= self.hop:
                    yield left[: self.hop].T
                    left = left[self.hop :]
        while True:
            yield np.pad(left, ((0, self.hop - len(left)), (0, 0))).T
            left = left[:0]


def beamform(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Beam:
    """Write one channel, as 16-bit WAV, from one file of many channels or a file for each."""
    paths, out = [Path(own) for own in ([inputs] if isinstance(inputs, str | PathLike) else inputs)], Path(out)
    if out.suffix.lower() != ".wav":
        raise UsageError("the last name is that of the output, and must end in .wav", out)
    check_output(out, _is_beamformed, inputs=paths, overwrite=overwrite)
    with as_usage_error():
        array = _Array(paths)

    def spectra(done: int) -> Iterator[np.ndarray]:
        for at, own in enumerate(array.spectra(), done + 1):
            yield own
            if progress:
                progress(at, 2 * array.count)

    correlator = _Correlator(array)
    reference = correlator.choose_reference()
    lags, heights = np.empty((2, array.channels, array.count, _PEAKS), np.float32)
    for at, own in enumerate(spectra(0)):
        lags[:, at], heights[:, at] = correlator.peaks(own, reference)
    lags[reference], heights[reference] = 0, _SIGNIFICANT
    related = _related(heights, reference)
    if related.sum() < 2:
        raise LexalignError(f"no two channels have the same sound within {MAX_DELAY * 1e3:g} ms of each other")
    delays = np.column_stack([_follow(*own) for own in zip(lags / array.rate, heights, strict=True)]) * related
    _write(out, _summed(array, spectra(array.count), delays, related), array)
    return Beam(reference, np.arange(array.count) * array.hop / array.rate, delays, np.flatnonzero(~related).tolist())


class _Correlator:
    """Cross-correlation by phase alone, over the frequencies that stand above the recording's steady noise."""

    def __init__(self, array: _Array) -> None:
        self.array, self.step = array, -(-array.count // _SURVEYED)
        powers = np.array([_power(own).mean(axis=0) for own in array.spectra(self.step)])
        sounding = powers[powers.any(axis=1)] if powers.any() else powers
        self.noise = np.quantile(sounding, 0.2, axis=0).astype(np.float32)

    def choose_reference(self) -> int:
        """The first channel, unless it has far less in common with the rest than another has."""
        channels, shared = np.arange(self.array.channels), np.zeros(self.array.channels)
        for at, spectra in enumerate(self.array.spectra(self.step)):
            others = (channels + 1 + at % (len(channels) - 1)) % len(channels)
            heights = self._correlations(spectra, others).max(axis=1)
            shared += (excess := np.maximum(heights - _SIGNIFICANT, 0))
            shared[others] += excess
        return 0 if shared[0] >= shared.max() / 3 else int(shared.argmax())

    def peaks(self, spectra: np.ndarray, reference: int) -> tuple[np.ndarray, np.ndarray]:
        """[channel, peak]: the lags in samples, and the heights."""
        values = self._correlations(spectra, [reference])
        inner = values[:, 1:-1]
        tops = np.where((inner > values[:, :-2]) & (inner >= values[:, 2:]), inner, 0)
        best = np.argpartition(tops, -_PEAKS)[:, -_PEAKS:]
        left, middle, right = (np.take_along_axis(values, best + side, 1) for side in range(3))
        between = (right - left) / (2 * np.maximum(2 * middle - left - right, 1e-9))  # the top of a parabola
        return best + 1 + between.clip(-0.5, 0.5) - self.array.reach, np.take_along_axis(tops, best, 1)

    def _correlations(self, spectra: np.ndarray, others: Sequence[int] | np.ndarray) -> np.ndarray:
        """[channel, lag], in standard deviations."""
        power, size, reach = _power(spectra), self.array.size, self.array.reach
        weights = np.maximum(1 - 2 * self.noise / (power.mean(axis=0) + 1e-30), 0.05)
        phases = spectra / np.sqrt(power + 1e-30)
        values = scipy.fft.irfft(phases * (phases[others].conj() * weights), size)
        # The taper and the padding make neighbouring frequencies alike, which widens the spread.
        spread = np.sqrt(4 * (weights @ weights)) / size
        return np.hstack([values[:, -reach:], values[:, : reach + 1]]) / spread


def _power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2


def _related(heights: np.ndarray, reference: int) -> np.ndarray:
    """In hours of unrelated noise a few peaks pass for significant, so a channel needs a fair share of them."""
    counts = (heights.max(axis=2) >= _SIGNIFICANT).sum(axis=1)
    return counts > max(np.delete(counts, reference).max() / 20, heights.shape[1] / 500)


def _follow(lags: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """One channel's delay in each window: the best path through the peaks. It waits where none is significant."""
    if not len(heard := np.flatnonzero(heights.max(axis=1) >= _SIGNIFICANT)):
        return np.zeros(len(lags))
    count, lags, gains = len(lags), lags[heard], heights[heard] / heights[heard].max(axis=1, keepdims=True)
    costs = np.minimum(_DRIFT * abs(lags[1:, :, None] - lags[:-1, None, :]), _JUMP)
    scores, sources = gains[0].astype(float), np.empty((len(costs), _PEAKS), np.int8)
    for at, cost in enumerate(costs):
        ways = scores - cost
        sources[at], scores = ways.argmax(axis=1), ways.max(axis=1) + gains[at + 1]
    path = [scores.argmax()]
    for source in sources[::-1]:
        path.append(source[path[-1]])
    nearest = np.interp(np.arange(count), heard, np.arange(len(heard))).round().astype(int)
    return lags[np.arange(len(lags)), path[::-1]][nearest]


def _summed(array: _Array, spectra: Iterable[np.ndarray], delays: np.ndarray, used: np.ndarray) -> Iterator[np.ndarray]:
    """The output, a hop at a time."""
    turns = (2 * np.pi * scipy.fft.rfftfreq(array.size, 1 / array.rate)).astype(np.float32)
    covariance, output, start = np.zeros((used.sum(),) * 2), np.zeros(array.size, np.float32), -array.hop - array.reach
    for own, delay in zip(spectra, delays.astype(np.float32), strict=True):
        angles = delay[used, None] * turns
        aligned = own[used] * (np.cos(angles) + 1j * np.sin(angles))
        audible = aligned[:, array.size * 100 // array.rate :].view(np.float32)  # hum and rumble say nothing of speech
        covariance = _MEMORY * covariance + audible @ audible.T
        output += scipy.fft.irfft(_weights(covariance) @ aligned, array.size)
        yield output[max(-start, 0) : min(array.hop, array.frames - start)]
        output, start = np.pad(output[array.hop :], (0, array.hop)), start + array.hop
    yield output[max(-start, 0) : max(array.frames - start, 0)]


def _weights(covariance: np.ndarray) -> np.ndarray:
    """Each channel is taken as the common sound and a noise of its own, and weighed by their ratio."""
    levels = np.sqrt(covariance.diagonal()) + 1e-20
    correlation = covariance / np.outer(levels, levels)
    np.fill_diagonal(correlation, 0)
    shared = np.maximum(correlation.sum(axis=1) / (len(levels) - 1), 0) + 0.02
    loadings = np.minimum(shared / np.sqrt(shared.mean()), 0.95) * (levels > 1e-10)
    shares = loadings / (1 - loadings**2)
    shares /= shares.sum() + 1e-30
    return (shares / levels * (shares @ levels)).astype(np.float32)


def _write(out: Path, blocks: Iterable[np.ndarray], array: _Array) -> None:
    kind = "WAV" if array.frames <= _LARGEST_WAV else "RF64"
    try:
        with replacing(out) as scratch, soundfile.SoundFile(scratch, "w", array.rate, 1, "PCM_16", format=kind) as file:
            file.software = _SOFTWARE
            for block in blocks:
                file.write(block.clip(-1, 1))
    except soundfile.LibsndfileError as error:
        raise LexalignError(f"cannot write: {error.error_string}", out) from None


def _is_beamformed(path: Path) -> bool:
    """Any other WAV may be a microphone's, and the last name only because the output's was forgotten."""
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(path) as file:
        return file.software.startswith(_SOFTWARE)
    return False
