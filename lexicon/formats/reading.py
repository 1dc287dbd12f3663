"""From a dictionary file to a `Lexicon`.

Every row is checked when the file is read, but its phones are parsed only when its word is looked up.
"""

import gc
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

import phonesets
from lexicon.entries import Lexicon, Pronunciation, distinct, rescaled, word_key
from lexicon.formats import htk, oxford, plain, transducer
from lexicon.formats.archives import read_bytes
from lexicon.formats.detection import detect_format
from lexicon.formats.rows import Extras, Row, Rows, read_oxford_accents
from phonesets.detection import candidates, closest
from phonesets.errors import LexalignError, UsageError
from phonesets.files import decode
from phonesets.mapping import Piece, describe_merges, mapper
from phonesets.notation import distinct_labels, parser, read_label, segments, split_labels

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
_NO_EXTRAS = Extras()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Making a million tuples sets off the cycle collector again and again, and it finds nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@dataclass(eq=False, repr=False)
class _Words(Mapping[str, tuple[Pronunciation, ...]]):
    rows: dict[str, list[Row]]
    name: str
    phone_set: str | None
    target: str | None
    spaced: bool
    rescale: bool
    labels: set[str]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __contains__(self, key: object) -> bool:
        return key in self.rows

    def __getitem__(self, key: str) -> tuple[Pronunciation, ...]:
        transcribe = _transcriber(self.phone_set, self.target, self.spaced)
        variants = []
        for line, spelling, text, extras in self.rows[key]:
            probability, output, silence, _ = extras or _NO_EXTRAS
            for phones, stress in transcribe(text):
                if phones:
                    fields = phones, stress, probability, f"{self.name}:{line}", spelling, output, silence
                    variants.append(tuple.__new__(Pronunciation, fields))  # as `_make` does, without its check
        if len(variants) == 1 and variants[0].probability == 1:
            return (variants[0],)
        return rescaled(distinct(variants)) if self.rescale else distinct(variants)


@cache
def _transcriber(phone_set: str | None, target: str | None, spaced: bool) -> Callable[[str], list[Piece]]:
    """The function from a row's text to the phones and stress of its variants."""
    if not phone_set:
        return lambda text: [(tuple(text.split()), ())]
    inventory = phonesets.load(phone_set)
    split, parse = str.split if spaced else segments(inventory).findall, parser(inventory)
    if not target or target == phone_set:
        return lambda text: [parse(split(text))]
    variants = mapper(inventory, phonesets.load(target)).variants
    return lambda text: variants(*parse(split(text)))


def _labels(text: str, phone_set: str | None, spaced: bool) -> list[str]:
    return text.split() if spaced or not phone_set else split_labels(text, phonesets.load(phone_set), False)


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
    with collector_paused():
        rows, format, implied = _read_rows(path, format)
        skip_corrupt = skip_corrupt or format == "mrc"  # the published file has a few corrupt rows
        return _assemble(rows, path, phones or implied, target, allowed, skip_corrupt, rescale, name or str(path))


