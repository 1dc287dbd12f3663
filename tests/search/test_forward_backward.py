"""Forward-backward against a sum over every path, enumerated from the chains and HMMs."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from align.acoustics.hmm import Hmm
from align.arrays import NEVER
from align.search.forward_backward import expected_counts
from align.search.graph import Chain, Topology
from tests.search.test_viterbi import COLUMNS, HMMS, TOPOLOGY, every_path, random_problem


@pytest.mark.parametrize("seed", range(3))
def test_equals_brute_force_with_mixed_lengths_in_one_batch(seed):
    random = np.random.default_rng(seed)
    problems = [random_problem(random, random.integers(1, 5), random.integers(1, 6)) for _ in range(20)]
    built = [TOPOLOGY.graph(*recipe) for _, recipe in problems]
    found = expected_counts([scores for scores, _ in problems], [graph for graph, _ in built])
    assert any(found)
    for (scores, recipe), (_, places), counts in zip(problems, built, found, strict=True):
        paths, chains = list(every_path(scores, *recipe)), recipe[0]
        if not paths:
            assert counts is None
            continue
        total = np.logaddexp.reduce([score for score, _ in paths])
        occupancy, frames, stays = np.zeros((len(scores), COLUMNS)), Counter(), Counter()
        for score, path in paths:
            share = np.exp(score - total)
            for time, (chain, position, state) in enumerate(path):
                occupancy[time, HMMS[chains[chain].phones[position]].columns[state]] += share
                frames[chain, position, state] += share
            for place, following in pairwise(path):
                stays[place] += share * (place == following)
        assert counts.score == pytest.approx(total, abs=1e-4)
        np.testing.assert_allclose(counts.occupancy, occupancy, atol=1e-4)
        for place, expected in frames.items():
            own = (np.column_stack([places.chain, places.position, places.state]) == place).all(axis=1)
            assert (counts.stays + counts.entries)[own].sum() == pytest.approx(expected, abs=1e-4)
            if chains[place[0]].origin != chains[place[0]].target:  # round a loop, staying and coming back look alike
                assert counts.stays[own].sum() == pytest.approx(stays[place], abs=1e-4)


def test_a_long_path_equals_the_textbook_recursions():
    random, states, frames = np.random.default_rng(0), 60, 700
    topology = Topology([Hmm((at,), ((0.8, 0.2),)) for at in range(states)])
    start, end, skip = np.array([[0, NEVER], [NEVER, 0], [NEVER, NEVER]], np.float32)
    graph, _ = topology.graph([Chain(0, 1, 0.0, tuple(range(states)))], start, end, skip)
    scores = (-10 * random.random((frames, states))).astype(np.float32)

    def sweep(scores):
        table = np.full(scores.shape, -np.inf)
        table[0, 0] = scores[0, 0]
        for time in range(1, frames):
            before = table[time - 1]
            table[time] = np.logaddexp(before + np.log(0.8), np.r_[-np.inf, before[:-1]] + np.log(0.2)) + scores[time]
        return table

    forward, backward = sweep(scores), sweep(scores[::-1, ::-1])[::-1, ::-1] - scores
    [counts] = expected_counts([scores], [graph])
    assert counts.score == pytest.approx(forward[-1, -1] + np.log(0.2), abs=0.05)
    np.testing.assert_allclose(counts.occupancy, np.exp(forward + backward - forward[-1, -1]), atol=3e-3)
    np.testing.assert_allclose(counts.occupancy.sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(counts.entries, 1, atol=1e-4)
