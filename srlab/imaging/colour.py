"""Luma, as both papers and the benchmark tables use it."""

import numpy as np

from .arrays import Array

LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601


def luma(image: Array) -> Array:
    """Full-range luma of one float image: grey and RGB with or without alpha, else the channels' mean."""
    if image.ndim == 2:
        return image
    if image.shape[-1] <= 2:
        return image[..., 0]
    if image.shape[-1] <= 4:
        return image[..., :3] @ LUMA_WEIGHTS.astype(image.dtype)
    return image.mean(axis=-1)
