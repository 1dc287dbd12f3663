"""The work folder: features and scripts made once, and the result of each step, so that a rerun skips to the next."""

import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from align.arrays import Floats
from align.features.settings import Features
from align.forced.pronunciations import Reading, Script, Variant
from align.training.statistics import Statistics
from lexicon.text.tokens import Token
from phonesets.errors import LexalignError, UsageError
from phonesets.files import replacing, write_text

_FORMAT = "lexalign training 2"
_STAMP = "inputs.txt"
_READ_WHOLE = 50_000  # frames
ANY_TOKEN = Token("", 0, 0, ())  # only its readings are stored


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

    @property
    def channels(self) -> int:
        return self.features.channels + ("E" in self.features.qualifiers)

    def path(self, shard: int, kind: str) -> Path:
        return self.folder / f"{shard}.{kind}"

    def bank(self, piece: Piece) -> Floats:
        path, offset = self.path(piece.shard, "bank"), 4 * self.channels * piece.frame
        if piece.frames > _READ_WHOLE:
            return np.asarray(np.memmap(path, "<f4", "r", offset, (piece.frames, self.channels)))
        return np.fromfile(path, "<f4", piece.frames * self.channels, offset=offset).reshape(piece.frames, -1)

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

    def remembered(self, name: str, compute: Callable[[], Any]) -> Any:
        """What `compute` returned, as JSON gives it back, in this run or in one that was interrupted."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            write_text(path, json.dumps(compute()))
        return json.loads(path.read_bytes())

    def statistics(self, name: str, compute: Callable[[], Statistics]) -> Statistics:
        path = self.folder / f"{name}.npz"
        if not path.exists():
            statistics = compute()
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, *statistics)
        with np.load(path) as arrays:
            return Statistics(*arrays.values())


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


def open_folder(store: Store) -> bool:
    """Make the folder ready, and say whether it holds the work of an interrupted run on the same inputs."""
    folder, stamp, wanted = store.folder, store.folder / _STAMP, f"{_FORMAT}\n{store.digest}\n"
    try:
        found = stamp.read_text(errors="replace") if stamp.is_file() else ""
        if found == wanted:
            return True
        if found.startswith(_FORMAT[:-1]):
            remove_folder(store)
        elif folder.exists() and any(folder.iterdir()):
            raise UsageError("training needs this name for its work folder; move it, or rename the model", folder)
        write_text(stamp, wanted)
    except UsageError:
        raise
    except (OSError, LexalignError) as error:
        reason = error.message if isinstance(error, LexalignError) else error.strerror
        raise UsageError(f"cannot make a work folder beside the model: {reason}", folder) from None
    return False


def remove_folder(store: Store) -> None:
    (store.folder / _STAMP).write_text(_FORMAT)  # still ours, but never to be resumed if this is cut short
    for path in store.folder.iterdir():
        if path.name != _STAMP:
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    shutil.rmtree(store.folder)
