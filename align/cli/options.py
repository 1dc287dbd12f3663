"""Arguments and displays that several commands share."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from phonesets.errors import LexalignError, UsageError

Corpus = Annotated[Path, typer.Argument(help="A folder of audio with transcripts, one audio file, or a manifest.")]
Untranscribed = Annotated[Path, typer.Argument(help="A folder of audio, one audio file, or a manifest.")]
Model = Annotated[Path | None, typer.Option(help="A model file. Default: the built-in English one.")]
Lexicons = Annotated[list[Path] | None, typer.Option("--lexicon", help="A dictionary; the first that has a word wins.")]
Accent = Annotated[str, typer.Option(metavar="auto|gb|us", help="The built-in dictionary; auto chooses by speaker.")]
AnyAccent = Annotated[str, typer.Option(metavar="auto|gb|us", help="The built-in dictionary; auto allows both.")]
Keywords = Annotated[Path | None, typer.Option(metavar="LIST", help="Give these words their own phone labels.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]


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


def read_keyword_list(path: Path | None) -> tuple[str, ...]:
    if path is None:
        return ()
    from lexicon.keywords import read_keywords

    try:
        return read_keywords(path)
    except LexalignError as error:
        raise UsageError(*error.args) from None


def use_one_thread() -> None:
    """Call it before NumPy loads, where the work is shared out among processes."""
    from align.runtime import ONE_THREAD, collect_rarely

    collect_rarely()
    os.environ.update(ONE_THREAD | dict(os.environ))


def finish(notes: Iterable[str], failures: Collection[LexalignError]) -> None:
    for message in (*notes, *failures):
        typer.echo(f"lexalign: {message}", err=True)
    raise typer.Exit(1 if failures else 0)
