"""Inputs of any size, made from the bundled samples."""

import functools
from dataclasses import dataclass

import numpy as np

import srlab
from srlab.imaging.arrays import Array
from srlab.imaging.colour import luma

_OVERSAMPLING = 2  # a burst's scene is this much finer than its truth, so that no solver's model made it


@dataclass(frozen=True)
class Burst:
    frames: Array
    shifts: Array
    noise_variance: float
    truth: Array
    scale: int

    def __str__(self) -> str:
        count, rows, cols = self.frames.shape
        return f"{count} frames of {cols} x {rows}, x{self.scale}"

    def corner(self) -> "Burst":
        """A burst just large enough to load the same code and kernels."""
        side = 32 * self.scale
        return Burst(
            self.frames[:, :32, :32], self.shifts, self.noise_variance, self.truth[:side, :side], self.scale
        )


def photograph(rows: int, cols: int, *, grey: bool = False) -> Array:
    """A mosaic of four photographs in 0..1, mirrored outward as far as needed."""
    mosaic = luma(_mosaic()) if grey else _mosaic()
    padding = [(0, max(0, rows - mosaic.shape[0])), (0, max(0, cols - mosaic.shape[1])), (0, 0)]
    return np.ascontiguousarray(np.pad(mosaic, padding[: mosaic.ndim], "symmetric")[:rows, :cols])


def as_bytes(image: Array) -> Array:
    return np.rint(image.clip(0, 1) * 255).astype(np.uint8)


def camera_burst(rows: int, cols: int, scale: int, count: int, snr_db: float = 30) -> Burst:
    """Frames of `rows` x `cols` whose pixels average a finer scene, with borders that do not wrap."""
    pixel = _OVERSAMPLING * scale
    scene = photograph((rows + 4) * pixel, (cols + 4) * pixel, grey=True)
    return burst_of(scene, scale, count, snr_db, seed=count)


def burst_of(scene: Array, scale: int, count: int, snr_db: float, seed: int) -> Burst:
    """A `camera_burst` that drifts over all of `scene`, by up to two frame pixels each way."""
    rng, pixel = np.random.default_rng(seed), _OVERSAMPLING * scale
    rows, cols = (side // pixel - 4 for side in scene.shape)

    def view(offset: Array, step: int) -> Array:
        window = scene[2 * pixel + offset[0] :, 2 * pixel + offset[1] :][: rows * pixel, : cols * pixel]
        return sum(window[row::step, col::step] for row, col in np.ndindex(step, step)) / step**2

    offsets = np.vstack([[0, 0], rng.integers(-2 * pixel, 2 * pixel, (count - 1, 2))])
    frames = np.stack([view(offset, pixel) for offset in offsets])
    variance = float(frames.var()) / 10 ** (snr_db / 10)
    frames += variance**0.5 * rng.standard_normal(frames.shape, np.float32)
    return Burst(frames, offsets / pixel, variance, view(offsets[0], _OVERSAMPLING), scale)


def periodic_burst(rows: int, cols: int, scale: int, count: int) -> Burst:
    """Frames of the multi-frame paper's own model, at 30 dB."""
    truth = photograph(rows * scale, cols * scale, grey=True)
    made = srlab.simulate(truth, scale, count=count, snr_db=30, rng=count)
    return Burst(made.frames, made.shifts, float(made.noise_variance[0]), made.truth, scale)


@functools.cache
def _mosaic() -> Array:
    names = [["coffee", "astronaut"], ["chelsea", "hubble_deep_field"]]
    return np.vstack([np.hstack([srlab.samples.load(name, size=300) for name in row]) for row in names])
