"""The quality of blind reconstruction, against a peer that is handed the true shifts and its best weight.

    python -m benchmarks.bursts FOLDER...

The middle of each image, up to 432 pixels a side, is the scene of one burst for each setting. Its truth is
half as fine. A second table gives what accidents cost.
"""

from pathlib import Path

import click
import numpy as np
from scipy import ndimage

import srlab
from srlab.files import list_images
from srlab.imaging.arrays import Array
from srlab.imaging.colour import luma

from .inputs import Burst, burst_of
from .peers import total_variation
from .report import row, table

SETTINGS = [(2, 4, 30), (3, 6, 40), (4, 8, 30), (4, 16, 20)]  # scale, frames, SNR in dB
WEIGHTS = (4, 8, 16, 32, 64)
SIDE = 432


def score(image: Array, burst: Burst) -> float:
    return srlab.psnr(image.clip(0, 1), burst.truth)


def quality(burst: Burst) -> list[float]:
    result = srlab.reconstruct(burst.frames, burst.scale)
    peer = max(score(np.asarray(total_variation(burst, weight)()), burst) for weight in WEIGHTS)
    return [
        score(result.image, burst) - score(srlab.resize(burst.frames[0], burst.truth.shape), burst),
        score(result.image, burst) - peer,
        np.mean((result.shifts - burst.shifts)[1:] ** 2),
        abs(result.noise_variance.mean() / burst.noise_variance - 1),
        np.mean(abs(result.image - burst.truth) < 1.645 * result.std),
    ]


def losses(burst: Burst, other: Array) -> dict[str, float]:
    frames, rng = burst.frames, np.random.default_rng(0)
    count, rows, cols = frames.shape
    covered, blurred = frames.copy(), ndimage.gaussian_filter(frames[[3, 8]], (0, 1, 1))
    covered[[3, 8], : rows // 3, : cols // 2] = 1
    spoilt = {
        "An unrelated frame put first": np.concatenate([other[None, :rows, :cols], frames]),
        "Two blurred frames added": np.concatenate([frames, blurred]),
        "Every second frame repeated": frames.repeat(2 - np.arange(count) % 2, axis=0),
        "A bright object in two frames": covered,
        "0.2% hot pixels": np.where(rng.random(frames.shape) < 0.002, 1, frames),
        "1% NaN": np.where(rng.random(frames.shape) < 0.01, np.nan, frames),
        "Exposure from 70% to 130%": frames * np.append(1, rng.uniform(0.7, 1.3, count - 1))[:, None, None],
    }
    clean = score(srlab.reconstruct(frames, burst.scale).image, burst)
    return {
        name: clean - score(srlab.reconstruct(stack, burst.scale).image, burst)
        for name, stack in spoilt.items()
    }


def middle(path: Path) -> Array:
    scene = luma(srlab.read_image(path))
    top, left = (max(0, side - SIDE) // 2 for side in scene.shape)
    return scene[top : top + SIDE, left : left + SIDE]


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    scenes = {folder.name: [middle(path) for path in list_images(folder)] for folder in folders}
    gains = ["dB over bicubic", "dB over the peer (worst)"]
    table(
        "Quality", ["Images", "Burst", *gains, "RMS shift error", "Median noise error", "In the 90% interval"]
    )
    for name, images in scenes.items():
        for scale, count, snr_db in SETTINGS:
            found = [
                quality(burst_of(scene, scale, count, snr_db, seed)) for seed, scene in enumerate(images)
            ]
            plain, peer, shift, noise, covered = np.transpose(found)
            row(
                name,
                f"x{scale}, {count} frames, {snr_db} dB",
                f"{plain.mean():.2f}",
                f"{peer.mean():.2f} ({peer.min():.2f})",
                f"{shift.mean() ** 0.5:.3f}",
                f"{np.median(noise):.0%}",
                f"{covered.mean():.0%} ({covered.min():.0%} to {covered.max():.0%})",
            )

    table(
        "Accidents", ["dB lost to", "Mean", "Worst"], "At x3 with 14 frames and 35 dB, over all the images."
    )
    every = [scene for images in scenes.values() for scene in images]
    lost = [losses(burst_of(scene, 3, 14, 35, seed), every[seed - 1]) for seed, scene in enumerate(every)]
    for name in lost[0]:
        row(name, *(f"{summary([each[name] for each in lost]):.2f}" for summary in (np.mean, np.max)))


if __name__ == "__main__":
    main()
