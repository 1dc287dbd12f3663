"""The error that all three packages raise for bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class LexalignError(Exception):
    """Something that the user can fix. Its text is the whole message, and starts with the file and line if known."""

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        if self.path is None:
            return self.message if self.line is None else f"line {self.line}: {self.message}"
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class UsageError(LexalignError):
    """A call that is wrong as a whole, and is refused before any work."""


@contextmanager
def in_file(path: str | PathLike[str]) -> Iterator[None]:
    """Blame `path` for any error that names no file of its own."""
    try:
        yield
    except LexalignError as error:
        raise (error if error.path else LexalignError(error.message, path)) from None


@contextmanager
def as_usage_error() -> Iterator[None]:
    """For input that spoils the whole call when it is bad, and not just one file."""
    try:
        yield
    except LexalignError as error:
        raise UsageError(*error.args) from None
