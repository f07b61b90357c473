"""`srlab devices`: which OpenCL devices there are, which work, and which is used."""

import click

from ..errors import BackendError
from ..opencl import list_devices, open_device


@click.command("devices")
def command() -> None:
    """List the OpenCL devices, try each with a small kernel, and mark the one in use with *.

    To choose another, set the environment variable that is shown beside it.
    """
    for device in list_devices():
        click.echo(
            f"{'*' if device.chosen else ' '} {device.name}\n"
            f"    {device.kind}, {device.compute_units} compute units, {device.memory_bytes / 1e9:.1f} GB\n"
            f"    {device.driver}\n"
            f"    PYOPENCL_CTX={device.selector}\n"
            f"    {f'does not work: {device.problem}' if device.problem else 'works'}"
        )
    try:
        open_device("opencl")
    except BackendError as error:
        click.echo(f"{error}\nsrlab computes with NumPy instead, which gives the same pictures more slowly.")
    else:
        click.echo("srlab computes on the device marked with *.")
