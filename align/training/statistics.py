"""Sums over aligned frames, and the model that fits them best."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.gaussians import Gaussians
from align.acoustics.model import Model, left_to_right
from align.search.graph import Floats, Ints

_VARIANCE_FLOOR = 0.01  # of the variance of all frames
_FRAMES_TO_SPLIT = 80
_FRAMES_TO_UPDATE = 3


class Statistics(NamedTuple):
    moments: NDArray[np.float64]  # [column, component, term]: the sums of 1, x and x squared
    visits: NDArray[np.float64]  # by column: how many times the state was entered
    log_likelihood: float

    @property
    def frames(self) -> NDArray[np.float64]:
        return self.moments[:, :, 0].sum(axis=1)

    def plus(self, other: "Statistics") -> "Statistics":
        return Statistics(self.moments + other.moments, self.visits + other.visits, self[2] + other[2])


def accumulate(model: Model, frame_terms: Floats, columns: Ints) -> Statistics:
    """Share each frame among the components of its state. Frames of garbage are left out."""
    coefficients = model.gaussians.coefficients().transpose(2, 0, 1).copy()
    moments = np.zeros((*model.gaussians.weights.shape, frame_terms.shape[1]))
    order, total = np.argsort(columns, kind="stable"), 0.0
    bounds = np.searchsorted(columns[order], np.arange(model.columns + 1))
    for column in np.flatnonzero(np.diff(bounds)):
        own = frame_terms[order[bounds[column] : bounds[column + 1]]]
        densities = own @ coefficients[column]
        best = densities.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(densities - best, -30))
        sums = shares.sum(axis=1, keepdims=True)
        moments[column] = (shares / sums).T @ own
        total += float((best + np.log(sums)).sum())
    entered = columns[np.r_[True, columns[1:] != columns[:-1]]]
    return Statistics(moments, np.bincount(entered, minlength=model.columns + 1)[:-1].astype(float), total)


def reestimate(model: Model, statistics: Statistics) -> Model:
    size = model.gaussians.means.shape[2]
    counts, pooled = statistics.moments[:, :, :1], statistics.moments.sum(axis=(0, 1))
    floor = _VARIANCE_FLOOR * (pooled[1 + size :] / pooled[0] - (pooled[1 : 1 + size] / pooled[0]) ** 2)
    averages = statistics.moments[:, :, 1:] / np.maximum(counts, 1e-6)
    means, seen = averages[:, :, :size], counts >= _FRAMES_TO_UPDATE
    frames = statistics.frames
    weights = np.where(model.gaussians.weights > 0, counts[:, :, 0] + 1e-2, 0)
    gaussians = Gaussians(
        (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32),
        np.where(seen, means, model.gaussians.means).astype(np.float32),
        np.where(seen, np.maximum(averages[:, :, size:] - means**2, floor), model.gaussians.variances).astype("f"),
    )
    stays = np.clip(1 - (statistics.visits + 1) / (frames + 3), 0.05, 0.99)
    hmms = {phone: left_to_right(h.columns[0], stays[list(h.columns)].tolist()) for phone, h in model.hmms.items()}
    return replace(model, gaussians=gaussians, hmms=hmms)


def split(model: Model, statistics: Statistics) -> Model:
    """Double the components that have enough frames, by moving the halves apart."""
    weights, means, variances = model.gaussians
    divided = statistics.moments[:, :, 0] >= _FRAMES_TO_SPLIT
    signs = np.random.default_rng(weights.shape[1]).choice([-1, 1], means.shape)
    shift = (0.2 * np.sqrt(variances) * signs * divided[:, :, None]).astype(np.float32)
    halves = np.where(divided, weights / 2, 0)
    gaussians = Gaussians(
        np.hstack([weights - halves, halves]), np.hstack([means + shift, means - shift]), np.hstack([variances] * 2)
    )
    return replace(model, gaussians=gaussians)
