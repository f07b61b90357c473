"""Takes the units out of frames, so that nothing after it depends on them."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..imaging.arrays import Array
from ..progress import Report, silent

_SAMPLE_PIXELS = 50_000
_FARTHEST = 1e6  # spreads from the middle; beyond it a value is a marker for missing data
FARTHEST_TO_ALIGN = 8


@dataclass(frozen=True)
class Levels:
    """The middle and spread of one channel, or of the channels' mean, which stray pixels do not move."""

    middle: float
    spread: float

    @classmethod
    def of(cls, frames: Array, masks: Array | None) -> "Levels":
        """From (count, rows, cols, channels)."""
        for step in (max(1, min(frames[..., 0].size // _SAMPLE_PIXELS, frames.shape[1] // 16)), 1):
            with np.errstate(over="ignore", invalid="ignore"):
                sample = _grey(frames[:, ::step]).astype(float)
            sample[~np.isfinite(sample) | (False if masks is None else ~masks[:, ::step])] = np.nan
            if not np.isnan(sample).all():
                break
        else:
            raise InputError("frames have no usable pixel: each is NaN, infinite or masked.")
        low, middle, high = np.percentile(sample[~np.isnan(sample)], (1, 50, 99))
        # An object too small for the percentiles still spans three pixels, as hot pixels do not.
        height = np.nan_to_num(abs(sample - middle)).ravel()
        spanned = np.minimum(np.minimum(height, np.roll(height, 1)), np.roll(height, 2)).max()
        flat = height.max() or 1e-6 * abs(middle) or 1e-6
        spread = max((high - low) / 4, 1e-3 * spanned)
        return cls(float(middle), float(spread if spread > 1e-9 * abs(middle) else flat))


def without_markers(plain: Array, masks: Array | None) -> Array:
    """Sets what is masked, infinite or absurdly large to NaN, in place. The last two axes are the frame's."""
    plain[abs(plain) > _FARTHEST] = np.nan
    if masks is not None:
        plain[..., ~masks] = np.nan
    return plain


def planes_to_align(frames: Array, masks: Array | None, report: Report = silent) -> tuple[Array, Levels]:
    """One grey float32 plane a frame, without units or extremes, and the levels that were taken out."""
    stack = frames.reshape(*frames.shape[:3], -1)
    levels, planes = Levels.of(stack, masks), np.empty(stack.shape[:3], np.float32)
    for index, (frame, plane) in enumerate(zip(stack, planes, strict=True)):
        report(index / len(stack), "Registering")
        with np.errstate(over="ignore", invalid="ignore"):
            plane[...] = (_grey(frame) - levels.middle) / levels.spread
        without_markers(plane, None if masks is None else masks[index])
        plane.clip(-FARTHEST_TO_ALIGN, FARTHEST_TO_ALIGN, out=plane)
    return planes, levels


def _grey(pixels: Array) -> Array:
    return pixels[..., 0] if pixels.shape[-1] == 1 else np.einsum("...c->...", pixels) / pixels.shape[-1]
