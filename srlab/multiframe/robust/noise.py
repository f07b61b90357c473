"""How far each frame pixel may be from the model: noise, plus a misfit that grows with the local detail."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.arrays import Array
from ..planes import neighbourhood
from .response import Response

QUIETEST = 1e-6  # of the scene's variance: single precision resolves no less

# Misfits times scale²: about the squared displacement, in frame pixels, that would cause as much.
_GRID_MISFIT = 0.093  # where a pixel's edge cuts the grid's pixels in half
_GRID_OVER_MISFIT = 4  # at most, since the image absorbs much of it
_ORDINARY_MISFIT = 0.3  # aliasing that few frames leave unresolved stays below this...
_ORDINARY_SHARE = 0.25  # ...and is mostly the prior's to explain
_REAL_CAMERA_MISFIT = 0.25
_EDGE_LEEWAY = 0.08
_CLEARLY_BAD, _NEGLIGIBLE = 1.0, 0.05

# The prior's variance at a pixel, from the detail there and the floor.
_DETAIL_VARIANCE, _FLOOR_VARIANCE = 1.5, 4.0


@dataclass(frozen=True)
class Residuals:
    """A sample of a solve, as (frames, pixels)."""

    values: Array
    detail: Array
    wide_detail: Array  # averaged over a few pixels, since detail that the solve missed lies beside the rest
    weights: Array
    counted: Array
    density: float  # the share of the pixels that the solve used


@dataclass(frozen=True)
class Noise:
    """A pixel of frame k has variance ``variance[k] + misfit[k] * detail``; detail is a squared slope."""

    variance: Array
    misfit: Array
    scale: int

    def pixel_variance(self, slopes: tuple[Array, Array], fractions: Array) -> Array:
        """`slopes` are the detail down and across; the frames' pixels begin at `fractions` of the grid's."""
        # A pixel's edge that cuts through the grid's pixels sees detail that the grid cannot hold.
        worst = _GRID_MISFIT / self.scale**2
        if self.misfit.any():  # a soft scene has no such detail
            worst = np.clip(_GRID_OVER_MISFIT * np.median(self.misfit), worst / 10, worst)
        cuts = worst * np.sin(np.pi * fractions.T) ** 2
        ordinary = _ORDINARY_SHARE * min(np.median(self.misfit), 2 * _ORDINARY_MISFIT / self.scale**2)
        factors = np.maximum(cuts, np.maximum(ordinary, self._excess * self.discount)).astype(np.float32)
        total = slopes[0] * factors[0][:, None, None]
        total += slopes[1] * factors[1][:, None, None]
        total += self.variance.astype(np.float32)[:, None, None]
        return total

    def plausibility(self, residual: Array, variance: Array, slopes: tuple[Array, Array]) -> Array:
        """From 1 to 0 as a pixel passes 5 deviations from the model, or its neighbourhood 2.5."""
        # Without leeway, a star or a thin line that the image has yet to form is voted out of every frame.
        leeway = neighbourhood(slopes[0] + slopes[1], np.maximum) * (_EDGE_LEEWAY / self.scale**2)
        surprise = residual * residual / (variance + leeway)
        excess = neighbourhood(np.minimum(surprise, 16), np.add) * (25 / (9 * 2.5**2))
        excess = np.minimum(np.maximum(excess, surprise), 2500) / 25
        for _ in range(3):
            excess *= excess
        return 1 / (1 + excess)

    def frame_precision(self, mean_detail: float) -> Array:
        return 1 / (self.variance + self._excess * mean_detail)

    def is_recovering(self, before: "Noise") -> bool:
        """Whether the image is still shedding what bad frames, or too little weight on all, put into it."""
        worst, typical = np.quantile(self.misfit, (1, 0.5)) * self.scale**2
        was = np.median(before.misfit) * self.scale**2
        return bool(worst > _CLEARLY_BAD and _NEGLIGIBLE < typical < 0.7 * was)

    def defies_the_model(self, mean_detail: float) -> bool:
        """Whether most frames differ from any image at its edges, as after sharpening or compression."""
        strong = np.median(self.misfit * mean_detail / self.variance) > 0.5
        return bool(
            len(self.misfit) > 2 and strong and np.median(self.misfit) * self.scale**2 > _REAL_CAMERA_MISFIT
        )

    def refitted(
        self, residuals: Residuals, floor: float, strength: float, response: Response, *, fixed: bool
    ) -> "Noise":
        """MacKay's fixed point of the evidence. If `fixed`, only the misfit changes.

        The image absorbs a share h of each pixel's noise, so ``residual² / (1 - h)`` estimates its variance.
        """
        variance, misfit = self.variance, self.misfit + _GRID_MISFIT / self.scale**2 / 4
        typical = float(1 / np.mean(1 / variance)) + float(np.median(misfit)) * residuals.detail
        typical /= residuals.density
        odds = response.odds(
            strength * typical / (_DETAIL_VARIANCE * residuals.detail + _FLOOR_VARIANCE * floor)
        )
        inflation = 1 + odds * residuals.weights * typical
        observed, freedom, detail = (
            residuals.values**2 * inflation,
            residuals.counted / inflation,
            residuals.wide_detail,
        )
        for _ in range(3):  # least squares, each pixel weighted by the variance that the last pass expects
            modelled = variance.astype(np.float32)[:, None] + misfit.astype(np.float32)[:, None] * detail
            flat, clipped = freedom / modelled**2, np.minimum(observed, 16 * modelled)
            steep = flat * detail
            # A frame with few pixels here keeps its values, as if ten more had confirmed them.
            flat_prior, steep_prior = 10 / variance**2, 10 / (misfit + 1e-3) ** 2
            ff, fs, ss = flat.sum(axis=1) + flat_prior, steep.sum(axis=1), _dot(steep, detail) + steep_prior
            fo, so = _dot(flat, clipped) + flat_prior * variance, _dot(steep, clipped) + steep_prior * misfit
            if not fixed:
                determinant = np.maximum(ff * ss - fs * fs, 1e-6 * ff * ss)
                slope = np.maximum((ff * so - fs * fo) / determinant, 0)
                variance = np.maximum((fo - slope * fs) / ff, np.maximum(variance / 3, QUIETEST))
                variance = _pooled(variance, np.sqrt(2 * ss / determinant) / variance)
            misfit = np.maximum((so - variance * fs) / ss, 0)
        if len(misfit) <= 2:  # one frame has nothing to differ from, and of two either may be at fault
            misfit[:] = misfit.mean() * (len(misfit) - 1)
        return Noise(variance, misfit, self.scale)

    def restrained(self, evidence_variance: float | None, rough_deviations: Array) -> "Noise":
        """Keeps the frames' variances in line with what was measured without solving.

        The evidence is the more exact for a level that all share, unless it is plainly misled. And a frame
        may be far quieter than the rest only if it looks so alone: else it wins by fitting its own noise.
        """
        level = float(np.median(self.variance))
        least = 0.4 * level * np.minimum(rough_deviations / np.median(rough_deviations), 1) ** 4
        alike = self.variance.max() < 3 * level and np.ptp(np.log(rough_deviations)) < 0.4
        correction = np.clip(evidence_variance / level, 0.55, 1.4) if evidence_variance and alike else 1
        return replace(self, variance=np.maximum(np.maximum(self.variance, least) * correction, QUIETEST))

    @property
    def discount(self) -> Array:
        """Blurred frames all err the same way, which averaging does not remove, so they count even less."""
        return 1 + 3 * self._excess * self.scale**2

    @property
    def _excess(self) -> Array:
        """What even the best frames show is the prior's smoothing, which less weight would only add to."""
        return np.maximum(
            self.misfit - max(_ORDINARY_MISFIT / self.scale**2, np.quantile(self.misfit, 0.25)), 0
        )


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("fp,fp->f", first, second).astype(float)


def _pooled(variance: Array, relative_error: Array) -> Array:
    """Frames share a variance unless theirs clearly differs."""
    logarithm = np.log(variance)
    departure = logarithm - np.median(logarithm)
    doubt = 4 * relative_error**2 + 0.2**2
    return np.exp(logarithm - departure * np.minimum(1, doubt / (departure**2 + 1e-12)))
