"""Where each frame's pixels lie in the reference frame."""

from dataclasses import dataclass

import numpy as np

from ..imaging.arrays import Array


@dataclass(frozen=True)
class Motion:
    """An affine map for each frame, on complex points ``row + 1j * col`` counted from the frames' centre.

    A frame's pixel p sees the reference's ``p + shift + twist * p + shear * conj(p)``. The real part of a
    twist is a zoom, and the imaginary part a rotation in radians.
    """

    shift: Array
    twist: Array
    shear: Array

    @classmethod
    def similar(cls, shift: Array, twist: Array | complex = 0) -> "Motion":
        nothing = np.zeros(len(shift), complex)
        return cls(shift + nothing, twist + nothing, nothing)

    @classmethod
    def from_shifts(cls, shifts: Array) -> "Motion":
        return cls.similar(shifts @ np.array([1, 1j]))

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
        return Motion(self.shift[frames], self.twist[frames], self.shear[frames])

    def __add__(self, other: "Motion") -> "Motion":
        """Adds the displacements, as of a small correction."""
        return Motion(self.shift + other.shift, self.twist + other.twist, self.shear + other.shear)

    def __sub__(self, other: "Motion") -> "Motion":
        return Motion(self.shift - other.shift, self.twist - other.twist, self.shear - other.shear)

    def to_reference(self, points: Array) -> Array:
        """(frames, points): where the frames' `points` lie in the reference."""
        return points * (1 + self.twist[:, None]) + points.conj() * self.shear[:, None] + self.shift[:, None]

    def recentred(self, frame_centres: Array | complex, reference_centre: complex) -> "Motion":
        """The same motion for points that are counted from these centres."""
        shift = self.to_reference(np.reshape(frame_centres, (-1, 1)))[:, 0] - reference_centre
        return Motion(shift, self.twist, self.shear)

    def lattice(self, shape: tuple[int, ...], reference_shape: tuple[int, ...]) -> Array:
        """(frames, 3): where pixel (0, 0) lies in the reference, the step to a row and that to a column."""
        origin = self.to_reference(np.array([-centre(shape)]))[:, 0] + centre(reference_shape)
        return np.stack([origin, 1 + self.twist + self.shear, 1j * (1 + self.twist - self.shear)], axis=1)

    def places(self, shape: tuple[int, ...], reference_shape: tuple[int, ...]) -> tuple[Array, Array]:
        return places(self.lattice(shape, reference_shape), shape)

    def inverse(self) -> "Motion":
        area = abs(1 + self.twist) ** 2 - abs(self.shear) ** 2
        linear = Motion(0 * self.shift, (1 + self.twist).conj() / area - 1, -self.shear / area)
        return linear.recentred(-self.shift, 0)

    def relative_to(self, frame: int) -> "Motion":
        """The same motion, with another frame as the reference."""
        back = self[[frame]].inverse()
        stretch, own = 1 + back.twist, 1 + self.twist
        return Motion(
            back.to_reference(self.shift)[0],
            stretch * own + back.shear * self.shear.conj() - 1,
            stretch * self.shear + back.shear * own.conj(),
        )


def centre(shape: tuple[int, ...] | Array) -> complex:
    return complex(shape[0] - 1, shape[1] - 1) / 2


def places(lattice: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The row and column of each point of each lattice, as arrays that broadcast to (frames, *shape)."""
    origin, row_step, col_step = lattice.astype(np.complex64).T[:, :, None, None]
    row, col = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    down, across = origin.real + row_step.real * row, origin.imag + col_step.imag * col
    if row_step.imag.any() or col_step.real.any():
        return down + col_step.real * col, across + row_step.imag * row
    return down, across


def motion_columns(slope: Array, points: Array, freedom: int) -> list[Array]:
    """How values with this complex `slope` change with the first `freedom` of shift, twist and shear."""
    effects = [slope, slope * points.conj(), slope * points][:freedom]
    return [part for effect in effects for part in (effect.real, effect.imag)]
