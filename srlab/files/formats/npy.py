"""NumPy's own format, mapped into memory. Pickled objects are never loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...imaging.arrays import Array
from ..records import Metadata, Stack

_SMALLEST_PHOTOGRAPH = 16  # so (480, 640, 3) is one colour frame, and not 480 frames three pixels wide


@contextmanager
def open_stack(path: Path, burst: bool) -> Iterator[Stack]:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3, 4):
        raise ValueError(f"it holds {array.dtype} of shape {array.shape}, not real numbers on 2 to 4 axes")
    photograph = array.shape[-1] in (3, 4) and min(array.shape[:2]) >= _SMALLEST_PHOTOGRAPH
    frames = array if array.ndim == 4 or (array.ndim == 3 and burst and not photograph) else array[None]
    channels = frames.shape[3] if frames.ndim == 4 else 1
    # An array does not say what its channels mean. Four of unsigned integers are taken for RGBA.
    bands = channels not in (1, 3) and not (channels == 4 and array.dtype.kind == "u")

    def decode(indices: range) -> Iterator[Array]:
        return (frames[index] for index in indices)

    yield Stack(len(frames), frames.shape[1:3], channels, array.itemsize, Metadata(bands=bands), decode)


def write(path: Path, pixels: Array, metadata: Metadata, name: str) -> None:
    with path.open("wb") as stream:
        np.save(stream, pixels)
