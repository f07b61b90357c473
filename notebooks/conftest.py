"""Under nbval, skips the kernel lesson where no OpenCL device works. In CI it must run."""

import os

import pytest

from srlab import opencl


def pytest_runtest_setup(item: pytest.Item) -> None:
    if (
        "opencl" in item.path.name
        and os.environ.get("CI", "").lower() != "true"
        and not opencl.open_device("auto")
    ):
        pytest.skip("needs an OpenCL device")
