"""The robust solver's inner loops in plain NumPy: the specification of kernels.cl, and its fallback."""

from typing import Any

import numpy as np

from ...imaging.arrays import Array
from ..motion import places
from ..spline import spline_taps
from .grid import Grid

LEAST_LIKENESS = 1e-7  # its fourth power is still a normal single-precision number


class NumpyKernels:
    """Each method writes only between the guard rows. `steps` are the flat offsets of a pixel's links."""

    def __init__(self, grid: Grid) -> None:
        self.shape, self.active = grid.shape, grid.active

    def zeros(self, *planes: int) -> Any:
        return np.zeros((*planes, *self.shape), np.float32)

    def upload(self, values: Array) -> Any:
        return values

    def download(self, array: Any) -> Array:
        return array.copy()

    def place(self, placement: Array, frame_shape: tuple[int, ...]) -> Any:
        """The sparse matrix that interpolates a plane at each frame pixel."""
        from scipy import sparse

        (top, down), (left, across) = map(spline_taps, places(placement, frame_shape))
        rows, width = self.shape
        corner = (top.clip(0, rows - 4) * width + left.clip(0, width - 4)).reshape(-1, 1)
        columns = corner + (np.arange(4)[:, None] * width + np.arange(4)).ravel().astype(np.int32)
        weights = np.repeat(down, 4, axis=-1) * np.tile(across, 4)
        starts = np.arange(0, columns.size + 1, 16, dtype=np.int32)
        matrix = sparse.csr_array(
            (weights.ravel(), columns.ravel(), starts), shape=(len(corner), rows * width)
        )
        return matrix, (len(placement), *frame_shape)

    def correlate(self, source: Any, taps: Any, out: Any) -> None:
        total = self._at(out)
        total[...] = 0
        for (row, col), tap in np.ndenumerate(taps):
            step = (row - taps.shape[0] // 2) * self.shape[1] + col - taps.shape[1] // 2
            total += tap * self._at(source, step)

    def sample(self, plane: Any, placed: Any) -> Array:
        matrix, stack_shape = placed
        return (matrix @ plane.ravel()).reshape(stack_shape)

    def back_project(self, plane: Any, placed: Any, weights: Any, observed: Any, out: Any) -> None:
        """Spreads ``weights * (sample(plane) - observed)`` back with the transpose of `sample`."""
        misfit = self.sample(plane, placed) if observed is None else self.sample(plane, placed) - observed
        self._at(out)[...] = self._at(placed[0].T @ (weights * misfit).ravel())

    def compare_patches(self, image: Any, steps: Any, floor: float, out: Any) -> None:
        """The likeness, from 0 to 1, of each pixel's 5 x 5 patch and the patch at the link's other end."""
        width, flat = self.shape[1], image.ravel()
        start, stop = self.active.start - 2 * width - 2, self.active.stop + 2 * width + 2
        for step, likeness in zip(steps, out, strict=True):
            distance = smooth((flat[start:stop] - flat[start + step : stop + step]) ** 2, width)
            self._at(likeness)[...] = floor / (floor + distance) + LEAST_LIKENESS

    def sum_links(self, links: Any, steps: Any, cubed: bool, out: Any) -> None:
        """Each pixel's total over the links that start or end at it."""
        total = self._at(out)
        total[...] = 0
        for step, link in zip(steps, links, strict=True):
            link = link * link * link if cubed else link
            total += self._at(link) + self._at(link, -step)

    def weigh_links(self, links: Any, steps: Any, totals: Any, strength: float, nearest: Any) -> None:
        """Turns likeness into precision, mostly for the best links of each pixel, and adds `nearest`."""
        share = np.divide(strength, totals, out=np.zeros_like(totals), where=totals > 0)
        for index, (step, link) in enumerate(zip(steps, links, strict=True)):
            weight = self._at(link)
            weight[...] = np.square(np.square(weight)) * (self._at(share) + self._at(share, step))
            if index < len(nearest):
                weight += self._at(nearest[index])

    def add_prior(self, image: Any, links: Any, steps: Any, ridge: float, residual: Any, out: Any) -> Array:
        """Adds the prior's gradient at `image` to `out`; returns image . residual and image . out."""
        total, here = self._at(out), self._at(image)
        total += ridge * here
        for step, link in zip(steps, links, strict=True):
            pull = here - self._at(image, step)
            pull *= self._at(link)
            total += pull
            total[step:] -= pull[:-step]
        return np.array([here @ self._at(residual), here @ total], float)

    def advance(
        self, vectors: tuple[Any, ...], diagonals: tuple[Any, Any], length: float, keep: float
    ) -> None:
        """One step of conjugate gradients, in the form of Chronopoulos and Gear (1989)."""
        image, residual, scaled, pushed, direction, pushed_direction = map(self._at, vectors)
        for old, new in ((direction, scaled), (pushed_direction, pushed)):
            old *= keep
            old += new
        image += length * direction
        residual -= length * pushed_direction
        np.divide(residual, abs(self._at(diagonals[0])) + self._at(diagonals[1]), out=scaled)

    def _at(self, plane: Array, step: int = 0) -> Array:
        return plane.reshape(-1)[self.active.start + step : self.active.stop + step]


def smooth(flat: Array, width: int) -> Array:
    """The 5 x 5 binomial mean of a flattened plane, which comes out ``2 * width + 2`` shorter at each end."""
    for step in (1, width) * 4:
        flat = flat[step:] + flat[:-step]
    return flat / 256
