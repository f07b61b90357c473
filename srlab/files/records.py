"""What a file holds beside its pixels, and the records that carry both."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..imaging.arrays import Array, as_float
from ..imaging.resampling import resize

_MICRONS = {"nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4, "inch": 25400.0, "m": 1e6}


@dataclass(frozen=True)
class PixelSize:
    """The height and width of one pixel."""

    height: float
    width: float
    unit: str

    def to(self, unit: str) -> "PixelSize | None":
        """The same size in another unit of length, or None if this one is no known length."""
        if self.unit not in _MICRONS:
            return None
        factor = _MICRONS[self.unit] / _MICRONS[unit]
        return PixelSize(self.height * factor, self.width * factor, unit)


@dataclass(frozen=True)
class Metadata:
    """What `write_image(..., like=metadata)` keeps of an input.

    Attributes
    ----------
    dtype : numpy.dtype or None
        The type of the stored samples.
    alpha : bool
        The last channel is opacity, and the others are not multiplied by it.
    bands : bool
        The channels are separate measurements, such as two dyes, and not colour or opacity.
    icc_profile : bytes or None
    pixel_size : PixelSize or None
    fits_header : str or None
        The cards of a FITS input, which describe the input's own grid.
    origin, zoom : (row, col)
        Where this grid starts in the input's, and how many of its pixels span one of those.
    """

    dtype: np.dtype | None = None
    alpha: bool = False
    bands: bool = False
    icc_profile: bytes | None = field(default=None, repr=False)
    pixel_size: PixelSize | None = None
    fits_header: str | None = field(default=None, repr=False)
    origin: tuple[int, int] = (0, 0)
    zoom: tuple[float, float] = (1.0, 1.0)

    def enlarged(self, scale: float, across: float | None = None) -> "Metadata":
        """The metadata of the same field with `scale` times the rows and `across` times the columns."""
        across = across or scale
        size = self.pixel_size
        if size:
            size = PixelSize(size.height / scale, size.width / across, size.unit)
        return replace(self, pixel_size=size, zoom=(self.zoom[0] * scale, self.zoom[1] * across))

    def for_deviation(self) -> "Metadata":
        """The same grid, holding floats that are neither colour nor opacity."""
        return replace(self, dtype=np.dtype(np.float32), alpha=False, icc_profile=None)

    @property
    def suffix(self) -> str:
        """The suffix of a lossless format that holds everything described here."""
        if self.fits_header:
            return ".fits"
        calibrated = self.pixel_size is not None and self.pixel_size.unit not in ("inch", "cm")
        return ".png" if self.dtype in (np.uint8, np.uint16) and not (self.bands or calibrated) else ".tif"


@dataclass(frozen=True)
class Picture:
    """One upright image of shape (rows, cols[, channels]) in its stored dtype."""

    pixels: Array
    metadata: Metadata


@dataclass(frozen=True)
class Burst:
    """Frames of shape (count, rows, cols[, channels]) in their stored dtype, and a name for each.

    `full_shape` is the (count, rows, cols) of the source, before a range or a region was taken.
    `fits_headers` has each frame's, where the frames come from FITS files.
    """

    pixels: Array
    metadata: Metadata
    names: tuple[str, ...]
    full_shape: tuple[int, int, int]
    fits_headers: tuple[str | None, ...] = field(repr=False)

    def metadata_of(self, frame: int) -> Metadata:
        """The metadata for a result on this frame's field, since each frame lies elsewhere on the sky."""
        return replace(self.metadata, fits_header=self.fits_headers[frame])

    @property
    def colour(self) -> Array:
        """The frames without their alpha, which is what `reconstruct` should be given."""
        if not self.metadata.alpha:
            return self.pixels
        return self.pixels[..., 0] if self.pixels.shape[-1] == 2 else self.pixels[..., :-1]

    @property
    def masks(self) -> Array | None:
        """False where a frame is wholly transparent and so says nothing. None if that is nowhere."""
        if not self.metadata.alpha:
            return None
        seen = self.pixels[..., -1] > 0
        return None if seen.all() else seen

    def with_alpha(self, image: Array, shifts: Array) -> Array:
        """Give a reconstruction its alpha back: at each point, that of the most opaque frame."""
        if not self.metadata.alpha:
            return image
        from scipy import ndimage

        opacity = np.zeros(self.pixels.shape[1:3], np.float32)
        for frame, shift in zip(self.pixels, shifts, strict=True):
            opacity = np.maximum(opacity, ndimage.shift(as_float(frame[..., -1]), shift, order=1))
        return np.dstack([image, resize(opacity, image.shape, kernel="bilinear").astype(image.dtype)])


@dataclass(frozen=True)
class Stack:
    """An open file whose header has been read, and whose frames are decoded on request.

    `size` is that of the first frame, upright. `channels` and `itemsize` only estimate the memory needed.
    `primary` is the frame that stands for the file. `mosaic` marks a colour sensor's raw Bayer pattern.
    `axes` has the letter and length of each axis that a hyperstack's frames run through, slowest first.
    """

    count: int
    size: tuple[int, int]
    channels: int
    itemsize: int
    metadata: Metadata
    decode: Callable[[range], Iterator[Array]]
    primary: int = 0
    mosaic: bool = False
    axes: tuple[tuple[str, int], ...] = ()
