"""From any channels and rate to one channel at the wanted rate, a block at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

_OPPOSED = -0.5  # the correlation below which a channel is taken to be wired in reverse


def mix_down(blocks: Iterable[np.ndarray], channel: int | None = None) -> Iterator[np.ndarray]:
    """One channel, or the mean of all with those in opposite phase turned over so that they do not cancel."""
    products: np.ndarray | float = 0.0
    for block in blocks:
        if channel is not None or block.shape[1] == 1:
            yield np.ascontiguousarray(block[:, channel or 0])
            continue
        sample = np.array(block[::7].T, np.float64, order="C")
        sample -= sample.mean(axis=1, keepdims=True)
        products = covariance = products + np.einsum("it,jt->ij", sample, sample)
        power = covariance.diagonal()
        loudest = power.argmax()
        signs = np.where(covariance[loudest] < _OPPOSED * np.sqrt(power * power[loudest]), -1, 1)
        mixed = block[:, 0].copy()
        for other in range(1, len(signs)):  # several times faster than a product with so thin a matrix
            (np.add if signs[other] == signs[0] else np.subtract)(mixed, block[:, other], out=mixed)
        yield mixed / len(signs)


def resample(blocks: Iterable[np.ndarray], source_rate: float, rate: int) -> Iterator[np.ndarray]:
    """Resample with no shift in time."""
    if source_rate == rate:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(source_rate, rate, 1, dtype="float32")
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
