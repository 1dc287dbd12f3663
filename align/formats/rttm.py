"""NIST's Rich Transcription Time Marks: one timed object a line."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from align.formats.nist import numbered_lines
from align.formats.times import parse_time
from phonesets.errors import LexalignError
from phonesets.files import read_text

_ABSENT = "<NA>"


class Record(NamedTuple):
    type: str  # SPEAKER, LEXEME, SU and so on
    file: str
    channel: str = "1"
    start: float | None = None
    duration: float | None = None
    text: str | None = None
    subtype: str | None = None
    speaker: str | None = None
    confidence: float | None = None


def format_rttm(records: Iterable[Record]) -> str:
    """Spaces inside a field become underscores."""

    def field(value: str | float | None) -> str:
        if isinstance(value, str):
            return "_".join(value.split()) or _ABSENT
        return _ABSENT if value is None else f"{value:.3f}"

    return "".join(" ".join(map(field, record)) + f" {_ABSENT}\n" for record in records)


def parse_rttm(text: str, path: Path | None = None) -> list[Record]:
    records = []
    lines = list(numbered_lines(text))
    for number, line in lines:
        fields = [None if field.upper() == _ABSENT else field for field in line.split()]
        try:
            kind, file, channel, start, duration, word, subtype, speaker, *rest = fields
            if not (kind and file):
                raise ValueError
            times = [None if time is None else parse_time(time.rstrip("*")) for time in (start, duration)]
            confidence = float(rest[0]) if rest and rest[0] and re.match(r"[-\d.]", rest[0]) else None
        except ValueError:
            if number == lines[0][0] and len(lines) > 1 and _ABSENT not in line.upper():  # a title
                continue
            message = f"expected `type file channel start duration text subtype speaker`, found {line[:60]!r}"
            raise LexalignError(message, path, number) from None
        records.append(
            Record(kind.upper(), file, channel or "1", times[0], times[1], word, subtype, speaker, confidence)
        )
    return records


def read_rttm(path: Path) -> list[Record]:
    return parse_rttm(read_text(path), path)
