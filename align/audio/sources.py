"""An audio file opened for decoding, at its own rate and with all its channels."""

import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

import numpy as np

from phonesets.errors import LexalignError

BLOCK = 1 << 18  # frames
PARAMETER_SUFFIXES = (".mfc", ".mfcc", ".fbk", ".plp", ".htk")  # HTK's features stand in where there is no audio
_WAVEFORM = b"\0\2\0\0"  # two bytes to a frame, and the kind 0


class AudioInfo(NamedTuple):
    rate: int
    frames: int
    channels: int

    @property
    def duration(self) -> float:
        return self.frames / self.rate


class Source(Protocol):
    info: AudioInfo
    can_seek: bool  # to the very sample, in constant time

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        """Float32 arrays of frames by channels. `first` must be 0 unless `can_seek`."""

    def close(self) -> None: ...


class Stamp(NamedTuple):
    """A key under which facts about a file stay true."""

    path: str
    size: int
    modified: int
    changed: int


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    return Stamp(str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def open_plain(path: Path) -> BinaryIO:
    """Only a plain file will do: opening a pipe waits for a writer, and audio is read more than once."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise LexalignError("this is a pipe, a device or a folder, and not a file", path)
        return path.open("rb", buffering=0)
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None


def cut_short(path: Path, frames: int, info: AudioInfo) -> LexalignError:
    return LexalignError(
        f"the audio is cut short or damaged: it stops at {frames / info.rate:.2f} s of {info.duration:.2f} s", path
    )


def holds_parameters(path: Path) -> bool:
    """As against audio, which HTK can store in the same way."""
    if path.suffix.lower() not in PARAMETER_SUFFIXES:
        return False
    with suppress(OSError, LexalignError), open_plain(path) as file:
        return file.read(12)[8:] != _WAVEFORM
    return True
