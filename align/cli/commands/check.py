"""`lexalign check`."""

from collections import Counter
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@options.corpus
@click.argument("out", type=options.PATH, help="The folder for report.tsv, report.html and the pages.")
@options.model
@options.lexicons
@options.accent
@options.language
@options.g2p
@click.option("--keywords", type=options.PATH, metavar="LIST", help="Count these words and their forms.")
@options.phonetic
@options.strict
@options.overwrite
@options.jobs
@options.scheduler
def check(
    corpus: Path,
    out: Path,
    model: Path | None,
    lexicons: tuple[Path, ...],
    accent: str,
    language: str | None,
    g2p: Path | None,
    keywords: Path | None,
    phonetic: bool,
    strict: bool,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Find a corpus's faulty recordings and transcripts, and describe its make-up."""
    options.use_one_thread()
    from align.review.check import check_corpus
    from align.review.columns import format_figures
    from align.review.index import INDEX

    with console.progress_bar("Checking") as progress:
        result = check_corpus(
            corpus,
            out,
            model=model,
            lexicons=lexicons,
            accent=accent,
            language=language,
            g2p=g2p,
            keywords=options.read_keyword_list(keywords),
            phonetic=phonetic,
            strict=strict,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    totals, flagged = result.totals, [own for own in result.recordings if own.faults]
    click.echo(format_figures("speaker", result.speakers, 2))
    click.echo(
        f"\nUnknown words {totals['unknown_rate']:.2%}, phone coverage {totals['phone_coverage']:.0%}, "
        f"overlapped speech {totals['overlapped_speech']:.1%} (in {totals['overlapped_turns']:.0%} of turns)."
    )
    lines = console.first_lines([f"{own.status}: {own.facts.row.file}: {own.reason}" for own in flagged])
    lines += [f"note: {note}" for note in result.notes]
    kinds = Counter(kind for own in flagged for kind in own.faults)
    counts = " (" + ", ".join(f"{kind} {count}" for kind, count in kinds.items()) + ")" if kinds else ""
    lines.append(f"Flagged {len(flagged)} of {len(result.recordings)}{counts}. See {out / INDEX}.")
    click.echo("\n".join(lines), err=True)
    raise click.exceptions.Exit(1 if any(own.status == "failed" for own in flagged) else 0)
