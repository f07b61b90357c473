"""Carries out a `Recipe`, and turns its result into pictures and downloads."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import files, multiframe, plots, singleimage
from ..imaging.arrays import Array
from ..imaging.resampling import resize
from ..progress import Report
from .pictures import Picture
from .recipe import Recipe
from .transfer import Offer, without_private_folders

_LARGEST_BASELINE = 16e6  # pixels; beyond this, a second enlargement takes too much memory


@dataclass(frozen=True)
class Outcome:
    """`image` is the result with the input's alpha, `before` the input that it covers."""

    recipe: Recipe
    result: Any
    image: Array
    before: Array
    metadata: files.Metadata
    frame_names: Sequence[str]
    notes: Sequence[str]
    python: str

    def pictures(self) -> dict[str, Picture]:
        before, after = (displayable(each, self.metadata) for each in (self.before, self.image))
        small = after.shape[0] * after.shape[1] <= _LARGEST_BASELINE
        deviation = (lambda: self.result.std) if self.frame_names else None
        return {
            "Input": Picture(before, size_of(before)),
            **({"Bicubic": Picture(resize(before, after.shape))} if small else {}),
            "Result": Picture(after, size_of(after), deviation=deviation),
        }

    def downloads(self) -> list[Offer]:
        name, like = self.recipe.output, self.metadata
        floats = replace(like, dtype=self.image.dtype)
        offers = [Offer("Full depth (float TIFF)", name(".tif", "float"), self._writer(floats))]
        if (like.suffix, like.dtype) != (".tif", floats.dtype):
            offers.append(
                Offer(f"As the input ({like.dtype}, {like.suffix})", name(like.suffix), self._writer(like))
            )
        if self.frame_names:
            offers.append(Offer("Deviation (float TIFF)", name(".tif", "std"), self._write_deviation))
            offers.append(Offer("The verdict's figure (PNG)", name(".png", "verdict"), self._write_diagnosis))
        return offers

    def _writer(self, like: files.Metadata) -> Callable[[Path], None]:
        return partial(files.write_image, image=self.image, like=like)

    def _write_deviation(self, path: Path) -> None:
        files.write_image(path, self.result.std, like=self.metadata.for_deviation())

    def _write_diagnosis(self, path: Path) -> None:
        plots.diagnosis(self.result).save(path)


def carry_out(recipe: Recipe, paths: list[Path], report: Report) -> Outcome:
    report(0, "Reading")
    with collected_warnings() as notes:
        return (_upscale if recipe.frames is None else _reconstruct)(recipe, paths, notes, report)


def _upscale(recipe: Recipe, paths: list[Path], notes: Sequence[str], report: Report) -> Outcome:
    picture = files.open_image(paths[0], region=recipe.slices, scale=recipe.scale)
    before = picture.pixels
    result = files.enlarge(picture, singleimage.upscale, recipe.scale, **recipe.options, progress=report)
    metadata = picture.metadata.enlarged(*np.divide(result.image.shape[:2], before.shape[:2]))
    python = recipe.python(plain=not metadata.bands and bool(np.isfinite(before).all()))
    return Outcome(recipe, result, result.image, before, metadata, (), notes, python)


def _reconstruct(recipe: Recipe, paths: list[Path], notes: Sequence[str], report: Report) -> Outcome:
    scale = int(recipe.scale)
    burst = files.open_frames(paths, frames=recipe.frames, region=recipe.slices, scale=scale)
    result = multiframe.reconstruct(burst.colour, scale, masks=burst.masks, **recipe.options, progress=report)
    image, before = burst.with_alpha(result.image, result.shifts), burst.pixels[result.reference].copy()
    names = [without_private_folders(name) for name in burst.names]
    python = recipe.python(plain=not burst.metadata.alpha)
    metadata = burst.metadata_of(result.reference).enlarged(scale)
    return Outcome(recipe, result, image, before, metadata, names, notes, python)


def displayable(pixels: Array, metadata: files.Metadata) -> Array:
    """Two bands as magenta and green, and the first three of more, so that none is taken for alpha."""
    if not metadata.bands or pixels.ndim == 2:
        return pixels
    return pixels[..., [0, 1, 0]] if pixels.shape[2] == 2 else pixels[..., :3]


def size_of(image: Array) -> str:
    return f"{image.shape[1]} × {image.shape[0]} pixels"


@contextmanager
def collected_warnings() -> Iterator[Sequence[str]]:
    """Gives a list that ends up with what the command line would print, such as that a video is cut short."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += [without_private_folders(str(each.message)) for each in caught if each.category is UserWarning]
