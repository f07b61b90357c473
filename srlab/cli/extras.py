"""The check that `srlab app` and `srlab lab` make before they start a server."""

import sys
from importlib.util import find_spec

from ..errors import SrlabError


def require_notebooks_extra(command: str) -> None:
    """Refuse `command`, with the way to install what it lacks."""
    for module in ("anywidget", "ipykernel", "jupyterlab", "voila"):
        if find_spec(module) is None:
            raise SrlabError(
                f"srlab {command} needs the package {module}; "
                f'install it with: {sys.executable} -m pip install "srlab[notebooks]"'
            )
