"""`lexalign annotate`."""

import sys
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument(
    "words",
    type=options.PATH,
    required=False,
    help="Aligned words: a folder, a TextGrid or a CTM. Default: CTM on standard input.",
)
@click.option("--out", type=options.PATH, help="Write TextGrids with extra tiers here, instead of RTTM.")
@click.option("--lists", type=options.PATH, help="A TOML file of word lists that replace the built-in ones.")
@click.option(
    "--gap", type=click.FloatRange(min=0), default=0.4, help="Seconds between words that end a sentence-like unit."
)
@click.option("--context/--no-context", default=True, help="Apply the rules' exceptions.")
@click.option("--tracks", type=options.PATH, help="A table of the speakers' locations: tag each unit.")
@options.overwrite
def annotate(
    words: Path | None,
    out: Path | None,
    lists: Path | None,
    gap: float,
    context: bool,
    tracks: Path | None,
    overwrite: bool,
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
