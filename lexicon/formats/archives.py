"""Dictionary files, compressed or not."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_bytes

SIZE_LIMIT = 512 << 20  # bytes once unpacked: some fifteen million entries
STANDARD_INPUT = Path("-")
_OPENERS = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}


def read_bytes(path: Path) -> bytes:
    """The contents of a file or of standard input, unpacked if they are gzip, bzip2 or xz."""
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
        start = data[:3] + b"9" + data[4:7] if data.startswith(b"BZh") else data[:7]  # the digit is the block size
        for magic, opener in _OPENERS.items():
            if start.startswith(magic):
                data = opener(io.BytesIO(data)).read(SIZE_LIMIT + 1)  # type: ignore[operator]
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise LexalignError(getattr(error, "strerror", None) or f"cannot unpack: {error}", path) from None
    if len(data) > SIZE_LIMIT:
        raise LexalignError(f"larger than the limit of {SIZE_LIMIT >> 20} MB", path)
    return data


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, or that is a Kaldi folder's dictionary on either side."""

    def files(paths: Iterable[Path]) -> list[Path]:
        names = ("", "lexicon.txt", "lexiconp.txt")
        return [path / name for path in paths for name in names if (path / name).is_file()]

    read = files(inputs)
    for output in files(outputs):
        if any(output.samefile(path) for path in read):
            raise UsageError("this is an input; write to another file", output)


def write_packed(path: Path, data: bytes) -> None:
    """Write a whole file, compressed if its name ends in .gz, .bz2 or .xz."""
    if path.suffix == ".gz":
        data = gzip.compress(data, 6, mtime=0)
    elif path.suffix in (".bz2", ".xz"):
        data = (bz2 if path.suffix == ".bz2" else lzma).compress(data)
    write_bytes(path, data)
