"""The one network trainer: frames and their classes in, weights out. It knows nothing of what the classes are."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from align.acoustics.emissions import ahead
from align.acoustics.network import Architecture, Network, Weights, end_to_end, outputs
from align.arrays import Floats, Ints
from align.kernels import own_settings
from align.training.store import NothingToTrainOnError, save_arrays, saved_arrays

_PRIOR_WEIGHT = 0.8  # the search wants likelihoods, so this much of each class's log prior is kept out of the scores
_RAREST = 1e-4
_ENHANCEMENT = 0.5  # its weight beside the cross-entropy
_WARM_UP = 0.02  # of the run
_DECAY = 0.7  # the last part of the run, over which the learning rate falls to nothing


class Labelled(NamedTuple):
    """One clip."""

    bank: Floats  # [frame, channel]
    classes: Ints  # by frame; a negative one teaches nothing
    enhanced: Floats  # the filterbank with less noise and echo

    def take(self, frames: slice | np.ndarray) -> Labelled:
        return Labelled._make(values[frames] for values in self)


type Epoch = Callable[[int], Iterator[tuple[float, Sequence[Labelled]]]]  # by number: clips, and their share of it


class Schedule(NamedTuple):
    epochs: int
    learning_rate: float = 3.5e-3
    pieces: int = 32  # in a batch
    frames: int = 256  # in a piece
    loyalty: float = 0.0  # how much of each target is the network's own first opinion, so that it forgets little


def untrained(architecture: Architecture, channels: int, classes: int) -> Network:
    random, weights = np.random.default_rng(0), {}
    for name, shape in architecture.shapes(channels, classes).items():
        if name.endswith("bias") or name in ("last", "enhancer"):
            spread = 0.0
        else:
            spread = 0.6 if name.endswith("taps") else 0.5 / np.sqrt(shape[-2])
        weights[name] = random.normal(0, spread, shape).astype(np.float32)
    return Network(architecture, weights)


@own_settings()
def fit(
    network: Network,
    epoch: Epoch,
    schedule: Schedule,
    *,
    codes: Floats | None = None,
    checkpoint: Path | None = None,
    log: Callable[[str], None] = lambda line: None,
) -> Network:
    """Train a network further, or carry on from the `checkpoint`.

    With `codes`, classes share weights: their scores are those of `network.combining(codes)`.
    """
    shape, first = network.architecture, jax.device_put(network.weights)
    state: Any = first, _OPTIMISER.init(first), np.zeros(network.classes if codes is None else codes.shape[1]), 0
    if checkpoint and (stored := saved_arrays(checkpoint)):
        state = jax.tree.unflatten(jax.tree.structure(state), stored)
    weights, moments, counts, done = state
    for number in range(int(done), schedule.epochs):
        losses, progress, random = [], float(number), np.random.default_rng(number)
        for share, clips in ahead(epoch(number)):
            classes = np.concatenate([clip.classes for clip in clips])
            counts = counts + np.bincount(classes[classes >= 0], minlength=len(counts))
            prior = (_PRIOR_WEIGHT * np.log(np.maximum(counts / (counts.sum() + 1), _RAREST))).astype(np.float32)
            for part, batch in _batches(clips, shape, schedule, random):
                progress += share * part
                run = (progress - share * part / 2) / schedule.epochs
                rate = schedule.learning_rate * min(1, run / _WARM_UP, (1 - run) / _DECAY)
                weights, moments, loss = _step(
                    shape, schedule.loyalty, weights, moments, rate, first, codes, prior, *batch
                )
                losses.append(float(loss))
        if not counts.any():
            raise NothingToTrainOnError("no recording fits its transcript well enough to train a network on")
        log(f"network, epoch {number + 1} of {schedule.epochs}: cross-entropy {np.mean(losses):.3f}")
        if checkpoint:
            save_arrays(checkpoint, jax.tree.leaves((weights, moments, counts, number + 1)))
    return Network(shape, jax.tree.map(np.array, weights))


def _batches(
    clips: Sequence[Labelled], shape: Architecture, schedule: Schedule, random: np.random.Generator
) -> Iterator[tuple[float, tuple[Labelled, Ints]]]:
    """Shuffled pieces, each batch with its share of them all. The cut ends of a piece count as the ends of a clip."""
    frames, owners, _ = end_to_end([len(clip.bank) for clip in clips], shape.stride, shape.padding)
    whole, length = Labelled(*map(np.concatenate, zip(*clips, strict=True))), schedule.frames
    starts = random.permutation(np.arange(0, len(frames), length) + shape.stride * random.integers(length))
    batches = np.resize(starts, (-(len(starts) // -schedule.pieces), schedule.pieces, 1))
    for own in batches:
        places = (own + np.arange(length)) % len(frames)
        numbers = owners[places] + len(clips) * np.arange(schedule.pieces, dtype=np.int32)[:, None]
        yield 1 / len(batches), (whole.take(frames[places.ravel()]), numbers.ravel())


def _hidden_matrices(weights: Weights) -> dict[str, Any]:
    """Muon takes these much further than Adam does in a few epochs; Adam takes the rest."""
    hidden = "first", "down", "slow_mixers", "up", "mixers"
    return {
        name: optax.contrib.MuonDimensionNumbers(own.ndim - 2, own.ndim - 1) if name in hidden else None
        for name, own in weights.items()
    }


_OPTIMISER = optax.contrib.muon(
    1.0, weight_decay=0.02, consistent_rms=0.2, muon_weight_dimension_numbers=_hidden_matrices
)


@partial(jax.jit, static_argnames=("shape", "loyalty"))
def _step(
    shape: Architecture,
    loyalty: float,
    weights: Weights,
    moments: Any,
    rate: float,
    first: Weights,
    codes: Floats | None,
    prior: Array,
    batch: Labelled,
    clips: Array,
) -> tuple[Weights, Any, Array]:
    def predicted(weights: Weights) -> tuple[Array, Array]:
        network = Network(shape, weights)
        logits, enhanced = outputs(
            network if codes is None else network.combining(codes), jnp.asarray(batch.bank), clips
        )
        return jax.nn.log_softmax(logits + prior), enhanced

    wanted, clean = (
        jax.nn.one_hot(batch.classes, len(prior)),
        jnp.asarray(batch.enhanced),
    )  # all zeros for a negative class
    if loyalty:
        opinion, clean = predicted(first)
        wanted = (1 - loyalty) * wanted + loyalty * jnp.exp(opinion)

    def loss(weights: Weights) -> tuple[Array, Array]:
        posteriors, enhanced = predicted(weights)
        cross_entropy = -(wanted * posteriors).sum() / len(clips)
        return cross_entropy + _ENHANCEMENT * optax.huber_loss(enhanced, clean).mean(), cross_entropy

    gradients, cross_entropy = jax.grad(loss, has_aux=True)(weights)
    updates, moments = _OPTIMISER.update(gradients, moments, weights)
    return jax.tree.map(lambda own, update: own + rate * update, weights, updates), moments, cross_entropy
