"""Turns float images into pictures for a screen."""

import io

import numpy as np

from .arrays import Array

# Ringing takes an image in 0..1 a little outside that range.
_OVERSHOOT = 0.5


def display_range(image: Array) -> tuple[float, float]:
    """The values to show as black and white: 0 and 1, unless the image is in other units or very dark."""
    stride = max(1, max(image.shape[:2]) // 512)
    sample = image[::stride, ::stride]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, (0.1, 99.9)) if sample.size else (0.0, 1.0)
    if low >= -_OVERSHOOT and 1 / 16 < high <= 1 + _OVERSHOOT:
        return 0.0, 1.0
    return (float(low), float(high)) if high > low else (min(float(low), 0.0), max(float(high), 1.0))


def to_8_bits(image: Array, value_range: tuple[float, float] | None = None) -> Array:
    """Grey, RGB or either with alpha, as bytes. Of more than four channels the first three are shown."""
    if image.ndim == 3 and image.shape[-1] not in (2, 3, 4):
        image = image[..., 0] if image.shape[-1] == 1 else image[..., :3]
    low, high = value_range or display_range(image)
    return np.rint(np.clip(np.nan_to_num((image - low) / (high - low)), 0, 1) * 255).astype(np.uint8)


def png_preview(image: Array, longest_side: int = 1024) -> bytes:
    """A PNG of the image, reduced if it is larger than `longest_side`."""
    from PIL import Image

    picture, stream = Image.fromarray(to_8_bits(image)), io.BytesIO()
    picture.thumbnail((longest_side, longest_side))
    picture.save(stream, "png", compress_level=1)
    return stream.getvalue()
