"""`lexalign segment`."""

import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from align.cli import console, options
from phonesets.errors import UsageError

app = typer.Typer()


class SpeakersCommand(TyperCommand):
    """One whose `--speakers` may be given without a number, which Typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def is_bare(word: str, following: str) -> bool:
            return word == "--speakers" and not re.fullmatch(r"auto|-?\d+", following)

        return super().parse_args(
            ctx, ["--speakers=auto" if is_bare(*pair) else pair[0] for pair in pairwise([*args, ""])]
        )


def speaker_count(text: str) -> int | None:
    if not re.fullmatch(r"auto|\d{1,9}", text):
        raise UsageError(f"--speakers takes a number, or nothing to have it found, and not {text!r}")
    return None if text == "auto" else int(text)


@app.command(cls=SpeakersCommand)
def segment(
    corpus: options.Untranscribed,
    sex: Annotated[bool, typer.Option("--sex", help="Label speech as male or female.")] = False,
    speakers: Annotated[
        str | None, typer.Option(metavar="[N]", help="Label speech by who speaks. Without N, their number is found.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write TextGrids in this folder, instead of RTTM.")] = None,
    min_pause: Annotated[float, typer.Option(min=0, help="Seconds: a shorter pause counts as speech.")] = 0.2,
    reference: Annotated[
        Path | None, typer.Option(help="RTTM or timed labels: print missed and false speech instead of RTTM.")
    ] = None,
    collar: Annotated[
        float, typer.Option(min=0, help="With --speakers: unscored seconds around the reference's boundaries.")
    ] = 0.0,
    as_json: Annotated[bool, typer.Option("--json", help="With --reference, print the figures as JSON.")] = False,
    model: Annotated[Path | None, typer.Option(help="A model of male, female and sil. Default: built in.")] = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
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
    count = False if speakers is None else speaker_count(speakers)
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
