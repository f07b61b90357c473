"""The public entry points: many frames to one image, and to their shifts."""

from numpy.typing import ArrayLike

from ..imaging.arrays import Array, as_frames
from ..imaging.parameters import choice, number, whole_number
from ..progress import Progress, reporting
from .alignment import align
from .arguments import Request, checked_masks, checked_scale, checked_shifts, grey_planes, per_frame
from .blur import Psf
from .paper import reconstruct_as_published
from .result import Reconstruction

METHODS = ("paper",)


def reconstruct(
    frames: ArrayLike,
    scale: int = 2,
    *,
    method: str = "paper",
    shifts: ArrayLike | None = None,
    masks: ArrayLike | None = None,
    psf: Psf = None,
    phi: float = 0.25,
    prior_precision: float | None = None,
    noise_variance: ArrayLike | None = None,
    reference: int = 0,
    backend: str = "auto",
    progress: Progress = None,
) -> Reconstruction:
    """Join shifted frames of one scene into one image with `scale` times as many pixels each way."""
    choice(method, "method", METHODS)
    stack = as_frames(frames)
    count = len(stack)
    reference = whole_number(reference, "reference", 0, count - 1)
    given = None if shifts is None else checked_shifts(shifts, count)
    request = Request(
        frames=stack,
        scale=checked_scale(scale),
        shifts=given - given[reference] if given is not None and reference else given,
        masks=None if masks is None else checked_masks(masks, stack.shape),
        psf=psf,
        phi=number(phi, "phi", 0, 0.25, above=True),
        prior_precision=None
        if prior_precision is None
        else number(prior_precision, "prior_precision", 0, above=True),
        noise_variance=None
        if noise_variance is None
        else per_frame(noise_variance, "noise_variance", count, 0),
        reference=reference,
    )
    with reporting(progress) as report:
        return reconstruct_as_published(request, report)


def register(frames: ArrayLike) -> Array:
    """The (row, col) shift of each frame from the first, in frame pixels."""
    return align(grey_planes(as_frames(frames), None)).motion.shifts
