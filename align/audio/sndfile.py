"""All that libsndfile reads."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile

from align.audio.sources import BLOCK, AudioInfo, cut_short, stamp
from phonesets.errors import LexalignError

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


def open_sound(path: Path) -> SoundSource | None:
    """None if the file is not for libsndfile."""
    try:
        return SoundSource(path) if path.suffix.lower() not in (".mp3", ".mp2") or _states_its_length(path) else None
    except soundfile.LibsndfileError, OSError, TypeError:  # TypeError: a name that ends in .raw
        return None


def _states_its_length(mp3: Path) -> bool:
    """Without a true Xing header, as in a stream's capture or in files joined end to end, libsndfile stops early."""
    with mp3.open("rb") as file:
        tag = file.read(10)
        start = 10 + sum(byte << 7 * at for at, byte in enumerate(tag[:5:-1])) if tag.startswith(b"ID3") else 0
        file.seek(start)
        match = re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", file.read(64), re.DOTALL)
        return match is not None and 0 <= file.seek(0, 2) - start - int.from_bytes(match[1]) <= 128  # a closing tag
