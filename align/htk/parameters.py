"""HTK's parameter files: features, a frame after another, behind a 12-byte header."""

import struct
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.corpus.walking import PARAMETER_SUFFIXES
from align.htk.kinds import CHECKSUM, COMPRESSED, is_kind, kind_code, kind_name
from align.labels.times import HTK_UNITS
from phonesets.errors import LexalignError
from phonesets.files import replacing

MAX_BYTES = 1 << 31

_WAVEFORM = b"\0\2\0\0"  # two bytes to a frame, and the kind 0
_SCALES = 4  # a compressed file counts its two vectors of floats as this many frames


class Parameters(NamedTuple):
    vectors: np.ndarray  # [frame, feature]
    step: float  # seconds
    kind: str


class Header(NamedTuple):
    frames: int
    width: int
    step: float
    kind: str
    compressed: bool
    order: str  # of bytes


def holds_parameters(path: Path) -> bool:
    """As against audio, which HTK can store in the same way."""
    if path.suffix.lower() not in PARAMETER_SUFFIXES:
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(12)[8:] != _WAVEFORM
    return True


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file:
            head, size = file.read(12).ljust(12, b"\0"), file.seek(0, 2)
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    if size > MAX_BYTES:
        raise LexalignError(f"a parameter file may hold at most {MAX_BYTES >> 30} GiB", path)
    for order in "><":  # the second is written under NATURALWRITEORDER
        frames, period, stride, code = struct.unpack(order + "IIHH", head)
        compressed, spare = bool(code & COMPRESSED), size - 12 - frames * stride
        if period and stride and is_kind(code) and spare in (0, 2 * bool(code & CHECKSUM)):
            kind = kind_name(code)
            if kind.partition("_")[0] in ("WAVEFORM", "IREFC", "DISCRETE") or "_V" in kind:
                raise LexalignError(f"parameter files of the kind {kind} are not supported", path)
            width, odd = divmod(stride, 2 if compressed else 4)
            if not odd and frames >= _SCALES * compressed:
                return Header(frames - _SCALES * compressed, width, period / HTK_UNITS, kind, compressed, order)
    raise LexalignError("not an HTK parameter file, or one that is cut short", path)


def read_parameters(path: str | PathLike[str]) -> Parameters:
    path = Path(path)
    frames, width, step, kind, compressed, order = read_header(path)
    if compressed:
        scale, shift = np.fromfile(path, order + "f4", 2 * width, offset=12).reshape(2, width)
        whole = np.fromfile(path, order + "i2", frames * width, offset=12 + 8 * width).reshape(frames, width)
        with np.errstate(all="ignore"):
            vectors = (whole + shift) / scale
    else:
        vectors = np.fromfile(path, order + "f4", frames * width, offset=12).reshape(frames, width)
    if not np.isfinite(vectors).all():
        raise LexalignError("some features are not numbers (NaN or infinite)", path)
    return Parameters(vectors.astype(np.float32), step, kind)


def write_parameters(path: str | PathLike[str], parameters: Parameters) -> None:
    """Big-endian, uncompressed and without a checksum, which any HTK tool reads."""
    vectors, step, kind = parameters
    code = kind_code(kind) & ~(COMPRESSED | CHECKSUM)
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        file.write(struct.pack(">IIHH", len(vectors), round(step * HTK_UNITS), 4 * vectors.shape[1], code))
        file.write(vectors.astype(">f4", order="C").data)
