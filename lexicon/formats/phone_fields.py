"""Taking keyword labels off the phones of a file, and changing nothing else."""

import codecs
import re
from os import PathLike
from pathlib import Path

from lexicon.formats.archives import read_bytes
from lexicon.formats.htk import FIELD
from lexicon.keywords import strip_label

_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_TIMED = re.compile(rf"\s*(?:{_NUMBER}\s+){{1,2}}", re.ASCII)
_CTM = re.compile(rf"\S+\s+\S+\s+{_NUMBER}\s+{_NUMBER}\s+(?=\S+(?:\s+{_NUMBER})?\s*$)", re.ASCII)
_WORD = re.compile(rf"[^\t]*\t|\s*(?:{FIELD.pattern})(?:\s+\[\S*\])?", re.ASCII)
_WORD_TIER = re.compile(
    r"word|\bort\b|orthogra|transcript|utterance|sentence|speaker$|file|note|comment", re.IGNORECASE
)
_PHONE_TIER = re.compile(r"phon|segment|\bmau\b", re.IGNORECASE)


def _strip_textgrid(text: str) -> str:
    """Strip the tiers that are named as phones or, if none is, all that are not named as words."""
    pieces = re.split(r'("(?:[^"]|"")*")', text)  # the strings are at odd places
    starts = [i for i in range(1, len(pieces) - 2, 2) if pieces[i] in ('"IntervalTier"', '"TextTier"')]
    names = [pieces[start + 2].rpartition(" - ")[2] for start in starts]
    named = any(map(_PHONE_TIER.search, names))
    for start, end, name in zip(starts, [*starts[1:], len(pieces)], names, strict=False):
        if _PHONE_TIER.search(name) if named else not _WORD_TIER.search(name):
            pieces[start + 4 : end : 2] = map(strip_label, pieces[start + 4 : end : 2])
    return "".join(pieces)


def _strip_label_row(line: str) -> str:
    """A row of an HTK or TIMIT label file: optional times, the phone, and then perhaps a score and a word."""
    start = times.end() if (times := _TIMED.match(line)) else 0
    fields = list(re.compile(r"\S+", re.ASCII).finditer(line, start))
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
    """A dictionary, label file, MLF, CTM, TextGrid or plain phones, with labels taken off its phone fields only."""
    start = text.lstrip("\ufeff\xef\xbb\xbf \r\n")
    if re.match(r'File type\s*=\s*"ooTextFile|"ooTextFile', start):
        return _strip_textgrid(text)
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
    elif most(rf"\s*{_NUMBER}\s+{_NUMBER}\s+\S"):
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
