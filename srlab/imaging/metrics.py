"""How close an estimate is to the truth."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .arrays import Array, as_image
from .parameters import number

_SSIM_WINDOW = 11


def psnr(estimate: ArrayLike, truth: ArrayLike, *, data_range: float = 1.0) -> float:
    """Peak signal-to-noise ratio in decibels. Nothing is clipped or shaved.

    Parameters
    ----------
    estimate, truth : images of one shape
    data_range : float
        The peak. Unsigned integers are scaled to 0..1, so 1 suits them too.

    Examples
    --------
    >>> round(psnr([[0.5, 0.5]], [[0.6, 0.4]]), 6)
    20.0
    """
    first, second = _pair(estimate, truth)
    peak = number(data_range, "data_range", 0, above=True)
    with np.errstate(divide="ignore"):
        return float(10 * np.log10(peak**2 / np.mean((first - second) ** 2)))


def ssim(estimate: ArrayLike, truth: ArrayLike, *, data_range: float = 1.0) -> float:
    """Structural similarity with the Gaussian window of Wang et al. (2004), averaged over channels.

    Parameters
    ----------
    estimate, truth : images of one shape, at least 11 pixels on each side
    data_range : float
        As for `psnr`.

    Examples
    --------
    >>> ssim(np.eye(16), np.eye(16))
    1.0
    """
    from skimage.metrics import structural_similarity

    first, second = _pair(estimate, truth)
    if min(first.shape[:2]) < _SSIM_WINDOW:
        raise InputError(f"ssim needs at least {_SSIM_WINDOW} pixels on each side, not shape {first.shape}.")
    similarity = structural_similarity(
        first,
        second,
        data_range=number(data_range, "data_range", 0, above=True),
        channel_axis=-1 if first.ndim == 3 else None,
        gaussian_weights=True,
        sigma=1.5,
        use_sample_covariance=False,
    )
    return float(similarity)


def _pair(estimate: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    first, second = as_image(estimate, "estimate"), as_image(truth, "truth")
    if first.shape != second.shape:
        raise InputError(f"estimate has shape {first.shape}, but truth has shape {second.shape}.")
    return first.astype(float), second.astype(float)
