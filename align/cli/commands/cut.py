"""`lexalign cut`."""

from collections import Counter
from pathlib import Path

import click

from align.cli import console, options


@click.command()
@options.corpus
@click.argument("out", type=options.PATH, help="The folder for the clips and metadata.csv.")
@click.option("--shortest", default=1.0, metavar="SECONDS", help="No clip is shorter.")
@click.option("--longest", default=15.0, metavar="SECONDS", help="No clip is longer.")
@click.option("--format", "formats", multiple=True, help="Write each clip's alignment too, in any format of `align`.")
@options.model
@options.lexicons
@options.accent
@options.language
@options.g2p
@options.phones
@options.hop
@options.hop_rate
@options.overwrite
@options.jobs
@options.scheduler
def cut(
    corpus: Path,
    out: Path,
    shortest: float,
    longest: float,
    formats: tuple[str, ...],
    model: Path | None,
    lexicons: tuple[Path, ...],
    accent: str,
    language: str | None,
    g2p: Path | None,
    phones: str | None,
    hop: int,
    hop_rate: int | None,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Cut long recordings into a dataset of short clips with their text."""
    options.use_one_thread()
    from align.formats.tiers import OutputOptions
    from align.review.cut import LEFT_OUT, METADATA, cut_corpus

    with console.progress_bar("Cutting") as progress:
        clips, left_out, words, failures = cut_corpus(
            corpus,
            out,
            shortest=shortest,
            longest=longest,
            formats=formats,
            output=OutputOptions(hop, hop_rate),
            model=model,
            lexicons=lexicons,
            accent=accent,
            language=language,
            g2p=g2p,
            phones=phones,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    minutes, lost = sum(clip.duration for clip in clips) / 60, sum(own.words for own in left_out)
    notes = [f"{len(clips):,} clips ({minutes:.1f} min) hold {words:,} of {words + lost:,} words; see {out / METADATA}"]
    if reasons := Counter(own.reason.partition(":")[0] for own in left_out):
        counts = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common(3))
        notes.append(f"{len(left_out):,} stretches are left out ({counts}); see {out / LEFT_OUT}")
    console.finish(notes, failures)
