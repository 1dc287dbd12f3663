from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexicon import ngrams

SEQUENCES = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=5), min_size=1, max_size=8)


def step(model, state, token):
    (cost,), (following,) = model.step(np.array([state]), np.array([token]))
    return np.exp(-cost), following


@given(SEQUENCES, st.integers(1, 4), st.sampled_from([0, 0.5]))
def test_every_state_has_a_distribution(sequences, order, least_gain):
    model = ngrams.automaton(ngrams.estimate(sequences, order, least_gain=least_gain))
    for state in range(len(model.final_costs)):
        costs, _ = model.step(np.full(5, state), np.arange(5))
        assert np.exp(-costs).sum() == pytest.approx(1, rel=1e-5) and costs[4] == np.inf


def test_bigrams_follow_the_kneser_ney_formula(monkeypatch):
    monkeypatch.setattr(ngrams, "_discounts", lambda *_: np.array([0, 0.75, 0.75, 0.75]))
    sequences = [[1, 2, 3], [1, 2], [2, 2, 1], [3]]
    pairs = Counter(pair for s in sequences for pair in zip([0, *s], [*s, 0], strict=True))
    model = ngrams.automaton(ngrams.estimate(sequences, 2))
    for first, second in product(range(4), repeat=2):
        after = [count for (a, _), count in pairs.items() if a == first]
        novelty = sum(b == second for _, b in pairs) / len(pairs)
        expected = (max(pairs[first, second] - 0.75, 0) + 0.75 * len(after) * novelty) / sum(after)
        state = step(model, model.start, first)[1] if first else model.start
        assert step(model, state, second)[0] == pytest.approx(expected)
