"""One channel of one window: alternates between the image and all that is estimated with it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...imaging.arrays import Array
from ...imaging.resampling import resize
from ...opencl import Device
from ...progress import Report
from ..motion import Motion, centre
from ..planes import blurred
from .grid import Grid
from .model import Model
from .noise import Noise, Residuals
from .refinement import correction
from .screening import Screening
from .system import System

_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 7  # with the edge prior
_SELF_SIMILAR_TOLERANCES = (1e-3, 3e-4)  # one for each round with that prior
_FIRST_MOVE = 1  # until then the image is too smooth to register against
_TOLERANCE = 1e-3
_SCALE_OF_STRENGTH = 3.4  # at which the priors' own strengths are the best
_SETTLED_MOTION, _SETTLED_NOISE = 0.03, 0.25  # frame pixels, and the logarithm of a variance
_SAMPLE_PIXELS = 32_000  # of all frames together, for the noise; the motion gets four times as many


@dataclass(frozen=True)
class Fitted:
    image: Array
    precision: Array  # the frames' mean precision at each frame pixel of the field
    motion: Motion
    gain: Array
    offset: Array
    seen: Array  # the frame pixels that lie on the window and have a value
    trust: Array
    frame_precision: Array
    mean_detail: float
    noise_history: list[Array]
    converged: bool


class Fitting:
    """A `leading` channel also settles the gain and which pixels to trust, and if `moving` the motion.

    If `anchored`, no pixel gets more trust than the screening gave it, and the reference keeps its own.
    """

    def __init__(
        self,
        model: Model,
        frames: Array,
        motion: Motion,
        screening: Screening,
        device: Device | None,
        *,
        leading: bool = False,
        moving: bool = False,
        anchored: bool = False,
    ) -> None:
        self.model, self.motion, self.screening = model, motion, screening
        self.leading, self.moving, self.anchored = leading, moving, anchored
        count, self.shape = len(frames), frames.shape[1:]
        grid = Grid.covering(screening.consensus.shape, model.scale, model.whole_optics)
        self.system = System(grid, resize(screening.consensus, grid.field), self.shape, device)
        self.system.place(motion)
        usable = np.isfinite(frames)
        self.seen = usable & grid.sees(self.system.placement, self.shape)
        self.trust: Array = self.seen * screening.trust
        self.most_trust: Array = self.trust if anchored else self.seen.astype(np.float32)
        self.frames = np.where(usable, frames, screening.expected)
        self.gain, self.offset = np.ones(count), np.zeros(count)
        self.noise = Noise(model.noise_variance, np.zeros(count), model.scale)
        self.noise_history = [self.noise.variance]
        self.settled = False
        self.stride = max(1, min(round((frames.size / _SAMPLE_PIXELS) ** 0.5), min(self.shape) // 32))
        # Clipped areas hold no noise, and would make it seem zero.
        here, below, beside = (
            _thinned(np.roll(frames, -step), self.stride) for step in (0, self.shape[1], 1)
        )
        self.varied = (here != below) | (here != beside)

    def settle(self, report: Report) -> None:
        """Solves under the edge prior and estimates all else from the residuals, until that is steady."""
        self._measure_detail()
        self.variance = self._pixel_variance()
        for done in range(_MOST_ROUNDS if self.leading else _FEWEST_ROUNDS):
            self.system.use_edge_prior(self._floor, self._strength)
            self._solve(_TOLERANCE, partial(report, 0.6 * min(done / _FEWEST_ROUNDS, 1), "Solving"))
            self._reestimate(self.moving and done >= _FIRST_MOVE)
            if self.settled and done + 1 >= _FEWEST_ROUNDS:
                break

    @property
    def defies_the_model(self) -> bool:
        return self.noise.defies_the_model(self._mean_detail)

    def finish(self, report: Report) -> Fitted:
        """Solves under the self-similar prior."""
        system, model = self.system, self.model
        for done, tolerance in enumerate(_SELF_SIMILAR_TOLERANCES):
            system.use_self_similar_prior(self._floor, self._strength)
            solved = self._solve(tolerance, partial(report, 0.6 + 0.2 * done, "Solving"))
        plane = system.plane
        if model.softness:
            from scipy import ndimage

            plane = ndimage.gaussian_filter(plane, model.softness * model.scale, truncate=3.5)
        middles = slice(model.scale // 2, None, model.scale)
        trusted = self.trust.sum(axis=(1, 2)) / np.maximum(self.seen.sum(axis=(1, 2)), 1)
        return Fitted(
            image=system.grid.crop(plane),
            precision=system.grid.crop(system.coverage)[middles, middles]
            * (model.scale**2 / len(self.frames)),
            motion=self.motion,
            gain=self.gain,
            offset=self.offset,
            seen=self.seen,
            trust=self.trust,
            frame_precision=trusted * self.noise.frame_precision(self._mean_detail),
            mean_detail=self._mean_detail,
            noise_history=self.noise_history,
            converged=solved and self.settled,
        )

    @property
    def _floor(self) -> float:
        return self.model.floor(self.noise.variance)

    @property
    def _strength(self) -> float:
        # The finer the grid, the more the slopes of neighbouring pixels repeat one another.
        return self.model.strength * 4 * self.model.phi * min(_SCALE_OF_STRENGTH / self.model.scale, 1.3)

    @property
    def _mean_detail(self) -> float:
        return float(self.slopes[0].mean() + self.slopes[1].mean())

    def _solve(self, tolerance: float, poll: partial[None]) -> bool:
        # Below φ = 1/4 the paper's C also draws each pixel toward the mean.
        ridge = self.model.strength * self.model.prior_precision * (1 - 4 * self.model.phi)
        self.weights = self.trust / self.variance
        # On a fine grid each step gains less for each pixel, and more of them are needed.
        tolerance *= 4 if self.model.scale == 2 else min(4 / self.model.scale, 1) ** 3
        return self.system.solve(self.frames, self.weights, ridge, tolerance, poll)

    def _measure_detail(self) -> None:
        self.gradient = self.system.gradient()
        down, across = (self.system.expose(slope * slope) for slope in self.gradient)
        self.slopes = np.maximum(down, 0, out=down), np.maximum(across, 0, out=across)

    def _pixel_variance(self) -> Array:
        corners = self.model.scale * (
            self.motion.shifts + np.subtract(self.screening.consensus.shape, self.shape) / 2
        )
        # Under a twist the fraction varies over the frame, and a quarter has the mean effect.
        return self.noise.pixel_variance(
            self.slopes, np.where(self.motion.twist[:, None] == 0, corners, 0.25)
        )

    def _reestimate(self, moving: bool) -> None:
        before, predicted = self.noise, self.system.expose(self.system.plane)
        residual = self.frames - predicted
        self._measure_detail()
        self.noise = self._refitted_noise(residual)
        self.noise_history.append(self.noise.variance)
        self.variance = self._pixel_variance()
        if self.leading:
            plausibility = self.noise.plausibility(residual * self.seen, self.variance, self.slopes)
            if self.anchored:
                plausibility[self.model.reference] = 1
            self.trust = self.most_trust * plausibility
        moved = self._realign(predicted, residual, moving)
        changed = abs(np.median(np.log(self.noise.variance / before.variance)))
        steady = moved < _SETTLED_MOTION and changed < _SETTLED_NOISE
        self.settled = bool(steady and not self.noise.is_recovering(before))

    def _refitted_noise(self, residual: Array) -> Noise:
        model, stride = self.model, self.stride
        detail = self.slopes[0][:, ::stride, ::stride] + self.slopes[1][:, ::stride, ::stride]
        trust = _thinned(self.trust, stride)
        residuals = Residuals(
            values=_thinned(residual, stride),
            detail=_thinned(detail, 1),
            wide_detail=_thinned(blurred(detail, passes=2 if stride == 1 else 1), 1),
            weights=_thinned(self.weights, stride),
            counted=trust * self.varied,
            density=max(float(trust.mean()), 0.01),
        )
        fixed = model.noise_is_fixed or self.anchored  # one frame's residuals cannot tell noise from detail
        noise = self.noise.refitted(residuals, self._floor, self._strength, model.response, fixed=fixed)
        if self.anchored:
            noise.misfit[model.reference] = 0
        if fixed:
            return noise
        # The evidence's model has no twist, and takes one for noise.
        exact = model.noise_is_exact and not self.motion.twist.any()
        return noise.restrained(float(model.noise_variance[0]) if exact else None, self.screening.deviations)

    def _realign(self, predicted: Array, residual: Array, moving: bool) -> float:
        """Returns how far the typical frame moved."""
        stride, radius, slopes = -(-self.stride // 2), abs(centre(self.shape)) + 1, None
        if moving:
            down, across = (_thinned(self.system.expose(slope), stride) for slope in self.gradient)
            slopes = (down + 1j * across) * self.model.scale
        points = np.arange(self.shape[0])[:, None] + 1j * np.arange(self.shape[1]) - centre(self.shape)
        step = correction(
            _thinned(predicted, stride),
            _thinned(residual, stride),
            # A misplaced frame must keep enough weight to be put right.
            _thinned(self.trust, stride)
            / _thinned(self.variance, stride)
            * self.noise.discount.astype(np.float32)[:, None],
            self.model.reference,
            bends=[
                _thinned(np.roll(predicted, 1, axis) + np.roll(predicted, -1, axis) - 2 * predicted, stride)
                for axis in (1, 2)
            ],
            slopes=slopes,
            points=_thinned((points[None] / radius).astype(np.complex64), stride),
            freedom=3 if self.motion.shear.any() else 2 if self.motion.twist.any() else 1,
            with_gain=self.leading,
        )
        self.frames -= step.offset.astype(np.float32)[:, None, None]
        self.frames /= step.gain.astype(np.float32)[:, None, None]
        self.gain, self.offset = self.gain * step.gain, self.offset + self.gain * step.offset
        shift, twist, shear = step.motion.shift, step.motion.twist, step.motion.shear
        if moving:
            self.motion = self.motion + Motion(shift, twist / radius, shear / radius)
            self.system.place(self.motion)
        return float(np.median(abs(shift) + abs(twist) + abs(shear)))


def _thinned(stack: Array, stride: int) -> Array:
    return stack[:, ::stride, ::stride].reshape(len(stack), -1)
