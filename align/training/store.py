"""The work folder: features and scripts made once, and the result of each step, so that a rerun skips to the next."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from align.acoustics.model import bank_width
from align.arrays import Floats
from align.features.settings import Features
from align.forced.pronunciations import Reading, Script, Variant
from lexicon.text.tokens import Token
from phonesets.errors import LexalignError, UsageError
from phonesets.files import replacing, write_text

_FORMAT = "lexalign training 3"
_STAMP, _LOCK = "inputs.txt", "lock"
_READ_WHOLE = 50_000  # frames
ANY_TOKEN = Token("", 0, 0, ())  # only its readings are stored


class NothingToTrainOnError(LexalignError):
    """A rerun on the same inputs would end the same way."""


class Segment(NamedTuple):
    phone: int
    frames: int
    miss: float  # in frames, from its end on the grid to its true end


class Piece(NamedTuple):
    """Where to find some speech and what is said in it: a line for each token or, if it is labelled, each segment."""

    example: int
    shard: int
    frame: int  # the first, in the shard's filterbank
    frames: int
    offset: int = 0  # of its lines, in the shard's text
    size: int = 0  # in bytes
    tokens: int = 0
    labelled: bool = False
    accent: int = 0  # which of each token's readings to take

    @property
    def place(self) -> tuple[int, int, int]:
        return self.example, self.shard, self.frame


class Store(NamedTuple):
    """Plain enough to send to a worker."""

    folder: Path
    digest: str  # of everything that decides the result
    features: Features

    def path(self, shard: int, kind: str) -> Path:
        return self.folder / f"{shard}.{kind}"

    def bank(self, piece: Piece) -> Floats:
        channels = bank_width(self.features)
        path, offset = self.path(piece.shard, "bank"), 4 * channels * piece.frame
        if piece.frames > _READ_WHOLE:
            return np.asarray(np.memmap(path, "<f4", "r", offset, (piece.frames, channels)))
        return np.fromfile(path, "<f4", piece.frames * channels, offset=offset).reshape(piece.frames, -1)

    def lines(self, piece: Piece) -> list[bytes]:
        with self.path(piece.shard, "text").open("rb") as file:
            file.seek(piece.offset)
            return file.read(piece.size).splitlines(keepends=True)

    def script(self, piece: Piece) -> Script:
        return Script([ANY_TOKEN] * piece.tokens, [_readings(line)[piece.accent] for line in self.lines(piece)])

    def segments(self, piece: Piece) -> list[Segment]:
        return [Segment(int(a), int(b), float(c)) for a, b, c in map(bytes.split, self.lines(piece))]

    def spoken(self, piece: Piece) -> list[int]:
        """Its phones, by the likeliest reading of each token."""
        if piece.labelled:
            return [segment.phone for segment in self.segments(piece)]
        return [phone for variant in likeliest_variants(self.script(piece)) for phone in variant.phones]


def remembered(path: Path, compute: Callable[[], Any], files: Sequence[Path] = ()) -> Any:
    """What `compute` returned, as JSON gives it back, in this run or in one that was interrupted.

    `files` are what else it writes. It is run again if any of them is damaged.
    """
    with suppress(OSError, ValueError):
        result, checksums = json.loads(path.read_bytes())
        if checksums == list(map(_checksum, files)):
            return result
    write_text(path, text := json.dumps([compute(), list(map(_checksum, files))]))
    return json.loads(text)[0]


def save_arrays(path: Path, arrays: Iterable[Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, *arrays)


def saved_arrays(path: Path) -> list[np.ndarray]:
    """None of them, if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return list(arrays.values())
    except OSError, ValueError, EOFError, zipfile.BadZipFile:
        return []


def _checksum(path: Path) -> int:
    with path.open("rb") as file:
        return reduce(lambda total, block: zlib.crc32(block, total), iter(lambda: file.read(1 << 22), b""), 0)


def likeliest_variants(script: Script) -> list[Variant]:
    return [variants[0] for readings in script.readings if readings for variants in readings[0]]


def script_lines(scripts: Sequence[Script]) -> Iterable[bytes]:
    """A line for each token, with its readings in every accent."""
    return map(_line, zip(*(script.readings for script in scripts), strict=True))


def segment_lines(segments: Sequence[Segment]) -> Iterable[bytes]:
    return (b"%d %d %g\n" % segment for segment in segments)


@lru_cache(maxsize=1 << 14)
def _line(by_accent: tuple[tuple[Reading, ...], ...]) -> bytes:
    plain = [[[[(v.phones, v.weight) for v in word] for word in reading] for reading in own] for own in by_accent]
    return json.dumps(plain, separators=(",", ":")).encode() + b"\n"


@lru_cache(maxsize=1 << 15)
def _readings(line: bytes) -> list[tuple[Reading, ...]]:
    return [
        tuple(tuple(tuple(Variant(tuple(p), weight, ()) for p, weight in word) for word in reading) for reading in own)
        for own in json.loads(line)
    ]


@contextmanager
def work_folder(store: Store) -> Iterator[bool]:
    """Hold the folder for this run, and say whether it has the work of an interrupted run on the same inputs.

    It is removed at the end, unless the run is cut short.
    """
    folder, stamp, wanted = store.folder, store.folder / _STAMP, f"{_FORMAT}\n{store.digest}\n"
    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    try:
        found = stamp.read_text(errors="replace").strip("\0") if stamp.is_file() else None
        ours = found is not None and _FORMAT[:-1].startswith(found[: len(_FORMAT) - 1])  # even if it is torn
        if not ours and folder.exists() and any(path.name != _LOCK for path in folder.iterdir()):
            raise UsageError("training needs this name for its work folder; move it, or rename the model", folder)
        lock.acquire()
        if found != wanted:
            _empty(folder)
            stamp.write_text(wanted)
    except filelock.Timeout:
        raise UsageError(
            "another run is training this model; wait for it, or give this one another name", folder
        ) from None
    except OSError as error:
        raise UsageError(f"cannot make a work folder beside the model: {error.strerror}", folder) from None
    over = True
    try:
        yield found == wanted
    except BaseException as error:
        over = isinstance(error, NothingToTrainOnError)
        raise
    finally:
        if over:
            _empty(folder)
        lock.release()
        if over:
            shutil.rmtree(folder, ignore_errors=True)


def _empty(folder: Path) -> None:
    (folder / _STAMP).write_text(_FORMAT)  # still ours, but never to be resumed if this is cut short
    for path in folder.iterdir():
        if path.name not in (_STAMP, _LOCK):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
