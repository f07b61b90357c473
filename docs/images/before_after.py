"""Draws before-after.png, the README's picture."""

from pathlib import Path

import srlab
from srlab.plots.style import new_figure, show_image

SCALE, COUNT = 4, 16

figure, axes = new_figure(1, 4, size=(11, 3.05))
truths = srlab.samples.chart()[44:204, 48:208], srlab.samples.load("astronaut")[30:190, 145:305]
for (before, after), truth in zip(axes.reshape(2, 2), truths, strict=True):
    frames = srlab.simulate(truth, SCALE, count=COUNT, snr_db=35, periodic=False, rng=0).frames
    show_image(before, frames[0], f"One of {COUNT} simulated frames", value_range=(0, 1))
    show_image(
        after, srlab.reconstruct(frames, SCALE).image, f"reconstruct(frames, {SCALE})", value_range=(0, 1)
    )
figure.savefig(Path(__file__).with_name("before-after.png"), dpi=110)
