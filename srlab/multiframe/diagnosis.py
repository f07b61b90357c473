"""Judges, without a ground truth, whether a burst holds detail that one frame lacks."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

from ..imaging.arrays import Array
from .motion import Motion, centre
from .planes import filled
from .records import plain

_FEWEST_POSITIONS = 1.3
_LEAST_GAIN_DB = 0.15
_PLAIN_GAIN_DB = 3  # needs no further proof, which a few stars or one fine pattern cannot give
AGREEMENT = 0.5  # the usual, cautious threshold of a Fourier ring correlation
FRAME_LIMIT = 0.5  # cycles per frame pixel
_COMPARED_SIDE, _FEWEST_COMPARED = 96, 100  # frame pixels
_ANCHORED = (
    "No global motion fits these frames, or they are too noisy to show one, so no detail can be counted on. "
    "Where they disagree, the result falls back on the reference frame. Try a region or a range of frames "
    "that moves as one."
)


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis:
    """Whether a burst can be super-resolved. `srlab.plots.diagnosis` draws it.

    Attributes
    ----------
    verdict : str
        The finding in plain words.
    detail_gained : bool
    positions : array of shape (count, 2)
        Where each frame's centre falls within a pixel of the reference, from 0 to 1.
    weights : array of shape (count,)
        The frames' weights.
    coverage : float
        The effective number of different positions, over the scale² that determine the image.
    held_out_gain_db : float
        How much better a frame that was left out is predicted than by shift-and-add. NaN if untested, as
        when the frames are unshifted or no global motion fits them.
    ring_frequencies, ring_correlation : arrays
        The agreement of two reconstructions, each from half of the frames, against cycles per frame pixel.
        One frame holds no more than 0.5. Empty if untested.
    resolution : float
        The frequency at which that agreement falls below one half, but no more than the positions allow or
        a pixel's box passes. NaN if untested.
    """

    verdict: str
    detail_gained: bool
    scale: int
    positions: Array
    weights: Array
    coverage: float
    held_out_gain_db: float
    ring_frequencies: Array
    ring_correlation: Array
    resolution: float

    def __repr__(self) -> str:
        return self.verdict

    def record(self) -> dict[str, Any]:
        """The fields as plain values for JSON, with None for NaN."""
        return {field.name: plain(getattr(self, field.name)) for field in dataclasses.fields(self)}


@dataclass(frozen=True)
class Trial:
    """Grey frames of a part of the field, and a method to try on some of them."""

    frames: Array
    motion: Motion
    weights: Array
    solve: Callable[[Array], Array]  # from indices of frames to an image
    expose: Callable[[Array, int], Array]  # from an image and the index of a frame to that frame


def diagnose(trial: Trial, motion: Motion, weights: Array, scale: int, anchored: bool = False) -> Diagnosis:
    """`motion` and `weights` are those of all frames, including any that were left out."""
    positions = _distinct_positions(trial, scale)
    used = np.flatnonzero(trial.weights > 0.05 * np.median(trial.weights))
    gain, frequencies, correlation, resolution = np.nan, np.empty(0), np.empty(0), np.nan
    significant = False
    if len(used) > 1 and positions >= _FEWEST_POSITIONS and not anchored and min(trial.frames.shape[1:]) >= 8:
        ranked = used[np.argsort(trial.weights[used], kind="stable")]
        gain, significant = _held_out_gain(trial, used, int(ranked[len(ranked) // 2]))
        frequencies, correlation = _ring_correlation(trial.solve(used[::2]), trial.solve(used[1::2]), scale)
        # The lowest rings hold too few frequencies to judge.
        agreed = frequencies[np.argmax(np.r_[False, correlation[1:-1] < AGREEMENT, True])]
        # The prior sharpens both halves alike, so agreement beyond what the frames can hold proves nothing.
        resolution = float(min(agreed, FRAME_LIMIT * min(2, positions**0.5)))
    # Halves of one frame each cannot agree beyond what a frame holds.
    significant &= len(used) < 4 or resolution > 0.8 * FRAME_LIMIT
    gained = gain >= _PLAIN_GAIN_DB or (gain >= _LEAST_GAIN_DB and significant)
    verdict = _ANCHORED if anchored else _verdict(len(used), positions, gain, gained, resolution, scale)
    return Diagnosis(
        verdict,
        bool(gained),
        scale,
        motion.shifts % 1,
        weights,
        positions / scale**2,
        gain,
        frequencies,
        correlation,
        resolution,
    )


def _verdict(count: int, positions: float, gain: float, gained: bool, resolution: float, scale: int) -> str:
    enlargement = "The result is a denoised enlargement."
    if count == 1:
        return f"No detail was gained: there is only one distinct frame. {enlargement}"
    if positions < _FEWEST_POSITIONS:
        return f"No detail was gained: the frames are unshifted, or shifted by whole pixels. {enlargement}"
    covered = f"cover about {positions:.1f} of the {scale**2} sub-pixel positions that scale {scale} needs"
    if np.isnan(gain):
        return f"The frames {covered}, but are too small to test whether detail was gained."
    if not gained:
        return (
            f"No detail was shown to be gained. The frames {covered}. One that is left out is predicted "
            f"at {gain:+.1f} dB against shift-and-add, and two halves of the burst agree up to "
            f"{resolution / FRAME_LIMIT:.1f} times the resolution of one frame. Blur, noise or change hides "
            f"what finer detail there is. {enlargement}"
        )
    return (
        f"Detail was gained: the frames {covered}, and one that is left out is predicted {gain:.1f} dB "
        f"better than by shift-and-add. Two halves of the burst agree up to {resolution / FRAME_LIMIT:.1f} "
        "times the resolution of one frame."
    )


def _distinct_positions(trial: Trial, scale: int) -> float:
    """How many frames there are once those at one position count as one; a twist varies it over the field."""
    corner = centre(trial.frames.shape[1:]) * 0.7
    points = np.array([0, corner, -corner, corner.conjugate(), -corner.conjugate()])
    places = trial.motion.to_reference(points)
    apart = places[:, None] - places
    harmonics = 2j * np.pi * np.arange(scale)
    down, across = (
        abs(np.exp(part[..., None] * harmonics).mean(axis=-1)) ** 2 for part in (apart.real, apart.imag)
    )
    counts = np.minimum(trial.weights / (np.median(trial.weights) + 1e-12), 1)
    crowding = np.einsum("ijp,j->ip", down * across, counts)
    return float(np.clip(np.mean(counts @ (1 / np.maximum(crowding, 1))), 1, scale**2))


def _held_out_gain(trial: Trial, used: Array, held_out: int) -> tuple[float, bool]:
    """The gain over shift-and-add in decibels, and whether it is over three standard errors."""
    others, shape = used[used != held_out], trial.frames.shape[1:]
    inner = tuple(
        slice(max(2, (n - _COMPARED_SIDE) // 2), min(n - 2, (n + _COMPARED_SIDE) // 2)) for n in shape
    )
    predicted = trial.expose(trial.solve(others), held_out)[inner]
    down, across = trial.motion[[held_out]].places(shape, shape)
    in_field = (down > 1) & (down < shape[0] - 2) & (across > 1) & (across < shape[1] - 2)
    errors = (
        np.stack([_shifted_and_added(trial, others, held_out, inner), predicted])
        - trial.frames[held_out][inner]
    ) ** 2
    errors = errors[:, in_field[0][inner] & np.isfinite(errors).all(axis=0)] + 1e-30
    if errors.shape[1] < _FEWEST_COMPARED:
        return np.nan, False
    saved = errors[0] - errors[1]
    gain = 10 * np.log10(errors[0].mean() / errors[1].mean())
    return float(gain), bool(saved.mean() > 3 * saved.std() / np.sqrt(saved.size))


def _shifted_and_added(trial: Trial, frames: Array, target: int, inner: tuple[slice, ...]) -> Array:
    """The mean of `frames` at the target frame's own pixels, by cubic splines; NaN where none sees it."""
    from scipy import ndimage

    shape, motion = trial.frames.shape[1:], trial.motion.relative_to(target).inverse()
    total = weight = np.zeros(())
    for frame in frames:
        plane = trial.frames[frame]
        places = [place[0][inner] for place in np.broadcast_arrays(*motion[[frame]].places(shape, shape))]
        clear = ndimage.map_coordinates(np.isnan(plane).astype(np.float32), places, order=1, cval=1) < 0.01
        total = total + trial.weights[frame] * clear * ndimage.map_coordinates(
            filled(plane), places, mode="nearest"
        )
        weight = weight + trial.weights[frame] * clear
    return total / np.where(weight > 0, weight, np.nan)


def _ring_correlation(first: Array, second: Array, scale: int) -> tuple[Array, Array]:
    """The Fourier ring correlation (Saxton and Baumeister 1982), up to the result's own limit."""
    taper = np.outer(*(np.hanning(side) for side in first.shape))
    one, other = (fft.rfft2((image - image.mean()) * taper) for image in (first, second))
    rings = min(40, min(first.shape) // 4)
    radius = np.hypot(fft.fftfreq(first.shape[0])[:, None], fft.rfftfreq(first.shape[1]))
    ring = (radius * 2 * rings).astype(int).ravel()
    cross, *powers = (
        np.bincount(ring, x.real.ravel())[:rings]
        for x in (one * other.conj(), abs(one) ** 2, abs(other) ** 2)
    )
    return (np.arange(rings) + 0.5) / (2 * rings) * scale, cross / (np.sqrt(powers[0] * powers[1]) + 1e-300)
