"""Pixels that record something other than the scene: black bars, clipped highlights and overlays."""

import numpy as np

from ..imaging.arrays import Array
from .motion import Motion
from .planes import nearest, neighbourhood

_FEWEST_CLIPPED = 0.005  # of a frame
_SMALLEST_OVERLAY = 12  # pixels; fewer agree by chance in quantised frames


def without_bars(frames: Array, masks: Array | None, reference: int) -> Array | None:
    """`masks`, less the black bars that stabilising leaves. `frames` are (count, rows, cols, channels)."""
    return _less(
        masks, frames, {index: _bars(frame) for index, frame in enumerate(frames) if index != reference}
    )


def ceilings_of(frames: Array) -> tuple[Array, Array]:
    """Each frame's highest value, and whether it is clipped there more than the least clipped frame."""
    ceilings = np.array([np.fmax.reduce(frame, axis=None) for frame in frames])
    shares = np.array([np.count_nonzero(f == top) / f.size for f, top in zip(frames, ceilings, strict=True)])
    return ceilings, (shares > 1.5 * shares.min() + _FEWEST_CLIPPED) & (shares < 1)


def without_clipping(frames: Array, masks: Array | None, ceilings: Array, clipped: Array) -> Array | None:
    """`masks`, less the pixels of the `clipped` frames that reach their ceiling."""
    dead = {
        index: (frames[index] == ceilings[index]).any(axis=2) for index in np.flatnonzero(clipped).tolist()
    }
    return _less(masks, frames, dead)


def _less(masks: Array | None, frames: Array, dead: dict[int, Array]) -> Array | None:
    if not any(pixels.any() for pixels in dead.values()):
        return masks
    usable = np.ones(frames.shape[:3], bool) if masks is None else masks.copy()
    for index, pixels in dead.items():
        usable[index] &= ~pixels
    return usable


def _bars(frame: Array) -> Array:
    """The whole rows and columns, from each edge inward, that hold nothing but the frame's lowest value."""
    black = np.fmin.reduce(frame, axis=None)
    if not any(np.all(edge == black) for edge in (frame[0], frame[-1], frame[:, 0], frame[:, -1])):
        return np.zeros((), bool)
    lines = [np.all(frame == black, axis=axes) for axes in ((1, 2), (0, 2))]
    rows, cols = (np.minimum.accumulate(line) | np.minimum.accumulate(line[::-1])[::-1] for line in lines)
    return (rows[:, None] | cols) & ~rows.all()


def overlay_of(frames: Array) -> Array | None:
    """What stays put while the scene moves, such as a field stop or a time stamp, with a rim of one pixel.

    It is exactly alike in all frames. So is a clipped part of the scene, but that spills over its rim.
    """
    alike = (frames[0] == frames[-1]).all(axis=2)
    for frame in frames[1:-1]:
        if np.count_nonzero(alike) < _SMALLEST_OVERLAY:
            return None
        alike &= (frame == frames[0]).all(axis=2)
    if len(frames) < 3 or not _SMALLEST_OVERLAY <= np.count_nonzero(alike) < 0.9 * alike.size:
        return None
    from scipy import ndimage

    labels, count = ndimage.label(alike, np.ones((3, 3)))
    rims = neighbourhood(labels, np.maximum)
    rim = (rims > 0) & ~alike
    beside = neighbourhood(np.where(alike, frames[0, ..., 0], -np.inf), np.maximum)[rim]
    spilt = (frames[:, rim, 0] == beside).any(axis=0)
    spills, lengths = (np.bincount(rims[rim], weights, count + 1) for weights in (spilt, None))
    chosen = (spills < 0.05 * lengths) & (np.bincount(labels.ravel()) >= _SMALLEST_OVERLAY)
    return chosen[rims] if chosen.any() else None


def with_overlay_from_reference(masks: Array | None, overlay: Array, motion: Motion, reference: int) -> Array:
    """`masks`, less all that lies on the overlay or under the reference's, in every frame but that one."""
    masks = np.ones((len(motion.shift), *overlay.shape), bool) if masks is None else masks
    usable = masks & ~overlay
    for index, mask in enumerate(usable):
        mask &= ~nearest(overlay[None], motion[[index]], overlay.shape)[0]
    usable[reference] = masks[reference]
    return usable


def masks_to_align(
    frames: Array, masks: Array | None, overlay: Array | None, ceilings: Array, clipped: Array
) -> Array | None:
    """`masks` without clipping and the overlay, to which the frames would otherwise be aligned."""
    masks = without_clipping(frames, masks, ceilings, clipped)
    if overlay is None:
        return masks
    return np.broadcast_to(~overlay, frames.shape[:3]) if masks is None else masks & ~overlay
