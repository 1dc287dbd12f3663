"""Guessing how a word is said from its letters."""

import os
from collections.abc import Iterable, Sequence
from itertools import batched, chain
from math import exp, log
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from lexicon import builtin
from lexicon.entries import GUESSED, Pronunciation, Variants, word_key
from lexicon.g2p import network, search, storage
from lexicon.g2p.graphones import LONGEST_WORD, Run, letters_of
from lexicon.openfst import import_pynini
from phonesets.errors import LexalignError, UsageError

MOST_GUESSES = 100

_WIDTH = 6  # paths kept for each word, beyond twice the guesses asked for
_BEAM = 6.5  # paths that cost this much more than the best are dropped
_TAGGER_BEAM = 6.0  # and so are runs that the tagger puts this far behind a letter's best
_TAGGER_WEIGHT = 0.5  # of its costs in the search, beside the n-gram model's
_ODD_STRESS = 5.0  # the cost of having no main stress, or several
_BATCH = 256  # words; keeps a batch's arrays in the cache

_one_thread = ThreadpoolController().wrap(limits=1)  # the matrices are so small that more threads would only spin


class G2P:
    """A joint n-gram model of letters and phones, with a network. Get one from `train_g2p` or `G2P.load`."""

    def __init__(self, parts: storage.Parts) -> None:
        self.parts = header, tables, weights = parts
        self._letters = {letter: number for number, letter in enumerate(header.letters, 1)}
        self._runs = [(), *header.runs]
        self._stresses = np.array([[stress for _, stress in run].count(1) for run in self._runs])
        self._ngrams = storage.unpack(header.start, tables)
        self._weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self._token_runs = tables.token_runs.astype(int)
        # Tokens are in order of letter. Letter 0 is padding, and has none.
        self._token_counts = np.bincount(tables.token_letters[1:])
        self._first_tokens = 1 + self._token_counts.cumsum() - self._token_counts

    def __reduce__(self) -> tuple[type, tuple[storage.Parts]]:
        return type(self), (self.parts,)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> G2P:
        """A model file, or failing that a built-in model by its name (`gb`, `us`)."""
        if (accent := builtin.accent_named(str(path))) and not Path(path).is_file():
            path = builtin.FOLDER / f"{accent}.g2p"
        return cls(storage.read(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.write(self.parts, Path(path))

    @property
    def phone_set(self) -> str | None:
        return self.parts.header.phone_set

    def guess(self, word: str, count: int = 1) -> Variants:
        """Up to `count` pronunciations, best first. Where there can be none, the error says why."""
        if guesses := self.guess_all([word], count)[word]:
            return guesses
        raise LexalignError(self.reason(word))

    def guess_all(self, words: Iterable[str], count: int = 1) -> dict[str, Variants]:
        """`guess` for many words, and far quicker for each. Where a word has none, `reason` says why."""
        if not 1 <= count <= MOST_GUESSES:
            raise UsageError(f"the number of guesses must be from 1 to {MOST_GUESSES}, not {count}")
        found: dict[str, Variants] = dict.fromkeys(words, ())
        spelled = {word: letters for word in found if (letters := self._numbered(word))}
        for batch in batched(
            sorted(spelled, key=lambda word: len(spelled[word])), max(8, _BATCH // count), strict=False
        ):
            for word, costs in zip(batch, self._candidates([spelled[word] for word in batch], count), strict=True):
                best = sorted(costs, key=costs.__getitem__)[:count]
                found[word] = tuple(_pronunciation(said, exp(costs[best[0]] - costs[said])) for said in best)
        return found

    def reason(self, word: str) -> str:
        """Why a word got no guess."""
        if len(word) > LONGEST_WORD:
            return f"it has more than {LONGEST_WORD} letters"
        for character in word_key(word):
            if not self._numbered(character):
                return f"the G2P model has never seen {character!r}"
        return "the G2P model takes all of its letters to be silent"

    def transducer(self) -> Any:
        """The n-gram model as a pynini transducer from letters to phones, with its symbol tables."""
        pynini = import_pynini("exporting a transducer")
        model, tables = self._ngrams, self.parts.tables
        letters, phones = pynini.SymbolTable("letters"), pynini.SymbolTable("phones")
        phones.add_symbol("<eps>")
        for letter in ("<eps>", *self._letters):
            letters.add_symbol(letter)
        runs = [
            [phones.add_symbol(f"{phone}{'' if s is None else s}") for phone, s in run] or [0] for run in self._runs
        ]
        labels = [(letter, runs[run]) for letter, run in np.column_stack(tables[:2]).tolist()]
        fst = pynini.Fst()
        fst.add_states(len(model.arc_counts))
        fst.set_start(model.start)
        for state in np.flatnonzero(np.isfinite(model.final_costs)).tolist():
            fst.set_final(state, float(model.final_costs[state]))
        sources = np.repeat(np.arange(len(model.arc_counts)), model.arc_counts)
        arcs = zip(*(column.tolist() for column in (sources, model.tokens, model.costs, model.targets)), strict=True)
        for state, token, cost, target in arcs:
            letter, (first, *rest) = labels[token]
            for phone in reversed(rest):
                fst.add_arc(state, pynini.Arc(0, phone, 0, state := fst.add_state()))
            fst.add_arc(state, pynini.Arc(letter, first, cost, target))
        # The model reads words from their ends.
        return pynini.reverse(fst).arcsort("ilabel").set_input_symbols(letters).set_output_symbols(phones)

    def _numbered(self, word: str) -> list[int]:
        numbers = [self._letters.get(letter, 0) for letter in letters_of(word)] if len(word) <= LONGEST_WORD else []
        return numbers if all(numbers) else []

    @_one_thread
    def _candidates(self, words: Sequence[list[int]], count: int) -> list[dict[Run, float]]:
        """For each word, the cost of every pronunciation that the search finds."""
        length = max(map(len, words))
        letters = np.array([word + [0] * (length - len(word)) for word in words]).T
        context, tagged = network.read(self._weights, letters) if self._weights else (None, None)
        slack = log(count)
        options = self._options(letters, tagged, _TAGGER_BEAM + slack)
        paths = search.best_paths(self._ngrams, options, _WIDTH + 2 * count, _BEAM + slack)
        runs, costs = self._token_runs[paths.tokens], paths.costs * (1 - self.parts.header.network_share)
        if context is not None:
            rivals = np.flatnonzero(np.bincount(paths.words)[paths.words] > 1)
            costs[rivals] += self._decoder_costs(context, len(words), paths.words[rivals], runs[rivals])
        if self.parts.header.one_main_stress:
            costs += _ODD_STRESS * (self._stresses[runs].sum(axis=1) != 1)
        found: list[dict[Run, float]] = [{} for _ in words]
        for word, path, cost in zip(paths.words.tolist(), runs.tolist(), costs.tolist(), strict=True):
            if said := tuple(chain.from_iterable(map(self._runs.__getitem__, path))):
                # Paths that share out the same phones differently add up.
                found[word][said] = -np.logaddexp(-found[word][said], -cost) if said in found[word] else cost
        return found

    def _options(self, letters: np.ndarray, tagged: np.ndarray | None, beam: float) -> search.Options:
        places, tokens = search.spread(self._first_tokens[letters.ravel()], self._token_counts[letters.ravel()])
        costs = np.zeros(len(tokens), np.float32)
        if tagged is not None:
            costs = tagged[places, np.minimum(self._token_runs[tokens], tagged.shape[1] - 1)]
            kept = search.within(beam, places, costs)
            places, tokens, costs = places[kept], tokens[kept], costs[kept] * _TAGGER_WEIGHT
        return search.Options(np.bincount(places, minlength=letters.size).reshape(letters.shape), tokens, costs)

    def _decoder_costs(self, context: np.ndarray, count: int, words: np.ndarray, runs: np.ndarray) -> np.ndarray:
        if not len(words):
            return np.zeros(0)
        path, place = runs.nonzero()
        cues = network.history(self._weights, runs, self._stresses)[path, place]
        costs = network.costs(self._weights, context, place * count + words[path], cues, runs[path, place])
        return np.bincount(path, costs) * self.parts.header.network_share


def _pronunciation(said: Run, probability: float) -> Pronunciation:
    phones, stress = zip(*said, strict=True)
    return Pronunciation(phones, stress if any(s is not None for s in stress) else (), probability, GUESSED)
