"""How well each state of a model fits each frame."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from align.acoustics import gaussians, network
from align.acoustics.features import cepstra
from align.acoustics.model import Model
from align.search.graph import Floats

_BLOCK = 512  # frames to a call, whatever the lengths of the utterances: one shape to compile

# What the garbage model loses on each frame to the best state.
GAUSSIAN_MARGIN = 4.0
NETWORK_MARGIN = 3.0


class Scores(NamedTuple):
    relative: Floats  # [frame, column]: log-likelihoods less the frame's best; the last column is garbage
    best: Floats  # by frame


class Scorer:
    """Holds a model's weights on the device."""

    def __init__(self, model: Model) -> None:
        self._features = model.features
        self._uses_network = model.network is not None
        self._weights = jax.device_put(model.network or model.gaussians.coefficients())

    def __call__(self, banks: Sequence[Floats]) -> list[Scores]:
        """Score the filterbanks of several utterances."""
        context = network.CONTEXT if self._uses_network else 0
        if self._uses_network:
            inputs = [bank.take(np.arange(-context, len(bank) + context), axis=0, mode="clip") for bank in banks]
        else:
            inputs = [gaussians.terms(cepstra(bank, self._features)) for bank in banks]
        starts = np.cumsum([0, *map(len, inputs)])
        joined = np.concatenate([*inputs, np.zeros((_BLOCK, inputs[0].shape[1]), np.float32)])
        blocks = [
            _score(self._weights, joined[at : at + _BLOCK + 2 * context], self._uses_network)
            for at in range(0, starts[-1] - 2 * context, _BLOCK)
        ]
        relative, best = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        spans = [slice(start, start + len(bank)) for start, bank in zip(starts, banks, strict=False)]
        return [Scores(relative[span], best[span]) for span in spans]


@partial(jax.jit, static_argnums=2)
def _score(weights: Any, inputs: Array, uses_network: bool) -> tuple[Array, Array]:
    scores = (network.logits if uses_network else gaussians.log_likelihoods)(weights, inputs)
    best = scores.max(axis=1)
    margin = NETWORK_MARGIN if uses_network else GAUSSIAN_MARGIN
    return jnp.pad(scores - best[:, None], ((0, 0), (0, 1)), constant_values=-margin), best
