"""Means and paired differences, with confidence intervals."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ..errors import InputError
from ..imaging.parameters import choice, number
from .provenance import distinct

_NEEDED = ("method", "image", "seed", "psnr", "ssim", "seconds", "told", "error", "device", "versions")


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float, float]:
    """The mean of independent values and the ends of Student's interval. One value has no interval.

    Examples
    --------
    >>> np.round(mean_interval([1.0, 2.0, 3.0]), 3)
    array([ 2.   , -0.484,  4.484])
    """
    series = pd.Series(np.asarray(values, float))
    if len(series) < 2 or not np.isfinite(series).all():
        return float(series.mean(skipna=False)), math.nan, math.nan
    margin = special.stdtrit(len(series) - 1, (1 + confidence) / 2) * series.sem()
    return float(series.mean()), float(series.mean() - margin), float(series.mean() + margin)


def summarise(
    table: pd.DataFrame,
    baseline: str | None = None,
    *,
    metric: str = "psnr",
    over: str = "image",
    by: Sequence[str] = ("protocol",),
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Average a comparison, and give each method's paired difference from a baseline.

    Every mean is over the same cases: one on which a method failed is left out for all methods,
    unless that method failed everywhere. Seeds are averaged within an image before the interval
    is taken, since repeats on one image are not independent evidence about other images.

    Parameters
    ----------
    table : pandas.DataFrame
        From `compare`.
    baseline : str, optional
        By default bicubic, or the first method where bicubic was not run.
    metric : {"psnr", "ssim", "seconds"}
        What the difference is taken of.
    over : {"image", "seed"}
        The independent unit. With "seed" the interval speaks of these images only.
    by : sequence of column names
        Rows that differ in these are never averaged together.
    confidence : float

    Returns
    -------
    pandas.DataFrame
        One row per protocol and method, with the columns `images` (or `seeds`), `failed`, `psnr`,
        `ssim`, `seconds`, `psnr_gain`, `gain_low`, `gain_high`, `baseline`, `confidence`,
        `device` and `versions`.

    Examples
    --------
    >>> from srlab.experiments import compare
    >>> table = compare(["camera", "text"], ["bilinear", "bicubic"])
    >>> summarise(table)[["method", "psnr_gain"]].round(1)
         method  psnr_gain
    0  bilinear       -1.2
    1   bicubic        0.0
    """
    if missing := [name for name in (*_NEEDED, *by) if name not in table]:
        raise InputError(f"table must be one that `compare` made, but has no column {missing[0]!r}.")
    methods = list(dict.fromkeys(table["method"]))
    baseline = choice(baseline or ("bicubic" if "bicubic" in methods else methods[0]), "baseline", methods)
    choice(metric, "metric", ("psnr", "ssim", "seconds"))
    choice(over, "over", ("image", "seed"))
    number(confidence, "confidence", 0, 1, above=True)
    if table.duplicated([*by, "image", "seed", "method"]).any():
        raise InputError(f"table has a case twice; name the columns that tell them apart in by={list(by)}.")

    rows = []
    for setting, group in table.groupby(list(by), sort=False, dropna=False):
        worked = group[group["error"] == ""]
        shared = worked[
            worked.groupby(["image", "seed"])["method"].transform("size") == worked["method"].nunique()
        ]
        scores = {
            method: shared[shared["method"] == method].groupby(over)[["psnr", "ssim", "seconds"]].mean()
            for method in methods
        }
        for method, cases in group.groupby("method", sort=False):
            gain, low, high = mean_interval(scores[method][metric] - scores[baseline][metric], confidence)
            rows.append(
                dict(zip(by, setting, strict=True))
                | {"method": method, "told": cases["told"].max(), f"{over}s": len(scores[method])}
                | {"failed": int((cases["error"] != "").sum()), **scores[method].mean()}
                | {f"{metric}_gain": gain, "gain_low": low, "gain_high": high}
                | {"baseline": baseline, "confidence": confidence}
                | {name: distinct(cases[name]) for name in ("device", "versions")}
            )
    return pd.DataFrame(rows)
