"""CSV and TSV: written so that a spreadsheet runs nothing, read however a spreadsheet saved them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from phonesets.errors import LexalignError
from phonesets.files import write_text

# Text that a spreadsheet would run, behind any apostrophes of its own, so that the guard can always be taken off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
SEPARATORS = "\t|;,"
csv.field_size_limit(1 << 28)  # a cell may hold the transcript of a book


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]], separator: str = "\t") -> str:
    """A string cell that starts like a formula gets an apostrophe before it; pass numbers as numbers."""
    sink = io.StringIO()
    writer = csv.writer(sink, delimiter=separator, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([f"'{cell}" if type(cell) is str and _FORMULA.match(cell) else cell for cell in r] for r in rows)
    return sink.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Commas if the name ends in .csv, otherwise tabs."""
    text = format_table(header, rows, "," if path.suffix.lower() == ".csv" else "\t")
    write_text(path, text.encode(errors="backslashreplace").decode())  # a file name need not be valid Unicode


def parse_rows(text: str, separator: str, path: Path | None = None) -> list[tuple[int, list[str]]]:
    """(line number, cells) of each row that is not empty."""
    if separator in ",;":
        return _rows(text, separator, path, quoted=True)
    # Common Voice and LJSpeech quote nothing, so a quotation mark that upsets the rows there is text.
    with suppress(LexalignError):
        rows = _rows(text, separator, path, quoted=True)
        if not any("\n" in cell and separator in cell for _, cells in rows for cell in cells):
            return rows
    return _rows(text, separator, path, quoted=False)


def _rows(text: str, separator: str, path: Path | None, quoted: bool) -> list[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(re.sub(r'" +$', '"', text, flags=re.MULTILINE)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell.strip() for cell in cells]
            if any(cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise LexalignError('a quoted cell does not end properly; write " inside quotes as ""', path, line) from None
    return rows


def guess_separator(text: str) -> str:
    """The first of tab, bar, semicolon and comma that most of the opening lines have."""
    lines = [line for line in text[:1_000_000].split("\n", 50)[:50] if line.strip()]
    counts = Counter(separator for line in lines for separator in SEPARATORS if separator in line)
    return next((s for s in SEPARATORS if counts[s] >= 0.8 * max(counts.values(), default=1)), ",")
