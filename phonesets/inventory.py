"""A phone set, as read from its table."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path

from phonesets import ipa
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text
from phonesets.pauses import SILENCE

NAMES = ("beep", "arpabet", "timit", "vmr", "ota", "ipa", "xsampa", "timit39", "mrpa")
AMERICAN = ("arpabet", "timit", "timit39")  # the sets that can write no other accent
# Labels for silence and noise, which every set carries through unchanged.
NON_SPEECH = frozenset({"sil", "sp", "spn", "nsn", "SIL", "SP", "SPN", "NSN"})
DELETED = "-"
TIE = "_"  # between two symbols that are one phone, where symbols may be joined
_LONGEST_SYMBOL = 8  # characters, where symbols may be joined
_MOST_SYMBOLS = 2000  # in a user's table


@dataclass(eq=False)
class PhoneSet:
    name: str
    title: str = ""  # the comment that its table starts with
    sounds: dict[str, str] = field(default_factory=dict)  # symbol to IPA
    unstressed: dict[str, str] = field(default_factory=dict)  # the symbols that sound different without stress
    final: dict[str, str] = field(default_factory=dict)  # likewise, at the end of a word
    stands_for: dict[str, str] = field(default_factory=dict)  # IPA to symbol, including sounds that the set merges
    stress: str = ""  # "012" or "12" for digits after the vowel, or the primary and secondary marks before it
    joiner: str = ""  # set where symbols are written without spaces; it parts two that would read as one
    open: str = ""  # what else is a symbol: "ipa" for any IPA segment, "joined" for any run of symbols

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        return tuple(symbol for symbol, sound in self.sounds.items() if ipa.features(sound))

    @cached_property
    def features(self) -> dict[str, ipa.Features]:
        return {symbol: self.describe(symbol) for symbol in self.symbols}

    @cached_property
    def folded(self) -> dict[str, str]:
        """The symbols by their lower case, if this set is one in which case means nothing."""
        letters = "".join(self.sounds)
        one_case = letters.isascii() and letters in (letters.lower(), letters.upper())
        return {symbol.lower(): symbol for symbol in self.sounds} if one_case else {}

    def __contains__(self, symbol: str) -> bool:
        return self.sound(symbol) is not None

    def sound(self, symbol: str) -> str | None:
        """A symbol's IPA, or None if it is not in the set."""
        if symbol in NON_SPEECH and symbol not in self.sounds:
            return SILENCE
        sound = self.sounds.get(symbol)
        if sound is None and self.open:
            sound = ipa.normalise(symbol) if self.open == "ipa" else self._sound_of_run(symbol)
        return sound if sound and ipa.features(sound) else None

    def _sound_of_run(self, symbols: str) -> str | None:
        return _transliterate(symbols, self.sounds | {TIE: ""}) if symbols.strip(TIE) == symbols else None

    def symbol(self, sound: str) -> str | None:
        """How the set writes a sound, or None if it can't."""
        if sound in self.stands_for or not self.open:
            return self.stands_for.get(sound)
        return unicodedata.normalize("NFC", sound) if self.open == "ipa" else _transliterate(sound, self.stands_for)

    def describe(self, symbol: str) -> ipa.Features:
        found = ipa.features(self.sound(symbol) or "")
        if found is None:
            raise self.unknown(symbol)
        return found

    def unknown(self, symbol: str) -> LexalignError:
        letters = ipa.bare(ipa.normalise(symbol)) if self.open == "ipa" else ""
        odd = [c for c in symbol if not c.isprintable()] or [c for c in letters if not ipa.features(c)]
        code = f": it has U+{ord(odd[0]):04X}, {unicodedata.name(odd[0], 'no letter').lower()}" if odd else ""
        return LexalignError(f"phone '{symbol[:40]}' is not in the {self.name} set{code}")


def _transliterate(text: str, table: dict[str, str]) -> str | None:
    """By the longest match at each place."""
    pieces, start = [], 0
    while start < len(text):
        ends = range(min(len(text), start + _LONGEST_SYMBOL), start, -1)
        if (end := next((end for end in ends if text[start:end] in table), None)) is None:
            return None
        pieces.append(table[text[start:end]])
        start = end
    return "".join(pieces)


SetName = str | PathLike[str] | PhoneSet


def load(name: SetName) -> PhoneSet:
    """A built-in set by its name, or a user's set by the path of its table."""
    if isinstance(name, PhoneSet):
        return name
    if name in NAMES:
        return _built_in(name)
    if isinstance(name, str) and name.lower().replace("-", "") in NAMES:
        return _built_in(name.lower().replace("-", ""))
    path = Path(name)
    if not path.is_file():
        raise UsageError(f"no phone set '{name}': give one of {', '.join(NAMES)}, or the path of a table")
    return _user_table(path.resolve(), path.stat().st_mtime_ns)


@cache
def _built_in(name: str) -> PhoneSet:
    path = ipa.TABLES / f"{name}.tsv"
    return _parse_table(path.read_text(encoding="utf-8"), name, path)


@cache
def _user_table(path: Path, _modified: int) -> PhoneSet:
    return _parse_table(read_text(path), str(path), path)


def _parse_table(text: str, name: str, path: Path) -> PhoneSet:
    phones, merged = PhoneSet(name, text.partition("\n")[0].lstrip("# ") if text.startswith("#") else ""), {}
    for number, line in enumerate(text.split("\n"), 1):
        fields = re.findall(r"[^\s,;]+", line)
        if not fields or line.startswith("#") or [word.lower() for word in fields[1:2]] == ["ipa"]:
            continue
        if setting := re.fullmatch(r"(stress|joiner|open)\s*=\s*(\S+)\s*", line):
            if setting[1] == "stress" and setting[2] != "012" and len(setting[2]) != 2:
                raise LexalignError("stress is 012, 12, or two marks: the primary and the secondary", path, number)
            if setting[1] == "open" and setting[2] not in ("ipa", "joined"):
                raise LexalignError("open is ipa or joined", path, number)
            setattr(phones, setting[1], setting[2])
            continue
        if len(phones.sounds) >= _MOST_SYMBOLS:
            raise LexalignError(f"more than the limit of {_MOST_SYMBOLS:,} phones", path, number)
        symbol = unicodedata.normalize("NFC", fields[0])
        when = fields.pop() if fields[-1] in ("unstressed", "final") else "sounds"
        sounds = [ipa.normalise(sound) for sound in fields[1:]]
        if not (sounds and all(sounds)) or not (phones.open or all(map(ipa.features, sounds))):
            raise LexalignError(f"expected a symbol and its sound in IPA, found '{line.strip()}'", path, number)
        if symbol != DELETED and getattr(phones, when).setdefault(symbol, sounds[0]) != sounds[0]:
            raise LexalignError(f"'{symbol}' already has another sound", path, number)
        if when == "sounds":
            phones.stands_for.setdefault(sounds[0], symbol)
            merged.update(dict.fromkeys(sounds[1:], symbol))
    if not phones.symbols:
        raise LexalignError("the table has no phones", path)
    phones.stands_for = merged | {sound: symbol for symbol, sound in phones.unstressed.items()} | phones.stands_for
    return phones
