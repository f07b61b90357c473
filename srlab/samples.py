"""Images that load offline: scikit-image's freely licensed photographs, and a chart drawn in code."""

import numpy as np

from .imaging.arrays import Array, as_float
from .imaging.colour import luma
from .imaging.parameters import choice, whole_number

PHOTOGRAPHS = ("camera", "astronaut", "chelsea", "coffee", "brick", "text", "hubble_deep_field")
NAMES = ("chart", *PHOTOGRAPHS)

_CHART_SIDE = 256
_OVERSAMPLING = 4


def load(name: str = "camera", *, grey: bool = False, size: int | None = None) -> Array:
    """A sample image as floats in 0..1.

    Parameters
    ----------
    name : str
        One of `NAMES`.
    grey : bool
        Return the luma of a colour photograph.
    size : int, optional
        Keep the central `size` x `size` pixels of a photograph, or as many as it has. The chart is
        drawn at this size.

    Examples
    --------
    >>> load("coffee", grey=True, size=96).shape
    (96, 96)
    """
    size = None if size is None else whole_number(size, "size", 1, 4096)
    if choice(name, "name", NAMES) == "chart":
        return chart(size or _CHART_SIDE)
    from skimage import data

    image = as_float(getattr(data, name)())
    if size is not None:
        top, left = (max(0, (side - size) // 2) for side in image.shape[:2])
        image = image[top : top + size, left : left + size]
    return luma(image) if grey else image


def chart(size: int = _CHART_SIDE) -> Array:
    """A grey test chart: rows of shrinking numbers, a Siemens star, a zone plate and bar groups.

    Examples
    --------
    >>> chart(128).shape
    (128, 128)
    """
    from PIL import Image, ImageDraw, ImageFont

    side = whole_number(size, "size", 1, 4096) * _OVERSAMPLING
    unit = side / _CHART_SIDE
    page = Image.new("L", (side, side), 255)
    pen = ImageDraw.Draw(page)

    top = 4
    for height in (34, 26, 20, 15, 12, 9):
        font = ImageFont.load_default(max(1, height * unit))
        digits = " ".join(["0123456789"] * (40 // height))
        pen.text((side / 2, top * unit), digits, fill=0, font=font, anchor="ma")
        top += height + 1

    left = 10
    for width in (6, 5, 4, 3, 2, 1):
        for bar in range(3):
            near, far = 2 * bar * width, (2 * bar + 1) * width
            across = (left + near, 136, left + far, 166)
            down = (left + 5 * width + 3, 136 + near, left + 5 * width + 13, 136 + far)
            for x0, y0, x1, y1 in (across, down):
                pen.rectangle(
                    (x0 * unit, y0 * unit, max(x0 * unit, x1 * unit - 1), max(y0 * unit, y1 * unit - 1)), 0
                )
        left += 5 * width + 23

    shade = np.asarray(page, np.float32) / 255
    row, col = (np.arange(side)[:, None] + 0.5) / unit - 212, (np.arange(side) + 0.5) / unit
    star = np.sin(18 * np.arctan2(row, col - 46)) > 0
    shade = np.where(np.hypot(row, col - 46) < 38, star, shade)
    radius = np.hypot(row, col - 128)
    shade = np.where(radius < 38, 0.5 + 0.5 * np.cos(np.pi * radius**2 / 131), shade)
    ramp = np.floor((col - 174) / 12) / 5
    checks = np.floor((col - 174) / 6) + np.floor(row / 6)
    shade = np.where((abs(col - 210) < 36) & (abs(row) < 36), np.where(row < 0, ramp, checks % 2), shade)
    fine = 0.1 + 0.8 * shade.reshape(-1, _OVERSAMPLING, side // _OVERSAMPLING, _OVERSAMPLING)
    return fine.mean(axis=(1, 3)).astype(np.float32)
