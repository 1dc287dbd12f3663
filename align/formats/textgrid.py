"""Praat TextGrids: read in long, short or binary form, written in long form."""

import io
import math
import re
import struct
from pathlib import Path
from types import SimpleNamespace

import textgrid

from align.formats.tiers import Interval, Tiers, with_silence
from phonesets.errors import LexalignError
from phonesets.files import decode

_BINARY = b"ooBinaryFile\x08TextGrid"
# As in Praat, only quoted strings, free-standing numbers and <flags> count; all else is commentary.
_VALUE = re.compile(
    r'[^"\d<!.+-]*+(?:'  # commentary is passed over in runs, which is faster than a search
    r'"([^"]*(?:""[^"]*)*)"|(?<![^\s=])([-+]?\.?\d\S*|<\w+>)'
    r"|![^\n]*|.|$)"
)


class _Printed:
    """An interval with its times as text. The package only prints them, so each boundary is formatted just once."""

    __slots__ = ("mark", "maxTime", "minTime")

    def __init__(self, label: str, start: str, end: str) -> None:
        self.mark, self.minTime, self.maxTime = label, start, end


def format_textgrid(tiers: Tiers, duration: float) -> str:
    """Each tier's intervals must be in order, inside the recording and not overlap. Gaps become empty intervals."""
    grid = textgrid.TextGrid(maxTime=str(duration))
    for name, intervals in tiers.items():
        tier = textgrid.IntervalTier(name.replace('"', '""'), "0.0", grid.maxTime)  # the package escapes only labels
        tier.intervals = _printed(intervals, duration)  # assigned whole, because `add` searches the tier each time
        grid.tiers.append(tier)
    pieces: list[str] = []
    grid.write(SimpleNamespace(write=pieces.append, close=lambda: None))
    return "".join(pieces)


def _printed(intervals: list[Interval], duration: float) -> list[_Printed]:
    printed, boundary = [], "0.0"
    for label, _, end in with_silence(intervals, duration):
        start, boundary = boundary, str(end)
        printed.append(_Printed(label, start, boundary))
    return printed


class _TextValues:
    def __init__(self, text: str, path: Path | None) -> None:
        self.text, self.path, self.position = text, path, 0
        self.matches = (match for match in _VALUE.finditer(text) if match.lastindex)

    def _next(self, group: int, what: str) -> str:
        match = next(self.matches, None)
        if match is None:
            self.position = len(self.text.rstrip())
            raise self.error("the TextGrid is cut short")
        self.position = match.start(match.lastindex or 0)
        if match.lastindex != group:
            found = match[2] or f'"{match[1]}"'
            raise self.error(f"expected {what}, found {found[:40]!r}")
        return match[group]

    def error(self, message: str) -> LexalignError:
        return LexalignError(message, self.path, self.text.count("\n", 0, self.position) + 1)

    def string(self) -> str:
        return self._next(1, "text in quotes").replace('""', '"')

    kind = string

    def time(self) -> float:
        value = self._next(2, "a number")
        try:
            return float(value.replace(",", "."))  # some scripts write their locale's decimal comma
        except ValueError:
            raise self.error(f"expected a number, found {value[:40]!r}") from None

    def count(self) -> int:
        value = self._next(2, "a count")
        if not (value.isdecimal() and len(value) < 12):
            raise self.error(f"expected a count, found {value[:40]!r}")
        return int(value)

    def exists(self) -> bool:
        return self._next(2, "<exists>").lower() == "<exists>"

    def finish(self) -> None:
        if match := next(self.matches, None):
            self.position = match.start(match.lastindex or 0)
            raise self.error("the TextGrid holds more tiers or intervals than its `size` lines say")


class _BinaryValues:
    def __init__(self, data: bytes, path: Path | None) -> None:
        self.file, self.path = io.BytesIO(data[len(_BINARY) :]), path

    def error(self, message: str) -> LexalignError:
        return LexalignError(message, self.path)

    def _take(self, size: int) -> bytes:
        if len(data := self.file.read(size)) < size:
            raise self.error("the TextGrid is cut short")
        return data

    def string(self) -> str:
        if (length := int.from_bytes(self._take(2))) != 0xFFFF:
            return self._take(length).decode("latin-1")
        data = bytearray()
        for _ in range(int.from_bytes(self._take(2))):  # characters, of which some take two units
            data += self._take(2)
            if 0xD8 <= data[-2] <= 0xDB:
                data += self._take(2)
        return data.decode("utf-16-be", "replace")

    def kind(self) -> str:
        return self._take(self._take(1)[0]).decode("latin-1")

    def time(self) -> float:
        return struct.unpack(">d", self._take(8))[0]

    def count(self) -> int:
        return int.from_bytes(self._take(4))

    def exists(self) -> bool:
        return self._take(1) != b"\0"

    def finish(self) -> None:
        pass


def parse_textgrid(data: bytes, path: Path | None = None) -> Tiers:
    """The labelled intervals of each interval tier. A repeated name gets ` (2)`, ` (3)` and so on."""
    values: _TextValues | _BinaryValues
    if data.startswith(_BINARY):
        values = _BinaryValues(data, path)
    else:
        text = decode(data, path)
        header = re.search(r'"ooTextFile[^"]*"[^"]*"TextGrid"', text[:1000], re.IGNORECASE)
        if not header:
            raise LexalignError("not a TextGrid; in Praat, use Save > Save as text file", path, 1)
        values = _TextValues("\n" * text.count("\n", 0, header.end()) + text[header.end() :], path)
    values.time(), values.time()
    tiers: Tiers = {}
    for _ in range(values.count() if values.exists() else 0):
        kind = values.kind().lower()
        if kind not in ("intervaltier", "texttier"):
            raise values.error(f"expected IntervalTier or TextTier, found {kind[:40]!r}")
        name = values.string()
        values.time(), values.time()
        if kind == "texttier":
            for _ in range(values.count()):
                values.time(), values.string()
            continue
        intervals = tiers[_unused(name, tiers)] = []
        for _ in range(values.count()):
            start, end, label = values.time(), values.time(), values.string().strip()
            if label:
                if not -math.inf < start <= end < math.inf:
                    raise values.error(f"the interval {label[:40]!r} runs from {start:g} to {end:g}")
                intervals.append(Interval(label, start, end))
    values.finish()
    return tiers


def _unused(name: str, tiers: Tiers) -> str:
    candidate, number = name, 1
    while candidate in tiers:
        number += 1
        candidate = f"{name} ({number})"
    return candidate
