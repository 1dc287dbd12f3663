"""Where in a long script some audio might belong, by runs of phones that they have in common."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from align.arrays import Floats
from align.forced.graph import Phones
from align.forced.pronunciations import Script

_RUN = 4  # phones
_BAND = 64  # phones by which audio and text may drift apart and still vote together
_COMMON = 50  # a run is looked up at no more than this many places, the nearest


class Locator:
    """It only proposes places: the search decides."""

    def __init__(self, script: Script, phones: Phones) -> None:
        spoken = [
            (at, phone)
            for at, readings in enumerate(script.readings)
            for word in (readings[0] if readings else ())
            for phone in word[0].phones
        ]
        self._token, sequence = np.array(spoken, np.int64).reshape(-1, 2).T
        self._phones, self._length = phones, max(1, len(sequence))
        self._sorted = np.sort(self._runs(sequence) * self._length + np.arange(max(0, len(sequence) - _RUN + 1)))
        topology = phones.topology
        self._owner = np.zeros(topology.column.max() + 1, np.int64)
        self._owner[topology.column] = (np.arange(len(topology.size)) % (phones.garbage + 1)).repeat(topology.size)

    def places(self, scores: Floats, earliest: int) -> Iterable[int]:
        """Tokens from `earliest` on at which the audio may start, the nearest likely one first."""
        best = self._owner[scores.argmax(axis=1)]
        steady = best[1:][(best[1:] == best[:-1]) & (best[1:] != self._phones.silence)]
        runs = self._runs(steady[np.flatnonzero(np.diff(steady, prepend=-1))]) * self._length
        firsts = np.searchsorted(self._sorted, runs + np.searchsorted(self._token, earliest))
        lasts = np.minimum(np.searchsorted(self._sorted, runs + self._length), firsts + _COMMON)
        starts = [self._sorted[a:b] % self._length - at for at, (a, b) in enumerate(zip(firsts, lasts, strict=True))]
        bands = np.concatenate([np.zeros(0, np.int64), *starts]).clip(0) // _BAND
        if len(bands) < _RUN:
            return []
        votes = np.convolve(np.bincount(bands), [1, 1])[1:]
        nearest = int(np.argmax(votes >= 0.7 * votes.max()))
        return dict.fromkeys(int(self._token[max(0, band - 1) * _BAND]) for band in (nearest, int(votes.argmax())))

    def _runs(self, sequence: NDArray[np.int64]) -> NDArray[np.int64]:
        if len(sequence) < _RUN:
            return np.zeros(0, np.int64)
        return sliding_window_view(sequence, _RUN) @ (self._phones.garbage + 1) ** np.arange(_RUN)
