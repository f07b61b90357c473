"""What all windows of one channel share. Its values have a spread of 1."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from ...imaging.arrays import Array
from ..blur import optics_kernel
from .response import Response


@dataclass(frozen=True)
class Model:
    scale: int
    optics: Array  # the blur that is undone
    softness: float  # σ, in frame pixels, of a further blur that the solver undoes and the result gets back
    response: Response
    noise_variance: Array
    noise_is_fixed: bool
    noise_is_exact: bool  # the evidence saw whole frames, with nothing screened out
    prior_precision: float  # α as the evidence has it
    strength: float  # the caller's α over that
    phi: float
    reference: int

    @property
    def whole_optics(self) -> Array:
        return softened(self.optics, self.softness, self.scale)

    def floor(self, noise_variance: Array) -> float:
        """The squared difference between neighbours that is lost in the noise: the prior's least variance."""
        return float(np.sqrt(2 / self.prior_precision / np.mean(1 / noise_variance)))


def softened(optics: Array, softness: float, scale: int) -> Array:
    gaussian = optics_kernel(softness, scale)
    shape = np.add(optics.shape, gaussian.shape) - 1
    return fft.irfft2(fft.rfft2(optics, shape) * fft.rfft2(gaussian, shape), shape)
