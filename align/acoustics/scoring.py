"""How well each state of a model fits each frame."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from align.acoustics import gaussians
from align.acoustics.model import Model
from align.acoustics.network import CONTEXT, Network, logits
from align.arrays import Floats
from align.features.cepstra import cepstra
from align.kernels import XLA_OPTIONS, keep_compiled_code, on_cpu

_CPU_BLOCK, _GPU_BLOCK = 512, 16384  # frames to a call, whatever the utterances' lengths: one shape to compile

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
        keep_compiled_code()
        self._features, self._uses_network = model.features, model.network is not None
        gaussian_margin = HTK_MARGIN if model.features.kind else GAUSSIAN_MARGIN
        self._margin = (NETWORK_MARGIN if model.network else gaussian_margin) + model.leniency
        self._weights = jax.device_put(model.network or model.gaussians.coefficients())
        self._block = _CPU_BLOCK if on_cpu() else _GPU_BLOCK

    def __call__(self, banks: Sequence[Floats]) -> list[Scores]:
        """Score the filterbanks of several utterances, end to end in blocks."""
        inputs, context = [self._inputs(bank) for bank in banks], 2 * CONTEXT if self._uses_network else 0
        starts = list(accumulate(map(len, inputs), initial=0))
        joined = np.concatenate([*inputs, np.zeros((self._block, inputs[0].shape[1]), np.float32)])
        blocks = [
            _score(self._weights, joined[at : at + self._block + context], self._margin)
            for at in range(0, starts[-1] - context, self._block)
        ]
        relative, best = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        spans = [slice(start, start + len(bank)) for start, bank in zip(starts, banks, strict=False)]
        return [Scores(relative[span], best[span]) for span in spans]

    def _inputs(self, bank: Floats) -> Floats:
        if self._uses_network:
            return bank.take(np.arange(-CONTEXT, len(bank) + CONTEXT), axis=0, mode="clip")
        return gaussians.terms(cepstra(bank, self._features))


@partial(jax.jit, static_argnames="margin", compiler_options=XLA_OPTIONS)
def _score(weights: Any, inputs: Array, margin: float) -> tuple[Array, Array]:
    scores = (logits if isinstance(weights, Network) else gaussians.log_likelihoods)(weights, inputs)
    best = scores.max(axis=1)
    return jnp.pad(scores - best[:, None], ((0, 0), (0, 1)), constant_values=-margin), best
