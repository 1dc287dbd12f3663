"""The pairing, the n-gram model and the network, each against a slow, plain way of getting the same answer."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon.g2p import ngrams, pairing, ranker


@pytest.mark.parametrize(("letters", "phones"), [(1, 1), (1, 2), (3, 2), (4, 5), (5, 1)])
def test_the_recursions_equal_a_sum_over_every_pairing(letters, phones):
    weights = np.random.default_rng(letters).random((letters, 3, phones + 1, 1))
    expected, totals = np.zeros_like(weights), {}
    for lengths in product(range(3), repeat=letters):
        if sum(lengths) == phones:
            cells = (range(letters), lengths, np.cumsum(lengths) - lengths, 0)
            totals[lengths] = weights[cells].prod()
            expected[cells] += totals[lengths]
    assert pairing._posteriors(weights) == pytest.approx(expected / sum(totals.values()))
    assert tuple(pairing._best_lengths(weights)[:, 0]) == max(totals, key=totals.get)


def test_silent_letters_and_double_phones_are_found():
    words = {"ax": "a k s", "axe": "a k s", "at": "a t", "ate": "a t", "tax": "t a k s", "xat": "k s a t", "x": "e k s"}
    found = pairing.run_lengths([(word, phones.split()) for word, phones in words.items()])
    assert found == [[1, 2], [1, 2, 0], [1, 1], [1, 1, 0], [1, 1, 2], [2, 1, 1], None]


def next_probability(model, state, token):
    arcs = {t: (c, to) for s, t, c, to in zip(*model[1:5], strict=True) if s == state}
    if token == ngrams.END and np.isfinite(model.final_costs[state]):
        return np.exp(-model.final_costs[state]), None
    if token != ngrams.END and token in arcs:
        return np.exp(-arcs[token][0]), arcs[token][1]
    probability, following = next_probability(model, arcs[ngrams.END][1], token)
    return np.exp(-arcs[ngrams.END][0]) * probability, following


def joined(sequences):
    return np.array([token for sequence in sequences for token in (ngrams.END, *sequence, ngrams.END)])


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=5), min_size=1, max_size=8), st.sampled_from([0, 0.5]))
def test_every_state_has_a_distribution(sequences, least_gain):
    tokens = joined(sequences)
    model = ngrams.estimate(tokens, 4, least_gain)
    for state in range(len(model.final_costs)):
        assert sum(next_probability(model, state, token)[0] for token in set(tokens)) == pytest.approx(1)


def test_bigrams_follow_the_kneser_ney_formula(monkeypatch):
    monkeypatch.setattr(ngrams, "_discounts", lambda counts: np.array([0, 0.75, 0.75, 0.75]))
    sequences = [[1, 2, 3], [1, 2], [2, 2, 1], [3]]
    pairs = Counter(pair for s in sequences for pair in zip([0, *s], [*s, 0], strict=True))
    model = ngrams.estimate(joined(sequences), 2, 0)
    for first, second in product(range(4), repeat=2):
        after = [count for (a, _), count in pairs.items() if a == first]
        novelty = sum(b == second for _, b in pairs) / len(pairs)
        expected = (max(pairs[first, second] - 0.75, 0) + 0.75 * len(after) * novelty) / sum(after)
        state = next_probability(model, model.start, first)[1] if first else model.start
        assert next_probability(model, state, second)[0] == pytest.approx(expected)


def test_the_networks_slopes_equal_finite_differences():
    random = np.random.default_rng(0)
    network = ranker.Ranker(*(random.normal(0, 0.1, shape) for shape in ranker._shapes(4)))
    runs = random.integers(1, 5, (3, 6))
    readings = ranker.Readings(random.integers(1, 9, (3, 6)), runs, runs == 2)
    before = ranker.costs(network, readings).sum() / runs.size
    for weights, slope in zip(network, ranker._slopes(network, *ranker._examples(readings)), strict=True):
        step = random.normal(0, 1e-7, weights.shape)
        weights += step
        assert ranker.costs(network, readings).sum() / runs.size - before == pytest.approx(
            (slope * step).sum(), rel=0.01
        )
        weights -= step


def test_readings_that_share_their_letters_cost_what_each_costs_alone():
    random = np.random.default_rng(0)
    network = ranker.Ranker(*(random.normal(0, 0.1, shape) for shape in ranker._shapes(4)))
    letters, runs = random.integers(1, 9, (1, 9)), np.tile(random.integers(1, 5, 9), (4, 1))
    runs[[1, 2, 3], [0, 4, 8]] = runs[0, [0, 4, 8]] % 4 + 1
    alone = [ranker.costs(network, ranker.Readings(letters, row, row == 2))[0] for row in runs[:, None]]
    assert len(set(alone)) == 4
    assert ranker.costs(network, ranker.Readings(letters, runs, runs == 2)) == pytest.approx(alone)
