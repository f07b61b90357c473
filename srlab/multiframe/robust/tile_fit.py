"""Fits all channels of one tile."""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ...opencl import Device
from ...progress import Report, part
from ..alignment import align
from ..levels import FARTHEST_TO_ALIGN
from ..motion import Motion
from .fitting import Fitted, Fitting
from .preparation import Plan
from .screening import screen
from .window import Region, Window

_SPARE, _SPARE_TO_REALIGN = 2, 10  # frame pixels
_FRINGES = 0.5  # of the first component's contrast, which a colour camera may get wrong in the others


@dataclass(frozen=True)
class TileFit:
    window: Window
    components: list[Fitted]
    unusable: Array
    anchored: bool


class TileFitting:
    """Settles the first component at once, so that the caller can see whether the model holds.

    If the plan says so, the tile gets a motion of its own: lens distortion, a rolling shutter or
    perspective may leave no single one for a large field.
    """

    def __init__(
        self,
        plan: Plan,
        region: Region,
        device: Device | None,
        report: Report,
        *,
        moving: bool,
    ) -> None:
        self.plan, self.device, self.report = plan, device, report
        shape, model = plan.channels.frames.shape[1:3], plan.models[0]
        self.window = Window.around(
            region, plan.alignment.motion[plan.used], shape, _SPARE_TO_REALIGN if plan.realign else _SPARE
        )
        self.cuts = plan.channels.cut(plan.used, self.window.cuts)
        motion, self.anchored = (
            self._local_motion() if plan.realign else (self.window.motion, plan.alignment.anchored)
        )
        screening = screen(self.cuts[0], motion, self.window.field, model.reference, anchored=self.anchored)
        self.first = Fitting(
            model,
            self.cuts[0],
            motion,
            screening,
            device,
            leading=True,
            moving=moving,
            anchored=self.anchored,
        )
        self.first.settle(self._share(0))

    def finish(self) -> TileFit:
        first, sizes = self.first.finish(self._share(0)), np.linalg.norm(self.plan.channels.basis, axis=0)
        fits = [first]
        for index, model in enumerate(self.plan.models[1:], start=1):
            frames = np.where(
                first.trust > 0.3, self.cuts[index] / first.gain.astype(np.float32)[:, None, None], np.nan
            )
            fringes = float(_FRINGES * sizes[0] / sizes[index]) * self.first.screening.contrast
            screening = screen(frames, first.motion, self.window.field, model.reference, fringes=fringes)
            fitting = Fitting(model, frames, first.motion, screening, self.device)
            fitting.settle(self._share(index))
            fits.append(fitting.finish(self._share(index)))
        return TileFit(self.window, fits, np.isnan(self.cuts[0]), self.anchored)

    def _local_motion(self) -> tuple[Motion, bool]:
        overall, reference = self.window.motion, self.plan.models[0].reference
        planes = self.cuts[0] - np.nan_to_num(self.cuts[0][reference]).mean()
        local = align(planes.clip(-FARTHEST_TO_ALIGN, FARTHEST_TO_ALIGN), reference)
        sure = (local.correlation > 0.6) & (local.reference == reference)
        shift = np.where(sure, local.motion.shift + overall.shift[reference], overall.shift)
        return Motion.similar(shift, np.where(sure, local.motion.twist, overall.twist)), local.anchored

    def _share(self, component: int) -> Report:
        return part(self.report, component / len(self.cuts), (component + 1) / len(self.cuts))
