"""The images that an experiment runs on: files, arrays, the bundled samples, or Kodak on request."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from .. import samples
from ..errors import InputError
from ..files import list_images, read_image
from ..imaging.arrays import Array, as_image, checked_image
from ..imaging.parameters import repeated_among
from ..progress import Progress, reporting
from .fingerprints import file_digest

Source = str | PathLike[str] | ArrayLike
Images = str | PathLike[str] | Iterable[Source] | Mapping[str, Source]

KODAK_URL = "https://r0k.us/graphics/kodak/kodak/"
KODAK_REGISTRY = Path(__file__).with_name("kodak.sha256")


def named_images(images: Images) -> dict[str, Path | Array]:
    """Images by their names in the table. Files are read later, so a broken one fails only its own rows."""
    if isinstance(images, Mapping):
        named = [(str(name), _located(image)) for name, image in images.items()]
    else:
        if isinstance(images, str | PathLike):
            images = (
                [images] if images in samples.NAMES and not Path(images).is_dir() else list_images(images)
            )
        elif not isinstance(images, Iterable) or hasattr(images, "shape"):
            raise InputError(f"images must be a folder, a list or a dict, not one {type(images).__name__}.")
        named = [
            (Path(image).name if isinstance(image, str | PathLike) else f"image {index + 1}", _located(image))
            for index, image in enumerate(images)
        ]
    if not named:
        raise InputError("images is empty.")
    if repeated := repeated_among(name for name, _ in named):
        raise InputError(f"Two images are called {repeated[0]}; give a dict from name to image instead.")
    return dict(named)


def load(image: Path | Array) -> Array:
    """One of `named_images`, as floats."""
    return read_image(image) if isinstance(image, Path) else as_image(image)


def fetch_kodak(
    folder: str | PathLike[str] | None = None, *, url: str = KODAK_URL, progress: Progress = None
) -> list[Path]:
    """Download the 24 Kodak photographs (15 MB), unless they are there, and verify their SHA-256 sums.

    Parameters
    ----------
    folder : path, optional
        By default the user's cache folder. A file there that differs from Kodak's is refused, not replaced.
    url : str
        The folder on a server, for a mirror.
    progress : bool or callable, optional

    Examples
    --------
    >>> compare(fetch_kodak(), ["bicubic", "paper"])  # doctest: +SKIP
    """
    import pooch

    home = folder or pooch.os_cache("srlab") / "kodak"
    shelf = pooch.create(home, url.rstrip("/") + "/", allow_updates=not folder)
    shelf.load_registry(KODAK_REGISTRY)
    paths = []
    with reporting(progress) as report:
        for index, name in enumerate(shelf.registry):
            report(index / len(shelf.registry), f"Fetching {name}")
            try:
                paths.append(Path(shelf.fetch(name)))
            except ValueError:
                raise InputError(f"{name} in {home} or at {url} does not have Kodak's checksum.") from None
            except OSError as error:
                raise InputError(f"{name} could not be fetched from {url} into {home}: {error}.") from None
    return paths


def is_kodak(images: Iterable[Path | Array]) -> bool:
    """Whether these are exactly Kodak's 24 files, under any names."""
    sums = [file_digest(image) if isinstance(image, Path) else "" for image in images]
    return sorted(sums) == sorted(KODAK_REGISTRY.read_text().split()[1::2])


def _located(image: Source) -> Path | Array:
    if isinstance(image, str) and image in samples.NAMES:
        return samples.load(image)
    return Path(image) if isinstance(image, str | PathLike) else checked_image(image)
