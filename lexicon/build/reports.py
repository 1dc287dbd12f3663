"""The result of a build, and the tables that say where it came from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import phonesets
from lexicon.build.recipe import Recipe
from lexicon.entries import DERIVED, GUESSED, Lexicon, Pronunciation, Variants
from lexicon.formats.archives import refuse_to_overwrite
from lexicon.formats.rows import inert
from lexicon.formats.writer import lines_of, write_lines
from phonesets.files import write_text

HAND = "hand"
REPORTS = ("sources", "conflicts", "coverage")


class Conflict(NamedTuple):
    word: str
    kept: Variants
    others: Variants
    outcome: str  # what became of the others: "ignored", "added" or "overruled by hand"


class Build(NamedTuple):
    recipe: Recipe
    lexicon: Lexicon  # each variant's source is NAME:LINE, hand:LINE, derived:HOW or guessed
    conflicts: list[Conflict]
    missing: dict[str, str]  # the listed words that have no pronunciation, and why

    def coverage(self) -> dict[str, int]:
        """How many words owe their first variant to each origin."""
        counts = Counter(_origin(variants[0])[0] for variants in self.lexicon.words.values())
        origins = [*(source.name for source in self.recipe.sources), DERIVED, HAND, GUESSED]
        return {origin: counts[origin] for origin in origins} | {"missing": len(self.missing)}

    def coverage_table(self) -> str:
        counts = self.coverage()
        total = counts["total"] = sum(counts.values())
        rows = ((origin, str(count), f"{100 * count / (total or 1):.1f}") for origin, count in counts.items())
        return table(("source", "words", "percent"), rows)

    def write(self, path: str | PathLike[str]) -> None:
        """Write the dictionary and, beside it, PATH.sources.tsv, PATH.conflicts.tsv and PATH.coverage.tsv."""
        path, *reports = output_paths(Path(path))
        refuse_to_overwrite([path, *reports], self.recipe.inputs)
        name = self.lexicon.phone_set or self.recipe.phones
        stressed = name if name and phonesets.load(name).stress else None

        def shown(variants: Sequence[Pronunciation]) -> tuple[str, str]:
            texts = [" ".join(phonesets.spell(variant.phones, variant.stress, stressed)) for variant in variants]
            return " | ".join(dict.fromkeys(texts)), " ".join(dict.fromkeys([variant.source for variant in variants]))

        lines = lines_of(self.lexicon, self.recipe.case)
        write_lines(lines, path, self.recipe.format, self.lexicon.phone_set)
        sources = [(word, " ".join(labels), *_origin(variant)) for word, labels, variant in lines]
        sources += [(word, "", "missing", reason) for word, reason in self.missing.items()]
        write_text(reports[0], table(("word", "phones", "source", "detail"), sources))
        rows = ((word, *shown(kept), *shown(others), outcome) for word, kept, others, outcome in self.conflicts)
        write_text(reports[1], table(("word", "kept", "kept_source", "other", "other_source", "outcome"), rows))
        write_text(reports[2], self.coverage_table())


def output_paths(path: Path) -> list[Path]:
    return [path, *(Path(f"{path}.{report}.tsv") for report in REPORTS)]


def _origin(variant: Pronunciation) -> tuple[str, str]:
    """A source's name, and the line in it or the derivation."""
    return variant.source.partition(":")[::2]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return inert("".join(["\t".join(row) + "\n" for row in (header, *rows)]))
