"""Fixtures for all tests: back ends, devices, the OpenCL simulator and fresh processes."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from srlab import opencl
from srlab.errors import BackendError


def _needs(present, what):
    if not present:
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(f"CI must have {what}", pytrace=False)
        pytest.skip(f"needs {what}")
    return present


@pytest.fixture(scope="session")
def needs():
    """``needs(shutil.which("chromium"), "Chromium")`` skips the test without it, or fails it in CI."""
    return _needs


@pytest.fixture
def device():
    """The OpenCL device that srlab would choose."""
    try:
        return opencl.open_device("opencl")
    except BackendError as error:
        problem = error
    return _needs(False, f"an OpenCL device ({problem})")


@pytest.fixture(params=["numpy", "opencl"])
def backend(request):
    """Runs the test once for each back end."""
    if request.param == "opencl":
        request.getfixturevalue("device")
    return request.param


@pytest.fixture
def on_every_device(device, monkeypatch):
    """``on_every_device(function)`` calls it with each working device chosen in turn: {driver: result}."""

    def call(function):
        results = {}
        for report in opencl.list_devices():
            if report.problem is None:
                monkeypatch.setenv("PYOPENCL_CTX", report.selector)
                results[f"{report.driver}, {report.name}"] = function()
        return results

    return call


@pytest.fixture(scope="session")
def run_python():
    """``run_python(code, NAME="value")`` runs code in a fresh process, which must succeed."""

    def run(code, *, prefix=(), timeout=180, **environment):
        done = subprocess.run(
            [*prefix, sys.executable, "-c", textwrap.dedent(code)],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def oclgrind(run_python, tmp_path):
    """``oclgrind(code)`` runs code on the simulator, and returns its reports of races and bad accesses."""
    simulator = _needs(shutil.which("oclgrind"), "oclgrind")

    def run(code):
        log = tmp_path / "oclgrind.log"
        check = "import srlab.opencl\nassert 'Oclgrind' in srlab.opencl.open_device('opencl').name\n"
        prefix = [simulator, "--data-races", "--uniform-writes", "--max-errors", "5", "--log", log]
        run_python(check + textwrap.dedent(code), prefix=prefix, PYOPENCL_CTX="", PYOPENCL_NO_CACHE=1)
        return log.read_text()

    return run
