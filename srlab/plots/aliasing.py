"""Pictures of sampling: a wave and its alias, a folded spectrum, and where the frames look."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..imaging.arrays import as_image
from .style import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    MAGNITUDE_MAP,
    PAGE_WIDTH,
    VERMILION,
    Figure,
    new_figure,
    show_image,
)

_PIXELS = 12
_SPECTRUM_RANGE_DB = (-85.0, -25.0)


def aliased_wave(frequency: float, shift: float | None = None) -> Figure:
    """A cosine, its samples, and the slowest wave through them.

    Parameters
    ----------
    frequency : float
        In cycles per pixel.
    shift : float, optional
        Adds the samples of a second frame, this many pixels further on.

    Examples
    --------
    >>> aliased_wave(0.9).axes[0].get_title()
    '0.90 cycles per pixel looks like 0.10'
    """
    alias = abs(frequency - round(frequency))
    position, pixels = np.linspace(0, _PIXELS, 1200), np.arange(_PIXELS + 1)
    figure, axes = new_figure(size=(PAGE_WIDTH, 2.5))
    axes.plot(position, np.cos(2 * np.pi * frequency * position), color=GREY, linewidth=1, label="scene")
    axes.plot(
        position, np.cos(2 * np.pi * alias * position), "--", color=BLUE, label="slowest wave that fits"
    )
    axes.plot(pixels, np.cos(2 * np.pi * frequency * pixels), "o", color=BLUE, label="first frame")
    if shift is not None:
        moved = pixels[:-1] + shift
        axes.plot(moved, np.cos(2 * np.pi * frequency * moved), "s", color=VERMILION, label="second frame")
    axes.set(xlabel="position (pixels)", ylabel="brightness", ylim=(-1.15, 1.15))
    axes.set_title(f"{frequency:.2f} cycles per pixel looks like {alias:.2f}", fontsize=10)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def folded_spectrum(image: ArrayLike, scale: int) -> Figure:
    """The spectrum of a grey image's rows, and its bands on top of each other as a frame has them.

    Examples
    --------
    >>> len(folded_spectrum(np.eye(16), 4).axes)
    2
    """
    rows = as_image(image)
    spectrum = np.sqrt(np.mean(abs(np.fft.rfft(rows, norm="forward")) ** 2, axis=0))
    frequency = np.fft.rfftfreq(rows.shape[1]) * scale
    figure, (fine, coarse) = new_figure(1, 2, sharey=True, width_ratios=(2, 1))
    for band in range(scale):
        inside = (band / 2 <= frequency) & (frequency <= (band + 1) / 2)
        look = {"color": COLOURS[band % len(COLOURS)], "linestyle": "--" if band else "-"}
        fine.semilogy(frequency[inside], spectrum[inside], **look)
        coarse.semilogy(abs(frequency - np.rint(frequency))[inside], spectrum[inside], **look)
    fine.axvline(0.5, color=GREY, linewidth=1)
    fine.text(0.52, 0.92, "the frame's Nyquist limit", color=GREY, transform=fine.get_xaxis_transform())
    fine.set(
        xlabel="frequency (cycles per frame pixel)", ylabel="amplitude", ylim=(spectrum.max() / 3e3, None)
    )
    coarse.set_xlabel("where it lands")
    fine.set_title("Before sampling", fontsize=10)
    coarse.set_title("In one frame: all added up", fontsize=10)
    return figure


def spectra(images: Mapping[str, ArrayLike], scale: float) -> Figure:
    """Grey images in 0..1 above their spectra. A square marks what a grid `scale` times coarser can hold.

    Examples
    --------
    >>> spectra({"diagonal": np.eye(16)}, 2).axes[0].get_title()
    'diagonal'
    """
    width = min(PAGE_WIDTH / len(images), 2.4)
    figure, grid = new_figure(2, len(images), size=(width * len(images), 2 * width), squeeze=False)
    for (above, below), (title, image) in zip(grid.T, images.items(), strict=True):
        pixels = as_image(image)
        # Without a window, the jump between opposite borders would draw a cross.
        window = np.outer(*map(np.hanning, pixels.shape))
        amplitude = abs(np.fft.fftshift(np.fft.fft2((pixels - pixels.mean()) * window))) / window.sum()
        decibels = 20 * np.log10(amplitude + 1e-12)
        show_image(above, pixels, title, value_range=(0, 1))
        artist = show_image(below, decibels, value_range=_SPECTRUM_RANGE_DB, colour_map=MAGNITUDE_MAP)
        corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]) / scale
        below.plot(*((1 + corners) / 2 * pixels.shape[::-1]).T, color="white", linewidth=0.8)
    figure.colorbar(artist, ax=grid[1], label="amplitude (dB)", shrink=0.9)
    return figure


def coverage_gallery(bursts: Mapping[str, tuple[ArrayLike, ArrayLike]], scale: int) -> Figure:
    """For each title's ``(shifts, image)``: where the frames fall within one pixel, above the image.

    Examples
    --------
    >>> len(coverage_gallery({"two": ([(0, 0), (0.5, 0.5)], np.eye(8))}, 2).axes)
    2
    """
    width = min(PAGE_WIDTH / len(bursts), 2.4)
    figure, grid = new_figure(2, len(bursts), size=(width * len(bursts), 2 * width + 0.4), squeeze=False)
    ticks, edge = np.arange(scale) / scale, 0.5 / scale
    for (above, below), (title, (shifts, image)) in zip(grid.T, bursts.items(), strict=True):
        row, col = ((np.asarray(shifts) + edge) % 1 - edge).T
        above.scatter(col, row, color=GREEN, alpha=0.7)
        above.set(xticks=ticks, yticks=ticks, xlim=(-edge, 1 - edge), ylim=(1 - edge, -edge), aspect=1)
        above.tick_params(labelsize=7, labelleft=above is grid[0, 0])
        above.set_title(title, fontsize=9)
        show_image(below, image, value_range=(0, 1))
    grid[0, 0].set_ylabel("shift within a pixel", fontsize=9)
    return figure
