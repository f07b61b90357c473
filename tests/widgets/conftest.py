"""A real browser, and the servers that srlab's own commands start on loopback."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys

import pytest


@pytest.fixture(scope="package")
def browser(needs):
    chromium = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server():
    """``with server("app", folder) as process`` runs it in `folder`, with its files in folder/tmp."""

    @contextlib.contextmanager
    def running(command, folder, stop=signal.SIGTERM, **environment):
        (folder / "tmp").mkdir()
        own = {name: str(folder / name.lower()) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
        with subprocess.Popen(
            [sys.executable, "-m", "srlab.cli", *command.split(), "--port", "0"],
            cwd=folder,
            env=os.environ | own | {"TMPDIR": str(folder / "tmp")} | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.send_signal(stop)
                process.wait(60)

    return running
