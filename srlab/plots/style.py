"""The look that all figures share: colour-blind-safe colours, quiet axes and sharp pixels."""

import io
import math
from collections.abc import Mapping
from os import PathLike
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from ..imaging.arrays import as_image
from ..imaging.display import display_range, to_8_bits

# Okabe and Ito's palette, without its yellow, which is faint on white.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000",
)  # fmt: skip
GREY = "#767676"
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

MAGNITUDE_MAP = "viridis"
"""For spectra, deviations and other quantities that only grow."""
SIGNED_MAP = "RdBu_r"
"""For errors and other quantities around zero."""
FILTER_MAP = "cividis"
"""For the chosen filter, from the most selective to the least."""

PAGE_WIDTH = 7.2
"""Inches: the two columns of a journal's page."""


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure that shows itself in a notebook, though pyplot does not know of it."""

    def png(self, dpi: float = 120) -> bytes:
        """The figure as the bytes of a PNG file."""
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=dpi)
        return stream.getvalue()

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the figure for print, atomically. A PDF embeds TrueType fonts, as publishers ask."""
        from ..files import atomic_path

        with atomic_path(path, overwrite=overwrite) as temporary, matplotlib.rc_context({"pdf.fonttype": 42}):
            self.savefig(temporary, dpi=300)

    def _repr_png_(self) -> bytes:
        return self.png()


def new_figure(
    rows: int = 1, cols: int = 1, *, size: tuple[float, float] | None = None, **subplots: Any
) -> tuple[Figure, Any]:
    """A figure and its axes in the shared style, as `pyplot.subplots` returns them.

    Parameters
    ----------
    rows, cols : int
    size : (width, height) in inches, optional
    **subplots
        Passed to `Figure.subplots`: `sharex`, `width_ratios`, `squeeze` and so on.

    Examples
    --------
    >>> figure, (left, right) = new_figure(1, 2)
    >>> len(figure.axes)
    2
    """
    figure = Figure(figsize=size or (min(PAGE_WIDTH, 4.8 * cols), 3.0 * rows), layout="constrained")
    grid = figure.subplots(rows, cols, **subplots)
    for axes in figure.axes:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
    return figure, grid


def plain(text: object) -> str:
    r"""A file's or a method's name as a label, in which dollar signs do not start a formula.

    Examples
    --------
    >>> print(plain("a$b$.png"))
    a\$b\$.png
    """
    return str(text).replace("$", r"\$")


def show_image(
    axes: Axes,
    image: ArrayLike,
    title: str = "",
    *,
    value_range: tuple[float, float] | None = None,
    colour_map: str = "gray",
) -> AxesImage:
    """Draw a grey or colour image without ticks. Enlarged pixels stay sharp.

    Parameters
    ----------
    axes : matplotlib axes
    image : array of shape (rows, cols[, channels])
    title : str
    value_range : (low, high), optional
        The ends of the colour map: by default 0 and 1, unless the image is in other units.
    colour_map : str
        For a grey image. Pass the returned artist to `Figure.colorbar` for its scale.

    Examples
    --------
    >>> figure, axes = new_figure()
    >>> show_image(axes, np.eye(4), "diagonal").get_clim()
    (0.0, 1.0)
    """
    pixels = as_image(image)
    low, high = value_range or display_range(pixels)
    if pixels.ndim == 3 and pixels.shape[-1] >= 3:
        artist = axes.imshow(to_8_bits(pixels, (low, high)))
    else:
        artist = axes.imshow(np.atleast_3d(pixels)[..., 0], colour_map, vmin=low, vmax=high)
    axes.set_title(title, fontsize=9)
    axes.set_axis_off()
    return artist


def gallery(
    images: Mapping[str, ArrayLike],
    *,
    cols: int | None = None,
    value_range: tuple[float, float] | None = None,
) -> Figure:
    """Images side by side under their titles, on the grey scale of the first.

    Parameters
    ----------
    images : mapping from title to image
    cols : int, optional
        Images in a row: by default up to four.
    value_range : (low, high), optional
        The values shown as black and white.

    Examples
    --------
    >>> len(gallery({"diagonal": np.eye(4), "flat": np.ones((4, 4))}).axes)
    2
    """
    first = as_image(next(iter(images.values())))
    title_lines = 1 + max(title.count("\n") for title in images)
    figure, grid = panels(len(images), first.shape[0] / first.shape[1], cols=cols, title_lines=title_lines)
    for axes, (title, image) in zip(grid, images.items(), strict=True):
        show_image(axes, image, title, value_range=value_range or display_range(first))
    return figure


def panels(
    count: int, aspect: float = 1, *, cols: int | None = None, title_lines: int = 1, extra_height: float = 0
) -> tuple[Figure, list[Axes]]:
    """Axes for `count` images whose height over width is `aspect`, in even rows of up to four."""
    cols = cols or math.ceil(count / math.ceil(count / 4))
    rows, width = math.ceil(count / cols), min(PAGE_WIDTH / cols, 3.6)
    height = width * min(max(aspect, 0.25), 2) + 0.17 * title_lines + 0.12
    figure, _ = new_figure(rows, cols, size=(width * cols, height * rows + extra_height))
    for axes in figure.axes:
        axes.set_axis_off()
    return figure, figure.axes[:count]
