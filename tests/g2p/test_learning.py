"""The graphones, the network and the search, each against a slow, plain way of getting the same answer."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from lexicon import ngrams
from lexicon.g2p import graphones, network, search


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


def random_weights(runs=5):
    random = np.random.default_rng(0)
    return {name: random.normal(0, 0.5, shape).astype("f4") for name, shape in network.shapes(9, runs, 4, 2, 2).items()}


def test_the_encoder_equals_a_plain_lstm_on_each_word_of_a_row():
    weights, words = random_weights(), [[1, 5, 2], [8], [3, 3, 7, 4]]

    def lstm(name, inputs):
        output = cell = np.zeros(4)
        for x in inputs:
            gates = x @ weights[f"{name}_input"] + output @ weights[f"{name}_recurrent"] + weights[f"{name}_bias"]
            cell = expit(gates[4:8]) * cell + expit(gates[:4]) * np.tanh(gates[12:])
            yield (output := expit(gates[8:12]) * np.tanh(cell))

    def layer(n, inputs):
        return np.hstack([[*lstm(f"forward{n}", inputs)], [*lstm(f"backward{n}", inputs[::-1])][::-1]])

    def normal(x):
        return x / np.sqrt((x**2).mean(axis=1, keepdims=True) + 1e-5)

    firsts = [normal(layer(0, weights["letters"][word])) for word in words]
    expected = np.vstack([normal(first + layer(1, first)) for first in firsts])
    row, continues = np.concatenate(words)[:, None], np.array([[0, 1, 1, 0, 0, 1, 1, 1]], "f4").T
    assert network.encode(weights, row, continues) == pytest.approx(expected, abs=1e-5)


def test_the_decoder_shares_a_probability_of_one_among_all_readings():
    weights, runs = random_weights(runs=3), np.array([*product(range(3), repeat=4)])
    context, _ = network.read(weights, np.array([[1, 5, 2, 2]]).T)
    cues = network.history(weights, runs, np.array([0, 1, 0])).reshape(runs.size, -1)
    costs = network.costs(weights, context, np.tile(np.arange(4), len(runs)), cues, runs.ravel())
    assert np.exp(-costs.reshape(runs.shape).sum(axis=1)).sum() == pytest.approx(1, rel=1e-5)


def test_the_search_finds_the_cheapest_of_all_paths():
    random = np.random.default_rng(0)
    model = ngrams.automaton(ngrams.estimate(random.integers(1, 4, (40, 4)).tolist(), 3))
    counts, extra = np.array([[3, 3], [3, 3], [0, 3]]), random.random((5, 3), "f4")
    paths = search.best_paths(model, search.Options(counts, np.tile([1, 2, 3], 5), extra.ravel()), 27, np.inf)

    def cost(path, rows):
        state, total = np.array([model.start]), extra[rows, np.array(path) - 1].sum()
        for token in (*path[::-1], ngrams.END):
            step, state = model.step(state, np.array([token]))
            total += step[0]
        return total

    for word, rows in enumerate([[0, 2], [1, 3, 4]]):
        expected = sorted((cost(path, rows), list(path)) for path in product([1, 2, 3], repeat=len(rows)))
        assert paths.tokens[paths.words == word, : len(rows)].tolist() == [path for _, path in expected]
        assert paths.costs[paths.words == word] == pytest.approx(
            [total - extra[rows, np.array(path) - 1].sum() for total, path in expected], rel=1e-5
        )
