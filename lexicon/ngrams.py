"""Backed-off n-gram models of any numbered symbols, such as words or pairs of letters and phones.

Costs are negative natural logarithms.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

END = 0  # the token before and after every sequence; the others are numbered from 1


class Ngrams(NamedTuple):
    """What an ARPA file holds. N-grams are in order of length, prefix and last token; number 0 is the empty one.

    The unigram END stands for the end as a token, and for the start as a prefix.
    """

    prefix: np.ndarray  # the number of the n-gram without its last token
    suffix: np.ndarray  # without its first
    token: np.ndarray  # its last token
    cost: np.ndarray  # of that token after the prefix
    back_off: np.ndarray  # the cost of forgetting the n-gram's first token, when it is the history
    levels: list[slice]  # the n-grams of each length


@dataclass(frozen=True)
class Automaton:
    """A state is a history, and state 0 is none. Arcs are in order of state, then token."""

    start: int
    arc_counts: np.ndarray  # for each state
    final_costs: np.ndarray  # infinite where a sequence ends only by backing off
    tokens: np.ndarray  # for each arc; END stands for the one that backs off, which every state but 0 has
    costs: np.ndarray
    targets: np.ndarray

    def step(self, states: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cost of each token in its state, and the state that follows. END ends; an unknown token is infinite."""
        costs, following = np.zeros(len(states), np.float32), np.zeros(len(states), np.int64)
        waiting, states = np.arange(len(states)), states.astype(np.int64)
        while len(waiting):
            keys = states << 32 | tokens
            arcs = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
            cost = np.where(self._keys[arcs] == keys, self.costs[arcs], np.inf)
            cost = np.where(tokens == END, self.final_costs[states], cost)
            missing = np.isinf(cost) & (states > 0)
            arcs[missing] = self._first_arcs[states[missing]]
            costs[waiting] += np.where(missing, self.costs[arcs], cost)
            following[waiting] = self.targets[arcs]
            waiting, tokens = waiting[missing], tokens[missing]
            states = following[waiting]
        return costs, following

    @cached_property
    def _keys(self) -> np.ndarray:
        keys = np.repeat(np.arange(0, len(self.arc_counts) << 32, 1 << 32), self.arc_counts)
        keys |= self.tokens
        return keys

    @cached_property
    def _first_arcs(self) -> np.ndarray:
        return np.cumsum(self.arc_counts, dtype=np.int64) - self.arc_counts


class _Grams(NamedTuple):
    prefix: np.ndarray
    suffix: np.ndarray
    token: np.ndarray
    times: np.ndarray
    levels: list[slice]


def estimate(
    sequences: Iterable[Iterable[int]], order: int, *, least_gain: float = 0, caution: Sequence[float] = (1, 1, 1)
) -> Ngrams:
    """An interpolated, modified Kneser-Ney model.

    An n-gram is left out if the data's log likelihood gains less than `least_gain` by it. `caution` multiplies the
    discounts of n-grams that are seen once, twice and more often.
    """
    grams = _count(np.fromiter((t for sequence in sequences for t in (END, *sequence, END)), np.int64), order)
    probability = _smooth(grams, caution)
    kept = _worth_keeping(grams, probability, least_gain)
    numbers = np.append(0, np.cumsum(kept))
    prefix, suffix, probability = numbers[grams.prefix[kept]], numbers[grams.suffix[kept]], probability[kept]
    left, left_below = (1 - np.bincount(prefix[1:], p[1:], len(prefix)) for p in (probability, probability[suffix]))
    back_off = -np.log(np.maximum(left, 1e-9) / np.maximum(left_below, 1e-9))
    levels = [slice(int(numbers[level.start]), int(numbers[level.stop])) for level in grams.levels]
    return Ngrams(prefix, suffix, grams.token[kept], -np.log(probability), back_off, levels)


