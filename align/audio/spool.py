"""Exact seeking in compressed audio, which is decoded only once."""

import tempfile
import threading
import weakref
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from align.audio.sources import BLOCK
from phonesets.errors import LexalignError


class Spool:
    """`decoded` is taken only as far as needed, and kept in a nameless scratch file."""

    def __init__(self, path: Path, decoded: Generator[np.ndarray]) -> None:
        self.path = path
        self.pending = decoded
        self.failure: LexalignError | None = None
        self.length = 0
        self.lock = threading.Lock()
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        weakref.finalize(self, decoded.close)  # at exit too, while its decoder's module is still there

    def blocks(self, first: int, last: int) -> Iterator[np.ndarray]:
        for at in range(first, last, BLOCK):
            block = np.empty(min(BLOCK, last - at), np.float32)
            with self.lock:
                self._decode_to(at + len(block))
                self.file.seek(at * block.itemsize)
                count = self.file.readinto(block.data) // block.itemsize
            if count:
                yield block[:count]

    def _decode_to(self, length: int) -> None:
        try:
            self.file.seek(0, 2)
            while not self.failure and self.length < length and (block := next(self.pending, None)) is not None:
                self.file.write(block.data)
                self.length += len(block)
            self.file.flush()
        except LexalignError as error:
            self.failure = error
        except OSError as error:
            self.failure = LexalignError(f"cannot decode into the temporary folder: {error.strerror}", self.path)
        if self.failure and self.length < length:
            raise self.failure
