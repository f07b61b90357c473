"""The files that the widgets send to the browser."""

from importlib.resources import files

import anywidget


def static(name: str) -> str:
    """The text of a file in static/."""
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


class PanelSupport(anywidget.AnyWidget):
    """Brings the style sheet to the panel that holds it, and says when the kernel is gone."""

    _esm = static("panel.js")
    _css = static("style.css")
