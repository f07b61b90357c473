"""What is decided once for the whole field: which frames count, their motion, and each channel's model."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.arrays import Array
from ...progress import Report, part
from ..alignment import Alignment, align
from ..arguments import Request
from ..blur import Psf, optics_kernel
from ..levels import planes_to_align
from ..motion import Motion
from . import repeats
from .calibration import MOST_FRAMES, calibrate
from .channels import Channels
from .graininess import rough_deviations
from .model import Model, softened
from .noise import QUIETEST
from .response import Response
from .spectrum import Spectrum
from .window import Region, Window, telling_region

_CALIBRATED_SIDES = (32, 64)  # frame pixels; the smaller where a twist misplaces the window's edge
_DIAGNOSED_SIDE = 320  # result pixels
_SMALLEST_TO_REALIGN = 256  # frame pixels
_SOFTNESS = (0.33, 0.6)  # frame pixels


@dataclass(frozen=True)
class Plan:
    channels: Channels
    models: list[Model]  # one for each component
    blurs: Array  # the least that each component shows, beyond the optics
    alignment: Alignment
    used: Array  # the indices of the frames that count
    originals: Array  # for each frame, the one that it repeats, or itself
    empty: Array
    realign: bool  # each small tile gets a motion of its own, since none fits the whole field well
    psf: Psf
    telling: Region  # a part of the field that stands for the whole

    def softened(self) -> "Plan":
        """The plan for frames from a real lens, whose image has no sharp edges for the prior to keep.

        The prior then holds for the scene behind the blur. Without that, it explains whatever the sensor
        model gets wrong by ringing near the frequency that a pixel's box does not pass.
        """
        motion, models = self.alignment.motion[self.used], []
        for model, width in zip(self.models, self.blurs.clip(*_SOFTNESS).tolist(), strict=True):
            response = Response(model.scale, motion, softened(model.optics, width, model.scale))
            models.append(replace(model, softness=width, response=response))
        return replace(self, models=models)


def prepare(request: Request, report: Report) -> Plan:
    frames, scale = request.frames.reshape(*request.frames.shape[:3], -1), request.scale
    if frames.shape[3] > 1 and all((frame == frame[..., :1]).all() for frame in frames):
        frames = frames[..., :1]  # grey that was stored as colour
    planes, levels = planes_to_align(frames, request.masks, part(report, 0, 0.2))
    empty = np.array([np.isnan(plane).all() for plane in planes])
    reference = int(np.argmin(empty)) if empty[request.reference] else request.reference
    known = None if request.shifts is None else Motion.from_shifts(request.shifts)
    alignment = align(planes, reference, known, part(report, 0.2, 0.5))
    reference, motion, usable = alignment.reference, alignment.motion, alignment.related & ~empty
    twist = np.sort(abs(motion.twist[usable]))[:MOST_FRAMES][-1]
    sides = int(np.clip(0.4 / (twist + 1e-9), *_CALIBRATED_SIDES)), _DIAGNOSED_SIDE // scale
    calibrated, telling = (telling_region(planes[reference], side, motion[usable]) for side in sides)
    distances, rough_noise = repeats.distances(planes), float(rough_deviations(planes[[reference]])[0]) ** 2
    del planes
    channels = Channels.of(frames, request.masks, levels, alignment, part(report, 0.5, 0.9))

    def distinct(nearest: float) -> tuple[Array, Array]:
        originals = repeats.originals(distances, nearest, usable, reference)
        return originals, np.flatnonzero(usable & (originals == np.arange(len(frames))))

    # Possible repeats stay out until the noise is known, unless most are: so looks a still camera.
    (originals, used), (_, surely_distinct) = distinct(1e-12), distinct(rough_noise / 4)
    moves = len(surely_distinct) >= max(3, len(used) / 2)
    units = np.sum(channels.basis**2, axis=0)
    noise = None
    if request.noise_variance is not None:
        noise = np.maximum(
            request.noise_variance / np.mean(channels.gains**2, axis=1) / units[:, None], QUIETEST
        )
    report(0.9, "Measuring the noise")
    compared = np.array([reference]) if alignment.anchored else surely_distinct if moves else used
    spectra = _spectra(
        request, channels, alignment, compared, calibrated if len(compared) > 1 else telling, noise
    )
    if noise is None:
        noise = np.outer(
            [max(spectrum.noise_variance, QUIETEST) for spectrum in spectra], np.ones(len(frames))
        )
    if moves:
        grey_noise = noise[:, reference] @ (channels.basis.mean(axis=0) / levels.spread) ** 2
        originals, used = distinct(min(grey_noise, rough_noise) / 4)

    psf, blurs = request.psf, np.array([spectrum.least_blur for spectrum in spectra])
    if request.psf_is_estimated:
        psf, blurs = float(spectra[0].blur), np.sqrt(np.maximum(blurs**2 - spectra[0].blur ** 2, 0))
    optics = optics_kernel(psf, scale)
    response = Response(scale, motion[used], optics)
    deblurs = request.psf_is_estimated or blurs[0] > _SOFTNESS[0]
    alphas = [each.sharp_prior_precision if deblurs else each.prior_precision for each in spectra]
    models = [
        Model(
            scale=scale,
            optics=optics,
            softness=0.0,
            response=response,
            noise_variance=variances[used],
            noise_is_fixed=request.noise_variance is not None or len(used) == 1,
            noise_is_exact=spectrum.exact,
            prior_precision=alpha,
            strength=float(request.prior_precision * units[0] / alphas[0])
            if request.prior_precision
            else 1.0,
            phi=request.phi,
            reference=int(np.searchsorted(used, reference)),
        )
        for variances, spectrum, alpha in zip(noise, spectra, alphas, strict=True)
    ]
    realign = known is None and alignment.loose and min(frames.shape[1:3]) > _SMALLEST_TO_REALIGN
    plan = Plan(channels, models, blurs, alignment, used, originals, empty, realign, psf, telling)
    return plan.softened() if blurs[0] > _SOFTNESS[0] else plan


def _spectra(
    request: Request,
    channels: Channels,
    alignment: Alignment,
    frames: Array,
    region: Region,
    noise: Array | None,
) -> list[Spectrum]:
    window = Window.around(region, alignment.motion[frames], request.frames.shape[1:3], spare=0)
    reference, psf = (
        int(np.searchsorted(frames, alignment.reference)),
        None if request.psf_is_estimated else request.psf,
    )
    return [
        calibrate(
            cut, window, reference, request.scale, psf, None if noise is None else np.median(noise[index])
        )
        for index, cut in enumerate(channels.cut(frames, window.cuts))
    ]
