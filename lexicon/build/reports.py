"""The result of a build, and the tables that say where it came from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import phonesets
from lexicon.build.recipe import Recipe
from lexicon.entries import DERIVED, GUESSED, Lexicon, Pronunciation, Variants
from lexicon.formats.rows import Line, inert
from lexicon.formats.writer import arrange, contents, like, output_format, write_recorded
from phonesets.files import read_text, write_bytes

HAND = "hand"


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

    def write(self, path: str | PathLike[str], *, overwrite: bool = False) -> list[str]:
        """Write the dictionary and, beside it, PATH.sources.tsv, PATH.conflicts.tsv and PATH.coverage.tsv.

        Unless `overwrite`, nothing is written if one of them was edited since, or is another kind of file.
        The result has a note for each word that the format can't hold.
        """
        path, format = Path(path), output_format(self.recipe.format, path)
        phones = self.lexicon.phone_set if self.recipe.phones and format != "pls" else None
        lines, phone_set, notes = arrange(self.lexicon, format, phones, self.recipe.case)
        files, kinds = contents(lines, path, format, phone_set), {path: like(lines)}
        if path.parent in map(Path, ("/dev", "/dev/fd", "/proc/self/fd")) and path in files:  # no place for reports
            write_bytes(path, files[path])
            return notes
        for name, text in self._reports(lines).items():
            files[report := Path(f"{path}.{name}.tsv")] = text.encode()
            kinds[report] = partial(_has_header, text.partition("\n")[0])
        write_recorded(path.parent, files, kinds, self.recipe.inputs, overwrite)
        return notes

    def _reports(self, lines: list[Line]) -> dict[str, str]:
        name = self.lexicon.phone_set or self.recipe.phones
        stressed = name if name and phonesets.load(name).stress else None

        def shown(variants: Sequence[Pronunciation]) -> tuple[str, str]:
            texts = [" ".join(phonesets.spell(variant.phones, variant.stress, stressed)) for variant in variants]
            return " | ".join(dict.fromkeys(texts)), " ".join(dict.fromkeys([variant.source for variant in variants]))

        sources = [(word, " ".join(labels), *_origin(variant)) for word, labels, variant in lines]
        sources += [(word, "", "missing", reason) for word, reason in self.missing.items()]
        conflicts = ((word, *shown(kept), *shown(others), outcome) for word, kept, others, outcome in self.conflicts)
        return {
            "sources": table(("word", "phones", "source", "detail"), sources),
            "conflicts": table(("word", "kept", "kept_source", "other", "other_source", "outcome"), conflicts),
            "coverage": self.coverage_table(),
        }


def _has_header(header: str, path: Path) -> bool:
    return read_text(path).startswith(header + "\n")


def _origin(variant: Pronunciation) -> tuple[str, str]:
    """A source's name, and the line in it or the derivation."""
    return variant.source.partition(":")[::2]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return inert("".join(["\t".join(row) + "\n" for row in (header, *rows)]))
