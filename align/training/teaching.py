"""What is fitted to a sample of the corpus in one process: a network's weights, and the refinement's offsets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from align.acoustics.emissions import Emissions
from align.acoustics.model import Model
from align.acoustics.network import CONTEXT, Network, logits
from align.acoustics.scoring import Scorer
from align.arrays import Floats, Ints
from align.forced.boundaries import Times, learn_offsets
from align.forced.decoder import Decoded, decode
from align.forced.graph import FAITHFUL, Phones
from align.forced.pronunciations import Script, Variant
from align.training.store import ANY_TOKEN, Piece, Store
from phonesets.pauses import SILENCE

_PIECE, _PIECES = 64, 16  # frames in a piece, and pieces in a batch
_EPOCHS, _MOST_STEPS = 10, 1500
_LEARNING_RATE = 1e-3
_LOYALTY = 0.3  # how much of each target is the network's own first opinion, so that it forgets little
_PRIOR_WEIGHT = 0.8

_OPTIMISER = optax.scale_by_adam()


def adapted_network(model: Model, banks: Sequence[Floats], columns: Sequence[Ints]) -> Network:
    """The model's network, tuned towards each frame's column. Frames of garbage teach nothing."""
    assert model.network
    bank = np.concatenate([np.pad(own, ((CONTEXT, CONTEXT), (0, 0)), "edge") for own in banks])
    targets = np.concatenate([np.pad(own, CONTEXT, constant_values=model.columns) for own in columns])
    wanted = np.eye(model.columns + 1, model.columns, dtype=np.float32)
    silence = list(model.hmms[SILENCE].columns)
    wanted[silence] = wanted[silence].mean(axis=0)  # its states mean nothing in particular
    counts = np.bincount(targets, minlength=len(wanted)) @ wanted + 1
    prior = (_PRIOR_WEIGHT * np.log(counts / counts.sum())).astype(np.float32)  # the scores are not posteriors

    random, first = np.random.default_rng(0), jax.device_put(model.network)
    network, moments = first, _OPTIMISER.init(first)
    steps = min(_MOST_STEPS, _EPOCHS * len(bank) // (_PIECE * _PIECES) + 1)
    for step in range(steps):
        frames = (random.integers(len(bank), size=(_PIECES, 1)) + np.arange(-CONTEXT, _PIECE + CONTEXT)) % len(bank)
        rate = _LEARNING_RATE * min(1 - step / steps, (step + 1) / 10)
        batch = bank[frames], wanted[targets[frames[:, CONTEXT:-CONTEXT]]]
        network, moments = _step(network, moments, rate, first, prior, *batch)
    return jax.tree.map(np.asarray, network)


@jax.jit
def _step(
    network: Network, moments: optax.OptState, rate: float, first: Network, prior: Array, banks: Array, wanted: Array
) -> tuple[Network, optax.OptState]:
    targets = (1 - _LOYALTY) * wanted + _LOYALTY * jax.nn.softmax(logits(first, banks) + prior)
    gradients = jax.grad(lambda own: -jnp.mean(targets * jax.nn.log_softmax(logits(own, banks) + prior)))(network)
    updates, moments = _OPTIMISER.update(gradients, moments)
    return jax.tree.map(lambda weights, update: weights - rate * update, network, updates), moments


def with_offsets(model: Model, store: Store, pieces: Sequence[Piece]) -> Model:
    """The model with the offsets that bring its own boundaries nearest to those of labelled pieces."""
    return replace(model, offsets=learn_offsets(model, _realigned(model, store, pieces)))


def _realigned(model: Model, store: Store, pieces: Sequence[Piece]) -> Iterator[tuple[Emissions, Decoded, Times]]:
    """Each piece as the aligner would find it, and the labelled time of each edge, or NaN."""
    scorer, phones = Scorer(model), Phones.of(model)
    for piece in pieces:
        bank, (sequence, lengths, misses) = store.bank(piece), map(np.array, zip(*store.segments(piece), strict=True))
        spoken = np.flatnonzero(sequence != phones.silence)
        words = [(Variant((int(sequence[at]),), 0.0, ()),) for at in spoken]  # each phone is a word of one variant
        script = Script([ANY_TOKEN] * len(words), [((word,),) for word in words])
        heard = Emissions(bank, *scorer([bank])[0])
        if not len(spoken) or not (decoded := decode([heard.scores], [script], phones, FAITHFUL)[0]):
            continue
        times = np.append(np.nan, (np.cumsum(lengths) + misses) * model.features.step)
        unknown = np.flatnonzero(sequence == phones.garbage)
        times[unknown] = times[unknown + 1] = np.nan
        truth, edges = np.full(len(decoded.edges), np.nan), np.flatnonzero(decoded.token >= 0)
        truth[edges + 1] = times[spoken + 1]
        truth[edges] = times[spoken]
        yield heard, decoded, truth
