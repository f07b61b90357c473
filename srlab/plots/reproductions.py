"""The figures of the two papers, drawn from srlab's measurements. Published values are marked as such."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from ..experiments import published
from ..imaging.metrics import psnr
from .comparisons import BESIDE, METRIC_LABELS, crop_window, draw_quality_against_time, method_style
from .style import FILTER_MAP, GREY, PAGE_WIDTH, Figure, gallery, new_figure, panels, plain, show_image

if TYPE_CHECKING:
    import pandas as pd

    from ..experiments.multiframe_paper import MultiframeExperiment
    from ..experiments.upscaler_paper import FilterExperiment, UpscalerTable

_ROLLOFF = "Roll-off β / (s − 1)"
_PUBLISHED: dict[str, Any] = {"color": "black", "marker": "o", "markerfacecolor": "none"}
_BASELINE_DASHES = {"bilinear": "--", "zero-order hold": ":"}
_PUBLISHED_MEAN = "published mean, on the authors' machine"
_OFFSETS = ((0, -13), (0, -13), (0, 7), (0, -13))  # of the published methods' names, in points


def experiment_pictures(experiment: "MultiframeExperiment") -> Figure:
    """Figure 2 or 4 of the multi-frame paper, after the original of its Figure 1.

    Examples
    --------
    >>> from srlab.experiments import multiframe_experiment
    >>> experiment = multiframe_experiment("II", size=32, subsets=1, counts=[1, 16], phis=[0.2, 0.25])
    >>> experiment_pictures(experiment).axes[0].get_title()
    'original'
    >>> [len(draw(experiment).axes) for draw in (psnr_against_frames, noise_estimates, phi_effect)]
    [1, 2, 1]
    """
    printed, images = published.PSNR[experiment.name], {"original": experiment.truth}
    for title, picture in experiment.pictures.items():
        beside = f" (publ. {printed[title]:.2f})" if title in printed else ""
        images[f"{title}\n{psnr(picture, experiment.truth):.2f} dB{beside}"] = picture
    figure = gallery(images, value_range=(0, 1))
    figure.set_figheight(figure.get_figheight() + 0.45)
    figure.supxlabel("publ.: as published, for the paper's own image", fontsize=8)
    figure.suptitle(_title(experiment, experiment.snr_db), fontsize=9)
    return figure


def psnr_against_frames(experiment: "MultiframeExperiment") -> Figure:
    """Figure 3 or 5: the mean PSNR over the random subsets, in a band from the worst to the best.

    See `experiment_pictures` for an example.
    """
    figure, axes = new_figure(size=(PAGE_WIDTH, 3.4))
    for index, (snr_db, rows) in enumerate(reversed(list(experiment.curves.groupby("snr_db")))):
        _draw_spread(axes, rows, "q", "psnr", index, f"MAP, SNR {snr_db:g} dB")
        for title, dashes in _BASELINE_DASHES.items():
            axes.axhline(
                rows[title].mean(), color=method_style(index)["color"], linestyle=dashes, linewidth=1
            )
    for title, dashes in _BASELINE_DASHES.items():
        axes.plot([], color=GREY, linestyle=dashes, linewidth=1, label=title)
    printed = {q: published.PSNR[experiment.name].get(f"MAP, q = {q}") for q in range(1, 17)}
    if points := [(q, value) for q, value in printed.items() if value]:
        label = f"published, SNR {experiment.snr_db:g} dB,\non the paper's own image"
        axes.plot(*np.transpose(points), "k*", markerfacecolor="none", markersize=10, label=label)
    axes.set(xlabel="Number of frames q", ylabel="PSNR (dB)", xticks=range(1, 17))
    return _finished(figure, axes, _title(experiment))


def noise_estimates(experiment: "MultiframeExperiment") -> Figure:
    """True against estimated noise: sensor by sensor as in Tables 1 to 4, and their ratio against q.

    See `experiment_pictures` for an example.
    """
    figure, (left, right) = new_figure(1, 2, size=(PAGE_WIDTH, 3.3), sharey=True)
    noise = experiment.noise
    place = noise["q"].rank(method="dense") - 1
    for offset, source, style in ((-0.12, "measured", method_style(4)), (0.12, "published", _PUBLISHED)):
        ratio = noise[f"{source}_estimate"] / noise[f"{source}_true"]
        left.plot(place + offset, ratio, linestyle="", markersize=5, label=source, **style)
    left.set_xticks(place.unique(), noise["q"].unique())
    left.set(yscale="log", ylabel="Estimated / true noise variance")
    left.set_title(f"Each sensor, SNR {experiment.snr_db:g} dB", fontsize=9)
    for index, (snr_db, rows) in enumerate(reversed(list(experiment.curves.groupby("snr_db")))):
        _draw_spread(right, rows, "q", "noise_ratio", index, f"SNR {snr_db:g} dB")
    right.set_xticks([1, 4, 8, 12, 16])
    right.set_title("Median sensor of random subsets", fontsize=9)
    for axes in (left, right):
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set_xlabel("Number of frames q")
        axes.legend(frameon=False, fontsize=9)
    figure.suptitle(_title(experiment), fontsize=9)
    return figure


def phi_effect(experiment: "MultiframeExperiment") -> Figure:
    """PSNR against the prior's φ, with α and β estimated anew. See `experiment_pictures` for an example."""
    figure, axes = new_figure(size=(PAGE_WIDTH, 3.4))
    values = experiment.phi_effect["phi"]
    table = experiment.phi_effect.assign(place=values.rank(method="dense"))
    for index, (count, rows) in enumerate(reversed(list(table.groupby("q")))):
        _draw_spread(axes, rows, "place", "psnr", index, f"q = {count}")
    axes.set_xticks(table["place"].unique(), [f"{phi:g}" for phi in values.unique()])
    axes.set(xlabel="φ (unevenly spaced)", ylabel="PSNR (dB)")
    return _finished(figure, axes, _title(experiment, experiment.snr_db))


