"""The band against the search of every state, which is itself tested against brute force."""

import numpy as np
import pytest

from align.acoustics.hmm import Hmm
from align.arrays import NEVER
from align.search.band import STATES, band_paths
from align.search.graph import Chain, Graph, Topology
from align.search.viterbi import best_paths

PHONES = 12
PLAIN = ((0.6, 0.4, 0, 0), (0, 0.6, 0.4, 0), (0, 0, 0.6, 0.4))
BRANCHING = ((0.4, 0.3, 0.3, 0), (0, 0.6, 0.4, 0), (0.2, 0, 0.3, 0.5))  # which makes junctions out of order
TOPOLOGY = Topology([Hmm((3 * at, 3 * at + 1, 3 * at + 2), PLAIN if at else BRANCHING) for at in range(PHONES)])


def problem(random, words, *, unspoken=(), variants=3, open_end=False):
    """Scores that fit one reading of a script, among noise."""
    chains, spoken = [], []
    for at in range(words):
        own = [tuple(random.integers(1, PHONES, random.integers(2, 5)).tolist()) for _ in range(variants)]
        chains += [Chain(at, at, -1.0, (0,)), *(Chain(at, at + 1, -random.random(), phones) for phones in own)]
        if at not in unspoken:
            spoken += [0] * (random.random() < 0.2) + list(own[random.integers(variants)])
    start, end = np.full((2, words + 1), NEVER, np.float32)
    start[0] = end[0 if open_end else -1 :] = 0
    graph, _ = TOPOLOGY.graph(chains, start, end, np.full(words + 1, -20, np.float32), -60.0)
    columns = (3 * np.array(spoken)[:, None] + np.arange(3)).ravel()
    columns = np.repeat(columns, random.integers(1, 5, len(columns)))
    scores = random.uniform(-20, -5, (len(columns), 3 * PHONES)).astype(np.float32)
    scores[np.arange(len(columns)), columns] = random.uniform(-6, 0, len(columns))
    return scores, graph


def band_path(scores, graph):
    return band_paths([scores], graph, [0])[0]


def side_by_side(graphs):
    """One graph of separate parts, and where each part's states start."""
    states, junctions = (np.cumsum([0] + [len(own[field]) for own in graphs]).tolist() for field in (0, 7))
    moved = [
        own._replace(
            source=np.where(own.source < 0, own.source - junction, own.source + state),
            arc_state=own.arc_state + state,
            arc_junction=own.arc_junction + junction,
            skip=np.concatenate([[NEVER], own.skip[1:]], dtype=np.float32),
        )
        for own, state, junction in zip(graphs, states, junctions, strict=False)
    ]
    return Graph(*map(np.concatenate, list(zip(*moved, strict=True))[:-1]), graphs[0].skip_opening), states[:-1]


def assert_same(route, exact):
    assert route.score == pytest.approx(exact.score)
    assert route.states.tolist() == exact.states.tolist()
    assert route.entered.tolist() == exact.entered.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_the_best_path_through_graphs_many_times_its_size(seed):
    random = np.random.default_rng(seed)
    problems = [problem(random, words) for words in (1, 2, 7, 30, 100)]
    assert len(problems[-1][1].column) > 10 * STATES
    for (scores, graph), exact in zip(problems, best_paths(*zip(*problems, strict=True)), strict=True):
        assert_same(band_path(scores, graph), exact)


def test_parts_of_one_graph_are_searched_as_if_alone():
    random = np.random.default_rng(5)
    problems = [problem(random, 1), problem(random, 25), problem(random, 9, unspoken=[3, 4]), problem(random, 2)]
    scores, graphs = zip(*problems, strict=True)
    whole, firsts = side_by_side(graphs)
    routes = band_paths(scores, whole, firsts)
    assert routes[2] is None
    for at in (0, 1, 3):
        assert_same(
            routes[at]._replace(states=routes[at].states - firsts[at]), best_paths([scores[at]], [graphs[at]])[0]
        )


def test_the_audio_may_stop_before_an_open_graph_does():
    scores, graph = problem(np.random.default_rng(0), 60, unspoken=range(35, 60), open_end=True)
    assert_same(band_path(scores, graph), best_paths([scores], [graph])[0])


@pytest.mark.parametrize("unspoken", [range(3), [20, 21], [38, 39], range(10, 35), range(20, 40)])
def test_it_gives_no_path_where_words_are_skipped(unspoken):
    assert band_path(*problem(np.random.default_rng(1), 40, unspoken=unspoken)) is None


def test_it_gives_no_path_where_words_are_too_big_for_it():
    assert band_path(*problem(np.random.default_rng(2), 10, variants=30)) is None


def test_it_gives_no_path_where_there_is_none_or_the_job_is_too_big():
    scores, graph = problem(np.random.default_rng(3), 5)
    assert band_path(scores[:1], graph) is None
    assert band_path(np.tile(scores, (100, 1)), graph) is None
