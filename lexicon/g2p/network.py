"""A small network that says which run of phones each letter takes.

A bidirectional LSTM encodes each letter in the context of the whole word. From that alone, a tagger picks the runs that
are worth searching. A decoder, which also sees the runs before, then scores whole pronunciations.

Sizes are read from the weights. Training calls the same functions with JAX's arrays.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

type Array = Any  # NumPy's or JAX's
type Weights = Mapping[str, Array]

DIRECTIONS = ("forward", "backward")
STRESS_COUNTS = 3  # the main stress has come not yet, once, or more often

# The decoder of a version 1 model sees a window of letters in place of an LSTM's encoding.
_REACH, _WINDOW_LETTERS, _WINDOW_PLACES = 5, 64, 12
WINDOW_ROWS = (3 * _REACH + 1) * _WINDOW_LETTERS + 2 * _WINDOW_PLACES


def shapes(letters: int, runs: int, units: int, layers: int, memory: int) -> dict[str, tuple[int, ...]]:
    """Of the weights of a network whose decoder sees `memory` earlier runs."""
    width, embedding = 2 * units, units // 2
    found = {
        "letters": (letters, embedding),
        "context": (width, width),
        "tagger": (width, runs),
        "tagger_bias": (runs,),
    }
    for layer in range(layers):
        for name in (f"{direction}{layer}" for direction in DIRECTIONS):
            found[f"{name}_input"] = (width if layer else embedding, 4 * units)
            found[f"{name}_recurrent"], found[f"{name}_bias"] = (units, 4 * units), (4 * units,)
    cues = memory * runs + STRESS_COUNTS
    return found | {"cues": (cues, width), "hidden": (width, width), "bias": (width,), "output": (width, runs)}


def run_count(weights: Weights) -> int:
    """Runs are numbered commonest first, and the rarest share the last number."""
    return weights["output"].shape[1]


def layer_count(weights: Weights) -> int:
    return sum(name.endswith("_recurrent") for name in weights) // 2


def memory(weights: Weights) -> int:
    return (len(weights["cues"]) - STRESS_COUNTS) // run_count(weights)


def _scan(step: Callable[..., Any], state: Any, inputs: Sequence[Array], reverse: bool) -> tuple[Any, Array]:
    """`jax.lax.scan` for NumPy."""
    outputs = np.empty((len(inputs[0]), *state[0].shape), np.float32)
    for place in range(len(outputs))[:: -1 if reverse else 1]:
        state, outputs[place] = step(state, [values[place] for values in inputs])
    return state, outputs


def encode(
    weights: Weights, letters: Array, continues: Array, scan: Callable[..., Any] = _scan, dropout: Array = None
) -> Array:
    """[place, row] to [place × row, unit]. A row may hold many words: `continues` is 0 at the start of each, else 1."""
    xp = letters.__array_namespace__()
    keeps = continues[..., None], xp.roll(continues, -1, axis=0)[..., None]
    encoded = weights["letters"]
    for layer in range(layer_count(weights)):
        halves = []
        for direction, keep in zip(DIRECTIONS, keeps, strict=True):
            name = f"{direction}{layer}"
            gates = encoded @ weights[f"{name}_input"] + weights[f"{name}_bias"]
            gates = gates.reshape(*letters.shape, -1) if layer else gates[letters]
            halves.append(_lstm(weights[f"{name}_recurrent"], gates, keep, scan, direction == "backward"))
        output = xp.concat(halves, axis=-1).reshape(letters.size, -1)
        output = output if dropout is None else output * dropout[layer]
        encoded = encoded + output if layer else output
        encoded = encoded * ((encoded * encoded).mean(axis=1, keepdims=True) + 1e-5) ** -0.5
    return encoded


def _lstm(recurrent: Array, gates: Array, keeps: Array, scan: Callable[..., Any], reverse: bool) -> Array:
    xp, units = gates.__array_namespace__(), len(recurrent)

    def step(state: tuple[Array, Array], inputs: Sequence[Array]) -> tuple[tuple[Array, Array], Array]:
        (output, cell), (given, keep) = state, inputs
        summed = given + (output * keep) @ recurrent
        write, retain, show = (0.5 + 0.5 * xp.tanh(0.5 * summed[:, n * units : (n + 1) * units]) for n in range(3))
        cell = retain * cell * keep + write * xp.tanh(summed[:, 3 * units :])
        output = show * xp.tanh(cell)
        return (output, cell), output

    empty = xp.zeros((gates.shape[1], units), xp.float32)
    return scan(step, (empty, empty), (gates, keeps), reverse=reverse)[1]


def tag(weights: Weights, encoded: Array) -> Array:
    """The tagger's logits: [letter, run]."""
    return encoded @ weights["tagger"] + weights["tagger_bias"]


