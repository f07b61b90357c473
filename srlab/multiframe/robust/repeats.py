"""Finds frames that repeat another. They share its noise, and counting them again would hide that noise."""

import numpy as np

from ...imaging.arrays import Array

_SAMPLE_PIXELS = 4000


def distances(planes: Array) -> Array:
    """The mean squared difference between each two frames as they are, from a sample of their pixels."""
    sample = planes.reshape(len(planes), -1)
    if sample.shape[1] > _SAMPLE_PIXELS:
        sample = sample[:, np.random.default_rng(0).integers(sample.shape[1], size=_SAMPLE_PIXELS)]
    usable, values = np.isfinite(sample).astype(float), np.nan_to_num(sample).astype(float)
    squares, shared, products = (
        np.einsum("ip,jp->ij", *pair) for pair in ((values**2, usable), (usable, usable), (values, values))
    )
    return np.where(shared > 0, (squares + squares.T - 2 * products) / np.maximum(shared, 1), np.inf)


def originals(distances: Array, nearest: float, usable: Array, reference: int) -> Array:
    """For each frame: the reference or the earliest frame that is within `nearest` of it, or itself."""
    found, kept = np.arange(len(distances)), [reference]
    for frame in np.flatnonzero(usable & (found != reference)):
        near = distances[frame, kept] < nearest
        if near.any():
            found[frame] = kept[near.argmax()]
        else:
            kept.append(int(frame))
    return found
