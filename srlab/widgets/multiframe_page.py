"""The page on which frames are simulated and joined."""

import time
from functools import cache
from typing import Any, ClassVar

import numpy as np
from scipy import ndimage

from .. import multiframe, samples
from ..errors import InputError
from ..imaging.arrays import Array
from ..imaging.metrics import psnr
from ..imaging.resampling import resize
from ..progress import Report
from . import findings
from .controls import Choice, Estimated, Slider, Switch, Toggles
from .page import SimulationPage, sample_choice
from .pictures import Picture
from .viewer import Viewer

_SIDE = 256


class MultiFramePage(SimulationPage):
    """Simulates a burst, reconstructs it, and compares true with estimated noise.

    Keywords set the controls, as in `set`: `image`, `scale`, `count`, `sensors` (pairs (l1, l2)), `snr_db`,
    `periodic`, `method`, `phi`, `prior_precision` and `noise_precision` (None estimates either). With
    ``start=False`` nothing is computed until `refresh`.

    `numbers` holds `psnr`, `bilinear_psnr`, `frame_psnr`, `prior_precision`, and for each frame
    `true_noise_variance` and `estimated_noise_variance`.

    Examples
    --------
    >>> page = MultiFramePage(scale=2, count=4)
    >>> page.numbers["psnr"] > page.set(count=1).numbers["psnr"] + 3
    True
    """

    PRESETS: ClassVar = {
        "Half of the sensors": {
            "image": "chart",
            "scale": 4,
            "count": 8,
            "snr_db": 30,
            "periodic": True,
            "method": "paper",
            "phi": 0.25,
            "prior_precision": None,
            "noise_precision": None,
        },
        "All sixteen, little noise": {"count": 16, "snr_db": 45},
        "A single frame": {"count": 1},
        "Shifts in one direction only": {"sensors": [(0, col) for col in range(4)]},
        "Noisy frames": {"image": "camera", "count": 16, "snr_db": 12},
        "Too little smoothing": {
            "image": "camera",
            "snr_db": 20,
            "prior_precision": 1,
            "noise_precision": 1e3,
        },
        "Real borders, paper's method": {"image": "camera", "periodic": False},
        "Real borders, robust method": {"image": "camera", "periodic": False, "method": "robust"},
    }

    def __init__(self, *, start: bool = True, **values: Any) -> None:
        self._scale = Slider("Scale", 4, 2, 8, symbol="L", help="A frame's pixel covers L × L of the truth.")
        self._count = Slider("Frames", 8, 1, 16, symbol="q", help="How many of the L² sensors are present.")
        self._sensors = Toggles(
            "Sensors present",
            _grid(4),
            _in_order(4)[:8],
            square=True,
            help="Each cell is one sub-pixel shift. Click to add or remove its frame.",
        )
        self._prior_precision = Estimated(
            "Prior precision", 0.01, 1e6, symbol="α", help="Higher is smoother. Drag to set it."
        )
        self._noise_precision = Estimated(
            "Noise precision", 1, 1e9, symbol="β", help="1 / variance. Higher trusts the frames."
        )
        # Before the page's own observers, which must find the three in agreement.
        self._scale.on_change(self._follow_scale)
        self._count.on_change(self._follow_count)
        self._sensors.on_change(self._follow_sensors)
        frames = {
            "image": sample_choice(),
            "scale": self._scale,
            "count": self._count,
            "sensors": self._sensors,
            "snr_db": Slider("Signal to noise", 30, 0, 60, symbol="SNR", unit="dB", help="Lower is noisier."),
            "periodic": Switch("Frames wrap around", True, help="As in the paper, and in no camera."),
        }
        solver = {
            "method": Choice(
                "Method",
                {"Paper": "paper", "Robust": "robust"},
                help="Robust keeps edges, but takes longer.",
            ),
            "phi": Slider(
                "Neighbour weight",
                0.25,
                0.01,
                0.25,
                0.01,
                symbol="φ",
                help="Below ¼ the prior pulls to black.",
            ),
            "prior_precision": self._prior_precision,
            "noise_precision": self._noise_precision,
        }
        super().__init__(frames | solver, Viewer(pair=["Bilinear", "Reconstruction"]))
        self._lay_out([self.preset, "Frames", *frames.values()], ["Reconstruction", *solver.values()])
        self._begin(values, start)

    def compute(self, report: Report, **values: Any) -> None:
        scale, sensors, noise_precision = values["scale"], values["sensors"], values["noise_precision"]
        if not sensors:
            raise InputError("No sensor is present; click at least one cell of the grid.")
        burst = multiframe.simulate(
            _truth(values["image"]),
            scale,
            shifts=np.divide(sensors, scale),
            snr_db=values["snr_db"],
            periodic=values["periodic"],
            rng=0,
        )
        started = time.perf_counter()
        result = multiframe.reconstruct(
            burst.frames,
            scale,
            method=values["method"],
            shifts=burst.shifts,
            phi=values["phi"],
            prior_precision=values["prior_precision"],
            noise_variance=noise_precision and 1 / noise_precision,
            progress=report,
        )
        seconds = time.perf_counter() - started
        # The baselines are moved to where their sensor looked, or they would lose decibels unfairly.
        blocks, bilinear = (
            ndimage.shift(
                resize(burst.frames[0], burst.truth.shape, kernel=kernel),
                sensors[0],
                order=0,
                mode="grid-wrap" if values["periodic"] else "nearest",
            )
            for kernel in ("nearest", "bilinear")
        )
        self.result = result
        self.numbers = numbers = {
            "psnr": psnr(result.image, burst.truth),
            "bilinear_psnr": psnr(bilinear, burst.truth),
            "frame_psnr": psnr(blocks, burst.truth),
            "prior_precision": result.prior_precision,
            "true_noise_variance": burst.noise_variance,
            "estimated_noise_variance": result.noise_variance,
        }
        pictures = {
            "Truth": Picture(burst.truth, "{1} × {0}".format(*burst.truth.shape)),
            "One frame": Picture(
                blocks if any(sensors[0]) else burst.frames[0], f"{numbers['frame_psnr']:.2f} dB"
            ),
            "Bilinear": Picture(bilinear, f"{numbers['bilinear_psnr']:.2f} dB"),
            "Reconstruction": Picture(
                result.image, f"{numbers['psnr']:.2f} dB", deviation=lambda: result.std
            ),
        }
        self.viewer.show(pictures, truth=burst.truth)
        self._prior_precision.show_estimate(result.prior_precision)
        self._noise_precision.show_estimate(1 / float(np.median(result.noise_variance)))
        self._findings.value = self._describe(sensors)
        self.status = (
            f"{len(sensors)} of {scale**2} frames joined in {1000 * seconds:.0f} ms ({result.backend}). "
            f"Noise deviation: {np.median(result.noise_variance) ** 0.5:.2g} "
            f"{'assumed' if noise_precision else 'estimated'}, {burst.noise_variance[0] ** 0.5:.2g} true."
            + ("" if result.converged else " Not converged.")
        )

    def _describe(self, sensors: tuple[tuple[int, int], ...]) -> str:
        numbers = self.numbers
        true, found = (np.sqrt(numbers[f"{kind}_noise_variance"]) for kind in ("true", "estimated"))
        return findings.headline(
            f"{numbers['psnr'] - numbers['bilinear_psnr']:+.2f} dB", "PSNR over bilinear"
        ) + findings.bar_chart(
            "Noise deviation",
            list(found),
            [str(index) for index in range(len(sensors))],
            names=[f"Sensor {sensor}" for sensor in sensors],
            truths=list(true),
            axis="frame",
        )

    def _follow_scale(self) -> None:
        scale, count = self._scale.value, self._count.value
        with self._one_change():
            self._sensors.offer(_grid(scale), _in_order(scale)[:count])
            self._count.input.max = scale**2
            self._count.value = min(count, scale**2)

    def _follow_count(self) -> None:
        present = self._sensors.value
        present_first = sorted(_in_order(self._scale.value), key=lambda sensor: sensor not in present)
        with self._one_change():
            self._sensors.value = present_first[: self._count.value]

    def _follow_sensors(self) -> None:
        if 0 < len(self._sensors.value) <= self._count.input.max:
            self._count.value = len(self._sensors.value)


@cache
def _truth(name: str) -> Array:
    return samples.load(name, grey=True, size=_SIDE)


def _grid(scale: int) -> dict[str, tuple[int, ...]]:
    return {f"Sensor {sensor}": sensor for sensor in np.ndindex(scale, scale)}


def _in_order(scale: int) -> list[tuple[int, int]]:
    """The order in which the slider adds sensors: (0, 0), then always the same random one."""
    others = 1 + np.random.default_rng(0).permutation(scale**2 - 1)
    return [divmod(int(index), scale) for index in (0, *others)]
