"""Readers for the layouts with a word and then its phones on each line."""

import csv
import re

from lexicon.formats.rows import (
    NUMBER,
    Rows,
    corrupt,
    read_beep_accents,
    with_numbers,
    without_variant_number,
)
from phonesets import ipa
from phonesets.notation import has_positions, spread

_WORD_COLUMN = re.compile(r"(head ?)?words?|spelling|orthography|graphemes?|entry|token|lemma", re.IGNORECASE)
_PHONE_COLUMN = re.compile(
    r"pron(unciations?|s)?|phon(es?|emes?|etics?)?|transcriptions?|segments|ipa|arpabet|x-?sampa|ota", re.IGNORECASE
)
_ALTERNATIVES = re.compile(r"(?<=[/\]]) *+[,;~]? *+(?=[/\[][^ ])")  # /a/, /b/
_FORMULA = re.compile(r"'+[-=+@]")
_CLOSING = re.compile("(?<![^ ])([ˈˌ]?(?:[eaɔ] ɪ|[əoa] ʊ))\u032f?(?![^ ])")
_CENTRING = re.compile("(?<![^ ])([ˈˌ]?[ɪɛeʊ] ə)\u032f?(?![^ ])")


def kaldi(lines: list[str]) -> Rows:
    """Word, up to four numbers, phones. MFA's layout is the same."""
    for number, line in enumerate(lines, 1):
        fields = line.split(None, 1)
        if len(fields) < 2:
            if fields:
                yield number, fields[0], "", None
        elif fields[1].startswith(f"{fields[0]} ") and has_positions(fields[1].split()[1:]):  # align_lexicon.txt
            yield number, fields[0], fields[1].split(None, 1)[1], None
        elif fields[1][0] in "0123456789.-":
            labels = fields[1].split()
            count = next((i for i, label in enumerate(labels) if not NUMBER.fullmatch(label)), len(labels))
            if "1" in labels[:count] and (
                count not in (1, 4) or labels[-1:] == labels[count - 1 :] == ["1"]
            ):  # a phone in X-SAMPA
                count = labels.index("1")
            yield with_numbers(number, fields[0], " ".join(labels[count:]), labels[:count])
        else:
            yield number, fields[0], fields[1], None


def beep(lines: list[str]) -> Rows:
    for row in kaldi(lines):
        yield (row[0], read_beep_accents(row[1]), row[2], row[3]) if "\\" in row[1] else row


def cmudict(lines: list[str]) -> Rows:
    for number, line in enumerate(lines, 1):
        fields = line.split(None, 1)
        if fields and not line.startswith(";;;"):
            yield number, without_variant_number(fields[0]), fields[1].partition("#")[0] if fields[1:] else "", None


def timit(lines: list[str]) -> Rows:
    for number, line in enumerate(lines, 1):
        if match := re.fullmatch(r"\s*+(\S++)\s++/(.*)/\s*+", line):
            yield number, re.sub("(?<=.)~[a-z_]+$", "", match[1]), match[2], None
        elif line.strip() and not line.lstrip().startswith(";"):
            yield corrupt(number, line.split()[0], "expected a word and then /its phones/")


def header_columns(cells: list[str]) -> tuple[int, int, int | None] | None:
    """The columns of the word, the phones and the probability, if `cells` name them."""
    word = next((i for i, cell in enumerate(cells) if _WORD_COLUMN.fullmatch(cell.strip(' "'))), None)
    phones = next((i for i, cell in enumerate(cells) if _PHONE_COLUMN.fullmatch(cell.strip(' "'))), None)
    probability = next((i for i, cell in enumerate(cells) if cell.strip().lower().startswith("prob")), None)
    return None if word is None or phones is None else (word, phones, probability)


def _cells(line: str, separator: str) -> list[str]:
    # An odd quote is X-SAMPA's stress or part of a word, so a row never runs on to the next line.
    if '"' in line and re.fullmatch(f'(?> *+("([^"]|"")*+"|[^"{separator}]*+)({separator}|$))*+', line):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def _delimited(lines: list[str], separator: str) -> Rows:
    start, columns = 0, None
    for number, line in enumerate(lines[:10], 1):
        if columns := header_columns(_cells(line, separator)):
            start = number
            break
    for number, line in enumerate(lines[start:], start + 1):
        cells = _cells(line, separator)
        if len(cells) == 1 and separator == "\t":  # a row typed with spaces among rows with tabs
            yield from ((number, without_variant_number(row[1]), *row[2:]) for row in kaldi([line]))
            continue
        if len(cells) == 2 and not columns and cells[0].isalnum() and "/" not in line and "'" not in line:
            yield number, cells[0], cells[1], None  # the usual row, which needs none of what follows
            continue
        if columns:
            cells += [""] * (max(column or 0 for column in columns) + 1 - len(cells))
            cells = [cells[column] for column in (columns[0], columns[2], columns[1]) if column is not None]
        cells = [cell.strip() for cell in cells]
        if separator != "\t":
            cells = [cell[1:] if _FORMULA.match(cell) else cell for cell in cells]
        spelling, rest = without_variant_number(cells[0]), [cell for cell in cells[1:] if cell]
        count = next((i for i, cell in enumerate(rest[:-1]) if not NUMBER.fullmatch(cell) and cell != "0"), -1)
        numbers, text = rest[:count], " ".join(rest[count:])
        if not spelling:
            if rest:
                yield corrupt(number, "", "no word")
        elif columns and not cells[-1]:
            yield corrupt(number, spelling, "no phones")
        elif columns and len(rest) > 1 and not numbers:
            yield corrupt(number, spelling, f"the probability '{rest[0]}' is not a number")
        elif any(" " in cell or len(cell) > 4 for cell in rest[count:]) and len(rest[count:]) > 1:
            yield corrupt(number, spelling, "too many columns; name them in a first row: word, pronunciation")
        else:
            for own in _ALTERNATIVES.split(text) if "/" in text or "]" in text else [text]:
                yield with_numbers(number, spelling, own, numbers) if numbers else (number, spelling, own, None)


def tsv(lines: list[str]) -> Rows:
    return _delimited(lines, "\t")


def comma_separated(lines: list[str]) -> Rows:
    """CSV, with commas or semicolons. Britfone's layout is the same."""
    counts = {separator: sum(separator in line for line in lines[:200]) for separator in ";,"}
    return _delimited(lines, max(counts, key=counts.__getitem__))


def wikipron(lines: list[str]) -> Rows:
    """TSV in which each half of a diphthong is a segment. Those of English are joined, for its phone sets."""
    rows = list(tsv(lines))
    english = ipa.is_english("\n".join(row[2] for row in spread(rows)))
    for number, spelling, text, extras in rows:
        for diphthongs in (_CLOSING, _CENTRING) if english else ():
            text = diphthongs.sub(lambda match: match[1].replace(" ", ""), text)
        yield number, spelling, text, extras
