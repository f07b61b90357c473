"""Gaussian inference on alias blocks: many small independent problems ``data = sensor @ x + noise``.

A block is one coarse frequency. Its unknowns are the fine frequencies that alias onto it, and its data
are that frequency of each frame.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.arrays import Array

# Below this roughness the prior's variance swamps the noise, and the dual form would lose its precision.
SMOOTHEST_FOR_DUAL = 1e-5


@dataclass(frozen=True)
class Fit:
    """Sums over blocks, from which the evidence and its derivatives follow.

    With D the noise covariance and K that of the data, M = D^½ K⁻¹ D^½ and r = M D^-½ data.
    """

    log_determinant: float  # of K
    surprise: float  # dataᴴ K⁻¹ data, the minimum of Eq. 10
    misfit: Array  # |r|² for each frame: its squared residual over its noise variance
    freedom: Array  # diag M for each frame: how many of its values the image does not absorb
    coupling: Array  # Re(r̄ᵢ Mᵢⱼ rⱼ) for each pair of frames

    def __add__(self, other: "Fit") -> "Fit":
        return Fit(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Blocks:
    """A batch of blocks. Unknown a of block k has prior precision ``alpha * roughness[k, a]``."""

    sensor: Array  # (blocks, frames, aliases)
    roughness: Array  # (blocks, aliases)
    data: Array  # (blocks, frames, channels)
    multiplicity: Array  # (blocks,): 2 where a block also stands for its mirror image

    def __getitem__(self, some: Array | slice) -> "Blocks":
        return Blocks(self.sensor[some], self.roughness[some], self.data[some], self.multiplicity[some])

    def solve(self, alpha: float, noise: Array) -> tuple[Fit, Array]:
        """The fit, and the posterior mean of shape (blocks, aliases, channels)."""
        frames, aliases = self.sensor.shape[1:]
        dual = frames <= aliases and self.roughness.min() > SMOOTHEST_FOR_DUAL
        return self._solve_dual(alpha, noise) if dual else self._solve_primal(alpha, noise)

    def covariance(self, alpha: float, noise: Array) -> Array:
        """The posterior covariance, the blocks of Q⁻¹."""
        return np.linalg.inv(self._precision(alpha, self.sensor / np.sqrt(noise)[:, None]))

    @cached_property
    def _signal(self) -> Array:
        return (self.sensor / self.roughness[:, None]) @ dagger(self.sensor)

    def _precision(self, alpha: float, whitened: Array) -> Array:
        precision = dagger(whitened) @ whitened
        diagonal(precision)[...] += alpha * self.roughness
        return precision

    def _solve_dual(self, alpha: float, noise: Array) -> tuple[Fit, Array]:
        """Factors the frames x frames covariance of the data."""
        deviation = np.sqrt(noise)[:, None]
        covariance = self._signal * (1 / (alpha * deviation * deviation.T))
        diagonal(covariance)[...] += 1
        root, log_determinant = inverse_root(covariance)
        inverse = dagger(root) @ root
        data = self.data / deviation
        residual = inverse @ data
        weighted = residual * self.multiplicity[:, None, None]
        coupling = np.einsum("kij,kij->ij", inverse, weighted.conj() @ residual.swapaxes(1, 2)).real
        mean = (dagger(residual / deviation) @ self.sensor).conj() / (alpha * self.roughness[:, None])
        surprise = np.vdot(data, weighted).real
        fit = self._fit(noise, log_determinant, surprise, residual, diagonal(inverse).real, coupling)
        return fit, mean.swapaxes(1, 2)

    def _solve_primal(self, alpha: float, noise: Array) -> tuple[Fit, Array]:
        """Factors the aliases x aliases precision Q of Eq. 11."""
        deviation = np.sqrt(noise)[:, None]
        sensor, data = self.sensor / deviation, self.data / deviation
        root, log_determinant = inverse_root(self._precision(alpha, sensor))
        basis = sensor @ dagger(root)  # M = I - basis basisᴴ
        mean = dagger(root) @ (dagger(basis) @ data)
        residual = data - sensor @ mean
        prior = alpha * self.roughness
        log_determinant -= np.log(prior, where=prior > 0, out=np.zeros_like(prior)).sum(axis=1)
        scaled = residual * np.sqrt(self.multiplicity)[:, None, None]
        misfit = energy(scaled).sum(axis=(0, 2))
        spread = (
            np.einsum("kic,kia->ikca", scaled.conj(), basis, order="C").reshape(len(noise), -1).view(float)
        )
        surprise = misfit.sum() + self.multiplicity @ (prior * energy(mean).sum(axis=2)).sum(axis=1)
        freedom, coupling = 1 - energy(basis).sum(axis=2), np.diag(misfit) - spread @ spread.T
        return self._fit(noise, log_determinant, surprise, residual, freedom, coupling), mean

    def _fit(
        self,
        noise: Array,
        log_determinant: Array,
        surprise: float,
        residual: Array,
        freedom: Array,
        coupling: Array,
    ) -> Fit:
        copies = self.multiplicity * self.data.shape[2]
        return Fit(
            copies @ (log_determinant + np.log(noise).sum()),
            surprise,
            self.multiplicity @ energy(residual).sum(axis=2),
            copies @ freedom,
            coupling,
        )


def inverse_root(matrices: Array) -> tuple[Array, Array]:
    """Lower triangles R with Rᴴ R the inverse of each positive definite matrix, and its log-determinant."""
    root = np.linalg.cholesky(matrices)
    pivots = diagonal(root).real.copy()
    diagonal(root)[...] = 1 / pivots
    _invert_below_diagonal(root)
    return root, 2 * np.log(pivots).sum(axis=1)


def _invert_below_diagonal(triangles: Array) -> None:
    """Halves recursively: batched products are several times as fast as NumPy's batched inverse."""
    half = triangles.shape[1] // 2
    if half:
        top, corner, bottom = (
            triangles[:, :half, :half],
            triangles[:, half:, :half],
            triangles[:, half:, half:],
        )
        _invert_below_diagonal(top)
        _invert_below_diagonal(bottom)
        corner[...] = -(_product(bottom, _product(corner, top)))


def _product(left: Array, right: Array) -> Array:
    if left.shape[2] > 2:
        return left @ right
    first = left[:, :, :1] * right[:, :1]
    return first + left[:, :, 1:] * right[:, 1:] if left.shape[2] == 2 else first


def dagger(matrices: Array) -> Array:
    return matrices.conj().swapaxes(-1, -2)


def diagonal(matrices: Array) -> Array:
    """A writable view of the diagonals."""
    return np.einsum("...ii->...i", matrices)


def energy(values: Array) -> Array:
    return values.real**2 + values.imag**2
