"""A few controls above a figure or a viewer, for lessons."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets

from ..progress import Report
from .controls import Control
from .panel import Panel
from .viewer import Viewer

_FIGURE_DPI = 110


class Explorer(Panel):
    """Calls `draw` with the controls' values whenever one changes, and shows what it returns.

    Parameters
    ----------
    draw : function
        Takes one keyword for each control, and runs in a background thread. It returns a Matplotlib
        `Figure`, a dict of pictures for a `Viewer`, a line of text, or a tuple of any of these.
    viewer : Viewer, optional
        To choose its options or receive its clicks. A picture named "Truth" offers the view of errors.
    **controls : Control

    Attributes
    ----------
    result
        What `draw` returned last.

    Examples
    --------
    >>> from srlab.widgets import Slider
    >>> def draw(level):
    ...     return {"Flat": [[level]]}, f"Level {level}"
    >>> Explorer(draw, level=Slider("Level", 0.5, 0.0, 1.0)).set(level=0.25).status
    'Level 0.25'
    """

    def __init__(
        self, draw: Callable[..., Any], *, viewer: Viewer | None = None, **controls: Control
    ) -> None:
        super().__init__(controls, viewer or Viewer())
        self._draw = draw
        self.result: Any = None
        self.figure = ipywidgets.Image(format="png").add_class("srlab-figure")
        self.figure.layout.display = self.viewer.layout.display = "none"
        row = ipywidgets.Box(list(controls.values())).add_class("srlab-control-row")
        self.children = (self._support, row, self._status_line, self.viewer, self.figure)
        self.add_class("srlab-explorer")
        self.refresh()
        self.wait()

    def compute(self, report: Report, **values: Any) -> None:
        result, self.status = self._draw(**values), ""
        for part in result if isinstance(result, tuple) else (result,):
            if isinstance(part, str):
                self.status = part
            elif isinstance(part, Mapping):
                truth = part.get("Truth")
                self.viewer.show(part, truth=getattr(truth, "image", truth))
                self.viewer.layout.display = None
            elif part is not None:
                self.figure.value, self.figure.layout.display = _png(part), None
        self.result = result


def _png(figure: Any) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=_FIGURE_DPI, pil_kwargs={"compress_level": 1})
    if figure.canvas.manager:  # made by pyplot, which would show it again below the next cell
        from matplotlib import pyplot

        pyplot.close(figure)
    return stream.getvalue()
