"""Aligning a whole corpus into a folder."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path, PurePosixPath

from align.acoustics import BUILT_IN
from align.corpus.discovery import find_recordings
from align.corpus.ledger import Ledger
from align.corpus.recordings import Recording
from align.labels.htk_output import corpus_files
from align.labels.writing import OutputOptions, check_formats, output_paths
from align.runs.report import FAILED, Outcome, Report, Row, write_report
from align.runs.settings import Settings
from align.runs.tasks import Task, choose_probes, divide, weight
from align.runtime import workers
from phonesets.errors import UsageError

REPORT = "report.tsv"
GUESSES = "guessed.dict"
_WORTH_PROCESSES = 4_000_000  # bytes of audio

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
    dictionaries = tuple(Path(path).absolute() for path in lexicons)
    inputs = {*dictionaries, *(own.transcript for own in recordings if own.transcript)}
    for name in (REPORT, *(corpus_files({}) if "mlf" in formats else ())):
        if (out / name).exists() and any(own.name == Path(name).name and _same(own, out / name) for own in inputs):
            raise UsageError("an output would replace this input; choose another output folder", out / name)
    sound = [recording for recording in recordings if not recording.problem]
    probes = choose_probes(sound)
    settings = Settings(
        Path(model or BUILT_IN).absolute(),
        dictionaries,
        accent,
        phones,
        tuple(keywords),
        phonetic,
        states,
        formats,
        output,
        many_voices=len(probes) == 1,  # one folder says nothing about who speaks in it
        inspect=inspect,
    )
    digest = settings.digest()

    with Ledger(out, recordings, overwrite=overwrite) as ledger:
        outcomes = [Outcome(Row(own.file, FAILED, own.problem)) for own in recordings if own.problem]
        plans, stale, kept = {}, [], list[Path]()
        for recording in sound:
            shared = sorted(
                {probes[utterance.speaker].digest for utterance in recording.utterances if accent == "auto"}
            )
            paths = output_paths(recording.name, out, formats)
            plan = plans[recording.name] = ledger.plan(recording, " ".join([digest, *shared]), paths)
            if plan.problem:
                outcomes.append(Outcome(Row(recording.file, FAILED, plan.problem)))
            elif plan.current:
                outcomes.append(Outcome(Row(*plan.result[0]), *plan.result[1:]))
                kept += plan.kept
            else:
                stale.append(recording)
        reused = sum(plan.current for plan in plans.values())

        tasks = []
        for group in divide(stale):
            own_probes = {utterance.speaker: probes[utterance.speaker] for own in group for utterance in own.utterances}
            tasks.append(Task(settings, digest, [(own, plans[own.name]) for own in group], own_probes))
        small = len(stale) < 100 and sum(map(weight, stale)) < _WORTH_PROCESSES
        with workers(1 if small else len(tasks), jobs, scheduler) as pool:
            progress(len(outcomes), len(recordings))
            for finished in pool.unordered(_run_task, tasks):
                for outcome in finished:
                    if outcome.receipt:
                        ledger.record(outcome.receipt, outcome[:-1])
                        kept += outcome.receipt.kept
                outcomes += finished
                progress(len(outcomes), len(recordings))
        guesses = _write_guesses(outcomes, ledger, settings.lexicons, kept)
        if "mlf" in formats:
            for name, text in corpus_files({own.entry[0]: own.entry[1] for own in outcomes if own.entry}).items():
                kept += _write_spared(ledger, out / name, text)

    rows = sorted((outcome.row for outcome in outcomes), key=lambda row: row[:3])
    write_report(rows, out / REPORT)
    notes = sorted({note for outcome in outcomes for note in outcome.notes})
    return Report(rows, reused, sorted(kept), guesses, notes, {o.row.file: o.facts for o in outcomes if o.facts})


def _run_task(task: Task) -> list[Outcome]:
    from align.runs.work import run_task  # only workers pay for importing JAX

    return run_task(task)


def _write_guesses(
    outcomes: Sequence[Outcome], ledger: Ledger, inputs: Sequence[Path], kept: list[Path]
) -> Path | None:
    """Users correct this file and pass it back, so it is spared like any edited output."""
    path, lines = ledger.out / GUESSES, sorted({line for outcome in outcomes for line in outcome.guesses})
    if any(_same(path, own) for own in inputs):
        path = path.with_stem("guessed-more")
    if any(_same(path, own) for own in inputs) or not (lines or path.exists()):
        return None
    spared = _write_spared(ledger, path, "".join(f"{line}\n" for line in lines))
    kept += spared
    return path if lines and not spared else None


def _write_spared(ledger: Ledger, path: Path, text: str) -> tuple[Path, ...]:
    """Write a file of the whole corpus, unless someone has edited it: then it is returned."""
    plan = ledger.plan(Recording(PurePosixPath(path.name), path.name, Path()), "", [path])
    receipt = plan.write({path: text.encode(errors="replace")})
    ledger.record(receipt._replace(entry={}), None)
    return receipt.kept


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)
