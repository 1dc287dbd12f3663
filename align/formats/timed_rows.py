"""A row for each timed utterance: Audacity's labels, FAVE's five columns, and ELAN's export as text."""

import re
from pathlib import Path

from align.alignment import Utterance
from align.formats.tables import SEPARATORS, parse_rows
from align.formats.times import parse_span, parse_time
from phonesets.errors import LexalignError

_TIME = r'"?(?:\d{1,4}:){0,2}\d{1,9}(?:[%s]\d{1,20}(?:[eE][-+]?\d\d?)?)?"?'
_MAY_BE_TIMED = re.compile(r'\d[.,:]\d+"? ?\t|[^\d\s] ?\t\d+\t\d+\t|\d[.,:]\d+"?[ ,;|] ?"?\d+[.,:]\d')
_SAMPLE = 20  # lines
_TITLES = 5  # the most rows before the first utterance


def timed_columns(text: str, *, loosely: bool = False) -> tuple[str, int] | None:
    """The separator and the number of cells before the times, if most of the first lines are such rows.

    Unless the text is known to be a table, its times must be such that they cannot be HTK's, or spoken numbers.
    """
    if not (loosely or _MAY_BE_TIMED.search(text, 0, 2000)):
        return None
    lines = [line for line in text[:20_000].split("\n") if line.strip(f' "{SEPARATORS}') and line[0] != "\\"][:_SAMPLE]
    for separator in SEPARATORS if loosely or len(lines) > 1 else "\t":
        time, mark = _TIME % ("." if separator == "," else ".,"), re.escape(separator)
        for names in (2, 1, 0):
            row = re.compile(rf"(?:[^{mark}]{{0,100}}{mark} ?){{{names}}}{time} ?{mark} ?{time} ?(?:{mark}|$)")
            fits = [bool(row.match(own)) and not (names and _is_time(own.split(separator)[names - 1])) for own in lines]
            fewest = 1 if loosely or separator == "\t" else 2
            if any(fits[: _TITLES + 1]) and sum(fits) >= max(fewest, (len(lines) - fits.index(True)) / 2):
                return separator, names
    return None


def with_tabs(text: str) -> str:
    """For rows that start with two times in seconds, and have only spaces between their cells."""
    tabbed, count = re.subn(r"(?m)^ *+(\d++\.\d++) ++(\d++\.\d++) ++", r"\1\t\2\t", text)
    return tabbed if count > 1 else text


def _is_time(cell: str) -> bool:
    """A speaker's code may be a whole number."""
    return bool(re.fullmatch(r"[\d:.,]+", cell)) and not cell.isdecimal()


def parse_timed_rows(text: str, separator: str, names: int, path: Path | None = None) -> list[Utterance]:
    """`start, end, text`, after no name, a speaker, or FAVE's code and name. A duration may come before the text."""
    utterances: list[Utterance] = []
    unit = 1.0
    for number, cells in parse_rows(text, separator, path):
        if cells[0] == "\\":  # the frequencies of Audacity's spectral label
            continue
        try:
            if len(cells) < names + 2:
                raise ValueError(f"expected {names + 3} cells: {'speaker, ' * bool(names)}start, end and text")
            start, end = parse_span(*cells[names : names + 2])
        except ValueError as error:
            if utterances or any(re.fullmatch(r"\d+[.,]\d+", cell) for cell in cells):
                raise LexalignError(str(error), path, number) from None
            if [cell.lower() for cell in cells] == ["start", "end", "text"] and not re.search(r"\d[.,:]\d+\t", text):
                unit = 1e-3  # Whisper's table
            continue
        rest = list(filter(None, cells[names + 2 :]))
        if (
            len(rest) > 1
            and re.fullmatch(_TIME % ".,", rest[0])
            and abs(parse_time(rest[0].strip('"')) - end + start) < 0.01
        ):
            del rest[0]
        speaker = next(filter(None, reversed(cells[:names])), "")
        utterances.append(Utterance((", " if separator == "," else " ").join(rest), speaker, start * unit, end * unit))
    return utterances
