"""What became of each recording."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from align.formats.tables import write_table
from align.jobs.ledger import Receipt

OK, DOUBTFUL, FAILED = "ok", "doubtful", "failed"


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


class Outcome(NamedTuple):
    row: Row
    guesses: Sequence[str] = ()  # lines of a dictionary
    notes: Sequence[str] = ()
    entry: Sequence[str] = ()  # its name and its labels in aligned.mlf, if that is wanted
    facts: dict[str, Any] | None = None  # for `lexalign check`
    receipt: Receipt | None = None  # None if nothing was written

    def stored(self) -> Sequence[Any]:
        """What the ledger keeps, for a rerun that finds the recording up to date."""
        return self.row, self.guesses, self.notes, self.entry, self.facts

    @classmethod
    def restored(cls, stored: Sequence[Any]) -> Outcome:
        return cls(Row(*stored[0]), *stored[1:])


class Report(NamedTuple):
    rows: list[Row]
    reused: int  # recordings whose outputs were up to date
    kept: list[Path]  # outputs left alone, because someone else wrote or edited them
    guesses: Path | None  # the dictionary of guessed pronunciations, if there were any
    notes: list[str]
    facts: dict[str, dict[str, Any]]  # by file, if they were asked for

    def with_status(self, status: str) -> list[Row]:
        return [row for row in self.rows if row.status == status]

    @property
    def accents(self) -> dict[str, str]:
        """Each speaker's commonest accent."""
        counts = Counter((row.speaker, row.accent) for row in self.rows if row.accent)
        return dict(pair for pair, _ in reversed(counts.most_common()))


def write_report(rows: Iterable[Row], path: Path) -> None:
    write_table(path, Row._fields, [["" if cell is None else cell for cell in row] for row in rows])
