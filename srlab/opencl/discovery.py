"""Finds the best device that really compiles and runs a kernel. A listed device may do neither."""

import functools
import logging
import os
import re
import shutil
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import BackendError
from ..imaging.parameters import choice
from .device import Device

BACKENDS = ("auto", "opencl", "numpy")

_PROBE = "kernel void probe(global int *x) { x[get_global_id(0)] = 3 * get_global_id(0); }"
_INSTALL = "install a driver (apt install pocl-opencl-icd, or conda install -c conda-forge pocl)"

_lock = threading.Lock()
_process_with_drivers: int | None = None


@dataclass(frozen=True)
class DeviceReport:
    """One installed device. ``PYOPENCL_CTX=selector`` picks it; `problem` is None if it works."""

    selector: str
    name: str
    kind: str
    driver: str
    compute_units: int
    memory_bytes: int
    problem: str | None
    chosen: bool


def open_device(backend: str = "auto") -> Device | None:
    """The device that `backend` stands for, or None for NumPy.

    Parameters
    ----------
    backend : {"auto", "opencl", "numpy"}
        "auto" takes the best working device, or the one that ``PYOPENCL_CTX`` names. If there is none it
        says so once and returns None, where "opencl" raises `BackendError`.

    Examples
    --------
    >>> open_device("numpy") is None
    True
    """
    if choice(backend, "backend", BACKENDS) == "numpy":
        return None
    with _lock:
        found = _best_device(os.environ.get("PYOPENCL_CTX", ""))
    if isinstance(found, Device):
        return found
    if backend == "opencl":
        raise BackendError(f"OpenCL cannot be used: {found}.")
    _say_once(f"srlab is using NumPy, which is slower than OpenCL: {found}.")
    return None


def list_devices() -> list[DeviceReport]:
    """Every installed device, best first, each tried with a small kernel.

    Examples
    --------
    >>> sum(report.chosen for report in list_devices()) <= 1
    True
    """
    with _lock:
        if _forked():
            return []
        best = _best_device(os.environ.get("PYOPENCL_CTX", ""))
        return [_report(selector, handle, best) for selector, handle in _installed().items()]


def _report(selector: str, handle: Any, best: Device | str) -> DeviceReport:
    tried = _try_device(handle)
    return DeviceReport(
        selector=selector,
        name=handle.name.strip(),
        kind=_kind(handle),
        driver=f"{handle.platform.name} {handle.driver_version}",
        compute_units=handle.max_compute_units,
        memory_bytes=handle.global_mem_size,
        problem=None if isinstance(tried, Device) else tried,
        chosen=isinstance(tried, Device) and tried is best,
    )


def _best_device(wanted: str) -> Device | str:
    """A working device, or the reason why there is none with its remedy."""
    if _forked():
        # The driver's worker threads do not survive a fork, and the first kernel would wait for ever.
        return (
            "this process was forked from one that had started OpenCL; "
            "start workers with multiprocessing.get_context('spawn')"
        )
    handles = list(_installed().values())
    if not handles:
        return f"no device was found; {_INSTALL}"
    if wanted:
        import pyopencl as cl

        try:
            handles = cl.choose_devices(interactive=False, answers=wanted.split(":"))[:1]
        except (cl.Error, RuntimeError):
            return f"PYOPENCL_CTX={wanted!r} names no device; unset it, or pick one from `srlab devices`"
    for handle in handles:
        if isinstance(tried := _try_device(handle), Device):
            return tried
    remedy = f"PYOPENCL_CTX={wanted!r} chose it, so unset that" if wanted else _INSTALL
    return f"{handles[0].name.strip()} does not work ({_try_device(handles[0])}); {remedy}"


def _forked() -> bool:
    return _process_with_drivers not in (None, os.getpid())


@functools.cache
def _installed() -> dict[str, Any]:
    """The devices by their ``PYOPENCL_CTX`` selector, best first."""
    global _process_with_drivers
    import pyopencl as cl

    _process_with_drivers = os.getpid()
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return {}
    found: dict[str, Any] = {}
    for number, platform in enumerate(platforms):
        try:
            found |= {f"{number}:{index}": handle for index, handle in enumerate(platform.get_devices())}
        except cl.Error:
            continue  # a driver without its hardware
    return dict(sorted(found.items(), key=lambda item: _merit(item[1]), reverse=True))


def _merit(handle: Any) -> tuple[object, ...]:
    """A GPU before a CPU, and of two drivers for one CPU the newer, which knows more processors."""
    version = [int(number) for number in re.findall(r"\d+", handle.driver_version)[:2]]
    return _kind(handle) == "GPU", handle.max_compute_units, version


def _kind(handle: Any) -> str:
    import pyopencl as cl

    return next((kind for kind in ("CPU", "GPU") if handle.type & getattr(cl.device_type, kind)), "other")


@functools.cache
def _try_device(handle: Any) -> Device | str:
    """The device, opened, or what went wrong with it."""
    import pyopencl as cl

    # PoCL 3 links each kernel with the system's linker, and aborts the process if there is none.
    if (
        handle.driver_version.startswith("3.")
        and "PoCL" in handle.platform.version
        and not shutil.which("ld")
    ):
        return "it needs the linker ld, from binutils"
    try:
        device = Device(handle)
        numbers = device.empty((64,), np.int32)
        device.program(_PROBE).run("probe", numbers.shape, numbers)
        correct = np.array_equal(device.download(numbers), 3 * np.arange(64))
    except (cl.Error, OSError) as error:  # OSError: the cache of kernels cannot be written
        lines = str(error).splitlines()
        cause = next((line for line in lines if "error:" in line), lines[0]).strip()
        return "its compiler does not know this processor" if "unknown target CPU" in cause else cause
    return device if correct else "a test kernel gave wrong numbers"


@functools.cache
def _say_once(message: str) -> None:
    logging.getLogger("srlab").warning(message)


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)  # another thread may have held it
