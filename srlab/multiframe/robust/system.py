"""Eq. 11 with free borders and a weight for each frame pixel and each link, by conjugate gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...imaging.arrays import Array
from ...opencl import Device
from ..motion import Motion
from .grid import Grid
from .launches import OpenclKernels
from .prior import ALL_LINKS, EDGES_ALONE, EDGES_BESIDE_PATCHES, NEAREST_LINKS, PATCHES, Term, edge_precisions
from .reference import NumpyKernels

_MOST_STEPS = 100
_DATA_DIAGONAL = 0.3  # of the frames' precision for the mean; finer patterns get less of it


class System:
    """The current image, and the operators that the solver applies to it. They stay on the device."""

    def __init__(self, grid: Grid, image: Array, frame_shape: tuple[int, ...], device: Device | None) -> None:
        self.grid, self.frame_shape = grid, frame_shape
        self.kernels = kernels = OpenclKernels(grid, device) if device else NumpyKernels(grid)
        self.plane = grid.embed(image)
        self._image = kernels.upload(self.plane.copy())
        self._filters = [kernels.upload(taps) for taps in grid.filters]
        self._flipped = [kernels.upload(taps[::-1, ::-1].copy()) for taps in grid.filters]
        self._links: Any = None
        self._scratch = [kernels.zeros(), kernels.zeros()]

    def place(self, motion: Motion) -> None:
        self.placement = self.grid.placement(motion, self.frame_shape)
        self._placed = self.kernels.place(self.placement, self.frame_shape)

    def expose(self, plane: Array) -> Array:
        """The noise-free frames of a plane: W f."""
        return self.kernels.sample(self._blur(self.kernels.upload(plane)), self._placed)

    def gradient(self) -> Array:
        """The image's slopes down and across, by central differences."""
        slopes = np.zeros((2, *self.plane.shape), np.float32)
        np.subtract(self.plane[2:], self.plane[:-2], out=slopes[0, 1:-1])
        np.subtract(self.plane[:, 2:], self.plane[:, :-2], out=slopes[1, :, 1:-1])
        slopes /= 2
        return slopes

    def use_edge_prior(self, floor: float, strength: float) -> None:
        self._steps, self._links = (
            self._upload_steps(NEAREST_LINKS),
            self._edge_links(EDGES_ALONE, floor, strength),
        )

    def use_self_similar_prior(self, floor: float, strength: float) -> None:
        """Ties each pixel to those nearby whose patches look like its own."""
        kernels, totals = self.kernels, self._scratch[0]
        self._steps = self._upload_steps(ALL_LINKS)
        if self._links is None or self._links.shape[0] != len(ALL_LINKS):
            self._links = kernels.zeros(len(ALL_LINKS))
        patch_floor = floor * PATCHES.floor
        kernels.compare_patches(self._image, self._steps, patch_floor, self._links)
        kernels.sum_links(self._links, self._steps, True, totals)
        nearest = self._edge_links(EDGES_BESIDE_PATCHES, floor, strength)
        kernels.weigh_links(
            self._links, self._steps, totals, strength * PATCHES.strength / patch_floor, nearest
        )

    def solve(
        self, frames: Array, weights: Array, ridge: float, tolerance: float, poll: Callable[[], None]
    ) -> bool:
        """Improves the image until a step gains less than `tolerance` in χ² per pixel."""
        kernels = self.kernels
        weighted = kernels.upload(weights)
        residual, scaled, pushed, direction, pushed_direction, degrees, coverage = (
            kernels.zeros() for _ in range(7)
        )
        vectors = (self._image, residual, scaled, pushed, direction, pushed_direction)

        def push(plane: Any, observed: Any = None) -> Array:
            self._spread(self._blur(plane), weighted, observed, pushed)
            return kernels.add_prior(plane, self._links, self._steps, ridge, residual, pushed)

        kernels.sum_links(self._links, self._steps, False, degrees)
        self._spread(kernels.upload(np.ones(self.grid.shape, np.float32)), weighted, None, coverage)
        self.coverage = kernels.download(coverage)
        data_diagonal = _DATA_DIAGONAL * np.maximum(self.coverage, 0.01 * self.coverage.max()) + ridge + 1e-6
        diagonals = degrees, kernels.upload(data_diagonal)
        push(self._image, kernels.upload(frames))
        kernels.advance(vectors, diagonals, 1.0, 0.0)  # leaves the image, and sets the first residual

        enough, converged = tolerance * self.grid.field[0] * self.grid.field[1], False
        last_size, length, gains = np.inf, 1.0, [np.inf]
        for _ in range(_MOST_STEPS):
            poll()
            size, curvature = map(float, push(scaled))
            keep = size / last_size
            curvature -= keep * size / length
            if converged := size <= 0 or curvature <= 0:  # solved to rounding
                break
            last_size, length = size, size / curvature
            kernels.advance(vectors, diagonals, length, keep)
            gains.append(size * length)
            if converged := sum(gains[-2:]) < 2 * enough:
                break
        self.plane = kernels.download(self._image)
        return converged

    def _blur(self, plane: Any) -> Any:
        for taps in self._filters:
            self._scratch.reverse()
            self.kernels.correlate(plane, taps, self._scratch[0])
            plane = self._scratch[0]
        return plane

    def _spread(self, blurred: Any, weights: Any, observed: Any, out: Any) -> None:
        """Wᵀ weights (W f - observed), given the blurred f."""
        self._scratch.reverse()
        self.kernels.back_project(blurred, self._placed, weights, observed, self._scratch[0])
        for taps in self._flipped[:-1]:
            self._scratch.reverse()
            self.kernels.correlate(self._scratch[1], taps, self._scratch[0])
        self.kernels.correlate(self._scratch[0], self._flipped[-1], out)

    def _edge_links(self, term: Term, floor: float, strength: float) -> Any:
        return self.kernels.upload(
            edge_precisions(self.plane, self.grid, floor * term.floor, strength * term.strength)
        )

    def _upload_steps(self, links: tuple[tuple[int, int], ...]) -> Any:
        return self.kernels.upload(np.array([row * self.grid.shape[1] + col for row, col in links], np.int32))
