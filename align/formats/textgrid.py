"""Praat TextGrids: read in long, short, chronological or binary form, written in long form."""

import io
import math
import re
import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import textgrid

from align.formats.tiers import Grid, Interval, Tier, Tiers
from phonesets.errors import LexalignError
from phonesets.files import decode

_BINARY = b"ooBinaryFile\x08TextGrid"
_HEADER = re.compile(r'"ooTextFile[^"]*"[^"]*"TextGrid[ \d]*"|"Praat (chronological) TextGrid text file"', re.I)
# As in Praat, only quoted strings, free-standing numbers and <flags> count; all else is commentary.
_VALUE = re.compile(
    r'[^"\d<!.+-]*+(?:'  # commentary is passed over in runs, which is faster than a search
    r'"([^"]*+(?:""[^"]*+)*+)"|(?<![^\s=])([-+]?\.?\d\S*|<\w+>)'
    r"|![^\n]*|.|$)"
)


class _Sink(list[str]):
    """A file for the package to print to, which it may close."""

    write = list.append

    def close(self) -> None:
        pass


def format_textgrid(tiers: Tiers, duration: float, others: Iterable[Tier] = ()) -> str:
    """Each tier's intervals must be in order, inside the recording and not overlap. Gaps become empty intervals."""
    every = [*(Tier(*own) for own in tiers.items()), *others]
    if "\\" not in (text := _printed(every, duration)):
        return text
    escaped = [
        Tier(_escaped(name), [Interval(_escaped(label), *times) for label, *times in intervals], points)
        for name, intervals, points in every
    ]
    return _printed(escaped, duration)


def _printed(tiers: list[Tier], duration: float) -> str:
    grid = textgrid.TextGrid(maxTime=duration)
    # The lists are assigned whole, because `add` searches them each time; and the package escapes only labels.
    for name, intervals, points in tiers:
        tier = (textgrid.PointTier if points else textgrid.IntervalTier)(name.replace('"', '""'), 0.0, duration)
        if points:
            tier.points = [textgrid.Point(time, label) for label, time, _ in intervals]
        else:
            tier.intervals = [textgrid.Interval(start, end, label) for label, start, end in intervals]
        grid.tiers.append(tier)
    grid.write(sink := _Sink())
    return "".join(sink)


def _escaped(text: str) -> str:
    return re.sub(r"\\(?=(..))", lambda own: "\\bs" if own[1] in _trigraphs() else own[0], text)


@cache
def _trigraphs() -> dict[str, str]:
    """Praat shows a backslash and two characters as one: `\\sw` is a schwa."""
    rows = Path(__file__).with_name("trigraphs.tsv").read_text("ascii").splitlines()
    return {row[1:3]: "".join(chr(int(code, 16)) for code in row[3:].split()) for row in rows}


def _as_shown(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\([^\\\n]{2})", lambda own: _trigraphs().get(own[1], own[0]), text)


class _TextValues:
    def __init__(self, text: str, path: Path | None) -> None:
        self.text, self.path, self.position = text, path, 0
        self.matches = (match for match in _VALUE.finditer(text) if match.lastindex)
        self.following = next(self.matches, None)

    def _next(self, group: int, what: str) -> str:
        match, self.following = self.following, next(self.matches, None)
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
        if match := self.following:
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


type _Values = _TextValues | _BinaryValues


def is_textgrid(text: str) -> bool:
    return bool(_HEADER.search(text, 0, 1000))


def parse_grid(data: bytes, path: Path | None = None) -> Grid:
    if data.startswith(_BINARY):
        return _by_tier(_BinaryValues(data, path))
    text = decode(data, path)
    if not (header := _HEADER.search(text, 0, 1000)):
        raise LexalignError("not a TextGrid; in Praat, use Save > Save as text file", path, 1)
    values = _TextValues("\n" * text.count("\n", 0, header.end()) + text[header.end() :], path)
    return _by_time(values) if header[1] else _by_tier(values)


def _by_tier(values: _Values) -> Grid:
    grid = Grid(*_span(values), [])
    for _ in range(values.count() if values.exists() else 0):
        grid.tiers.append(tier := _tier(values))
        tier.intervals.extend(_interval(values, tier) for _ in range(values.count()))
    values.finish()
    return grid


def _by_time(values: _TextValues) -> Grid:
    grid = Grid(*_span(values), [_tier(values) for _ in range(values.count())])
    while values.following:
        if not 1 <= (number := values.count()) <= len(grid.tiers):
            raise values.error(f"there is no tier {number}")
        grid.tiers[number - 1].intervals.append(_interval(values, grid.tiers[number - 1]))
    return grid


def _span(values: _Values) -> tuple[float, float]:
    start, end = values.time(), values.time()
    if not -math.inf < start <= end < math.inf:
        raise values.error(f"the times run from {start:g} to {end:g}")
    return start, end


def _tier(values: _Values) -> Tier:
    kind = values.kind().lower()
    if kind not in ("intervaltier", "texttier"):
        raise values.error(f"expected IntervalTier or TextTier, found {kind[:40]!r}")
    name = _as_shown(values.string())
    values.time(), values.time()
    return Tier(name, [], kind == "texttier")


def _interval(values: _Values, tier: Tier) -> Interval:
    start = values.time()
    end, label = start if tier.points else values.time(), _as_shown(values.string()).strip()
    if label and not -math.inf < start <= end < math.inf:
        raise values.error(f"the interval {label[:40]!r} runs from {start:g} to {end:g}")
    return Interval(label, start, end)
