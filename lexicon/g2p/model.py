"""Guessing how a word is said from its letters."""

import os
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexicon.entries import GUESSED, Pronunciation, Variants, word_key
from lexicon.g2p import fst, ranker, storage
from phonesets.errors import LexalignError, UsageError

LONGEST_WORD = 100  # letters
MOST_GUESSES = 100

_CANDIDATES = 5  # ranked for each word, beyond those asked for
_NARROW_BEAM, _BEAM = 3.0, 7.25  # paths that cost this much more than the best are not worth ranking
_RANKER_SHARE = 0.35
_ODD_STRESS = 5.0  # the cost of having no main stress, or several


def letters_of(word: str) -> str:
    """Accents and the parts of a Hangul syllable count as letters of their own, so that they are learned once."""
    return unicodedata.normalize("NFD", word_key(word))


class G2P:
    """A joint n-gram model of letters and phones. Get one from `train_g2p` or `G2P.load`."""

    def __init__(self, parts: storage.Parts) -> None:
        self._parts = parts
        self._letters = {letter: number for number, letter in enumerate(parts.header.letters, 1)}
        self._runs = [(), *parts.header.runs]
        self._stressed = np.array([any(stress == 1 for _, stress in run) for run in self._runs])
        self._ranker = ranker.Ranker(*(weights.astype(np.float32) for weights in parts.ranker))

    def __reduce__(self) -> tuple[type, tuple[storage.Parts]]:
        return type(self), (self._parts,)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> G2P:
        return cls(storage.read(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.write(self._parts, Path(path))

    @property
    def phone_set(self) -> str | None:
        return self._parts.header.phone_set

    def guess(self, word: str, count: int = 1) -> Variants:
        """Up to `count` pronunciations, best first. Where there can be none, the error says why."""
        if not 1 <= count <= MOST_GUESSES:
            raise UsageError(f"the number of guesses must be from 1 to {MOST_GUESSES}, not {count}")
        letters = self._numbered(word)
        # The best guess is nearly always among the n-gram model's very cheapest, which are much quicker to rank.
        guesses = self._costs(letters, count, _NARROW_BEAM) if count == 1 else {}
        if not guesses or self._oddly_stressed(next(iter(guesses))):
            guesses = self._costs(letters, count, _BEAM + count / 4)
        if not guesses:
            raise LexalignError("the G2P model takes all of its letters to be silent")
        least = min(guesses.values())
        return tuple(_pronunciation(said, float(np.exp(least - guesses[said]))) for said in list(guesses)[:count])

    def _numbered(self, word: str) -> list[int]:
        if len(word) > LONGEST_WORD:
            raise LexalignError(f"it has more than {LONGEST_WORD} letters")
        try:
            return [self._letters[letter] for letter in letters_of(word)]
        except KeyError as error:
            unseen = next(character for character in word_key(word) if error.args[0] in letters_of(character))
            raise LexalignError(f"the G2P model has never seen {unseen!r}") from None

    def _costs(self, letters: list[int], count: int, beam: float) -> dict[storage.Run, float]:
        """The pronunciations that the n-gram model puts within `beam` of its best, reranked, cheapest first."""
        found = fst.best_outputs(self._transducer, letters[::-1], count + _CANDIDATES, beam) if letters else []
        readings = [outputs[::-1] for _, outputs in found]
        costs = (1 - _RANKER_SHARE) * np.array([cost for cost, _ in found])
        if len(found) > 1:
            runs = np.array(readings)
            rivals = ranker.Readings(np.array([letters]), runs, self._stressed[runs])
            costs += _RANKER_SHARE * ranker.costs(self._ranker, rivals)
        spoken = [tuple(phone for run in reading for phone in self._runs[run]) for reading in readings]
        costs += [_ODD_STRESS * self._oddly_stressed(said) for said in spoken]
        guesses: dict[storage.Run, float] = {}
        for index in costs.argsort():
            if spoken[index]:
                guesses.setdefault(spoken[index], costs[index])
        return guesses

    def _oddly_stressed(self, said: storage.Run) -> bool:
        return self._parts.header.one_main_stress and [stress for _, stress in said].count(1) != 1

    @cached_property
    def _transducer(self) -> Any:
        return fst.transducer(self._parts.header.start, self._parts.tables)


def _pronunciation(said: storage.Run, probability: float) -> Pronunciation:
    phones, stress = zip(*said, strict=True)
    return Pronunciation(phones, stress if any(s is not None for s in stress) else (), probability, GUESSED)
