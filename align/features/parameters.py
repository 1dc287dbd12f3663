"""HTK's parameter files, and their kinds, such as MFCC_0_D_A, as names and as the codes in their headers."""

import struct
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from align.audio.sources import open_plain
from align.features.settings import HTK_UNITS
from phonesets.errors import LexalignError
from phonesets.files import write_bytes

MAX_BYTES = 1 << 31

_SCALES = 4  # a compressed file counts its two vectors of floats as this many frames
_BASES = "WAVEFORM LPC LPREFC LPCEPSTRA LPDELCEP IREFC MFCC FBANK MELSPEC USER DISCRETE PLP".split()
_BASE_BITS = 0o77
_BITS = {name: 0o100 << at for at, name in enumerate("ENDACZK0VT")}
COMPRESSED, CHECKSUM = _BITS["C"], _BITS["K"]
_ORDER = "0ENDATZV"  # of the qualifiers that describe the features, as against how they are stored


def kind_code(kind: str) -> int:
    """Raises ValueError for what is not a kind."""
    base, *qualifiers = kind.upper().split("_")
    if base not in _BASES or not _BITS.keys() >= set(qualifiers):
        raise ValueError(f"{kind[:40]!r} is not a parameter kind, such as MFCC_0_D_A")
    return _BASES.index(base) + sum(_BITS[name] for name in set(qualifiers))


def is_kind(code: int) -> bool:
    return code & _BASE_BITS < len(_BASES)


def kind_name(code: int) -> str:
    return "_".join([_BASES[code & _BASE_BITS], *(name for name in _ORDER if code & _BITS[name])])


def canonical(kind: str) -> str:
    """One spelling for MFCC_D_A_0, mfcc_0_d_a and MFCC_0_D_A_K."""
    return kind_name(kind_code(kind))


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


def read_header(path: Path) -> Header:
    with open_plain(path) as file:
        head, size = file.read(12).ljust(12, b"\0"), file.seek(0, 2)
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


def format_parameters(parameters: Parameters) -> bytes:
    """Big-endian, uncompressed and without a checksum, which any HTK tool reads."""
    vectors, step, kind = parameters
    code = kind_code(kind) & ~(COMPRESSED | CHECKSUM)
    header = struct.pack(">IIHH", len(vectors), round(step * HTK_UNITS), 4 * vectors.shape[1], code)
    return header + vectors.astype(">f4").tobytes()


def write_parameters(path: str | PathLike[str], parameters: Parameters) -> None:
    write_bytes(Path(path), format_parameters(parameters))
