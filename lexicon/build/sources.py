"""Several sources and the hand entries as one dictionary."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lexicon.build.recipe import Recipe, Source
from lexicon.build.reports import HAND, Conflict
from lexicon.build.rules import Words
from lexicon.entries import Lexicon, Pronunciation, Variants, distinct, rescaled, without, word_key
from lexicon.formats.reader import parse_lexicon
from lexicon.formats.rows import read_beep_accents
from phonesets.errors import LexalignError
from phonesets.files import read_text

_SIGNED = re.compile(r"\s*+([-+])[\s,;]++(.*)")


class Hand(NamedTuple):
    """Hand entries, which have the last word."""

    replace: Words  # WORD PHONES
    add: Words  # + WORD PHONES
    remove: Words  # - WORD PHONES
    delete: set[str]  # - WORD

    @property
    def words(self) -> set[str]:
        return {*self.replace, *self.add, *self.remove, *self.delete}

    def apply(self, key: str, variants: Variants) -> Variants:
        """A word's variants after these entries. A removal that gives no stress removes any."""
        kept = self.replace.get(key) or (() if key in self.delete else variants)
        return rescaled(distinct((*without(kept, self.remove.get(key, ())), *self.add.get(key, ()))))


def _read_hand(path: Path, phone_set: str | None) -> Hand:
    lines = read_text(path).split("\n")
    texts = {sign: [""] * len(lines) for sign in ("", "+", "-")}  # each keeps its rows at their own line numbers
    deleted = set()
    for i, line in enumerate(lines):
        sign, rest = (signed[1], signed[2].rstrip(" \t,;")) if (signed := _SIGNED.fullmatch(line)) else ("", line)
        if line.lstrip().startswith("#"):
            continue
        if sign and not rest:
            raise LexalignError(f"no word after {sign}", path, i + 1)
        if sign == "-" and not re.search(r"[\s,;]", rest):
            deleted.add(word_key(read_beep_accents(rest)))
        else:
            texts[sign][i] = rest
    lexicons = [parse_lexicon("\n".join(text), path, phone_set) for text in texts.values()]
    if unread := [problem for lexicon in lexicons if lexicon.words for problem in lexicon.problems]:
        raise LexalignError(f"every row must be an entry or start with #, but {unread[0]}")
    replace, add, remove = (dict(lexicon.words) for lexicon in lexicons)
    return Hand(replace, add, remove, deleted)


class Merger(Mapping[str, Variants]):
    """Gives a word's variants, merging them only when asked, since a word list may want few of them."""

    def __init__(self, recipe: Recipe, lexicons: Sequence[Lexicon], phone_set: str | None) -> None:
        self._hand_path = recipe.hand
        self._hand = _read_hand(recipe.hand, phone_set) if recipe.hand else Hand({}, {}, {}, set())
        self._sources = [
            (source, lexicon.words, dict.fromkeys(lexicon.words))  # a plain dict is quicker to ask
            for source, lexicon in zip(recipe.sources, lexicons, strict=True)
        ]
        self._merged: Words = {}
        self.corrected = self._hand.words
        self.typed = {*self._hand.replace, *self._hand.add}  # the words that are given phones by hand
        self._keys = dict.fromkeys(chain(*(keys for _, _, keys in self._sources), self._hand.replace, self._hand.add))
        self.conflicts: dict[str, list[Conflict]] = {}  # among the words asked for so far
        self.notes: list[str] = []

    def __call__(self, key: str) -> Variants:
        if key not in self._merged:
            offers = [(source, entries[key]) for source, entries, keys in self._sources if key in keys]
            variants, conflicts = _merge(key, offers)
            if conflicts:
                self.conflicts[key] = conflicts
            self._merged[key] = self._correct(key, variants) if key in self.corrected else variants
        return self._merged[key]

    def __getitem__(self, key: str) -> Variants:
        if key not in self._keys or not (variants := self(key)):
            raise KeyError(key)
        return variants

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._keys if key not in self.corrected or self(key))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _correct(self, key: str, variants: Variants) -> Variants:
        by_hand = tuple(_credited(variant, self._hand_path) for variant in self._hand.apply(key, variants))
        kept = {variant.phones for variant in by_hand}
        if overruled := tuple(variant for variant in variants if variant.phones not in kept):
            self.conflicts.setdefault(key, []).append(Conflict(key, by_hand, overruled, "overruled by hand"))
        elif key in self._hand.remove:
            self.notes.append(f"{self._hand.remove[key][0].source}: {key} has no such variant to remove")
        return by_hand


def _credited(variant: Pronunciation, path: Path | None) -> Pronunciation:
    file, _, line = variant.source.rpartition(":")
    return variant._replace(source=f"{HAND}:{line}") if file == str(path) else variant


def _merge(key: str, offers: list[tuple[Source, Variants]]) -> tuple[Variants, list[Conflict]]:
    """One word's variants from the sources that have it, and where they disagree. Stress is no disagreement."""
    if len(offers) < 2:
        return offers[0][1] if offers else (), []
    kept, conflicts = list(offers[0][1]), []
    for source, variants in offers[1:]:
        present, new = {variant.phones: i for i, variant in reversed(list(enumerate(kept)))}, []
        for variant in variants:
            if variant.phones not in present:
                new.append(variant)
            elif source.merge == "add" and variant.stress and not kept[i := present[variant.phones]].stress:
                kept[i] = Pronunciation(variant.phones, variant.stress, *kept[i][2:])
        if new:
            conflicts.append(Conflict(key, tuple(kept), tuple(new), "added" if source.merge == "add" else "ignored"))
            kept += new if source.merge == "add" else []
    return tuple(kept), conflicts
