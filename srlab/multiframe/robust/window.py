"""A part of the field, with the part of each frame that sees it."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ..motion import Motion, centre

Region = tuple[slice, slice]


@dataclass(frozen=True)
class Window:
    """`motion` leads from the centre of the frames' cuts to the centre of `field`."""

    field: tuple[int, int]
    cuts: list[Region]
    motion: Motion
    middle: complex  # of the field, from the centre of the whole

    @classmethod
    def around(cls, region: Region, motion: Motion, frame_shape: tuple[int, ...], spare: int) -> "Window":
        """Cuts that reach `spare` pixels beyond `region`, as far as the frames allow."""
        field = (region[0].stop - region[0].start, region[1].stop - region[1].start)
        middle = complex(region[0].start, region[1].start) + centre(field) - centre(frame_shape)
        spare += int(np.ceil(abs(motion.twist).max() * abs(centre(field)))) if spare else 0
        size = np.minimum(np.add(field, 2 * spare), frame_shape[:2])
        wanted = motion.inverse().to_reference(np.array([middle]))[:, 0] + centre(frame_shape) - centre(size)
        starts = np.rint([wanted.real, wanted.imag]).T.clip(0, frame_shape[:2] - size).astype(int)
        cuts = [(slice(top, top + size[0]), slice(left, left + size[1])) for top, left in starts]
        centres = starts @ (1, 1j) + centre(size) - centre(frame_shape)
        return cls(field, cuts, motion.recentred(centres, middle), middle)


def telling_region(plane: Array, side: int, motion: Motion) -> Region:
    """A square in which the reference has about its average detail, and which most frames see."""
    sides = np.minimum(side, plane.shape)
    lows = np.quantile(motion.shifts, 0.9, axis=0).clip(0, plane.shape - sides)
    highs = np.maximum(plane.shape - sides + np.quantile(motion.shifts, 0.1, axis=0).clip(None, 0), lows)
    tops, lefts = (
        np.unique(np.linspace(low, high, 5).round().astype(int))
        for low, high in zip(lows, highs, strict=True)
    )
    regions = [(slice(top, top + sides[0]), slice(left, left + sides[1])) for top in tops for left in lefts]
    detail = np.array([_detail(plane[region]) for region in regions])
    return regions[np.argmin(abs(detail - detail.mean()) + np.where(detail < detail.mean() / 2, np.inf, 0))]


def _detail(plane: Array) -> float:
    """The squared steps that run on for two pixels, as edges do and hot pixels do not."""
    down, across = np.diff(plane, axis=0) ** 2, np.diff(plane, axis=1) ** 2
    return float(
        np.nansum(np.minimum(down[:, 1:], down[:, :-1])) + np.nansum(np.minimum(across[1:], across[:-1]))
    )
