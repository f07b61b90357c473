"""HEIC through libheif, which turns the picture upright and widens 10 and 12 bits to 16."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif

from ...imaging.arrays import Array
from ..appearance import full_range
from ..records import Metadata, Stack


@contextmanager
def open_stack(path: Path, burst: bool) -> Iterator[Stack]:
    file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)

    def decode(indices: range) -> Iterator[Array]:
        for index in indices:
            yield full_range(np.array(file[index]), 2 ** file[index].info["bit_depth"] - 1)

    metadata = Metadata(icc_profile=file.info.get("icc_profile") or None)
    itemsize = 1 if file.info["bit_depth"] <= 8 else 2
    yield Stack(
        len(file), file.size[::-1], 3 + file.has_alpha, itemsize, metadata, decode, file.primary_index
    )


def write(path: Path, pixels: Array, metadata: Metadata, name: str) -> None:
    if pixels.ndim == 3 and pixels.shape[2] == 2:
        pixels = pixels[..., [0, 0, 0, 1]]
    mode = "L" if pixels.ndim == 2 else "RGBA"[: pixels.shape[2]]
    mode += ";16" if pixels.itemsize == 2 else ""
    profile = {"icc_profile": metadata.icc_profile} if metadata.icc_profile else {}
    pillow_heif.encode(mode, pixels.shape[1::-1], pixels.tobytes(), path, quality=95, chroma=444, **profile)