def decode(weights: Weights, context: Array, cues: Array) -> Array:
    """The decoder's logits: [letter, run]."""
    xp = context.__array_namespace__()
    first = xp.maximum(sum((weights["cues"][column] for column in cues.T), context), 0)
    return xp.maximum(first @ weights["hidden"] + weights["bias"], 0) @ weights["output"]


def history(weights: Weights, runs: np.ndarray, stressed: np.ndarray) -> np.ndarray:
    """For the [word, place] of some runs, the rows of `cues` that describe what came before: [word, place, cue]."""
    count, length = run_count(weights), memory(weights)
    cues = np.zeros((*runs.shape, length + 1), np.int32)
    for back in range(1, length + 1):
        cues[:, back:, back - 1] = np.minimum(runs[:, :-back], count - 1)
    cues[:, 1:, -1] = np.minimum(stressed[runs[:, :-1]].cumsum(axis=1), STRESS_COUNTS - 1)
    return cues + np.arange(length + 1, dtype=np.int32) * count


def read(weights: Weights, letters: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """For [place, word], padded with 0: the decoder's context and any tagger's costs, both by [place × word]."""
    if "window" in weights:
        return _window(weights["window"], letters), None
    continues = (letters > 0).astype(np.float32)
    continues[0] = 0
    encoded = encode(weights, letters, continues)
    logits = tag(weights, encoded)
    return encoded @ weights["context"], logits.max(axis=1, keepdims=True) - logits


def costs(weights: Weights, context: np.ndarray, places: np.ndarray, cues: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The negative log probability of each run, at its place in `context` and after its cues."""
    # A word's candidates mostly agree, so each distinct question is put to the decoder once.
    questions = np.column_stack([places.astype(np.int32), cues])
    _, first, same = np.unique(questions.view(f"V{questions[0].nbytes}")[:, 0], return_index=True, return_inverse=True)
    logits = decode(weights, context[places[first]], cues[first])
    # The floor keeps out denormal numbers, which are very slow.
    logits = np.maximum(logits - logits.max(axis=1, keepdims=True), -25)
    return np.log(np.exp(logits).sum(axis=1))[same] - logits[same, np.minimum(runs, run_count(weights) - 1)]


def _window(table: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """The sum of rows for the letters nearby, the word's last letters, and the distance from each end."""
    padded = np.pad(np.minimum(letters, _WINDOW_LETTERS - 1), ((_REACH, _REACH), (0, 0)))
    lengths, (place, word) = (letters > 0).sum(axis=0), np.indices(letters.shape)
    seen = [padded[place + n, word] for n in range(2 * _REACH + 1)] + [padded[lengths + n, word] for n in range(_REACH)]
    rows = [n * _WINDOW_LETTERS + letter for n, letter in enumerate(seen)]
    for n, distance in enumerate((place, lengths - 1 - place)):
        rows.append(len(seen) * _WINDOW_LETTERS + n * _WINDOW_PLACES + np.clip(distance, 0, _WINDOW_PLACES - 1))
    return sum((table[row.ravel()] for row in rows[1:]), table[rows[0].ravel()])
