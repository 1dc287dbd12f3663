"""From a file's rows to its words: which rows are entries, in what phones, and what is wrong with the rest."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import phonesets
from lexicon.entries import MOST_VARIANTS, Lexicon, Pronunciation, Variants, distinct, rescaled, word_key
from lexicon.formats.rows import Extras, Row, read_oxford_accents
from phonesets import ipa
from phonesets.detection import candidates, closest
from phonesets.errors import LexalignError
from phonesets.inventory import NON_SPEECH
from phonesets.mapping import Piece, mapper
from phonesets.memo import Memo
from phonesets.notation import (
    SYLLABLE_MARKS,
    Splitter,
    has_positions,
    is_plain,
    marked_syllables,
    parser,
    read_label,
    run_on_labels,
    splitter,
    spread,
    without_positions,
)

_NO_EXTRAS = Extras()
_DECIMAL = re.compile(r"\d*[.,]\d+")
_LIKE_IPA = re.compile("^/|[ˈːʃʒɪɒʌɹ]")
_OPTIONAL = re.compile(r"\([^()]*\)")
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_SLIPS = 0.02  # the share of an IPA dictionary's rows that may have other characters: published ones have a few
_SHOWN = 9  # faulty lines in one message


@dataclass
class Notation:
    """How a file writes its pronunciations."""

    phone_set: str | None
    sample: Sequence[str]
    plain: bool  # whether all that stands between spaces is a label
    labels: set[str] = field(default_factory=set)  # all that occur

    @cached_property
    def split(self) -> Splitter:
        if self.plain or not self.phone_set:
            return str.split
        return splitter(phonesets.load(self.phone_set), self.sample)

    def __reduce__(self) -> tuple[Any, ...]:
        return Notation, (self.phone_set, self.sample, self.plain, self.labels)


@dataclass(eq=False, repr=False)
class RowWords(Mapping[str, Variants]):
    """A file's rows as a mapping, which parses a word's phones only when the word is looked up."""

    rows: dict[str, list[Row]]
    path: Path
    name: str  # the file, in each variant's source
    notation: Notation
    target: str | None
    rescale: bool

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __contains__(self, key: object) -> bool:
        return key in self.rows

    def __reduce__(self) -> tuple[Any, ...]:
        return RowWords, (self.rows, self.path, self.name, self.notation, self.target, self.rescale)

    def __getitem__(self, key: str) -> Variants:
        variants, read, mapped = [], self._read, self._map
        for line, spelling, text, extras in self.rows[key]:
            probability, output, silence, levels, _, _ = extras or _NO_EXTRAS
            optional = "(" in text and self.notation.phone_set == "ipa"  # as in /ˈfɑː(ɹ)/
            for written in (text, _OPTIONAL.sub("", text)) if optional else (text,):
                said, syllables = read(written, levels)
                for phones, stress in mapped(*said) if mapped else (said,):
                    if phones:
                        own = phones, stress, probability, f"{self.name}:{line}", spelling, output, silence, syllables
                        variants.append(tuple.__new__(Pronunciation, own))  # as `_make` does, without its check
        if len(variants) == 1 and variants[0].probability == 1:
            return (variants[0],)
        return rescaled(distinct(variants)) if self.rescale else distinct(variants)

    @cached_property
    def _read(self) -> Callable[[str, Sequence[int | None]], tuple[Piece, tuple[int, ...]]]:
        """From a row's text, and any stress that is given apart from it, to phones, stress and marked syllables."""
        split, name, labels = self.notation.split, self.notation.phone_set, self.notation.labels
        inventory = phonesets.load(name or "ipa")
        parse = parser(inventory) if name else lambda own: (tuple([label for label in own if label != "."]), ())
        marked = not inventory.joiner and any(_parts_syllables(label, name) for label in labels)

        def read(text: str, levels: Sequence[int | None]) -> tuple[Piece, tuple[int, ...]]:
            own = split(text)
            phones, stress = parse(own)
            if levels and name and len(levels) == len(phones):
                pairs = zip(phones, levels, strict=True)
                stress = tuple([level if inventory.describe(phone).syllabic else None for phone, level in pairs])
            return (phones, stress), marked_syllables(own, inventory) if marked else ()

        return read

    def sample(self) -> Iterator[Piece]:
        """Pronunciations from all parts of the file, in its own phones."""
        for text in self.notation.sample:
            with suppress(LexalignError):  # a corrupt row
                yield self._read(text, ())[0]

    @cached_property
    def _map(self) -> Callable[[Sequence[str], Sequence[int | None]], list[Piece]] | None:
        source = self.notation.phone_set
        if not source or not self.target or source == self.target:
            return None
        return mapper(phonesets.load(source), phonesets.load(self.target), self.sample()).variants


