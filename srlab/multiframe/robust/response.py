"""How the solver behaves where its prior is even, from the alias blocks of a tiny problem.

Everything is a function of α / β, for the prior α fᵀ C f and frames of one precision β.
"""

import numpy as np

from ...imaging.arrays import Array
from ...imaging.resampling import resize
from ..blocks import energy
from ..blur import Psf
from ..fourier import FourierProblem
from ..motion import Motion
from ..planes import blurred

_RATIOS = np.logspace(-6, 2, 17)
_SIDE = 7

# Fitted so that the 90% interval holds 90% of the errors on photographs.
_ROUGHNESS_SHARE, _FLOOR_SHARE = 0.6, 0.005


class Response:
    def __init__(self, scale: int, motion: Motion, psf: Psf) -> None:
        frames = np.zeros((len(motion.shift), _SIDE, _SIDE))
        blocks = FourierProblem(frames, scale, motion.shifts, psf=psf, power=1).blocks_without_mean()
        left, strengths, right = np.linalg.svd(blocks.sensor / np.sqrt(blocks.roughness)[:, None], False)
        passed = strengths**2 / (strengths**2 + _RATIOS[:, None, None])
        average = blocks.multiplicity / blocks.multiplicity.sum()
        shares = np.einsum("rks,kfs->rf", passed * average[:, None], energy(left)).clip(1e-9, 1 - 1e-9)
        self._determined = shares.sum(axis=1) / scale**2  # MacKay's γ, per pixel
        unexplained = 1 - np.einsum("rks,ksa->rka", passed, energy(right))
        self._variance = np.maximum((unexplained / blocks.roughness).mean(axis=2) @ average / _RATIOS, 1e-12)
        if motion.twist.any():  # then each frame has each sub-pixel position somewhere
            shares[...] = shares.mean(axis=1, keepdims=True)
        self._log_odds = np.log(shares / (1 - shares)).astype(np.float32)

    def odds(self, ratio: Array) -> Array:
        """h / (1 - h) for (frames, pixels), where the image absorbs a share h of a pixel's own noise."""
        position = (2 * np.log10(ratio / float(_RATIOS[0]))).clip(0, len(_RATIOS) - 1.001)
        index = position.astype(np.int32)
        place, table = index + len(_RATIOS) * np.arange(len(ratio))[:, None], self._log_odds.T.ravel()
        low = table.take(place)
        return np.exp(low + (position - index.astype(np.float32)) * (table.take(place + 1) - low))

    def error_variance(self, image: Array, precision: Array, floor: float) -> Array:
        """The posterior variance of each pixel, with the α that the evidence gives for its neighbourhood.

        `precision` is the frames' β around each frame pixel, and the image has a spread of about 1.
        """
        beta = np.maximum(resize(precision, image.shape, kernel="bilinear"), 1e-6)
        padded = np.pad(image, 1, "edge")
        down, across = np.diff(padded[:, 1:-1], axis=0) ** 2, np.diff(padded[1:-1], axis=1) ** 2
        roughness = blurred((down[1:] + down[:-1] + across[:, 1:] + across[:, :-1])[None] / 8)[0]
        # MacKay's fixed point, α fᵀ C f = γ, solved for α / β at each pixel.
        observed = np.log(beta * (_ROUGHNESS_SHARE * roughness + _FLOOR_SHARE * floor))
        variance = np.interp(observed, np.log(self._determined / _RATIOS)[::-1], np.log(self._variance)[::-1])
        return np.minimum(np.exp(variance.astype(np.float32)) / beta, np.maximum(1, 4 * roughness))
