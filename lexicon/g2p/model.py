"""Guessing how a word is said from its letters."""

import os
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexicon.entries import Pronunciation, word_key
from lexicon.g2p import fst, ranker, storage
from phonesets.errors import LexalignError, UsageError

LONGEST_WORD = 100  # letters
MOST_GUESSES = 100

_CANDIDATES = 5  # ranked for each word, beyond those asked for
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
    def load(cls, path: str | os.PathLike[str]) -> "G2P":
        return cls(storage.read(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.write(self._parts, Path(path))

    @property
    def phone_set(self) -> str | None:
        return self._parts.header.phone_set

    def guess(self, word: str, count: int = 1) -> tuple[Pronunciation, ...]:
        """Up to `count` pronunciations, best first. Where there can be none, the error says why."""
        if not 1 <= count <= MOST_GUESSES:
            raise UsageError(f"the number of guesses must be from 1 to {MOST_GUESSES}, not {count}")
        letters = self._numbered(word)
        found = fst.best_outputs(self._transducer, letters[::-1], count + _CANDIDATES) if letters else []
        guesses: dict[storage.Run, float] = {}
        if found:
            runs = np.array([outputs[::-1] for _, outputs in found])
            costs = self._rerank(letters, runs, np.array([cost for cost, _ in found]))
            for index in costs.argsort():
                if said := tuple(phone for run in runs[index] for phone in self._runs[run]):
                    guesses.setdefault(said, costs[index])
        if not guesses:
            raise LexalignError("the G2P model takes all of its letters to be silent")
        least = min(guesses.values())
        return tuple(_pronunciation(said, float(np.exp(least - guesses[said]))) for said in list(guesses)[:count])

    def _numbered(self, word: str) -> list[int]:
        if len(word) > LONGEST_WORD:
            raise LexalignError(f"it has more than {LONGEST_WORD} letters")
        for character in word_key(word):
            if any(letter not in self._letters for letter in letters_of(character)):
                raise LexalignError(f"the G2P model has never seen {character!r}")
        return [self._letters[letter] for letter in letters_of(word)]

    def _rerank(self, letters: list[int], runs: np.ndarray, costs: np.ndarray) -> np.ndarray:
        readings = ranker.Readings(np.broadcast_to(letters, runs.shape), runs, self._stressed[runs])
        costs = (1 - _RANKER_SHARE) * costs + _RANKER_SHARE * ranker.costs(self._ranker, readings)
        if self._parts.header.one_main_stress:
            costs += _ODD_STRESS * (readings.stressed.sum(axis=1) != 1)
        return costs

    @cached_property
    def _transducer(self) -> Any:
        tables = self._parts.tables
        inputs, outputs = tables.token_letters[tables.tokens], tables.token_runs[tables.tokens]
        arcs = (inputs, outputs, storage.unpack_costs(tables.costs), tables.targets)
        return fst.transducer(
            self._parts.header.start, tables.arc_counts, storage.unpack_costs(tables.final_costs), arcs
        )


def _pronunciation(said: storage.Run, probability: float) -> Pronunciation:
    phones, stress = zip(*said, strict=True)
    return Pronunciation(phones, stress if any(s is not None for s in stress) else (), probability, "guessed")
