"""A small network that gives a second opinion on the n-gram model's best guesses.

The n-gram model reads a word from its end, and is blind to the letters that it has yet to reach. The network reads from
the start, and sees the letters on both sides.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

_REACH = 5  # letters seen on each side
_ENDING = 5  # last letters of the word, seen from everywhere because they decide its stress
_MEMORY = 3  # earlier runs of phones seen
_LETTERS, _RUNS = 64, 256  # symbols are numbered from 1, commonest first, and the rarest share the last number
_PLACES = 12
_SEEN = 2 * _REACH + 1 + _ENDING
_SIZES = [_LETTERS] * _SEEN + [_RUNS] * _MEMORY + [_PLACES, _PLACES, 3]
_FIRST_ROWS = np.cumsum([0, *_SIZES[:-1]], dtype=np.int16)  # of each kind of cue
_WIDTH = 256
_EPOCHS = 4
_RATE = 0.004
_DECAY = 5e-6


class Ranker(NamedTuple):
    cues: np.ndarray  # [cue, unit]; the first layer is the sum of the rows of the cues that are present
    hidden: np.ndarray
    bias: np.ndarray
    output: np.ndarray  # [unit, run]


class Readings(NamedTuple):
    """Words of one length, each with the run of phones that every letter takes. All are [word, letter].

    Readings of the same word may share one row of letters.
    """

    letters: np.ndarray
    runs: np.ndarray
    stressed: np.ndarray  # whether the run has the main stress


def costs(ranker: Ranker, readings: Readings) -> np.ndarray:
    """The negative log probability of each reading, given its letters."""
    cues, runs = _examples(readings)
    # The readings of one word mostly agree, so each distinct set of cues goes through the network once.
    numbers: dict[bytes, int] = {}
    rows = [numbers.setdefault(row, len(numbers)) for row in cues.view(f"V{cues[0].nbytes}").ravel().tolist()]
    distinct = np.frombuffer(b"".join(numbers), cues.dtype).reshape(len(numbers), -1)
    with _threads().limit(limits=1):
        _, _, probabilities = _forward(ranker, ranker.cues.take(distinct.T, axis=0).sum(axis=0))
    return -np.log(probabilities[rows, runs] + 1e-12).reshape(readings.runs.shape).sum(axis=1)


def fits(ranker: Ranker, run_count: int) -> bool:
    """Whether these are the weights of a network for so many runs."""
    return [weights.shape for weights in ranker] == _shapes(run_count)


def _shapes(run_count: int) -> list[tuple[int, ...]]:
    return [(sum(_SIZES), _WIDTH), (_WIDTH, _WIDTH), (_WIDTH,), (_WIDTH, min(run_count + 1, _RUNS))]


def train(groups: list[Readings]) -> Ranker:
    cues, runs = (np.concatenate(column) for column in zip(*map(_examples, groups), strict=True))
    random = np.random.default_rng(0)
    ranker = Ranker(*(random.normal(0, 0.06, shape).astype(np.float32) for shape in _shapes(int(runs.max()))))
    means, squares = ([np.zeros_like(weights) for weights in ranker] for _ in range(2))
    count = max(1, len(runs) // np.clip(len(runs) // 300, 32, 512))
    batches = [batch for _ in range(_EPOCHS) for batch in np.array_split(random.permutation(len(runs)), count)]
    with _threads().limit(limits=1):
        for step, batch in enumerate(batches, 1):  # Adam, at a rate that falls to nothing
            rate = _RATE * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5
            slopes = _slopes(ranker, cues[batch], runs[batch])
            for weights, slope, mean, square in zip(ranker, slopes, means, squares, strict=True):
                slope += _DECAY * weights
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope * slope - square)
                weights -= rate * mean / (np.sqrt(square) + 1e-6)
    return ranker


@cache
def _threads() -> ThreadpoolController:
    """The matrices are so small that more threads would only spin."""
    return ThreadpoolController()


def _examples(readings: Readings) -> tuple[np.ndarray, np.ndarray]:
    """For every letter, the numbers of its cues, and its run."""
    words, length = readings.runs.shape
    letters, runs = np.zeros((2, words, length + 2 * _REACH), np.int16)
    letters[:, _REACH:-_REACH] = np.minimum(readings.letters, _LETTERS - 1)
    runs[:, _REACH:-_REACH] = np.minimum(readings.runs, _RUNS - 1)
    place = np.arange(length)
    cues = np.empty((words, length, len(_SIZES)), np.int16)
    cues[..., : 2 * _REACH + 1] = letters[:, place[:, None] + np.arange(2 * _REACH + 1)]
    cues[..., 2 * _REACH + 1 : _SEEN] = letters[:, None, -_REACH - _ENDING : -_REACH]
    cues[..., _SEEN:-3] = runs[:, place[:, None] + np.arange(_REACH - _MEMORY, _REACH)]
    cues[..., -3:-1] = np.minimum([place, place[::-1]], _PLACES - 1).T
    cues[..., -1] = np.minimum(readings.stressed.cumsum(axis=1) - readings.stressed, 2)
    cues += _FIRST_ROWS
    return cues.reshape(words * length, -1), runs[:, _REACH:-_REACH].ravel()


def _forward(ranker: Ranker, summed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first = np.maximum(summed, 0)
    second = np.maximum(first @ ranker.hidden + ranker.bias, 0)
    scores = second @ ranker.output
    # The floor keeps out denormal numbers, which are very slow to multiply.
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -25))
    return first, second, odds / odds.sum(axis=1, keepdims=True)


def _slopes(ranker: Ranker, cues: np.ndarray, runs: np.ndarray) -> Ranker:
    from scipy.sparse import csr_array

    present = csr_array(
        (np.ones(cues.size, np.float32), cues.ravel(), np.arange(0, cues.size + 1, cues.shape[1])),
        shape=(len(cues), len(ranker.cues)),
    )
    first, second, error = _forward(ranker, present @ ranker.cues)
    error[np.arange(len(runs)), runs] -= 1
    error /= len(runs)
    at_second = error @ ranker.output.T * (second > 0)
    at_first = at_second @ ranker.hidden.T * (first > 0)
    return Ranker(present.T @ at_first, first.T @ at_second, at_second.sum(axis=0), second.T @ error)
