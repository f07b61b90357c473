"""The camera: blur, shift and downsample (Eqs. 1 to 4 of the multi-frame paper)."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from ..errors import InputError
from ..imaging.arrays import Array, as_frames, as_image
from ..imaging.parameters import whole_number
from .arguments import checked_scale, checked_shifts
from .blur import Psf, optics_kernel, pixel_taps
from .spline import spline_taps

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

_EXACT_REACH = 28  # where the spline's prefilter falls below double precision


class Sensor:
    """The matrices W of Eq. 4, which make noise-free frames from an image.

    Each frame pixel averages `scale` x `scale` image pixels. Between whole image pixels the image is
    interpolated by a cubic spline.

    Parameters
    ----------
    frame_shape : (rows, cols)
    scale : int
        L, from 2 to 8.
    shifts : array of shape (count, 2)
        (row, col) in frame pixels. The paper's sensor (l1, l2) has shift (l1 / L, l2 / L).
    psf : str, float or array, optional
        The blur of the optics: "gaussian:SIGMA" or "airy:RADIUS" in frame pixels, or an array on the
        image's grid. The pixel's box is always applied.
    periodic : bool
        Beyond its border the image wraps around, as in the paper. Otherwise it is mirrored.

    Examples
    --------
    >>> sensor = Sensor((1, 2), 2, [(0, 0), (0, 0.5)], periodic=True)
    >>> sensor.forward([[1.0, 3, 5, 7], [1, 3, 5, 7]]).round(6)
    array([[[2., 6.]],
    <BLANKLINE>
           [[4., 4.]]])
    """

    def __init__(
        self,
        frame_shape: Sequence[int],
        scale: int,
        shifts: ArrayLike,
        psf: Psf = None,
        periodic: bool = False,
    ) -> None:
        if np.shape(frame_shape) != (2,):
            raise InputError(f"frame_shape must be (rows, cols), not {frame_shape!r}.")
        rows, cols = (whole_number(side, "frame_shape", 1) for side in frame_shape)
        self.scale, self.shifts, self.periodic = checked_scale(scale), checked_shifts(shifts), periodic
        self.frame_shape, self.image_shape = (rows, cols), (rows * self.scale, cols * self.scale)
        self.optics = optics_kernel(psf, self.scale)
        # A mirrored image is a periodic one of twice the size.
        self._period = tuple(side if periodic else 2 * side for side in self.image_shape)

    def forward(self, image: ArrayLike) -> Array:
        """The frames, (count, rows, cols[, channels]), that see `image`."""
        scene = as_image(image).astype(float)
        if scene.shape[:2] != self.image_shape:
            raise InputError(f"image must have {self.image_shape} pixels, not {scene.shape[:2]}.")
        if scene.ndim == 3:
            return np.stack([self.forward(scene[..., c]) for c in range(scene.shape[2])], axis=-1)
        if not self.periodic:
            scene = np.pad(scene, [(0, side) for side in scene.shape], "symmetric")
        aliases = self._by_alias(fft.fft2(scene) * self.optics_response)
        # Downsampling adds up the L x L fine frequencies that share a coarse one.
        spectra = [
            np.einsum("kbl,bl->kl", np.einsum("akbl,ak->kbl", aliases, down), across)
            for down, across in zip(*self.axis_responses, strict=True)
        ]
        rows, cols = self.frame_shape
        return fft.ifft2(np.array(spectra)).real[:, :rows, :cols] / self.scale**2

    def adjoint(self, frames: ArrayLike) -> Array:
        """The transpose of `forward`: spreads each frame's pixels over the image and sums the frames."""
        stack = as_frames(frames).astype(float)
        if stack.shape[:3] != (len(self.shifts), *self.frame_shape):
            raise InputError(
                f"frames must have shape {(len(self.shifts), *self.frame_shape)}, not {stack.shape[:3]}."
            )
        if stack.ndim == 4:
            return np.stack([self.adjoint(stack[..., c]) for c in range(stack.shape[3])], axis=-1)
        spectra = fft.fft2(stack, [side // self.scale for side in self._period])
        aliases = sum(
            down.conj()[:, :, None, None] * (spectrum[:, None] * across.conj())
            for spectrum, down, across in zip(spectra, *self.axis_responses, strict=True)
        )
        image = fft.ifft2(np.reshape(aliases, self._period) * self.optics_response.conj()).real
        if not self.periodic:
            image = image + image[::-1]
            image = (image + image[:, ::-1])[: self.image_shape[0], : self.image_shape[1]]
        return image

    def as_linear_operator(self) -> "LinearOperator":
        """The sensor for SciPy's solvers: flattened grey image in, flattened frames out."""
        from scipy.sparse.linalg import LinearOperator

        stack_shape = (len(self.shifts), *self.frame_shape)
        return LinearOperator(
            (int(np.prod(stack_shape)), int(np.prod(self.image_shape))),
            matvec=lambda image: self.forward(image.reshape(self.image_shape)).ravel(),
            rmatvec=lambda frames: self.adjoint(frames.reshape(stack_shape)).ravel(),
            dtype=float,
        )

    @cached_property
    def axis_responses(self) -> tuple[Array, Array]:
        """What box and shift do to each frequency, down and across: (count, alias, coarse frequency)."""
        return self._axis_response(0), self._axis_response(1)

    @cached_property
    def optics_response(self) -> Array:
        """What the optics do to each fine frequency."""
        down, across = (
            np.exp(-2j * np.pi * np.outer(fft.fftfreq(period), np.arange(size) - size // 2))
            for period, size in zip(self._period, self.optics.shape, strict=True)
        )
        return down @ self.optics @ across.T

    def _axis_response(self, axis: int) -> Array:
        turns = 2j * np.pi * fft.fftfreq(self._period[axis])
        taps = pixel_taps(self.scale, _EXACT_REACH)
        box = fft.fft(np.bincount((_EXACT_REACH - np.arange(len(taps))) % len(turns), taps, len(turns)))
        off_centre = (1 - self.optics.shape[axis] % 2) / 2  # an even-sized PSF is centred between pixels
        first, weights = spline_taps(self.shifts[:, axis] * self.scale - off_centre)
        shift = np.exp(np.outer(first, turns)) * (weights @ np.exp(np.outer(np.arange(4), turns)))
        return (box * shift).reshape(len(self.shifts), self.scale, -1)

    def _by_alias(self, spectrum: Array) -> Array:
        return spectrum.reshape(self.scale, -1, self.scale, self._period[1] // self.scale)
