"""The pairing, the n-gram model and the network, each against a slow, plain way of getting the same answer."""

from itertools import product

import numpy as np
import pytest

from lexicon.g2p import graphones, ranker


@pytest.mark.parametrize(("letters", "phones"), [(1, 1), (1, 2), (3, 2), (4, 5), (5, 1)])
def test_the_recursions_equal_a_sum_over_every_pairing(letters, phones):
    weights = np.random.default_rng(letters).random((letters, 3, phones + 1, 1))
    expected, totals = np.zeros_like(weights), {}
    for lengths in product(range(3), repeat=letters):
        if sum(lengths) == phones:
            cells = (range(letters), lengths, np.cumsum(lengths) - lengths, 0)
            totals[lengths] = weights[cells].prod()
            expected[cells] += totals[lengths]
    assert graphones._posteriors(weights) == pytest.approx(expected / sum(totals.values()))
    assert tuple(graphones._best_lengths(weights)[:, 0]) == max(totals, key=totals.get)


def test_silent_letters_and_double_phones_are_found():
    words = {"ax": "a k s", "axe": "a k s", "at": "a t", "ate": "a t", "tax": "t a k s", "xat": "k s a t", "x": "e k s"}
    found = graphones.run_lengths([(word, phones.split()) for word, phones in words.items()])
    assert found == [[1, 2], [1, 2, 0], [1, 1], [1, 1, 0], [1, 1, 2], [2, 1, 1], None]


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
