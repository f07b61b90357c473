"""Prints measurements as Markdown, row by row as they arrive."""

from collections.abc import Iterable

from .measuring import Measurement


def table(title: str, columns: Iterable[str], note: str = "") -> None:
    columns = list(columns)
    print(f"\n## {title}\n\n{note}\n".replace("\n\n\n", "\n"))
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def cost(measurement: Measurement) -> str:
    return f"{duration(measurement.seconds)}, {measurement.megabytes:.0f} MB"


def against(
    value: float, *, at_most: float | None = None, at_least: float | None = None, unit: str = ""
) -> str:
    """A figure with its target, and in bold if it misses that."""
    shown = f"{value:.0f}{unit}" if abs(value) >= 100 else f"{value:.3g}{unit}"
    if at_most is not None:
        return f"{shown} (≤ {at_most:g})" if value <= at_most else f"**{shown} (misses ≤ {at_most:g})**"
    if at_least is not None:
        return f"{shown} (≥ {at_least:g})" if value >= at_least else f"**{shown} (misses ≥ {at_least:g})**"
    return shown
