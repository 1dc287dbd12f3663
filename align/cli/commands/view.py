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
    language: options.Language = None,
    g2p: options.G2P = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="Show phones in this set.")] = None,
    phonetic: options.Phonetic = False,
    strict: options.Strict = False,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write web pages on which to see, hear and correct alignments."""
    options.use_one_thread()
    from align.review.index import INDEX
    from align.review.view import write_pages

    with console.progress_bar("Making pages") as progress:
        pages, failures = write_pages(
            corpus,
            out,
            labels=labels,
            model=model,
            lexicons=lexicons or (),
            accent=accent,
            language=language,
            g2p=g2p,
            phones=phones,
            phonetic=phonetic,
            strict=strict,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    for page in pages:
        typer.echo(page)
    console.finish([f"start at {out / INDEX}"] if len(pages) + len(failures) > 1 else (), failures)
