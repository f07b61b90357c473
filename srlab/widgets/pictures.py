"""What a viewer shows: pictures, and their error, deviation and spectrum as coloured maps."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import fft

from ..imaging.arrays import Array, as_float, checked_image
from ..imaging.colour import luma
from ..imaging.display import display_range, to_8_bits

# The browser gets at most this many pixels a side: first of the whole picture, then of the part in view.
LONGEST_SIDE = 1536
_LONGEST_SPECTRUM = 3072
_SPECTRUM_RANGE_DB = 70
_LEGEND_STOPS = 16
_FAINT_SHARE = 1 / 8  # of the usual grey scale


@dataclass(frozen=True)
class Picture:
    """An image with what a `Viewer` should know about it.

    Parameters
    ----------
    image : array of shape (rows, cols[, channels]), or a result
    caption : str
        Shown beside the name, such as "31.2 dB".
    deviation : array, or a function that returns one
        Offers the view of the deviation. A function is called only when that view is opened.
    colours : str, optional
        The name of a Matplotlib colour map. Such a picture is a map of something else than brightness:
        it has its own legend and looks the same in every view.
    value_range : (low, high), optional
        The values at the two ends of the grey scale or colour map.
    classes : list of str, optional
        The image holds indices into these names, and each gets one colour.

    Examples
    --------
    >>> Picture(np.eye(4), "identity", colours="viridis").caption
    'identity'
    """

    image: ArrayLike
    caption: str = ""
    deviation: ArrayLike | Callable[[], ArrayLike] | None = None
    colours: str | None = None
    value_range: tuple[float, float] | None = None
    classes: Sequence[str] | None = None

    @property
    def is_map(self) -> bool:
        return bool(self.colours or self.classes)


@dataclass(frozen=True)
class Layer:
    """The values on show in one pane, and how they become colours."""

    values: Array
    value_range: tuple[float, float]
    colours: str | None = None
    quantity: str = ""
    classes: Sequence[str] | None = None

    def tile(self, top: float = 0, left: float = 0, bottom: float = 1, right: float = 1) -> dict[str, Any]:
        """A PNG of the part between these fractions of the picture, with the box that it covers."""
        height, width = self.values.shape[:2]
        rows = slice(max(0, math.floor(top * height)), min(height, math.ceil(bottom * height)))
        cols = slice(max(0, math.floor(left * width)), min(width, math.ceil(right * width)))
        part = self.values[rows, cols]
        step = math.ceil(max(part.shape[:2]) / LONGEST_SIDE)
        # Skipping pixels is quick but aliases, so the last factor of two is averaged instead.
        skip, average = (step, 1) if self.classes or step == 1 else (math.ceil(step / 2), 2)
        picture = Image.fromarray(to_8_bits(as_float(part[::skip, ::skip]), self.value_range)).reduce(average)
        if self.colours:
            picture.putpalette(_palette(self.colours, 256).tobytes())
        stream = io.BytesIO()
        picture.save(stream, "png", compress_level=1 if part.size < 2**20 else 0)
        return {"png": stream.getvalue(), "box": [rows.start, cols.start, *part.shape[:2]]}

    def legend(self) -> dict[str, Any] | None:
        """The colour bar, if there is one."""
        if not self.colours:
            return None
        if self.classes:
            return {"colours": class_colours(len(self.classes), self.colours), "labels": list(self.classes)}
        ends = [f"{end:.3g}" for end in self.value_range]
        return {"colours": class_colours(_LEGEND_STOPS, self.colours), "ends": ends}

    def read(self, down: float, across: float) -> str:
        """The value at these fractions of the picture's height and width."""
        row, col = pixel_at(self.values, down, across)
        value = np.atleast_1d(self.values[row, col])
        if self.classes and 0 <= value[0] < len(self.classes):
            return self.classes[int(value[0])]
        return " ".join(f"{each:.5g}" if abs(each) >= 10 else f"{each:.4g}" for each in as_float(value[:4]))


def pixel_at(image: Array, down: float, across: float) -> tuple[int, int]:
    """The pixel at these fractions of the height and width."""
    row, col = np.clip(np.multiply((down, across), image.shape[:2]), 0, np.subtract(image.shape[:2], 1))
    return int(row), int(col)


def class_colours(count: int, colours: str = "viridis") -> list[str]:
    """`count` colours at equal steps along a colour map, for CSS."""
    return [f"#{colour.tobytes().hex()}" for colour in _palette(colours, count)]


def available_views(pictures: Mapping[str, Picture], truth: Array | None) -> list[str]:
    """The views that these pictures allow."""
    allowed = {
        "image": True,
        "faint": _faint_range(pictures) is not None,
        "error": truth is not None,
        "deviation": any(picture.deviation is not None for picture in pictures.values()),
        "spectrum": not all(picture.is_map for picture in pictures.values()),
    }
    return [view for view, is_allowed in allowed.items() if is_allowed]


