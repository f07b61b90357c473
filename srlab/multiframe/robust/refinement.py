"""Refines each frame's exposure and motion against the joint image, which holds no aliasing to mislead."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ..motion import Motion, motion_columns
from ..regression import normal_equations
from ..template import BLUR_RIDGE

# What a step is expected to be before the pixels are seen, so that a flat window changes nothing.
_EXPOSURE_LEEWAY, _MOTION_LEEWAY = 0.1, 0.02
_LONGEST_STEP = 0.3
_SIGNIFICANCE = 12  # χ² per degree of freedom for a twist or a shear; the grid's own error reaches several


@dataclass(frozen=True)
class Correction:
    """``frame = gain * predicted + offset`` once `motion`, for the points' unit, is added to its own."""

    gain: Array
    offset: Array
    motion: Motion


def correction(
    predicted: Array,
    residual: Array,
    weights: Array,
    reference: int,
    *,
    bends: list[Array],
    slopes: Array | None,
    points: Array,
    freedom: int,
    with_gain: bool,
) -> Correction:
    """A Gauss-Newton step from (frames, pixels) samples. Without complex `slopes` nothing moves.

    The first `freedom` of shift, twist and shear are always fitted, and the others if they are needed.
    `bends`, the second differences, let each frame be blurred without passing for dimmer or moved.
    """
    columns = [*bends, predicted * with_gain, np.ones_like(predicted)]
    columns += [] if slopes is None else motion_columns(slopes, points, 3)
    design = np.stack(columns, axis=1)
    leeway = np.where(np.arange(len(columns)) < 4, _EXPOSURE_LEEWAY, _MOTION_LEEWAY)
    normal, pull = normal_equations(design, weights, residual)
    normal += np.diag(leeway**-2)
    normal[:, (0, 1), (0, 1)] *= 1 + BLUR_RIDGE

    def solved(size: int) -> tuple[Array, float]:
        step = np.linalg.solve(normal[:, :size, :size], pull[:, :size])
        return np.pad(step[:, 2:, 0], [(0, 0), (0, 10 - size)]), float(np.sum(step * pull[:, :size]))

    step = solved(4)[0]
    if slopes is not None:
        fits = [solved(4 + 2 * terms) for terms in range(freedom, 4)]
        price = _SIGNIFICANCE * 2 * len(design)
        merits = [explained - price * extra for extra, (_, explained) in enumerate(fits)]
        step = fits[int(np.argmax(merits))][0]
    step = (step - step[reference]).clip(-_LONGEST_STEP, _LONGEST_STEP)
    return Correction(1 + step[:, 0], step[:, 1], Motion(*(step[:, 2::2] + 1j * step[:, 3::2]).T))
