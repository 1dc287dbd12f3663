"""From a dictionary file to a `Lexicon`."""

import unicodedata
from collections.abc import Callable, Collection
from os import PathLike
from pathlib import Path

import phonesets
from lexicon.entries import Lexicon
from lexicon.formats import htk, oxford, plain, transducer
from lexicon.formats.archives import read_bytes
from lexicon.formats.checking import by_word, find_entries
from lexicon.formats.detection import detect_format
from lexicon.formats.rows import Row, Rows
from lexicon.formats.words import RowWords
from phonesets.errors import LexalignError, UsageError
from phonesets.files import decode
from phonesets.mapping import describe_merges

# Each format's reader, and the phone set that it implies.
READERS: dict[str, tuple[Callable[[list[str]], Rows], str | None]] = {
    "beep": (plain.beep, "beep"),
    "cuvoald": (oxford.cuvoald, "ota"),
    "mrc": (oxford.mrc, "ota"),
    "cmudict": (plain.cmudict, "arpabet"),
    "timit": (plain.timit, "timit"),
    "britfone": (plain.comma_separated, "ipa"),
    "wikipron": (plain.wikipron, "ipa"),
    "mfa": (plain.kaldi, None),
    "htk": (htk.read_rows, None),
    "kaldi": (plain.kaldi, None),
    "csv": (plain.comma_separated, None),
    "tsv": (plain.tsv, None),
}


def read_lexicon(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    phones: str | None = None,
    target: str | None = None,
    allowed: Collection[str] | None = None,
    skip_corrupt: bool = False,
    rescale: bool = True,
    name: str | None = None,
) -> Lexicon:
    """Read a dictionary file, or a Kaldi `dict` folder. `format` and `phones` are detected if not given.

    `target` is a phone set to map it to, and is assumed where the symbols fit that and another. `allowed` holds
    the only phones, with or without stress, that the result may have. A row that can't be read, mapped or allowed
    is an error with its line; with `skip_corrupt` it is left out, and listed in the result's `problems`.
    Without `rescale`, probabilities stay as written. `name` stands for the path in each variant's `source`.
    """
    path = Path(path)
    phones, target = (given and phonesets.load(given).name for given in (phones, target))
    rows, format, implied = _read_rows(path, format)
    skip_corrupt = skip_corrupt or format == "mrc"  # the published file has a few corrupt rows
    return _assemble(rows, path, phones or implied, target, allowed, skip_corrupt, rescale, name)


def mapping_note(lexicon: Lexicon) -> str:
    """What was merged in mapping a dictionary as it was read, or an empty string."""
    words = lexicon.words
    if not isinstance(words, RowWords) or not words.notation.phone_set or not words.target:
        return ""
    return describe_merges(words.notation.phone_set, words.target, words.notation.labels)


def _read_rows(path: Path, format: str | None) -> tuple[list[Row], str, str | None]:
    format = format and format.lower()
    if format and format not in (*READERS, "fst"):
        raise UsageError(f"no dictionary format '{format}': give one of {', '.join(READERS)}, fst")
    if path.is_dir():
        names = [name for name in ("lexiconp.txt", "lexicon.txt") if (path / name).is_file()]
        if not names:
            raise LexalignError("a folder with no lexicon.txt or lexiconp.txt", path)
        path, format = path / names[0], "kaldi"
    data = read_bytes(path)
    if format == "fst" or data.startswith(transducer.MAGIC):
        rows, phone_set = transducer.read_rows(data, path)
        return rows, "fst", phone_set
    return _text_rows(decode(data, path), format)


def parse_lexicon(text: str, path: Path, phones: str | None) -> Lexicon:
    """A dictionary that is already text. `path` is for messages and sources."""
    return _assemble(_text_rows(text, None)[0], path, phones)


def _text_rows(text: str, format: str | None) -> tuple[list[Row], str, str | None]:
    text = unicodedata.normalize("NFC", text)
    lines = text.split("\n")
    name = format or detect_format(text, lines)
    reader, implied = READERS[name]
    # People keep all sorts of phones in these layouts, so a likeness to one implies nothing.
    return list(reader(lines)), name, implied if format or name not in ("beep", "cmudict") else None


def _assemble(
    rows: list[Row],
    path: Path,
    phone_set: str | None,
    target: str | None = None,
    allowed: Collection[str] | None = None,
    skip_corrupt: bool = False,
    rescale: bool = False,
    name: str | None = None,
) -> Lexicon:
    rows, notation, notes = find_entries(rows, path, phone_set, target)
    words, errors = by_word(rows, path, notation, target, allowed)
    if errors and not (skip_corrupt and words):
        raise LexalignError(errors[0].message + _also(errors[1:]), path, errors[0].line)
    if not words:
        notes.append(f"{path}: no entries")
    entries = RowWords(words, name or str(path), notation, target, rescale)
    return Lexicon(entries, target or notation.phone_set, (*notes, *map(str, errors)))


def _also(errors: list[LexalignError]) -> str:
    lines = ", ".join(str(error.line) for error in errors[:8]) + (", ..." if len(errors) > 8 else "")
    return f" (also line{'s' if len(errors) > 1 else ''} {lines})" if errors else ""
