"""Checking a whole corpus, on the same run as aligning it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from align.corpus.discovery import find_recordings
from align.corpus.recordings import Recording
from align.formats.tables import format_table
from align.jobs.alignment import Aligned
from align.jobs.folder import Addition, align_corpus
from align.jobs.loop import each, over_corpus, weight
from align.jobs.report import FAILED, REPORT, Report, is_report, report_row
from align.jobs.settings import Settings
from align.review.facts import Facts, Stored, recording_facts, speech_facts
from align.review.faults import Usual, find_faults
from align.review.findings import CorpusCheck
from align.review.index import INDEX, write_index
from align.review.page import alignment_tiers, is_page
from align.review.sound import Meter, measure
from phonesets.errors import LexalignError
from phonesets.outputs import OutputFolder

if TYPE_CHECKING:
    from align.audio.clip import Clip

# A page holds its audio, so a page for each recording would cost more than the rest of the check.
_SMALL_BYTES = 20_000_000  # about ten minutes of WAV: such a corpus gets every page
_PAGED_SECONDS, _PAGED_SHARE, _MOST_PAGES = 1800, 0.1, 500


class Inspector(Addition):
    """Gathers each recording's facts; and the tiers for its page, if it may be flagged or if `every` page is wanted."""

    writes_report = True

    def __init__(self, every: bool) -> None:
        self._every, self._meters = every, dict[Path, Meter]()

    def watch(self, clip: Clip, audio: Path) -> Clip:
        """The clip, measured as it is read: decoding compressed audio twice would cost more than aligning it."""
        return replace(clip, blocks=partial(clip.blocks, watch=self._meters.setdefault(audio, Meter())))  # type: ignore[call-arg]

    def finish(self, aligned: Aligned, out: Path) -> tuple[dict[Path, bytes], Stored]:
        recording, speakers = aligned.recording, aligned.result.tiers
        sound = self._meters.pop(recording.audio, Meter()).sound or measure(recording.audio)
        stored = recording_facts(recording, sound)
        inventory = next(iter(aligned.aligner.vocabularies.values())).inventory
        stored["speech"] = speech_facts(recording, speakers, inventory, sound.seconds)
        if self._every or find_faults(Facts.of(report_row(aligned), stored), Usual()):
            stored |= {"tiers": json.dumps(alignment_tiers(speakers), separators=(",", ":")), "scored": True}
        return {}, stored

    def __repr__(self) -> str:
        return f"Inspector(every={self._every})"


def check_corpus(corpus: str | PathLike[str], out: str | PathLike[str], **options: Any) -> CorpusCheck:
    """Write `out/report.tsv`, `out/report.html` and the worst recordings' pages. The options are `align_corpus`'s."""
    corpus, out = Path(corpus).absolute(), Path(out).absolute()
    recordings = find_recordings(corpus, exclude=out)
    every = sum(map(weight, recordings)) < _SMALL_BYTES
    review_folder(out, recordings, options).check(out / REPORT, is_report)
    report, stored = inspect_corpus(corpus, recordings, out, every, options)
    check = partial(CorpusCheck.of, stored=stored, notes=report.notes, has_keywords=bool(options.get("keywords")))
    whole = check([*report.rows, *report.earlier])
    rows = sorted((own.cells() for own in whole.recordings), key=lambda row: row["file"])
    with review_folder(out, recordings, options) as folder:
        folder.write(out / REPORT, format_table(list(rows[0]), [list(row.values()) for row in rows]), is_report)
        wanted = _worth_a_page(whole, stored, every)
        _, failures = write_index(whole, stored, wanted, folder, corpus.name, **_where(options))
    result = check(report.rows) if report.earlier else whole
    return replace(result, notes=[*result.notes, *(f"no page: {failure}" for failure in failures)])


def review_folder(out: Path, recordings: Sequence[Recording], options: Mapping[str, Any]) -> OutputFolder:
    """One in which the index may be written."""
    files = Settings.of(**{name: options[name] for name in Settings._fields if name in options}).files
    inputs = [*files, *(path for own in recordings for path in (own.audio, own.transcript))]
    folder = OutputFolder(out, inputs=inputs, overwrite=options.get("overwrite", False))
    folder.check(out / INDEX, is_page)
    return folder


def inspect_corpus(
    corpus: Path, recordings: Sequence[Recording], out: Path, every: bool, options: Mapping[str, Any]
) -> tuple[Report, dict[str, Stored]]:
    """Align what is not up to date, and give the facts about each file, even one that cannot be aligned."""
    report = align_corpus(corpus, out, **{"formats": (), **options}, addition=Inspector(every))
    stored = {file: own for file, own in report.facts.items() if "name" in own}
    for recording in recordings:  # the corpus may have moved
        stored.get(recording.file, {})["audio"] = str(recording.audio)
    left = [own for own in recordings if own.file not in stored]
    for recording, found in over_corpus(each(recording_facts), left, **_where(options)) if left else ():
        stored[recording.file] = {} if isinstance(found, LexalignError) else found
    return report, stored


def _where(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options.get(name) for name in ("jobs", "scheduler")}


def _worth_a_page(check: CorpusCheck, stored: Mapping[str, Stored], every: bool) -> set[str]:
    seconds, wanted = max(_PAGED_SECONDS, _PAGED_SHARE * 60 * check.totals["minutes"]), set[str]()
    for (row, sound, *_), faults in check.recordings:
        fits = every or (faults and seconds > 0 and len(wanted) < _MOST_PAGES)
        if fits and sound and (row.status == FAILED or "tiers" in stored[row.file]):
            wanted.add(row.file)
            seconds -= sound.seconds
    return wanted
