"""Measures noise, blur and α on one window of the frames, with the paper's Fourier model."""

from dataclasses import replace

import numpy as np

from ...imaging.arrays import Array
from ..blur import Psf
from ..fourier import FourierProblem
from ..motion import centre
from .graininess import flattest_variance
from .screening import screen
from .spectrum import Spectrum, fit_spectrum
from .window import Window

MOST_FRAMES = 16
_BLOCKS = 400
_FINE_SCALE = 8


def calibrate(
    frames: Array, window: Window, reference: int, scale: int, psf: Psf, noise_variance: float | None
) -> Spectrum:
    """Fades the frames out by a taper that moves with the scene, which makes them periodic as Eq. 9 needs."""
    motion = window.motion
    # Aliasing that is wrongly screened out would pass for noise, so only the grossest strays are.
    screening = screen(frames, motion, window.field, reference, slack=2)
    trust, quarter = screening.trust.mean(axis=(1, 2)), (centre(window.field) + 0.5 + 0.5j) / 4
    near = (abs(motion.shift.real) < quarter.real) & (abs(motion.shift.imag) < quarter.imag)
    chosen = np.flatnonzero(near & (trust > 0.8 * trust.max()))
    from_all_through = np.arange(len(chosen)) * (5**0.5 - 1) / 2 % 1
    chosen = chosen[np.lexsort([from_all_through, abs(motion.twist[chosen])])[:MOST_FRAMES]]
    chosen = chosen if chosen.size else np.array([reference])
    if noise_variance is None and len(chosen) == 1:  # one frame's evidence takes its aliases for noise
        noise_variance = flattest_variance(frames[chosen[0]])

    cleaned, shifts = (
        np.where(screening.trust > 0.5, frames, screening.expected)[chosen],
        motion[chosen].shifts,
    )
    down, across = (_taper(size, along) for size, along in zip(window.field, shifts.T, strict=True))
    tapered = (cleaned - cleaned.mean()) * down[:, :, None] * across[:, None]
    # Detail beyond the grid would pass for noise too, so the grid is a fine one unless a PSF array fixes it.
    problem = FourierProblem(
        tapered, _FINE_SCALE if psf is None or np.isscalar(psf) else scale, shifts, psf=psf, power=1
    )
    made_up = np.mean((screening.trust[chosen] <= 0.5) * (down[:, :, None] * across[:, None]) ** 2)
    return replace(
        fit_spectrum(problem.thinned(_BLOCKS), scale, noise_variance),
        exact=len(chosen) > 1 and made_up < 3e-4,
    )


def _taper(size: int, shifts: Array) -> Array:
    """Hann's window over the part that all frames see, with a mean square of 1."""
    low, high = shifts.max() - 0.5, size + shifts.min() - 0.5
    position = (np.arange(size) + shifts[:, None] - low) / max(high - low, 1)
    taper = np.sin(np.pi * position.clip(0, 1)) ** 2
    return taper / np.sqrt(np.mean(taper**2) + 1e-20)
