"""`lexalign view`."""

from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def view(
    corpus: Annotated[Path, typer.Argument(help="An audio file with its transcript beside it, or a whole corpus.")],
    out: Annotated[Path, typer.Argument(help="The page, ending in .html, or a folder for NAME.html.")] = Path(),
    labels: Annotated[
        Path | None, typer.Option(help="Show this file or folder of timed labels, in place of aligning anew.")
    ] = None,
    model: options.Model = None,
    lexicons: options.Lexicons = None,
    accent: options.Accent = "auto",
    phones: Annotated[str | None, typer.Option(metavar="SET", help="Show phones in this set.")] = None,
    phonetic: options.Phonetic = False,
    jobs: options.Jobs = None,
) -> None:
    """Write a web page on which to see and hear an alignment."""
    options.use_one_thread()
    from align.review.view import write_pages

    pages, failures = write_pages(
        corpus,
        out,
        labels=labels,
        model=model,
        lexicons=lexicons or (),
        accent=accent,
        phones=phones,
        phonetic=phonetic,
        jobs=jobs,
    )
    for page in pages:
        typer.echo(page)
    console.finish((), failures)
