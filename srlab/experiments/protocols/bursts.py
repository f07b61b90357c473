"""The protocols that simulate a burst."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...imaging.arrays import Array
from ...imaging.colour import luma
from ...imaging.parameters import number, whole_number
from ...multiframe import Sensor, simulate
from .base import Protocol, Trial

_FINER = 2  # scene pixels per pixel of the truth, under mismatch


@dataclass(frozen=True)
class PeriodicBurst(Protocol):
    count: int = 8
    snr_db: float = 30

    name = "burst-periodic"
    description = (
        "the multi-frame paper's model, with whole sensor positions and borders that wrap; luma, "
        "clipped and scored with its borders"
    )
    makes_frames = True

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number(self.scale, "scale", 2, 8)
        whole_number(self.count, "count", 1)
        number(self.snr_db, "snr_db")

    def _title(self) -> str:
        return f"{super()._title()}, {self.count} frames, {self.snr_db:g} dB"

    def _degrade(self, image: Array, rng: np.random.Generator) -> Trial:
        return self._simulated(image, rng, None)

    def _simulated(self, image: Array, rng: np.random.Generator, shifts: Array | None) -> Trial:
        periodic, scale = shifts is None, int(self.scale)
        burst = simulate(
            luma(image),
            scale,
            count=self.count,
            snr_db=self.snr_db,
            shifts=shifts,
            periodic=periodic,
            rng=rng,
        )
        sensor = Sensor(burst.frames.shape[1:], scale, burst.shifts, periodic=periodic)
        return Trial(burst.frames, burst.truth, burst.noise_variance, sensor)

    def _scored(self, result: Array, truth: Array) -> tuple[Array, Array]:
        return luma(result).clip(0, 1), truth


@dataclass(frozen=True)
class MatchedBurst(PeriodicBurst):
    name = "burst-matched"
    description = (
        "frames made by the very sensor that methods may ask for, with shifts of up to a pixel and "
        "mirrored borders; luma, clipped and scored with its borders"
    )

    def _degrade(self, image: Array, rng: np.random.Generator) -> Trial:
        return self._simulated(image, rng, self._jitter(rng, 2))

    def _jitter(self, rng: np.random.Generator, width: int) -> Array:
        """Uniform in -1..1, and zero for the first frame."""
        return np.vstack([np.zeros(width), rng.uniform(-1, 1, (int(self.count) - 1, width))])


@dataclass(frozen=True)
class MismatchedBurst(MatchedBurst):
    blur: float = 0
    degrees: float = 0

    name = "burst-mismatched"
    description = (
        "frames that average a scene twice as fine as the truth and see beyond its border, with shifts "
        "of up to a pixel; luma, clipped and scored with its borders"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        number(self.blur, "blur", 0, 4)
        number(self.degrees, "degrees", 0, 10)

    def _smallest_side(self) -> int:
        return _FINER * super()._smallest_side()

    def _degrade(self, image: Array, rng: np.random.Generator) -> Trial:
        scene, scale = luma(image).astype(float), int(self.scale)
        pixel = _FINER * scale
        rows, cols = (side // pixel - 2 for side in scene.shape)
        field = np.array([rows, cols]) * pixel
        shifts, angles = self._jitter(rng, 2), self._jitter(rng, 1)[:, 0] * math.radians(self.degrees)
        spline = ndimage.spline_filter(ndimage.gaussian_filter(scene, self.blur * pixel), mode="reflect")

        def view(shift: Array, angle: float) -> Array:
            turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
            centre = (field - 1) / 2
            offset = (1 + shift) * pixel + centre - turn @ centre
            return ndimage.affine_transform(
                spline, turn, offset, tuple(field), mode="reflect", prefilter=False
            )

        clean = np.array([_binned(view(*pose), pixel) for pose in zip(shifts, angles, strict=True)])
        variance = np.full(len(clean), clean.var() / 10 ** (self.snr_db / 10))
        truth = _binned(scene[pixel:, pixel:][: field[0], : field[1]], _FINER)
        frames = rng.normal(clean, math.sqrt(variance[0]))
        return Trial(frames, truth, variance, Sensor((rows, cols), scale, shifts))


def _binned(image: Array, width: int) -> Array:
    return image.reshape(len(image) // width, width, -1, width).mean(axis=(1, 3))
