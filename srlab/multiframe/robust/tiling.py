"""Cuts a large field into overlapping tiles, whose results fade into one another."""

import math
from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from .window import Region

_LONGEST_SIDE = 560  # result pixels: the prior's links then stay in a processor's cache
_SMALL_SIDE = 112  # frame pixels
_MOST_FRAME_PIXELS = 2_000_000  # of all frames together


@dataclass(frozen=True)
class Tile:
    region: Region
    fades: tuple[Array, Array]  # along each axis, in result pixels; over all tiles they add up to 1

    def scaled(self, scale: int) -> Region:
        down, across = (slice(side.start * scale, side.stop * scale) for side in self.region)
        return down, across

    def distance_from(self, region: Region) -> float:
        return math.dist(*([side.start + side.stop for side in each] for each in (self.region, region)))

    def add(self, total: Array, part: Array, scale: int) -> None:
        """Adds this tile's share of `part` to the field's. Both have `scale` pixels to a frame pixel."""
        down, across = (
            fade.reshape(size, -1).mean(axis=1) for fade, size in zip(self.fades, part.shape, strict=False)
        )
        total[self.scaled(scale)] += part * np.outer(down, across)[..., None]


def tiles(frame_shape: tuple[int, ...], count: int, scale: int, small: bool = False) -> list[Tile]:
    overlap = 2 * max(3, math.ceil(8 / scale))
    longest = max(min(_LONGEST_SIDE // scale, math.isqrt(_MOST_FRAME_PIXELS // count)), 6 * overlap)
    longest = min(longest, _SMALL_SIDE) if small else longest
    down, across = (_spans(size, longest, overlap, scale) for size in frame_shape[:2])
    return [
        Tile((rows, cols), (fade_down, fade_across))
        for rows, fade_down in down
        for cols, fade_across in across
    ]


def _spans(size: int, longest: int, overlap: int, scale: int) -> list[tuple[slice, Array]]:
    count = max(1, math.ceil((size - overlap) / (longest - overlap)))
    starts = np.linspace(0, size - overlap, count + 1).round().astype(int).tolist()
    rise = np.sin(np.pi / 2 * (np.arange(overlap * scale) + 0.5) / (overlap * scale)) ** 2
    spans = []
    for index in range(count):
        span = slice(starts[index], starts[index + 1] + overlap)
        fade = np.ones((span.stop - span.start) * scale)
        if index > 0:
            fade[: len(rise)] = rise
        if index < count - 1:
            fade[-len(rise) :] = 1 - rise
        spans.append((span, fade))
    return spans
