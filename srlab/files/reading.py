"""The one reader of images and bursts."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError, SrlabError
from ..imaging.arrays import Array, as_float
from ..imaging.limits import require_input_size, require_memory, require_result_size
from ..imaging.parameters import whole_number
from .appearance import full_range, to_levels
from .formats import format_of, listed
from .listing import PathLike, Sources, as_path, list_images
from .records import Burst, Metadata, Picture, Stack
from .selection import Region, Span, frame_range, region_slices
from .writing import check_format

_FLOAT = 4  # bytes


def read_image(path: PathLike, *, frame: int | None = None) -> Array:
    """Read one image, upright, as floats of shape (rows, cols) or (rows, cols, channels).

    Unsigned integers are scaled to 0..1, and other samples keep their units. Palettes, CMYK and Lab
    become RGB. Alpha is the last channel.

    Parameters
    ----------
    path : str or path
        PNG, JPEG, TIFF, WebP, GIF, BMP, PNM or .npy; with the `formats` extra also HEIC, FITS or video.
    frame : int, optional
        Which frame of a stack to read, from 0. Without it a stack gives its first, with a warning.

    Examples
    --------
    >>> from srlab import write_image
    >>> path = getfixture("tmp_path") / "ramp.png"
    >>> write_image(path, np.array([[0, 51, 255]], np.uint8))
    >>> read_image(path)
    array([[0. , 0.2, 1. ]], dtype=float32)
    """
    return as_float(open_image(path, frame=frame).pixels)


def read_frames(source: Sources, *, frames: Span | None = None, region: Region | None = None) -> Array:
    """Read a burst as floats of shape (count, rows, cols) or (count, rows, cols, channels).

    Values are as for `read_image`. Alpha is kept only if some pixel is not opaque.

    Parameters
    ----------
    source : str, path or list of them
        A folder, a pattern, a list of files, a stack or a video. Files are taken in natural order.
    frames : slice or range, optional
        The frames to read, counted from 0 through all files.
    region : (rows, cols), optional
        Two slices, as from ``np.s_[100:300, 50:250]``. Nothing outside them is kept in memory.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "burst.npy"
    >>> np.save(path, np.zeros((10, 48, 64)))
    >>> read_frames(path, frames=range(2, 8), region=np.s_[:32, 16:]).shape
    (6, 32, 48)
    """
    burst = open_frames(source, frames=frames, region=region)
    opaque = burst.metadata.alpha and as_float(burst.pixels[..., -1].min(keepdims=True)).item() == 1
    return as_float(burst.colour if opaque else burst.pixels)


def open_image(
    path: PathLike,
    *,
    frame: int | None = None,
    region: Region | None = None,
    scale: float = 1,
    output: PathLike | None = None,
) -> Picture:
    """Read one image in its stored dtype, with the metadata that `write_image` can keep.

    `path` and `frame` are as for `read_image`, and `region` as for `read_frames`. `scale` is the
    enlargement that will follow, and `output` the file that it will go to: a job that cannot fit in the
    memory or in that format is then refused from the header, before decoding.
    """
    path = as_path(path)
    with _opened(path, burst=False) as stack:
        index = stack.primary if frame is None else whole_number(frame, "frame", 0, stack.count - 1)
        rows, cols = region_slices(region, stack.size, str(path))
        _require_room(str(path), stack, 1, (rows.stop - rows.start, cols.stop - cols.start), scale, output)
        pixels = next(stack.decode(range(index, index + 1)))
        pixels = _tidied(pixels if region is None else pixels[rows, cols])
        pixels = np.require(pixels, requirements=["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])
    if frame is None and stack.count > 1:
        warnings.warn(f"{path} holds {stack.count} frames, and only frame {index} is used.", stacklevel=3)
    return Picture(pixels, replace(_completed(stack.metadata, pixels), origin=(rows.start, cols.start)))


def open_frames(
    source: Sources,
    *,
    frames: Span | None = None,
    region: Region | None = None,
    scale: float = 1,
    output: PathLike | None = None,
) -> Burst:
    """Read a burst in its stored dtype, with its metadata and a name for each frame.

    The arguments are those of `read_frames` and `open_image`.
    """
    paths = list_images(source)
    alone = len(paths) == 1
    headers = _headers(paths)
    title = str(paths[0]) if alone else f"the burst that starts with {paths[0]}"
    total = sum(header.count for header in headers)
    wanted = frame_range(frames, total, title)

    parts, start = [], 0
    for path, header in zip(paths, headers, strict=True):
        own = range(
            max(wanted.start - start, (wanted.start - start) % wanted.step), header.count, wanted.step
        )
        if own := range(own.start, min(own.stop, wanted.stop - start), own.step):
            parts.append((path, header, own))
        start += header.count
    first = parts[0][1]
    rows, cols = region_slices(region, first.size, title)
    _require_room(title, first, len(wanted), (rows.stop - rows.start, cols.stop - cols.start), scale, output)

    images: list[Array] = []
    names: list[str] = []
    for path, _, indices in parts:
        with _opened(path, alone) as stack:
            before = len(images)
            for index, image in zip(indices, stack.decode(indices), strict=False):
                names.append(f"{path}, frame {index}" if stack.count > 1 else str(path))
                if image.shape[:2] != first.size:
                    raise InputError(
                        f"{names[-1]} is {_size(image.shape)}, but {names[0]} is {_size(first.size)}; "
                        "all frames must have one size."
                    )
                images.append(np.array(_tidied(image[rows, cols])))
            if (found := len(images) - before) < len(indices):
                complaint = f"{path} gives only {found} of the {len(indices)} frames expected from its header"
                if not found:
                    raise InputError(f"{complaint}.")
                warnings.warn(f"{complaint}.", stacklevel=3)
    pixels = _stacked(images, names, first.metadata.bands)
    metadata = replace(_completed(first.metadata, pixels[0]), origin=(rows.start, cols.start))
    return Burst(pixels, metadata, tuple(names), (total, *first.size))


def count_frames(source: Sources) -> int:
    """How many frames `read_frames` would give, from the headers alone."""
    return sum(header.count for header in _headers(list_images(source)))


def _headers(paths: list[Path]) -> list[Stack]:
    headers = []
    for path in paths:
        with _opened(path, burst=len(paths) == 1) as stack:
            headers.append(stack)
    return headers


@contextmanager
def _opened(path: Path, burst: bool) -> Iterator[Stack]:
    """The file as a `Stack` of a permitted size. Whatever its decoder raises is put into one sentence."""
    known = format_of(path)
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder, not an image.")
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if known is None:
            raise InputError(f"{path} has no suffix that srlab reads; those are {listed()}.")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        with known.codec(path).open_stack(path, burst) as stack:
            if not stack.count or 0 in stack.size or not stack.channels:
                raise InputError(f"{path} holds no pixels.")
            require_input_size(stack.size, str(path))
            yield stack
    except (SrlabError, MemoryError, Warning):
        raise
    except Exception as error:  # each library has its own errors for a damaged file, and some have none
        reason = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        # libpng's message is sometimes overwritten by the time it arrives.
        garbled = isinstance(error, UnicodeError) or not reason.isprintable()
        if garbled or not reason or reason.startswith("cannot identify"):
            reason = "it is damaged, or of another format than its name says"
        raise InputError(
            f"{path} cannot be read as {known.name if known else 'an image'}: {reason}."
        ) from error


def _require_room(
    title: str, stack: Stack, count: int, kept: tuple[int, int], scale: float, output: PathLike | None
) -> None:
    """Refuse a job whose arrays alone would not fit. The methods count their working memory themselves."""
    samples = kept[0] * kept[1] * stack.channels
    floats = max(_FLOAT, stack.itemsize)
    decoding = 3 * stack.size[0] * stack.size[1] * stack.channels * stack.itemsize
    needed: float = count * samples * stack.itemsize + max(decoding, count * samples * floats)
    job = f"Reading {title} ({f'{count} frames of ' if count > 1 else ''}{_size(kept)})"
    way_out = "read fewer frames or a region" if count > 1 else "take a region"
    if scale > 1:
        if stack.mosaic:
            raise InputError(f"The pixels of {title} are a raw Bayer mosaic (BAYERPAT); debayer them first.")
        require_result_size(kept, scale, title)
        needed += samples * scale**2 * (floats + 2 * stack.itemsize)  # the result, rounded, and encoded
        job, way_out = f"{job} and enlarging it {scale:g} times", f"{way_out}, or use a smaller scale"
    require_memory(needed, job, way_out)
    if output is not None:
        check_format(output, (round(kept[0] * scale), round(kept[1] * scale), stack.channels), stack.metadata)


def _tidied(pixels: Array) -> Array:
    """In native byte order, with no channel axis if grey, and bilevel images as bytes."""
    if pixels.dtype == bool:
        pixels = full_range(pixels, 1)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _completed(metadata: Metadata, pixels: Array) -> Metadata:
    return replace(
        metadata, dtype=pixels.dtype, alpha=pixels.shape[2:] in ((2,), (4,)) and not metadata.bands
    )


def _stacked(images: list[Array], names: list[str], bands: bool) -> Array:
    """Join frames that were saved differently: the deepest dtype, colour and alpha win."""
    counts = [image.shape[2] if image.ndim == 3 else 1 for image in images]
    for name, image, count in zip(names, images, counts, strict=True):
        if count != counts[0] and (bands or max(count, counts[0]) > 4):
            raise InputError(f"{name} has {count} channels, but {names[0]} has {counts[0]}.")
        if (image.dtype.kind == "i" and images[0].dtype.kind == "u") or (
            image.dtype.kind == "u" and images[0].dtype.kind == "i"
        ):
            raise InputError(f"{name} holds {image.dtype}, but {names[0]} holds {images[0].dtype}.")
    dtype = np.result_type(*{image.dtype for image in images})
    if len(set(counts)) == 1:
        channels, alpha = counts[0], False
    else:
        alpha = any(count % 2 == 0 for count in counts)
        channels = (3 if max(counts) >= 3 else 1) + alpha
    stack = np.empty((len(images), *images[0].shape[:2], channels), dtype)
    for frame, image, count in zip(stack, images, counts, strict=True):
        samples = np.atleast_3d(image if image.dtype == dtype else to_levels(as_float(image), dtype))
        if alpha:
            frame[..., :-1] = samples if count % 2 else samples[..., :-1]
            frame[..., -1] = to_levels(np.ones(1), dtype) if count % 2 else samples[..., -1]
        else:
            frame[...] = samples
    return stack[..., 0] if channels == 1 else stack


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} x {shape[0]} pixels"
