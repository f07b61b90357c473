"""Eq. 9 with a free spectrum for the scene: a power law, cut off by a Gaussian blur.

Noise is what the spectrum does not explain, so a prior of the wrong slope misjudges it several times over.
"""

from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Array
from ..blocks import Blocks, dagger, diagonal, energy, inverse_root
from ..evidence import damped_step
from ..fourier import FourierProblem

# The parameters are log signal, the slope, the blur's variance and log noise.
_BLUR_UNIT = 0.1  # frame pixels²; makes a step in the blur comparable with one in the others
_WIDEST_BLUR = 2.0  # frame pixels
_LOWEST = (-30, 0.4, 0, -16)
_HIGHEST = (30, 2, _WIDEST_BLUR**2 / _BLUR_UNIT, 10)
_FIRST_THINNING = 5


@dataclass(frozen=True)
class Spectrum:
    noise_variance: float
    blur: float  # the Gaussian's σ in frame pixels
    least_blur: float  # two standard errors lower
    prior_precision: float  # α of the prior α fᵀ C f under which neighbours differ as much as here
    sharp_prior_precision: float  # the same for the scene behind the blur
    log_evidence: float  # for each value
    exact: bool = True  # no pixel had to be made up


def fit_spectrum(problem: FourierProblem, scale: int, noise_variance: float | None) -> Spectrum:
    """The maximum of the evidence. `problem` has power 1, frames with a spread of about 1, and any grid."""
    blocks = problem.blocks_without_mean()
    if not blocks.data.any():
        return Spectrum(0.0, 0.0, 0.0, 1.0, 1.0, 0.0)
    squared_frequency = 4 * problem.sensor.scale**2 * blocks.roughness  # λ is about ω² / 4
    features = np.stack(
        [np.ones_like(squared_frequency), -np.log(squared_frequency / 4), -_BLUR_UNIT * squared_frequency], -1
    )
    power = energy(blocks.data).mean(axis=(1, 2)) + 1e-12
    signal = np.median(power / (energy(blocks.sensor[:, 0]) * np.exp(features[..., 1])).sum(axis=1))
    bounds = np.array([_LOWEST, _HIGHEST])
    if noise_variance is not None:
        bounds[:, 3] = np.log(noise_variance)
    parameters = np.array([np.log(signal), 1, 0, np.log(np.median(power) / 30)]).clip(*bounds)
    if len(features) > 20 * _FIRST_THINNING:
        some = slice(None, None, _FIRST_THINNING)
        parameters = _climb(blocks[some], features[some], parameters, bounds)[0]
    parameters, information, log_evidence = _climb(blocks, features, parameters, bounds)

    doubt = np.sqrt(abs(np.linalg.inv(information + 1e-6 * np.eye(4))[2, 2]))
    blur, least_blur = np.sqrt(_BLUR_UNIT * np.maximum(parameters[2] - np.array([0, 2 * doubt]), 0))
    on_grid = squared_frequency / scale**2
    difference_response = on_grid / 2 / (1 + on_grid / 8) ** 2  # of two neighbouring pixels' means
    alphas = [
        2
        / max(float(np.mean(np.exp(features[..., :terms] @ parameters[:terms]) * difference_response)), 1e-8)
        for terms in (3, 2)
    ]
    return Spectrum(
        float(np.exp(parameters[3])), blur, least_blur, alphas[0], alphas[1], log_evidence / blocks.data.size
    )


def _climb(blocks: Blocks, features: Array, parameters: Array, bounds: Array) -> tuple[Array, Array, float]:
    """Newton steps, as in `maximise_evidence`. Returns the parameters, their information and the evidence."""
    log_evidence, gradient, information = _evaluate(blocks, features, parameters)
    for _ in range(40):
        free = np.where(gradient > 0, parameters < bounds[1], parameters > bounds[0])
        step = np.zeros(4)
        step[free] = damped_step(gradient[free], information[np.ix_(free, free)])
        if gradient @ step < 3:  # near enough to trust the step unseen
            return (parameters + step).clip(*bounds), information, log_evidence
        for shortening in 0.4 ** np.arange(5):
            trial = (parameters + shortening * step).clip(*bounds)
            if (found := _evaluate(blocks, features, trial))[0] > log_evidence:
                break
        else:
            break
        parameters, (log_evidence, gradient, information) = trial, found
    return parameters, information, log_evidence


def _evaluate(blocks: Blocks, features: Array, parameters: Array) -> tuple[float, Array, Array]:
    """The log evidence, its gradient and the average information. Each block counts as two real ones."""
    noise = np.exp(parameters[3])
    sensor = blocks.sensor * np.exp(features @ parameters[:3] / 2)[:, None]
    covariance = sensor @ dagger(sensor)
    diagonal(covariance)[...] += noise + 1e-12 * covariance[:, :1, 0].real
    root, log_determinant = inverse_root(covariance)
    data, sensor = root @ blocks.data, root @ sensor
    unknowns, residual = dagger(dagger(data) @ sensor), dagger(root) @ data
    parts = sensor.view(float)
    absorbed = np.einsum("kfa,kfa->ka", parts, parts).reshape(len(parts), -1, 2).sum(axis=2)
    gradient = np.r_[
        np.einsum("ka,kap->p", energy(unknowns[..., 0]) - absorbed, features),
        noise * energy(residual).sum() - (data.size - absorbed.sum()),
    ]
    changes = np.concatenate([sensor @ (features * unknowns), noise * (root @ residual)], axis=2)
    information = np.einsum("kfi,kfj->ij", changes.conj(), changes).real
    return -float(energy(data).sum() + log_determinant.sum()), gradient, information
