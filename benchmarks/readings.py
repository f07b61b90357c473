"""Readings of Salvador et al. (2013) that might explain its published gain of 1.58 dB on Kodak.

    python -m benchmarks.readings FOLDER [--store FILE]

The last three readings search in NumPy, so Kodak takes minutes. With a store the run resumes.
"""

from pathlib import Path

import click
import numpy as np
from scipy.ndimage import uniform_filter

import srlab
from srlab.experiments import compare, method, summarise, to_markdown
from srlab.imaging.arrays import Array
from srlab.imaging.resampling import Kernel, apply_taps, resampling_taps
from srlab.singleimage import (
    METHODS,
    average_examples,
    back_project,
    match_patches,
    raised_cosine,
    split_bands,
)

STEPS = (4 / 3, 3 / 2)
ROLLOFFS = (0, 0.25, 0.5, 0.75, 1)
LOBES = METHODS["paper"].lobes


def there_and_back(image: Array, step: float, rolloff: float) -> Array:
    """The low band as a resizing routine would make it: reduce with the filter, then enlarge with it."""
    kernel = Kernel(lambda t: raised_cosine(t, 1, rolloff) * (abs(t) < LOBES), LOBES)
    for axis, size in enumerate(image.shape):
        for old, new in ((size, round(size / step)), (round(size / step), size)):
            image = apply_taps(image, *resampling_taps(old, new, kernel, "replicate"), axis)
    return image


def composed(image: Array, scale: int, *, resized: str = "", absolute_rolloffs: bool = False) -> Array:
    """The paper's method with α = 1. The low bands named in `resized`, "y" and "x", go there and back."""
    current = image
    for step in STEPS:
        candidates, costs = [], []
        for fraction in ROLLOFFS:
            rolloff = fraction if absolute_rolloffs else fraction * (step - 1)
            enlarged, low, _ = split_bands(current, step, rolloff, lobes=LOBES)
            if "y" in resized:
                low = there_and_back(current, step, rolloff)
            matches = match_patches(enlarged, low)
            high = average_examples(current - low, matches)
            leak = (
                there_and_back(high, step, rolloff)
                if "x" in resized
                else split_bands(high, step, rolloff, lobes=LOBES).low
            )
            candidates.append(enlarged + high - leak)
            costs.append(matches.cost)
        chosen = np.argmin(costs, axis=0)
        shares = [uniform_filter((chosen == index).astype(image.dtype), 3) for index in range(len(ROLLOFFS))]
        current = np.sum(np.multiply(shares, candidates), axis=0)
    return back_project(current, image)


def projected_after_each_step(image: Array, scale: int) -> Array:
    for step in STEPS:
        image = srlab.upscale(image, step, method="paper", steps=[step]).image
    return image


READINGS = {
    "bicubic": "bicubic",
    "as printed": "paper",
    "α = 0.5": method("paper", low_band_weight=0.5),
    "α = 1": method("paper", low_band_weight=1),
    "only the most selective filter": method("paper", rolloffs=[0]),
    "only the least selective filter": method("paper", rolloffs=[1]),
    "filters cut at 2 lobes": method("paper", lobes=2),
    "filters cut at 12 lobes": method("paper", lobes=12),
    "20 back-projections": method("paper", back_projections=20),
    "back-projection after each step": projected_after_each_step,
    "steps 3/2 then 4/3": method("paper", steps=STEPS[::-1]),
    "low band of x_h kept": method("paper", remove_low_band=False),
    "β from 0 to 1 in both steps": method(composed, absolute_rolloffs=True),
    "low band of x_h by reducing and enlarging": method(composed, resized="x"),
    "both low bands by reducing and enlarging": method(composed, resized="xy"),
}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--store", type=click.Path(path_type=Path))
def main(folder: Path, store: Path | None) -> None:
    summary = summarise(compare(folder, READINGS, "paper", store=store))
    click.echo(to_markdown(summary.drop(columns="seconds")))


if __name__ == "__main__":
    main()