def assemble(
    rows: list[Row],
    path: Path,
    phone_set: str | None,
    *,
    target: str | None = None,
    allowed: Collection[str] | None = None,
    skip_corrupt: bool = False,
    rescale: bool = False,
    name: str | None = None,
) -> Lexicon:
    """The dictionary that the rows make. The options are those of `read_lexicon`."""
    remarks = [row for row in rows if row[1].startswith(("#", ";"))]
    if remarks:
        rows = [row for row in rows if not row[1].startswith(("#", ";"))]
    notes = []
    if len(rows) > 2 and _is_title(rows):
        line, spelling, text, _ = rows.pop(0)
        notes.append(str(LexalignError(f"taken as a title: {spelling} {text}".strip(), path, line)))
    if len(rows) > 2 and _is_swapped(rows[:200]):
        advice = "swap the columns, or name them in a first row"
        raise LexalignError(f"the phones seem to come before the words; {advice}", path)
    tokens = _tokens(rows)
    if has_positions(tokens) and phone_set != "xsampa" and tokens.isdisjoint(set(allowed or ()) - NON_SPEECH):
        rows, remarks = (list(map(_without_kaldi_marks, own)) for own in (rows, remarks))
        tokens = _tokens(rows)
    notation = _notation(rows, tokens, path, phone_set, target, allowed)
    faults = Memo[str, str](lambda label: _fault(label, notation.phone_set, target, allowed))
    entries = [row for row in remarks if _is_entry(row, notation)]
    notation.labels.update(label for row in entries for label in notation.split(row[2]))
    words = _by_word(rows + entries, path, notation, faults, notes, skip_corrupt)
    if not words:
        notes.append(f"{path}: no entries")
    found = RowWords(words, path, name or str(path), notation, target, rescale)
    return Lexicon(found, target or notation.phone_set, tuple(notes))


def _by_word(
    rows: list[Row], path: Path, notation: Notation, faults: Mapping[str, str], notes: list[str], skip_corrupt: bool
) -> dict[str, list[Row]]:
    """The sound rows under their keys. Each other row is an error, or is added to `notes`."""
    name, split = notation.phone_set, notation.split
    faulty = {label for label in notation.labels if faults[label]}
    marks = {label for label in notation.labels if _is_mark(label, name)}
    soundless = _SPACES + "".join(marks)
    foreign = {label for label in faulty if name == "ipa" and not read_label(label, phonesets.load(name))}
    slips = int(_SLIPS * len(rows))
    words: dict[str, list[Row]] = {}
    errors: list[LexalignError] = []
    for row in rows:
        line, spelling, text, extras = row
        if faulty or not text.strip(soundless):
            labels = split(text)
            if marks.issuperset(labels) or not faulty.isdisjoint(labels):
                label = next((label for label in labels if label in faulty), "")
                fault = faults[label] if label else (extras and extras.fault) or "no phones"
                error = LexalignError(f"{spelling[:80]}: {fault}" if spelling else fault, path, line)
                slips -= (slip := label in foreign or (name == "ipa" and bool(labels) and not label))
                notes.append(str(error))
                if not (extras and extras.harmless) and not (slip and slips >= 0):
                    errors.append(error)
                if len(errors) > _SHOWN and not skip_corrupt:
                    break
                continue
        if not spelling.isalpha():
            spelling = "_".join((read_oxford_accents(spelling, "^") if name == "ota" else spelling).split())
            row = line, spelling, text, extras
        words.setdefault(spelling.lower() if spelling.isascii() else word_key(spelling), []).append(row)
    if errors and not (skip_corrupt and words):
        lines = ", ".join(str(error.line) for error in errors[1:_SHOWN]) + ", ..." * (len(errors) > _SHOWN)
        also = f" (also line{'s' * (len(errors) > 2)} {lines})" if lines else ""
        raise LexalignError(errors[0].message + also, path, errors[0].line)
    if len(most := max(words.values(), key=len, default=[])) > MOST_VARIANTS:
        line, spelling, _, _ = most[MOST_VARIANTS]
        raise LexalignError(f"{spelling[:80]}: more than the limit of {MOST_VARIANTS:,} variants", path, line)
    return words


def _tokens(rows: Sequence[Row]) -> set[str]:
    tokens: set[str] = set()
    for batch in batched(rows, 2000, strict=False):
        tokens.update(" ".join([row[2] for row in batch]).split())
    return tokens


def _without_kaldi_marks(row: Row) -> Row:
    """Beside `_B` and `_E`, Kaldi ends homophones in #1, #2, ..."""
    line, spelling, text, extras = row
    labels = [label for label in text.split() if not label.startswith("#")]
    return line, spelling, without_positions(" ".join(labels)), extras


