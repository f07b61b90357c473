"""The blur between the scene and a frame: the optics, then the box of one pixel (Eq. 2)."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..imaging.arrays import Array, as_image, require_finite
from ..imaging.parameters import number

Psf = str | float | ArrayLike | None

WIDEST = 8.0  # frame pixels
_FIRST_AIRY_ZERO = 3.8317


def optics_kernel(psf: Psf, scale: int) -> Array:
    """The point-spread function of the optics alone, on the result's grid and summing to 1.

    `psf` is None or "box" (perfect optics), "gaussian:SIGMA" or just SIGMA, "airy:RADIUS" (to the first
    dark ring), both in frame pixels, or an array that is already on the result's grid.
    """
    if psf is None or (isinstance(psf, str) and psf == "box"):
        return np.ones((1, 1))
    if isinstance(psf, Real):
        kernel = _gaussian(number(psf, "psf", 0, WIDEST) * scale)
    elif isinstance(psf, str):
        kernel = _named(psf, scale)
    else:
        kernel = as_image(psf, "psf").astype(float)
        require_finite(kernel, "psf")
        if kernel.ndim != 2 or kernel.sum() <= 0:
            raise InputError(
                f"psf must be 2-D with a positive sum, not shape {kernel.shape} with sum {kernel.sum():g}."
            )
    return kernel / kernel.sum()


def pixel_taps(scale: int, reach: int) -> Array:
    """One axis of the pixel's box, with the filter that turns samples into cubic B-spline coefficients.

    That filter (Unser 1999) decays by a factor 3.7 with each sample, and is cut after `reach` of them.
    """
    offsets = np.arange(-reach, reach + 1)
    prefilter = (math.sqrt(3) - 2) ** abs(offsets)
    # The last taps stand in for the rest, so that the filter still cancels the spline's variance of 1/3.
    prefilter[[0, -1]] -= prefilter @ (offsets**2 + 1 / 3) / (2 * (reach**2 + 1 / 3))
    return np.convolve(np.full(scale, 1 / scale), prefilter / prefilter.sum())


def _named(psf: str, scale: int) -> Array:
    name, _, width = psf.partition(":")
    try:
        shape, size = {"gaussian": _gaussian, "airy": _airy}[name.strip().lower()], float(width)
    except (KeyError, ValueError):
        raise InputError(
            f"psf must be 'box', 'gaussian:SIGMA', 'airy:RADIUS' or an array "
            f"(or 'estimate', to reconstruct), not {psf!r}."
        ) from None
    return shape(number(size, "The width of psf", 0, WIDEST) * scale)


def _distances(reach: float) -> Array:
    offsets = np.arange(-round(reach), round(reach) + 1)
    return np.hypot(offsets[:, None], offsets)


def _gaussian(sigma: float) -> Array:
    return np.exp(-0.5 * (_distances(3.5 * sigma) / max(sigma, 1e-6)) ** 2)


def _airy(radius: float) -> Array:
    from scipy.special import j1

    phase = np.maximum(_FIRST_AIRY_ZERO * _distances(4 * radius) / max(radius, 1e-6), 1e-6)
    return (j1(phase) / phase) ** 2


def describe(psf: Psf) -> str:
    """`psf` in a few words, which `optics_kernel` accepts again unless it was an array."""
    if psf is None or isinstance(psf, str):
        return psf or "box"
    return f"gaussian:{psf:.3g}" if isinstance(psf, Real) else f"array of shape {np.shape(psf)}"
