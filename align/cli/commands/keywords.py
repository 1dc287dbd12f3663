"""`lexalign keywords`."""

from pathlib import Path

import click

from align.cli import console, options
from align.cli.commands.pronounce import names_file


@click.group()
def keywords() -> None:
    """Add and remove keyword-specific phone labels."""


@keywords.command()
@click.argument(
    "words", nargs=-1, required=True, metavar="LIST | WORD...", help="A file with a keyword a line, or the keywords."
)
@click.option("--lexicon", type=options.PATH, multiple=True, help="A dictionary to use, not the built-in one.")
@click.option("--accent", metavar="gb|us", help="The built-in dictionary. [default: gb]")
@click.option("--phones", metavar="SET", help="[default: the dictionary's own]")
@click.option("--forms/--no-forms", default=True, help="Also print forms such as MAILS and MAILED.")
def label(
    words: tuple[str, ...], lexicon: tuple[Path, ...], accent: str | None, phones: str | None, forms: bool
) -> None:
    """Print WORD<TAB>LABELS for each keyword, a line per variant."""
    from lexicon.keywords import label_keywords

    source = Path(words[0]) if len(words) == 1 and names_file(words[0]) else words
    rows, missing, notes = label_keywords(source, lexicon, accent=accent, phones=phones, forms=forms)
    console.emit("".join(f"{word}\t{' '.join(labels)}\n" for word, labels in rows))
    console.finish(notes, [f"no pronunciation for '{word}': {reason}" for word, reason in missing.items()])


@keywords.command()
@click.argument("file", type=options.PATH, default=console.STREAM, help="[default: standard input]")
def strip(file: Path) -> None:
    """Print a dictionary or a file of timed labels with the labels taken off its phones."""
    from lexicon.formats.phone_fields import strip_file

    console.emit(strip_file(file))
