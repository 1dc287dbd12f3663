"""The r that British speakers sound at the end of a word only when a vowel follows."""

from collections.abc import Sequence

from lexicon.entries import Pronunciation, Variants

_LINKING_VOWELS = frozenset({"aa", "ao", "ax", "ea", "er", "ia", "ua"})


def _can_link(word: str, phones: Sequence[str]) -> bool:
    return word.rstrip("'.").endswith(("r", "re", "rrh")) and bool(phones) and phones[-1] in _LINKING_VOWELS


def with_linking_r(word: str, variants: Sequence[Pronunciation]) -> Variants:
    """The variants, followed by a copy that ends in r of each that can have one."""
    linked = [
        variant._replace(phones=(*variant.phones, "r"), stress=variant.stress and (*variant.stress, None))
        for variant in variants
        if _can_link(word, variant.phones)
    ]
    return (*variants, *(variant for variant in linked if variant not in variants))


def without_linking_r(variants: Sequence[Pronunciation]) -> Variants:
    return tuple(variant for variant in variants if variant.phones[-1] != "r")
