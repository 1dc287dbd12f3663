"""`lexalign spot`."""

import json
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@options.untranscribed
@click.option(
    "--keywords", type=options.PATH, required=True, metavar="LIST", help="The words or phrases to find, one a line."
)
@click.option("--threshold", type=click.FloatRange(0, 1), help="The lowest score to report. Default: 0.1.")
@click.option("--forms/--no-forms", default=True, help="Find inflected forms too.")
@click.option(
    "--reference", type=options.PATH, help="Transcripts or timed words: print hits and false alarms instead of CTM."
)
@click.option("--json", "as_json", is_flag=True, help="With --reference, print the figures as JSON.")
@options.model
@options.lexicons
@options.any_accent
@options.jobs
@options.scheduler
def spot(
    corpus: Path,
    keywords: Path,
    threshold: float | None,
    forms: bool,
    reference: Path | None,
    as_json: bool,
    model: Path | None,
    lexicons: tuple[Path, ...],
    accent: str,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Find keywords in audio that has no transcript, and print CTM."""
    options.use_one_thread()
    from align.applications.spotting.spotter import THRESHOLD, Spotter
    from align.review.columns import format_figures
    from phonesets.errors import UsageError

    if as_json and not reference:
        raise UsageError("--json prints the figures of --reference, so it needs one")
    threshold = THRESHOLD if threshold is None else threshold
    spotter = Spotter(options.read_keyword_list(keywords), model, lexicons=lexicons, accent=accent, forms=forms)
    if reference:
        from align.applications.spotting.merit import read_references, score_hits

        references = read_references(reference)
    with console.progress_bar("Spotting") as progress:
        findings = spotter.spot_corpus(
            corpus, threshold=0 if reference else threshold, jobs=jobs, scheduler=scheduler, progress=progress
        )
    if reference:
        overall, by_keyword = score_hits(findings, references, spotter.keyword_of, threshold)
        rows = {keyword: own._asdict() for keyword, own in by_keyword.items()}
        if as_json:
            print(json.dumps({"total": overall._asdict(), "keywords": rows}))
        else:
            print(format_figures("keyword", rows | {"(total)": overall._asdict()}))
    else:
        console.emit(findings.as_ctm(lambda hit: hit[1:]))
    console.finish(spotter.notes, findings.failures.values())
