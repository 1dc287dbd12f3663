"""Arguments that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from phonesets.errors import as_usage_error

Corpus = Annotated[Path, typer.Argument(help="A folder of audio with transcripts, one audio file, or a manifest.")]
Untranscribed = Annotated[Path, typer.Argument(help="A folder of audio, one audio file, or a manifest.")]
Model = Annotated[Path | None, typer.Option(help="A model file, or english (the default) or universal.")]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="The speech's language; see `lexalign languages`.")]
G2P = Annotated[Path | None, typer.Option("--g2p", metavar="MODEL", help="Guess unknown words with this G2P model.")]
Lexicons = Annotated[list[Path] | None, typer.Option("--lexicon", help="A dictionary; the first that has a word wins.")]
Accent = Annotated[str, typer.Option(metavar="auto|gb|us", help="The built-in dictionary; auto chooses by speaker.")]
AnyAccent = Annotated[str, typer.Option(metavar="auto|gb|us", help="The built-in dictionary; auto allows both.")]
Keywords = Annotated[Path | None, typer.Option(metavar="LIST", help="Give these words their own phone labels.")]
Phonetic = Annotated[bool, typer.Option("--phonetic", help="The transcripts are phones, not words.")]
Strict = Annotated[bool, typer.Option("--strict", help="Place every word in its dictionary form, and add nothing.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that are edited, or not ours.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]


def input_file(description: str = "") -> Any:
    """An argument that may be left out."""
    return typer.Argument(help=f"{description} [default: standard input]".lstrip(), show_default=False)


def read_keyword_list(path: Path | None) -> tuple[str, ...]:
    if path is None:
        return ()
    from lexicon.keywords import read_keywords

    with as_usage_error():
        return read_keywords(path)


def use_one_thread() -> None:
    """Call it before NumPy loads, where the work is shared out among processes or is in small arrays."""
    from align.jobs.workers import ONE_THREAD, collect_rarely

    collect_rarely()
    os.environ.update(ONE_THREAD | dict(os.environ))
