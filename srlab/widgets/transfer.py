"""Files and text between the browser and the kernel: upload, download and copy."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import anywidget
import traitlets

from ..errors import InputError
from ..progress import Report
from .frontend import static
from .worker import Worker

UPLOAD_LIMIT_MB = 500
_MOST_FILES = 5000
# Jupyter servers silently drop a connection that sends more than 10 MiB in one message.
_PIECE_BYTES = 4 * 2**20
_PREFIX = "srlab-upload-"


class PrivateFolder:
    """A temporary folder that is removed with this object, or when Python exits."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def without_private_folders(text: str) -> str:
    """`text` with uploaded files called by the names that their owner knows."""
    return re.sub(re.escape(os.path.join(tempfile.gettempdir(), _PREFIX)) + r"\w+[/\\]?", "", text)


class Upload(anywidget.AnyWidget):
    """A drop zone. The kernel asks for one piece at a time, and writes it into a `PrivateFolder`."""

    _esm = static("upload.js")
    note = traitlets.Unicode(
        f"Several frames, a stack, a video or one photograph, up to {UPLOAD_LIMIT_MB} MB."
    ).tag(sync=True)

    def __init__(
        self, on_done: Callable[[list[Path], PrivateFolder], None], on_error: Callable[[Exception], None]
    ) -> None:
        super().__init__()
        self._on_done, self._on_error = on_done, on_error
        self._upload: object = None
        self._folder: PrivateFolder | None = None
        self._sizes: dict[Path, int] = {}
        self._pieces: list[tuple[int, Path, int, int]] = []
        self.on_msg(self._received)

    def _received(self, widget: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        try:
            if "files" in message:
                self._upload = message["upload"]
                self._begin(message["files"])
            elif message["upload"] != self._upload or not self._pieces:
                return  # of an upload that was replaced or refused
            else:
                self._store(buffers)
            self._ask()
        except Exception as error:
            self._folder, self._pieces = None, []
            self.send({"upload": self._upload})
            full = isinstance(error, OSError) and InputError(
                f"The upload cannot be stored: {error.strerror}."
            )
            self._on_error(full or error)

    def _begin(self, files: list[tuple[str, int]]) -> None:
        total = sum(abs(size) for _, size in files)
        if total > UPLOAD_LIMIT_MB * 1e6:
            what = f"{files[0][0]} is" if len(files) == 1 else f"These {len(files)} files are"
            raise InputError(
                f"{what} {-(-total // 10**6)} MB, and the limit is {UPLOAD_LIMIT_MB} MB; "
                "upload fewer frames, or use srlab on the command line."
            )
        if not 0 < len(files) <= _MOST_FILES:
            raise InputError(f"An upload must have from 1 to {_MOST_FILES} files, not {len(files)}.")
        self._folder, self._sizes = PrivateFolder(), {}
        for name, size in files:
            # Windows' rules are the stricter ones: both kinds of slash, and drives.
            if name in ("", "..") or "\0" in name or PureWindowsPath(f"_/{name}").parts != ("_", name):
                raise InputError(f"{name!r} cannot be the name of an uploaded file.")
            path = self._folder.path / name
            if path.parent != self._folder.path or path.exists():
                raise InputError(f"Two files are called {name}; rename one of them.")
            path.touch()
            self._sizes[path] = size
        self._pieces = [
            (index, path, start, min(size, start + _PIECE_BYTES))
            for index, (path, size) in enumerate(self._sizes.items())
            for start in range(0, size, _PIECE_BYTES)
        ][::-1]

    def _store(self, buffers: list[memoryview]) -> None:
        _, path, start, stop = self._pieces.pop()
        if [buffer.nbytes for buffer in buffers] != [stop - start]:
            raise InputError(
                f"The browser could not read {path.name}; if it is a folder, choose the files in it."
            )
        with path.open("ab") as file:
            file.write(buffers[0])

    def _ask(self) -> None:
        if self._pieces:
            index, _, start, stop = self._pieces[-1]
            self.send({"upload": self._upload, "file": index, "start": start, "stop": stop})
        elif self._folder:
            folder, self._folder = self._folder, None
            self.send({"upload": self._upload})
            self._on_done(list(self._sizes), folder)


class Offer(NamedTuple):
    """A download's button, its file name, and the function that writes it to a path."""

    label: str
    name: str
    write: Callable[[Path], None]


class Downloads(anywidget.AnyWidget):
    """A button for each file on offer. A file is written only when it is asked for."""

    _esm = static("downloads.js")
    offered: traitlets.List[list[str]] = traitlets.List().tag(sync=True)

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        super().__init__()
        self._on_error = on_error
        self._writers: dict[str, Callable[[Path], None]] = {}
        self._worker = Worker(self._finished)
        self.on_msg(
            lambda widget, message, buffers: self._worker.submit(
                lambda report: self._deliver(message, report)
            )
        )

    def offer(self, offers: Sequence[Offer]) -> None:
        """Replace the buttons."""
        self._writers = {offer.name: offer.write for offer in offers}
        self.offered = [[offer.label, offer.name] for offer in offers]

    def wait(self) -> None:
        """Block until the file that was asked for has been sent."""
        self._worker.wait()

    def _deliver(self, message: dict[str, str], report: Report) -> None:
        name = message["name"]
        if name not in self._writers:
            raise InputError(f"{name!r} is not on offer.")
        folder = PrivateFolder()
        self._writers[name](folder.path / name)
        with (folder.path / name).open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                self.send({}, [piece])
        self.send({"save": name})

    def _finished(self, error: Exception | None) -> None:
        if error:
            self.send({"failed": True})
            self._on_error(error)


class Snippets(anywidget.AnyWidget):
    """Pieces of code by their titles, each with a button that copies it."""

    _esm = static("snippets.js")
    texts = traitlets.Dict().tag(sync=True)
