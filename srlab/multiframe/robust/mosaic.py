"""Gathers the tiles into one image, and their estimates into one for each frame."""

from dataclasses import dataclass, replace

import numpy as np

from ...imaging.arrays import Array
from ..motion import Motion
from .channels import Channels
from .preparation import Plan
from .tile_fit import TileFit
from .tiling import Tile

POOR = 1 / 3  # of the typical frame's weight


@dataclass(frozen=True)
class Whole:
    """Arrays have an entry for every frame, whether it was used or not."""

    image: Array  # (rows, cols, channels)
    precision: Array  # (frame rows, frame cols, components)
    trust: Array  # bytes
    channels: Channels  # with the refined exposures
    motion: Motion
    noise_history: Array  # (rounds, components, frames)
    weights: Array
    trusted: Array  # the share of each frame's pixels that were kept
    anchored: float  # the share of the tiles
    converged: bool


class Mosaic:
    def __init__(self, plan: Plan) -> None:
        self.plan, frames, self.scale = plan, plan.channels.frames, plan.models[0].scale
        count, rows, cols, channels = frames.shape
        self.image = np.zeros((rows * self.scale, cols * self.scale, channels), frames.dtype)
        self.precision = np.zeros((rows, cols, channels), np.float32)
        self.trust = np.zeros((count, rows, cols), np.uint8)
        self.trust[plan.used] = 255
        self.findings: list[dict[str, Array]] = []
        self.anchored: list[bool] = []
        self.converged = True

    def add(self, tile: Tile, fit: TileFit) -> None:
        first, window = fit.components[0], fit.window
        components = np.stack([each.image for each in fit.components], axis=-1)
        tile.add(self.image, np.einsum("rkj,cj->rkc", components, self.plan.channels.basis), self.scale)
        tile.add(self.precision, np.stack([each.precision for each in fit.components], axis=-1), 1)
        trust = first.trust
        for other in fit.components[1:]:
            trust = np.where(other.seen, np.minimum(trust, other.trust), trust)
        levels, judged = (255 * trust + 0.5).astype(np.uint8), first.seen | fit.unusable
        for index, (frame, cut) in enumerate(zip(self.plan.used, window.cuts, strict=True)):
            np.minimum(self.trust[frame][cut], levels[index], out=self.trust[frame][cut], where=judged[index])

        change, seen = (
            (first.motion - window.motion).recentred(-window.middle, -window.middle),
            first.seen.sum(axis=(1, 2)),
        )
        rounds = len(self.findings[0]["noise"] if self.findings else first.noise_history)
        self.findings.append(
            {
                "seen": seen,
                "detail": seen * first.mean_detail,
                "shift": change.shift,
                "twist": change.twist,
                "shear": change.shear,
                "gain": first.gain,
                "offset": np.array(
                    [first.offset, *(first.gain * other.offset for other in fit.components[1:])]
                ),
                "noise": np.stack(
                    [_with_length(each.noise_history, rounds) for each in fit.components], axis=1
                ),
                "precision": first.frame_precision,
                "trusted": np.sum(trust, axis=(1, 2)) / np.maximum(seen, 1),
            }
        )
        self.anchored.append(fit.anchored)
        self.converged &= first.converged

    def whole(self, moving: bool) -> Whole:
        plan, channels, motion = self.plan, self.plan.channels, self.plan.alignment.motion
        if moving:
            changes = (self._mean(name, 0, by="detail") for name in ("shift", "twist", "shear"))
            motion = motion[plan.originals] + Motion(*changes)
        weights = np.zeros(len(self.trust))
        weights[plan.used] = self._mean("precision", 0)[plan.used]
        weights /= weights.max() or 1

        gain, offset = self._mean("gain", 1)[:, None], self._mean("offset", 0).T @ channels.basis.T
        gains = channels.gains * gain
        offsets = channels.offsets + channels.gains * (channels.middle * (1 - gain) + offset)
        self.image += channels.middle.astype(self.image.dtype)
        if weights[plan.alignment.reference] < POOR * np.median(weights[plan.used]):
            # Blur lowers contrast, so a poor reference gives the result only its mean.
            contrast, mean = np.median(gains[plan.used], axis=0), self.image.mean(axis=(0, 1), dtype=float)
            self.image *= contrast.astype(self.image.dtype)
            self.image += (mean * (1 - contrast)).astype(self.image.dtype)
            gains, offsets = gains / contrast, offsets - gains * mean * (1 / contrast - 1)
        return Whole(
            image=self.image,
            precision=self.precision,
            trust=self.trust,
            channels=replace(channels, gains=gains, offsets=offsets),
            motion=motion,
            # All of a frame that shows something else is noise, with the scene's own variance.
            noise_history=self._mean("noise", 1),
            weights=weights,
            trusted=self._mean("trusted", 0),
            anchored=float(np.mean(self.anchored)),
            converged=self.converged,
        )

    def _mean(self, name: str, fill: float, by: str = "seen") -> Array:
        """Over the tiles, for every frame: a repeat gets its original's, and an unused frame gets `fill`."""
        seen = np.array([found[by] for found in self.findings]) + 1e-9
        means = np.einsum("t...f,tf->...f", [found[name] for found in self.findings], seen / seen.sum(axis=0))
        full = np.full((*means.shape[:-1], len(self.trust)), fill, means.dtype)
        full[..., self.plan.used] = means
        return full[..., self.plan.originals]


def _with_length(history: list[Array], rounds: int) -> list[Array]:
    """The first rounds and the last, since tiles and channels take different numbers of them."""
    return [*(history + history[-1:] * rounds)[: rounds - 1], history[-1]]
