"""What one frame alone says of its noise: upper bounds, since fine detail looks the same."""

import numpy as np

from ...imaging.arrays import Array
from ..planes import median_of_usable

_QUIETEST = 1e-3  # deviation, for frames with a spread of 1


def rough_deviations(frames: Array) -> Array:
    """An upper bound on each frame's noise, from the median checker pattern of its 2 x 2 cells."""
    sizes = abs(_checkers(frames, step=2 + frames[0].size // 10_000)).reshape(len(frames), -1)
    return np.fmax(
        1.48 * median_of_usable(np.pad(sizes, [(0, 0), (0, 1)], constant_values=np.nan)), _QUIETEST
    )


def flattest_variance(frame: Array) -> float:
    """The noise variance that the flattest parts of one frame allow."""
    squares = _checkers(frame[None], step=1)[0] ** 2
    side = min(4, *squares.shape)
    if side:
        rows, cols = (size // side for size in squares.shape)
        means = squares[: rows * side, : cols * side].reshape(rows, side, cols, side).mean(axis=(1, 3))
        if np.isfinite(means).any():
            # For pure noise this quantile is about a third of the variance.
            return max(3 * float(np.nanquantile(means, 0.03)), _QUIETEST**2)
    return _QUIETEST**2


def _checkers(frames: Array, step: int) -> Array:
    """NaN where the pattern is zero, since clipped areas say nothing of noise."""
    difference = frames[:, :-1:step] - frames[:, 1::step]
    checkers = (difference[..., :-1] - difference[..., 1:]) / 2
    return np.where(checkers == 0, np.nan, checkers)
