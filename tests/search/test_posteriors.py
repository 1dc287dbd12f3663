"""Entry times against a sum over every timing."""

from itertools import combinations

import numpy as np
import pytest

from align.search.posteriors import Path, entry_times

STAYS = np.log(np.float32([0.5, 0.6, 0.7, 0.8, 0.9]))


def random_path(random, frames, states):
    entered = np.isin(np.arange(frames), [0, *random.choice(np.arange(1, frames), states - 1, replace=False)])
    columns = random.integers(5, size=states).astype(np.int32)[np.cumsum(entered) - 1]
    return Path(random.uniform(-5, 0, (frames, 5)).astype(np.float32), columns, entered)


def brute_force(path, scale):
    frames, columns, best = len(path.columns), path.columns[path.entered], np.flatnonzero(path.entered)
    timings = np.array([(0, *later) for later in combinations(range(1, frames), len(best) - 1)])
    along = np.array([columns.repeat(np.diff(starts, append=frames)) for starts in timings])
    weights = np.exp((scale * path.scores[np.arange(frames), along] + STAYS[along]).sum(axis=1))
    mean = np.average(timings - best, axis=0, weights=weights)
    return mean, np.sqrt(np.average((timings - best - mean) ** 2, axis=0, weights=weights))


@pytest.mark.parametrize("seed", range(3))
def test_equals_brute_force_for_several_paths_at_once(seed):
    random = np.random.default_rng(seed)
    paths = [random_path(random, *size) for size in ((12, 5), (3, 3), (6, 1), (14, 7))]
    expected = np.concatenate([brute_force(path, 0.5) for path in paths], axis=1)
    np.testing.assert_allclose(entry_times(paths, STAYS, 0.5), expected, atol=2e-3)


@pytest.mark.parametrize("lengths", [[7] * 2000, [5, 10_000, 5]], ids=["many states", "one long state"])
def test_a_long_clear_path_keeps_its_times(lengths):
    columns = (np.arange(len(lengths), dtype=np.int32) % 5).repeat(lengths)
    scores = np.where(np.arange(5) == columns[:, None], 0, -30).astype(np.float32)
    found = entry_times([Path(scores, columns, np.diff(columns, prepend=-1) != 0)], STAYS, 1.0)
    assert len(found.mean) == len(lengths)
    assert np.abs(found).max() < 0.02
