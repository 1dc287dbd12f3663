"""All other audio, through FFmpeg (PyAV): Ogg, M4A, video, shortened SPHERE, and files with a false length."""

import errno
import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from align.audio import sphere
from align.audio.sources import BLOCK, AudioInfo, cut_short, open_plain, stamp
from align.audio.sphere import Header, sphere_header
from phonesets.errors import LexalignError

# Only containers that hold their own sound: a playlist (HLS, DASH, concat) names other files or network addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,mxf,ogg,aac,ac3,eac3,amr,mp3,wav,w64,aiff,caf,au,flac,wv,ape,shn"
_OPTIONS = {"format_whitelist": f"{_CONTAINERS},nistsphere", "protocol_whitelist": "none"}
_GATHERED = 1 << 15  # samples that FFmpeg gathers before Python sees them
_JITTER = 0.05  # seconds by which a timestamp may stray before it means that sound is missing
_PRIMING = 0.025  # seconds before time zero that a decoder discards; more are there where a file was cut
_LONGEST_DROPOUT = 10  # seconds: in a format that may be joined end to end, a longer jump is a new clock
_UNTIMED = ("shorten", "wavpack", "wma")  # codecs whose packets don't say how much sound they hold
_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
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
            pieces.append(sphere.mu_law_samples(piece) if sphere.is_shortened_mu_law(self.header) else piece)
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


class _Input:
    """FFmpeg tries impossible seeks in a damaged file. It expects an error code, and PyAV would print an exception."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.name, self.read, self.tell = file, file.name, file.read, file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self.file.seek(offset, whence)
        except OSError:
            return -errno.EINVAL


@contextmanager
def _opened(path: Path, header: Header) -> Iterator[tuple[Any, Any]]:
    """The container and its first audio stream."""
    try:
        with open_plain(path) as file:
            data: Any = sphere.Relabelled(file, path, header) if sphere.is_shortened_mu_law(header) else _Input(file)
            with av.open(data, "r", container_options=_OPTIONS) as container:
                if not container.streams.audio:
                    raise LexalignError("the file has no sound track", path)
                stream = container.streams.audio[0]
                if stream.cctx is None or not stream.cctx.sample_rate:
                    raise LexalignError("the sound is in an unknown encoding; convert it to WAV or FLAC", path)
                yield container, stream
    except av.FFmpegError:
        if header:
            raise sphere.refusal(path, header) from None
        raise LexalignError("not audio in a known format, or damaged; convert it to WAV or FLAC", path) from None
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None


def _rate(container: Any, stream: Any) -> int:
    """FFmpeg decodes all Opus at 48 kHz, but an Opus file's header has the rate of the recording."""
    head = stream.cctx.extradata or b""
    if container.format.name == "ogg" and head.startswith(b"OpusHead"):
        recorded = int.from_bytes(head[12:16], "little")
        return next((rate for rate in _OPUS_RATES if 0 < recorded <= rate), _OPUS_RATES[-1])
    return stream.cctx.sample_rate


def _lead(container: Any, stream: Any) -> float:
    """Seconds from the time that a player, and so a subtitle, calls zero, to the start of the sound."""
    return max(_start(stream) - max(container.start_time or 0, 0) / av.time_base, 0)


def _start(stream: Any) -> float:
    return max(stream.start_time or 0, 0) * float(stream.time_base)


def _longest_dropout(container: Any) -> float:
    return _LONGEST_DROPOUT if container.format.flags & av.format.Flags.ts_discont.value else math.inf


@lru_cache(maxsize=1024)
def _measure(path: Path, _stamp: object) -> AudioInfo:
    header = sphere_header(path)
    with _opened(path, header) as (container, stream):
        rate, channels = _rate(container, stream), stream.cctx.layout.nb_channels
        frames = header.get("sample_count") or round(_timed_length(container, stream) * rate)
    if not isinstance(frames, int) or frames <= 0:
        with _opened(path, header) as (container, stream):
            frames = round(sum(gap + own.samples / own.rate for gap, own in _timeline(container, stream)) * rate)
    if sphere.is_shortened_mu_law(header):
        checksum = sum(map(sphere.mu_law_checksum, _decode(path, header)))
        if checksum % 65536 != header["sample_checksum"]:
            raise sphere.refusal(path, header)
    return AudioInfo(rate, frames, channels)


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """Like FFmpeg, take damage that the container can't get past as its end."""
    with suppress(av.InvalidDataError):
        yield from container.demux(stream)


def _timed_length(container: Any, stream: Any) -> float:
    """Seconds by the packets' times, which cost no decoding; or 0 if they are missing or are not on one clock."""
    if stream.cctx.name.startswith(_UNTIMED):
        return 0
    tick, last = float(stream.time_base), deque[Any](maxlen=3)
    earliest, latest, end = -_JITTER / tick, _longest_dropout(container) / tick, None
    for packet in _packets(container, stream):
        if packet.size and not packet.is_discard:
            time, duration = packet.pts, packet.duration
            if time is None or not duration:
                return 0
            if time * tick < -_PRIMING if end is None else not earliest <= time - end <= latest:
                return 0
            end = time + duration
            last.append(packet)
    seconds = (end or 0) * tick
    with suppress(av.FFmpegError, IndexError, TypeError):  # the last packet's padding shows only when it is decoded
        frame = [frame for packet in last for frame in packet.decode()][-1]
        seconds = frame.time + frame.samples / frame.rate if frame.time >= last[-1].pts * tick else seconds
    return _lead(container, stream) + seconds - _start(stream) if end else 0


def _timeline(container: Any, stream: Any) -> Iterator[tuple[float, Any]]:
    """Each frame, after the seconds of silence that stand for a late start or a dropout."""
    longest, lead, due = _longest_dropout(container), _lead(container, stream), None
    timed = stream.cctx.name != "shorten"
    for packet in _packets(container, stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            if not timed:
                raise
            continue  # as a player does: the next packet's timestamp keeps the time right
        for frame in frames:
            time, gap = frame.time if timed else None, lead
            if time is not None and (due is None or abs(time - due) > _JITTER):
                gap += time - due if due is not None and 0 < time - due <= longest else 0
                due = time
            yield gap, frame
            lead, due = 0.0, None if due is None else due + frame.samples / frame.rate


def _decode(path: Path, header: Header) -> Iterator[np.ndarray]:
    """Frames by channels, on the player's clock."""
    with _opened(path, header) as (container, stream):
        rate, layout = _rate(container, stream), stream.cctx.layout
        shape, converter = None, None
        for gap, frame in _timeline(container, stream):
            # Broadcasts change between stereo and surround as they go.
            if shape != (own := (frame.format.name, frame.layout.name, frame.rate)) or gap:
                yield from _arrays(converter, None)
                shape, converter = own, av.AudioResampler("flt", layout, rate, _GATHERED, threads=1)
                for left in range(round(gap * rate), 0, -BLOCK):
                    yield np.zeros((min(left, BLOCK), layout.nb_channels), np.float32)
            yield from _arrays(converter, frame)
        yield from _arrays(converter, None)


def _arrays(converter: Any, frame: Any) -> Iterator[np.ndarray]:
    for converted in converter.resample(frame) if converter else ():
        yield converted.to_ndarray().reshape(converted.samples, -1)
