"""Which software and which processor produced a row."""

import functools
import platform
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import psutil

_PACKAGES = ("srlab", "numpy", "scipy", "scikit-image", "pyopencl", "drizzle", "pylops", "pyproximal")


@functools.cache
def versions() -> str:
    """Python and those installed packages that a result can depend on."""
    installed = ((name, next(iter(metadata.distributions(name=name)), None)) for name in _PACKAGES)
    listed = [f"{name} {found.version}" for name, found in installed if found]
    return ", ".join([f"Python {platform.python_version()}", *listed])


@functools.cache
def processor() -> str:
    """The host's processor and its number of cores."""
    description = Path("/proc/cpuinfo")  # platform.processor() gives no model on Linux
    model = description.exists() and re.search(r"model name\s*: (.+)", description.read_text())
    return f"{model[1] if model else platform.processor() or platform.machine()}, {psutil.cpu_count()} cores"


def distinct(entries: Iterable[object]) -> str:
    """A column of devices or versions as one entry, which names each once."""
    parts = (part for entry in entries if isinstance(entry, str) for part in entry.split("; "))
    return "; ".join(filter(None, dict.fromkeys(parts)))


def device_of(result: object) -> str:
    """The OpenCL device if `result` says that it ran on one, else the processor."""
    if getattr(result, "backend", None) == "opencl":
        from ..opencl import open_device

        if device := open_device("opencl"):
            return f"OpenCL on {device.name}"
    return processor()
