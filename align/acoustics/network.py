"""A small convolutional network that scores classes, such as monophone states, from a filterbank.

Narrow layers at the frame rate keep the timing. Wider ones between them, at a fraction of that rate, bring a long
context at little cost. Nothing passes from one clip to another, so many clips can be scored end to end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from align.arrays import Floats, Ints

MAX_REACH = 4096  # frames

type Weights = dict[str, Floats]


class Architecture(NamedTuple):
    """Each residual layer filters every unit through time, by three taps a dilation apart, and then mixes the units."""

    window: int = 5  # frames that the first layer sees
    units: int = 64
    dilations: tuple[int, ...] = (1, 2)  # of the layers at the frame rate, which come last
    stride: int = 4  # frames to a step of the slow layers
    slow_units: int = 160
    slow_dilations: tuple[int, ...] = (1, 2, 4, 8, 1, 12)
    padding: int = 0  # copies of a clip's first and last frames that are put around it
    enhances: bool = True  # it also estimates the filterbank without its noise and echo

    @property
    def reach(self) -> int:
        """How many frames to each side can bear on a frame's scores, rounded up to whole steps."""
        steps = sum(self.slow_dilations) + bool(self.slow_dilations)
        return self.stride * (steps - (self.window // 2 + sum(self.dilations)) // -self.stride)

    def shapes(self, channels: int, classes: int) -> dict[str, tuple[int, ...]]:
        """Of the weights. Each matrix has a bias too."""
        units, slow, stacked = self.units, self.slow_units, self.stride * self.units
        matrices: dict[str, tuple[int, ...]] = {"first": (self.window * channels, units), "last": (units, classes)}
        taps = {"taps": (len(self.dilations), 3, units)}
        matrices["mixers"] = len(self.dilations), units, units
        if layers := len(self.slow_dilations):
            matrices |= {"down": (stacked, slow), "slow_mixers": (layers, slow, slow), "up": (slow, stacked)}
            taps["slow_taps"] = layers, 3, slow
        if self.enhances:
            matrices["enhancer"] = units, channels
        return matrices | taps | {f"{name}_bias": (*shape[:-2], shape[-1]) for name, shape in matrices.items()}


class Network(NamedTuple):
    architecture: Architecture
    weights: Weights

    @property
    def classes(self) -> int:
        return len(self.weights["last_bias"])

    def scoring(self, classes: Sequence[int]) -> Network:
        """The network whose scores are those of these classes, in this order."""
        return self._replace(weights=self.weights | {name: self.weights[name][..., classes] for name in _OUTPUT})

    def combining(self, codes: Floats) -> Network:
        """The network whose scores are sums of this one's. `codes` is [old class, new class]."""
        return self._replace(weights=self.weights | {name: self.weights[name] @ codes for name in _OUTPUT})

    def fits(self, channels: int) -> bool:
        """Whether its arrays belong together, and take so many channels."""
        shape = self.architecture
        sizes = shape.window, shape.stride, shape.padding + 1, *shape.dilations, *shape.slow_dilations
        return (
            all(isinstance(size, int) and size > 0 for size in sizes)
            and max(shape.reach, shape.padding) <= MAX_REACH
            and {name: own.shape for name, own in self.weights.items()} == shape.shapes(channels, self.classes)
            and all(np.isfinite(own).all() for own in self.weights.values())
        )


_OUTPUT = "last", "last_bias"


def end_to_end(lengths: Sequence[int], stride: int, padding: int) -> tuple[Ints, Ints, Ints]:
    """Clips of these lengths as the network takes them: each padded, and starting on a step.

    Gives for each place its frame among all the clips' frames, and its clip; and for each clip its first frame's place.
    """
    own = np.array(lengths, np.int32)
    sizes = -((own + 2 * padding) // -stride) * stride
    clips = np.arange(len(own), dtype=np.int32).repeat(sizes)
    starts = np.cumsum(sizes, dtype=np.int32) - sizes + padding
    within = np.clip(np.arange(len(clips), dtype=np.int32) - starts[clips], 0, own[clips] - 1)
    return within + (np.cumsum(own, dtype=np.int32) - own)[clips], clips, starts


def outputs(network: Network, bank: Array, clips: Array) -> tuple[Array, Array]:
    """[frame, class]: the logits; and [frame, channel]: the enhanced filterbank. `clips` numbers each frame's clip."""
    shape, weights = network

    def dense(name: str, inputs: Array) -> Array:
        return inputs @ weights[name] + weights[f"{name}_bias"]

    def layers(prefix: str, dilations: Sequence[int], units: Array, clips: Array) -> Array:
        stacks = (weights[prefix + name] for name in ("taps", "mixers", "mixers_bias"))
        for gap, taps, mixer, bias in zip(dilations, *stacks, strict=True):
            before, after = _neighbours(units, clips, (-gap, gap))
            units = units + jax.nn.relu((before * taps[0] + units * taps[1] + after * taps[2]) @ mixer + bias)
        return units

    lags = range(-(shape.window // 2), (shape.window + 1) // 2)
    units = jax.nn.relu(dense("first", jnp.hstack(_neighbours(bank, clips, lags))))
    if shape.slow_dilations:
        slow = dense("down", units.reshape(-1, shape.stride * shape.units))
        slow = layers("slow_", shape.slow_dilations, slow, clips[:: shape.stride])
        units = units + dense("up", slow).reshape(units.shape)
    units = layers("", shape.dilations, units, clips)
    return dense("last", units), bank + dense("enhancer", units) if shape.enhances else bank


def _neighbours(values: Array, clips: Array, lags: Sequence[int]) -> list[Array]:
    """For each lag, every frame's neighbour at that distance, or zeros where that is in another clip."""
    most, count = max(map(abs, lags)), len(clips)
    padded, others = jnp.pad(values, ((most, most), (0, 0))), jnp.pad(clips, most)
    near = [slice(most + lag, most + lag + count) for lag in lags]
    return [padded[own] * (others[own] == clips)[:, None] for own in near]