def automaton(model: Ngrams) -> Automaton:
    is_history = (np.bincount(model.prefix) > 0, model.back_off != 0)
    histories = np.union1d(*map(np.flatnonzero, is_history))  # others' files give weights where nothing follows, too
    state = np.full(len(model.prefix), -1)
    state[histories] = np.arange(len(histories))
    sources = state[model.prefix[1:]]
    for level in model.levels:  # an n-gram that nothing follows leads to its longest suffix that is a state
        own, shorter = state[level], state[model.suffix[level]]
        state[level] = np.where(own < 0, shorter, own)
    ends = model.token[1:] == END
    final_costs = np.full(len(histories), np.inf)
    final_costs[sources[ends]] = model.cost[1:][ends]
    arcs, longer = 1 + np.flatnonzero(~ends), histories[1:]
    sources = np.concatenate([state[longer], sources[~ends]])
    columns = [
        np.concatenate([np.full(len(longer), END), model.token[arcs]]),
        np.concatenate([model.back_off[longer], model.cost[arcs]]),
        state[np.concatenate([model.suffix[longer], arcs])],
    ]
    by_state = np.argsort(sources, kind="stable")
    arc_counts = np.bincount(sources, minlength=len(histories))
    return Automaton(int(state[1 + END]), arc_counts, final_costs, *(column[by_state] for column in columns))


def _count(tokens: np.ndarray, order: int) -> _Grams:
    opens = (tokens == END) & (np.cumsum(tokens == END) % 2 == 1)
    vocabulary = int(tokens.max()) + 1
    places = np.arange(len(tokens))  # where the n-grams of the current length end
    previous = numbers = np.zeros(len(tokens), np.int64)
    columns, total = [np.zeros((4, 1), np.int64)], 1
    levels: list[slice] = []
    while len(levels) < order and len(places):
        keys = previous[places - 1] * vocabulary + tokens[places]
        distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        suffixes = np.zeros_like(distinct)
        suffixes[inverse] = previous[places]
        columns.append(np.stack([distinct // vocabulary, suffixes, distinct % vocabulary, counts]))
        levels.append(slice(total, total + len(distinct)))
        numbers = np.zeros_like(previous)
        numbers[places] = total + inverse
        places = places[~opens[places] & (numbers[places - 1] > 0)]
        previous, total = numbers, total + len(distinct)
    prefix, suffix, token, count = np.concatenate(columns, axis=1)
    return _Grams(prefix, suffix, token, count, levels)


def _discounts(counts: np.ndarray, caution: Sequence[float]) -> np.ndarray:
    """Chen and Goodman's, for counts of 0, 1, 2 and more, held within bounds for the sake of tiny data."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1.0
    times = np.arange(1, 4)
    estimates = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.append(0, np.clip(estimates * caution, 0.3 * times, 0.98 * times))


def _smooth(grams: _Grams, caution: Sequence[float]) -> np.ndarray:
    """The probability of each n-gram's last token after the rest."""
    size = len(grams.times)
    contexts = np.bincount(grams.suffix, minlength=size)
    counts = np.where(contexts > 0, contexts, grams.times)
    probability = np.zeros(size)
    probability[0] = 1 / (grams.levels[0].stop - 1)
    for level in grams.levels:
        prefix, count = grams.prefix[level], counts[level]
        discount = _discounts(count, caution)[np.minimum(count, 3)]
        total = np.bincount(prefix, count)[prefix]
        spare = np.bincount(prefix, discount)[prefix]
        lower = probability[grams.suffix[level]]
        probability[level] = (count - discount + spare * lower) / total
    return probability


def _worth_keeping(grams: _Grams, probability: np.ndarray, least_gain: float) -> np.ndarray:
    """An n-gram's gain is what the likelihood of the data would lose without it."""
    gain = grams.times * np.log(probability / probability[grams.suffix])
    kept = np.abs(gain) >= least_gain
    kept[: grams.levels[0].stop] = True
    for level in reversed(grams.levels):
        wanted = kept[level]
        prefixes, suffixes = grams.prefix[level][wanted], grams.suffix[level][wanted]
        kept[prefixes] = kept[suffixes] = True
    return kept
