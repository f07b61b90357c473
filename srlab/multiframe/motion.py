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

    def __getitem__(self, frames: Array | slice) -> "Motion":
        return Motion(self.shift[frames], self.twist[frames])

    def to_reference(self, points: Array) -> Array:
        """(frames, points): where the frames' `points` lie in the reference."""
        return points * (1 + self.twist[:, None]) + self.shift[:, None]

    def inverse(self) -> "Motion":
        return Motion(-self.shift / (1 + self.twist), -self.twist / (1 + self.twist))

    def relative_to(self, frame: int) -> "Motion":
        """The same motion, with another frame as the reference."""
        stretch = 1 + self.twist[frame]
        return Motion((self.shift - self.shift[frame]) / stretch, (self.twist - self.twist[frame]) / stretch)


def centre(shape: tuple[int, ...]) -> complex:
    return complex(shape[0] - 1, shape[1] - 1) / 2
