"""Runs blocks.cl behind the interface of `blocks.Blocks`."""

from pathlib import Path

import numpy as np

from ..imaging.arrays import Array
from ..opencl import Device, DeviceArray
from .blocks import Fit, Mean
from .sensor import Sensor

_MOST_FRAMES = 32
_LANES, _RUN = 8, 4


def suits(device: Device, sensor: Sensor) -> bool:
    """The kernels keep a block in private memory, in double precision, which is a processor's strength."""
    return device.is_cpu and device.has_doubles and not _MOST_FRAMES < len(sensor.shifts) <= sensor.scale**2


class DeviceBlocks:
    """The blocks at the frequencies `places`. `optics` and `roughness` are (blocks, aliases)."""

    def __init__(
        self,
        device: Device,
        sensor: Sensor,
        places: tuple[Array, Array],
        optics: Array,
        roughness: Array,
        data: Array,
        multiplicity: Array,
    ) -> None:
        self.device, self.shape = device, (len(data), sensor.scale**2, data.shape[2])
        self._program = device.program(
            Path(__file__).with_name("blocks.cl"), MOST_FRAMES=_MOST_FRAMES, RUN=_RUN
        )
        self._dual, self._values = data.shape[1] <= sensor.scale**2, multiplicity.sum()
        self._gain = optics.conj() / (sensor.scale * roughness)
        self._blocks = -(-len(data) // _LANES) * _LANES
        padded = np.arange(self._blocks).clip(max=len(data) - 1)
        arrays = (
            *sensor.axis_responses,
            np.array(places, np.int32)[:, padded],
            (self._gain * optics / sensor.scale).real[padded],
            np.pad(multiplicity, (0, self._blocks - len(data))),
            data[padded],
        )
        sizes = (self._blocks, data.shape[1], sensor.scale, data.shape[2], *sensor.frame_shape)
        self._arguments = (*sizes, *map(device.upload, arrays))

    def solve(self, alpha: float, noise: Array) -> tuple[Fit, Mean]:
        (blocks, aliases, channels), frames = self.shape, len(noise)
        sums = self.device.download(self._launch(alpha, noise, None)).sum(axis=0)
        misfit, freedom = sums[2 : 2 + 2 * frames].reshape(2, -1) * noise
        log_determinant, rest = sums[0], sums[2 + 2 * frames :]
        if self._dual:
            lower = np.zeros((frames, frames))
            lower[np.tri(frames, dtype=bool)] = rest
            coupling = (lower + lower.T - np.diag(lower.diagonal())) * np.outer(noise, noise)
        else:
            log_determinant += self._values * np.log(noise).sum()
            coupling = _with_row_sums(rest[:frames] * noise**2, rest[frames:] * noise)

        def mean() -> Array:
            pulls = self.device.empty((self._blocks, aliases, channels), complex)
            self._launch(alpha, noise, pulls)
            return self.device.download(pulls)[:blocks] * (self._gain / alpha)[..., None]

        return Fit(channels * log_determinant, sums[1], misfit, channels * freedom, coupling), mean

    def _launch(self, alpha: float, noise: Array, pulls: DeviceArray | None) -> DeviceArray:
        items, frames = -(-self._blocks // (_LANES * _RUN)), len(noise)
        kernel, rest = (
            ("solve_dual", frames * (frames + 1) // 2) if self._dual else ("solve_primal", 2 * frames)
        )
        sums = self.device.empty((items, 2 + 2 * frames + rest), float)
        arguments = (*self._arguments, self.device.upload(np.append(noise, 1 / alpha)), sums, pulls)
        self._program.run(kernel, (items,), *arguments, group=(1,))
        return sums


def _with_row_sums(diagonal: Array, row_sums: Array) -> Array:
    """A coupling that spreads each row's remainder evenly. It only steers the steps, not where they end."""
    remainder = row_sums - diagonal
    spread = np.outer(remainder, abs(remainder)) / (abs(remainder).sum() + 1e-300)
    spread = (spread + spread.T) / 2
    return spread + np.diag(row_sums - spread.sum(axis=1))
