"""What commands read and show. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click

STREAM = Path("-")  # standard input or output, in place of a file
_LINES = 20  # of one kind in a summary


def read_input(file: Path) -> str:
    """The text of a file, compressed or not, or of standard input."""
    from lexicon.formats.archives import read_bytes
    from phonesets.files import decode

    return decode(read_bytes(file), file)


def emit(result: str | bytes) -> None:
    """Text is written as UTF-8, whatever the locale."""
    left = memoryview(result.encode() if isinstance(result, str) else result)
    while left:  # an unbuffered stream may take only a part, as when the disk fills
        left = left[sys.stdout.buffer.write(left) :]


def say(*messages: object) -> None:
    """Empty messages are left out."""
    sys.stdout.flush()
    for message in filter(None, messages):
        click.echo(f"lexalign: {message}", err=True)


def finish(notes: Iterable[object], failures: Collection[object]) -> NoReturn:
    say(*notes, *failures)
    raise click.exceptions.Exit(1 if failures else 0)


def first_words(words: Sequence[str], count: int = 8) -> str:
    return ", ".join([*words[:count], "..."] if len(words) > count else words)


def first_lines(lines: Sequence[str]) -> list[str]:
    return [*lines[:_LINES], f"... and {len(lines) - _LINES} more"] if len(lines) > _LINES else list(lines)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). Nothing shows unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
