"""Runs kernels.cl behind the interface of its NumPy twin."""

from pathlib import Path
from typing import Any

import numpy as np

from ...imaging.arrays import Array
from ...opencl import Device
from .grid import LANES, Grid

_BATCH, _STRIP = 8, 16  # as in kernels.cl


class OpenclKernels:
    """See `reference.NumpyKernels` for what each method computes."""

    def __init__(self, grid: Grid, device: Device) -> None:
        self.shape, self.device = grid.shape, device
        # A processor wants few work-items with wide vectors, and a GPU many small ones.
        self._lanes, self._tile = (LANES, 48) if device.is_cpu else (4, 8)
        self._program = device.program(
            Path(__file__).with_name("kernels.cl"), LANES=self._lanes, TILE=self._tile
        )
        self._plane = (self.shape[1], grid.active.start, self.shape[0] * self.shape[1])
        self._rows = self.shape[0] - 2 * grid.guard
        self._vectors = self._rows * self.shape[1] // self._lanes
        self._products = device.empty((-(-self._vectors // _BATCH), 2))

    def zeros(self, *planes: int) -> Any:
        return self.device.zeros((*planes, *self.shape))

    def upload(self, values: Array) -> Any:
        return self.device.upload(values)

    def download(self, array: Any) -> Array:
        return self.device.download(array)

    def place(self, placement: Array, frame_shape: tuple[int, ...]) -> Any:
        return self.device.upload(placement), (len(placement), *frame_shape)

    def correlate(self, source: Any, taps: Any, out: Any) -> None:
        self._over_plane("correlate", source, taps, *taps.shape, out)

    def sample(self, plane: Any, placed: Any) -> Array:
        placement, (count, rows, cols) = placed
        out = self.device.empty((count, rows, cols))
        size = (-(-cols // (self._lanes**2 // 4)), rows, count)
        self._program.run("sample", size, *self._plane, plane, placement, rows, cols, out, group=(1, 32, 1))
        return self.device.download(out)

    def back_project(self, plane: Any, placed: Any, weights: Any, observed: Any, out: Any) -> None:
        size = (-(-self.shape[1] // self._tile), -(-self._rows // self._tile))
        arguments = (plane, placed[0], *placed[1], weights, observed, out)
        self._program.run(
            "back_project", size, *self._plane, *arguments, group=(1, 1) if self.device.is_cpu else (8, 4)
        )

    def compare_patches(self, image: Any, steps: Any, floor: float, out: Any) -> None:
        size = (self.shape[1] // self._lanes, -(-self._rows // _STRIP), steps.shape[0])
        self._program.run("compare_patches", size, *self._plane, image, steps, floor, out, group=(32, 1, 1))

    def sum_links(self, links: Any, steps: Any, cubed: bool, out: Any) -> None:
        self._over_plane("sum_links", links, steps, steps.shape[0], int(cubed), out)

    def weigh_links(self, links: Any, steps: Any, totals: Any, strength: float, nearest: Any) -> None:
        self._over_plane(
            "weigh_links", links, steps, steps.shape[0], totals, strength, nearest, nearest.shape[0]
        )

    def add_prior(self, image: Any, links: Any, steps: Any, ridge: float, residual: Any, out: Any) -> Array:
        arguments = (image, links, steps, steps.shape[0], ridge, residual, out, self._products)
        self._program.run("add_prior", self._products.shape[:1], *self._plane, *arguments)
        return self.device.download(self._products).sum(axis=0, dtype=np.float64)

    def advance(
        self, vectors: tuple[Any, ...], diagonals: tuple[Any, Any], length: float, keep: float
    ) -> None:
        self._over_plane("advance", *vectors, *diagonals, length, keep)

    def _over_plane(self, kernel: str, *arguments: object) -> None:
        self._program.run(kernel, (self._vectors,), *self._plane, *arguments)
