import os

import pytest

from srlab import opencl
from srlab.errors import BackendError, InputError


def test_an_unknown_backend_is_named():
    with pytest.raises(InputError, match=r"backend must be .* not 'cuda'"):
        opencl.open_device("cuda")


def test_the_list_marks_the_chosen_device(device):
    (chosen,) = (report for report in opencl.list_devices() if report.chosen)
    assert (chosen.name, chosen.problem) == (device.name, None)


def test_each_working_device_can_be_chosen(on_every_device):
    devices = on_every_device(lambda: opencl.open_device("opencl"))
    assert all(label.endswith(device.name) for label, device in devices.items())
    assert len(set(devices.values())) == sum(report.problem is None for report in opencl.list_devices())


def test_without_a_device_auto_says_so_once_and_opencl_refuses(device, monkeypatch, caplog):
    monkeypatch.setenv("PYOPENCL_CTX", "no such driver")
    assert opencl.open_device("auto") is None
    assert opencl.open_device("auto") is None
    assert len(caplog.messages) == 1
    assert "NumPy" in caplog.text
    with pytest.raises(BackendError, match="PYOPENCL_CTX='no such driver'"):
        opencl.open_device("opencl")


def test_numpy_does_not_load_pyopencl(run_python):
    run_python("""
        import sys, srlab.opencl
        srlab.opencl.open_device("numpy")
        assert "pyopencl" not in sys.modules
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_falls_back_and_does_not_hang(device, run_python):
    done = run_python("""
        import multiprocessing, srlab.opencl
        def uses_numpy():
            return srlab.opencl.open_device("auto") is None
        assert not uses_numpy()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(uses_numpy).get(60)
    """)
    assert "spawn" in done.stderr
