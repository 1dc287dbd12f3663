"""Cheap ways into arrays for the kernels. Indexing with [] would spend time on negative indices, in every step."""

import math

import numpy as np
from jax import Array, lax

from align.arrays import Floats
from align.search.packing import Table


def part(values: Table, first: Array, size: int) -> Array:
    """Along the last axis."""
    return lax.dynamic_slice_in_dim(values, first, size, values.ndim - 1, allow_negative_indices=False)


def put_part(values: Array, first: Array, new: Array) -> Array:
    return lax.dynamic_update_slice_in_dim(values, new, first, values.ndim - 1, allow_negative_indices=False)


def at(values: Table, *index: Array) -> Array:
    rest = values.shape[len(index) :]
    found = lax.dynamic_slice(values, index + (0,) * len(rest), (1,) * len(index) + rest, allow_negative_indices=False)
    return found.reshape(rest)


def put(values: Array, index: Array, value: Array) -> Array:
    return lax.dynamic_update_index_in_dim(values, value, index, 0, allow_negative_indices=False)


def aligned_empty(shape: tuple[int, ...]) -> Floats:
    """An array that starts on a cache line, which JAX uses in place."""
    memory = np.empty(math.prod(shape) + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)
