"""Training the G2P network by gradient descent, in JAX. Nothing else in `lexicon` imports it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from lexicon.g2p import network
from lexicon.g2p.network import Array, Weights
from lexicon.g2p.storage import Header, Parts

_LAYERS, _MEMORY, _MOST_RUNS = 2, 4, 256
_UNITS, _FEWER_UNITS, _LARGE = 96, 64, 20_000  # a dictionary of fewer entries gets the smaller network
_ROW, _MOST_ROWS, _FEWEST_STEPS = 32, 64, 100  # letters in a row, rows in a batch, and batches in an epoch
_MUON_RATE, _ADAM_RATE, _DECAY = 0.02, 0.01, 0.05
_DROPOUT = 0.125
_TAGGER_LOSS = 0.3  # beside the decoder's


class _Letters(NamedTuple):
    """Words end to end. Letter 0 is padding."""

    letters: Array
    continues: Array
    runs: Array
    cues: Array


def fit(
    header: Header,
    words: Sequence[Sequence[tuple[int, int]]],
    stressed: np.ndarray,
    epochs: int,
    start: Parts | None,
    on_progress: Callable[[int, int], object],
) -> Weights:
    """`words` are pairs of a letter's number and a run's, and `stressed` says which runs have the main stress."""
    random = np.random.default_rng(0)
    weights = _initial(header, len(words), start, random)
    words = [word[at : at + _ROW] for word in words for at in range(0, len(word), _ROW)]
    data = _end_to_end(weights, words, stressed)
    rows = int(np.clip(len(data.letters) // (_ROW * _FEWEST_STEPS), 4, _MOST_ROWS))
    lengths = np.array([len(word) for word in words])
    batches = [batch for _ in range(epochs) for batch in _batches(lengths, rows, random)]
    optimiser = _optimiser(weights, len(batches))
    state, step = optimiser.init(weights), jax.jit(partial(_step, optimiser))
    shape = (network.layer_count(weights), _ROW * rows, len(weights["bias"]))
    for done, batch in enumerate(batches, 1):
        # NumPy draws random bytes far sooner than JAX.
        noise = np.frombuffer(random.bytes(prod(shape)), np.uint8).reshape(shape)
        weights, state = jax.block_until_ready(step(weights, state, _Letters(*(x[batch] for x in data)), noise))
        on_progress(done, len(batches))
    return {name: np.asarray(array, np.float16) for name, array in weights.items()}


def _initial(header: Header, entries: int, start: Parts | None, random: np.random.Generator) -> Weights:
    sizes = (_UNITS if entries >= _LARGE else _FEWER_UNITS), _LAYERS, _MEMORY
    if start:
        sizes = len(start.weights["bias"]) // 2, network.layer_count(start.weights), network.memory(start.weights)
    scales = {"letters": 1, "cues": 0.2, "tagger": 0.02, "output": 0.02}
    weights = {}
    for name, shape in network.shapes(len(header.letters) + 1, min(len(header.runs) + 1, _MOST_RUNS), *sizes).items():
        weights[name] = random.normal(0, scales.get(name, shape[0] ** -0.5) * (len(shape) > 1), shape).astype("f4")
        if name.startswith(network.DIRECTIONS) and name.endswith("bias"):
            weights[name].reshape(4, -1)[1] = 1  # cells start by retaining what they hold
    if start:
        _inherit(weights, header, start)
    return weights


def _inherit(weights: Weights, header: Header, start: Parts) -> None:
    """Copy in another model's weights, for the letters and runs that both have."""

    def common(ours: Sequence[Any], theirs: Sequence[Any]) -> np.ndarray:
        return np.array([(0, 0), *((n, theirs.index(x) + 1) for n, x in enumerate(ours, 1) if x in theirs)]).T

    counts = network.run_count(weights), network.run_count(start.weights)
    runs = common(header.runs[: counts[0] - 1], start.header.runs[: counts[1] - 1])
    blocks = [runs + back * np.array(counts)[:, None] for back in range(network.memory(weights))]
    stress = np.tile(np.arange(-network.STRESS_COUNTS, 0), (2, 1))
    rows = {"letters": common(header.letters, start.header.letters), "cues": np.hstack([*blocks, stress])}
    for name, array in weights.items():
        if name in rows:
            array[rows[name][0]] = start.weights[name][rows[name][1]]
        elif name in ("tagger", "tagger_bias", "output"):
            array[..., runs[0]] = start.weights[name][..., runs[1]]
        else:
            array[:] = start.weights[name]


