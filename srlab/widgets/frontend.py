"""The files that the widgets send to the browser."""

from importlib.resources import files

import anywidget


def static(name: str) -> str:
    """The text of a file in static/."""
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


class Stylesheet(anywidget.AnyWidget):
    """Styles the box that holds it, and gives that box's sliders their names for screen readers."""

    _esm = static("stylesheet.js")
    _css = static("style.css")
