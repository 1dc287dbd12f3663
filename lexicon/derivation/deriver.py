"""Pronunciations for English words that are made from words in a dictionary."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, product

import phonesets
from lexicon.derivation.fragments import fragment
from lexicon.derivation.spelling import respellings, stems
from lexicon.entries import Pronunciation, Variants, distinct
from phonesets.inventory import AMERICAN

Lookup = Callable[[str], Sequence[Pronunciation] | None]

_MOST_VARIANTS = 4
_LONGEST_WORD = 60
_SIBILANTS = ("s", "z", "ʃ", "ʒ", "tʃ", "dʒ")
_NUMBER = (
    "(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million"
    "|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
)


def derive(word: str, lookup: Lookup, phone_set: str | None, words: Iterable[str] = ()) -> Variants:
    """The variants of an unknown word, or () if no rule applies. Each one's `source` says how it was made.

    `lookup` gives a key's variants, or nothing. `words`, the dictionary's keys, are needed only for fragments.
    """
    return Deriver(lookup, phone_set, words)(word)


def _suffix_sounds(suffix: str, last: str, features: phonesets.Features, rhotic: bool) -> str:
    """A suffix in IPA, after a stem whose `last` sound has these features."""
    return {
        "s": "ɪ z" if last in _SIBILANTS else "z" if features.voiced else "s",
        "ed": "ɪ d" if last in ("t", "d") else "d" if features.voiced else "t",
        "ing": "ɪ ŋ",
        "er": "ɚ" if rhotic else "ə ʳ",
        "est": "ə s t" if rhotic else "ɪ s t",
        "ly": "i" if last == "l" else "l i",
        "'ll": "l" if features.syllabic else "l̩",
    }["s" if suffix == "'s" else suffix]


@cache
def _ending(sounds: str, phone_set: str) -> Variants:
    """A suffix's unstressed IPA in the set's phones. It has two variants if it ends in a linking r."""
    phones = sounds.split()
    stress = [0 if phonesets.load("ipa").describe(phone).syllabic else None for phone in phones]
    return tuple(Pronunciation(*pair) for pair in phonesets.convert_variants(phones, stress, "ipa", phone_set))


@dataclass
class Deriver:
    """`derive` for many words of one dictionary."""

    lookup: Lookup
    phone_set: str | None
    words: Iterable[str] = ()

    def __call__(self, word: str) -> Variants:
        if not word.strip("-") or len(word) > _LONGEST_WORD:
            return ()
        if word.endswith("-") != word.startswith("-"):
            whole = self._known(word.strip("-"))
            cut = fragment(word, self.lookup, self.phone_set, self.words) if len(word) < 5 or not whole else ()
            return distinct((*cut, *_sourced(whole, f"fragment of {word.strip('-')}")), stress=False)
        return (self._simple(word) or self._compound(word) or self._suffixed(word, self._compound))[:_MOST_VARIANTS]

    @cached_property
    def rhotic(self) -> bool:
        """Whether the dictionary sounds an r before a consonant. BEEP's phones serve either kind of accent."""
        for probe in ("part", "hard", "short", "start", "north", "large"):
            if variants := self._known(probe):
                return any(self._sound(phone) in ("ɹ", "r") for phone in variants[0].phones)
        return self.phone_set in AMERICAN

    def _known(self, word: str) -> Variants:
        return tuple(self.lookup(word) or ())

    def _sound(self, phone: str) -> str:
        return phonesets.load(self.phone_set or "ipa").sound(phone) or ""

    def _respelled(self, word: str) -> Variants:
        for other in respellings(word):
            if variants := self._known(other):
                return _sourced(variants, f"spelling of {other}")
        return ()

    def _simple(self, word: str) -> Variants:
        return (
            self._respelled(word)
            or self._suffixed(word, self._known)
            or self._suffixed(word, self._respelled)
            or self._suffixed(word, lambda stem: self._suffixed(stem, lambda s: self._known(s) or self._respelled(s)))
        )

    def _suffixed(self, word: str, find: Callable[[str], Variants]) -> Variants:
        for stem, suffix in stems(word) if self.phone_set else ():
            if variants := find(stem):
                forms = (form for variant in variants for form in self._attach(stem, variant, suffix))
                return _sourced(distinct(forms), f"{stem} + {suffix}")
        return ()

    def _attach(self, stem: str, variant: Pronunciation, suffix: str) -> list[Pronunciation]:
        assert self.phone_set
        inventory = phonesets.load(self.phone_set)
        variant = self._unlinked(variant)
        if suffix == "'":
            return [variant]
        last, features = self._sound(variant.phones[-1]), inventory.describe(variant.phones[-1])
        syllables = sum(inventory.describe(phone).syllabic for phone in variant.phones)
        ends_as_city = last in ("i", "iː", "ɪ") and stem.endswith(("y", "ie"))
        weak = ends_as_city and syllables > 1 and not any(variant.stress[-1:])
        sounds = _suffix_sounds(suffix, last, features, self.rhotic)
        if suffix == "ly" and weak:  # HAPPILY
            variant, sounds = _shortened(variant), "ə l i" if self.rhotic else "ɪ l i"
        elif suffix == "ly" and stem.endswith("le") and [*map(self._sound, variant.phones[-2:])] == ["ə", "l"]:
            variant, sounds = _shortened(_shortened(variant)), "l i"  # SIMPLY
        elif weak and suffix[0] != "'" and self.phone_set == "beep" and not self.rhotic:
            # BEEP ends CITY in iy, but CITIES in ih z.
            variant, sounds = _shortened(variant), "ɪə ʳ" if suffix == "er" else f"ɪ {sounds}"
        elif suffix in ("ing", "er", "est") and not self.rhotic and features.syllabic and re.search("re?$", stem):
            sounds = f"ɹ {sounds}"
        return [_joined([variant, ending], "") for ending in _ending(sounds, self.phone_set)]

    def _unlinked(self, variant: Pronunciation) -> Pronunciation:
        linking = len(variant.phones) > 1 and self._sound(variant.phones[-1]) in ("ʳ", "ɹ")
        return _shortened(variant) if linking and self.phone_set and not self.rhotic else variant

    def _parts(self, word: str) -> list[str]:
        parts = [part for part in re.split(r"[-_ ‐‑–/]+", word) if part]
        if parts != [word]:
            return parts
        if "".join(numbers := re.findall(_NUMBER, word)) == word and len(numbers) > 1:
            return numbers
        # Parts under four letters are too often there by chance. The most even split is the likeliest.
        for cut in sorted(range(4, len(word) - 3), key=lambda cut: abs(2 * cut - len(word) - 0.5)):
            if self._known(word[:cut]) and self._known(word[cut:]):
                return [word[:cut], word[cut:]]
        return []

    def _compound(self, word: str) -> Variants:
        parts = self._parts(word)
        closed = "".join(parts) == word
        for other in () if closed or len(parts) < 2 else (joint.join(parts) for joint in ("-", "_", "")):
            if whole := self._known(other):
                return _sourced(whole, f"spelling of {other}")
        choices = [self._known(part) or self(part) for part in parts]
        if not choices or not all(choices):
            return ()
        for i in range(len(parts) - 1):  # a linking r is sounded only before a vowel
            if self.phone_set and not phonesets.load(self.phone_set).describe(choices[i + 1][0].phones[0]).syllabic:
                choices[i] = distinct(map(self._unlinked, choices[i]))
            if closed:
                choices[i + 1] = tuple(map(demoted, choices[i + 1]))
        return distinct(_joined(pieces, " + ".join(parts)) for pieces in islice(product(*choices), _MOST_VARIANTS))


def _sourced(variants: Variants, source: str) -> Variants:
    return tuple(Pronunciation(*variant[:3], source) for variant in variants)


def _shortened(variant: Pronunciation) -> Pronunciation:
    return variant._replace(phones=variant.phones[:-1], stress=variant.stress[:-1])


def demoted(variant: Pronunciation) -> Pronunciation:
    return variant._replace(stress=tuple(2 if level == 1 else level for level in variant.stress))


def _joined(pieces: Sequence[Pronunciation], source: str) -> Pronunciation:
    stress = tuple(level for piece in pieces for level in piece.stress or [None] * len(piece.phones))
    phones = tuple(phone for piece in pieces for phone in piece.phones)
    return Pronunciation(phones, stress if pieces[0].stress else (), min(piece.probability for piece in pieces), source)
