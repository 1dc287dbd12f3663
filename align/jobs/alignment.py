"""Aligning a whole corpus into a folder."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from align.acoustics import BUILT_IN
from align.corpus.discovery import find_recordings
from align.formats.outputs import OutputOptions, check_formats
from align.jobs.collecting import REPORT, refuse_to_replace, write_guesses, write_master_labels
from align.jobs.ledger import Ledger
from align.jobs.planning import plan_run
from align.jobs.report import Outcome, Report, write_report
from align.jobs.settings import Settings
from align.jobs.tasks import Task, choose_probes
from align.jobs.workers import workers

AnyPath = str | PathLike[str]


def align_corpus(
    corpus: AnyPath,
    out: AnyPath,
    *,
    formats: Iterable[str] = ("textgrid",),
    model: AnyPath | None = None,
    lexicons: Iterable[AnyPath] = (),
    accent: str = "auto",
    phones: str | None = None,
    keywords: Iterable[str] = (),
    phonetic: bool = False,
    states: bool = False,
    output: OutputOptions | None = None,
    overwrite: bool = False,
    inspect: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    """Align whatever in `corpus` is not up to date in `out`, and write `out/report.tsv`. See `Aligner` for options."""
    out, output = Path(out).absolute(), output or OutputOptions()
    formats = check_formats(formats, output)
    recordings = find_recordings(Path(corpus).absolute(), exclude=out)
    probes = choose_probes(recording for recording in recordings if not recording.problem)
    settings = Settings(
        model=Path(model or BUILT_IN).absolute(),
        lexicons=tuple(Path(path).absolute() for path in lexicons),
        accent=accent,
        phones=phones,
        keywords=tuple(keywords),
        phonetic=phonetic,
        states=states,
        formats=formats,
        output=output,
        many_voices=len(probes) == 1,  # one folder says nothing about who speaks in it
        inspect=inspect,
    )
    refuse_to_replace([*settings.lexicons, *(own.transcript for own in recordings if own.transcript)], out, formats)
    digest = settings.digest()

    with Ledger(out, recordings, overwrite=overwrite) as ledger:
        schedule = plan_run(recordings, probes, settings, digest, ledger)
        outcomes, kept = schedule.refused + schedule.reused, schedule.kept
        with workers(1 if schedule.is_small else len(schedule.tasks), jobs, scheduler) as pool:
            progress(len(outcomes), len(recordings))
            for finished in pool.unordered(_run_task, schedule.tasks):
                for outcome in finished:
                    if outcome.receipt:
                        ledger.record(outcome.receipt, outcome.stored())
                        kept += outcome.receipt.kept
                outcomes += finished
                progress(len(outcomes), len(recordings))
        guesses, spared = write_guesses(outcomes, ledger, settings.lexicons)
        kept += spared + (write_master_labels(outcomes, ledger) if "mlf" in formats else [])

    rows = sorted((outcome.row for outcome in outcomes), key=lambda row: (row.file, row.status, row.reason))
    write_report(rows, out / REPORT)
    notes = sorted({note for outcome in outcomes for note in outcome.notes})
    facts = {outcome.row.file: outcome.facts for outcome in outcomes if outcome.facts}
    return Report(rows, len(schedule.reused), sorted(kept), guesses, notes, facts)


def _run_task(task: Task) -> list[Outcome]:
    from align.jobs.work import run_task

    return run_task(task)
