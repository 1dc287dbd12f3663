"""The search against an enumeration of every path, made from the chains and HMMs and not from the compiled graph."""

import math

import numpy as np
import pytest

from align.acoustics.hmm import Hmm
from align.arrays import NEVER
from align.search.graph import Chain, Topology
from align.search.viterbi import best_paths

COLUMNS = 7
HMMS = [
    Hmm((0,), ((0.7, 0.3),)),
    Hmm((1, 2), ((0.5, 0.5, 0), (0, 0.2, 0.8))),
    Hmm((3,), ((0.1, 0.9),)),
    Hmm((4, 5, 6), ((0.4, 0.3, 0.3, 0), (0, 0.6, 0.4, 0), (0.2, 0, 0.3, 0.5))),  # a skip and a way back, as HTK's sil
    Hmm((2, 5), ((0.3, 0.3, 0.4), (0.2, 0.3, 0.5))),  # can be left early
]
TOPOLOGY = Topology(HMMS)


def random_problem(random, words, frames):
    def phones():
        return tuple(random.integers(1, len(HMMS), random.integers(1, 3)).tolist())

    chains = [Chain(at, at, -random.random(), (0,)) for at in range(words + 1)]  # optional silence
    chains += [
        Chain(at, at + 1, -random.random(), phones()) for at in range(words) for _ in range(random.integers(1, 4))
    ]
    start, end = np.full((2, words + 1), NEVER, np.float32)
    start[0] = end[-1] = 0
    skip = np.where(random.random(words + 1) < random.choice([0, 0.7, 1]), -random.random(words + 1), NEVER)
    scores = (-4 * random.random((frames, COLUMNS))).astype(np.float32)
    return scores, (chains, start, end, skip.astype(np.float32), -random.random())


def every_path(scores, chains, start, end, skip, opening):
    """Yield (score, ((chain, position, state), ...)) for each way through."""

    def from_junction(junction, score, path):
        reached = [(junction, score)]
        while junction + 1 < len(skip) and skip[junction + 1] > NEVER / 2:
            junction, score = junction + 1, score + skip[junction + 1]
            reached.append((junction, score + opening))
        for junction, score in reached:
            if len(path) == len(scores):
                if end[junction] > NEVER / 2:
                    yield score + end[junction], path
                continue
            for index, chain in enumerate(chains):
                if chain.origin == junction:
                    yield from emit(index, 0, 0, score + chain.weight, path)

    def emit(index, position, state, score, path):
        if len(path) == len(scores):
            return
        chain = chains[index]
        hmm = HMMS[chain.phones[position]]
        score, path = score + scores[len(path), hmm.columns[state]], (*path, (index, position, state))
        for following, probability in enumerate(hmm.transitions[state]):
            if not probability:
                continue
            if following < len(hmm.columns):
                yield from emit(index, position, following, score + math.log(probability), path)
            elif position + 1 < len(chain.phones):
                yield from emit(index, position + 1, 0, score + math.log(probability), path)
            else:
                yield from from_junction(chain.target, score + math.log(probability), path)

    return from_junction(0, start[0], ())


@pytest.mark.parametrize("seed", range(6))
def test_equals_brute_force_with_mixed_lengths_in_one_batch(seed):
    random = np.random.default_rng(seed)
    problems = [random_problem(random, random.integers(1, 5), random.integers(1, 7)) for _ in range(20)]
    built = [TOPOLOGY.graph(*recipe) for _, recipe in problems]
    routes = best_paths([scores for scores, _ in problems], [graph for graph, _ in built])
    assert any(routes)
    for (scores, recipe), (_, places), route in zip(problems, built, routes, strict=True):
        paths = list(every_path(scores, *recipe))
        if not paths:
            assert route is None
            continue
        best = max(score for score, _ in paths)
        assert route.score == pytest.approx(best, abs=1e-3)
        walked = tuple(zip(*(own[route.states].tolist() for own in (places.chain, places.position, places.state))))  # noqa: B905
        assert walked in [path for score, path in paths if score > best - 1e-3]


def test_skips_cross_blocks_and_paths_cross_chunks():
    words, spoken = 90, [0, 1, 40, 41, 89]
    chains = [Chain(at, at + 1, 0.0, (at,)) for at in range(words)]
    start, end = np.full((2, words + 1), NEVER, np.float32)
    start[0] = end[-1] = 0
    topology = Topology([Hmm((at,), ((0.5, 0.5),)) for at in range(words)])
    graph, places = topology.graph(chains, start, end, np.full(words + 1, -1, np.float32), -2.0)
    truth = np.repeat(spoken, 70)
    scores = np.where(np.arange(words) == truth[:, None], 0, -50).astype(np.float32)
    for route in best_paths([scores, scores], [graph, graph]):
        assert places.chain[route.states].tolist() == truth.tolist()
        assert route.score == pytest.approx(len(truth) * math.log(0.5) - (words - len(spoken)) - 2 * 2, abs=1e-2)


def test_a_result_does_not_depend_on_its_batch():
    random = np.random.default_rng(7)
    problems = [random_problem(random, random.integers(5, 30), random.integers(100, 400)) for _ in range(12)]
    scores, graphs = [own for own, _ in problems], [TOPOLOGY.graph(*recipe)[0] for _, recipe in problems]
    for own, graph, together in zip(scores, graphs, best_paths(scores, graphs), strict=True):
        [alone] = best_paths([own], [graph])
        assert alone.score == together.score
        assert alone.states.tolist() == together.states.tolist()
