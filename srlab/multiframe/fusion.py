"""Shift-and-add, the baseline that every multi-frame method has to beat."""

import numpy as np
from numpy.typing import ArrayLike

from ..imaging.arrays import Array, as_frames
from ..imaging.resampling import KERNELS, apply_taps
from .arguments import checked_scale, checked_shifts


def shift_and_add(frames: ArrayLike, scale: int, shifts: ArrayLike) -> Array:
    """Average the frames after enlarging each by bicubic interpolation and moving it into place.

    This removes noise and aliasing, but not the blur of the pixels. NaN pixels are left out.

    Parameters
    ----------
    frames : array of shape (count, rows, cols[, channels])
    scale : int
    shifts : array of shape (count, 2)
        (row, col) in frame pixels.

    Examples
    --------
    >>> shift_and_add(np.ones((2, 3, 5)), 2, [(0, 0), (0.5, 0.5)]).shape
    (6, 10)
    """
    stack, scale = as_frames(frames), checked_scale(scale)
    total = weight = np.zeros(())
    for frame, shift in zip(stack, checked_shifts(shifts, len(stack)), strict=True):
        usable = np.isfinite(frame)
        layers = np.stack([np.where(usable, frame, 0), usable], axis=-1)
        for axis, size in enumerate(frame.shape[:2]):
            places = (np.arange(size * scale) + 0.5) / scale - 0.5 - shift[axis]
            indices = np.floor(places).astype(int)[:, None] + np.arange(-1, 3)
            # Outside its own field a frame counts only where no other does.
            trust = np.where((places >= -0.5) & (places <= size - 0.5), 1, 1e-6)[:, None]
            weights = KERNELS["bicubic"].value(indices - places[:, None]) * trust
            layers = apply_taps(layers, indices.clip(0, size - 1), weights, axis)
        total, weight = total + layers[..., 0], weight + layers[..., 1]
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 0)
