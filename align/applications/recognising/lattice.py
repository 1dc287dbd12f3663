"""Decoding with a language model, in two passes that go through the audio together.

The first, over a lexical tree with unigram costs, gives a lattice of word ends. The second finds the best path through
the lattice under the whole language model.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from align.acoustics.model import Model
from align.applications.decoding.decoder import Decoder
from align.applications.decoding.loops import with_shared_starts
from align.applications.decoding.pronunciations import Ways
from align.arrays import NEVER, Floats
from align.forced.graph import Phones
from align.search.graph import Chain
from align.search.tree import WordEnds, make_tree, word_ends
from lexicon.ngrams import END, Automaton
from phonesets.pauses import is_pause

_PAUSE = -1  # a token that leaves the history as it is; END is a pause between sentences
_HISTORIES = 24  # kept at each frame
_BEAM = 10.0  # in the language model's log probability
_PATH = np.dtype(
    [("score", np.float32), ("state", np.int32), ("token", np.int32), ("before", np.int32), ("share", np.float16)]
)


class Token(NamedTuple):
    number: int  # in the language model
    start: float
    end: float
    confidence: float


class LatticeDecoder(Decoder[Token]):
    """`ways` has the pronunciations of the tokens that may be said. `scale` multiplies the language model's costs."""

    def __init__(self, model: Model, ngrams: Automaton, ways: Mapping[int, Ways], scale: float, penalty: float) -> None:
        super().__init__(model)
        self.ngrams, self.scale = ngrams, scale
        pauses = [(index,) for index, phone in enumerate(model.hmms) if is_pause(phone, among_words=True)]
        rows = [(token, phones, weight - penalty) for token, own in ways.items() for phones, weight in own.items()]
        rows += [(token, phones, 0.0) for token in (_PAUSE, END) for phones in pauses]
        self.tokens = np.array([token for token, _, _ in rows])
        self.unigrams = self._step(np.zeros(len(rows), int), self.tokens)[0]
        chains = [Chain(0, 0, 0.0, phones) for _, phones, _ in rows]
        graph = Phones.of(model).topology.graph(chains, *np.zeros((3, 1), np.float32))
        self.tree = make_tree(with_shared_starts(*graph)[0], np.float32([own for _, _, own in rows]) - self.unigrams)
        # Workers are sent this, so it is narrowed, and leaves behind what it has cached.
        self.ngrams = replace(ngrams, tokens=ngrams.tokens.astype(np.int32), targets=ngrams.targets.astype(np.int32))

    def follow(self, stretches: Iterable[Floats], duration: float) -> list[Token]:
        return self.best_path(word_ends(self.tree, stretches), duration)

    def best_path(self, lattice: Iterable[WordEnds], duration: float) -> list[Token]:
        """A path's score is kept relative to the first pass's best at its frame."""
        paths, time = np.zeros((1, _HISTORIES), _PATH), 0
        paths["score"], paths["state"] = NEVER, self.ngrams.start
        paths["score"][0, 0] = 0
        for ends in lattice:
            if time + len(ends.chain) >= len(paths):
                paths = np.concatenate([paths, np.zeros((len(paths) // 2 + len(ends.chain), _HISTORIES), _PATH)])
            for frame in zip(*ends, strict=True):
                self._extend(paths, time := time + 1, *map(np.asarray, frame))
        last = paths[time]
        closing = self._step(last["state"], np.where(last["token"] == END, _PAUSE, END))[0]
        at, found = time * _HISTORIES + int((last["score"] - closing).argmax()), []
        while at >= _HISTORIES:
            _, _, token, before, share = paths.flat[at].item()
            if token > END:
                start, end = (
                    min(round(own // _HISTORIES * self.model.features.step, 6), duration) for own in (before, at)
                )
                found.append(Token(token, start, end, share))
            at = before
        return found[::-1]

    def _extend(self, paths: np.ndarray, time: int, chains: np.ndarray, starts: np.ndarray, margins: Floats) -> None:
        """Fill in the best paths that end at `time`: one for each state of the language model."""
        row = paths[time]
        row["score"] = NEVER
        hopes = paths["score"][starts] + margins[:, None]
        ends, ranks = np.nonzero(hopes > max(hopes.max() - _BEAM * self.scale, NEVER / 2))
        if not len(ends):
            return
        tokens, before = self.tokens[chains[ends]], starts[ends] * _HISTORIES + ranks
        costs, states = self._step(paths["state"][starts[ends], ranks], tokens)
        scores = hopes[ends, ranks] + self.unigrams[chains[ends]] - costs
        order = np.argsort(-scores)[: 8 * _HISTORIES]
        _, firsts = np.unique(states[order], return_index=True)
        best = order[np.sort(firsts)[:_HISTORIES]]
        odds = np.exp((scores[order] - scores[order[0]]) / self.scale)
        shares = (tokens[best, None] == tokens[order]) @ odds / odds.sum()
        for field, values in zip(
            _PATH.names or (), (scores[best], states[best], tokens[best], before[best], shares), strict=True
        ):
            row[field][: len(best)] = values

    def _step(self, states: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each token's scaled cost, and the state after it."""
        costs, following = self.ngrams.step(states, tokens.clip(END))
        following[tokens == END] = self.ngrams.start
        paused = tokens == _PAUSE
        return np.where(paused, 0, costs * np.float32(self.scale)), np.where(paused, states, following)
