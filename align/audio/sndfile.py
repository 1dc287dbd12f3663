"""What libsndfile reads whole: uncompressed audio, and FLAC and MP3 that state their true length."""

import mmap
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from align.audio.sources import BLOCK, AudioInfo, cut_short, stamp
from phonesets.errors import LexalignError

_FLAC_START = b"fLaC\0\0\0\x22"
_XING = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_EXACT_SEEKS = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")


class _Stream(soundfile.SoundFile):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path) if os.name == "nt" else os.fsencode(path))

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which costs time and makes MP3 click.
        return False


@lru_cache(maxsize=16)
def _peak(path: Path, _stamp: object) -> float:
    peak = 0.0
    with _Stream(path) as file:
        while len(block := file.read(BLOCK, dtype="float32")):
            if not np.isfinite(block).all():
                raise LexalignError("some samples are not numbers (NaN or infinite)", path)
            peak = max(peak, float(np.abs(block).max()))
    return peak


class SoundSource:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = _Stream(path)
        self.subtype = self.file.subtype
        self.info = AudioInfo(self.file.samplerate, self.file.frames, self.file.channels)
        self.can_seek = self.subtype.startswith(_EXACT_SEEKS)

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        # libsndfile copies 16-bit samples in one read, but converts them 8 kB at a time.
        kind, scale = ("int16", 2.0**-15) if self.subtype == "PCM_16" else ("float32", 1.0)
        try:
            if self.subtype in ("FLOAT", "DOUBLE"):  # often saved on an integer scale
                scale = 1 / max(1.0, _peak(self.path, stamp(self.path)))
            if first:
                self.file.seek(first)
            while first < last:
                block = self.file.read(min(BLOCK, last - first), dtype=kind, always_2d=True)
                if not len(block):
                    raise cut_short(self.path, first, self.info)
                first += len(block)
                block = block.astype(np.float32, copy=False)
                block *= scale
                yield block
        except soundfile.LibsndfileError as error:
            raise LexalignError(f"the audio is damaged: {error.error_string}", self.path) from None

    def close(self) -> None:
        self.file.close()


def open_sound(file: BinaryIO, path: Path, head: bytes) -> SoundSource | None:
    """None if libsndfile can't read the file, whose first bytes are `head`, or might stop before its end.

    It believes a header's length, which is false in a file that was piped, cut or joined without decoding.
    """
    if head.startswith(b"OggS") or (head.startswith(b"NIST") and b"end_head" not in head[:1024]):
        return None
    mpeg = head.startswith((b"ID3", b"\xff"))
    if (mpeg and not _mp3_is_whole(file, head)) or (head.startswith(b"RIFF") and head[20:22] in (b"P\0", b"U\0")):
        return None
    try:
        source = SoundSource(path)
    except soundfile.LibsndfileError, OSError, TypeError:  # TypeError: a name that ends in .raw
        return None
    whole = source.info.frames > 0 and (mpeg or not source.subtype.startswith("MPEG"))
    if whole and (source.file.format != "FLAC" or _flac_is_whole(path, stamp(path))):
        return source
    source.close()
    return None


def _mp3_is_whole(file: BinaryIO, head: bytes) -> bool:
    """Whether a Xing header counts all the file's bytes."""
    start = 10 + sum(byte << 7 * at for at, byte in enumerate(head[9:5:-1])) if head.startswith(b"ID3") else 0
    file.seek(start)
    match = _XING.search(file.read(64))
    return match is not None and 0 <= file.seek(0, 2) - start - int.from_bytes(match[1]) <= 128  # a closing tag


@lru_cache(maxsize=1024)
def _flac_is_whole(path: Path, _stamp: object) -> bool:
    """Whether its first and last samples are there, and no second stream follows."""
    try:
        with _Stream(path) as sound, path.open("rb") as file:
            sound.seek(sound.frames - 1)
            sound.seek(0)
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return data.find(_FLAC_START, 4) < 0
    except soundfile.LibsndfileError, OSError:
        return False
