"""Aligns each frame with one reference, on blurred copies in which little aliasing is left."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..imaging.arrays import Array
from .motion import Motion, centre

SMALLEST_SIDE = 8
_SEARCH_PIXELS = 80 * 80  # the pyramid's top, where all whole shifts are tried
_FARTHEST = 0.4  # of the frame
_UNRELATED_BELOW = 0.35  # correlation of gradients


@dataclass(frozen=True)
class Alignment:
    """``frame = gain * reference + offset`` after `motion`."""

    motion: Motion
    gain: Array
    offset: Array
    related: Array  # whether the frame shows the reference's scene at all
    reference: int


def align(planes: Array, reference: int = 0) -> Alignment:
    """Align grey float32 frames, in which NaN marks unusable pixels.

    If the reference resembles no other frame while those resemble each other, one of them takes its place.
    """
    count = len(planes)
    if count == 1 or min(planes.shape[1:]) < SMALLEST_SIDE:
        still = Motion.from_shifts(np.zeros((count, 2)))
        return Alignment(still, np.ones(count), np.zeros(count), np.ones(count, bool), reference)
    pyramid = [_smooth(planes)]
    while pyramid[-1][0].size > _SEARCH_PIXELS and min(pyramid[-1].shape[1:]) >= 4 * SMALLEST_SIDE:
        pyramid.append(_smooth(_halve(pyramid[-1]), passes=1))
    asked = _align_to(pyramid, reference)
    if asked.related.sum() == 1 and count > 2:
        for other in [frame for frame in range(count) if frame != reference][:3]:
            if (second := _align_to(pyramid, other)).related.sum() > 1:
                return second
    return asked


def _smooth(planes: Array, passes: int = 2) -> Array:
    """A binomial blur. It closes small holes and leaves large ones NaN."""

    def blur(plane: Array) -> Array:
        plane = np.pad(plane, passes, "edge")
        for _ in range(2 * passes):
            plane = plane[1:] + plane[:-1]
            plane = plane[:, 1:] + plane[:, :-1]
        return plane / 16**passes

    smooth = np.empty_like(planes)
    for plane, out in zip(planes, smooth, strict=True):
        usable = np.isfinite(plane)
        if usable.all():
            out[...] = blur(plane)
        else:
            support = blur(usable.astype(np.float32))
            out[...] = blur(np.where(usable, plane, 0)) / np.where(support > 0.6, support, np.nan)
    return smooth


def _halve(planes: Array) -> Array:
    """Keeps the centre where it is, so that a shift just halves."""
    for axis in (1, 2):
        lines = np.moveaxis(planes, axis, 0)
        planes = np.moveaxis(lines[::2] if len(lines) % 2 else (lines[::2] + lines[1::2]) / 2, 0, axis)
    return np.ascontiguousarray(planes)


def _align_to(pyramid: list[Array], reference: int) -> Alignment:
    count = len(pyramid[0])
    # Inverse motion: the reference's points are fixed, and are looked up in each frame.
    inverse = Motion(_whole_shifts(pyramid[-1], reference) / 2, np.zeros(count, complex))
    for planes in reversed(pyramid):
        finest = planes is pyramid[0]
        template = _Template(planes, reference, 3000 if finest else 600)
        match = template.fit(Motion(2 * inverse.shift, inverse.twist), 2e-3 if finest else 3e-2)
        inverse = match.inverse
    related = match.correlation > _UNRELATED_BELOW
    related[reference] = True
    if not _twist_is_real(match, related, pyramid[0].shape[1:]):
        match = template.fit(Motion(inverse.shift, 0 * inverse.twist), 2e-3, twisting=False)
    moved = related & (np.arange(count) != reference)
    motion = Motion(
        np.where(moved, match.inverse.shift, 0), np.where(moved, match.inverse.twist, 0)
    ).inverse()
    return Alignment(
        motion, np.where(moved, match.gain, 1), np.where(moved, match.offset, 0), related, reference
    )


def _whole_shifts(planes: Array, reference: int) -> Array:
    """The peak of the correlation between gradient fields, over all shifts and without wrapping round."""
    gradient = np.nan_to_num(
        (planes[:, 2:, 1:-1] - planes[:, :-2, 1:-1]) + 1j * (planes[:, 1:-1, 2:] - planes[:, 1:-1, :-2])
    )
    gradient -= gradient.mean(axis=(1, 2), keepdims=True)
    strength = abs(gradient)
    gradient /= strength + strength.mean(axis=(1, 2), keepdims=True) + 1e-20  # no bright object dominates
    sides = gradient.shape[1:]
    spectra = fft.fft2(gradient, [fft.next_fast_len(int(side * (1 + _FARTHEST)) + 1) for side in sides])
    correlation = fft.ifft2(spectra * spectra[reference].conj(), overwrite_x=True).real
    down, across = (np.arange(-int(side * _FARTHEST), int(side * _FARTHEST) + 1) for side in sides)
    overlap = np.outer(sides[0] - abs(down), sides[1] - abs(across))
    score = correlation[:, down][:, :, across] / np.sqrt(overlap) + 1e-12 * overlap
    return (down[:, None] + 1j * across).ravel()[score.reshape(len(planes), -1).argmax(axis=1)]


@dataclass(frozen=True)
class _Match:
    inverse: Motion
    gain: Array
    offset: Array
    correlation: Array
    twist_variance: Array


def _twist_is_real(match: _Match, related: Array, shape: tuple[int, ...]) -> bool:
    """Aliasing alone fakes a twist of a few hundredths of a pixel at the corners."""
    twist = abs(match.inverse.twist[related])
    doubt = 5 * np.sqrt(match.twist_variance[related]) + 0.05 / abs(centre(shape))
    return bool(np.any(twist > 2 * doubt) or np.mean(twist > doubt) > 0.25)


class _Template:
    """Lucas and Kanade's alignment with robust weights, on the steepest point of each cell of the reference."""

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
        self.points = down + 1 + 1j * (across + 1) - centre(plane.shape)
        self.radius = abs(centre(plane.shape))

    def fit(self, inverse: Motion, tolerance: float, twisting: bool = True) -> _Match:
        lever = self.slope * self.points.conj() / self.radius
        columns = [self.values, np.ones(len(lever)), self.slope.real, self.slope.imag]
        design = np.nan_to_num(np.stack(columns + [lever.real, lever.imag] * twisting, axis=1)).astype(float)
        size = design.shape[1]
        products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
        # Aliasing makes steep points the least predictable.
        steepness = abs(self.slope)
        leeway = np.sqrt(steepness**2 + 4 * np.mean(steepness) ** 2 + 1e-20)
        weights: Array | float = 1.0
        for iteration in range(20):
            seen, usable = self._look_up(inverse, self.points)
            usable &= np.isfinite(self.values)
            for _ in range(3 if iteration == 0 else 1):
                weighted = weights * usable / leeway
                normal = (weighted @ products).reshape(-1, size, size)
                covariance = np.linalg.inv(normal + np.eye(size) * (1e-7 * normal * np.eye(size) + 1e-12))
                fit = (covariance @ ((weighted * seen) @ design)[..., None])[..., 0]
                residual = (seen - fit @ design.T) / leeway * usable
                spread = _typical(abs(residual), usable)
                weights = 1 / (1 + (residual / (3.5 * spread)) ** 2) ** 2
            gain = np.where(fit[:, 0] > 1e-3, fit[:, 0], np.inf)
            step = (fit[:, 2::2] + 1j * fit[:, 3::2]) / gain[:, None]
            step /= np.maximum(1, abs(step).sum(axis=1, keepdims=True))
            twist = (
                inverse.twist - step[:, 1] / self.radius * (1 + inverse.twist) if twisting else inverse.twist
            )
            inverse = Motion(
                inverse.shift - step[:, 0] * (1 + inverse.twist), twist / np.maximum(1, 3 * abs(twist))
            )
            if np.quantile(abs(step).sum(axis=1), 0.75 if iteration > 5 else 1) < tolerance:
                break
        variance = (spread[:, 0] / gain) ** 2 * np.mean(leeway) * covariance[:, -1, -1] / self.radius**2
        return _Match(inverse, fit[:, 0], fit[:, 1], self._correlation(inverse), 4 * variance)

    def _correlation(self, inverse: Motion) -> Array:
        """How well the directions of the frames' slopes agree with the reference's."""
        some = slice(None, None, max(1, len(self.points) // 500))
        looks = [self._look_up(inverse, self.points[some] + step) for step in (1, -1, 1j, -1j)]
        usable = np.all([usable for _, usable in looks], axis=0)
        slopes = (looks[0][0] - looks[1][0] + 1j * (looks[2][0] - looks[3][0]), self.slope[some][None])
        ours, theirs = (usable * s / (abs(s) + abs(s).mean(axis=1, keepdims=True) + 1e-20) for s in slopes)
        norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
        return (ours * theirs.conj()).real.sum(axis=1) / (norms + 1e-20)

    def _look_up(self, inverse: Motion, points: Array) -> tuple[Array, Array]:
        places = inverse.to_reference(points) + centre(self.planes.shape[1:])
        seen = interpolate(self.planes, places.real, places.imag, border=1)
        usable = np.isfinite(seen)
        return np.where(usable, seen, 0), usable


def interpolate(planes: Array, down: Array, across: Array, border: float = 0) -> Array:
    """Bilinear values of each plane at its own places; NaN nearer than `border` to the outermost pixels."""
    count, rows, cols = planes.shape
    inside = (
        (down >= border) & (down <= rows - 1 - border) & (across >= border) & (across <= cols - 1 - border)
    )
    top, left = down.clip(0, rows - 2).astype(np.intp), across.clip(0, cols - 2).astype(np.intp)
    v, u = (down - top).astype(np.float32), (across - left).astype(np.float32)
    index, flat = (np.arange(count)[:, None] * rows + top) * cols + left, planes.reshape(-1)
    a, b, c, d = (flat[step:].take(index) for step in (0, 1, cols, cols + 1))
    upper = a + u * (b - a)
    return np.where(inside, upper + v * (c + u * (d - c) - upper), np.nan)


def _typical(sizes: Array, usable: Array) -> Array:
    """The standard deviation that each row's median implies. Unusable entries are zero."""
    middle = sizes.shape[1] - 1 - usable.sum(axis=1, keepdims=True) // 2
    return 1.48 * np.take_along_axis(np.sort(sizes.astype(np.float32), axis=1), middle, axis=1) + 1e-4
