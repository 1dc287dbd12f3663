"""Boundaries below the frame."""

import numpy as np
from numpy.typing import NDArray

from align.acoustics.model import Model
from align.forced.decoding import Decoded
from align.forced.hearing import Heard


class Refiner:
    def __init__(self, model: Model) -> None:
        self._features = model.features

    def __call__(self, heard: Heard, decoded: Decoded) -> NDArray[np.float64]:
        """The time in seconds of each of `decoded.edges`."""
        times = decoded.edges * self._features.step
        times[-1] = len(heard.samples) / self._features.rate
        return times
