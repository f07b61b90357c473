"""A method under test: a built-in, the user's function, or a folder of finished outputs.

A function is called as ``function(data, scale)``. It gets the protocol's image or frames, or the first
frame of a burst if its first parameter is called `image`. It may ask for more by naming a parameter:

- `shifts`, `noise_variance` or `sensor`, without a default: the truth about a burst
- `rng`: a generator seeded for this case
- `protocol`
"""

import copy
import importlib
import importlib.util
import inspect
import itertools
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, install_command
from ..files import list_images
from .baselines import FOR_BURSTS, FOR_IMAGES, PEERS
from .protocols import Protocol, Trial

_TRUTHS = ("shifts", "noise_variance", "sensor")


@dataclass(frozen=True)
class Method:
    """Make one with `method`. `source` is a built-in's name, a function, a folder, or its files by image."""

    name: str
    source: str | Callable[..., object] | Path | Mapping[str, list[Path]]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def settings(self) -> str:
        """The options as text, with the keywords of a `functools.partial`."""
        options = {**getattr(self.source, "keywords", {}), **self.options}
        return ", ".join(f"{name}={getattr(value, '__name__', value)}" for name, value in options.items())

    def told(self, protocol: Protocol) -> list[str]:
        """What the method asks to know of the truth. Refuses a method that cannot run under `protocol`."""
        if isinstance(self.source, Path | Mapping):
            return []
        signature = inspect.signature(self._function(protocol))
        asked = [
            name
            for name, parameter in signature.parameters.items()
            if name in _TRUTHS and parameter.default is parameter.empty and name not in self.options
        ]
        if not protocol.makes_frames and (asked or next(iter(signature.parameters), "") == "frames"):
            raise InputError(f"The method {self.name!r} needs a burst, but {protocol} gives one image.")
        supplied = [*asked, *({"rng", "protocol"} & signature.parameters.keys())]
        try:
            signature.bind(None, None, **dict.fromkeys(supplied) | dict(self.options))
        except TypeError as error:
            raise InputError(
                f"The method {self.name!r} cannot be called as f(data, scale): {error}."
            ) from None
        return asked

    def prepare(self, protocol: Protocol, trial: Trial, seed: int) -> Callable[[], object]:
        """The call to time. It has its own copies, so a method that writes to them spoils nothing."""
        function, data = self._function(protocol), trial.data
        parameters = inspect.signature(function).parameters
        if protocol.makes_frames and next(iter(parameters)) == "image":
            data = data[0]
        offered = {"rng": np.random.default_rng(seed), "protocol": protocol}
        extras: dict[str, Any] = {name: value for name, value in offered.items() if name in parameters}
        for name in self.told(protocol):
            owner = trial.sensor if name == "shifts" else trial
            extras[name] = copy.deepcopy(getattr(owner, name))
        return partial(function, data.copy(), protocol.scale, **extras | dict(self.options))

    def matched(self, images: Collection[str]) -> "Method":
        """A folder's files, each given to the image with the longest name that its own name starts with."""
        if not isinstance(self.source, Path):
            return self
        files: dict[str, list[Path]] = {image: [] for image in images}
        for path in list_images(self.source):
            owners = [image for image in images if _is_named_after(path, image)]
            if owners:
                files[max(owners, key=lambda image: (image == path.name, len(Path(image).stem)))].append(path)
        if not any(files.values()):
            raise InputError(
                f"No file in {self.source} is named after an image, such as {next(iter(images))}."
            )
        return replace(self, source=files)

    def _function(self, protocol: Protocol) -> Callable[..., object]:
        if callable(self.source):
            return self.source
        name, built_in = str(self.source), FOR_BURSTS if protocol.makes_frames else FOR_IMAGES
        if name not in built_in:
            raise InputError(f"The method {name!r} needs a burst, but {protocol} gives one image.")
        if name in PEERS and not importlib.util.find_spec(PEERS[name]):
            raise InputError(
                f"The method {name!r} needs the package {PEERS[name]}; "
                f"install it with: {install_command('peers')}"
            )
        return built_in[name]


MethodLike = Method | str | Path | Callable[..., object]


def method(source: MethodLike, name: str | None = None, **options: Any) -> Method:
    """A method with a name and fixed options.

    Parameters
    ----------
    source : str, function or path
        A built-in's name, a function, "module:function", "file.py:function", or a folder of outputs
        whose names start with those of the images.
    name : str, optional
        For the table. By default the source's own, followed by the options.
    **options
        Passed to the function on every call.

    Examples
    --------
    >>> method("back-projection", iterations=2).name
    'back-projection(iterations=2)'
    """
    if isinstance(source, Method):
        found = replace(source, options={**source.options, **options})
    elif callable(source):
        function = getattr(source, "func", source)
        found = Method(getattr(function, "__name__", type(function).__name__), source, options)
    elif isinstance(source, str) and source in FOR_BURSTS:
        found = Method(source, source, options)
    elif isinstance(source, str | Path) and source and Path(source).is_dir():
        found = Method(source if isinstance(source, str) else source.resolve().name, Path(source))
    elif isinstance(source, str) and ":" in source:
        found = Method(source, _imported(source), options)
    else:
        raise InputError(
            f"A method must be a function, module:function, a folder of outputs or one of "
            f"{', '.join(FOR_BURSTS)}, not {str(source)!r}."
        )
    if found.settings and not isinstance(source, Method):
        return replace(found, name=name or f"{found.name}({found.settings})")
    return replace(found, name=name or found.name)


def variants(source: MethodLike, **options: Iterable[Any]) -> list[Method]:
    """One method for every combination of the options' values.

    Examples
    --------
    >>> [each.name for each in variants("paper", window=[7, 15])]
    ['paper(window=7)', 'paper(window=15)']
    """
    combinations = itertools.product(*options.values())
    return [method(source, None, **dict(zip(options, values, strict=True))) for values in combinations]


def _is_named_after(output: Path, image: str) -> bool:
    """cat.png, cat_x2.png and catx2.png are named after cat.jpg, but cats.png and cat2.png are not."""
    return bool(re.fullmatch(re.escape(Path(image).stem) + r"([\W_].*|x\d.*)?", output.stem, re.DOTALL))


def _imported(source: str) -> Callable[..., object]:
    """As under `python -m`, modules in the working folder can be imported."""
    where, _, attribute = source.rpartition(":")
    file = Path(where).resolve() if where.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"The method {source!r} names a file that does not exist.")
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)  # it stays, so that worker processes can import the module too
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(file.stem if file else where)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The method {source!r} cannot be imported: {type(error).__name__}: {error}."
        ) from error
    if file and Path(getattr(module, "__file__", None) or "").resolve() != file:
        raise InputError(f"The name of {where} is taken by another module, {module}; rename the file.")
    if not callable(function := getattr(module, attribute, None)):
        raise InputError(f"The method {source!r} does not exist: {module} has no function {attribute!r}.")
    return function
