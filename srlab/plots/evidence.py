"""The evidence as a landscape, with the paths that EM takes across it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .style import BLACK, GREY, MARKERS, Figure, new_figure

_DEPTHS = (0, 30, 100, 300, 1_000, 3_000, 10_000)


def evidence_surface(
    prior_precisions: ArrayLike,
    noise_variances: ArrayLike,
    log_evidence: ArrayLike,
    paths: Mapping[str, ArrayLike],
    true_variance: float,
) -> Figure:
    """Contours of the log evidence below its peak.

    Parameters
    ----------
    prior_precisions, noise_variances : the grid's two axes
    log_evidence : array with one row for each noise variance
    paths : mapping from a label to a list of (prior precision, noise variance)
    true_variance : float
        Drawn as a line.

    Examples
    --------
    >>> figure = evidence_surface([1, 10], [0.1, 1], [[-5, 0], [-50, -9]], {"EM": [(1, 1), (10, 0.1)]}, 0.1)
    >>> figure.axes[0].get_xscale()
    'log'
    """
    from matplotlib import colormaps

    figure, axes = new_figure(size=(6.4, 4.2))
    depth = np.max(log_evidence) - np.asarray(log_evidence)
    shades = colormaps["Greys"](np.linspace(0, 0.55, len(_DEPTHS)))
    bands = axes.contourf(prior_precisions, noise_variances, depth, _DEPTHS, colors=shades, extend="max")
    axes.contour(bands, colors=GREY, linewidths=0.4)
    axes.axhline(true_variance, color=BLACK, linestyle=":", linewidth=1, label="true noise variance")
    for marker, (label, path) in zip(MARKERS, paths.items(), strict=False):
        axes.plot(*np.transpose(path), marker=marker, markersize=4, linewidth=1.2, label=label)
    axes.set(xscale="log", yscale="log", xlabel="α, prior precision", ylabel="1/β, noise variance")
    figure.colorbar(bands, label="log evidence below the peak", ticks=_DEPTHS)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure
