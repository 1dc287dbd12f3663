"""What libsndfile lacks, through PyAV: shorten-compressed SPHERE, M4A and the sound of video files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np

from align.audio.sources import BLOCK, AudioInfo, cut_short, stamp
from align.audio.sphere import sphere_header
from phonesets.errors import LexalignError

# Only containers that hold their own sound: a playlist (HLS, DASH, concat) names other files or network addresses.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,mxf,ogg,aac,ac3,eac3,amr,mp3,wav,w64,aiff,caf,flac,wv,ape,shn"
_OPTIONS = {"format_whitelist": f"{_CONTAINERS},nistsphere", "protocol_whitelist": "none"}
_JITTER = 0.05  # seconds by which a timestamp may stray before it means that sound is missing
_SLACK = 0.5  # seconds by which the decoded sound may fall short of the timestamps


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its first audio stream."""
    try:
        with path.open("rb") as file, av.open(file, "r", options=_OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise LexalignError("the file has no sound track", path)
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise LexalignError("the sound is in an unknown encoding; convert it to WAV or FLAC", path)
            yield container, stream
    except av.FFmpegError:
        raise LexalignError("not audio in a known format, or damaged; convert it to WAV or FLAC", path) from None
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None


def _origin(container: Any) -> float:
    """The timestamp that a player, and so a subtitle, calls zero."""
    return max(container.start_time or 0, 0) / av.time_base


@lru_cache(maxsize=16)
def _measure(path: Path, _stamp: object) -> AudioInfo:
    header = sphere_header(path)
    if "shorten" in (coding := str(header.get("sample_coding", ""))) and not coding.startswith("pcm"):
        raise LexalignError(f"SPHERE coded as {coding} cannot be read; convert it with `sph2pipe -p -f wav`", path)
    with _opened(path) as (container, stream):
        rate, channels = stream.rate, stream.codec_context.layout.nb_channels
        if "sample_count" in header:
            return AudioInfo(rate, int(header["sample_count"]), channels)
        # Stated durations are often missing or estimated; the packets' own times cost no decoding.
        ends = (packet.pts + (packet.duration or 0) for packet in container.demux(stream) if packet.pts is not None)
        frames = round((max(ends, default=0) * stream.time_base - _origin(container)) * rate)
    if frames <= 0 or stream.codec_context.name == "shorten":
        with _opened(path) as (container, stream):
            frames = sum(frame.samples for frame in container.decode(stream))
    return AudioInfo(rate, frames, channels)


class MediaSource:
    can_seek = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.info = _measure(path, stamp(path))

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        pieces: list[np.ndarray] = []
        done = position = 0
        for piece in self._pieces():
            pieces.append(piece[: last - position])
            position += len(pieces[-1])
            if position == last:
                break
            if position - done >= BLOCK:
                yield np.concatenate(pieces)
                pieces, done = [], position
        if last - position > _SLACK * self.info.rate:
            raise cut_short(self.path, position, self.info)
        yield np.concatenate([*pieces, self._silence(last - position)])

    def _pieces(self) -> Iterator[np.ndarray]:
        """The sound on the player's clock: a late start or a dropout becomes silence."""
        rate, position = self.info.rate, 0
        with _opened(self.path) as (container, stream):
            origin, layout = _origin(container), stream.codec_context.layout
            timed = stream.codec_context.name != "shorten"
            shape = converter = None
            for frame in container.decode(stream):
                missing = round((frame.time - origin) * rate) - position if timed and frame.time is not None else 0
                if missing > (_JITTER if position else 0.002) * rate:
                    position += missing
                    for left in range(missing, 0, -BLOCK):
                        yield self._silence(min(left, BLOCK))
                # Broadcasts change between stereo and surround as they go.
                if converter is None or shape != (frame.format.name, frame.layout.name, frame.rate):
                    shape = frame.format.name, frame.layout.name, frame.rate
                    converter = av.AudioResampler("flt", layout, rate)
                for converted in converter.resample(frame):
                    position += converted.samples
                    yield converted.to_ndarray().reshape(-1, self.info.channels)

    def _silence(self, frames: int) -> np.ndarray:
        return np.zeros((frames, self.info.channels), np.float32)

    def close(self) -> None:
        pass