def layers(pictures: Mapping[str, Picture], truth: Array | None, view: str) -> dict[str, Layer]:
    """One layer for each picture. All that show the same quantity share one scale."""
    images = {name: checked_image(picture.image, name) for name, picture in pictures.items()}
    photographs = {name: images[name] for name, picture in pictures.items() if not picture.is_map}
    shared = display_range(as_float(next(iter(photographs.values())))) if photographs else None
    shared = _faint_range(pictures) if view == "faint" else shared
    shown = {name: _plain(pictures[name], image, shared) for name, image in images.items()}
    if view == "error" and truth is not None:
        errors = {
            name: luma(_on_grid(as_float(image), truth.shape)) - luma(truth)
            for name, image in photographs.items()
            if not np.array_equal(image, truth)
        }
        limit = _typical_peak(errors)
        shown |= {name: Layer(each, (-limit, limit), "RdBu_r", "error") for name, each in errors.items()}
    elif view == "deviation":
        deviations = {
            name: luma(as_float(checked_image(each() if callable(each) else each, "deviation")))
            for name, picture in pictures.items()
            if (each := picture.deviation) is not None
        }
        limit = _typical_peak(deviations)
        shown |= {name: Layer(each, (0, limit), "magma", "deviation") for name, each in deviations.items()}
    elif view == "spectrum" and photographs:
        kept = min(1, _LONGEST_SPECTRUM / max(max(image.shape[:2]) for image in photographs.values()))
        planes = {name: luma(as_float(_middle(image, kept))) for name, image in photographs.items()}
        finest = max(plane.shape for plane in planes.values())
        spectra = {name: _spectrum(plane, finest) for name, plane in planes.items()}
        top = round(max(float(np.percentile(each, 99.98)) for each in spectra.values()))
        scale = (top - _SPECTRUM_RANGE_DB, top)
        shown |= {name: Layer(each, scale, "viridis", "dB") for name, each in spectra.items()}
    return shown


def _faint_range(pictures: Mapping[str, Picture]) -> tuple[float, float] | None:
    """The range of all but the brightest pixels, if the usual grey scale hides them, as on a star field."""
    first = next((picture for picture in pictures.values() if not picture.is_map), None)
    if first is None or first.value_range:
        return None
    image = checked_image(first.image)
    stride = max(1, max(image.shape[:2]) // 128)
    sample = as_float(image[::stride, ::stride])
    values = luma(sample)
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, (2, 98)) if values.size else (0, 0)
    black, white = display_range(sample)
    # Twice the range, so that the background's noise stays dark.
    return (low, 2 * high - low) if 0 < high - low < _FAINT_SHARE * (white - black) else None


def _plain(picture: Picture, image: Array, shared_range: tuple[float, float] | None) -> Layer:
    if picture.classes:
        last = max(len(picture.classes) - 1, 1)
        return Layer(image.astype(np.int16), (0, last), picture.colours or "viridis", classes=picture.classes)
    if picture.colours:
        values = luma(as_float(image))
        low, high = picture.value_range or (float(np.nanmin(values)), float(np.nanmax(values)))
        return Layer(values, (low, high if high > low else low + 1), picture.colours)
    return Layer(image, picture.value_range or shared_range or (0, 1))


def _palette(colours: str, count: int) -> Array:
    from matplotlib import colormaps

    return colormaps[colours](np.linspace(0, 1, count), bytes=True)[:, :3]


def _on_grid(image: Array, shape: Sequence[int]) -> Array:
    """The image as it is seen on a finer grid, with sharp pixels."""
    rows, cols = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for old, new in zip(image.shape, shape[:2], strict=False)
    )
    return image[np.ix_(rows, cols)]


def _typical_peak(maps: Mapping[str, Array]) -> float:
    """A round size that few values exceed, taken from the last map: by convention, the result."""
    peak = np.nanpercentile(abs([*maps.values()][-1]), 99.8) if maps else 0
    return float(f"{peak:.2g}") if peak > 0 else 1.0


def _middle(image: Array, kept: float) -> Array:
    top, left = (int(side * (1 - kept) / 2) for side in image.shape[:2])
    return image[top : image.shape[0] - top, left : image.shape[1] - left]


def _spectrum(plane: Array, finest: Sequence[int]) -> Array:
    """Amplitude in dB. A coarse picture fills only the middle, so a frequency has one place in all panes."""
    plane = np.nan_to_num(plane - np.nanmean(plane))
    # Without a window, the jump between opposite borders draws a bright cross.
    window = np.outer(*(np.hanning(side + 2)[1:-1].astype(plane.dtype) for side in plane.shape))
    amplitude = abs(fft.fftshift(fft.fft2(plane * window))) / window.sum()
    margins = [
        (max(0, full // 2 - side // 2), max(0, (full + 1) // 2 - (side + 1) // 2))
        for side, full in zip(plane.shape, finest, strict=True)
    ]
    return 20 * np.log10(np.maximum(np.pad(amplitude, margins), 1e-15))