def mapping_note(lexicon: Lexicon) -> str:
    """What was merged in mapping a dictionary as it was read, or an empty string."""
    words = lexicon.words
    if not isinstance(words, _Words) or not words.phone_set or not words.target:
        return ""
    return describe_merges(words.phone_set, words.target, words.labels)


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
    return _assemble(_text_rows(text, None)[0], path, phones, None, None, False, False, str(path))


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
    target: str | None,
    allowed: Collection[str] | None,
    skip_corrupt: bool,
    rescale: bool,
    name: str,
) -> Lexicon:
    remarks = [row for row in rows if row[1].startswith(("#", ";"))]
    if remarks:
        rows = [row for row in rows if not row[1].startswith(("#", ";"))]
    notes = []
    if len(rows) > 2 and _is_title(rows):
        notes.append(str(LexalignError(f"taken as a title: {rows[0][1]} {rows[0][2]}".strip(), path, rows[0][0])))
        rows = rows[1:]
    if len(rows) > 2 and all(" " not in row[2].strip() for row in rows[:200]) and _mostly_phrases(rows[:200]):
        raise LexalignError(
            "the phones seem to come before the words; swap the columns, or name them in a first row", path
        )
    labels = _label_set(rows)
    phone_set = phone_set or phonesets.identify(labels, target)
    if target and not phone_set and labels:
        phone_set = _presumed(labels, path, target)
    spaced = True
    if phone_set and ((inventory := phonesets.load(phone_set)).joiner or inventory.open):
        sample = rows[:: len(rows) // 200 + 1]
        run_on = sum(split_labels(row[2], inventory) != row[2].split() for row in sample)
        with_spaces = sum(" " in row[2].strip() for row in sample)
        spaced = not inventory.joiner and (run_on == 0 or 2 * with_spaces >= len(sample))
        if not spaced:
            labels = distinct_labels(" ".join(labels), inventory)
    # #HASH-MARK and ;SEMI-COLON are words, and only their phones tell them from comments.
    for row in remarks:
        own = _labels(row[2], phone_set, spaced)
        if (
            row[1].strip("#;")
            and own
            and not any(_fault(label, phone_set, None, None if phone_set else labels) for label in own)
        ):
            rows.append(row)
            labels.update(own)
    faults = {label: fault for label in labels if (fault := _fault(label, phone_set, target, allowed))}
    suspect = re.compile("|".join(map(re.escape, faults))).search
    words: dict[str, list[Row]] = {}
    errors = []
    for row in rows:
        line, spelling, text, extras = row
        if (faults and suspect(text)) or not text or text.isspace():
            found = [faults[label] for label in _labels(text, phone_set, spaced) if label in faults]
            if found or not text.strip():
                fault = found[0] if found else (extras and extras.fault) or "no phones"
                errors.append(LexalignError(f"{spelling}: {fault}" if spelling else fault, path, line))
                continue
        if not spelling.isalpha():
            spelling = "_".join((read_oxford_accents(spelling, "^") if phone_set == "ota" else spelling).split())
            row = line, spelling, text, extras
        words.setdefault(spelling.lower() if spelling.isascii() else word_key(spelling), []).append(row)
    if errors and not (skip_corrupt and words):
        first, more = errors[0], [str(error.line) for error in errors[1:]]
        others = f" (also line{'s' * (len(more) > 1)} {', '.join(more[:8])}{', ...' * (len(more) > 8)})" * bool(more)
        raise LexalignError(first.message + others, path, first.line)
    if not words:
        notes.append(f"{path}: no entries")
    entries = _Words(words, name, phone_set, target, spaced, rescale, labels)
    return Lexicon(entries, target or phone_set, (*notes, *map(str, errors)))


def _label_set(rows: list[Row]) -> set[str]:
    labels: set[str] = set()
    for start in range(0, len(rows), 2000):
        labels.update(" ".join([row[2] for row in rows[start : start + 2000]]).split())
    return labels


def _is_title(rows: list[Row]) -> bool:
    """Whether the first row is a phrase: it has several words and no phones, or words where the rest have phones."""
    _, spelling, text, _ = rows[0]
    if not text.strip():
        return " " in spelling
    return (
        bool(re.search(r"(?<!\S)[A-Za-z][a-z]{4,}\b", text)) and max(map(len, _label_set(rows[1:500])), default=5) <= 4
    )


def _mostly_phrases(rows: list[Row]) -> bool:
    return 2 * sum(" " in row[1] and row[2].strip().isalpha() for row in rows) > len(rows)


def _presumed(labels: set[str], path: Path, target: str) -> str:
    """The set against which to find the faulty rows of a dictionary that must be mapped, yet fits no one set."""
    if names := candidates(labels):
        sets = " or ".join(names)
        raise LexalignError(f"its phones could be {sets}, which give them different sounds; name the phone set", path)
    return closest(labels) or target


def _fault(label: str, phone_set: str | None, target: str | None, allowed: Collection[str] | None) -> str:
    results = [(label, label)]
    if phone_set:
        found = read_label(label, phonesets.load(phone_set))
        if found is None:
            return phonesets.load(phone_set).unknown(label).message
        if not found.phone:
            return ""
        try:
            phones, stress = phonesets.convert([found.phone], [found.stress], phone_set, target or phone_set)
        except LexalignError as error:
            return error.message
        results = list(zip(phones, phonesets.spell(phones, stress, target or phone_set), strict=True))
    missing = allowed is not None and any(phone not in allowed and spelt not in allowed for phone, spelt in results)
    return f"the model has no phone '{label}'" if missing else ""
