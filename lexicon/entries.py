"""Pronunciations, and dictionaries of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import phonesets
from phonesets.mapping import Mapper, mapper
from phonesets.notation import spread

DERIVED, GUESSED = "derived", "guessed"  # the `source` of a pronunciation that no dictionary has
MOST_VARIANTS = 1000  # of one word

_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "ð": "th", "þ": "th", "ı": "i", "đ": "d"}
)


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    stress: tuple[int | None, ...] = ()  # empty if unknown; otherwise 0, 1, 2 or None for each phone
    probability: float = 1.0  # relative to the word's likeliest variant
    source: str = ""  # FILE:LINE, if it was read from a file
    spelling: str = ""  # the word in the source's own letter case
    output: str | None = None  # HTK's output symbol
    silence: tuple[float, ...] = ()  # MFA's three numbers for silence after and before the word
    syllables: tuple[int, ...] = ()  # where each ends among the phones, if the source marks them

    def syllabified(self, phone_set: str | None) -> list[slice]:
        """Each syllable as a slice of `phones` and `stress`: the source's own, or else found by rule."""
        return phonesets.syllabify(self.phones, self.stress, phone_set, self.syllables)


Variants = tuple[Pronunciation, ...]  # of one word


class Lexicon(NamedTuple):
    words: Mapping[str, Variants]  # by `word_key`
    phone_set: str | None = None  # None for symbols that belong to no known set
    problems: tuple[str, ...] = ()  # a message, with file and line, for each row that was left out


def word_key(spelling: str) -> str:
    """The form under which a word is looked up: lower case, composed, with straight apostrophes."""
    return unicodedata.normalize("NFC", spelling.lower()).replace("’", "'")


def unaccented(word: str) -> str:
    """Latin letters as English dictionaries have them. Other scripts keep their marks."""
    letters = unicodedata.normalize("NFKD", word).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", re.sub("(?<=[ -~])[\u0300-\u036f]+", "", letters))


def distinct(variants: Iterable[Pronunciation], *, stress: bool = True) -> Variants:
    """The first of each group of equal variants, with the group's best probability.

    Without `stress`, variants that differ only in stress are equal. Unknown stress never makes a difference.
    """
    kept: list[Pronunciation] = []
    places: dict[tuple[str, ...], list[int]] = {}
    for variant in variants:
        for i in (alike := places.setdefault(variant.phones, [])):
            earlier = kept[i]
            if not stress or _same_stress(earlier, variant):
                probability = max(earlier.probability, variant.probability)
                kept[i] = earlier._replace(probability=probability, stress=earlier.stress or variant.stress)
                break
        else:
            alike.append(len(kept))
            kept.append(variant)
    return tuple(kept)


def without(variants: Iterable[Pronunciation], others: Variants, *, stress: bool = True) -> Variants:
    """The variants that equal none of `others`, as `distinct` judges it."""
    alike: dict[tuple[str, ...], list[Pronunciation]] = {}
    for other in others:
        alike.setdefault(other.phones, []).append(other)
    return tuple(
        variant
        for variant in variants
        if not any(not stress or _same_stress(variant, other) for other in alike.get(variant.phones, ()))
    )


def _same_stress(a: Pronunciation, b: Pronunciation) -> bool:
    return all(x == y or x is None or y is None for x, y in zip(a.stress, b.stress, strict=False))


def rescaled(variants: Variants) -> Variants:
    """The variants with the likeliest at probability 1."""
    best = max([variant.probability for variant in variants], default=1)
    if best == 1:
        return variants
    return tuple(variant._replace(probability=variant.probability / best if best else 1.0) for variant in variants)


def converted(variants: Iterable[Pronunciation], source: str, target: str) -> Variants:
    """One word's variants in another phone set. A linking r may add a variant, and a merge may remove one."""
    own = tuple(variants)
    return _through(mapper(phonesets.load(source), phonesets.load(target), (variant[:2] for variant in own)), own)


def _through(mapping: Mapper, variants: Variants) -> Variants:
    return distinct(
        Pronunciation(phones, stress, *variant[2:])
        for variant in variants
        for phones, stress in mapping.variants(variant.phones, variant.stress)
        if phones
    )


def in_phone_set(lexicon: Lexicon, target: str | None) -> Lexicon:
    """A whole dictionary in another phone set, where both sets are known."""
    words, source = lexicon.words, lexicon.phone_set
    if not source or not target or source == target:
        return lexicon
    sample = (variant[:2] for key in spread(list(words)) for variant in words[key])
    change = partial(_through, mapper(phonesets.load(source), phonesets.load(target), sample))
    return Lexicon(ChangedWords(words, change), target, lexicon.problems)


@dataclass(eq=False, repr=False)
class ChangedWords(Mapping[str, Variants]):
    """Words whose variants are changed as they are looked up."""

    words: Mapping[str, Variants]
    change: Callable[[Variants], Variants]

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, key: object) -> bool:
        return key in self.words

    def __getitem__(self, key: str) -> Variants:
        return self.change(self.words[key])
