"""One patch of an enlargement, and the example that the search found for it."""

from matplotlib.patches import Rectangle

from ..singleimage import Bands, Matches
from .style import BLUE, ORANGE, PAGE_WIDTH, SIGNED_MAP, Figure, new_figure, show_image

_CONTEXT = 10  # pixels shown on each side of a patch


def patch_match(bands: Bands, matches: Matches, row: int, col: int, *, window: int = 15) -> Figure:
    """Close-ups of the 3 x 3 patch at (`row`, `col`) of x_l, its match in y_l, and the example in y_h.

    Examples
    --------
    >>> from srlab import samples, singleimage
    >>> bands = singleimage.split_bands(samples.chart(32), 1.5, 0.5)
    >>> len(patch_match(bands, singleimage.match_patches(bands.enlarged, bands.low), 20, 30).axes)
    3
    """
    match = matches.rows[row, col], matches.cols[row, col]
    centre = [
        int((i + 0.5) * m / n)
        for i, m, n in zip((row, col), bands.low.shape, bands.enlarged.shape, strict=True)
    ]
    peak = float(abs(bands.high).max()) or 1.0
    figure, (left, middle, right) = new_figure(1, 3, size=(PAGE_WIDTH, 2.6))
    show_image(left, bands.enlarged, f"a patch of $x_l$, at ({row}, {col})")
    show_image(middle, bands.low, f"its match in $y_l$, at distance {matches.cost[row, col]:.3f}")
    show_image(
        right, bands.high, "the detail in $y_h$ to borrow", value_range=(-peak, peak), colour_map=SIGNED_MAP
    )
    for axes, patch, view in (
        (left, (row, col), (row, col)),
        (middle, match, centre),
        (right, match, centre),
    ):
        axes.add_patch(Rectangle((patch[1] - 1.5, patch[0] - 1.5), 3, 3, fill=False, color=ORANGE, lw=2))
        axes.set(xlim=(view[1] - _CONTEXT, view[1] + _CONTEXT), ylim=(view[0] + _CONTEXT, view[0] - _CONTEXT))
    corner = centre[1] - window / 2, centre[0] - window / 2
    middle.add_patch(Rectangle(corner, window, window, fill=False, color=BLUE, lw=1.5, linestyle="--"))
    return figure
