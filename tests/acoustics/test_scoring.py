"""The network's scores against a frame-by-frame computation, and against those of a stored model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from align.acoustics.model_file import load_model, save_model
from align.acoustics.network import Network
from align.acoustics.scoring import Scorer
from phonesets.errors import UsageError

FIRST_VERSION = Path(__file__).with_name("version-1.model")
UNITS, STATES, CHANNELS = 6, 3, 32


def random_model():
    random = np.random.default_rng(1)
    shapes = [(5 * CHANNELS, UNITS), (4, 3, UNITS), (4, UNITS, UNITS), (5, UNITS), (UNITS, STATES), (STATES,)]
    network = Network(*(random.normal(0, 0.3, shape).astype(np.float32) for shape in shapes))
    return replace(load_model(FIRST_VERSION), network=network)


def log_likelihoods(scores):
    return scores.relative[:, :-1] + scores.best[:, None]


def one_frame(network, bank, frame):
    def units(time, layer):
        if layer == 0:
            seen = [bank[np.clip(time + lag, 0, len(bank) - 1)] for lag in range(-2, 3)]
            return np.maximum(np.concatenate(seen) @ network.first + network.biases[0], 0)
        near = np.array([units(time + side * 2 ** (layer - 1), layer - 1) for side in (-1, 0, 1)])
        mixed = (near * network.taps[layer - 1]).sum(axis=0) @ network.mixers[layer - 1] + network.biases[layer]
        return near[1] + np.maximum(mixed, 0)

    return units(frame, len(network.taps)) @ network.last + network.last_bias


def test_utterances_scored_together_get_the_scores_of_each_frame_alone():
    model, random = random_model(), np.random.default_rng(0)
    banks = [random.normal(size=(frames, CHANNELS)).astype(np.float32) for frames in (1, 37, 1000, 8)]
    for bank, scores in zip(banks, Scorer(model)(banks), strict=True):
        frames = [*range(0, len(bank), 7), len(bank) - 1]
        expected = [one_frame(model.network, bank, frame) for frame in frames]
        assert log_likelihoods(scores)[frames] == pytest.approx(np.array(expected), abs=1e-3)


def test_a_networks_states_can_be_reordered_and_copied():
    model, bank = random_model(), np.random.default_rng(0).normal(size=(9, CHANNELS)).astype(np.float32)
    [before], [after] = (
        Scorer(replace(model, network=own))([bank]) for own in (model.network, model.network.scoring([2, 0, 0, 1]))
    )
    assert log_likelihoods(after) == pytest.approx(log_likelihoods(before)[:, [2, 0, 0, 1]], abs=1e-5)


def test_a_model_of_the_first_version_opens_whole_and_scores_as_it_did():
    model = load_model(FIRST_VERSION)
    assert (list(model.hmms), model.offsets, model.reductions) == (
        ["sil", "aa"],
        {"vowel pause": -0.02},
        {"final stop": 0.5},
    )
    [scores] = Scorer(model)([np.sin(np.arange(41 * CHANNELS, dtype=np.float32)).reshape(41, CHANNELS)])
    recorded = [[-0.3745, 1.5259, -1.4794], [0.5854, 0.0216, -1.2997], [0.4637, -0.319, -1.7318]]
    assert log_likelihoods(scores)[[0, 20, 40]] == pytest.approx(np.array(recorded), abs=1e-3)


@pytest.mark.parametrize("name", Network._fields)
def test_a_network_whose_arrays_do_not_belong_together_is_refused(name, tmp_path):
    model = random_model()
    damaged = model.network._replace(**{name: getattr(model.network, name)[1:]})
    save_model(replace(model, network=damaged), tmp_path / "damaged.model")
    with pytest.raises(UsageError, match="damaged one"):
        load_model(tmp_path / "damaged.model")
