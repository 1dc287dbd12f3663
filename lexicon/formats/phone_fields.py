"""Taking keyword labels off the phones of a file, and changing nothing else."""

import codecs
import re
from itertools import compress
from os import PathLike
from pathlib import Path

from lexicon.formats.archives import read_bytes
from lexicon.formats.htk import FIELD
from lexicon.formats.plain import header_columns
from lexicon.keywords import strip_label

_NUMBER = r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?"
_TIMED = re.compile(rf"\s*(?:{_NUMBER}\s+){{1,2}}", re.ASCII)
_CTM = re.compile(rf"\S+\s+\S+\s+{_NUMBER}\s+{_NUMBER}\s+(?=\S+(?:\s+{_NUMBER})?\s*$)", re.ASCII)
_FIELD = re.compile(r"\S+", re.ASCII)
_WORD = re.compile(rf"[^\t]*\t|\s*(?:{FIELD.pattern})(?:\s+\[\S*\])?", re.ASCII)
_WORD_TIER = re.compile(
    r"word|\bort\b|orthogra|transcript|utterance|sentence|speaker$|file|note|comment", re.IGNORECASE
)
_PHONE_TIER = re.compile(r"phon|segment|syllable|state|\bmau\b", re.IGNORECASE)


def _phone_tiers(names: list[str]) -> list[bool]:
    """The tiers that are named as phones or, if none is, all that are not named as words."""
    names = [name.rpartition(" - ")[2] for name in names]
    named = [_PHONE_TIER.search(name) is not None for name in names]
    return named if any(named) else [not _WORD_TIER.search(name) for name in names]


def _strip_textgrid(text: str) -> str:
    pieces = re.split(r'("(?:[^"]|"")*+")', text)  # the strings are at odd places
    starts = [i for i in range(1, len(pieces) - 2, 2) if pieces[i] in ('"IntervalTier"', '"TextTier"')]
    tiers = zip(starts, [*starts[1:], len(pieces)], strict=False)
    for start, end in compress(tiers, _phone_tiers([pieces[start + 2] for start in starts])):
        pieces[start + 4 : end : 2] = map(strip_label, pieces[start + 4 : end : 2])
    return "".join(pieces)


def _strip_elan(text: str) -> str:
    head, *tiers = re.split(r"(?=<TIER\s)", text)
    names = [name[1] if (name := re.search(r'TIER_ID="([^"]*+)', tier)) else "" for tier in tiers]
    for i in compress(range(len(tiers)), _phone_tiers(names)):
        tiers[i] = re.sub("(?<=<ANNOTATION_VALUE>)[^<]++", lambda value: strip_label(value[0]), tiers[i])
    return head + "".join(tiers)


def _strip_json(text: str) -> str:
    """Strip the strings that lie anywhere under a key for phones."""
    inside, key = [False], ""

    def token(match: re.Match[str]) -> str:
        nonlocal key
        if match[0] in "[{":
            inside.append(inside[-1] or key in ('"phones"', '"syllables"'))
        elif match[0] in "]}" and len(inside) > 1:
            inside.pop()
        key = match[0]
        return strip_label(match[0]) if inside[-1] else match[0]

    return re.sub(r'"(?:[^"\\]|\\.)*+"?|[][{}]', token, text)


def _strip_table(rows: list[str], separator: str) -> list[str] | None:
    """The rows of a table whose first row names a column of phones, or the tier and label of an alignment."""
    cell = re.compile(f'(?:^|(?<={separator}))(?:"(?:[^"]|"")*+"|[^{separator}]*+)')
    header = [name.strip(' "').lower() for name in cell.findall(rows[0])]
    tier = header.index("tier") if "tier" in header and "label" in header else None
    if tier is None and not (columns := header_columns(header)):
        return None
    column = columns[1] if tier is None and columns else header.index("label")

    def stripped(row: str) -> str:
        cells = list(cell.finditer(row)) if "_" in row else []
        if len(cells) <= max(column, tier or 0) or (tier is not None and not _PHONE_TIER.search(cells[tier][0])):
            return row
        return row[: cells[column].start()] + strip_label(cells[column][0]) + row[cells[column].end() :]

    return list(map(stripped, rows))


