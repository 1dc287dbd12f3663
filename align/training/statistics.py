"""Sums over aligned frames: all that re-estimation needs, however much speech there is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from align.acoustics.gaussians import Gaussians
from align.arrays import Floats

Doubles = NDArray[np.float64]


class Statistics(NamedTuple):
    moments: Doubles  # [column, component, term]: the sums of 1, x and x squared
    moves: Doubles  # [phone, state, 2]: how often it was stayed in, and entered
    totals: Doubles  # the log-likelihood, and the frames that it is of

    @property
    def log_likelihood(self) -> float:
        """For each frame."""
        return float(self.totals[0] / max(self.totals[1], 1))

    def plus(self, other: Statistics) -> Statistics:
        return Statistics(*map(np.add, self, other))


class Shares(NamedTuple):
    """How much of which frame goes to which column."""

    frames: NDArray[np.integer]
    columns: NDArray[np.integer]
    weights: Floats


def moments(gaussians: Gaussians, frame_terms: Floats, shares: Shares) -> Doubles:
    """Divide each share among the components of its state. Those of garbage, past the last column, are left out."""
    coefficients = gaussians.coefficients().transpose(2, 1, 0).copy()
    sums = np.zeros(coefficients.shape)
    order = np.argsort(shares.columns.astype(np.min_scalar_type(len(sums))), kind="stable")
    bounds = np.searchsorted(shares.columns[order], np.arange(len(sums) + 1))
    for column in np.flatnonzero(np.diff(bounds)):
        own = order[bounds[column] : bounds[column + 1]]
        terms = frame_terms[shares.frames[own]]
        densities = coefficients[column] @ terms.T
        parts = np.exp(np.maximum(densities - densities.max(axis=0), -30))
        sums[column] = (parts * (shares.weights[own] / parts.sum(axis=0))) @ terms
    return sums
