"""How much of a transcript is read."""

import stat
from pathlib import Path

from phonesets.errors import LexalignError

MAX_BYTES = 256 << 20
MAX_SPEAKERS = 1000  # in one recording


def check_size(path: Path) -> Path:
    """A pipe or device has no size, and might never end."""
    try:
        status = path.stat()
    except OSError as error:
        raise LexalignError(error.strerror or str(error), path) from None
    if not stat.S_ISREG(status.st_mode):
        raise LexalignError("not a plain file", path)
    if status.st_size > MAX_BYTES:
        raise LexalignError(f"too large for a transcript: the limit is {MAX_BYTES >> 20} MiB", path)
    return path
