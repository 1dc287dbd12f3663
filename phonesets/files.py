"""Reading text and writing whole files, for all three packages."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from phonesets.errors import LexalignError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]  # the library stops early only if it has tried ASCII
_OTHER_SCRIPT = re.compile("[\xa1-\xff]{4}")  # what Cyrillic or Chinese looks like in Windows-1252


def decode(data: bytes, path: str | os.PathLike[str] | None = None) -> str:
    """Text with `\\n` line ends and no byte order mark. `path` is only for the message."""
    # IPA looks like noise to the library, so its noise limit is lifted.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    match = next((own for own in matches if own.encoding != "cp1252"), matches.best())  # almost any bytes pass as that
    text = str(match)
    if match is None or "\0" in text or (match.encoding == "cp1252" and _OTHER_SCRIPT.search(text)):
        raise LexalignError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8", path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None


def is_stream(path: Path, status: os.stat_result) -> bool:
    """A pipe or device, or an open file by its number, such as /dev/stdout."""
    if stat.S_ISREG(status.st_mode):
        return str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return not stat.S_ISDIR(status.st_mode)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes `path`'s place if the block succeeds, so that no reader sees half a file.

    A link, pipe or device is written through.
    """
    try:
        try:
            status = path.stat()
        except FileNotFoundError:
            status = None
        if status and is_stream(path, status):
            with tempfile.TemporaryDirectory() as folder:
                yield (scratch := Path(folder, "part"))
                with scratch.open("rb") as source, path.open("ab") as stream:
                    shutil.copyfileobj(source, stream)
            return
        target = path.resolve() if path.is_symlink() else path
        scratch = target.with_name(f".{os.urandom(6).hex()}.part")
        if not status and not target.parent.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if status:
                scratch.chmod(stat.S_IMODE(status.st_mode))
            scratch.replace(target)
        except BaseException:
            scratch.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise LexalignError(f"cannot write: {error.strerror or error}", path) from None


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())
