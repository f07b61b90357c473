"""Aligns each frame with one reference, on blurred copies in which little aliasing is left."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ..imaging.arrays import Array
from ..progress import Report, silent
from .motion import Motion, centre
from .planes import blurred, halved
from .template import Match, Template

_SMALLEST_SIDE = 8
_SEARCH_PIXELS = 80 * 80  # the pyramid's top, where all whole shifts are tried
_POINTS = 3000
_FARTHEST = 0.4  # of the frame
_CHANCE = 0.3  # the correlation that the search can find between unrelated frames


@dataclass(frozen=True)
class Alignment:
    """``frame = gain * reference + offset`` after `motion`."""

    motion: Motion
    gain: Array
    offset: Array
    correlation: Array  # of the frame's slopes with the reference's
    misplaced: Array  # the share of each frame's steep points that its motion leaves over half a pixel off
    reference: int
    anchored: bool = False  # no global motion fits

    @property
    def best_correlation(self) -> float:
        """What the better frames reach; the very best may be a mere repeat."""
        others = np.delete(self.correlation, self.reference)
        return float(np.sort(others)[-1 - (len(others) > 3)]) if others.size else 0.0

    @property
    def related(self) -> Array:
        """Which frames show the reference's scene. If none can be told to, all are assumed to."""
        best = self.best_correlation
        return self.correlation > (0.55 * best if best > _CHANCE else -1)

    @property
    def loose(self) -> bool:
        """Whether the motion leaves parts of many frames misplaced."""
        return self._among_worse(self.misplaced) > 0.03

    @property
    def misfits(self) -> bool:
        # A scene that comes much nearer, or turns much, shows parallax wherever it is not flat.
        moves_far = self._among_worse(abs(self.motion.twist)) > 0.08
        return self._among_worse(self.misplaced) > 0.25 or (self.loose and moves_far)

    def _among_worse(self, values: Array) -> float:
        others = self.related & (np.arange(len(values)) != self.reference)
        return float(np.quantile(values[others], 0.75)) if others.any() else 0.0


def align(
    planes: Array, reference: int = 0, known: Motion | None = None, report: Report = silent
) -> Alignment:
    """Align grey float32 frames with a spread of about 1, in which NaN marks unusable pixels.

    A `known` motion is kept. Otherwise, if the reference resembles no other frame while those resemble each
    other, one of them takes its place.
    """
    count = len(planes)
    start, nothing = known or Motion.from_shifts(np.zeros((count, 2))), np.zeros(count)
    unaligned = Alignment(start, np.ones(count), nothing, nothing, nothing, reference)
    if count == 1 or min(planes.shape[1:]) < _SMALLEST_SIDE:
        return unaligned
    pyramid = [np.empty_like(planes)]
    for index, plane in enumerate(planes):
        report(0.7 * index / count, "Registering")
        pyramid[0][index] = blurred(plane[None])[0]
    if known:
        template = Template(pyramid[0], reference, _POINTS)
        found = _settled(template.fit(start.relative_to(reference).inverse(), freedom=0), start, reference)
    else:
        while pyramid[-1][0].size > _SEARCH_PIXELS and min(pyramid[-1].shape[1:]) >= 4 * _SMALLEST_SIDE:
            pyramid.append(blurred(halved(pyramid[-1]), passes=1))
        found = _align_to_sound_reference(pyramid, reference)
    return found if found.best_correlation > _CHANCE else replace(unaligned, anchored=not known)


def _align_to_sound_reference(pyramid: list[Array], reference: int) -> Alignment:
    found = _align_to(pyramid, reference)
    for other in [frame for frame in range(len(pyramid[0])) if frame != reference][:3]:
        if found.best_correlation < 1.5 * _CHANCE:
            second = _align_to(pyramid, other)
            if second.best_correlation > 1.5 * _CHANCE and not second.related[reference]:
                found = second
    if found.misfits:  # unless it is only the reference that is at odds with the rest
        related = np.flatnonzero(found.related)
        farthest = int(related[abs(related - found.reference).argmax()])
        return replace(found, anchored=_align_to(pyramid, farthest).misfits)
    return found


def _align_to(pyramid: list[Array], reference: int) -> Alignment:
    # The motion's inverse: the reference's points are fixed, and are looked up in each frame.
    inverse = Motion.similar(_whole_shifts(pyramid[-1], reference))
    for planes in pyramid[:0:-1]:
        coarse = Template(planes, reference, 600).fit(inverse, freedom=2, tolerance=3e-2).inverse
        inverse = Motion.similar(2 * coarse.shift, coarse.twist)
    template = Template(pyramid[0], reference, _POINTS)
    match = template.fit(inverse, freedom=2)
    if not _twist_is_real(match, abs(centre(pyramid[0].shape[1:]))):
        match = template.fit(Motion.similar(match.inverse.shift), freedom=1)
    found = _settled(match, match.inverse.inverse(), reference)
    moved = found.related & (np.arange(len(found.gain)) != reference)
    return replace(found, motion=Motion.similar(found.motion.shift * moved, found.motion.twist * moved))


def _settled(match: Match, motion: Motion, reference: int) -> Alignment:
    fitted = (match.correlation > _CHANCE / 2) & (match.gain > 1e-3)
    correlation = np.where(np.arange(len(fitted)) == reference, 1, match.correlation)
    fitted[reference] = False
    return Alignment(
        motion,
        np.where(fitted, match.gain, 1),
        match.offset * fitted,
        correlation,
        match.misplaced,
        reference,
    )


def _whole_shifts(planes: Array, reference: int) -> Array:
    """The peak of the correlation between gradient fields, over all shifts and without wrapping round."""
    gradient = np.nan_to_num(
        (planes[:, 2:, 1:-1] - planes[:, :-2, 1:-1]) + 1j * (planes[:, 1:-1, 2:] - planes[:, 1:-1, :-2])
    )
    gradient -= gradient.mean(axis=(1, 2), keepdims=True)
    strength = abs(gradient)
    gradient /= strength + 3 * strength.mean(axis=(1, 2), keepdims=True) + 1e-20  # no bright object dominates
    sides = gradient.shape[1:]
    spectra = fft.fft2(gradient, [fft.next_fast_len(int(side * (1 + _FARTHEST)) + 1) for side in sides])
    correlation = fft.ifft2(spectra * spectra[reference].conj(), overwrite_x=True).real
    down, across = (np.arange(-int(side * _FARTHEST), int(side * _FARTHEST) + 1) for side in sides)
    overlap = np.outer(sides[0] - abs(down), sides[1] - abs(across))
    score = correlation[:, down][:, :, across] / np.sqrt(overlap) + 1e-12 * overlap  # a tie goes to no shift
    return (down[:, None] + 1j * across).ravel()[score.reshape(len(planes), -1).argmax(axis=1)]


def _twist_is_real(match: Match, radius: float) -> bool:
    """Aliasing alone fakes a twist of a few hundredths of a pixel at the corners."""
    matched = match.correlation > _CHANCE
    twist, doubt = abs(match.inverse.twist[matched]), 10 * match.twist_error[matched] + 0.05 / radius
    return bool(np.any(twist > 2 * doubt) or np.sum(twist > doubt) > len(twist) / 4)