def _end_to_end(weights: Weights, words: Sequence[Sequence[tuple[int, int]]], stressed: np.ndarray) -> _Letters:
    present = np.arange(_ROW) < np.array([[len(word)] for word in words])
    letters, runs = np.zeros((2, *present.shape), np.int32)
    letters[present], runs[present] = np.array([pair for word in words for pair in word]).T
    continues = np.broadcast_to(np.arange(_ROW) > 0, present.shape).astype(np.float32)
    cues = network.history(weights, runs, stressed)
    columns = letters, continues, np.minimum(runs, network.run_count(weights) - 1), cues
    return _Letters(*(np.insert(column[present], 0, 0, axis=0) for column in columns))


def _batches(lengths: np.ndarray, rows: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """One epoch, as [place, row] of the letters' numbers. Words fill rows of one size, so that JAX compiles once."""
    firsts = 1 + lengths.cumsum() - lengths
    filled: list[list[int]] = []
    with_room: list[list[list[int]]] = [[] for _ in range(_ROW)]
    order = random.permutation(len(lengths))
    for first, length in zip(firsts[order].tolist(), lengths[order].tolist(), strict=True):
        # A row is filled to its end, or keeps room for a word of a common length.
        room = next((room for room in (length, *range(length + 5, _ROW)) if room < _ROW and with_room[room]), _ROW)
        if room == _ROW:
            filled.append([])
        row = with_room[room].pop() if room < _ROW else filled[-1]
        row += range(first, first + length)
        with_room[room - length].append(row)
    table = random.permutation(np.array([row + [0] * (_ROW - len(row)) for row in filled], np.int32))
    return (table[at : at + rows].T for at in range(0, len(table) - rows + 1, rows))


def _optimiser(weights: Weights, steps: int) -> optax.GradientTransformation:
    def schedule(rate: float) -> Callable[[Array], Array]:
        return lambda step: rate * jax.numpy.minimum((step + 1) / 20, 1 - step / steps)

    inner = ("_input", "_recurrent", "context", "hidden")
    optimisers = {
        "muon": optax.contrib.muon(schedule(_MUON_RATE), weight_decay=_DECAY, beta=0.9, ns_steps=3),
        "adam": optax.adamw(schedule(_ADAM_RATE), b2=0.99, weight_decay=_DECAY),
    }
    labels = {name: "muon" if name.endswith(inner) else "adam" for name in weights}
    return optax.chain(optax.clip_by_global_norm(1), optax.partition(optimisers, labels))


def _loss(weights: Weights, batch: _Letters, noise: Array) -> Array:
    dropout = (noise >= 256 * _DROPOUT).astype(np.float32) / (1 - _DROPOUT)
    encoded = network.encode(weights, batch.letters, batch.continues, jax.lax.scan, dropout)
    decoded = network.decode(weights, encoded @ weights["context"], batch.cues.reshape(len(encoded), -1))
    decoder, tagger = (
        optax.softmax_cross_entropy_with_integer_labels(logits, batch.runs.ravel())
        for logits in (decoded, network.tag(weights, encoded))
    )
    return (decoder + _TAGGER_LOSS * tagger).mean(where=batch.letters.ravel() > 0)


def _step(
    optimiser: optax.GradientTransformation, weights: Weights, state: Any, batch: _Letters, noise: Array
) -> tuple[Any, Any]:
    updates, state = optimiser.update(jax.grad(_loss)(weights, batch, noise), state, weights)
    return optax.apply_updates(weights, updates), state
