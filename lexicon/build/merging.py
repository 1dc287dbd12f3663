"""Several sources and the hand entries as one dictionary."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from lexicon.build.hand import NO_HAND, read_hand
from lexicon.build.recipe import Recipe, Source
from lexicon.build.reports import HAND, Conflict
from lexicon.build.rules import Words
from lexicon.entries import Lexicon, Pronunciation, Variants


class Merger:
    """Gives a word's variants, merging them only when asked, since a word list may want few of them."""

    def __init__(self, recipe: Recipe, lexicons: Sequence[Lexicon], phone_set: str | None) -> None:
        self._phone_set = phone_set
        self._hand_path = recipe.hand
        self._hand = read_hand(recipe.hand, phone_set) if recipe.hand else NO_HAND
        self._sources = [
            (source, lexicon.words, dict.fromkeys(lexicon.words))  # a plain dict is quicker to ask
            for source, lexicon in zip(recipe.sources, lexicons, strict=True)
        ]
        self._merged: Words = {}
        self.corrected = self._hand.words
        self.typed = {*self._hand.replace, *self._hand.add}  # the words that are given phones by hand
        self.keys = dict.fromkeys(chain(*(keys for _, _, keys in self._sources), self._hand.replace, self._hand.add))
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

    def lexicon(self) -> Lexicon:
        return Lexicon({key: variants for key in self.keys if (variants := self(key))}, self._phone_set)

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
        present, new = [variant.phones for variant in kept], []
        for variant in variants:
            if variant.phones not in present:
                new.append(variant)
            elif source.merge == "add" and variant.stress and not kept[i := present.index(variant.phones)].stress:
                kept[i] = Pronunciation(variant.phones, variant.stress, *kept[i][2:])
        if new:
            conflicts.append(Conflict(key, tuple(kept), tuple(new), "added" if source.merge == "add" else "ignored"))
            kept += new if source.merge == "add" else []
    return tuple(kept), conflicts
