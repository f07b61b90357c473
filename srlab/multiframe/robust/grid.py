"""The plane of unknowns, and where the frames' pixels fall on it."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ..blur import pixel_taps
from ..motion import Motion, centre, places

LANES = 16  # rows are a whole number of the kernels' vectors
FARTHEST_LINK = 4
_PREFILTER_REACH = 4


@dataclass(frozen=True)
class Grid:
    """A field of the result, a margin that frames may see into, and guard rows of zeros above and below.

    Stencils address the plane as one long row. What wraps from one edge to the other stays in the outer
    margin, which no frame pixel sees, and the guard rows make bounds checks unnecessary.
    """

    field: tuple[int, int]
    scale: int
    filters: tuple[Array, ...]  # applied in turn, they are optics, box and the spline's prefilter
    lead: complex  # from a pixel's centre to the filtered sample that holds its value
    reach: int  # of all filters together

    @classmethod
    def covering(cls, frame_pixels: tuple[int, ...], scale: int, optics: Array) -> "Grid":
        box = pixel_taps(scale, _PREFILTER_REACH)
        left, strengths, right = np.linalg.svd(optics)
        if strengths[1:].sum() < 1e-6 * strengths[0]:
            down, across = (np.convolve(box, line / line.sum()) for line in (left[:, 0], right[0]))
            kernels = [down[:, None], across[None]]
        else:
            kernels = [box[:, None], box[None], optics]
        # Correlating with a kernel that is flipped and padded to an odd size convolves, half a pixel off.
        filters = [
            np.pad(k[::-1, ::-1], [(0, 1 - n % 2) for n in k.shape]).astype(np.float32) for k in kernels
        ]
        lead = sum(centre(f.shape) - centre(k.shape) for f, k in zip(filters, kernels, strict=True))
        reach = max(sum(f.shape[axis] // 2 for f in filters) for axis in (0, 1))
        return cls((frame_pixels[0] * scale, frame_pixels[1] * scale), scale, tuple(filters), lead, reach)

    @property
    def margin(self) -> int:
        return self.reach + self.scale // 2 + 3

    @property
    def guard(self) -> int:
        return max(FARTHEST_LINK + 3, *(len(taps) // 2 + 1 for taps in self.filters))

    @property
    def shape(self) -> tuple[int, int]:
        width = -(-(self.field[1] + 2 * self.margin) // LANES) * LANES
        return self.field[0] + 2 * (self.margin + self.guard), width

    @property
    def active(self) -> slice:
        """The flat indices between the guard rows."""
        rows, width = self.shape
        return slice(self.guard * width, (rows - self.guard) * width)

    def embed(self, image: Array) -> Array:
        """A plane whose margin repeats the image's border."""
        right = self.shape[1] - self.field[1] - self.margin
        padded = np.pad(image.astype(np.float32), [(self.margin, self.margin), (self.margin, right)], "edge")
        return np.pad(padded, [(self.guard, self.guard), (0, 0)])

    def crop(self, plane: Array) -> Array:
        top = self.guard + self.margin
        return plane[top : top + self.field[0], self.margin : self.margin + self.field[1]]

    def placement(self, motion: Motion, frame_shape: tuple[int, ...]) -> Array:
        """The lattices at which the frames read the filtered plane; `motion` leads to the field's centre."""
        lattice = self.scale * motion.lattice(frame_shape, (1, 1))
        lattice[:, 0] += centre(self.field) + complex(self.guard + self.margin, self.margin) + self.lead
        return lattice.astype(np.complex64)

    def sees(self, placement: Array, frame_shape: tuple[int, ...]) -> Array:
        """Which frame pixels have all of their footprint on the plane."""
        down, across = places(placement, frame_shape)
        rows, width = self.shape
        edge = self.reach + 2  # leaves a pixel for the motion to be refined in
        inside = abs(down - (rows - 1) / 2) <= (rows - 1) / 2 - self.guard - edge
        return inside & (abs(across - (width - 1) / 2) <= (width - 1) / 2 - edge)
