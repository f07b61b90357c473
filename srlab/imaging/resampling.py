"""Separable resizing on the project's grid, where the result covers exactly the input's field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .arrays import Array, as_image
from .parameters import choice, whole_number


@dataclass(frozen=True)
class Kernel:
    """An interpolation kernel: its value at a distance in samples, and the distance where it ends."""

    value: Callable[[Array], Array]
    radius: float


def _keys_cubic(distance: Array) -> Array:
    t = abs(distance)
    return np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, np.where(t < 2, ((2.5 - 0.5 * t) * t - 4) * t + 2, 0))


KERNELS = {
    "nearest": Kernel(lambda t: ((t > -0.5) & (t <= 0.5)).astype(float), 0.5),
    "bilinear": Kernel(lambda t: np.maximum(1 - abs(t), 0), 1),
    "bicubic": Kernel(_keys_cubic, 2),
    "lanczos": Kernel(lambda t: np.sinc(t) * np.sinc(t / 3) * (abs(t) < 3), 3),
}


def resampling_taps(size: int, new_size: int, kernel: Kernel, border: str = "trim") -> tuple[Array, Array]:
    """Indices and weights, both (new_size, taps), that resize one axis. Shrinking is antialiased."""
    stretch = max(size / new_size, 1)
    centres = (np.arange(new_size) + 0.5) * size / new_size - 0.5
    reach = kernel.radius * stretch
    indices = np.floor(centres - reach).astype(int)[:, None] + 1 + np.arange(int(np.ceil(2 * reach)))
    weights = kernel.value((indices - centres[:, None]) / stretch)
    if border == "trim":
        weights = weights * ((indices >= 0) & (indices < size))
    return indices.clip(0, size - 1), weights / weights.sum(axis=1, keepdims=True)


def apply_taps(image: Array, indices: Array, weights: Array, axis: int) -> Array:
    """Replace `axis` of a float image by the weighted sums that `indices` and `weights` describe."""
    from scipy import sparse

    lines = np.moveaxis(image, axis, 0)
    starts = np.arange(len(indices) + 1) * indices.shape[1]
    matrix = sparse.csr_array(
        (weights.ravel().astype(image.dtype), indices.ravel(), starts), shape=(len(indices), len(lines))
    )
    return np.moveaxis((matrix @ lines.reshape(len(lines), -1)).reshape(-1, *lines.shape[1:]), 0, axis)


def on_grid(image: Array, shape: Sequence[int]) -> Array:
    """The pixel under each centre of another grid. Unlike `resize`, it keeps the dtype and never averages."""
    rows, cols = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for old, new in zip(image.shape[:2], shape[:2], strict=True)
    )
    return image[np.ix_(rows, cols)]


def resize(image: ArrayLike, shape: Sequence[int], *, kernel: str = "bicubic", border: str = "trim") -> Array:
    """Resize by interpolation, with antialiasing when shrinking.

    Parameters
    ----------
    image : array of shape (rows, cols[, channels])
    shape : (rows, cols)
        The new size. A third entry is ignored, so another image's shape will do.
    kernel : {"bicubic", "nearest", "bilinear", "lanczos"}
        Bicubic is Keys' kernel with a = -0.5.
    border : {"trim", "replicate"}
        Drop the taps that fall outside, as Pillow does, or repeat the edge, as MATLAB does.

    Examples
    --------
    >>> resize([[0.0, 1.0]], (1, 4), kernel="bilinear")
    array([[0.  , 0.25, 0.75, 1.  ]])
    """
    resized = as_image(image)
    chosen = KERNELS[choice(kernel, "kernel", KERNELS)]
    choice(border, "border", ("trim", "replicate"))
    if np.shape(shape) not in ((2,), (3,)):
        raise InputError(f"shape must be (rows, cols), not {shape!r}.")
    for axis in (1, 0):
        new_size = whole_number(shape[axis], f"shape[{axis}]", 1)
        resized = apply_taps(resized, *resampling_taps(resized.shape[axis], new_size, chosen, border), axis)
    return resized
