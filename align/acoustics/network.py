"""A small convolutional network that scores the same monophone states from a filterbank."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from align.arrays import Floats

FIRST_TAPS = 5
DILATIONS = (1, 2, 4, 8)
CONTEXT = FIRST_TAPS // 2 + sum(DILATIONS)  # frames seen on each side


class Network(NamedTuple):
    first: Floats  # [tap * channel, unit]
    taps: Floats  # [layer, 3, unit]: each unit is filtered through time on its own...
    mixers: Floats  # [layer, unit, unit]: ...and then the units are mixed
    biases: Floats  # [layer + 1, unit]
    last: Floats  # [unit, state]
    last_bias: Floats

    def scoring(self, states: Sequence[int]) -> Network:
        """The network whose scores are those of these states, in this order."""
        return self._replace(last=self.last[:, states], last_bias=self.last_bias[states])

    def fits(self, states: int) -> bool:
        """Whether its arrays belong together, and score so many states."""
        layers, (inputs, units) = len(DILATIONS), self.first.shape
        shapes = [(layers, 3, units), (layers, units, units), (layers + 1, units), (units, states), (states,)]
        return inputs % FIRST_TAPS == 0 and [weights.shape for weights in self[1:]] == shapes


def logits(network: Network, bank: Array) -> Array:
    """[..., frame, state] for all but the CONTEXT frames at each end of `bank`."""
    frames = bank.shape[-2] - FIRST_TAPS + 1
    stacked = jnp.concatenate([bank[..., tap : tap + frames, :] for tap in range(FIRST_TAPS)], axis=-1)
    units = jax.nn.relu(stacked @ network.first + network.biases[0])
    for layer, gap in enumerate(DILATIONS):
        before, units, after = units[..., : -2 * gap, :], units[..., gap:-gap, :], units[..., 2 * gap :, :]
        taps = network.taps[layer]
        filtered = before * taps[0] + units * taps[1] + after * taps[2]
        units = units + jax.nn.relu(filtered @ network.mixers[layer] + network.biases[layer + 1])
    return units @ network.last + network.last_bias
