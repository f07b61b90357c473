"""What a raised-cosine filter looks like, what it passes, and what it does to an edge."""

from collections.abc import Sequence

import numpy as np

from ..singleimage import raised_cosine
from .style import GREY, PAGE_WIDTH, Figure, new_figure

_LINES = ("-", "--", "-.", ":")
_STEP = 1 / 16  # of a fine pixel


def filter_responses(rolloffs: Sequence[float], scale: float = 2, *, lobes: float = 16) -> Figure:
    """The impulse, frequency and step responses of the filter with each β, cut off after `lobes`.

    Examples
    --------
    >>> len(filter_responses([0, 1]).axes[0].lines)
    2
    """
    t = np.arange(-max(lobes, 5) * scale, max(lobes, 5) * scale, _STEP)
    frequency = np.linspace(0, 0.5, 200)
    figure, (impulse, response, edge) = new_figure(1, 3, size=(PAGE_WIDTH, 2.7))
    for index, rolloff in enumerate(rolloffs):
        taps, line = raised_cosine(t, scale, rolloff) * (abs(t) < lobes * scale), _LINES[index % len(_LINES)]
        impulse.plot(t, taps, line, label=f"β = {rolloff:g}")
        response.plot(frequency, np.cos(2 * np.pi * np.outer(frequency, t)) @ taps / taps.sum(), line)
        edge.plot(t, np.cumsum(taps) / taps.sum(), line)
    response.axvline(0.5 / scale, color=GREY, linewidth=1)
    reach = (-4.5 * scale, 4.5 * scale)
    impulse.set(xlim=reach, ylim=(-0.3, 1.15), xlabel="t (fine pixels)")
    response.set(ylim=(-0.3, 1.15), xlabel="cycles per fine pixel")
    edge.set(xlim=reach, ylim=(-0.3, 1.15), xlabel="t (fine pixels)")
    for axes, title in ((impulse, "The filter"), (response, "What it passes"), (edge, "An edge, filtered")):
        axes.set_title(title, fontsize=10)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure
