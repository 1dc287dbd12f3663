"""A beam search through the joint n-gram model, for many words at once."""

from typing import NamedTuple

import numpy as np

from lexicon.ngrams import END, Automaton


class Options(NamedTuple):
    """The tokens that letters may take, in order of place and then word."""

    counts: np.ndarray  # [place, word]; 0 past a word's end
    tokens: np.ndarray
    hints: np.ndarray  # costs that steer the search, beside the n-gram model's


class Paths(NamedTuple):
    """In order of word."""

    words: np.ndarray
    tokens: np.ndarray  # [path, place]
    costs: np.ndarray  # without the hints


def spread(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For ranges of numbers, given by their starts and lengths: which range each member is in, and the member."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - counts.cumsum() + counts)[owners]


def best_paths(model: Automaton, options: Options, width: int, beam: float) -> Paths:
    """Up to `width` paths for each word, within `beam` of its best. Words are read from their ends."""
    length, count = options.counts.shape
    firsts = options.counts.cumsum().reshape(length, count) - options.counts
    lengths = (options.counts > 0).sum(axis=0)
    words, states, costs, hints = np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0)
    tokens = np.zeros((0, length), np.int32)
    for place in reversed(range(length)):
        if len(new := np.flatnonzero(lengths == place + 1)):
            words, states = np.append(words, new), np.append(states, np.full(len(new), model.start))
            costs, hints = np.append(costs, np.zeros(len(new))), np.append(hints, np.zeros(len(new)))
            tokens = np.vstack([tokens, np.zeros((len(new), length), np.int32)])
        parents, taken = spread(firsts[place, words], options.counts[place, words])
        steps, states = model.step(states[parents], options.tokens[taken])
        if place == 0:
            steps += model.step(states, np.full(len(states), END))[0]
        words, costs, hints = words[parents], costs[parents] + steps, hints[parents] + options.hints[taken]
        kept = _prune(words, costs + hints, width, beam)
        words, states, costs, hints, tokens = words[kept], states[kept], costs[kept], hints[kept], tokens[parents[kept]]
        tokens[:, place] = options.tokens[taken[kept]]
    return Paths(words, tokens, costs)


def within(beam: float, groups: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The numbers of the costs that are less than `beam` above their group's least."""
    best = np.full(groups.max(initial=0) + 1, np.inf, costs.dtype)
    np.minimum.at(best, groups, costs)
    return np.flatnonzero(costs < best[groups] + beam)


def _prune(words: np.ndarray, costs: np.ndarray, width: int, beam: float) -> np.ndarray:
    near = within(beam, words, costs)
    near = near[np.lexsort((costs[near], words[near]))]
    return near[np.arange(len(near)) - words[near].searchsorted(words[near]) < width]
