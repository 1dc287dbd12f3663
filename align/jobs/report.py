"""What became of each recording."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from align.forced.confidence import doubts, recording_confidence
from align.formats.cues import offset
from align.formats.tables import format_table
from align.jobs.alignment import Aligned

REPORT = "report.tsv"
OK, DOUBTFUL, FAILED = "ok", "doubtful", "failed"

_OMISSIONS = 3  # named in one row
_LISTED = 200  # places of each kind in one cell; the JSON output has them all


class Row(NamedTuple):
    """A row of report.tsv."""

    file: str
    status: str
    reason: str = ""
    confidence: float | None = None
    seconds: float | None = None
    speaker: str = ""
    accent: str = ""
    unknown: str = ""  # words in no dictionary
    unspoken: str = ""  # WORD@SECONDS for each that nobody says
    untranscribed: str = ""  # START-END for each stretch of speech that the transcript lacks
    mismatched: str = ""  # WORD@SECONDS for each in whose place something else seems to be said
    offset: float | None = None  # seconds by which the speech follows the times of its subtitles or segments


class Report(NamedTuple):
    rows: list[Row]  # of this run's recordings
    reused: int  # recordings whose outputs were up to date
    kept: list[Path]  # outputs left alone, because someone else wrote or edited them
    guesses: Path | None  # the dictionary of guessed pronunciations, if there were any
    notes: list[str]
    facts: dict[str, Any]  # by file: what an `Addition` found
    earlier: list[Row]  # of other recordings, which earlier runs aligned into the same folder

    def with_status(self, status: str) -> list[Row]:
        return [row for row in self.rows if row.status == status]

    @property
    def accents(self) -> dict[str, str]:
        """Each speaker's commonest accent."""
        counts = Counter((row.speaker, row.accent) for row in self.rows if row.accent)
        return dict(pair for pair, _ in reversed(counts.most_common()))


def report_row(aligned: Aligned) -> Row:
    recording, tiers = aligned.recording, list(aligned.result.tiers.values())
    reasons = [*doubts(*tiers), *aligned.omissions[:_OMISSIONS]]
    unspoken = sorted((word for tier in tiers for word in tier.unspoken), key=lambda word: word.time)
    mismatched = sorted((word for tier in tiers for word in tier.mismatched), key=lambda word: word.time)
    gaps = sorted(gap for tier in tiers for gap in tier.untranscribed)
    return Row(
        file=recording.file,
        status=DOUBTFUL if reasons else OK,
        reason="; ".join(reasons),
        confidence=recording_confidence(*tiers),
        seconds=round(aligned.result.duration, 3),
        speaker=" ".join(dict.fromkeys(utterance.speaker for utterance in recording.utterances)),
        accent="/".join(dict.fromkeys(tier.accent for tier in tiers if tier.accent)),
        unknown=" ".join(dict.fromkeys(word for tier in tiers for word in tier.unknown)),
        unspoken=_listed([f"{word.label}@{word.time:.2f}" for word in unspoken]),
        untranscribed=_listed([f"{gap.start:.2f}-{gap.end:.2f}" for gap in gaps]),
        mismatched=_listed([f"{word.label}@{word.time:.2f}" for word in mismatched]),
        offset=offset(recording.layout.cues),
    )


def in_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.file, row.status, row.reason))


def format_report(rows: Iterable[Row]) -> str:
    return format_table(Row._fields, [["" if cell is None else cell for cell in row] for row in in_order(rows)])


def is_report(path: Path) -> bool:
    """By its heading, since folders from lexalign 0.2.0 have no record of it."""
    with path.open("rb") as file:
        return file.read(100).startswith("\t".join(Row._fields[:5]).encode())


def _listed(items: Sequence[str]) -> str:
    return " ".join([*items[:_LISTED], "..."] if len(items) > _LISTED else items)
