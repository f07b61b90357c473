"""Where each frame's pixels lie in the reference frame."""

from dataclasses import dataclass

import numpy as np

from ..imaging.arrays import Array


@dataclass(frozen=True)
class Motion:
    """A similarity for each frame. With points as complex numbers ``row + 1j * col`` from the frames' centre,
    a frame's pixel p sees the reference's ``p + shift + twist * p``.

    The real part of a twist is a zoom, and the imaginary part a rotation in radians.
    """

    shift: Array
    twist: Array

    @classmethod
    def from_shifts(cls, shifts: Array) -> "Motion":
        return cls(shifts @ np.array([1, 1j]), np.zeros(len(shifts), complex))

    @property
    def shifts(self) -> Array:
        """(row, col) at the centre of each frame."""
        return np.stack([self.shift.real, self.shift.imag], axis=1)

    @property
    def degrees(self) -> Array:
        return np.degrees(np.angle(1 + self.twist))

    @property
    def zooms(self) -> Array:
        return abs(1 + self.twist)

    def __getitem__(self, frames: Array | list[int]) -> "Motion":
        return Motion(self.shift[frames], self.twist[frames])

    def to_reference(self, points: Array) -> Array:
        """(frames, points): where the frames' `points` lie in the reference."""
        return points * (1 + self.twist[:, None]) + self.shift[:, None]

    def places(self, shape: tuple[int, ...], reference_shape: tuple[int, ...]) -> tuple[Array, Array]:
        """Row and column, in a reference of its own size, of every pixel of frames of this `shape`."""
        stride = 1 + self.twist
        return places(centre(reference_shape) + self.shift - stride * centre(shape), stride, shape)

    def inverse(self) -> "Motion":
        return Motion(-self.shift / (1 + self.twist), -self.twist / (1 + self.twist))

    def relative_to(self, frame: int) -> "Motion":
        """The same motion, with another frame as the reference."""
        stretch = 1 + self.twist[frame]
        return Motion((self.shift - self.shift[frame]) / stretch, (self.twist - self.twist[frame]) / stretch)


def centre(shape: tuple[int, ...] | Array) -> complex:
    return complex(shape[0] - 1, shape[1] - 1) / 2


def motion_columns(slope: Array, points: Array) -> list[Array]:
    """How values with this complex `slope` change with the real and imaginary parts of shift and twist."""
    lever = slope * points.conj()
    return [slope.real, slope.imag, lever.real, lever.imag]


def places(origin: Array, stride: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Row and column of ``origin + pixel * stride`` as arrays that broadcast to (frames, rows, cols)."""
    origin, stride = (values.astype(np.complex64)[:, None, None] for values in (origin, stride))
    row, col = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    down, across = origin.real + stride.real * row, origin.imag + stride.real * col
    return (down - stride.imag * col, across + stride.imag * row) if stride.imag.any() else (down, across)
