"""Weighted least squares for all frames at once."""

import numpy as np

from ..imaging.arrays import Array

# BLAS takes larger products to its threads, which then spin for a tenth of a second on the kernels' cores.
_CHUNK = 1024


def normal_equations(design: Array, weights: Array, observed: Array) -> tuple[Array, Array]:
    """Xᵀ W X and Xᵀ W y for each frame. X is ([frames,] columns, pixels); W and y are (frames, pixels)."""
    normal = np.zeros((len(weights), design.shape[-2], design.shape[-2]))
    pull = np.zeros((*normal.shape[:2], 1))
    for start in range(0, weights.shape[1], _CHUNK):
        some = slice(start, start + _CHUNK)
        weighted = design[..., some] * weights[:, None, some]
        normal += weighted @ design[..., some].swapaxes(-1, -2)
        pull += weighted @ observed[:, some, None]
    return normal, pull
