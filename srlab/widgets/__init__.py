"""Widgets for notebooks and the dashboard: a viewer, labelled controls, and the three pages."""

from typing import Any

import lazy_loader

from ..errors import install_command

# The public names are listed in __init__.pyi, and each is imported on first use.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    try:
        return _load(name)
    except ModuleNotFoundError as error:
        error.add_note(f"The widgets need an extra: {install_command('notebooks')}")
        raise
