"""`lexalign cut`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def cut(
    corpus: options.Corpus,
    out: Annotated[Path, typer.Argument(help="The folder for the clips and metadata.csv.")],
    shortest: Annotated[float, typer.Option(metavar="SECONDS", help="No clip is shorter.")] = 1.0,
    longest: Annotated[float, typer.Option(metavar="SECONDS", help="No clip is longer.")] = 15.0,
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="Write each clip's alignment too, in any format of `align`.")
    ] = None,
    model: options.Model = None,
    lexicons: options.Lexicons = None,
    accent: options.Accent = "auto",
    language: options.Language = None,
    g2p: options.G2P = None,
    phones: Annotated[str | None, typer.Option(metavar="SET", help="Write phones in this set.")] = None,
    hop: Annotated[int, typer.Option(help="Samples in a frame of the durations format.")] = 256,
    hop_rate: Annotated[int | None, typer.Option(help="The rate at which --hop counts. Default: the audio's.")] = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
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
            formats=formats or (),
            output=OutputOptions(hop, hop_rate),
            model=model,
            lexicons=lexicons or (),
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
