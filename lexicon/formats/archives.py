"""Dictionary files, compressed or not."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from contextlib import nullcontext
from pathlib import Path

from phonesets.errors import LexalignError

SIZE_LIMIT = 256 << 20  # bytes once unpacked
_ANY_RATIO = 16 << 20  # beyond this, a file may unpack to at most `_RATIO` times its size; dictionaries reach about 15
_RATIO = 100
STANDARD_INPUT = Path("-")
PACKED = (".gz", ".bz2", ".xz")
_OPENERS = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}


def read_bytes(path: Path) -> bytes:
    """The contents of a file or of standard input, unpacked if they are gzip, bzip2 or xz."""
    limit, packed = SIZE_LIMIT, ""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            data = file.read(limit + 1)
        start = data[:3] + b"9" + data[4:7] if data.startswith(b"BZh") else data[:7]  # the digit is the block size
        for magic, opener in _OPENERS.items():
            if start.startswith(magic):
                limit, packed = min(limit, max(_ANY_RATIO, _RATIO * len(data))), " for an archive of its size"
                data = opener(io.BytesIO(data)).read(limit + 1)  # type: ignore[operator]
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise LexalignError(getattr(error, "strerror", None) or f"cannot unpack: {error}", path) from None
    if len(data) > limit:
        raise LexalignError(f"larger than the limit of {limit >> 20} MB{packed}", path)
    return data


def pack(path: Path, data: bytes) -> bytes:
    """A file's contents, compressed if its name ends in .gz, .bz2 or .xz."""
    if path.suffix == ".gz":
        return gzip.compress(data, 6, mtime=0)
    return (bz2 if path.suffix == ".bz2" else lzma).compress(data) if path.suffix in PACKED else data
