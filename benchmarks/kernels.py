"""Each of the upscaler's kernels against what the device's vector units and memory allow.

    python -m benchmarks.kernels

The job is 384 x 256 grey pixels at x2. A kernel's bound is the cost of its launches plus the larger of its
instructions at the peak rate and its arrays at the speed of a plain copy, all measured in the same run.
"""

import time
from collections.abc import Callable
from unittest import mock

import click
import numpy as np
import pandas as pd

import srlab
from srlab.experiments import to_markdown
from srlab.opencl import Device, DeviceArray, Program, open_device
from srlab.singleimage import METHODS

ROUNDS = 25

# Twelve registers of independent work hide each instruction's latency. On AVX2 a float16 takes two.
PEAKS = """
#define EACH(chains) _Pragma("unroll") for (int i = 0; i < chains; i++)
#define REPEAT(type, chains, step) \
    type a[chains], b = out[0]; \
    EACH(chains) a[i] = out[i + 1]; \
    for (int n = 0; n < loops; n++) EACH(chains) a[i] = step; \
    EACH(chains) b += a[i]; \
    out[chains + 1 + get_global_id(0)] = b

kernel void floats(global float16 *out, int loops) { REPEAT(float16, CHAINS, a[i] * b + b + b); }
kernel void shorts(global short16 *out, int loops) { REPEAT(short16, 12, (a[i] + b) ^ b); }
kernel void copy(global float16 *to, global float16 *from) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void nothing(global float16 *out) {}
"""

# From a kernel's arguments: the instructions of one work-item, and whether they work on 16 floats.
# The others work on 16 short integers or on less. Patches are 3 x 3.
INSTRUCTIONS: dict[str, tuple[bool, Callable[[tuple], float]]] = {
    "resample_across": (True, lambda arguments: 4 * arguments[-2]),  # four rows of taps
    "resample_down": (True, lambda arguments: 4 * arguments[-2]),
    "refine": (True, lambda arguments: (2 * arguments[-1] + 1) ** 2 * (6 * 8 + 4 * 9)),
    "match_patches": (False, lambda arguments: arguments[-3] ** 2 * (9 * 3 + 2)),
    "align_windows": (
        False,
        lambda arguments: arguments[-1] * 16 * 2,
    ),  # a load and an insertion for each lane
    "average_examples": (
        False,
        lambda arguments: 18 * 12,
    ),  # six loads, and six for adding, shifting and storing
    "filter_cost": (False, lambda arguments: 16 * 24),
}


def fastest(device: Device, job: Callable[[], object]) -> dict[str, np.ndarray]:
    """The least seconds of each launch in `job`, by kernel."""
    job()
    rounds = []
    for _ in range(ROUNDS):
        with device.timing() as seconds:
            job()
        rounds.append(seconds)
    return {name: np.min([seconds[name] for seconds in rounds], axis=0) for name in rounds[0]}


def peaks(device: Device) -> dict[str, float]:
    """The seconds for a launch, for an instruction of each kind, and for a byte read or written."""
    items, loops, blocks = 4096, 200, 768 * 512 // 16
    chains = 12 if device.context.devices[0].native_vector_width_float >= 16 else 6
    program = device.program(PEAKS, CHAINS=chains)
    source, target = device.zeros((blocks, 16)), device.zeros((blocks, 16))

    def job() -> None:
        program.run("floats", (items,), target, loops)
        program.run("shorts", (items,), target, loops)
        program.run("copy", (blocks,), target, source)
        program.run("nothing", (blocks,), target)

    seconds = {name: float(times[0]) for name, times in fastest(device, job).items()}
    launch = seconds.pop("nothing")
    counts = {"floats": items * loops * chains * 2, "shorts": items * loops * 12 * 2, "copy": 2 * blocks * 64}
    return {"launch": launch} | {name: (seconds[name] - launch) / counts[name] for name in counts}


def kernel_rows(device: Device, method: str, costs: dict[str, float]) -> list[dict[str, object]]:
    image = srlab.samples.load("camera")[:256, :384]

    def job() -> None:
        srlab.upscale(image, 2, method=method, backend="opencl", noise=0)

    with mock.patch.object(Program, "run", autospec=True, side_effect=Program.run) as run:
        job()
    work: dict[str, list[tuple[float, float]]] = {}
    for _, name, size, *arguments in (call.args for call in run.call_args_list):
        on_floats, count = INSTRUCTIONS.get(name, (True, lambda arguments: 0))
        computing = np.prod(size) * count(tuple(arguments)) * costs["floats" if on_floats else "shorts"]
        moved = sum(np.prod(a.shape) * a.dtype.itemsize for a in arguments if isinstance(a, DeviceArray))
        work.setdefault(name, []).append((computing, moved * costs["copy"]))

    rows: list[dict[str, object]] = []
    for name, seconds in sorted(fastest(device, job).items(), key=lambda item: -item[1].sum()):
        computing, moving = np.transpose(work[name])
        bound = np.sum(np.maximum(computing, moving) + costs["launch"])
        rows.append(
            {
                "method": method,
                "kernel": name,
                "launches": len(seconds),
                "ms": f"{seconds.sum() * 1e3:.2f}",
                "bound (ms)": f"{bound * 1e3:.2f}",
                "reached": f"{bound / seconds.sum():.0%}",
                "limit": "arithmetic" if computing.sum() > moving.sum() else "memory",
            }
        )
    whole = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        job()
        whole.append(time.perf_counter() - start)
    total = {"method": method, "kernel": "the whole call", "launches": sum(map(len, work.values()))}
    return [*rows, dict.fromkeys(rows[0], "") | total | {"ms": f"{min(whole) * 1e3:.2f}"}]


@click.command(help=__doc__)
def main() -> None:
    device = open_device("opencl")
    assert device is not None
    costs = peaks(device)
    click.echo(
        to_markdown(pd.DataFrame([row for name in METHODS for row in kernel_rows(device, name, costs)]))
    )
    click.echo(
        f"{device.name}: {1e-9 / costs['floats']:.1f} billion instructions a second on 16 floats and "
        f"{1e-9 / costs['shorts']:.1f} billion on 16 short integers, {1e-9 / costs['copy']:.0f} GB/s in "
        f"copying one plane, and {costs['launch'] * 1e6:.0f} µs for a launch."
    )


if __name__ == "__main__":
    main()
