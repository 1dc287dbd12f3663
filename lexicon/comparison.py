"""How two dictionaries differ, and how much of a text one covers."""

from collections import Counter
from typing import NamedTuple

from lexicon.derivation.deriver import Deriver
from lexicon.entries import Lexicon, Variants, in_phone_set, without
from lexicon.text.tokens import Kind, Tokeniser


class Difference(NamedTuple):
    shared: int  # words in both
    agreeing: int  # shared words with at least one variant in common
    only_first: list[str]
    only_second: list[str]
    changed: dict[str, tuple[Variants, Variants]]  # the variants of only one side

    @property
    def summary(self) -> str:
        return (
            f"{self.shared} words in both: {self.agreeing} agree on a variant "
            f"({100 * self.agreeing / (self.shared or 1):.2f}%), {self.shared - len(self.changed)} on all; "
            f"{len(self.only_first)} only in the first, {len(self.only_second)} only in the second"
        )


def diff_lexicons(first: Lexicon, second: Lexicon, *, stress: bool = True) -> Difference:
    """Compare pronunciations in the phones of `second`. Stress counts only where both variants have it."""
    changed, shared, agreeing = {}, 0, 0
    first = in_phone_set(first, second.phone_set)
    for key in sorted(key for key in first.words if key in second.words):
        ours, theirs = first.words[key], second.words[key]
        gone, new = without(ours, theirs, stress=stress), without(theirs, ours, stress=stress)
        shared += 1
        agreeing += len(gone) < len(ours)
        if gone or new:
            changed[key] = gone, new
    only = [sorted(key for key in a.words if key not in b.words) for a, b in ((first, second), (second, first))]
    return Difference(shared, agreeing, only[0], only[1], changed)


class Coverage(NamedTuple):
    """Each word of a text with its count, by how it would be pronounced."""

    listed: Counter[str]
    derived: Counter[str]
    missing: Counter[str]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """For each kind, the number and percentage of different words, and then of running words."""
        words, tokens = sum(map(len, self)) or 1, sum(counts.total() for counts in self) or 1
        return [
            (kind, str(len(n)), f"{100 * len(n) / words:.1f}", str(n.total()), f"{100 * n.total() / tokens:.1f}")
            for kind, n in self._asdict().items()
        ]


def text_coverage(lexicon: Lexicon, text: str) -> Coverage:
    """Sort the words of a text or word list. A number or abbreviation counts as the words of its likeliest reading."""
    tokenise = Tokeniser(lexicon.words)
    tokens = (token for line in text.split("\n") for token in tokenise(line) if token.kind is Kind.WORD)
    counts = Counter(key for token in tokens for key in token.readings[0])
    derive = Deriver(lexicon.words.get, lexicon.phone_set, lexicon.words)
    coverage = Coverage(Counter(), Counter(), Counter())
    for key, count in counts.items():
        kind = coverage.listed if key in lexicon.words else coverage.derived if derive(key) else coverage.missing
        kind[key] = count
    return coverage
