"""What every reader yields and every writer takes, and the spellings that several formats share."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from lexicon.entries import Pronunciation


class Extras(NamedTuple):
    probability: float = 1.0
    output: str | None = None
    silence: tuple[float, ...] = ()
    stress: tuple[int | None, ...] = ()  # for each phone, where the format keeps it apart from them
    fault: str = ""  # why the row is left out
    harmless: bool = False  # if that is no error


# Line number, spelling, pronunciation as written, and the rest if there is any. Plain tuples are the fastest to make.
Row = tuple[int, str, str, Extras | None]
Rows = Iterator[Row]


class Line(NamedTuple):
    """An entry to write."""

    word: str
    labels: tuple[str, ...]
    variant: Pronunciation


NUMBER = re.compile(r"[-+]?(\d+[.,]\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?|1")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_BEEP_ACCENTS = {"'": "\u0301", "`": "\u0300", "^": "\u0302", '"': "\u0308", "~": "\u0303", ",": "\u0327"}
_OXFORD_ACCENTS = {"_": "\u0301", "`": "\u0300", "^": "\u0302", '"': "\u0308", "~": "\u0303", "<": "\u0327"}
_BEEP_ESCAPES = {accent: mark for mark, accent in _BEEP_ACCENTS.items()}


def inert(cells: str) -> str:
    """A cell, or a table of them with tabs, that a spreadsheet won't run as formulas."""
    return re.sub(r"\t(?='*[-=+@])", "\t'", re.sub(r"\n(?='*[-=+@])", "\n'", "\n" + cells))[1:]


def corrupt(line: int, spelling: str, fault: str) -> Row:
    return line, spelling, "", Extras(fault=fault)


def with_numbers(line: int, spelling: str, text: str, numbers: list[str], output: str | None = None) -> Row:
    """A row with a probability and perhaps MFA's silence numbers."""
    values = [float(number.replace(",", ".")) for number in numbers]
    if len(values) > 4:
        return corrupt(line, spelling, f"{len(values)} numbers, where there should be at most 4")
    if values and not 0 <= values[0] <= 1:
        return corrupt(line, spelling, f"probability {numbers[0]} is not between 0 and 1")
    return line, spelling, text, Extras(values[0] if values else 1.0, output, tuple(values[1:]))


def without_variant_number(spelling: str) -> str:
    return _VARIANT.sub("", spelling) if spelling[-1:] == ")" else spelling


def _compose(pattern: str, accents: dict[str, str], spelling: str) -> str:
    def accented(match: re.Match[str]) -> str:
        letter = unicodedata.normalize("NFC", match[2] + accents[match[1]])
        return letter if len(letter) == 1 else match[0]

    return re.sub(pattern, accented, spelling)


def read_beep_accents(spelling: str) -> str:
    return _compose(r"""\\(['`^"~,])([A-Za-z])""", _BEEP_ACCENTS, spelling) if "\\" in spelling else spelling


def read_oxford_accents(spelling: str, marks: str = '_`^"~<') -> str:
    return spelling if spelling.isalpha() else _compose(f"([{re.escape(marks)}])([A-Za-z])", _OXFORD_ACCENTS, spelling)


def write_beep_accents(spelling: str) -> str:
    def escaped(letter: str) -> str:
        parts = unicodedata.normalize("NFD", letter)
        known = len(parts) == 2 and parts[0].isascii() and parts[1] in _BEEP_ESCAPES
        return f"\\{_BEEP_ESCAPES[parts[1]]}{parts[0]}" if known else letter

    return spelling if spelling.isascii() else "".join(map(escaped, spelling))
