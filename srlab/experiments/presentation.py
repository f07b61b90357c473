"""A table as a reader sees it in any format: headings, rounded cells and notes."""

import re

import pandas as pd

from .provenance import distinct

TIMING_NOTE = "Times leave out compilation: each method first runs once, untimed, on an input of that size."

_HEADINGS = {
    "psnr": "PSNR (dB)",
    "db": "PSNR (dB)",
    "gain_db": "gain (dB)",
    "ssim": "SSIM",
    "seconds": "time (s)",
    "snr_db": "SNR (dB)",
    "noise_ratio": "estimated / true noise",
    "phi": "φ",
    "low_band_weight": "α",
}
_DIGITS = {"psnr": ".2f", "ssim": ".4f", "seconds": ".3g", "published_ssim": ".2f", "published_seconds": "g"}
_FOR_THE_NOTES = ("device", "versions")
_LEFT_OUT_WHEN_EMPTY = ("told", "settings", "error", "failed")


def presented(table: pd.DataFrame) -> tuple[list[tuple[list[str], bool]], list[str]]:
    """Each column as text under its heading, with whether it is numeric; and the notes."""
    table = table.copy()
    notes = [_join_interval(table)] if "gain_low" in table else []
    if {"seconds", "measured_seconds"} & set(table) and "method" in table:
        notes.append(TIMING_NOTE)
    for name in _FOR_THE_NOTES:
        if name in table and (found := distinct(table.pop(name))):
            notes.append(f"{name.capitalize()}: {found}.")
    columns = []
    for name, values in table.items():
        if name not in _LEFT_OUT_WHEN_EMPTY or values.any():
            source, _, quantity = str(name).partition("_")
            if source in ("measured", "published"):
                heading = f"{source} {_heading(quantity)}"
                digits = _DIGITS.get(name) or _DIGITS.get(quantity, ".2f")
            else:
                heading, digits = _heading(name), _DIGITS.get(name, ".4g")
            cells = [one_line(heading), *(_cell(value, digits) for value in values)]
            columns.append((cells, name == "gain" or pd.api.types.is_numeric_dtype(values)))
    return columns, [one_line(note) for note in notes]


def _join_interval(summary: pd.DataFrame) -> str:
    """Replace the gain's columns by one of text, and return the note that explains it."""
    gain = next(name for name in summary if name.endswith("_gain"))
    metric, place = gain.removesuffix("_gain"), summary.columns.get_loc(gain)
    mean, low, high = (
        summary.pop(name).map(lambda value: _cell(value, "+" + _DIGITS[metric]))
        for name in (gain, "gain_low", "gain_high")
    )
    baselines, confidence = summary.pop("baseline"), summary.pop("confidence").iloc[0]
    joined = mean + (" [" + low + ", " + high + "]").where(low != "", "")
    summary.insert(place, "gain", joined.where(summary["method"] != baselines, ""))
    return (
        f"Gain is the mean paired difference in {_HEADINGS[metric]} from {', '.join(baselines.unique())}, "
        f"with Student's {100 * confidence:g}% interval."
    )


def _heading(name: object) -> str:
    return _HEADINGS.get(str(name), str(name).replace("_", " "))


def _cell(value: object, digits: str) -> str:
    if pd.isna(value) is True:
        return ""
    return format(value, digits) if isinstance(value, float) else one_line(value)


def one_line(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", str(text))
