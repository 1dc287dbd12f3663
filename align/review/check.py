"""Checking a whole corpus, on the same run as aligning it."""

from os import PathLike
from pathlib import Path
from typing import Any

from align.corpus.discovery import find_recordings
from align.corpus.provenance import Provenance
from align.corpus.recordings import Recording
from align.formats.tables import write_table
from align.jobs.folder import align_corpus
from align.jobs.loop import each, over_corpus
from align.jobs.report import FAILED, REPORT, Row
from align.review.facts import Inspector, Speech, sound_facts
from align.review.faults import KINDS, Facts, Usual, find_faults
from align.review.findings import Checked, CorpusCheck
from align.review.index import check_page
from align.review.sound import Sound
from phonesets.errors import LexalignError
from phonesets.files import write_text

PAGE = "report.html"

Stored = dict[str, Any]  # a recording's facts, as a worker returns them and the ledger keeps them


def check_corpus(corpus: str | PathLike[str], out: str | PathLike[str], **options: Any) -> CorpusCheck:
    """Write `out/report.tsv` and `out/report.html`. The options are those of `align_corpus`."""
    corpus, out = Path(corpus).absolute(), Path(out).absolute()
    report = align_corpus(corpus, out, **{"formats": (), **options}, addition=Inspector())
    stored = dict(report.facts)
    if report.with_status(FAILED):
        left = [own for own in find_recordings(corpus, exclude=out) if own.file not in stored]
        for own, found in over_corpus(
            each(_sound_facts), left, jobs=options.get("jobs"), scheduler=options.get("scheduler")
        ):
            stored[own.file] = {} if isinstance(found, LexalignError) else found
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


def _sound_facts(recording: Recording) -> Stored:
    return sound_facts(recording.audio)


def _facts(row: Row, stored: Stored) -> Facts:
    sound = Sound(*stored["sound"]) if stored else None
    speech = Speech(*stored["speech"]) if "speech" in stored and row.status != FAILED else None
    return Facts(row, sound, Provenance(*stored.get("labels", ())), speech)


def _gravity(checked: Checked) -> tuple[int, float, float]:
    """Sorts the worst first."""
    row, sound, kind = checked.facts.row, checked.facts.sound, next(iter(checked.faults), "")
    density = sound.density if sound and kind == "clipped" else 0
    return (*KINDS, "").index(kind), -density, 1 if row.confidence is None else row.confidence
