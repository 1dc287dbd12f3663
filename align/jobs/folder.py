"""Aligning a whole corpus into a folder."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording, without_hints
from align.corpus.transcripts import TIERED, own_tiers
from align.features.settings import grid_of
from align.formats.extra_tiers import INPUT
from align.formats.outputs import CORPUS_FORMATS, check_formats, check_options, output_paths, render_outputs
from align.formats.tiers import Layout, OutputOptions
from align.jobs.alignment import Aligned, align_recordings
from align.jobs.ledger import Ledger, Plan, Receipt
from align.jobs.loop import Progress, likely_tasks
from align.jobs.probes import Probes, choose_probes, probes_of
from align.jobs.report import FAILED, REPORT, Report, Row, format_report, in_order, is_report, report_row
from align.jobs.settings import Settings
from align.jobs.workers import early_workers
from phonesets import journal
from phonesets.errors import LexalignError, UsageError
from phonesets.outputs import IS_AN_INPUT, file_digest

if TYPE_CHECKING:
    from align.audio.clip import Clip

GUESSES = "guessed.dict"

type AnyPath = str | PathLike[str]


class Addition:
    """What another command adds to aligning. It is sent to workers, and its `repr` must change with its options."""

    writes_report = False  # in place of `align`'s report.tsv

    def watch(self, clip: Clip, audio: Path) -> Clip:
        """The clip, perhaps wrapped so as to see its audio as it is read."""
        return clip

    def paths(self, recording: Recording, out: Path) -> list[Path]:
        """Those of a recording's files whose names are known beforehand."""
        return []

    def revise(self, aligned: Aligned) -> Aligned:
        """What is to be written in its place."""
        return aligned

    def finish(self, aligned: Aligned, out: Path) -> tuple[dict[Path, bytes], Any]:
        """More files for a recording; and its `Report.facts`, as values that JSON can hold."""
        return {}, None

    def __repr__(self) -> str:
        return type(self).__name__


class _Outcome(NamedTuple):
    """What the ledger keeps of a recording, from which the files for the whole corpus are made."""

    row: Row
    guesses: Sequence[str] = ()  # lines of a dictionary
    notes: Sequence[str] = ()
    parts: Mapping[str, str] = {}  # by corpus format
    facts: Any = None

    @classmethod
    def restored(cls, stored: Any) -> _Outcome | None:
        try:
            row, guesses, notes, parts, facts = stored
            if not isinstance(parts, dict):  # version 1 had the name and the labels for aligned.mlf
                parts = {"mlf": parts[1]} if parts else {}
            row = Row(*row)  # version 1 lacks its last columns
            numbers = (row.confidence, row.seconds, row.offset)
            texts = [*row[:3], *row[5:-1], *guesses, *notes, *parts.values()]
            sound = all(type(own) is str for own in texts) and all(isinstance(own, float | None) for own in numbers)
            return cls(row, guesses, notes, parts, facts) if sound else None
        except LookupError, TypeError, ValueError:
            return None


class _Writer(NamedTuple):
    formats: tuple[str, ...]
    options: OutputOptions
    addition: Addition


