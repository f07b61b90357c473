"""Small operations on stacks of grey float32 frames, in which NaN marks unusable pixels."""

import numpy as np

from ..imaging.arrays import Array
from .motion import Motion


def blurred(planes: Array, passes: int = 2) -> Array:
    """Each pass filters both axes with (1, 2, 1) / 4. Small holes are closed, and large ones stay NaN."""

    def blur(plane: Array) -> Array:
        plane = np.pad(plane, passes, "edge")
        for _ in range(2 * passes):
            plane = plane[1:] + plane[:-1]
            plane = plane[:, 1:] + plane[:, :-1]
        return plane / 16**passes

    smooth = np.empty_like(planes)
    for plane, out in zip(planes, smooth, strict=True):
        usable = np.isfinite(plane)
        if usable.all():
            out[...] = blur(plane)
        else:
            support = blur(usable.astype(np.float32))
            out[...] = blur(np.where(usable, plane, 0)) / np.where(
                support > 0.6 * max(usable.mean(), 0.3), support, np.nan
            )
    return smooth


def halved(planes: Array) -> Array:
    """Every second pixel, chosen so that the centre stays where it is and a shift just halves."""
    for axis in (1, 2):
        lines = np.moveaxis(planes, axis, 0)
        planes = np.moveaxis(lines[::2] if len(lines) % 2 else (lines[::2] + lines[1::2]) / 2, 0, axis)
    return np.ascontiguousarray(planes)


def interpolate(planes: Array, down: Array, across: Array, border: float = 0) -> Array:
    """Bilinear values of each plane at its own places; NaN nearer than `border` to the outermost pixels."""
    count, rows, cols = planes.shape
    inside = abs(down - (rows - 1) / 2) <= (rows - 1) / 2 - border
    inside &= abs(across - (cols - 1) / 2) <= (cols - 1) / 2 - border
    top, left = down.clip(0, rows - 2).astype(np.intp), across.clip(0, cols - 2).astype(np.intp)
    v, u = (down - top).astype(np.float32), (across - left).astype(np.float32)
    index, flat = (np.arange(count)[:, None] * rows + top) * cols + left, planes.reshape(-1)
    a, b, c, d = (flat[step:].take(index) for step in (0, 1, cols, cols + 1))
    upper = a + u * (b - a)
    return np.where(inside, upper + v * (c + u * (d - c) - upper), np.nan)


def neighbourhood(planes: Array, combine: np.ufunc) -> Array:
    """`combine` (a minimum, maximum or sum) over the 3 x 3 pixels around each one."""
    down = planes.copy()
    combine(down[..., 1:, :], planes[..., :-1, :], out=down[..., 1:, :])
    combine(down[..., :-1, :], planes[..., 1:, :], out=down[..., :-1, :])
    both = down.copy()
    combine(both[..., 1:], down[..., :-1], out=both[..., 1:])
    combine(both[..., :-1], down[..., 1:], out=both[..., :-1])
    return both


def median_of_usable(values: Array) -> Array:
    """The median along the last axis, passing over NaN; several times as fast as `numpy.nanmedian`."""
    ordered = np.sort(values, axis=-1)
    if not np.isnan(ordered[..., -1]).any():
        return (ordered[..., (values.shape[-1] - 1) // 2] + ordered[..., values.shape[-1] // 2]) / 2
    count = np.sum(~np.isnan(values), axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, index, -1)[..., 0] for index in ((count - 1) // 2, count // 2))
    return (low + high) / 2


def filled(plane: Array) -> Array:
    """The plane with each NaN replaced by the nearest value."""
    holes = np.isnan(plane)
    if holes.all() or not holes.any():
        return np.nan_to_num(plane)
    from scipy import ndimage

    return plane[tuple(ndimage.distance_transform_edt(holes, return_distances=False, return_indices=True))]


def nearest(planes: Array, motion: Motion, shape: tuple[int, ...], outside: float | None = None) -> Array:
    """For each motion, the values of its plane (or of the only one) on a grid of this `shape`."""
    *leading, count, rows, cols = planes.shape
    down, across = (np.rint(place).astype(np.intp) for place in motion.places(shape, (rows, cols)))
    index = (np.arange(count)[:, None, None] * rows + down.clip(0, rows - 1)) * cols + across.clip(
        0, cols - 1
    )
    values = planes.reshape(*leading, -1).take(index, axis=-1)
    if outside is not None:
        values[((down < 0) | (down >= rows)) | ((across < 0) | (across >= cols))] = outside
    return values
