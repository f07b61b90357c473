"""The check that `srlab app` and `srlab lab` make before they start a server."""

from importlib.util import find_spec

from ..errors import SrlabError, install_command


def require_notebooks_extra(command: str) -> None:
    """Refuse `command`, with the way to install what it lacks."""
    for module in ("anywidget", "ipykernel", "jupyterlab", "voila"):
        if find_spec(module) is None:
            raise SrlabError(
                f"srlab {command} needs the package {module}; install it with: {install_command('notebooks')}"
            )
