"""Folders that an experiment writes: for its results, and of inputs for a method that runs elsewhere."""

from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import atomic_path, check_destination, write_image
from ..imaging.parameters import repeated_among
from .datasets import Images, load, named_images
from .protocols import Protocol, as_protocol


def write_inputs(
    folder: str | PathLike[str],
    images: Images,
    protocol: str | Protocol = "paper",
    *,
    overwrite: bool = False,
) -> list[Path]:
    """Save the degraded images of seed 0, for a method that runs elsewhere and hands back a folder.

    A single image becomes NAME.png. A burst becomes NAME.npz, with `frames`, `shifts` and `noise_variance`.

    Examples
    --------
    >>> [path.name for path in write_inputs(getfixture("tmp_path"), ["camera"], "benchmark")]
    ['camera.png']
    """
    setting, named = as_protocol(protocol), named_images(images)
    paths = [Path(folder, Path(name).stem + (".npz" if setting.makes_frames else ".png")) for name in named]
    if repeated := repeated_among(paths):
        raise InputError(f"Two images would both be saved as {repeated[0]}; rename one.")
    make_folder(folder)
    for path in paths:
        check_destination(
            path, overwrite=overwrite, inputs=[x for x in named.values() if isinstance(x, Path)]
        )
    for path, source in zip(paths, named.values(), strict=True):
        trial = setting.degrade(load(source))
        if trial.sensor is None:
            write_image(path, np.rint(trial.data * 255).astype(np.uint8), overwrite=overwrite)
            continue
        with atomic_path(path, overwrite=overwrite) as temporary, temporary.open("wb") as file:
            np.savez(
                file,
                frames=trial.data,
                shifts=trial.sensor.shifts,
                noise_variance=np.array(trial.noise_variance),
            )
    return paths


def make_folder(folder: str | PathLike[str]) -> None:
    """Create a folder for results, or say why that cannot be done."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}.") from None
