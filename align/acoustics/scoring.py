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
from align.kernels import XLA_OPTIONS, on_cpu
from align.search.graph import Floats

_CPU_BLOCK, _GPU_BLOCK = 768, 16380  # frames to a call, whatever the utterances' lengths: one shape to compile

# What the garbage model loses on each frame to the best state.
GAUSSIAN_MARGIN = 4.0
HTK_MARGIN = 6.0  # longer windows and differences spread the scores further
NETWORK_MARGIN = 3.0


class Scores(NamedTuple):
    relative: Floats  # [frame, column]: log-likelihoods less the frame's best; the last column is garbage
    best: Floats  # by frame


class Scorer:
    """Holds a model's weights on the device."""

    def __init__(self, model: Model) -> None:
        self._features = model.features
        self._uses_network = model.network is not None
        gaussian_margin = HTK_MARGIN if model.features.kind else GAUSSIAN_MARGIN
        self._margin = (NETWORK_MARGIN if self._uses_network else gaussian_margin) + model.leniency
        self._context, self._stride = (model.network.context, model.network.stride) if model.network else (0, 1)
        self._weights = jax.device_put(model.network or model.gaussians.coefficients())

    def __call__(self, banks: Sequence[Floats]) -> list[Scores]:
        """Score the filterbanks of several utterances."""
        context = self._context
        if self._uses_network:
            # Each starts on a step of the network, so that its scores do not depend on what comes before it.
            ends = [len(bank) + context + -(len(bank) + 2 * context) % self._stride for bank in banks]
            inputs = [
                bank.take(np.arange(-context, end), axis=0, mode="clip") for bank, end in zip(banks, ends, strict=True)
            ]
        else:
            inputs = [gaussians.terms(cepstra(bank, self._features)) for bank in banks]
        block = _CPU_BLOCK if on_cpu() else _GPU_BLOCK
        starts = np.cumsum([0, *map(len, inputs)])
        joined = np.concatenate([*inputs, np.zeros((block, inputs[0].shape[1]), np.float32)])
        blocks = [
            _score(self._weights, joined[at : at + block + 2 * context], self._uses_network, self._margin)
            for at in range(0, starts[-1] - 2 * context, block)
        ]
        relative, best = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        spans = [slice(start, start + len(bank)) for start, bank in zip(starts, banks, strict=False)]
        return [Scores(relative[span], best[span]) for span in spans]


@partial(jax.jit, static_argnums=(2, 3), compiler_options=XLA_OPTIONS)
def _score(weights: Any, inputs: Array, uses_network: bool, margin: float) -> tuple[Array, Array]:
    scores = (network.logits if uses_network else gaussians.log_likelihoods)(weights, inputs)
    best = scores.max(axis=1)
    return jnp.pad(scores - best[:, None], ((0, 0), (0, 1)), constant_values=-margin), best
