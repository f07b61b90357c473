"""A digest of settings and code that is the same in every process, and changes when they do."""

import contextlib
import copyreg
import dis
import functools
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).resolve().parent.parent
_INSTALLED = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(_PACKAGE),
)
_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__"}


def fingerprint(value: object) -> str:
    """Digest a value by its contents.

    A `Path` to a file counts by the file's bytes. The user's own function counts by its code and by
    the globals that it names, and so on down. Installed code counts by its name and time of installation.

    Examples
    --------
    >>> fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 1) != fingerprint(lambda x: x + 2)
    True
    """
    return _Walk().digest(value)


@functools.cache
def source_fingerprint() -> str:
    """A digest of srlab's code, which can change in a checkout while its version stays."""
    return fingerprint(sorted(path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".cl")))


class _Walk:
    def __init__(self) -> None:
        # Holding each value keeps its id from being reused.
        self._seen: dict[int, tuple[object, str]] = {}

    def digest(self, value: object) -> str:
        if value is None or isinstance(value, str | int | float | complex):
            return hashlib.sha256(ascii(value).encode()).hexdigest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            whole = hashlib.sha256(type(value).__qualname__.encode())
            for part in [value] if isinstance(value, bytes) else self._parts(value):
                whole.update(part if isinstance(part, bytes) else self.digest(part).encode())
            self._seen[id(value)] = value, whole.hexdigest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[object]:
        if type(value) is np.ndarray and not value.dtype.hasobject:
            yield from (str(value.dtype), value.shape, value.tobytes())
        elif isinstance(value, Path):
            yield file_digest(value) if value.is_file() else str(value)
        elif isinstance(value, list | tuple):
            yield from value
        elif isinstance(value, Mapping):
            yield from value.items()
        elif isinstance(value, set | frozenset):
            yield from sorted(map(fingerprint, value))
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, ModuleType):
            yield _installed_as(value.__name__) or {k: v for k, v in vars(value).items() if k[:2] != "__"}
        elif isinstance(value, type):
            members = {name: member for name, member in vars(value).items() if name not in _CLASS_BOOKKEEPING}
            yield from (value.__qualname__, _installed_as(value.__module__) or (value.__bases__, members))
        elif isinstance(value, FunctionType):
            yield from _function_parts(value)
        elif isinstance(value, BuiltinFunctionType):
            yield from (value.__qualname__, value.__self__)
        elif isinstance(value, property):
            yield value.fget
        elif hasattr(type(value), "__wrapped__") or "__wrapped__" in getattr(value, "__dict__", ()):
            yield value.__wrapped__  # a static, cached or compiled function
        else:
            yield from (type(value), *_state(value))


def _function_parts(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # a variable that is not assigned yet
            yield cell.cell_contents
    yield function.__code__
    if installed := _installed_as(function.__globals__.get("__name__", "")):
        yield installed
        return
    yield from (function.__defaults__, function.__kwdefaults__)
    for step in _instructions(function.__code__):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield function.__globals__.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            yield _imported_source(step.argval or function.__globals__.get("__package__") or "")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imported_source(name: str) -> object:
    """The files behind an import inside a function, which may not have run yet."""
    spec = importlib.util.find_spec(name.partition(".")[0]) if name else None
    if spec is None or not spec.has_location or spec.origin is None:
        return name
    origin = Path(spec.origin)
    if spec.submodule_search_locations and not _is_installed(spec.origin):
        return sorted(origin.parent.rglob("*.py"))
    return origin


def _installed_as(module_name: str) -> str | None:
    """Which installation of Python's own modules, a package or srlab this is. None for the user's code."""
    file = getattr(sys.modules.get(module_name), "__file__", None)
    if file is None:
        return (
            module_name if module_name.partition(".")[0] in sys.stdlib_module_names - {"__main__"} else None
        )
    if module_name == "__main__" or not _is_installed(file):
        return None
    # Installing again sets the file's time, even where the version stays.
    return f"{module_name} {Path(file).stat().st_mtime_ns}"


@functools.cache
def _is_installed(file: str) -> bool:
    path = Path(file).resolve()
    return path.is_file() and any(path.is_relative_to(Path(folder).resolve()) for folder in _INSTALLED)


def file_digest(path: Path) -> str:
    """The SHA-256 sum of a file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return str(path)  # the case that reads it will say what is wrong


def _state(value: Any) -> list[object]:
    """What pickle would save, or the attributes of an object that cannot be pickled."""
    try:
        reduced = copyreg.dispatch_table.get(type(value), lambda it: it.__reduce_ex__(4))(value)
    except Exception:
        return [getattr(value, "__dict__", None)]
    return (
        [reduced]
        if isinstance(reduced, str)
        else [list(x) if isinstance(x, Iterator) else x for x in reduced]
    )
