"""A pruned, interpolated Kneser-Ney model of token sequences, as a back-off automaton."""

from typing import NamedTuple

import numpy as np

END = 0  # the token before and after every sequence

_CAUTION = np.array([1.1, 1.15, 1.15])  # held-out words are guessed better with more discount than the formula gives


class Automaton(NamedTuple):
    """State 0 has no history. Arcs are in order of state, then token. Costs are negative natural logarithms."""

    start: int
    sources: np.ndarray  # for each arc
    tokens: np.ndarray  # END stands for the arc that backs off
    costs: np.ndarray
    targets: np.ndarray
    final_costs: np.ndarray  # for each state; infinite where a sequence ends only by backing off


class _Grams(NamedTuple):
    """All n-grams, shortest first. Number 0 is the empty one."""

    prefix: np.ndarray  # the n-gram without its last token
    suffix: np.ndarray  # without its first
    token: np.ndarray  # its last token
    times: np.ndarray
    levels: list[slice]  # the n-grams of each length


def estimate(tokens: np.ndarray, order: int, least_gain: float) -> Automaton:
    """`tokens` is every sequence, each with END on both sides. N-grams that gain too little are left out."""
    grams = _count(tokens, order)
    probability = _smooth(grams)
    kept = _worth_keeping(grams, probability, least_gain)
    return _automaton(grams, probability, kept)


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


def _discounts(counts: np.ndarray) -> np.ndarray:
    """Chen and Goodman's, for counts of 0, 1, 2 and more, held within bounds for the sake of tiny dictionaries."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1.0
    times = np.arange(1, 4)
    estimates = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.append(0, np.clip(estimates * _CAUTION, 0.3 * times, 0.98 * times))


def _smooth(grams: _Grams) -> np.ndarray:
    """The probability of each n-gram's last token after the rest."""
    size = len(grams.times)
    contexts = np.bincount(grams.suffix, minlength=size)
    counts = np.where(contexts > 0, contexts, grams.times)
    probability = np.zeros(size)
    probability[0] = 1 / (grams.levels[0].stop - 1)
    for level in grams.levels:
        prefix, count = grams.prefix[level], counts[level]
        discount = _discounts(count)[np.minimum(count, 3)]
        total = np.bincount(prefix, count)[prefix]
        spare = np.bincount(prefix, discount)[prefix]
        probability[level] = (count - discount + spare * probability[grams.suffix[level]]) / total
    return probability


def _worth_keeping(grams: _Grams, probability: np.ndarray, least_gain: float) -> np.ndarray:
    """An n-gram's gain is what the likelihood of the data would lose without it."""
    gain = grams.times * np.log(probability / probability[grams.suffix])
    kept = np.abs(gain) >= least_gain
    kept[: grams.levels[0].stop] = True
    for level in reversed(grams.levels):
        kept[grams.prefix[level][kept[level]]] = kept[grams.suffix[level][kept[level]]] = True
    return kept


def _automaton(grams: _Grams, probability: np.ndarray, kept: np.ndarray) -> Automaton:
    arcs = np.flatnonzero(kept)[1:]
    histories, sources = np.unique(grams.prefix[arcs], return_inverse=True)
    state = np.full(len(kept), -1)
    state[histories] = np.arange(len(histories))
    for level in grams.levels:  # an n-gram that nothing follows leads to its longest suffix that is a state
        state[level] = np.where(state[level] < 0, state[grams.suffix[level]], state[level])
    left, left_below = (1 - np.bincount(sources, probability[n]) for n in (arcs, grams.suffix[arcs]))
    back_off = -np.log(np.maximum(left, 1e-9) / np.maximum(left_below, 1e-9))[1:]
    costs, ends = -np.log(probability[arcs]), grams.token[arcs] == END
    final_costs = np.full(len(histories), np.inf)
    final_costs[sources[ends]] = costs[ends]
    columns = [
        np.concatenate([np.arange(1, len(histories)), sources[~ends]]),
        np.concatenate([np.full(len(back_off), END), grams.token[arcs[~ends]]]),
        np.concatenate([back_off, costs[~ends]]),
        state[np.concatenate([grams.suffix[histories[1:]], arcs[~ends]])],
    ]
    by_state = np.argsort(columns[0], kind="stable")
    sources, tokens, costs, targets = (column[by_state] for column in columns)
    return Automaton(int(state[1 + END]), sources, tokens, costs, targets, final_costs)
