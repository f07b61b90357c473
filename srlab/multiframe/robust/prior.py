"""The edge-preserving prior: the paper's Laplacian with a precision of its own for each pair of pixels.

The energy is the sum of ``precision * (f[p] - f[p + link])²``. Each precision is the inverse of the mean
square that the current image shows for that difference nearby, as α is for the whole image in EM.
"""

from typing import NamedTuple

import numpy as np

from ...imaging.arrays import Array
from .grid import FARTHEST_LINK, Grid
from .reference import smooth

NEAREST_LINKS = ((0, 1), (1, 0), (1, 1), (1, -1))
_SPAN = range(-FARTHEST_LINK, FARTHEST_LINK + 1)
# One of each pair of opposite links within a disc.
ALL_LINKS = (
    *NEAREST_LINKS,
    *((r, c) for r in _SPAN for c in _SPAN if (r, c) > (0, 0) and 2 < r * r + c * c <= 20),
)


class Term(NamedTuple):
    """Multiples of the model's strength and floor, chosen for the best PSNR on bursts of photographs."""

    strength: float
    floor: float


EDGES_ALONE = Term(0.54, 0.4)
EDGES_BESIDE_PATCHES = Term(0.2, 0.2)
PATCHES = Term(0.78, 0.5)


def edge_precisions(plane: Array, grid: Grid, floor: float, strength: float) -> Array:
    """The precisions of `NEAREST_LINKS`, which smooth along edges at any angle and not across them.

    Each 2 x 2 cell's slope is Gaussian, with the covariance of the slopes around it plus `floor`.
    """
    width, flat = grid.shape[1], plane.ravel()
    start, stop = grid.active.start - 2 * width - 2, grid.active.stop + 2 * width + 2
    a, b, c, d = (flat[start + step : stop + step] for step in (0, 1, width, width + 1))
    falling, rising = d - a, c - b  # the slopes along the two diagonals
    ff, fr, rr = (
        smooth(product, width) for product in (falling * falling, falling * rising, rising * rising)
    )
    floors = 2 * floor + 0.001 * (ff + rr)  # the second term keeps the determinant within single precision
    ff += floors
    rr += floors
    checker = strength / 4 / (smooth((a + d - b - c) ** 2, width) + 2 * floors)
    inverse = strength / 4 / (ff * rr - fr * fr)
    fr *= inverse

    precisions = np.zeros((4, flat.size), np.float32)
    across, down, diagonal, antidiagonal = precisions[:, grid.active]
    np.add(checker, fr, out=across)
    np.subtract(checker, fr, out=down)
    # A cell has two sides of each kind, and its rising diagonal starts at its second pixel.
    across[width:] += across[:-width].copy()
    down[1:] += down[:-1].copy()
    diagonal[...] = rr * inverse - checker
    antidiagonal[1:] = (ff * inverse - checker)[:-1]
    return precisions.reshape(4, *grid.shape)
