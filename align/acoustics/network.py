"""A small convolutional network that scores the same monophone states from a filterbank.

Its layers take one step for every few frames, which is most of its speed. The first layer reads each of those frames,
and the last scores each.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from align.search.graph import Floats

FIRST_REACH = 2  # frames that the first layer sees on each side of its own


class Network(NamedTuple):
    first: Floats  # [frame * channel, unit]
    taps: Floats  # [layer, 3, unit]: each unit is filtered through time on its own, twice as widely in each layer...
    mixers: Floats  # [layer, unit, unit]: ...and then the units are mixed
    biases: Floats  # [layer + 1, unit]
    last: Floats  # [unit, frame * state]
    last_bias: Floats  # by state

    @property
    def stride(self) -> int:
        """Frames to a step."""
        return self.last.shape[1] // len(self.last_bias)

    @property
    def context(self) -> int:
        """Frames seen on each side of a step."""
        return FIRST_REACH + self.stride * (2 ** len(self.taps) - 1)

    def scoring(self, states: Sequence[int]) -> "Network":
        """The network whose scores are those of these states, in this order."""
        by_frame = self.last.reshape(len(self.last), self.stride, -1)
        return self._replace(last=by_frame[..., states].reshape(len(self.last), -1), last_bias=self.last_bias[states])

    def fits(self, states: int) -> bool:
        """Whether its arrays belong together, and score so many states."""
        layers, (inputs, units) = len(self.taps), self.first.shape
        shapes = [(layers, 3, units), (layers, units, units), (layers + 1, units), (units, self.stride * states)]
        whole_frames = self.stride > 0 and inputs % (self.stride + 2 * FIRST_REACH) == 0
        return whole_frames and [weights.shape for weights in self[1:]] == [*shapes, (states,)]


def logits(network: Network, bank: Array) -> Array:
    """[..., frame, state] for all but the context at each end of `bank`. Those frames must make whole steps."""
    stride, frames = network.stride, bank.shape[-2] - 2 * FIRST_REACH
    seen = [bank[..., at : at + frames - stride + 1 : stride, :] for at in range(stride + 2 * FIRST_REACH)]
    units = jax.nn.relu(jnp.concatenate(seen, axis=-1) @ network.first + network.biases[0])
    for layer in range(len(network.taps)):
        gap, taps = 2**layer, network.taps[layer]
        before, units, after = units[..., : -2 * gap, :], units[..., gap:-gap, :], units[..., 2 * gap :, :]
        filtered = before * taps[0] + units * taps[1] + after * taps[2]
        units = units + jax.nn.relu(filtered @ network.mixers[layer] + network.biases[layer + 1])
    return (units @ network.last).reshape(*bank.shape[:-2], -1, len(network.last_bias)) + network.last_bias
