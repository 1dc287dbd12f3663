"""Keyword-specific phone labels, as in the Video Mail Retrieval corpus: MAIL is `m_14 ey_14 l_14`."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from os import PathLike
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import phonesets
from lexicon.derivation.spelling import stems
from lexicon.entries import DERIVED, GUESSED, Lexicon, Pronunciation, word_key
from phonesets.errors import LexalignError, UsageError
from phonesets.files import read_text

SUFFIX = r"_[0-9]{2,}[A-Z]?"
# In a phone field, a suffix ends a label or one part of a triphone such as m_14-ey_14+l_14.
_SUFFIX = re.compile(rf"""(?<=[^\s"]){SUFFIX}(?=[\s"'+\-/,;\[)]|$)""", re.ASCII)
_WEAK_VOWELS = ("ə", "ɪ", "i", "iː", "ɨ", "ʌ", "ʊ")


class Labelled(NamedTuple):
    labels: tuple[str, ...]  # one for each phone, without stress; plain where the phone is not the keyword's
    keyword: str | None  # the keyword that the word is, or is a form of
    suffixes: tuple[str, ...]  # what each label adds to its phone, such as "_02A" or ""


def strip_label(label: str) -> str:
    """One phone, or a string of them, without keyword labels."""
    return _SUFFIX.sub("", label)


def read_keywords(path: str | PathLike[str]) -> tuple[str, ...]:
    """The keys of a list with one keyword a line. Blank lines and `#` comments take no number."""
    return _keys(read_text(Path(path)).split("\n"), path)


def _keys(keywords: Iterable[str], path: str | PathLike[str] | None = None) -> tuple[str, ...]:
    lines: dict[str, int] = {}
    for number, line in enumerate(keywords, 1):
        key = word_key("_".join(line.strip(' \t,;"').split()))
        if key and not key.startswith("#") and lines.setdefault(key, number) != number:
            if path is None:
                raise UsageError(f"the keyword '{line}' is given twice")
            raise LexalignError(f"'{line.strip()}' is already on line {lines[key]}", path, number)
    if not lines:
        raise LexalignError("no keywords", path)
    return tuple(lines)


class Labeller:
    """Labels words for a list of keywords. `lookup` gives a key's variants, in the set `phone_set`."""

    def __init__(
        self,
        keywords: Iterable[str],
        lookup: Callable[[str], Sequence[Pronunciation] | None],
        phone_set: str | None = None,
    ) -> None:
        self.numbers = {word_key(keyword): number for number, keyword in enumerate(keywords, 1)}
        self._lookup = lookup
        self._phones = phonesets.load(phone_set) if phone_set else None

    def label(self, word: str, variant: Pronunciation) -> Labelled:
        """The labels for one variant of the word whose key is `word`. Stripping them always gives its phones back."""
        phones = variant.phones
        keyword, length = (word, len(phones)) if word in self.numbers else self._stem(word, phones)
        uses: Counter[str] = Counter()
        suffixes = [""] * len(phones)
        for i, phone in enumerate(phones[:length]):
            repeat = ascii_uppercase[min(uses[phone], 26) - 1] if uses[phone] else ""
            suffixes[i] = f"_{self.numbers[keyword or '']:02d}{repeat}"
            uses[phone] += 1
        return Labelled(tuple(map(str.__add__, phones, suffixes)), keyword, tuple(suffixes))

    def spell(self, word: str, variant: Pronunciation) -> tuple[str, ...]:
        """The labels as a dictionary writes them, with stress where the set has it: EY1_14."""
        plain = phonesets.spell(variant.phones, variant.stress, self._phones)
        return tuple(map(str.__add__, plain, self.label(word, variant).suffixes))

    def forms(self, keyword: str, known: Container[str]) -> list[str]:
        """The keyword, then those of its forms that are among the keys `known`: MAIL, MAIL'S, MAILED, ..."""
        keyword = word_key(keyword)
        once = _with_suffixes(keyword)
        spellings = once | {form + ending for form in once for ending in ("s", "'s", "'", "s'", "ly")}
        return [keyword] + [
            word
            for word in sorted(spellings - {keyword})
            if word in known
            and any(self.label(word, variant).keyword == keyword for variant in self._lookup(word) or ())
        ]

    def _stem(self, word: str, phones: Sequence[str], depth: int = 2) -> tuple[str | None, int]:
        """The keyword that a word is made from in both spelling and sound, and how many phones are the keyword's."""
        shorter = [stem for stem, _ in stems(word)] if depth else []
        for stem in shorter:
            variants = self._lookup(stem) or () if stem in self.numbers else ()
            if length := max([self._shared(variant.phones, phones) for variant in variants], default=0):
                return stem, length
        return next((found for stem in shorter if (found := self._stem(stem, phones, depth - 1))[0]), (None, 0))

    def _shared(self, keyword: Sequence[str], phones: Sequence[str]) -> int:
        def sound(phone: str) -> str | None:
            return self._phones.sound(phone) if self._phones else None

        length = 0
        for ours, theirs in zip(keyword, phones, strict=False):
            if ours != theirs and not (sound(ours) in _WEAK_VOWELS and sound(theirs) in _WEAK_VOWELS):
                break
            length += 1
        # A form may lose a linking r (SCORED), the schwa of a last syllable (SIMPLY), or its voicing (HOUSES).
        rest = [sound(phone) for phone in keyword[length:]]
        return length if rest in ([], ["ʳ"], ["ɹ"], ["ə", "l"], ["s"], ["θ"]) else 0


def _with_suffixes(word: str) -> set[str]:
    """Every spelling that a suffix could give, possible or not."""
    bases = {word, word[:-1], word + word[-1], word[:-1] + "i", word[:-2] + "y", word + "k", word + "al"}
    endings = ("s", "es", "'s", "'", "'d", "'ll", "ed", "ing", "er", "est", "ly", "y")
    return {base + ending for base in bases for ending in endings}


class KeywordEntries(NamedTuple):
    rows: list[tuple[str, tuple[str, ...]]]  # word and labels, in the list's order
    missing: dict[str, str]  # keywords with no pronunciation, and why
    notes: list[str]


def label_keywords(
    keyword_list: str | PathLike[str] | Sequence[str],
    lexicons: Sequence[str | PathLike[str]] = (),
    *,
    accent: str | None = None,
    phones: str | None = None,
    forms: bool = True,
) -> KeywordEntries:
    """Label each keyword and the forms of it that the dictionaries have. Without any, the British one is used.

    `keyword_list` is the path of a list, or a sequence of the keywords themselves.
    """
    from lexicon.formats.reader import read_lexicon
    from lexicon.pronouncer import Pronouncer

    keywords = read_keywords(keyword_list) if isinstance(keyword_list, str | PathLike) else _keys(keyword_list)
    loaded: list[Lexicon] = []
    for path in lexicons:
        loaded.append(read_lexicon(path, target=phones))
        phones = loaded[0].phone_set
    pronouncer = Pronouncer(accent or (None if loaded else "gb"), loaded, phone_set=phones)
    pronouncer.prepare(keywords)
    labeller = Labeller(keywords, pronouncer, pronouncer.phone_set)
    result = KeywordEntries([], {}, [problem for lexicon in loaded for problem in lexicon.problems])
    for keyword in keywords:
        if not pronouncer(keyword):
            result.missing[keyword] = pronouncer.reason(keyword)
        elif (source := pronouncer(keyword)[0].source) in (DERIVED, GUESSED):
            result.notes.append(f"'{keyword}' is in no dictionary, so its phones are {source}")
        for word in labeller.forms(keyword, pronouncer) if forms else [keyword]:
            variants = [v for v in pronouncer(word) if labeller.label(word, v).keyword == keyword]
            result.rows.extend(dict.fromkeys((word.upper(), labeller.spell(word, variant)) for variant in variants))
    return result
