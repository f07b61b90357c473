"""The frames as the solver sees them: without units, at one exposure, and in uncorrelated channels."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ...progress import Report, part
from ..alignment import Alignment, align
from ..levels import Levels, planes_to_align, without_markers
from .window import Region

_SAMPLE_SIDE = 100


@dataclass(frozen=True)
class Channels:
    """Principal components: detail gathers in the first, and the smoother others are denoised more strongly.

    A pixel of the scene is ``middle + basis @ components``, and a frame records ``gains * scene + offsets``.
    """

    frames: Array  # (count, rows, cols, channels), the caller's
    masks: Array | None
    gains: Array  # (count, channels)
    offsets: Array
    middle: Array
    basis: Array  # orthogonal columns, scaled to give each component a spread of 1

    @classmethod
    def of(
        cls, frames: Array, masks: Array | None, grey: Levels, alignment: Alignment, report: Report
    ) -> "Channels":
        count = frames.shape[3]
        exposures = [(alignment, grey)]
        if count > 1:  # the white balance may change too
            exposures = [
                _exposure(
                    frames[..., index], masks, alignment, part(report, index / count, (index + 1) / count)
                )
                for index in range(count)
            ]
        middle, spreads = np.array([(levels.middle, levels.spread) for _, levels in exposures]).T
        gains = np.stack([found.gain for found, _ in exposures], axis=1)
        offsets = middle * (1 - gains) + spreads * np.stack([found.offset for found, _ in exposures], axis=1)
        separate = cls(frames, masks, gains, offsets, middle, np.diag(spreads))
        if count == 1:
            return separate

        related = np.flatnonzero(alignment.related)
        some = related[:: 1 + len(related) // 8]
        rows, cols = (slice(0, side, 1 + side // _SAMPLE_SIDE) for side in frames.shape[1:3])
        pixels = separate.cut(some, [(rows, cols)] * len(some)).reshape(count, -1)
        pixels = np.nan_to_num(pixels).clip(-8, 8) * (spreads / spreads.max())[:, None]
        variances, directions = np.linalg.eigh(np.einsum("ip,jp->ij", pixels, pixels) / pixels.shape[1])
        # A component that the sample misses may still hold a small object.
        least = 1e-3 * np.sqrt((spreads / spreads.max()) ** 2 @ directions**2)
        basis = directions * np.maximum(np.sqrt(abs(variances)), least) * spreads.max()
        return cls(frames, masks, gains, offsets, middle, basis[:, ::-1])

    @property
    def variances(self) -> Array:
        """What a variance of 1 in each component is in the frames' units."""
        return np.sum(self.basis**2, axis=0)

    def cut(self, frames: Array, regions: list[Region]) -> Array:
        """(components, frames, rows, cols): each frame's own region, with NaN where it is unusable."""
        cuts, unmix = [], np.linalg.inv(self.basis)
        for frame, region in zip(frames, regions, strict=True):
            with np.errstate(invalid="ignore", over="ignore"):
                centred = self.frames[frame][region] - (self.offsets[frame] + self.gains[frame] * self.middle)
                components = np.einsum("jc,rkc->jrk", unmix / self.gains[frame], centred).astype(np.float32)
            cuts.append(
                without_markers(components, None if self.masks is None else self.masks[frame][region])
            )
        return np.stack(cuts, axis=1)


def _exposure(
    planes: Array, masks: Array | None, alignment: Alignment, report: Report
) -> tuple[Alignment, Levels]:
    plain, levels = planes_to_align(planes, masks, part(report, 0, 0.5))
    return align(plain, alignment.reference, alignment.motion, part(report, 0.5, 1)), levels
