"""`lexalign annotate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def annotate(
    words: Annotated[
        Path | None,
        typer.Argument(help="Aligned words: a folder, a TextGrid or a CTM. Default: CTM on standard input."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write TextGrids with extra tiers here, instead of RTTM.")] = None,
    lists: Annotated[
        Path | None, typer.Option(help="A TOML file of word lists that replace the built-in ones.")
    ] = None,
    gap: Annotated[float, typer.Option(min=0, help="Seconds between words that end a sentence-like unit.")] = 0.4,
    context: Annotated[bool, typer.Option(help="Apply the rules' exceptions.")] = True,
    tracks: Annotated[Path | None, typer.Option(help="A table of the speakers' locations: tag each unit.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Mark fillers, repetitions and sentence-like units in timed words."""
    from align.applications.metadata.recordings import annotate_ctm, annotate_labels
    from align.applications.metadata.word_lists import load_lists
    from phonesets.files import decode

    word_lists = load_lists(lists)
    if words:
        annotations = annotate_labels(words, word_lists, gap=gap, context=context)
    else:
        annotations = annotate_ctm(decode(sys.stdin.buffer.read()), word_lists, gap=gap, context=context)
    annotations = annotations.with_tracks(tracks) if tracks else annotations
    unwritten = annotations.write_textgrids(out, overwrite=overwrite) if out else []
    if not out:
        console.emit(annotations.as_rttm())
    console.finish((), annotations.failures + unwritten)
