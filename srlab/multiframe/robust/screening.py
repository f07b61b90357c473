"""Finds what does not belong in the frames before solving, since an edge-preserving prior would keep it."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ..motion import Motion
from ..planes import blurred, filled, interpolate, median_of_usable, nearest, neighbourhood
from .graininess import rough_deviations

_MAJORITY = 0.6
_TOLERATED_SHIFT = 0.15  # frame pixels


@dataclass(frozen=True)
class Screening:
    consensus: Array  # a first picture of the field, in frame pixels
    contrast: Array  # its range around each pixel
    expected: Array  # that picture at each frame pixel
    trust: Array  # from 0 to 1 for each frame pixel
    deviations: Array  # a rough one for each frame


def screen(
    frames: Array,
    motion: Motion,
    field: tuple[int, int],
    reference: int,
    *,
    anchored: bool = False,
    slack: float = 1,
    fringes: Array | float = 0,
) -> Screening:
    """Compares each frame with the frames' median, to the nearest pixel and with room for any aliasing.

    The reference decides where the frames have no majority, and everywhere if `anchored`. The room is
    multiplied by `slack`, after `fringes` are added to it.
    """
    usable, deviations = np.isfinite(frames), rough_deviations(frames)
    deviation = float(np.median(deviations))
    aligned = nearest(frames, motion.inverse(), field, outside=np.nan)

    def envelope(plane: Array) -> tuple[Array, Array, Array]:
        low, high = neighbourhood(plane, np.minimum), neighbourhood(plane, np.maximum)
        return (low + high) / 2, high - low, high - low + 5 * deviation + fringes

    consensus = filled(median_of_usable(np.moveaxis(aligned, 0, -1)))
    middle, contrast, leeway = envelope(consensus)
    dissent = np.count_nonzero(abs(aligned - middle) > leeway, axis=0)
    contested = anchored | (dissent > (1 - _MAJORITY) * np.count_nonzero(np.isfinite(aligned), axis=0))
    if contested.any():
        consensus = np.where(contested & np.isfinite(aligned[reference]), aligned[reference], consensus)
        middle, contrast, leeway = envelope(consensus)

    expected, middles, leeways = nearest(
        np.stack([consensus, middle, leeway])[:, None], motion, frames.shape[1:]
    )
    stray = abs(frames - middles) > slack * leeways
    if stray.any():  # an object's rim differs less than its middle
        stray |= neighbourhood(neighbourhood(stray.astype(np.uint8), np.add) >= 3, np.maximum)
    trust = (usable & ~stray).astype(np.float32)
    if anchored:
        trust *= _agreement(frames, motion.relative_to(reference), reference, deviation)
        trust[reference] = usable[reference]
    return Screening(consensus, contrast, expected, trust, deviations)


def _agreement(frames: Array, motion: Motion, reference: int, deviation: float) -> Array:
    """Near 1 where a frame matches the reference, but for noise and a small fraction of a pixel."""
    smooth, shape = blurred(frames, passes=1), frames.shape[1:]
    down, across = (
        np.broadcast_to(place, frames.shape).reshape(1, -1) for place in motion.places(shape, shape)
    )
    target = interpolate(smooth[reference][None], down, across, border=-1).reshape(frames.shape)
    slopes = np.square(np.gradient(smooth, axis=(1, 2))).sum(axis=0)
    ratio = blurred((smooth - target) ** 2) / blurred(deviation**2 + _TOLERATED_SHIFT**2 * slopes)
    worst = neighbourhood(neighbourhood(np.nan_to_num(ratio, nan=100), np.maximum), np.maximum)
    return 1 / (1 + np.minimum(worst, 100) ** 6)
