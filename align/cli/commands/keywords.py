"""`lexalign keywords`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options
from align.cli.commands.pronounce import names_file

app = typer.Typer()
keywords = typer.Typer(help="Add and remove keyword-specific phone labels.", no_args_is_help=True)
app.add_typer(keywords, name="keywords")


@keywords.command()
def label(
    words: Annotated[
        list[str], typer.Argument(metavar="LIST | WORD...", help="A file with a keyword a line, or the keywords.")
    ],
    lexicon: Annotated[list[Path] | None, typer.Option(help="A dictionary to use, not the built-in one.")] = None,
    accent: Annotated[str | None, typer.Option(metavar="gb|us", help="The built-in dictionary. [default: gb]")] = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="[default: the dictionary's own]")] = None,
    forms: Annotated[bool, typer.Option(help="Also print forms such as MAILS and MAILED.")] = True,
) -> None:
    """Print WORD<TAB>LABELS for each keyword, a line per variant."""
    from lexicon.keywords import label_keywords

    source = Path(words[0]) if len(words) == 1 and names_file(words[0]) else words
    rows, missing, notes = label_keywords(source, lexicon or (), accent=accent, phones=phones, forms=forms)
    console.emit("".join(f"{word}\t{' '.join(labels)}\n" for word, labels in rows))
    console.finish(notes, [f"no pronunciation for '{word}': {reason}" for word, reason in missing.items()])


@keywords.command()
def strip(file: Annotated[Path, options.input_file()] = console.STREAM) -> None:
    """Print a dictionary or a file of timed labels with the labels taken off its phones."""
    from lexicon.formats.phone_fields import strip_file

    console.emit(strip_file(file))