def align_corpus(
    corpus: AnyPath,
    out: AnyPath,
    *,
    formats: Iterable[str] = ("textgrid",),
    output: OutputOptions | None = None,
    overwrite: bool = False,
    addition: Addition | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Align whatever in `corpus` is not up to date in `out`, and write `out/report.tsv`.

    The other `options` are those of `Aligner`, with paths for the model and the dictionaries.
    """
    corpus, out, formats = Path(corpus).absolute(), Path(out).absolute(), check_formats(formats)
    writer = _Writer(formats, check_options(output or OutputOptions(), formats), addition or Addition())
    settings, where = Settings.of(**options), {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    with early_workers(0 if (out / journal.FOLDER).exists() else likely_tasks(corpus), jobs, scheduler):
        return _align_into(corpus, out, settings, writer, overwrite, where)


def _align_into(
    corpus: Path, out: Path, settings: Settings, writer: _Writer, overwrite: bool, where: dict[str, Any]
) -> Report:
    recordings = list(map(without_hints, find_recordings(corpus, exclude=out)))
    probes = choose_probes((own for own in recordings if not own.problem), corpus=settings.accent == "auto")
    digest = repr((settings.digest(), writer, len(probes) == 1))

    with Ledger(out, recordings, inputs=settings.files, overwrite=overwrite) as ledger:
        _check_corpus_files(ledger, writer)
        outcomes, plans, kept = list[tuple[str, _Outcome]](), dict[str, Plan](), list[Path]()
        stale, reused = [], 0
        for recording in recordings:
            plan = _plan(recording, ledger, digest, probes, writer)
            if problem := recording.problem or plan.problem:
                outcomes.append((plan.name, _failed(recording, problem, plan, ledger)))
            elif plan.current and (outcome := _Outcome.restored(plan.result)):
                outcomes.append((plan.name, outcome))
                kept += plan.kept
                reused += 1
            else:
                plans[plan.name] = plan
                stale.append((recording, partial(_write, writer, plan)))

        for recording, result in align_recordings(stale, settings, probes=probes, watch=writer.addition.watch, **where):
            plan = plans[str(recording.name)]
            if isinstance(result, LexalignError):
                reason = result.message if result.path == recording.audio else str(result)
                outcomes.append((plan.name, _failed(recording, reason, plan, ledger)))
            else:
                outcomes.append((plan.name, _recorded(*result, ledger)))
                kept += result[1].kept

        restored = ((name, _Outcome.restored(stored)) for name, stored in ledger.others(corpus, recordings))
        others = [(name, outcome) for name, outcome in restored if outcome]
        guesses = _write_corpus_files([*outcomes, *others], ledger, writer, kept)
        notes = sorted({note for _, outcome in outcomes for note in outcome.notes}) + _stale_notes(ledger)
    facts = {outcome.row.file: outcome.facts for _, outcome in (*outcomes, *others) if outcome.facts}
    rows, earlier = (in_order(outcome.row for _, outcome in own) for own in (outcomes, others))
    return Report(rows, reused, sorted(kept), guesses, notes, facts, earlier)


def _plan(recording: Recording, ledger: Ledger, digest: str, probes: Mapping[str, Probes], writer: _Writer) -> Plan:
    if recording.problem:
        return ledger.plan(recording, "", [])
    # A recording's result depends on its speakers' probes as well.
    shared = sorted(own.digest for own in probes_of(recording, probes).values())
    paths = output_paths(recording.name, ledger.out, writer.formats) + writer.addition.paths(recording, ledger.out)
    if recording.layout != Layout():
        shared.append(repr(recording.layout))
    if INPUT in writer.options.tiers and recording.transcript and recording.transcript.suffix.lower() in TIERED:
        shared.append(file_digest(recording.transcript) or "")
    return ledger.plan(recording, " ".join([digest, *shared]), paths)


def _write(writer: _Writer, plan: Plan, aligned: Aligned) -> tuple[_Outcome, Receipt]:
    """On the worker."""
    aligned = writer.addition.revise(aligned)
    if INPUT in writer.options.tiers:
        aligned = aligned._replace(result=aligned.result._replace(source=own_tiers(aligned.recording)))
    options = writer.options._replace(frames=writer.options.frames or grid_of(aligned.aligner.model.features))
    files, facts = writer.addition.finish(aligned, plan.out)
    parts = {name: own.part(aligned.result, options) for name, own in CORPUS_FORMATS.items() if name in writer.formats}
    receipt = plan.write(render_outputs(aligned.result, plan.out, writer.formats, options) | files)
    guesses, notes = aligned.aligner.guesses(aligned.result.tiers.values())
    return _Outcome(report_row(aligned), guesses, [*aligned.aligner.warnings, *notes], parts, facts), receipt


def _recorded(outcome: _Outcome, receipt: Receipt, ledger: Ledger) -> _Outcome:
    """Its parts of corpus formats that this run does not write are kept for one that does."""
    before = _Outcome.restored(ledger.entries.get(receipt.name, {}).get("result"))
    if before and ledger.has_same_source(receipt):
        outcome = outcome._replace(parts={**before.parts, **outcome.parts})
    ledger.record(receipt, outcome)
    return outcome


def _failed(recording: Recording, reason: str, plan: Plan, ledger: Ledger) -> _Outcome:
    """It has no fingerprint, so that the next run tries again."""
    receipt = Receipt(plan.name, plan.entry({}) | {"fingerprint": ""}, {}, ())
    return _recorded(_Outcome(Row(recording.file, FAILED, reason)), receipt, ledger)


def _check_corpus_files(ledger: Ledger, writer: _Writer) -> None:
    if not writer.addition.writes_report:
        ledger.check(ledger.out / REPORT, is_report)
    for name in (name for own in writer.formats if own in CORPUS_FORMATS for name in CORPUS_FORMATS[own].files({})):
        if ledger.objection(ledger.out / name) == IS_AN_INPUT:
            raise UsageError(IS_AN_INPUT, ledger.out / name)


def _write_corpus_files(
    outcomes: Sequence[tuple[str, _Outcome]], ledger: Ledger, writer: _Writer, kept: list[Path]
) -> Path | None:
    """Users correct these too, so any that is edited joins `kept`. Returns the file of guesses, if it has any."""
    out, files = ledger.out, dict[Path, str]()
    for format_name, own in CORPUS_FORMATS.items():
        # One that an earlier run wrote must not go on holding labels that are stale.
        earlier = any(name in ledger.records.digests and (out / name).exists() for name in own.files({}))
        if earlier or format_name in writer.formats:
            parts = {name: outcome.parts[format_name] for name, outcome in outcomes if format_name in outcome.parts}
            files |= {out / name: text for name, text in own.files(parts).items()}
    lines = sorted({line for _, outcome in outcomes for line in outcome.guesses})
    names = (out / GUESSES, out / "guessed-more.dict")  # the first may have been corrected, and passed back
    guesses = next((path for path in names if ledger.objection(path) != IS_AN_INPUT), None)
    if guesses and (lines or guesses.exists()):
        files[guesses] = "".join(f"{line}\n" for line in lines)
    for path, text in files.items():
        if not ledger.write_or_keep(path, text):
            kept.append(path)
    if not writer.addition.writes_report:
        ledger.write(out / REPORT, format_report(outcome.row for _, outcome in outcomes), is_report)
    return guesses if lines and guesses not in kept else None


def _stale_notes(ledger: Ledger) -> list[str]:
    stale = [name for entry in ledger.entries.values() for name in entry.get("stale", ())]
    if stale := sorted(name for name in stale if (ledger.out / str(name)).exists()):
        return [f"earlier outputs are out of date, and were not written again: {len(stale)}, such as {stale[0]}"]
    return []
