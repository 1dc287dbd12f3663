"""From a filterbank to cepstra and their differences: lexalign's own, or as HTK computes them."""

from functools import cache

import numpy as np

from align.arrays import Floats
from align.features.settings import Features


def cepstra(bank: Floats, settings: Features) -> Floats:
    """[frame, settings.width]: mel cepstra with their first and second differences, or those that HTK's kind names."""
    windows = {"D": settings.delta_window, "A": settings.acceleration_window, "T": 2}
    reaches = [windows[name] for name in windows if name in settings.qualifiers]
    parts = [bank @ cosines(settings)]
    for reach in reaches if settings.kind else [settings.delta_window] * 2:
        parts.append(_deltas(parts[-1], reach))
    if "N" in settings.qualifiers:
        parts[0] = parts[0][:, :-1]
    return np.hstack(parts)


@cache
def cosines(settings: Features) -> Floats:
    """[column of the filterbank, static feature]"""
    count = settings.channels
    if not settings.kind:
        import scipy.fft  # slow to import, and the network needs no cepstra

        return scipy.fft.dct(np.eye(count), norm="ortho")[:, : settings.cepstra].astype(np.float32)
    matrix = np.eye(count)
    if settings.base != "FBANK":
        orders = np.array([*range(1, settings.cepstra + 1), *[0] * ("0" in settings.qualifiers)])
        lifter = 1 + settings.lifter / 2 * np.sin(np.pi * orders / (settings.lifter or 1))
        matrix = np.cos(np.outer(np.arange(count) + 0.5, orders) * np.pi / count) * lifter * np.sqrt(2 / count)
    matrix *= settings.scale
    if "E" in settings.qualifiers:
        matrix = np.pad(matrix, (0, 1))
        matrix[-1, -1] = 1
    return matrix.astype(np.float32)


def _deltas(values: Floats, reach: int) -> Floats:
    padded, lags = np.concatenate([*[values[:1]] * reach, values, *[values[-1:]] * reach]), range(1, reach + 1)
    scale = np.float32(2 * sum(lag * lag for lag in lags))
    slopes = [
        (padded[reach + lag :][: len(values)] - padded[reach - lag :][: len(values)]) * (lag / scale) for lag in lags
    ]
    return sum(slopes[1:], slopes[0])
