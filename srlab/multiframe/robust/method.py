"""The robust method from end to end: prepares, fits each tile, and gathers the result."""

from functools import partial

import numpy as np

from ...imaging.limits import require_memory
from ...opencl import Device
from ...progress import Report, part
from ..arguments import Request
from ..blur import describe
from ..evidence import Estimate
from ..result import Reconstruction
from .afterthoughts import RobustAfterthoughts
from .mosaic import Mosaic, Whole
from .notes import notes
from .preparation import Plan, prepare
from .tile_fit import TileFitting
from .tiling import tiles

_PREPARATION = 0.06  # of the time


def reconstruct_robustly(request: Request, device: Device | None, report: Report) -> Reconstruction:
    require_memory(_bytes_needed(request), request.job, request.WAY_OUT)
    plan = prepare(request, part(report, 0, _PREPARATION))
    shape, moving = request.frames.shape[1:3], request.shifts is None
    layout = tiles(shape, len(plan.used), request.scale, small=plan.realign)
    layout.sort(key=lambda tile: tile.distance_from(plan.telling))
    mosaic = Mosaic(plan)
    for index, tile in enumerate(layout):
        share = part(part(report, _PREPARATION, 1), index / len(layout), (index + 1) / len(layout))
        start = partial(TileFitting, region=tile.region, device=device, moving=moving)
        fitting = start(plan, report=part(share, 0, 0.4) if index == 0 else share)
        if index == 0:  # the most telling tile decides for all
            fitting.report = part(share, 0.4, 1)
            if fitting.first.defies_the_model and not plan.models[0].softness:
                plan = plan.softened()
                fitting = start(plan, report=fitting.report)
        mosaic.add(tile, fitting.finish())
    report(1, "Solving")
    return _result(request, plan, mosaic.whole(moving), "opencl" if device else "numpy")


def _bytes_needed(request: Request) -> float:
    frame_pixels, result_values = np.prod(request.frames.shape[:3]), request.frames[0].size * request.scale**2
    to_register = 14 * frame_pixels
    to_solve = frame_pixels + request.frames.itemsize * result_values + 4 * request.frames[0].size
    one_tile = min(4e8, 300 * result_values + 200 * frame_pixels)
    return float(max(to_register, to_solve + one_tile))


def _result(request: Request, plan: Plan, whole: Whole, backend: str) -> Reconstruction:
    count, channel_shape, channels = len(request.frames), request.frames.shape[3:], whole.channels
    noise = np.einsum("rjf,cj,fc->rf", whole.noise_history, channels.basis**2, channels.gains**2) / len(
        channels.basis
    )
    if request.noise_variance is not None:
        noise[:] = request.noise_variance
    alpha = request.prior_precision or float(plan.models[0].prior_precision / channels.variances[0])
    reference = plan.alignment.reference if request.shifts is None else request.reference
    # Grey that was stored as colour has been solved once.
    image, gains, offsets = (
        values.repeat(channel_shape[0], axis=-1) if channel_shape and values.shape[-1] == 1 else values
        for values in (whole.image, channels.gains, channels.offsets)
    )
    return Reconstruction(
        image=image.reshape(*image.shape[:2], *channel_shape),
        method="robust",
        scale=request.scale,
        reference=reference,
        shifts=whole.motion.shifts,
        rotations=whole.motion.degrees,
        zooms=whole.motion.zooms,
        gains=gains.reshape(count, *channel_shape),
        offsets=offsets.reshape(count, *channel_shape),
        noise_variance=noise[-1],
        prior_precision=alpha,
        frame_weights=whole.weights,
        psf=describe(plan.psf),
        log_evidence=np.nan,
        history=tuple(Estimate(alpha, variances, np.nan) for variances in noise),
        converged=whole.converged,
        notes=notes(plan, whole, request),
        backend=backend,
        _afterthoughts=RobustAfterthoughts(plan, whole, backend),
    )
