"""One run on the user's files, and the Python and the command that repeat it."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """`frames` is None for a photograph. `region` is (top, left, rows, cols), and `options` are keywords."""

    names: tuple[str, ...]
    scale: float
    options: dict[str, Any]
    frames: range | None = None
    region: tuple[int, ...] | None = None

    @property
    def slices(self) -> tuple[slice, slice] | None:
        if self.region is None:
            return None
        top, left, rows, cols = self.region
        return slice(top, top + rows), slice(left, left + cols)

    def output(self, suffix: str, part: str = "") -> str:
        """A name for the result, or for another `part` of it."""
        return f"{Path(self.names[0]).stem[:60]}-x{self.scale:g}{part and '-'}{part}{suffix}"

    def python(self, transparent: bool = False) -> str:
        """Code to run in the folder that holds the files."""
        paths = [_local(name) for name in self.names]
        source = repr(paths[0] if len(paths) == 1 else paths)
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        crop = self._spans(", ")
        if self.frames is None:
            image = f"srlab.read_image({source})" + (crop and f"[{crop}]")
            return f"result = srlab.upscale({image}, {self.scale:g}{options})"
        reading = f"{source}, frames={self.frames!r}"
        if self.slices:
            reading += ", region=(slice({0.start}, {0.stop}), slice({1.start}, {1.stop}))".format(
                *self.slices
            )
        if transparent:
            return (
                f"from srlab.files import open_frames\nburst = open_frames({reading})\n"
                f"result = srlab.reconstruct(burst.colour, {self.scale:g}, masks=burst.masks{options})"
            )
        return f"result = srlab.reconstruct(srlab.read_frames({reading}), {self.scale:g}{options})"

    def command(self, suffix: str) -> str:
        """A command for a POSIX shell in the folder that holds the files."""
        flags = {"scale": f"{self.scale:g}", **self.options}
        if self.frames is not None:
            flags["frames"] = f"{self.frames.start}:{self.frames.stop}"
        if self.region:
            flags["region"] = self._spans(",")
        words = ["srlab", "upscale" if self.frames is None else "reconstruct"]
        words += [*map(_local, self.names), "-o", _local(self.output(suffix))]
        return shlex.join(
            words + [word for name, value in flags.items() for word in (f"--{name}", str(value))]
        )

    def _spans(self, separator: str) -> str:
        return separator.join(f"{span.start}:{span.stop}" for span in self.slices or ())


def _local(name: str) -> str:
    """So that a name is taken for neither an option nor a home folder."""
    return f"./{name}" if name.startswith(("-", "~")) else name
