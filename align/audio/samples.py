"""Audio from files and arrays, as one channel of float32 samples in -1..1 at the rate asked for."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from align.audio.sources import BLOCK, AudioInfo, Source, holds_parameters, open_plain, stamp
from align.audio.spool import Spool
from align.audio.wav import open_wav
from phonesets.errors import LexalignError, UsageError

MAX_HOURS = 48
MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 4_000, 768_000

_HEAD = 1 << 12  # bytes by which a file's format is known
_OPPOSED = -0.5  # the correlation below which a channel is taken to be wired in reverse

Audio = str | PathLike[str] | ArrayLike  # a file, or samples
type Watcher = Callable[[Iterator[np.ndarray], AudioInfo], Iterator[np.ndarray]]


def audio_info(path: str | PathLike[str]) -> AudioInfo:
    with closing(open_audio(Path(path))) as source:
        return source.info


def read_blocks(
    path: str | PathLike[str],
    rate: int,
    *,
    start: float = 0.0,
    end: float | None = None,
    channel: int | None = None,
    watch: Watcher | None = None,
) -> Iterator[np.ndarray]:
    """The audio from `start` to `end` in seconds, in blocks of any length. `channel` is from 0; None mixes all.

    If that is the whole file, its blocks of frames by channels pass through `watch` as they are decoded.
    """
    path = Path(path)
    with closing(open_audio(path)) as source:
        info = source.info
        if channel is not None and not 0 <= channel < info.channels:
            raise LexalignError(f"channel {channel + 1} is wanted, but the audio has {info.channels}", path)
        end = info.duration if end is None else min(end, info.duration)
        if not 0 <= start < end:
            raise LexalignError(f"there is no audio from {start:g} s: it lasts {info.duration:.2f} s", path)
        if source.can_seek or start == 0:
            yield from _convert(source, round(start * info.rate), round(end * info.rate), rate, channel, watch)
        else:
            yield from _spool(path, stamp(path), rate, channel).blocks(round(start * rate), round(end * rate))


def read_audio(
    path: str | PathLike[str], rate: int, *, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> np.ndarray:
    """`read_blocks` as one array."""
    return _join(read_blocks(path, rate, start=start, end=end, channel=channel))


def from_array(samples: ArrayLike, source_rate: float | None, rate: int) -> np.ndarray:
    """The same from integers or floats, with channels along either axis."""
    if source_rate is None:
        raise UsageError("an array of samples needs its rate, such as rate=16000")
    array = np.asarray(samples)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise LexalignError(f"expected real samples in one or two dimensions, got {array.dtype} of shape {array.shape}")
    if array.ndim == 1:
        array = array[:, None]
    elif array.shape[0] < array.shape[1]:
        array = array.T
    _check(source_rate, array.shape[0] if array.size else 0, array.shape[1])
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise LexalignError("some samples are not numbers (NaN or infinite)")
    middle = 2.0 ** (8 * array.itemsize - 1) if array.dtype.kind == "u" else 0.0
    peak = max(middle - low, high - middle)
    if array.dtype.kind == "f":
        scale = max(peak, 1.0)
    else:  # a wide integer type often holds narrower samples
        scale = 2.0**7 if array.itemsize == 1 else next(2.0**bits for bits in (15, 23, 31, 63) if peak <= 2.0**bits)
    blocks = (((array[at : at + BLOCK] - middle) / scale).astype(np.float32) for at in range(0, len(array), BLOCK))
    return _join(resample(mix_down(blocks), source_rate, rate)).clip(-1, 1)


def open_audio(path: Path) -> Source:
    """With all its channels, at its own rate. The caller closes it."""
    if holds_parameters(path):
        raise LexalignError("this holds HTK's features, and not audio; only aligning and training can use those", path)
    source = _source(path)
    try:
        _check(*source.info, path)
    except LexalignError:
        source.close()
        raise
    return source


def _source(path: Path) -> Source:
    """The cheapest reader that gives all the audio. Each library is imported only for a file that needs it."""
    with ExitStack() as stack:
        file = stack.enter_context(open_plain(path))
        if not (head := file.read(_HEAD)):
            raise LexalignError("the audio file is empty", path)
        if wav := open_wav(file, path, head):
            stack.pop_all()
            return wav
        from align.audio.sndfile import open_sound

        if sound := open_sound(file, path, head):
            return sound
    from align.audio.media import MediaSource

    return MediaSource(path)


def _check(rate: float, frames: int, channels: int, path: Path | None = None) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise LexalignError(f"the sample rate is {rate:g} Hz; expected {MIN_RATE} to {MAX_RATE} Hz", path)
    if frames <= 0:
        raise LexalignError("the audio is empty", path)
    if not channels:
        raise LexalignError("the audio is damaged: it has no channels", path)
    if channels > MAX_CHANNELS:
        raise LexalignError(f"the audio has {channels} channels; the limit is {MAX_CHANNELS}", path)
    if frames > MAX_HOURS * 3600 * rate:
        raise LexalignError(f"the audio lasts {frames / rate / 3600:.0f} hours; split it below {MAX_HOURS}", path)


def _convert(
    source: Source, first: int, last: int, rate: int, channel: int | None, watch: Watcher | None = None
) -> Iterator[np.ndarray]:
    blocks = source.blocks(first, last)
    if watch and (first, last) == (0, source.info.frames):
        blocks = watch(blocks, source.info)
    overshoots = source.info.rate != rate or not source.can_seek  # filters and lossy codecs do
    for block in resample(mix_down(blocks, channel), source.info.rate, rate):
        if len(block):
            yield block.clip(-1, 1, out=block) if overshoots else block


def _join(blocks: Iterable[np.ndarray]) -> np.ndarray:
    parts = list(blocks)
    return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, np.float32), *parts])


def _decode_all(path: Path, rate: int, channel: int | None) -> Generator[np.ndarray]:
    with closing(open_audio(path)) as source:
        yield from _convert(source, 0, source.info.frames, rate, channel)


@lru_cache(maxsize=4)
def _spool(path: Path, _stamp: object, rate: int, channel: int | None) -> Spool:
    return Spool(path, _decode_all(path, rate, channel))


def mix_down(blocks: Iterable[np.ndarray], channel: int | None = None) -> Iterator[np.ndarray]:
    """One channel, or the mean of all with those in opposite phase turned over so that they do not cancel."""
    products: np.ndarray | float = 0.0
    for block in blocks:
        if channel is not None or block.shape[1] == 1:
            yield np.ascontiguousarray(block[:, channel or 0])
            continue
        sample = np.array(block[::31].T, np.float64, order="C")
        sample -= sample.mean(axis=1, keepdims=True)
        products = covariance = products + np.einsum("it,jt->ij", sample, sample)
        power = covariance.diagonal()
        loudest = power.argmax()
        signs = np.where(covariance[loudest] < _OPPOSED * np.sqrt(power * power[loudest]), -1, 1)
        mixed = block[:, 0]
        for other in range(1, len(signs)):  # several times faster than a product with so thin a matrix
            mixed = (np.add if signs[other] == signs[0] else np.subtract)(mixed, block[:, other])
        mixed *= 1 / len(signs)
        yield mixed


def resample(blocks: Iterable[np.ndarray], source_rate: float, rate: int) -> Iterator[np.ndarray]:
    """Resample with no shift in time."""
    if source_rate == rate:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(source_rate, rate, 1, dtype="float32")
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
