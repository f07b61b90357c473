"""Named ways to degrade an image and to score its restoration. Numbers compare only within one."""

import dataclasses
import math
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..errors import InputError
from ..imaging.arrays import Array, as_image, require_finite
from ..imaging.colour import luma
from ..imaging.limits import require_memory
from ..imaging.metrics import psnr, ssim
from ..imaging.parameters import choice, number, whole_number
from ..imaging.resampling import KERNELS, apply_taps, resampling_taps, resize
from ..multiframe import Sensor, simulate

_SMALLEST_SIDE = 11  # SSIM's window
_BYTES_PER_PIXEL = 200  # SSIM holds a dozen planes of doubles
_FINER = 2  # scene pixels per pixel of the truth, under mismatch


@dataclass(frozen=True, eq=False)
class Trial:
    """What a method is given (`data`: an image or frames), and the truth that it is scored against."""

    data: Array
    truth: Array
    noise_variance: Array | None = None
    sensor: Sensor | None = None


@dataclass(frozen=True)
class Protocol(ABC):
    """Make one with `protocol`. As a string it is the label that stands beside every number."""

    scale: float = 2
    crop: int | None = None

    name: ClassVar[str]
    description: ClassVar[str]
    makes_frames: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.crop is not None:
            whole_number(self.crop, "crop", _SMALLEST_SIDE)

    def __str__(self) -> str:
        changed = [
            f"{field.name}={getattr(self, field.name)}"
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default and field.name not in ("scale", "count", "snr_db")
        ]
        return ", ".join([self._title(), *changed])

    def degrade(self, image: ArrayLike, seed: int = 0) -> Trial:
        """The input for a method. Each image and seed has its own shifts and noise."""
        pixels = as_image(image)
        require_finite(pixels, "image")
        if pixels.min() < 0 or pixels.max() > 1:
            raise InputError(f"image must lie in 0..1, but runs from {pixels.min():g} to {pixels.max():g}.")
        if self.crop:
            top, left = (max(0, (side - self.crop) // 2) for side in pixels.shape[:2])
            pixels = pixels[top : top + self.crop, left : left + self.crop]
        if min(pixels.shape[:2]) < (smallest := self._smallest_side()):
            raise InputError(f"{self} needs {smallest} pixels on each side, not {pixels.shape[:2]}.")
        rows, cols = pixels.shape[:2]
        require_memory(_BYTES_PER_PIXEL * rows * cols, f"Scoring {cols} x {rows} pixels", "use crop (--crop)")
        identity = zlib.crc32(_levels(pixels).astype(np.uint8).tobytes())
        return self._degrade(_without_alpha(pixels), np.random.default_rng([seed, identity]))

    def scored(self, estimate: ArrayLike, trial: Trial) -> tuple[Array, Array]:
        """The estimate and the truth as the metrics see them: grey, in 0..1."""
        result = _without_alpha(as_image(estimate, "The result"))
        if result.shape[:2] != trial.truth.shape[:2]:
            raise InputError(
                f"The result has {result.shape[:2]} pixels, but the truth {trial.truth.shape[:2]}."
            )
        require_finite(result, "The result")
        if result.mean() > 2:
            raise InputError(
                f"The result must be on the input's scale of 0..1, but averages {result.mean():.4g}."
            )
        return self._scored(result, trial.truth)

    def score(self, estimate: ArrayLike, trial: Trial) -> dict[str, float]:
        """`psnr` and `ssim` of an estimate."""
        pair = self.scored(estimate, trial)
        return {"psnr": psnr(*pair), "ssim": ssim(*pair)}

    def enlarged_shape(self, image: Array) -> tuple[int, int]:
        """The rows and columns that a method must make of `image`."""
        return round(image.shape[0] * self.scale), round(image.shape[1] * self.scale)

    def bicubic(self, image: Array, shape: tuple[int, int]) -> Array:
        """Bicubic resizing as this protocol defines it."""
        return resize(image, shape)

    def _title(self) -> str:
        return f"{self.name} x{self.scale:g}"

    def _smallest_side(self) -> int:
        return _SMALLEST_SIDE + 3 * self._ratio().numerator

    def _ratio(self) -> Fraction:
        return Fraction(self.scale).limit_denominator(20)

    @abstractmethod
    def _degrade(self, image: Array, rng: np.random.Generator) -> Trial: ...

    @abstractmethod
    def _scored(self, result: Array, truth: Array) -> tuple[Array, Array]: ...


@dataclass(frozen=True)
class Paper(Protocol):
    name = "paper"
    description = (
        "full-range BT.601 luma in 8 bits, reduced by antialiased bicubic resizing; results are rounded "
        "to 8 bits and scored with their borders"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not math.isclose(number(self.scale, "scale", 1, 8, above=True), self._ratio()):
            raise InputError(f"scale must be a fraction with a denominator up to 20, not {self.scale}.")

    def _degrade(self, image: Array, rng: np.random.Generator) -> Trial:
        return self._reduced(self._grey(image))

    def _reduced(self, image: Array) -> Trial:
        large, small = self._ratio().as_integer_ratio()
        rows, cols = (side // large for side in image.shape[:2])
        truth = image[: rows * large, : cols * large]
        return Trial(_in_8_bits(self.bicubic(truth, (rows * small, cols * small))).astype(np.float32), truth)

    def _scored(self, result: Array, truth: Array) -> tuple[Array, Array]:
        return self._grey(result), truth

    def _grey(self, image: Array) -> Array:
        return _in_8_bits(luma(_in_8_bits(image)))


@dataclass(frozen=True)
class Benchmark(Paper):
    colour: bool = True

    name = "benchmark"
    description = (
        "the 8-bit image reduced as by MATLAB's imresize; results are rounded to 8 bits and scored on "
        "studio-range luma, without a border as wide as the scale"
    )

    def bicubic(self, image: Array, shape: tuple[int, int]) -> Array:
        levels = _levels(image)
        for axis, size in enumerate(shape):
            taps = resampling_taps(levels.shape[axis], size, KERNELS["bicubic"], "replicate")
            levels = _rounded(apply_taps(levels, *taps, axis))
        return levels / 255

    def _degrade(self, image: Array, rng: np.random.Generator) -> Trial:
        return self._reduced(_in_8_bits(image) if self.colour else self._grey(image))

    def _scored(self, result: Array, truth: Array) -> tuple[Array, Array]:
        if truth.ndim == 3 and result.ndim == 2:
            raise InputError(
                "The result is grey and the truth in colour, so the range of its luma is unknown; "
                "give colour, or run the protocol with colour=False (--grey)."
            )
        inner = (slice(math.ceil(self.scale), -math.ceil(self.scale)),) * 2
        grey = self._grey(result) if truth.ndim == 3 else super()._grey(result)
        return grey[inner], self._grey(truth)[inner]

    def _grey(self, image: Array) -> Array:
        levels = _levels(image)
        return (levels if image.ndim == 2 else _rounded(16 + luma(levels) * 219 / 255)) / 255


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


PROTOCOLS: dict[str, type[Protocol]] = {
    kind.name: kind for kind in (Paper, Benchmark, PeriodicBurst, MatchedBurst, MismatchedBurst)
}


def protocol(name: str = "paper", scale: float = 2, **settings: Any) -> Protocol:
    """A named protocol.

    Parameters
    ----------
    name : {"paper", "benchmark", "burst-periodic", "burst-matched", "burst-mismatched"}
    scale : float
        Above 1 and up to 8; whole for bursts.
    crop : int, optional
        Use only the central `crop` x `crop` pixels of each image.
    colour : bool
        For "benchmark": False hands methods the studio-range luma in place of the colour image.
    count, snr_db
        For bursts: the number of frames (8) and their signal-to-noise ratio (30).
    blur, degrees : float
        For "burst-mismatched", and told to no method: the deviation of a Gaussian blur in frame pixels,
        and the largest rotation of a frame. Both are 0 by default.

    Examples
    --------
    >>> bursts = protocol("burst-matched", 3, count=6)
    >>> print(bursts)
    burst-matched x3, 6 frames, 30 dB
    >>> bursts.degrade(np.eye(60)).data.shape
    (6, 20, 20)
    """
    kind = PROTOCOLS[choice(name, "protocol", PROTOCOLS)]
    known = [field.name for field in dataclasses.fields(kind)]
    if unknown := [setting for setting in settings if setting not in known]:
        raise InputError(f"The protocol {name!r} has no setting {unknown[0]!r}, only {', '.join(known)}.")
    return kind(int(scale) if number(scale, "scale").is_integer() else scale, **settings)


def _without_alpha(image: Array) -> Array:
    if image.ndim == 3 and image.shape[-1] > 4:
        raise InputError(f"Only grey and colour images can be scored, not one of {image.shape[-1]} channels.")
    return image if image.ndim == 2 else image[..., 0] if image.shape[-1] <= 2 else image[..., :3]


def _rounded(levels: Array) -> Array:
    return np.floor(levels.clip(0, 255) + 0.5)  # halves go up, as in MATLAB


def _levels(image: Array) -> Array:
    return _rounded(image.astype(float) * 255)


def _in_8_bits(image: Array) -> Array:
    return _levels(image) / 255


def _binned(image: Array, width: int) -> Array:
    return image.reshape(len(image) // width, width, -1, width).mean(axis=(1, 3))
