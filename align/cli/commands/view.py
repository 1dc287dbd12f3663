"""`lexalign view`."""

from pathlib import Path

import click

from align.cli import console, options


@click.command()
@click.argument("corpus", type=options.PATH, help="An audio file with its transcript beside it, or a whole corpus.")
@click.argument(
    "out", type=options.PATH, default=".", help="The page, ending in .html, or a folder for NAME.html. [default: .]"
)
@click.option(
    "--labels", type=options.PATH, help="Show this file or folder of timed labels, in place of aligning anew."
)
@options.model
@options.lexicons
@options.accent
@options.language
@options.g2p
@click.option("--phones", metavar="SET", help="Show phones in this set.")
@options.phonetic
@options.strict
@options.overwrite
@options.jobs
@options.scheduler
def view(
    corpus: Path,
    out: Path,
    labels: Path | None,
    model: Path | None,
    lexicons: tuple[Path, ...],
    accent: str,
    language: str | None,
    g2p: Path | None,
    phones: str | None,
    phonetic: bool,
    strict: bool,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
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
            lexicons=lexicons,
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
        click.echo(page)
    console.finish([f"start at {out / INDEX}"] if len(pages) + len(failures) > 1 else (), failures)
