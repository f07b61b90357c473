"""FITS through astropy. Rows keep the file's order, and the header follows the image to its new grid."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from astropy.io import fits

from ...imaging.arrays import Array
from ..records import Metadata, PixelSize, Stack

# Cards on how the old samples were stored, and those of a cube's further axes.
_STALE = re.compile(r"BLANK|DATAM(IN|AX)|CHECKSUM|DATASUM|WCSAXES|C(TYPE|UNIT|RVAL|RPIX|DELT|ROTA)[3-9].?")
_FURTHER_AXES = re.compile(r"(CD|PC)([3-9]_\d|\d_[3-9]).?")
# Lengths per pixel along x (1) or y (2).
_PER_PIXEL = re.compile(r"(?:CD\d_|PIXSIZE|SECPIX)(?P<axis>[12])[A-Z]?|(?P<letter>[XY])PIXSZ|PIXSCALE|SECPIX")
_DISTORTION = re.compile(r"(?P<axis>[AB])P?_(?P<x>\d+)_(?P<y>\d+)")


@contextmanager
def open_stack(path: Path, burst: bool) -> Iterator[Stack]:
    with fits.open(path, memmap=False) as file:
        images = [hdu for hdu in file if hdu.is_image and len(hdu.shape) >= 2]
        if not images:
            raise ValueError("it holds no image")
        # Extensions of another name are error maps and quality flags, not further frames.
        names = {images[0].name} | ({""} if images[0].name == "PRIMARY" else set())
        images = [hdu for hdu in images if hdu.name in names]
        header, shape = images[0].header.copy(), images[0].shape
        marked = header.get("CTYPE3") in ("RGB", "BAND")
        planes = len(shape) >= 3 and (marked or (shape[-3] == 3 and (len(shape) > 3 or not burst)))
        inner = 3 if planes else 2
        counts = [math.prod(hdu.shape[:-inner]) for hdu in images]
        starts = np.cumsum([0, *counts])

        def decode(indices: range) -> Iterator[Array]:
            for index in indices:
                which = int(np.searchsorted(starts, index, side="right")) - 1
                position = np.unravel_index(index - starts[which], images[which].shape[:-inner])
                frame = images[which].section[(*map(int, position), *[slice(None)] * inner)]
                yield np.moveaxis(frame, 0, -1) if planes else frame

        width = header.get("XPIXSZ")
        metadata = Metadata(
            bands=header.get("CTYPE3") == "BAND",
            pixel_size=PixelSize(header.get("YPIXSZ", width), width, "µm")
            if _is_number(width) and width
            else None,
            fits_header=header.tostring(),
        )
        channels = shape[-3] if planes else 1
        mosaic = not planes and header.get("BAYERPAT") in ("RGGB", "BGGR", "GRBG", "GBRG")
        itemsize = abs(header["BITPIX"]) // 8
        yield Stack(sum(counts), shape[-2:], channels, itemsize, metadata, decode, mosaic=mosaic)


def write(path: Path, pixels: Array, metadata: Metadata, name: str) -> None:
    header = fits.Header.fromstring(metadata.fits_header or "")
    if pixels.dtype.kind == "f":
        pixels = pixels * _full_count(header)  # BUNIT and the zero point describe counts, not 0..1
    header.strip()
    for key in set(header):
        if _STALE.fullmatch(key) or _FURTHER_AXES.fullmatch(key):
            del header[key]
    _regrid(header, metadata)
    if not metadata.fits_header and (size := metadata.pixel_size and metadata.pixel_size.to("µm")):
        header["XPIXSZ"], header["YPIXSZ"] = (
            (size.width, "[um] pixel width"),
            (size.height, "[um] pixel height"),
        )
    if pixels.ndim == 3:
        header["CTYPE3"] = "BAND" if metadata.bands else "RGB"
        pixels = np.moveaxis(pixels, -1, 0)
    fits.PrimaryHDU(pixels, header).writeto(path, output_verify="silentfix+ignore", overwrite=True)


def _full_count(header: fits.Header) -> int:
    """The count that 1 stands for in an image that was read with this header: 1, unless it was unsigned."""
    bits = header.get("BITPIX", 0)
    offset = 0 if bits == 8 else 2 ** (bits - 1)
    unsigned = bits > 0 and header.get("BSCALE", 1) == 1 and header.get("BZERO", 0) == offset
    return 2**bits - 1 if unsigned else 1


def _regrid(header: fits.Header, metadata: Metadata) -> None:
    """Keep every point of the sky where it was, on the cropped and finer grid."""
    zoom, origin = metadata.zoom[::-1], metadata.origin[::-1]  # FITS counts x first
    for key, value in list(header.items()):
        if not _is_number(value):
            continue
        if found := re.fullmatch(r"CRPIX([12])[A-Z]?", key):
            axis = int(found[1]) - 1
            # The centre of the first pixel is 1, so the field starts at 0.5.
            header[key] = (value - 0.5 - origin[axis]) * zoom[axis] + 0.5
        elif found := re.fullmatch(r"CDELT([12])[A-Z]?", key):
            header[key] = value / zoom[int(found[1]) - 1]
        elif found := re.fullmatch(r"PC([12])_([12])([A-Z]?)", key):
            # CDELT has taken the zoom of the row; without it, the matrix takes all of its column's.
            row, column = int(found[1]) - 1, int(found[2]) - 1
            header[key] = value / zoom[column] * (zoom[row] if f"CDELT{found[1]}{found[3]}" in header else 1)
        elif found := _PER_PIXEL.fullmatch(key):
            header[key] = value / zoom[found["axis"] == "2" or found["letter"] == "Y"]
        elif found := _DISTORTION.fullmatch(key):
            powers = zoom[0] ** int(found["x"]) * zoom[1] ** int(found["y"])
            header[key] = value * zoom[found["axis"] == "B"] / powers


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