def filter_pictures(experiment: "FilterExperiment", *, size: int = 72) -> Figure:
    """Figure 1 of the upscaler paper: the most detailed `size` x `size` pixels under each filter.

    Examples
    --------
    >>> from srlab.experiments import filter_experiment
    >>> experiment = filter_experiment(crop=32, low_band_weights=[0, 1])
    >>> [len(draw(experiment).axes) for draw in (filter_pictures, filter_map, filter_histograms)]
    [4, 3, 2]
    """
    window = crop_window(experiment.truth, size)
    images = {f"{plain(experiment.image)}\ntruth (paper x2)": experiment.truth[window]}
    for title, picture in experiment.pictures.items():
        images[f"{title}\n{psnr(picture, experiment.truth):.2f} dB"] = picture[window]
    return gallery(images, value_range=(0, 1))


def filter_map(experiment: "FilterExperiment") -> Figure:
    """Figure 2: the result, and the filter chosen at each pixel. See `filter_pictures` for an example."""
    result = experiment.adaptive
    figure, (left, right) = panels(2, 0.88 * result.image.shape[0] / result.image.shape[1])
    show_image(left, result.image, f"{plain(experiment.image)}, enlarged twice", value_range=(0, 1))
    count = len(result.rolloffs)
    artist = show_image(right, result.selection.astype(float), "Filter chosen in the last step")
    artist.set(cmap=ListedColormap(_filter_colours(count)), clim=(-0.5, count - 0.5), interpolation="nearest")
    bar = figure.colorbar(artist, ax=right, label=_ROLLOFF, shrink=0.9)
    bar.set_ticks(range(count), labels=[f"{rolloff:g}" for rolloff in result.rolloffs], fontsize=9)
    return figure


def filter_histograms(experiment: "FilterExperiment") -> Figure:
    """Figure 3: how often each filter is chosen, for each α. See `filter_pictures` for an example."""
    groups = experiment.shares.groupby("low_band_weight")
    figure, _ = new_figure(1, len(groups), size=(PAGE_WIDTH, 2.5), sharey=True)
    for axes, (weight, rows) in zip(figure.axes, groups, strict=True):
        labels = [str(Fraction(rolloff)) for rolloff in rows["rolloff"]]
        axes.bar(
            labels, 100 * rows["share"], color=_filter_colours(len(rows)), edgecolor="black", linewidth=0.4
        )
        axes.set_title(f"α = {weight:g}\n{rows['psnr'].iloc[0]:.2f} dB", fontsize=9)
        axes.tick_params(labelsize=8)
        axes.grid(visible=False, axis="x")
    figure.axes[0].set_ylabel("Share of pixels (%)")
    figure.supxlabel(f"{_ROLLOFF} chosen on {plain(experiment.image)} (paper x2)", fontsize=10)
    return figure


def measured_and_published(tables: Sequence["UpscalerTable"]) -> Figure:
    """Figure 4: PSNR and SSIM against time for each table, with the paper's means as hollow marks.

    Examples
    --------
    >>> from srlab.experiments import upscaler_table
    >>> len(measured_and_published([upscaler_table(["text"], methods=[])]).axes)
    2
    """
    figure, grid = new_figure(2, len(tables), size=(PAGE_WIDTH, 5.6), squeeze=False, sharex=True)
    for column, table in zip(grid.T, tables, strict=True):
        for place, (axes, metric) in enumerate(zip(column, METRIC_LABELS, strict=True), start=1):
            draw_quality_against_time(axes, table.rows, metric)
            for (name, printed), offset in zip(
                published.UPSCALER[table.dataset].items(), _OFFSETS, strict=True
            ):
                point = printed[0], printed[place]
                axes.plot(*point, markersize=7, linestyle="", label=_PUBLISHED_MEAN, **_PUBLISHED)
                axes.annotate(name, point, offset, textcoords="offset points", ha="center", fontsize=8)
            axes.margins(x=0.08)
        column[0].set_xlabel("")
        measured = f"{table.rows['image'].nunique()} images measured ({table.rows['protocol'].iloc[0]})"
        column[0].set_title(f"{measured}\nbeside the published means for {table.dataset}", fontsize=9)
    entries = {line.get_label(): line for line in grid[0, 0].lines}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def _title(experiment: "MultiframeExperiment", snr_db: float | None = None) -> str:
    noise = "" if snr_db is None else f", SNR {snr_db:g} dB"
    return f"Experiment {experiment.name}, {plain(experiment.image)}{noise} ({experiment.protocol})"


def _draw_spread(axes: Axes, rows: "pd.DataFrame", x: str, y: str, index: int, label: str) -> None:
    spread, style = rows.groupby(x)[y].agg(["mean", "min", "max"]), method_style(index)
    axes.fill_between(
        spread.index, spread["min"], spread["max"], color=style["color"], alpha=0.18, linewidth=0
    )
    axes.plot(spread["mean"], markersize=4, linewidth=1.3, label=label, **style)


def _finished(figure: Figure, axes: Axes, title: str) -> Figure:
    axes.legend(**BESIDE)
    figure.suptitle(title, fontsize=9)
    return figure


def _filter_colours(count: int) -> np.ndarray:
    return matplotlib.colormaps[FILTER_MAP](np.linspace(0, 1, count))
