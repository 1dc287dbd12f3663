"""`lexalign segment`."""

import json
from pathlib import Path
from typing import Any

import click

from align.cli import console, options
from phonesets.errors import UsageError


@click.command(cls=options.SpeakersCommand)
@options.untranscribed
@click.option("--sex", is_flag=True, help="Label speech as male or female.")
@options.speakers("Label speech by who speaks. Without N, their number is found.")
@click.option("--out", type=options.PATH, help="Write TextGrids in this folder, instead of RTTM.")
@click.option(
    "--min-pause", type=click.FloatRange(min=0), default=0.2, help="Seconds: a shorter pause counts as speech."
)
@click.option(
    "--reference", type=options.PATH, help="RTTM or timed labels: print missed and false speech instead of RTTM."
)
@click.option(
    "--collar",
    type=click.FloatRange(min=0),
    default=0.0,
    help="With --speakers: unscored seconds around the reference's boundaries.",
)
@click.option("--json", "as_json", is_flag=True, help="With --reference, print the figures as JSON.")
@click.option("--model", type=options.PATH, help="A model of male, female and sil. Default: built in.")
@options.overwrite
@options.jobs
@options.scheduler
def segment(
    corpus: Path,
    sex: bool,
    speakers: str | None,
    out: Path | None,
    min_pause: float,
    reference: Path | None,
    collar: float,
    as_json: bool,
    model: Path | None,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Find the speech in audio that has no transcript, or who speaks when, and print RTTM."""
    options.use_one_thread()
    from align.applications.references import label_files
    from align.applications.segmenting.errors import read_speech, score_segments, score_speakers, total
    from align.applications.segmenting.output import as_rttm, write_textgrids
    from align.applications.segmenting.segmenter import Segmenter
    from align.review.columns import format_figures
    from phonesets.outputs import OutputFolder

    def figures(errors: Any) -> dict[str, float]:
        shown = errors._asdict() | errors.percentages()
        return {name: value for name, value in shown.items() if sex or "sex" not in name}

    if as_json and not reference:
        raise UsageError("--json prints the figures of --reference, so it needs one")
    if collar and not (speakers and reference):
        raise UsageError("--collar is for scoring --speakers against a --reference")
    count = False if speakers is None else options.speaker_count(speakers)
    segmenter = Segmenter(model, sex=sex, speakers=True if count is None else count, min_pause=min_pause)
    speech = read_speech(reference, speakers=bool(speakers)) if reference else None
    if out:
        OutputFolder(out).close()  # refused now, if it cannot be written
    with console.progress_bar("Segmenting") as progress:
        findings = segmenter.segment_corpus(corpus, jobs=jobs, scheduler=scheduler, progress=progress)
    failures = list(findings.failures.values())
    if out:
        failures += write_textgrids(
            findings, out, inputs=label_files(reference) if reference else (), overwrite=overwrite
        )
    if speech and findings.found:
        errors: dict[str, Any] = (
            score_speakers(speech, findings.found, collar) if speakers else score_segments(speech, findings.found)
        )
        rows, overall = {name: figures(own) for name, own in errors.items()}, figures(total(errors.values()))
        table = format_figures("recording", rows | {"(total)": overall}, 2)
        print(json.dumps({"total": overall, "recordings": rows}) if as_json else table)
    elif not out:
        console.emit(as_rttm(findings))
    console.finish((), failures)
