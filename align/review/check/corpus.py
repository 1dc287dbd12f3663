"""Checking a whole corpus, on the same run as aligning it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from align.corpus.discovery import find_recordings
from align.corpus.provenance import Provenance
from align.formats.tables import write_table
from align.jobs.alignment import align_corpus
from align.jobs.collecting import REPORT
from align.jobs.report import FAILED, Row
from align.jobs.workers import workers
from align.review.check.facts import Speech, sound_facts
from align.review.check.faults import KINDS, Facts, Usual, find_faults
from align.review.check.page import check_page
from align.review.check.results import Checked, CorpusCheck
from align.review.check.sound import Sound
from phonesets.files import write_text

PAGE = "report.html"
_FILES_TO_A_TASK = 100

Stored = dict[str, Any]  # a recording's facts, as a worker returns them and the ledger keeps them


def check_corpus(corpus: str | PathLike[str], out: str | PathLike[str], **options: Any) -> CorpusCheck:
    """Write `out/report.tsv` and `out/report.html`. The options are those of `align_corpus`."""
    corpus, out = Path(corpus).absolute(), Path(out).absolute()
    report = align_corpus(corpus, out, **{"formats": (), **options}, inspect=True)
    stored = dict(report.facts)
    if report.with_status(FAILED):
        left = {own.file: own.audio for own in find_recordings(corpus, exclude=out) if own.file not in stored}
        measured = _measure(list(left.values()), options.get("jobs"), options.get("scheduler"))
        stored.update(zip(left, measured, strict=True))
    facts = [_facts(row, stored.get(row.file, {})) for row in report.rows]
    usual = Usual.of(facts)
    checked = [Checked(own, find_faults(own, usual)) for own in facts]
    rows = [own.cells() for own in checked]
    write_table(out / REPORT, list(rows[0]), [list(row.values()) for row in rows])
    notes = report.notes + [
        f"many recordings are loud at their very {place}, so that alone is not taken for a cut"
        for place, trimmed in zip(("start", "end"), usual.trimmed, strict=True)
        if trimmed
    ]
    result = CorpusCheck(sorted(checked, key=_gravity), notes, bool(options.get("keywords")))
    write_text(out / PAGE, check_page(result, corpus, out))
    return result


def _measure(paths: Sequence[Path], jobs: int | None, scheduler: str | None) -> list[Stored]:
    """The sound of recordings that could not be aligned."""
    tasks = [paths[at : at + _FILES_TO_A_TASK] for at in range(0, len(paths), _FILES_TO_A_TASK)]
    with workers(len(tasks), jobs, scheduler) as pool:
        return [own for some in pool.map(_measure_some, tasks) for own in some]


def _measure_some(paths: Sequence[Path]) -> list[Stored]:
    return [sound_facts(path) for path in paths]


def _facts(row: Row, stored: Stored) -> Facts:
    sound = Sound(*stored["sound"]) if stored else None
    speech = Speech(*stored["speech"]) if "speech" in stored and row.status != FAILED else None
    return Facts(row, sound, Provenance(*stored.get("labels", ())), speech)


def _gravity(checked: Checked) -> tuple[int, float, float]:
    """Sorts the worst first."""
    row, sound, kind = checked.facts.row, checked.facts.sound, next(iter(checked.faults), "")
    density = sound.density if sound and kind == "clipped" else 0
    return (*KINDS, "").index(kind), -density, 1 if row.confidence is None else row.confidence
