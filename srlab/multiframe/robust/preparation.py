"""What is decided once for the whole field: which frames count, their motion, and each channel's model."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.arrays import Array
from ...progress import Report, part
from ..alignment import Alignment
from ..arguments import Request
from ..blur import Psf, optics_kernel
from .calibration import calibrate
from .channels import Channels
from .model import Model, softened
from .noise import QUIETEST
from .response import Response
from .spectrum import Spectrum
from .survey import Survey, survey
from .window import Region, Window

_SMALLEST_TO_REALIGN = 256  # frame pixels
_SOFTNESS = (0.33, 0.6)  # frame pixels
_IMPLAUSIBLE = 0.05  # nats for each value by which a given PSF falls short of a fitted Gaussian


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
    likelier_blur: float | None  # what the frames show, if they contradict the given PSF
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
    found = survey(request, part(report, 0, 0.9))
    channels, alignment = found.channels, found.alignment
    # Possible repeats stay out until the noise is known, unless most are: so looks a still camera.
    (originals, used), (_, surely_distinct) = found.distinct(1e-12), found.distinct(found.rough_noise / 4)
    moves = len(surely_distinct) >= max(3, len(used) / 2)
    compared = np.array([alignment.reference]) if alignment.anchored else surely_distinct if moves else used

    report(0.9, "Measuring the noise")
    noise = _given_noise(request, channels)
    spectra, likelier_blur = _spectra(request, found, compared, noise)
    if noise is None:
        noise = np.outer([max(each.noise_variance, QUIETEST) for each in spectra], np.ones(len(originals)))
    if moves:
        grey_noise = noise[:, alignment.reference] @ (channels.basis.mean(axis=0) / found.grey_spread) ** 2
        originals, used = found.distinct(min(grey_noise, found.rough_noise) / 4)

    psf, blurs = request.psf, np.array([spectrum.least_blur for spectrum in spectra])
    if request.psf_is_estimated:
        psf, blurs = float(spectra[0].blur), np.sqrt(np.maximum(blurs**2 - spectra[0].blur ** 2, 0))
    soft, large = blurs[0] > _SOFTNESS[0], min(request.frames.shape[1:3]) > _SMALLEST_TO_REALIGN
    plan = Plan(
        channels=channels,
        models=_models(request, found, used, psf, spectra, noise, sharp=soft or request.psf_is_estimated),
        blurs=blurs,
        alignment=replace(alignment, anchored=alignment.anchored and len(used) > 1),
        used=used,
        originals=originals,
        empty=found.empty,
        realign=request.shifts is None and alignment.loose and large,
        psf=psf,
        likelier_blur=likelier_blur,
        telling=found.telling,
    )
    # Where one frame stands alone, sharp edges would follow its pixels.
    return plan.softened() if soft or (plan.alignment.anchored and not plan.realign) else plan


def _given_noise(request: Request, channels: Channels) -> Array | None:
    """(components, frames): the caller's variances in each component's units."""
    if request.noise_variance is None:
        return None
    at_one_exposure = request.noise_variance / np.mean(channels.gains**2, axis=1)
    return np.maximum(at_one_exposure / channels.variances[:, None], QUIETEST)


def _spectra(
    request: Request, found: Survey, frames: Array, noise: Array | None
) -> tuple[list[Spectrum], float | None]:
    """Each component's spectrum, and the blur that the frames show if they contradict the given one."""
    region = found.calibrated if len(frames) > 1 else found.telling
    window = Window.around(region, found.alignment.motion[frames], request.frames.shape[1:3], spare=0)
    cuts, reference = (
        found.channels.cut(frames, window.cuts),
        int(np.searchsorted(frames, found.alignment.reference)),
    )

    def spectrum(component: int, psf: Psf) -> Spectrum:
        variance = None if noise is None else float(np.median(noise[component]))
        return calibrate(cuts[component], window, reference, request.scale, psf, variance)

    psf = None if request.psf_is_estimated else request.psf
    spectra = [spectrum(component, psf) for component in range(len(cuts))]
    if optics_kernel(psf, request.scale).size > 1:
        free = spectrum(0, None if np.isscalar(psf) else np.ones((1, 1)))  # on the same grid
        if free.log_evidence > spectra[0].log_evidence + _IMPLAUSIBLE:
            return spectra, free.blur
    return spectra, None


def _models(
    request: Request,
    found: Survey,
    used: Array,
    psf: Psf,
    spectra: list[Spectrum],
    noise: Array,
    *,
    sharp: bool,
) -> list[Model]:
    """If `sharp`, the prior is for the scene behind the blur that was found."""
    optics = optics_kernel(psf, request.scale)
    response = Response(request.scale, found.alignment.motion[used], optics)
    alphas = [each.sharp_prior_precision if sharp else each.prior_precision for each in spectra]
    strength = (
        request.prior_precision * found.channels.variances[0] / alphas[0] if request.prior_precision else 1
    )
    return [
        Model(
            scale=request.scale,
            optics=optics,
            softness=0.0,
            response=response,
            noise_variance=variances[used],
            noise_is_fixed=request.noise_variance is not None or len(used) == 1,
            noise_is_exact=spectrum.exact,
            prior_precision=alpha,
            strength=float(strength),
            phi=request.phi,
            reference=int(np.searchsorted(used, found.alignment.reference)),
        )
        for variances, spectrum, alpha in zip(noise, spectra, alphas, strict=True)
    ]
