"""16-bit WAV with a plain header, as most corpora have it. libsndfile takes three times as long over a sentence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path

import numpy as np

from align.audio.sources import BLOCK, AudioInfo, cut_short
from phonesets.errors import LexalignError

_HEADER = re.compile(
    rb"RIFF.{4}WAVEfmt \x10\0\0\0"
    rb"\x01\0(?P<channels>[^\0]\0)(?P<rate>.{4}).{6}\x10\0"  # PCM, of 16 bits
    rb"(?:LIST.{4,200}?)?"  # FFmpeg signs its files
    rb"data(?P<size>.{4})",
    re.DOTALL,
)


class WavSource:
    can_seek = True

    def __init__(self, path: Path, file: FileIO, info: AudioInfo, offset: int) -> None:
        self.path, self.file, self.info, self.offset = path, file, info, offset

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        self.file.seek(self.offset + 2 * self.info.channels * first)
        for at in range(first, last, BLOCK):
            whole = np.empty((min(BLOCK, last - at), self.info.channels), "<i2")
            try:
                size = self.file.readinto(whole.data)
            except OSError as error:
                raise LexalignError(error.strerror or str(error), self.path) from None
            if size != whole.nbytes:
                raise cut_short(self.path, at, self.info)
            block = whole.astype(np.float32)
            block *= 2.0**-15
            yield block

    def close(self) -> None:
        self.file.close()


def open_wav(path: Path) -> WavSource | None:
    """None unless the samples follow such a header and exactly fill the rest of the file."""
    with suppress(OSError):
        file = FileIO(path)
        with suppress(OSError):
            if header := _HEADER.match(file.read(256)):
                channels, rate, size = (int.from_bytes(field, "little") for field in header.groups())
                if file.seek(0, 2) == header.end() + size:
                    return WavSource(path, file, AudioInfo(rate, size // (2 * channels), channels), header.end())
        file.close()
    return None
