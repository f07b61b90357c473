"""Lucas and Kanade's alignment with robust weights, for all frames at once."""

from dataclasses import dataclass

import numpy as np

from ..imaging.arrays import Array
from .motion import Motion, centre, motion_columns
from .planes import interpolate, median_of_usable
from .regression import normal_equations

BLUR_RIDGE = 0.02


@dataclass(frozen=True)
class Match:
    inverse: Motion  # from the reference to each frame
    gain: Array
    offset: Array
    correlation: Array
    twist_error: Array
    misplaced: Array  # the share of the steep points that are still over half a pixel off


class Template:
    """The steepest point of each cell of the reference, which is looked for in the other `planes`."""

    def __init__(self, planes: Array, reference: int, most_points: int) -> None:
        self.planes, plane = planes, planes[reference]
        inner = plane[1:-1, 1:-1]
        slope = ((plane[2:, 1:-1] - plane[:-2, 1:-1]) + 1j * (plane[1:-1, 2:] - plane[1:-1, :-2])) / 2
        slope = np.where(np.isfinite(slope + inner), slope, 0)
        cell = min(int(np.ceil(np.sqrt(inner.size / most_points))), *inner.shape)
        rows, cols = inner.shape[0] // cell, inner.shape[1] // cell
        cells = abs(slope[: rows * cell, : cols * cell]).reshape(rows, cell, cols, cell).swapaxes(1, 2)
        down, across = np.divmod(cells.reshape(rows, cols, -1).argmax(axis=2), cell)
        down, across = (
            (down + cell * np.arange(rows)[:, None]).ravel(),
            (across + cell * np.arange(cols)).ravel(),
        )
        self.values, self.slope = inner[down, across], slope[down, across]
        # Unless a frame's blur is fitted too, it passes for a lower gain.
        self.bends = [
            plane[down, across + 1] + plane[down + 2, across + 1] - 2 * self.values,
            plane[down + 1, across] + plane[down + 1, across + 2] - 2 * self.values,
        ]
        self.points = down + 1 + 1j * (across + 1) - centre(plane.shape)
        self.radius = abs(centre(plane.shape))

    def fit(self, inverse: Motion, freedom: int, tolerance: float = 2e-3) -> Match:
        """Fits the exposure; with `freedom` 1 also the shift, and with 2 also the twist."""
        moves = motion_columns(self.slope, self.points / self.radius, freedom)
        design = np.nan_to_num(
            np.array([self.values, np.ones(len(self.values)), *self.bends, *moves], np.float32)
        )
        size = len(design)
        # On one fine pattern a blur and a gain look alike, and the blur then gives way.
        ridge = np.where(np.isin(np.arange(size), (2, 3)), BLUR_RIDGE, 1e-6)
        # Aliasing makes steep points the least predictable.
        steepness = abs(self.slope)
        leeway = np.sqrt(steepness**2 + 4 * np.mean(steepness) ** 2 + 1e-20)
        weights: Array | float = 1.0
        for iteration in range(20):
            seen, usable = self._look_up(inverse, self.points)
            usable &= np.isfinite(self.bends[0] + self.bends[1])
            seen -= self._interpolation_blur(inverse)
            for _ in range(3 if iteration == 0 else 1):
                normal, pull = normal_equations(design, usable / leeway * weights, seen)
                covariance = np.linalg.inv(normal + np.eye(size) * (ridge * normal + 1e-12))
                fit = (covariance @ pull)[..., 0]
                residual = (seen - np.einsum("fc,cp->fp", fit.astype(np.float32), design)) / leeway
                spread = np.fmax(1.48 * median_of_usable(np.where(usable, abs(residual), np.nan)), 1e-4)
                weights = 1 / (1 + (residual / (3.5 * spread[:, None])).clip(-1e4, 1e4) ** 2) ** 2
            gain = np.where(fit[:, 0] > 1e-3, fit[:, 0], np.inf)
            step = np.zeros((len(fit), 2), complex)
            step[:, :freedom] = (fit[:, 4::2] + 1j * fit[:, 5::2]) / gain[:, None]
            length = abs(step).sum(axis=1)
            step *= ((1 + inverse.twist) / np.maximum(1, length))[:, None]
            twist = inverse.twist - step[:, 1] / self.radius
            inverse = Motion.similar(inverse.shift - step[:, 0], twist / np.maximum(1, 3 * abs(twist)))
            # Unrelated frames never settle.
            if np.quantile(length, 0.75 if iteration > 5 else 1) < tolerance:
                break
        twist_error = spread / gain * np.sqrt(np.mean(leeway) * abs(covariance[:, -1, -1])) / self.radius
        error = np.where(usable, abs(residual) * leeway / gain[:, None], np.nan)
        misplaced = self._misplaced(error, gain, fit[:, 1])
        return Match(inverse, fit[:, 0], fit[:, 1], self._correlation(inverse), twist_error, misplaced)

    def _interpolation_blur(self, inverse: Motion) -> Array:
        """What bilinear interpolation adds to the points' values."""
        places = (inverse.to_reference(self.points) + centre(self.planes.shape[1:])).astype(np.complex64)
        down, across = (part - np.floor(part) for part in (places.real, places.imag))
        return np.nan_to_num(down * (1 - down) * self.bends[0] + across * (1 - across) * self.bends[1]) / 2

    def _misplaced(self, error: Array, gain: Array, offset: Array) -> Array:
        steepness = abs(self.slope)
        steep = steepness >= np.quantile(steepness, 0.75)
        noise = np.nan_to_num(median_of_usable(error[:, steepness <= np.median(steepness)]))
        leeway = 0.5 * steepness[steep] + 4 * noise[:, None]
        unmoved, _ = self._look_up(Motion.similar(np.zeros(len(error))), self.points[steep])
        off = error[:, steep] > leeway
        still = off & (abs((unmoved - offset[:, None]) / gain[:, None] - self.values[steep]) < leeway)
        seen = np.maximum(np.isfinite(error[:, steep]).sum(axis=1), 1)
        off_count, still_count = off.sum(axis=1), still.sum(axis=1)
        # What stands still is dust on the sensor, unless there is enough of it for a background.
        dust = still_count * (still_count < 0.6 * seen) * (still_count > 0.5 * off_count)
        return (off_count - dust) / seen

    def _correlation(self, inverse: Motion) -> Array:
        """How well the frames' slopes agree with the reference's, mostly in direction."""
        some = slice(None, None, max(1, len(self.points) // 500))
        looks = [self._look_up(inverse, self.points[some] + step) for step in (1, -1, 1j, -1j)]
        usable = np.all([usable for _, usable in looks], axis=0)
        slopes = (looks[0][0] - looks[1][0] + 1j * (looks[2][0] - looks[3][0]), self.slope[some][None])
        both = [usable * slope for slope in slopes]
        directions = [slope / (abs(slope) + abs(slope).mean(axis=1, keepdims=True) + 1e-20) for slope in both]
        # A few stars show only in the plain correlation, which one chance edge can raise by about 0.35.
        return np.maximum(_cosine(*directions), _cosine(*both) - 0.35)

    def _look_up(self, inverse: Motion, points: Array) -> tuple[Array, Array]:
        places = inverse.to_reference(points) + centre(self.planes.shape[1:])
        seen = interpolate(self.planes, places.real, places.imag, border=1)
        usable = np.isfinite(seen)
        return np.where(usable, seen, 0), usable


def _cosine(first: Array, second: Array) -> Array:
    norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return (first * second.conj()).real.sum(axis=1) / (norms + 1e-20)
