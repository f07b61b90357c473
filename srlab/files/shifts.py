"""Reads a table of shifts, as typed or as saved from a spreadsheet."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..imaging.arrays import Array
from .listing import PathLike, as_path

_AXES = {
    **dict.fromkeys(("y", "dy", "ty", "row", "rows", "drow", "vertical", "down"), 0),
    **dict.fromkeys(("x", "dx", "tx", "col", "cols", "dcol", "column", "columns", "horizontal", "across"), 1),
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_LARGEST_FILE = 10_000_000  # bytes

_Row = tuple[int, list[str]]  # a line's number and its cells


def read_shifts(path: PathLike) -> Array:
    """Read one (row, col) shift for each frame, in frame pixels, from a text table.

    Cells are separated by commas, semicolons, tabs or spaces. A header such as ``dx, dy`` or ``row, col``
    settles the order and lets other columns stand beside them. Without one, the two columns are row, col.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "shifts.csv"
    >>> _ = path.write_text("frame;dx;dy\\n1;0;0\\n2;0,5;-0,25\\n")
    >>> read_shifts(path)
    array([[ 0.  ,  0.  ],
           [-0.25,  0.5 ]])
    """
    path = as_path(path)
    rows = _split(_lines(path))
    # What stands above the header, or above the first row of numbers, is a title.
    header = next((index for index, (_, cells) in enumerate(rows) if _columns(cells, path)), None)
    if header is None:
        return _without_header(rows, path)
    columns, width = _columns(rows[header][1], path), len(rows[header][1])
    if any(len(cells) > 1 and _all_numbers(cells) for _, cells in rows[:header]):
        raise InputError(f"{path}, line {rows[header][0]}: the header must stand above all the shifts.")
    shifts = []
    for line, cells in rows[header + 1 :]:
        if not max(columns) < len(cells) <= width:
            raise InputError(
                f"{path}, line {line}: {_count(cells)} under a header of {width}; "
                "give each frame one row, and use semicolons between cells if decimals have commas."
            )
        shifts.append([_value(cells[column], line, path) for column in columns])
    if not shifts:
        raise InputError(f"{path} has a header and no shifts.")
    return np.array(shifts)


def _lines(path: Path) -> list[tuple[int, str]]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is over {_LARGEST_FILE // 10**6} MB, too large for a table of shifts.")
        # Only digits and the axes' names matter, so a title in a Windows code page does no harm.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{path} is a workbook or UTF-16 text; save it as CSV in UTF-8.")
    # A leading # starts a comment, unless a header follows it, as NumPy's savetxt writes one.
    return [(index + 1, line.replace("\u2212", "-")) for index, line in enumerate(text.splitlines())]


def _split(lines: list[tuple[int, str]]) -> list[_Row]:
    """Cells by the separator of the last row, without blank rows, comments and empty cells at the end."""
    lines = [(number, line.rstrip()) for number, line in lines if line.strip(' \t,;"')]
    data = [line.partition("#")[0] for _, line in lines if not line.lstrip().startswith("#")]
    last = data[-1].strip() if data else ""
    separator = next((mark for mark in ";\t" if mark in last), "," if "," in last else " ")
    if separator == "," and len(last.split()) > 1 and _all_numbers(last.split()):
        separator = " "  # "0,5 0,25" has decimal commas
    rows: list[_Row] = []
    for number, line in lines:
        comment = line.lstrip().startswith("#")
        if comment and len(rows) and _all_numbers(rows[-1][1][-1:]):
            continue
        text = re.sub(r"\s#.*", "", line.lstrip("# ")).strip(" ")
        cells = [
            cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        ]
        while cells and not cells[-1]:
            cells.pop()
        if cells and (not comment or {_axis(cell) for cell in cells} >= {0, 1}):
            rows.append((number, cells))
    return rows


def _axis(cell: str) -> int | None:
    """0 for a title such as "dy", "Shift Y (px)" or "rowOffset", 1 for its twin, None for any other."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", cell)
    axes = {_AXES.get(re.sub("shift|offset|delta", "", word.lower())) for word in words} - {None}
    return axes.pop() if len(axes) == 1 else None


def _columns(cells: list[str], path: Path) -> list[int]:
    """Where the row and column shifts stand, if these cells are a header."""
    found = [[index for index, cell in enumerate(cells) if _axis(cell) == axis] for axis in (0, 1)]
    if not all(found):
        return []
    for indices in found:
        if len(indices) > 1:
            titles = " and ".join(repr(cells[index]) for index in indices)
            raise InputError(f"{path} has the columns {titles} for one axis; keep or rename one.")
    return [found[0][0], found[1][0]]


def _without_header(rows: list[_Row], path: Path) -> Array:
    shifts: list[list[float]] = []
    for line, cells in rows:
        cells = cells[next(index for index, cell in enumerate(cells) if cell) :] if not cells[0] else cells
        if not shifts and not any(_NUMBER.fullmatch(cell) for cell in cells):
            if len(cells) > 1 or _axis(cells[0]) is not None:
                raise InputError(
                    f"{path}, line {line}: the header {', '.join(cells)!r} does not say which column is "
                    "vertical; name the columns dy and dx."
                )
        elif len(cells) != 2:
            raise InputError(
                f"{path}, line {line}: {_count(cells)} and no header to say which are the two shifts; "
                "add one that names dy and dx, and use semicolons between cells if decimals have commas."
            )
        else:
            shifts.append([_value(cell, line, path) for cell in cells])
    if not shifts:
        raise InputError(f"{path} holds no shifts; give each frame a row of two numbers, dy and dx.")
    return np.array(shifts)


def _value(cell: str, line: int, path: Path) -> float:
    # No shift runs to thousands of pixels with a separator, so a comma inside a cell is a decimal one.
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{path}, line {line}: {cell!r} is not a number of pixels.")
    return value


def _all_numbers(cells: list[str]) -> bool:
    return all(
        _NUMBER.fullmatch(cell) and not cell.endswith(",") and not cell.startswith(",") for cell in cells
    )


def _count(cells: list[str]) -> str:
    return f"{len(cells)} cell{'s' * (len(cells) != 1)} ({' | '.join(cells)[:60]})"
