"""What libsndfile lacks, through PyAV: shorten-compressed SPHERE, M4A and the sound of video files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np

from align.audio import sphere
from align.audio.sources import BLOCK, AudioInfo, cut_short, stamp
from align.audio.sphere import Header, sphere_header
from phonesets.errors import LexalignError

# Only containers that hold their own sound: a playlist (HLS, DASH, concat) names other files or network addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,mxf,ogg,aac,ac3,eac3,amr,mp3,wav,w64,aiff,caf,flac,wv,ape,shn"
_OPTIONS = {"format_whitelist": f"{_CONTAINERS},nistsphere", "protocol_whitelist": "none"}
_GATHERED = 1 << 15  # samples that FFmpeg gathers before Python sees them
_JITTER = 0.05  # seconds by which a timestamp may stray before it means that sound is missing
_SLACK = 0.5  # seconds by which the decoded sound may fall short of the timestamps


class MediaSource:
    can_seek = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = sphere_header(path)
        self.info = _measure(path, stamp(path))

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        pieces: list[np.ndarray] = []
        done = position = 0
        for piece in _decode(self.path, self.header):
            piece = piece[: last - position]
            pieces.append(sphere.mu_law_samples(piece) if _is_mu_law(self.header) else piece)
            position += len(piece)
            if position == last:
                break
            if position - done >= BLOCK:
                yield np.concatenate(pieces)
                pieces, done = [], position
        if last - position > (0 if self.header else _SLACK * self.info.rate):
            raise cut_short(self.path, position, self.info)
        yield np.concatenate([*pieces, np.zeros((last - position, self.info.channels), np.float32)])

    def close(self) -> None:
        pass


def _is_mu_law(header: Header) -> bool:
    return str(header.get("sample_coding")).replace("mu-", "u").startswith("ulaw,embedded-shorten")


@contextmanager
def _opened(path: Path, header: Header) -> Iterator[tuple[Any, Any]]:
    """The container and its first audio stream."""
    try:
        with path.open("rb") as file:
            data = sphere.Relabelled(file, path, header) if _is_mu_law(header) else file
            with av.open(data, "r", container_options=_OPTIONS) as container:
                if not container.streams.audio:
                    raise LexalignError("the file has no sound track", path)
                stream = container.streams.audio[0]
                if stream.codec_context is None or not stream.rate:
                    raise LexalignError("the sound is in an unknown encoding; convert it to WAV or FLAC", path)
                yield container, stream
    except av.FFmpegError:
        if header:
            raise sphere.refusal(path, header) from None
        raise LexalignError("not audio in a known format, or damaged; convert it to WAV or FLAC", path) from None
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None


def _origin(container: Any) -> float:
    """The timestamp that a player, and so a subtitle, calls zero."""
    return max(container.start_time or 0, 0) / av.time_base


@lru_cache(maxsize=16)
def _measure(path: Path, _stamp: object) -> AudioInfo:
    header = sphere_header(path)
    with _opened(path, header) as (container, stream):
        rate, channels = stream.rate, stream.codec_context.layout.nb_channels
        frames = header.get("sample_count", 0)
        if stream.codec_context.name != "shorten":
            # Stated durations are often missing or estimated; the packets' own times cost no decoding.
            ends = (item.pts + (item.duration or 0) for item in container.demux(stream) if item.pts is not None)
            frames = round((max(ends, default=0) * stream.time_base - _origin(container)) * rate)
    if not isinstance(frames, int) or frames <= 0:
        frames = sum(map(len, _decode(path, header)))
    if (
        _is_mu_law(header)
        and sum(map(sphere.mu_law_checksum, _decode(path, header))) % 65536 != header["sample_checksum"]
    ):
        raise sphere.refusal(path, header)
    return AudioInfo(rate, frames, channels)


def _decode(path: Path, header: Header) -> Iterator[np.ndarray]:
    """Frames by channels, on the player's clock: a late start or a dropout becomes silence."""
    with _opened(path, header) as (container, stream):
        rate, layout, origin = stream.rate, stream.codec_context.layout, _origin(container)
        timed = stream.codec_context.name != "shorten"
        position, shape, converter = 0, None, None
        for frame in _frames(container, stream) if timed else container.decode(stream):
            missing = round((frame.time - origin) * rate - position) if timed and frame.time is not None else 0
            dropout = missing > (_JITTER if position else 0.002) * rate
            # Broadcasts change between stereo and surround as they go.
            if dropout or shape != (frame.format.name, frame.layout.name, frame.rate):
                yield from _arrays(converter, None)
                shape = frame.format.name, frame.layout.name, frame.rate
                converter = av.AudioResampler("flt", layout, rate, _GATHERED)
            if dropout:
                position += missing
                for left in range(missing, 0, -BLOCK):
                    yield np.zeros((min(left, BLOCK), layout.nb_channels), np.float32)
            position += frame.samples * rate / frame.rate
            yield from _arrays(converter, frame)
        yield from _arrays(converter, None)


def _frames(container: Any, stream: Any) -> Iterator[Any]:
    """Like a player, pass over a bad packet: the next one's timestamp keeps the time right."""
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def _arrays(converter: Any, frame: Any) -> Iterator[np.ndarray]:
    for converted in converter.resample(frame) if converter else ():
        yield converted.to_ndarray().reshape(converted.samples, -1)