def _strip_label_row(line: str) -> str:
    """A row of an HTK or TIMIT label file: optional times, the phone, and then perhaps a score and a word."""
    start = times.end() if (times := _TIMED.match(line)) else 0
    fields = list(_FIELD.finditer(line, start))
    if not fields:
        return line
    # With state alignment, the phone follows the state and its score.
    field = fields[2] if len(fields) > 2 and re.fullmatch(r"s\d+", fields[0][0]) else fields[0]
    return line[: field.start()] + strip_label(field[0]) + line[field.end() :]


def _strip_entry(line: str, separator: str | None) -> str:
    if re.match(r"#\s|;;;", line):
        return line
    word = re.match(rf'("[^"]*"|[^{separator}]*){separator}', line) if separator else _WORD.match(line)
    start = word.end() if word else 0
    return line[:start] + strip_label(line[start:])


def _is_phone_string(line: str) -> bool:
    """Whether a row could be phones alone: single spaces, and a first field as short as a phone and in their case."""
    first, *rest = strip_label(line).strip().split(" ")
    short = len(re.sub("[^!-~]", "", first.removesuffix("-h"))) <= 3 and "," not in first[1:]
    return (
        short and "\t" not in line.strip() and (not rest or (rest[0] != "" and (line.isupper() or not first.isupper())))
    )


def strip_text(text: str) -> str:
    """A dictionary, a file of timed labels or plain phones, with labels taken off its phone fields only."""
    start = text.lstrip("\ufeff\xef\xbb\xbf \r\n")
    if re.match(r'File type\s*=\s*"ooTextFile|"ooTextFile', start):
        return _strip_textgrid(text)
    if start.startswith("<") and "<ANNOTATION_DOCUMENT" in start[:1000]:
        return _strip_elan(text)
    if re.match(r'(\[\s*+)?\{\s*+"', start):
        return _strip_json(text)
    head = text[: len(text) - len(start)]
    lines = re.split(r"(\r\n|\r|\n)", start)
    sample = [line for line in lines[:400:2] if line.strip() and not line.startswith(("#", ";"))]

    def most(pattern: str) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in sample) > len(sample)

    if start.startswith("#!MLF!#"):
        in_entry = False  # outside one, a line names a file
        for i in range(2, len(lines), 2):
            line = lines[i].strip()
            lines[i] = _strip_label_row(lines[i]) if in_entry else lines[i]
            in_entry = line != "." if in_entry else bool(line) and not re.search("[-=]>|^#!MLF", line)
    elif table := next(filter(None, (_strip_table(lines[::2], separator) for separator in ",;\t")), None):
        lines[::2] = table
    elif most(rf"\s*{_NUMBER}\s+{_NUMBER}\s+\S|\S++\s++{_NUMBER}\s*+$"):  # times and a phone, or a phone and its frames
        lines[::2] = map(_strip_label_row, lines[::2])
    elif most(_CTM.pattern):
        places = [row.end() if (row := _CTM.match(line)) else len(line) for line in lines]
        lines = [line[:place] + strip_label(line[place:]) for line, place in zip(lines, places, strict=True)]
    elif all(map(_is_phone_string, sample)):
        lines[::2] = map(strip_label, lines[::2])
    else:
        separator = next((mark for mark in ",;" if most(rf"[^\s,;]+{mark}")), None)
        lines[::2] = [_strip_entry(line, separator) if "_" in line else line for line in lines[::2]]
    return head + "".join(lines)


def strip_file(path: str | PathLike[str]) -> bytes:
    """The stripped contents of a file, or of standard input for "-", in its own encoding and line ends."""
    data = read_bytes(Path(path))
    # Latin-1 passes every byte through, so it serves for any encoding but UTF-16.
    encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2], "latin-1")
    whole = len(data) if encoding == "latin-1" else len(data) // 2 * 2
    return strip_text(data[:whole].decode(encoding, "surrogatepass")).encode(encoding, "surrogatepass") + data[whole:]
