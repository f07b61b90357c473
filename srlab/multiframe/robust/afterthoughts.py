"""The robust method's error bars and diagnosis, which are computed when asked for."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.arrays import Array
from ...opencl import open_device
from ...progress import silent
from ..diagnosis import Diagnosis, Trial, diagnose
from .fitting import Fitting
from .grid import Grid
from .mosaic import Whole
from .preparation import Plan
from .response import Response
from .screening import screen
from .system import System
from .tiling import tiles
from .window import Window


@dataclass(frozen=True)
class RobustAfterthoughts:
    plan: Plan
    whole: Whole
    backend: str

    def std(self) -> Array:
        plan, whole, channels, scale = self.plan, self.whole, self.plan.channels, self.plan.models[0].scale
        response = Response(scale, whole.motion[plan.used], plan.models[0].optics)
        floors = [
            model.floor(noise[plan.used])
            for model, noise in zip(plan.models, whole.noise_history[-1], strict=True)
        ]
        deviation, unmix = np.zeros_like(whole.image), np.linalg.inv(channels.basis)
        for tile in tiles(whole.precision.shape, 1, scale):
            components = np.einsum("jc,rkc->jrk", unmix, whole.image[tile.scaled(scale)] - channels.middle)
            variances = [
                response.error_variance(
                    component.astype(np.float32), whole.precision[tile.region][..., index], floors[index]
                )
                for index, component in enumerate(components)
            ]
            tile.add(deviation, np.sqrt(np.einsum("jrk,cj->rkc", variances, channels.basis**2)), scale)
        return deviation

    def pixel_weights(self) -> Array:
        return self.whole.trust / np.float32(255)

    def diagnosis(self) -> Diagnosis:
        plan, whole, model, device = self.plan, self.whole, self.plan.models[0], open_device(self.backend)
        window = Window.around(plan.telling, whole.motion[plan.used], whole.trust.shape[1:], spare=0)
        frames = whole.channels.cut(plan.used, window.cuts)[0]
        for plane, frame, cut in zip(frames, plan.used, window.cuts, strict=True):
            plane[whole.trust[frame][cut] < 128] = np.nan
        weights, noise = whole.weights[plan.used], whole.noise_history[-1, 0, plan.used]

        def solve(some: Array) -> Array:
            best, motion = int(weights[some].argmax()), window.motion[some]
            fewer = replace(
                model,
                response=Response(model.scale, motion, model.whole_optics),
                noise_variance=noise[some],
                noise_is_fixed=True,
                reference=best,
            )
            fitting = Fitting(
                fewer, frames[some], motion, screen(frames[some], motion, window.field, best), device
            )
            fitting.settle(silent)
            return fitting.finish(silent).image

        def expose(image: Array, frame: int) -> Array:
            system = System(
                Grid.covering(window.field, model.scale, model.optics), image, window.field, device
            )
            system.place(window.motion[[frame]])
            return system.expose(system.plane)[0]

        trial = Trial(frames, window.motion, weights, solve, expose)
        return diagnose(trial, whole.motion, whole.weights, model.scale, anchored=whole.anchored > 0.25)
