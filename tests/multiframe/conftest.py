"""Bursts from a finer scene, so that quality is never judged on the solver's own model."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import ndimage

from srlab import samples

FINE = 2  # scene pixels to a result pixel


@dataclass(frozen=True)
class CameraBurst:
    frames: np.ndarray
    truth: np.ndarray
    shifts: np.ndarray
    noise_variance: float


def _camera_burst(
    name="astronaut", scale=3, count=8, *, shape=(41, 47), snr_db=35, drift=1, warp=None, grey=True
):
    """`warp(frame, rows, cols)` moves the points of each frame but the first, counted from its centre."""
    scene, rng, pixel = samples.load(name, grey=grey).astype(float), np.random.default_rng(5), FINE * scale
    planes = np.moveaxis(np.atleast_3d(scene), 2, 0)
    shifts = rng.uniform(-drift, drift, (count, 2))
    shifts[0] = 0
    rows, cols = np.meshgrid(
        *((np.arange(n * pixel) - (n * pixel - 1) / 2) / pixel for n in shape), indexing="ij"
    )
    planes = [ndimage.spline_filter(plane) for plane in planes]

    def view(frame):
        down, across = warp(frame, rows, cols) if warp and frame else (rows, cols)
        places = [
            (p + s) * pixel + n // 2 + 0.5
            for p, s, n in zip((down, across), shifts[frame], scene.shape, strict=False)
        ]
        return np.stack(
            [ndimage.map_coordinates(p, places, mode="mirror", prefilter=False) for p in planes], axis=-1
        )

    def binned(image, width):
        binned = image.reshape(len(image) // width, width, -1, width, image.shape[2]).mean(axis=(1, 3))
        return binned[..., 0] if scene.ndim == 2 else binned

    clean = np.array([binned(view(frame), pixel) for frame in range(count)])
    variance = clean.var() / 10 ** (snr_db / 10)
    frames = clean + rng.normal(0, variance**0.5, clean.shape)
    frames.flags.writeable = False
    return CameraBurst(frames, binned(view(0), FINE), shifts, variance)


@pytest.fixture(scope="session")
def camera_burst():
    return _camera_burst


@pytest.fixture(scope="session")
def burst():
    return _camera_burst(count=10)
