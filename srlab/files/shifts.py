"""Reads a table of shifts, as typed or as saved from a spreadsheet."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..imaging.arrays import Array
from .listing import PathLike, as_path, natural_key

_AXES = {
    **dict.fromkeys(("y", "dy", "ty", "row", "rows", "drow", "vertical"), 0),
    **dict.fromkeys(("x", "dx", "tx", "col", "cols", "dcol", "column", "columns", "horizontal"), 1),
}
_LABEL_TITLE = re.compile(
    r"(frame|file|image|slice|index|name)[ _]?(name|number|index|no\.?)?", re.IGNORECASE
)
_SUMMARY_LABELS = ("total", "sum", "mean", "average")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,\d+)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
# A spreadsheet's errors, such as #N/A and #DIV/0!, are cells and start no comment.
_COMMENT = re.compile(r"(^|\s)#(?!N/A|[A-Z/0]+[!?])")
_LARGEST_FILE = 10_000_000  # bytes
_DECIMAL_COMMAS = "if decimals have commas, put semicolons between the cells"

_Row = tuple[int, list[str]]  # a line's number and its cells


def read_shifts(path: PathLike) -> Array:
    """Read one (row, col) shift for each frame, in frame pixels, from a text table.

    Cells are separated by commas, semicolons, tabs or spaces. A header such as ``dx, dy`` or ``row, col``
    settles the order and lets other columns stand beside them. Without one, the two columns are row, col.
    A column of frame numbers or file names puts the rows in the frames' natural order.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "shifts.csv"
    >>> _ = path.write_text("frame;dx;dy\\n1;0;0\\n2;0,5;-0,25\\n")
    >>> read_shifts(path)
    array([[ 0.  ,  0.  ],
           [-0.25,  0.5 ]])
    """
    path = as_path(path)
    rows = _split(_text(path))
    headers = [index for index, (_, cells) in enumerate(rows) if _is_header(cells)]
    shifts = _under_header(rows, headers[-1], path) if headers else _without_header(rows, path)
    if not shifts:
        raise InputError(f"{path} holds no shifts; give each frame a row of two numbers, dy and dx.")
    return np.array(shifts)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is over {_LARGEST_FILE // 10**6} MB, too large for a table of shifts.")
        # Only digits and the axes' names matter, so a title in a Windows code page does no harm.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{path} is a workbook or UTF-16 text; save it as CSV in UTF-8.")
    return text.replace("\N{MINUS SIGN}", "-")


def _split(text: str) -> list[_Row]:
    """The rows that are not blank. Of the comments only a header is kept, as NumPy's savetxt writes it."""
    lines = [
        (number, _COMMENT.split(line[:10_000], maxsplit=1))
        for number, line in enumerate(text.splitlines(), 1)
    ]
    last = next((parts[0].strip() for _, parts in reversed(lines) if re.search(r"\d", parts[0])), ",")
    separator = next((mark for mark in ";\t," if mark in last), " ")
    if separator == "," and len(last.split()) > 1 and all(map(_NUMBER.fullmatch, last.split())):
        separator = " "  # "0,5 0,25" has decimal commas

    def cells(line: str) -> list[str]:
        row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        return [cell.strip().rstrip(",") for cell in row]

    rows: list[_Row] = []
    started = False
    for number, (content, *comment) in lines:
        if content.strip(' \t,;"') and not content.startswith("```"):
            rows.append((number, cells(content)))
            started = True
        elif comment and not started and _is_header(cells(comment[-1])):
            rows.append((number, cells(comment[-1])))
    # A spreadsheet saves the empty columns around a table too.
    used = {index for _, row in rows for index, cell in enumerate(row) if cell}
    kept = [(number, [cell for index, cell in enumerate(row) if index in used]) for number, row in rows]
    return [(number, row) for number, row in kept if any(row)]


def _axis(title: str) -> int | None:
    """0 for a title such as "dy", "Shift Y (px)" or "rowOffset", 1 for its twin, None for any other."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", title)
    axes = {_AXES.get(re.sub("shifts?|offsets?|delta", "", word.lower())) for word in words} - {None}
    return axes.pop() if len(axes) == 1 else None


def _is_header(cells: list[str]) -> bool:
    return {0, 1} <= set(map(_axis, cells)) and not any(map(_NUMBER.fullmatch, cells))


def _under_header(rows: list[_Row], header: int, path: Path) -> list[list[float]]:
    line, titles = rows[header]
    if any(sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 1 for _, cells in rows[:header]):
        raise InputError(f"{path}, line {line}: the header must stand above all the shifts.")
    columns = []
    for axis in (0, 1):
        found = [title for title in titles if _axis(title) == axis]
        if len(found) > 1:
            raise InputError(
                f"{path} has the columns {found[0]!r} and {found[1]!r} for one axis; rename one."
            )
        columns.append(titles.index(found[0]))
    label = next((index for index, title in enumerate(titles) if _LABEL_TITLE.fullmatch(title)), None)

    body = []
    for line, cells in rows[header + 1 :]:
        if any(cells[len(titles) :]):
            raise InputError(
                f"{path}, line {line}: {_count(cells)} under {len(titles)} titles; {_DECIMAL_COMMAS}."
            )
        if cells[0].lower().rstrip(":") in _SUMMARY_LABELS:
            raise InputError(f"{path}, line {line}: {cells[0]!r} is no frame; remove that row.")
        body.append((line, cells + [""] * len(titles)))
    if label is not None and all(cells[label] for _, cells in body):
        body.sort(key=lambda row: natural_key(Path("frame " + row[1][label].replace("/", " "))))
    return [[_value(cells[column], line, path) for column in columns] for line, cells in body]


def _without_header(rows: list[_Row], path: Path) -> list[list[float]]:
    shifts: list[list[float]] = []
    for line, cells in rows:
        filled = [cell for cell in cells if cell]
        if not shifts and not any(map(_NUMBER.fullmatch, cells)):
            if len(filled) > 1 or _axis(cells[0]) is not None:  # else it is the table's title
                raise InputError(
                    f"{path}, line {line}: {', '.join(filled)[:60]!r} does not say which column is "
                    "vertical and which horizontal; name them dy and dx."
                )
        elif any(cells[2:]):
            raise InputError(
                f"{path}, line {line}: {_count(cells)} and no header to say which are the shifts; "
                f"add one that names dy and dx, and {_DECIMAL_COMMAS}."
            )
        else:
            shifts.append([_value(cell, line, path) for cell in [*cells, ""][:2]])
    return shifts


def _value(cell: str, line: int, path: Path) -> float:
    if not cell:
        raise InputError(f"{path}, line {line}: a shift is missing; each frame needs two, dy and dx.")
    # No shift runs to thousands of pixels, so a comma inside a cell is a decimal one.
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{path}, line {line}: {cell[:40]!r} is not a number of pixels.")
    return value


def _count(cells: list[str]) -> str:
    return f"{len(cells)} cells ({' | '.join(cells)[:60]})"