def _notation(
    rows: list[Row],
    tokens: set[str],
    path: Path,
    phone_set: str | None,
    target: str | None,
    allowed: Collection[str] | None,
) -> Notation:
    shown = spread(rows)
    sample = [row[2] for row in shown]
    if not phone_set:
        symbols = {token for token in (tokens if len(tokens) < 2000 else _tokens(shown)) if not _DECIMAL.match(token)}
        phone_set = phonesets.identify(symbols, target)
        if not phone_set and not tokens.issubset(allowed or ()) and (row := _run_on(shown)):
            if target == "ipa" or "/" in row[2] or not "".join(symbols).isascii():
                phone_set = "ipa"
            elif not target:
                advice = "part the phones with spaces, or name their set"
                raise LexalignError(f"{row[1][:80]}: '{row[2][:80]}' would be one phone; {advice}", path, row[0])
        if not phone_set and target and symbols:
            phone_set = _presumed(symbols, path, target)
    if not phone_set or tokens.issubset(allowed or ()) or is_plain(phonesets.load(phone_set), sample, tokens):
        return Notation(phone_set, sample, True, tokens)
    if (inventory := phonesets.load(phone_set)).joiner and not inventory.open:
        return Notation(phone_set, sample, False, run_on_labels(" ".join(tokens), inventory))
    notation = Notation(phone_set, sample, False)
    for row in rows:
        notation.labels.update(notation.split(row[2]))
    return notation


def _run_on(rows: Sequence[Row]) -> Row | None:
    """One of the rows, if most have no spaces between their phones. A word may have a whole-word model, as ONE one."""
    slashed = [row for row in rows if row[2].strip().startswith("/")]
    if 2 * len(slashed) > len(rows):
        return slashed[0]
    telling = [row for row in rows if len(ipa.bare(row[2].strip())) > 2 and row[2].strip() not in NON_SPEECH]
    single = {row[2]: row for row in telling if len(row[2].split()) == 1 and row[1][:1].isalpha()}
    found = [row for text, row in single.items() if word_key(row[1]) not in word_key(text)]
    return found[0] if 2 * len(found) > len(telling) else None


def _presumed(labels: set[str], path: Path, target: str) -> str:
    """The set against which to find the faulty rows of a dictionary that must be mapped, yet fits no one set."""
    if names := candidates(labels):
        sets = " or ".join(names)
        raise LexalignError(f"its phones could be {sets}, which give them different sounds; name the phone set", path)
    name, odd = closest(labels), sorted(label for label in labels - NON_SPEECH if re.search(r"\d|[a-z]{3}", label))
    if not name and odd and target == "ipa" and "".join(labels).isascii():  # pinyin's letters would pass as IPA
        raise LexalignError(f"phones such as '{odd[0][:40]}' are of no known set; name the set, or a table of it", path)
    return name or target


def _is_entry(remark: Row, notation: Notation) -> bool:
    """#HASH-MARK and ;SEMI-COLON are words, and only their phones tell them from comments."""
    _, spelling, text, _ = remark
    if not spelling.strip("#;"):
        return False
    labels, allowed = notation.split(text), None if notation.phone_set else notation.labels
    return bool(labels) and not any(_fault(label, notation.phone_set, None, allowed) for label in labels)


def _is_title(rows: list[Row]) -> bool:
    """Whether the first row is a phrase: it has several words and no phones, or words where the rest have phones."""
    _, spelling, text, extras = rows[0]
    if not text.strip():
        return " " in spelling and not (extras and extras.harmless)
    has_long_word = re.search(r"(?<!\S)[A-Za-z][a-z]{4,}\b", text) is not None
    return has_long_word and max(map(len, _tokens(rows[1:500])), default=5) <= 4


def _is_swapped(rows: list[Row]) -> bool:
    """Whether only the first column looks like phones: by its slashes and IPA letters, or by its spaces."""
    like_ipa = sum(bool(_LIKE_IPA.search(spelling)) for _, spelling, _, _ in rows)
    if 2 * like_ipa > len(rows) and all(row[2] and not _LIKE_IPA.search(row[2]) for row in rows):
        return True
    if any(" " in text.strip() for _, _, text, _ in rows):
        return False
    return 2 * sum(" " in spelling and text.strip().isalpha() for _, spelling, text, _ in rows) > len(rows)


def _is_mark(label: str, phone_set: str | None) -> bool:
    """Whether it is only a stress mark, a bracket or the like."""
    found = read_label(label, phonesets.load(phone_set)) if phone_set else None
    return not found.phone if found else label == "."


def _parts_syllables(label: str, phone_set: str | None) -> bool:
    found = read_label(label, phonesets.load(phone_set)) if phone_set else None
    if found is None:
        return label == "."
    return label in SYLLABLE_MARKS or (found.stress is not None and not found.syllabic)


def _fault(label: str, phone_set: str | None, target: str | None, allowed: Collection[str] | None) -> str:
    if _is_mark(label, phone_set):
        return ""
    if _DECIMAL.fullmatch(label):
        return f"the number {label[:20]} stands where phones should"
    results = [(label, label)]
    if phone_set:
        found = read_label(label, phonesets.load(phone_set))
        if found is None:
            return phonesets.load(phone_set).unknown(label).message
        try:
            phones, stress = phonesets.convert([found.phone], [found.stress], phone_set, target or phone_set)
        except LexalignError as error:
            return error.message
        results = list(zip(phones, phonesets.spell(phones, stress, target or phone_set), strict=True))
    missing = allowed is not None and any(phone not in allowed and spelt not in allowed for phone, spelt in results)
    return f"the model has no phone '{label}'" if missing else ""
