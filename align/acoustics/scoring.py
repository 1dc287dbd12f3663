"""How well each state of a model fits each frame."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from align.acoustics import gaussians
from align.acoustics.model import Model
from align.acoustics.network import Architecture, Network, end_to_end, outputs
from align.arrays import Floats, Ints
from align.features.cepstra import cepstra
from align.kernels import kernel, on_cpu, on_device

_CPU_BLOCK, _GPU_BLOCK = 512, 16384  # frames to a call, whatever the utterances' lengths: few shapes to compile
_BLOCKS = 4, 8, 30  # in contexts: long ones score little twice where they overlap, and short ones finish a batch

# What the garbage model loses on each frame to the best state.
GAUSSIAN_MARGIN = 4.0
HTK_MARGIN = 6.0  # longer windows and differences spread the scores further
NETWORK_MARGIN = 3.0


class Scores(NamedTuple):
    relative: Floats  # [frame, column]: log-likelihoods less the frame's best; the last column is garbage
    best: Floats  # by frame
    bank: Floats  # the filterbank, with less noise and echo if the network can take them out


class Scorer:
    """Holds a model's weights on the device."""

    def __init__(self, model: Model) -> None:
        self._features, self._columns = model.features, model.columns
        self._shape = model.network.architecture if model.network else None
        self.context = self._shape.reach if self._shape else 0  # frames to each side that bear on a frame's scores
        self.stride = self._shape.stride if self._shape else 1  # parts of a clip must start at multiples of this
        gaussian_margin = HTK_MARGIN if model.features.kind else GAUSSIAN_MARGIN
        self._margin = (NETWORK_MARGIN if model.network else gaussian_margin) + model.leniency
        self._weights = on_device(model.network.weights if model.network else model.gaussians.coefficients())
        least = -((_CPU_BLOCK if on_cpu() else _GPU_BLOCK) // -self.stride) * self.stride
        self._sizes = [least * max(1, -(own * self.context // -least)) for own in _BLOCKS]

    def __call__(self, banks: Sequence[Floats]) -> list[Scores]:
        """Score the filterbanks of several utterances, end to end in blocks."""
        padding = self._shape.padding if self._shape else 0
        frames, clips, starts = end_to_end([len(bank) for bank in banks], self.stride, padding)
        inputs = banks if self._shape else [gaussians.terms(cepstra(bank, self._features)) for bank in banks]
        spare = (0, self._sizes[-1])
        joined = np.concatenate(inputs).take(np.pad(frames, spare), axis=0)
        owners = np.pad(clips, spare, constant_values=len(banks))
        blocks = [
            (_score(self._shape, self._columns, self._margin, self._weights, joined[block], owners[block]), kept)
            for block, kept in self._blocks(owners, len(clips))
        ]
        parts = [[np.asarray(own)[kept] for own in found] for found, kept in blocks]
        relative, best, *enhanced = map(np.concatenate, zip(*parts, strict=True))
        spans = [slice(start, start + len(bank)) for start, bank in zip(starts.tolist(), banks, strict=True)]
        return [
            Scores(relative[span], best[span], enhanced[0][span] if enhanced else bank)
            for span, bank in zip(spans, banks, strict=True)
        ]

    def _blocks(self, owners: Ints, frames: int) -> Iterator[tuple[slice, slice]]:
        """Each block, and the part of it that is new and has all its context."""
        done = 0
        while done < frames:
            first = max(done - self.context, int(owners.searchsorted(owners[done])))
            last = first + max(size for size in self._sizes if size <= max(1.15 * (frames - first), self._sizes[0]))
            whole = frames if last >= frames else max(last - self.context, int(owners.searchsorted(owners[last])))
            yield slice(first, last), slice(done - first, whole - first)
            done = whole


def _scores(
    shape: Architecture | None, columns: int, margin: float, weights: Any, inputs: Array, clips: Array
) -> list[Array]:
    if shape:
        scores, enhanced = outputs(Network(shape, weights), inputs, clips)
    else:
        scores = gaussians.log_likelihoods(weights, inputs)
    best = (scores[:, columns:] if scores.shape[1] > columns else scores).max(axis=1)
    relative = jnp.minimum(scores[:, :columns] - best[:, None], 0)
    with_garbage = jnp.pad(relative, ((0, 0), (0, 1)), constant_values=-margin)
    return [with_garbage, best, enhanced] if shape and shape.enhances else [with_garbage, best]


_score = kernel(_scores, static=3)
