"""Matches the masks and shifts that come with a burst to the frames that are used."""

import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import (
    Burst,
    count_frames,
    open_frames,
)
from ..imaging.arrays import Array, as_float


def check_quoted(masks: Path, paths: list[Path]) -> None:
    """A shell turns --masks QM*.png into one mask and further frames, which would spoil the result."""
    pattern = re.sub(r"\d+", "*", str(masks))
    strays = [path for path in paths if re.sub(r"\d+", "*", str(path)) == pattern]
    if strays:
        raise InputError(
            f"{strays[0]} is named like the mask {masks}, but is among the frames; "
            f'put a pattern in quotes, as in --masks "{pattern}", and keep masks out of the frames\' folder.'
        )


def rows_used(count: int, burst: Burst, frames: slice | None, found: str) -> slice:
    """Shifts and masks may be given for the frames used, or for the whole burst."""
    total = burst.full_shape[0]
    if count == len(burst.names):
        return slice(None)
    if count == total and frames:
        return frames
    used = f", of which {len(burst.names)} are used" if total != len(burst.names) else ""
    raise InputError(f"{found}, but the burst has {total} frames{used}.")


def read_masks(source: Path, burst: Burst, frames: slice | None, region: tuple[slice, slice] | None) -> Array:
    count = count_frames(source)
    rows = None if count == 1 else rows_used(count, burst, frames, f"{source} has {count} masks")
    masks = open_frames(source, frames=rows, region=region)
    if masks.full_shape[1:] != burst.full_shape[1:]:
        sizes = ["{2} x {1} pixels".format(*stack.full_shape) for stack in (masks, burst)]
        raise InputError(f"The mask {masks.names[0]} is {sizes[0]}, but the frames are {sizes[1]}.")
    levels = as_float(masks.colour if masks.colour.ndim == 3 else masks.colour.max(axis=-1))
    # Halfway, so that masks of 0 and 1 work, and so do those with JPEG's noise in their black.
    usable = levels > np.nanmax(levels, initial=0) / 2
    usable = usable if masks.masks is None else usable & masks.masks
    return np.broadcast_to(usable, burst.pixels.shape[:3])
