"""Refines each frame's exposure and motion against the joint image, which holds no aliasing to mislead."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ..motion import motion_columns

# What a step is expected to be before the pixels are seen, so that a flat window changes nothing.
_EXPOSURE_LEEWAY, _MOTION_LEEWAY = 0.1, 0.02
_LONGEST_STEP = 0.3
_TWIST_SIGNIFICANCE = 12  # χ² per degree of freedom; the grid's own error alone reaches several


@dataclass(frozen=True)
class Correction:
    """``frame = gain * predicted + offset`` once its motion has grown by `shift` and `twist`."""

    gain: Array
    offset: Array
    shift: Array
    twist: Array  # at the points' unit distance


def correction(
    predicted: Array,
    residual: Array,
    weights: Array,
    reference: int,
    *,
    bends: list[Array],
    slopes: Array | None,
    points: Array,
    twisted: bool,
    with_gain: bool,
) -> Correction:
    """A Gauss-Newton step from (frames, pixels) samples. Without complex `slopes` nothing moves.

    `bends`, the second differences, let each frame be blurred without passing for dimmer or moved.
    """
    columns = [*bends, predicted * with_gain, np.ones_like(predicted)]
    columns += [] if slopes is None else motion_columns(slopes, points)
    design = np.stack(columns, axis=1)
    weighted = design * weights[:, None]
    leeway = np.where(np.arange(len(columns)) < 4, _EXPOSURE_LEEWAY, _MOTION_LEEWAY)
    normal, pull = weighted @ design.swapaxes(1, 2) + np.diag(leeway**-2), weighted @ residual[..., None]

    def solved(size: int) -> tuple[Array, float]:
        step = np.linalg.solve(normal[:, :size, :size], pull[:, :size])
        return np.pad(step[:, 2:, 0], [(0, 0), (0, 8 - size)]), float(np.sum(step * pull[:, :size]))

    step, explained = solved(len(columns))
    if slopes is not None and not twisted:
        without_twist, explained_without = solved(6)
        if explained - explained_without < _TWIST_SIGNIFICANCE * 2 * len(step):
            step = without_twist
    step = (step - step[reference]).clip(-_LONGEST_STEP, _LONGEST_STEP)
    return Correction(1 + step[:, 0], step[:, 1], step[:, 2] + 1j * step[:, 3], step[:, 4] + 1j * step[:, 5])
