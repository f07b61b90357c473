"""A table for a paper, in LaTeX. Names stay plain text."""

import itertools
import re
import textwrap

import pandas as pd

from .presentation import one_line, presented

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "φ": r"$\phi$", "σ": r"$\sigma$", "×": r"$\times$"}
)


def to_latex(table: pd.DataFrame, caption: str = "") -> str:
    r"""A `table` environment for the booktabs package, with each protocol above its rows and notes below.

    Parameters
    ----------
    table : pandas.DataFrame
    caption : str
        Plain text.

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"image": ["a_b.png"], "ssim": [0.91236]})), end="")
    \begin{table}
    \centering\small
    \begin{tabular}{lr}
    \toprule
    image & SSIM \\
    \midrule
    a\_b.png & 0.9124 \\
    \bottomrule
    \end{tabular}
    \end{table}
    """
    columns, notes = presented(table)
    protocols = next((cells for cells, _ in columns[:-1] if cells[0] == "protocol"), None)
    columns = [column for column in columns if column[0] is not protocols]
    cells = [_latex_column(*column) for column in columns]
    heading, *body = (" & ".join(row) + r" \\" for row in zip(*cells, strict=True))
    if protocols:
        body = _grouped(body, protocols[1:], len(columns))
    lines = [
        r"\begin{table}",
        r"\centering" + _type_size(columns),
        *([rf"\caption{{{_latex(one_line(caption))}}}"] if caption else []),
        r"\begin{tabular}{" + "".join("r" if numeric else "l" for _, numeric in columns) + "}",
        *(r"\toprule", heading, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
        *([rf"\par\smallskip\footnotesize {_latex(' '.join(notes))}"] if notes else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _grouped(rows: list[str], protocols: list[str], span: int) -> list[str]:
    """As a column, a burst protocol's label would push the scores off the page."""
    lines = []
    for label, group in itertools.groupby(zip(protocols, rows, strict=True), key=lambda pair: pair[0]):
        lines.append(rf"\multicolumn{{{span}}}{{l}}{{\emph{{Protocol: {_latex(label)}}}}} \\")
        lines.extend(row for _, row in group)
    return lines


def _type_size(columns: list[tuple[list[str], bool]]) -> str:
    """The largest type in which the table is likely to fit the text width of LaTeX's `article`."""
    characters = sum(
        max(map(len, [*_heading_lines(cells[0]), *cells[1:]] if numeric else cells), default=0)
        for cells, numeric in columns
    )
    if characters + 3 * len(columns) <= 72:
        return r"\small"
    if characters + 1.5 * len(columns) <= 80:
        return r"\footnotesize\setlength{\tabcolsep}{3pt}"
    return r"\scriptsize\setlength{\tabcolsep}{2pt}"


def _heading_lines(heading: str) -> list[str]:
    return textwrap.wrap(heading, 8, break_long_words=False)


def _latex(text: str) -> str:
    # An empty group stops a ligature, and keeps [ and * from being options of the \\ before them.
    return re.sub(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)|^(?=\s*[\[*])", "{}", text.translate(_LATEX))


def _latex_column(cells: list[str], numeric: bool) -> list[str]:
    heading, *body = map(_latex, cells)
    if not numeric:
        return [heading, *body]
    if len(lines := _heading_lines(cells[0])) > 1:
        heading = r"\shortstack[r]{" + r"\\".join(rf"{_latex(line)}\strut" for line in lines) + "}"
    return [heading, *(re.sub(r"(?<![\w.])-(?=\d)", "$-$", cell) for cell in body)]
