"""Which of a file's rows are entries, in what phones, and what is wrong with the rest."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import phonesets
from lexicon.entries import word_key
from lexicon.formats.rows import Row, read_oxford_accents
from phonesets.detection import candidates, closest
from phonesets.errors import LexalignError
from phonesets.notation import distinct_labels, read_label, split_labels


class Notation(NamedTuple):
    """How a file writes its pronunciations."""

    phone_set: str | None
    spaced: bool  # whether spaces part the labels
    labels: set[str]  # all that occur

    def split(self, text: str) -> list[str]:
        if self.spaced or not self.phone_set:
            return text.split()
        return split_labels(text, phonesets.load(self.phone_set), False)


def find_entries(
    rows: list[Row], path: Path, phone_set: str | None, target: str | None
) -> tuple[list[Row], Notation, list[str]]:
    """The rows without the comments and title, their notation, and a note of any title."""
    remarks = [row for row in rows if row[1].startswith(("#", ";"))]
    if remarks:
        rows = [row for row in rows if not row[1].startswith(("#", ";"))]
    notes = []
    if len(rows) > 2 and _is_title(rows):
        line, spelling, text, _ = rows[0]
        notes.append(str(LexalignError(f"taken as a title: {spelling} {text}".strip(), path, line)))
        rows = rows[1:]
    if len(rows) > 2 and _is_swapped(rows[:200]):
        advice = "swap the columns, or name them in a first row"
        raise LexalignError(f"the phones seem to come before the words; {advice}", path)
    notation = _notation(rows, path, phone_set, target)
    for row in remarks:
        if _is_entry(row, notation):
            rows.append(row)
            notation.labels.update(notation.split(row[2]))
    return rows, notation, notes


def by_word(
    rows: list[Row], path: Path, notation: Notation, target: str | None, allowed: Collection[str] | None
) -> tuple[dict[str, list[Row]], list[LexalignError]]:
    """The sound rows under their keys, and an error for each other row."""
    phone_set = notation.phone_set
    faults = {label: fault for label in notation.labels if (fault := _fault(label, phone_set, target, allowed))}
    suspect = re.compile("|".join(map(re.escape, faults))).search
    marks = {label for label in notation.labels if _is_mark(label, phone_set)}
    soundless = " \t" + "".join(marks)
    words: dict[str, list[Row]] = {}
    errors = []
    for row in rows:
        line, spelling, text, extras = row
        if (faults and suspect(text)) or not text.strip(soundless) or text.isspace():
            labels = notation.split(text)
            found = [faults[label] for label in labels if label in faults]
            if found or marks.issuperset(labels):
                fault = found[0] if found else (extras and extras.fault) or "no phones"
                errors.append(LexalignError(f"{spelling}: {fault}" if spelling else fault, path, line))
                continue
        if not spelling.isalpha():
            spelling = "_".join((read_oxford_accents(spelling, "^") if phone_set == "ota" else spelling).split())
            row = line, spelling, text, extras
        words.setdefault(spelling.lower() if spelling.isascii() else word_key(spelling), []).append(row)
    return words, errors


def _notation(rows: list[Row], path: Path, phone_set: str | None, target: str | None) -> Notation:
    labels = _label_set(rows)
    phone_set = phone_set or phonesets.identify(labels, target)
    if target and not phone_set and labels:
        phone_set = _presumed(labels, path, target)
    if phone_set and not _is_spaced(rows[:: len(rows) // 200 + 1], inventory := phonesets.load(phone_set)):
        return Notation(phone_set, False, distinct_labels(" ".join(labels), inventory))
    return Notation(phone_set, True, labels)


def _is_spaced(sample: list[Row], inventory: phonesets.PhoneSet) -> bool:
    if inventory.joiner or not inventory.open:
        return not inventory.joiner
    texts = [text for _, _, text, _ in sample]
    run_on = any(split_labels(text, inventory) != text.split() for text in texts)
    return not run_on or 2 * sum(" " in text.strip() for text in texts) >= len(texts)


def _is_entry(remark: Row, notation: Notation) -> bool:
    """#HASH-MARK and ;SEMI-COLON are words, and only their phones tell them from comments."""
    _, spelling, text, _ = remark
    labels, allowed = notation.split(text), None if notation.phone_set else notation.labels
    faults = (_fault(label, notation.phone_set, None, allowed) for label in labels)
    return bool(spelling.strip("#;") and labels) and not any(faults)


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
    has_long_word = re.search(r"(?<!\S)[A-Za-z][a-z]{4,}\b", text) is not None
    return has_long_word and max(map(len, _label_set(rows[1:500])), default=5) <= 4


def _is_swapped(rows: list[Row]) -> bool:
    """Whether the first column has spaces, as phones do, and the second has single words."""
    if any(" " in text.strip() for _, _, text, _ in rows):
        return False
    return 2 * sum(" " in spelling and text.strip().isalpha() for _, spelling, text, _ in rows) > len(rows)


def _presumed(labels: set[str], path: Path, target: str) -> str:
    """The set against which to find the faulty rows of a dictionary that must be mapped, yet fits no one set."""
    if names := candidates(labels):
        sets = " or ".join(names)
        raise LexalignError(f"its phones could be {sets}, which give them different sounds; name the phone set", path)
    return closest(labels) or target


def _is_mark(label: str, phone_set: str | None) -> bool:
    """Whether it is only a stress mark, a bracket or the like."""
    found = read_label(label, phonesets.load(phone_set)) if phone_set else None
    return found is not None and not found.phone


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
