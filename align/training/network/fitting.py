"""The network's training run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from align.acoustics.emissions import ahead
from align.acoustics.model import Model
from align.acoustics.network import DILATIONS, FIRST_TAPS, Network, logits
from align.audio.clip import Clip
from align.features.filterbank import filterbank
from align.forced.reductions import RULES
from align.jobs.workers import Workers
from align.training.network.batches import epoch
from align.training.network.targets import Shard, label_shard
from lexicon.builtin import PHONE_SET
from lexicon.entries import Lexicon
from phonesets.errors import LexalignError
from phonesets.files import replacing
from phonesets.pauses import SILENCE

EPOCHS = 8
_UNITS = 128
_SHARD_SECONDS = 400
_LEAST_SHARE, _MOST_REPEATS = 0.17, 8  # a rare accent is repeated to make up this share
_LEARNING_RATE = 6e-3
_PRIOR_WEIGHT = 0.8

# Muon takes the hidden matrices much further than Adam does in a few epochs; Adam takes the rest.
_MATRICES = {"first": optax.contrib.MuonDimensionNumbers(0, 1), "mixers": optax.contrib.MuonDimensionNumbers(1, 2)}
_OPTIMISER = optax.contrib.muon(
    1.0,
    weight_decay=0.02,
    consistent_rms=0.2,
    muon_weight_dimension_numbers=Network._make(map(_MATRICES.get, Network._fields)),
)


def train_network(
    model: Model,
    examples: Sequence[tuple[Clip, str]],
    folder: Path,
    pool: Workers,
    *,
    lexicons: Sequence[Lexicon] = (),
    epochs: int = EPOCHS,
    log: Callable[[str], None] = lambda line: None,
) -> Model:
    """Add a network to `model`, from clips and their accents. What is already in `folder` is carried on from."""
    rules = RULES if model.phone_set == PHONE_SET else ()
    teacher = replace(model, network=None, reductions=dict.fromkeys(rules, 0.2))
    shards = [Shard(teacher, lexicons, *own, folder / f"{at}.npz") for at, own in enumerate(_divided(examples))]
    counts = sum(pool.map(label_shard, shards), Counter[str]())
    reductions = {rule: round((counts[f"{rule} taken"] + 1) / (counts[f"{rule} offered"] + 5), 3) for rule in rules}

    sizes = Counter(shard.accent for shard in shards)
    repeats = {
        accent: int(np.clip(_LEAST_SHARE * len(shards) / size, 1, _MOST_REPEATS)) for accent, size in sizes.items()
    }
    paths = [shard.path for shard in shards for _ in range(repeats[shard.accent])]
    network = _fitted(model, paths, epochs, folder / "checkpoint.npz", log)
    return replace(model, network=network, reductions=reductions)


def _divided(examples: Sequence[tuple[Clip, str]]) -> Iterator[tuple[list[Clip], str]]:
    """Shards of one accent and many speakers."""
    by_accent = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(examples)):
        by_accent[examples[index][1]].append(examples[index][0])
    for accent, clips in by_accent.items():
        count = min(len(clips), int(sum(clip.end - clip.start for clip in clips) / _SHARD_SECONDS) + 1)
        yield from ((clips[first::count], accent) for first in range(count))


def _fitted(model: Model, paths: list[Path], epochs: int, checkpoint: Path, log: Callable[[str], None]) -> Network:
    silences = list(model.hmms[SILENCE].columns)
    network = _initial(filterbank(np.zeros(model.features.rate, np.float32), model.features).shape[1], model.columns)
    state: Any = (network, _OPTIMISER.init(network), np.zeros(model.columns), 0)
    if checkpoint.exists():
        with np.load(checkpoint) as stored:
            state = jax.tree.unflatten(jax.tree.structure(state), list(stored.values()))
    network, moments, frames, done = state
    for number in range(int(done), epochs):
        losses: list[Array] = []
        for progress, (banks, targets) in ahead(
            epoch(paths, model.features, silences[0], np.random.default_rng(number))
        ):
            frames += np.bincount(targets[targets >= 0], minlength=model.columns)
            for at, batch in zip(
                np.linspace(*progress, len(banks), False), zip(banks, targets, strict=True), strict=True
            ):
                rate = _LEARNING_RATE * min(1, 1.25 * (1 - (number + at) / epochs), 0.05 + 20 * (number + at))
                network, moments, loss = _step(network, moments, rate, *batch)
                losses.append(loss)
        if not losses:
            raise LexalignError("no recording fits the Gaussian model well enough to teach a network")
        log(f"network, epoch {number + 1} of {epochs}: cross-entropy {np.mean(losses):.3f}")
        with replacing(checkpoint) as scratch, scratch.open("wb") as file:
            np.savez(file, *jax.tree.leaves((network, moments, frames, number + 1)))

    # The search wants likelihoods and not posteriors; and one state was taught all of silence.
    network = jax.tree.map(np.array, network)
    network.last_bias[:] -= _PRIOR_WEIGHT * np.log(np.maximum(frames / frames.sum(), 1e-4))
    return network.scoring([silences[0] if column in silences else column for column in range(model.columns)])


def _initial(channels: int, columns: int) -> Network:
    random, layers = np.random.default_rng(0), len(DILATIONS)
    weights = (
        random.normal(0, 0.5 / np.sqrt(FIRST_TAPS * channels), (FIRST_TAPS * channels, _UNITS)),
        random.normal(0, 0.6, (layers, 3, _UNITS)),
        random.normal(0, 0.7 / np.sqrt(_UNITS), (layers, _UNITS, _UNITS)),
        np.zeros((layers + 1, _UNITS)),
        np.zeros((_UNITS, columns)),
        np.zeros(columns),
    )
    return Network._make(map(jnp.float32, weights))


@jax.jit
def _step(network: Network, moments: Any, rate: float, banks: Array, targets: Array) -> tuple[Network, Any, Array]:
    def cross_entropy(network: Network) -> Array:
        wanted = jax.nn.one_hot(targets, len(network.last_bias))  # all zeros where the target is IGNORED
        return -(wanted * jax.nn.log_softmax(logits(network, banks))).sum() / targets.size

    loss, gradients = jax.value_and_grad(cross_entropy)(network)
    updates, moments = _OPTIMISER.update(gradients, moments, network)
    return jax.tree.map(lambda weights, update: weights + rate * update, network, updates), moments, loss
