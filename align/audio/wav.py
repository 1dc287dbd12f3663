"""16-bit WAV, whose samples need no decoder. It is what most corpora hold, in clips so short that opening counts."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from align.audio.sources import BLOCK, AudioInfo, cut_short

_CHUNK = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHIIHH")
_UNKNOWN_SIZES = (0, 0xFFFFFFFF)  # as left by a pipe, or by a recorder that was cut off


class WavSource:
    can_seek = True

    def __init__(self, file: BinaryIO, path: Path, info: AudioInfo, offset: int) -> None:
        self.file, self.path, self.info, self.offset = file, path, info, offset

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        self.file.seek(self.offset + 2 * self.info.channels * first)
        for at in range(first, last, BLOCK):
            stored = np.empty((min(BLOCK, last - at), self.info.channels), "<i2")
            if self.file.readinto(stored.data) < stored.nbytes:  # type: ignore[attr-defined]
                raise cut_short(self.path, at, self.info)
            block = stored.astype(np.float32)
            block *= 2.0**-15
            yield block

    def close(self) -> None:
        self.file.close()


def open_wav(file: BinaryIO, path: Path, head: bytes) -> WavSource | None:
    """None unless the file's first bytes, `head`, are the whole header of a 16-bit WAV."""
    at, rate, channels = 12, 0, 0
    while head.startswith(b"RIFF") and head[8:12] == b"WAVE" and at + _CHUNK.size <= len(head):
        name, size = _CHUNK.unpack_from(head, at)
        at += _CHUNK.size
        if name == b"fmt " and at + _FORMAT.size <= len(head):
            coding, channels, rate, _, stride, bits = _FORMAT.unpack_from(head, at)
            if (coding, bits, stride) != (1, 16, 2 * channels):
                break
        elif name == b"data" and channels:
            rest = file.seek(0, 2) - at
            frames = (rest if size in _UNKNOWN_SIZES else min(size, rest)) // (2 * channels)
            return WavSource(file, path, AudioInfo(rate, frames, channels), at)
        at += size + size % 2
    return None
