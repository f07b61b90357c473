"""A first look at the frames: which pixels and frames can be used, and how they moved."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.arrays import Array
from ...progress import Report, part
from .. import dead_pixels
from ..alignment import Alignment, align
from ..arguments import Request
from ..levels import planes_to_align
from ..motion import Motion
from . import repeats
from .calibration import MOST_FRAMES
from .channels import Channels
from .graininess import rough_deviations
from .window import Region, telling_region

_CALIBRATED_SIDES = (32, 64)  # frame pixels; the smaller where a twist misplaces the window's edge
_DIAGNOSED_SIDE = 320  # result pixels


@dataclass(frozen=True)
class Survey:
    channels: Channels
    alignment: Alignment
    empty: Array  # the frames without a usable pixel
    calibrated: Region  # a small and a larger part of the field that stand for the whole
    telling: Region
    distances: Array  # mean squared differences between the frames' grey, in units of `grey_spread`²
    rough_noise: float  # an upper bound, in the same units
    grey_spread: float

    def distinct(self, nearest: float) -> tuple[Array, Array]:
        """For each frame the one that it repeats to within `nearest`, or itself; and those that count."""
        usable = self.alignment.related & ~self.empty
        originals = repeats.originals(self.distances, nearest, usable, self.alignment.reference)
        return originals, np.flatnonzero(usable & (originals == np.arange(len(usable))))


def survey(request: Request, report: Report) -> Survey:
    frames = request.frames.reshape(*request.frames.shape[:3], -1)
    if frames.shape[3] > 1 and all((frame == frame[..., :1]).all() for frame in frames):
        frames = frames[..., :1]  # grey that was stored as colour
    masks, overlay = (
        dead_pixels.without_bars(frames, request.masks, request.reference),
        dead_pixels.overlay_of(frames),
    )
    ceilings, clipped = dead_pixels.ceilings_of(frames)
    scene_masks = dead_pixels.masks_to_align(frames, masks, overlay, ceilings, clipped)
    planes, levels = planes_to_align(frames, scene_masks, part(report, 0, 0.2))
    empty = np.array([np.isnan(plane).all() for plane in planes])
    reference = int(np.argmin(empty)) if empty[request.reference] else request.reference
    known = None if request.shifts is None else Motion.from_shifts(request.shifts)
    alignment = align(planes, reference, known, part(report, 0.2, 0.6))

    plane, motion = planes[alignment.reference].copy(), alignment.motion[alignment.related & ~empty]
    distances = repeats.distances(planes)
    del planes  # the channels need as much memory again
    channels = Channels.of(frames, scene_masks, levels, alignment, part(report, 0.6, 1))
    if clipped.any() and not alignment.anchored:
        # Only a darker exposure shows what was clipped; at the same one a frame merely sees more of it.
        headroom = ((ceilings - levels.middle) / levels.spread - alignment.offset) / alignment.gain
        most = np.max(headroom[alignment.related & ~empty])
        masks = dead_pixels.without_clipping(frames, masks, ceilings, clipped & (headroom < most - 0.3))
    if overlay is not None:
        masks = dead_pixels.with_overlay_from_reference(masks, overlay, alignment.motion, alignment.reference)
    twist = np.sort(abs(motion.twist))[:MOST_FRAMES][-1]
    return Survey(
        channels=replace(channels, masks=masks),
        alignment=alignment,
        empty=empty,
        calibrated=telling_region(plane, int(np.clip(0.4 / (twist + 1e-9), *_CALIBRATED_SIDES)), motion),
        telling=telling_region(plane, _DIAGNOSED_SIDE // request.scale, motion),
        distances=distances,
        rough_noise=float(rough_deviations(plane[None])[0]) ** 2,
        grey_spread=levels.spread,
    )
