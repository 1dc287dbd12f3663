"""The model that fits some statistics best, and larger mixtures for it."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from align.acoustics.gaussians import Gaussians
from align.acoustics.hmm import Hmm
from align.acoustics.model import Model
from align.arrays import Floats, Ints
from align.training.statistics import Doubles, Shares, Statistics, moments
from align.training.ties import kinds
from phonesets.pauses import SILENCE

_VARIANCE_FLOOR = 0.01  # of the variance of all frames
_FRAMES_TO_SPLIT = 60
_SPLIT_DISTANCE = 0.2  # standard deviations
_STAYS = 0.1, 0.99

# How many frames each guess is worth.
_OLD_VALUE = 0.1
_OLD_SHARES = 3.0
_PRIOR = 20.0


class Smoothing(NamedTuple):
    """How many frames the mean of like states, and the usual variance, are worth."""

    mean: float
    variance: float


# Until the alignment has settled, a state must not make itself at home in whatever frames it was given.
FIRM, GENTLE = Smoothing(100.0, 200.0), Smoothing(10.0, 100.0)


def flat(model: Model, statistics: Statistics) -> Model:
    """Every state as the Gaussian of all frames."""
    mean, variance = _overall(statistics)
    weights, means, _ = model.gaussians
    return replace(model, gaussians=Gaussians(weights, np.full_like(means, mean), np.full_like(means, variance)))


def reestimate(
    model: Model, statistics: Statistics, prior: Gaussians | None = None, smoothing: Smoothing = GENTLE
) -> Model:
    """States with few frames stay close to the `prior` or, without one, to the states that are like them."""
    old = model.gaussians
    counts, sums, squares = np.split(statistics.moments, [1, 1 + old.means.shape[2]], axis=2)

    def scatter(means: np.ndarray) -> Doubles:
        return squares - 2 * means * sums + counts * means**2

    def misfit(means: np.ndarray, variances: np.ndarray) -> Doubles:
        return (counts * np.log(variances) + scatter(means.astype(float)) / variances).sum(axis=2, keepdims=True)

    if prior:
        means = (sums + _PRIOR * prior.means) / (counts + _PRIOR)
        variances = (scatter(means) + _PRIOR * (prior.variances + (means - prior.means) ** 2)) / (counts + _PRIOR)
    else:
        means = (sums + _OLD_VALUE * old.means) / (counts + _OLD_VALUE)
        if old.weights.shape[1] == 1:
            kind, pooled = kinds(model), np.zeros(means.shape)
            np.add.at(pooled, kind, means * (counts + _OLD_VALUE))
            alike = pooled[kind] / np.bincount(kind, counts.ravel() + _OLD_VALUE)[kind, None, None]
            means = (sums + smoothing.mean * alike) / (counts + smoothing.mean)
        usual = scatter(means).sum(axis=(0, 1)) / counts.sum()
        variances = (scatter(means) + smoothing.variance * usual) / (counts + smoothing.variance)
    variances = np.maximum(variances, _VARIANCE_FLOOR * _overall(statistics)[1])
    # Smoothing never gets to make a component fit its frames worse, so the likelihood cannot fall.
    better = misfit(means, variances) < misfit(old.means, old.variances)
    weights = (counts[:, :, 0] + (10 * _PRIOR if prior else _OLD_SHARES) * old.weights) * (old.weights > 0)
    gaussians = Gaussians(
        (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32),
        np.where(better, means, old.means).astype(np.float32),
        np.where(better, variances, old.variances).astype(np.float32),
    )
    return replace(model, gaussians=gaussians, hmms=_transitions(model, statistics, _PRIOR if prior else _OLD_SHARES))


def split(model: Model, statistics: Statistics, components: int, silence_components: int = 0) -> Model:
    """Halve each state's heaviest component, while it has frames enough, until there are that many."""
    wanted = np.full(model.columns, components)
    wanted[list(model.hmms[SILENCE].columns)] = max(components, silence_components)
    room = (0, 0), (0, max(0, wanted.max() - model.gaussians.weights.shape[1]))
    weights = np.pad(model.gaussians.weights, room)
    means, variances = (np.pad(values, (*room, (0, 0)), "edge") for values in model.gaussians[1:])
    frames, random = statistics.moments[:, :, 0].sum(axis=1), np.random.default_rng(components)
    while True:
        enough = frames * weights.max(axis=1) >= _FRAMES_TO_SPLIT
        states = np.flatnonzero(enough & (np.count_nonzero(weights, axis=1) < wanted))
        if not len(states):
            used = np.flatnonzero(weights.any(axis=0))
            return replace(model, gaussians=Gaussians(weights[:, used], means[:, used], variances[:, used]))
        old, new = (states, weights[states].argmax(axis=1)), (states, weights[states].argmin(axis=1))
        shift = _SPLIT_DISTANCE * np.sqrt(variances[old]) * random.choice([-1, 1], means[old].shape)
        weights[old] = weights[new] = weights[old] / 2
        means[old], means[new], variances[new] = means[old] + shift, means[old] - shift, variances[old]


def fitted_to_frames(model: Model, frame_terms: Floats, columns: Ints, components: int, passes: int = 3) -> Model:
    """New Gaussians and self-loops, from frames whose columns are known. Negative ones teach nothing."""
    known = np.flatnonzero(columns >= 0)
    shares = Shares(known, columns[known], np.ones(len(known), np.float32))
    entered = (np.diff(columns, prepend=-1) != 0)[known]
    by_column = np.bincount(2 * shares.columns + entered, minlength=2 * model.columns).reshape(-1, 2)
    states = max(len(hmm.columns) for hmm in model.hmms.values())
    moves = np.array([by_column[np.resize(hmm.columns, states)] for hmm in model.hmms.values()], float)

    def sums(model: Model) -> Statistics:
        return Statistics(moments(model.gaussians, frame_terms, shares), moves, np.zeros(2))

    ones = np.ones((model.columns, 1, model.features.width), np.float32)
    model = replace(model, gaussians=Gaussians(ones[:, :, 0], ones, ones))
    model = reestimate(flat(model, last := sums(model)), last)
    for power in range(1, components.bit_length()):
        model = split(model, last, 1 << power)
        for _ in range(passes):
            model = reestimate(model, last := sums(model))
    return model


def _overall(statistics: Statistics) -> tuple[Doubles, Doubles]:
    pooled = statistics.moments.sum(axis=(0, 1))
    mean, square = np.split(pooled[1:] / pooled[0], 2)
    return mean, np.maximum(square - mean**2, 1e-6)


def _transitions(model: Model, statistics: Statistics, inertia: float) -> dict[str, Hmm]:
    """New self-loops. A state's ways out keep their proportions, and so any topology is kept."""
    pooled: dict[Hmm, Doubles] = defaultdict(lambda: np.zeros(statistics.moves.shape[1:]))
    for hmm, moves in zip(model.hmms.values(), statistics.moves, strict=False):
        pooled[hmm] += moves  # tied phones are one HMM
    updated = {}
    for hmm, moves in pooled.items():
        table, (stays, entries) = np.array(hmm.transitions), moves[: len(hmm.columns)].T
        old = table.diagonal().copy()
        new = (stays + inertia * old) / (stays + entries + inertia)
        new = new.clip(np.minimum(old, _STAYS[0]), np.maximum(old, _STAYS[1]))
        table *= ((1 - new) / np.maximum(1 - old, 1e-9))[:, None]
        np.fill_diagonal(table, new)
        updated[hmm] = Hmm(hmm.columns, tuple(map(tuple, table.tolist())))
    return {phone: updated[hmm] for phone, hmm in model.hmms.items()}
