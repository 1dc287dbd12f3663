"""A mixture of diagonal Gaussians for each state."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from align.arrays import NEVER, Floats


class Gaussians(NamedTuple):
    weights: Floats  # [state, component]; zero where a state has fewer components than the rest
    means: Floats  # [state, component, feature]
    variances: Floats

    def coefficients(self) -> Floats:
        """[term, component, state], such that `terms(x) @ coefficients` is each weighted component's log density."""
        precisions = 1 / self.variances.astype(np.float64)
        spread = (self.means**2 * precisions + np.log(2 * np.pi / precisions)).sum(axis=2)
        constant = np.where(self.weights > 0, np.log(np.maximum(self.weights, 1e-30)) - spread / 2, NEVER)
        return np.dstack([constant, self.means * precisions, -precisions / 2]).T.astype(np.float32, order="C")


def terms(features: Floats) -> Floats:
    """1, x and x squared: a log density is linear in them, and their sums are a Gaussian's statistics."""
    return np.hstack([np.ones((len(features), 1), np.float32), features, features * features])


def log_likelihoods(coefficients: Array, frame_terms: Array) -> Array:
    """[frame, state]"""
    return jax.nn.logsumexp(jnp.tensordot(frame_terms, coefficients, 1), axis=1)
