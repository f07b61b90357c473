"""Tables as text: CSV that reads back, and Markdown and LaTeX for a paper. Names stay plain text."""

import re
import textwrap
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..files import atomic_path
from .provenance import distinct

CSV_VERSION = 1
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

# A spreadsheet runs a cell that starts like a formula. The apostrophe is here so that reading can undo it.
_FORMULA_START = re.compile(r"^(?=\s*[=+\-@]|['\t\r\n])")
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$@]|:(?=\S)|(?<=www)\.")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "φ": r"$\phi$", "σ": r"$\sigma$", "×": r"$\times$"}
)


def to_csv(table: pd.DataFrame) -> str:
    """Every column at full precision, and the format's version.

    Text that a spreadsheet would run as a formula gets an apostrophe in front; `read_table` removes it.

    Examples
    --------
    >>> print(to_csv(pd.DataFrame({"image": ["=1+1.png"], "psnr": [30.125]})), end="")
    image,psnr,format_version
    '=1+1.png,30.125,1
    """
    quoted = table.map(_quoted).rename(columns=_quoted)
    return quoted.assign(format_version=CSV_VERSION).to_csv(index=False, lineterminator="\n")


def to_markdown(table: pd.DataFrame) -> str:
    r"""A table in GitHub's Markdown, followed by notes on the interval, timing, device and versions.

    Examples
    --------
    >>> print(to_markdown(pd.DataFrame({"image": ["a|b.png"], "psnr": [30.126]})), end="")
    | image    | PSNR (dB) |
    | :------- | --------: |
    | a\|b.png |     30.13 |
    """
    return _pipe_table(table, markdown_text)


def markdown_text(text: str) -> str:
    """One line of text, escaped so that Markdown shows it as it is."""
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _one_line(text))


def to_text(table: pd.DataFrame) -> str:
    """The layout of `to_markdown` with nothing escaped, for a terminal.

    Examples
    --------
    >>> to_text(pd.DataFrame({"image": ["a_b.png"]})).splitlines()[-1]
    '| a_b.png |'
    """
    return _pipe_table(table, str)


def to_latex(table: pd.DataFrame, caption: str = "") -> str:
    r"""A `table` environment for the booktabs package, with the notes under the rule.

    Parameters
    ----------
    table : pandas.DataFrame
    caption : str
        Plain text.

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"image": ["a_b.png"], "psnr": [30.126]})), end="")
    \begin{table}
    \centering\small
    \begin{tabular}{lr}
    \toprule
    image & PSNR (dB) \\
    \midrule
    a\_b.png & 30.13 \\
    \bottomrule
    \end{tabular}
    \end{table}
    """
    columns, notes = _presented(table)
    cells = [_latex_column(*column) for column in columns]
    heading, *body = (" & ".join(row) + r" \\" for row in zip(*cells, strict=True))
    lines = [
        r"\begin{table}",
        r"\centering\small" if len(columns) < 8 else r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        *([rf"\caption{{{_latex(_one_line(caption))}}}"] if caption else []),
        r"\begin{tabular}{" + "".join("r" if numeric else "l" for _, numeric in columns) + "}",
        *(r"\toprule", heading, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
        *([rf"\par\smallskip\footnotesize {_latex(' '.join(notes))}"] if notes else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


_WRITERS: dict[str, Callable[[pd.DataFrame], str]] = {".csv": to_csv, ".md": to_markdown, ".tex": to_latex}


def write_table(path: str | PathLike[str], table: pd.DataFrame, *, overwrite: bool = False) -> None:
    """Save a table as .csv, .md or .tex. An existing file is replaced only with `overwrite`.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "scores.csv"
    >>> write_table(path, pd.DataFrame({"image": ["007"], "psnr": [30.5]}))
    >>> read_table(path)
      image  psnr
    0   007  30.5
    """
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"A table's name must end in .csv, .md or .tex, not {str(path)!r}.")
    write_text(path, _WRITERS[Path(path).suffix.lower()](table), overwrite=overwrite)


def write_text(path: str | PathLike[str], text: str, *, overwrite: bool) -> None:
    """Save UTF-8 text atomically."""
    with atomic_path(path, overwrite=overwrite) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def read_table(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a CSV file that `write_table` or `srlab compare --csv` wrote. See `write_table` for an example."""
    text = dict.fromkeys(("image", "method", "protocol", "told", "settings", "error", *_FOR_THE_NOTES), str)
    try:
        blanks = {name: [""] for name in pd.read_csv(path, nrows=0) if name not in text}
        table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=blanks)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    if "format_version" not in table or (table.pop("format_version") != CSV_VERSION).any():
        raise InputError(f"{path} is not an srlab table with format_version {CSV_VERSION}.")
    return table.map(_unquoted).rename(columns=_unquoted)


def _quoted(cell: object) -> object:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _unquoted(cell: object) -> object:
    return cell.removeprefix("'") if isinstance(cell, str) else cell


def _latex(text: str) -> str:
    # An empty group stops a ligature, and keeps [ and * from being options of the \\ before them.
    return re.sub(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)|^(?=\s*[\[*])", "{}", text.translate(_LATEX))


def _latex_column(cells: list[str], numeric: bool) -> list[str]:
    heading, *body = map(_latex, cells)
    if not numeric:
        return [heading, *body]
    if len(lines := textwrap.wrap(cells[0], 10, break_long_words=False)) > 1:
        heading = r"\shortstack[r]{" + r"\\".join(rf"{_latex(line)}\strut" for line in lines) + "}"
    return [heading, *(re.sub(r"(?<![\w.])-(?=\d)", "$-$", cell) for cell in body)]


def _one_line(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", str(text))


def _pipe_table(table: pd.DataFrame, escape: Callable[[str], str]) -> str:
    columns, notes = _presented(table)
    padded = []
    for column, numeric in columns:
        cells = [cell if numeric and index else escape(cell) for index, cell in enumerate(column)]
        width = max(3, *map(len, cells))
        cells.insert(1, "-" * (width - 1) + ":" if numeric else ":" + "-" * (width - 1))
        padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    lines = [f"| {' | '.join(row)} |" for row in zip(*padded, strict=True)]
    return "\n".join([*lines, *([""] if notes else []), *map(escape, notes)]) + "\n"


def _presented(table: pd.DataFrame) -> tuple[list[tuple[list[str], bool]], list[str]]:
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
            cells = [_one_line(heading), *(_cell(value, digits) for value in values)]
            columns.append((cells, name == "gain" or pd.api.types.is_numeric_dtype(values)))
    return columns, [_one_line(note) for note in notes]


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
    return format(value, digits) if isinstance(value, float) else _one_line(value)
