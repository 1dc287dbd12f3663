"""The network's scores against a frame-by-frame computation, and against those of a stored model."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from align.acoustics import BUILT_IN, emissions, model_path
from align.acoustics.model_file import load_model, save_model
from align.acoustics.network import Architecture, Network
from align.acoustics.scoring import Scorer
from phonesets.errors import UsageError

FIRST_VERSION = Path(__file__).with_name("version-1.model")
STATES, CHANNELS = 3, 32
SHAPE = Architecture(window=3, units=6, dilations=(1, 3), stride=4, slow_units=5, slow_dilations=(2, 7))


def random_model():
    random = np.random.default_rng(1)
    shapes = SHAPE.shapes(CHANNELS, STATES)
    weights = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    return replace(load_model(FIRST_VERSION), network=Network(SHAPE, weights))


def random_banks(*lengths):
    random = np.random.default_rng(0)
    return [random.normal(size=(frames, CHANNELS)).astype(np.float32) for frames in lengths]


def log_likelihoods(scores):
    return scores.relative[:, :-1] + scores.best[:, None]


def frame_by_frame(weights, bank):
    """The last layer's units. The clip's last frame fills its last step, and beyond it all is zero."""
    steps = -(len(bank) // -4)

    def dense(name, values):
        return np.concatenate(values) @ weights[name] + weights[f"{name}_bias"]

    def first(time):
        seen = [
            bank[min(at, len(bank) - 1)] if 0 <= at < 4 * steps else 0 * bank[0] for at in range(time - 1, time + 2)
        ]
        return np.maximum(dense("first", seen), 0)

    def residual(below, prefix, layer, gap, count):
        taps, mixer, bias = (weights[prefix + name][layer] for name in ("taps", "mixers", "mixers_bias"))

        def units(at):
            near = zip(taps, (at - gap, at, at + gap), strict=True)
            return below(at) + np.maximum(sum(tap * below(i) for tap, i in near if 0 <= i < count) @ mixer + bias, 0)

        return cache(units)

    def down(step):
        return dense("down", [first(4 * step + lag) for lag in range(4)])

    def merged(time):
        return first(time) + dense("up", [slow(time // 4)]).reshape(4, -1)[time % 4]

    slow = residual(residual(down, "slow_", 0, 2, steps), "slow_", 1, 7, steps)
    last = residual(residual(merged, "", 0, 1, 4 * steps), "", 1, 3, 4 * steps)
    return np.array([last(time) for time in range(len(bank))])


def test_utterances_scored_together_get_the_scores_of_each_frame_alone():
    model, banks = random_model(), random_banks(1, 37, 1203, 8, 700, 90)
    weights = model.network.weights
    for bank, scores in zip(banks, Scorer(model)(banks), strict=True):
        units = frame_by_frame(weights, bank)
        np.testing.assert_allclose(log_likelihoods(scores), units @ weights["last"] + weights["last_bias"], atol=1e-3)
        np.testing.assert_allclose(
            scores.bank, bank + units @ weights["enhancer"] + weights["enhancer_bias"], atol=1e-3
        )


@pytest.mark.parametrize("model", [random_model(), load_model(FIRST_VERSION)])
def test_a_clip_that_comes_in_parts_is_scored_as_if_whole(model, monkeypatch):
    monkeypatch.setattr(emissions, "_AT_ONCE", 50)
    parts, scorer = random_banks(201, 99, 7, 150, 33), Scorer(model)
    found = np.concatenate([own.scores for own in emissions.score_stretches(parts, scorer)])
    np.testing.assert_allclose(found, scorer([np.concatenate(parts)])[0].relative, atol=1e-3)


def test_a_networks_states_can_be_reordered_and_copied():
    model, banks = random_model(), random_banks(9)
    [before], [after] = (
        Scorer(replace(model, network=own))(banks) for own in (model.network, model.network.scoring([2, 0, 0]))
    )
    assert log_likelihoods(after) == pytest.approx(log_likelihoods(before)[:, [2, 0, 0]], abs=1e-5)


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_of_the_first_version_opens_whole_and_scores_as_it_did(saved_again, tmp_path):
    save_model(load_model(FIRST_VERSION), tmp_path / "again")
    model = load_model(tmp_path / "again" if saved_again else FIRST_VERSION)
    assert (list(model.hmms), model.offsets, model.reductions) == (
        ["sil", "aa"],
        {"vowel pause": -0.02},
        {"final stop": 0.5},
    )
    [scores] = Scorer(model)([np.sin(np.arange(41 * CHANNELS, dtype=np.float32)).reshape(41, CHANNELS)])
    recorded = [[-0.3745, 1.5259, -1.4794], [0.5854, 0.0216, -1.2997], [0.4637, -0.319, -1.7318]]
    assert log_likelihoods(scores)[[0, 20, 40]] == pytest.approx(np.array(recorded), abs=1e-3)


def test_a_network_whose_arrays_do_not_belong_together_is_refused(tmp_path):
    model = random_model()
    save_model(model, tmp_path / "model")
    assert load_model(tmp_path / "model").network.architecture == SHAPE
    for name, values in model.network.weights.items():
        damaged = Network(SHAPE, model.network.weights | {name: values[1:]})
        save_model(replace(model, network=damaged), tmp_path / "model")
        with pytest.raises(UsageError, match="damaged one"):
            load_model(tmp_path / "model")


def test_a_header_with_any_value_changed_is_refused_or_scores(tmp_path):
    save_model(random_model(), tmp_path / "model")
    with np.load(tmp_path / "model") as stored:
        arrays = dict(stored)
    header, refused = json.loads(arrays["header"].tobytes()), set()
    places = [(header, key) for key in header] + [
        (header[part], key) for part in ("network", "features") for key in header[part]
    ]
    for holder, key in places:
        for value in (10**9, -1, "x", None, [10**9, 1]):
            holder[key], before = value, holder[key]
            np.savez(tmp_path / "m.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
            holder[key] = before
            try:
                model = load_model(tmp_path / "m.npz")
            except UsageError:
                refused.add((key, str(value)))
            else:
                assert model.features.window < 10**5
                assert not model.network or model.network.architecture.reach < 10**4
    assert {("window", str(10**9)), ("stride", "-1"), ("slow_dilations", str([10**9, 1])), ("version", "-1")} <= refused


def test_a_built_in_model_has_a_name_which_a_file_may_have_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert model_path(Path("english")) == BUILT_IN
    Path("english").touch()
    assert [model_path(own) for own in ("english", "./english", Path("english"))] == [BUILT_IN, *[Path("english")] * 2]
