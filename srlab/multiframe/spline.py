"""Cubic B-spline interpolation, which lets a frame's pixels fall between the result's."""

import numpy as np

from ..imaging.arrays import Array


def spline_taps(positions: Array) -> tuple[Array, Array]:
    """The first of the four coefficients that each position reads, and their weights on a new axis."""
    whole = np.floor(positions)
    t = positions - whole
    s = 1 - t
    weights = np.stack([s * s * s, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t), t * t * t], axis=-1) / 6
    return whole.astype(np.int32) - 1, weights
