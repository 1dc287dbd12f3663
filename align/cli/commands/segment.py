"""`lexalign segment`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from align.cli import console, options

app = typer.Typer()


@app.command()
def segment(
    corpus: options.Untranscribed,
    sex: Annotated[bool, typer.Option("--sex", help="Label speech as male or female.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write TextGrids in this folder, instead of RTTM.")] = None,
    min_pause: Annotated[float, typer.Option(min=0, help="Seconds: a shorter pause counts as speech.")] = 0.2,
    reference: Annotated[
        Path | None, typer.Option(help="RTTM or timed labels: print missed and false speech instead of RTTM.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="With --reference, print the figures as JSON.")] = False,
    model: Annotated[Path | None, typer.Option(help="A model of male, female and sil. Default: built in.")] = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find the speech in audio that has no transcript, and print RTTM."""
    options.use_one_thread()
    from align.applications.references import label_files
    from align.applications.segmenting.errors import SegmentErrors, read_speech, score_segments, total
    from align.applications.segmenting.output import as_rttm, write_textgrids
    from align.applications.segmenting.segmenter import Segmenter
    from align.review.columns import format_figures
    from phonesets.errors import UsageError
    from phonesets.outputs import OutputFolder

    def figures(errors: SegmentErrors) -> dict[str, float]:
        shown = errors._asdict() | errors.percentages()
        return {name: value for name, value in shown.items() if sex or "sex" not in name}

    if as_json and not reference:
        raise UsageError("--json prints the figures of --reference, so it needs one")
    segmenter, speech = Segmenter(model, sex=sex, min_pause=min_pause), read_speech(reference) if reference else None
    if out:
        OutputFolder(out).close()  # refused now, if it cannot be written
    with console.progress_bar("Segmenting") as progress:
        findings = segmenter.segment_corpus(corpus, jobs=jobs, scheduler=scheduler, progress=progress)
    failures = list(findings.failures.values())
    if out:
        failures += write_textgrids(
            findings, out, inputs=label_files(reference) if reference else (), overwrite=overwrite
        )
    if speech:
        errors = score_segments(speech, findings.found)
        rows, overall = {name: figures(own) for name, own in errors.items()}, figures(total(errors.values()))
        table = format_figures("recording", rows | {"(total)": overall}, 2)
        print(json.dumps({"total": overall, "recordings": rows}) if as_json else table)
    elif not out:
        console.emit(as_rttm(findings))
    console.finish((), failures)
