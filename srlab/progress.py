"""The `progress` argument that every long computation takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .errors import InputError

Report = Callable[[float, str], None]
"""Receives the fraction done and the name of the stage. Raising an exception in it cancels the run."""

Progress = bool | Report | None

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_SECONDS_BEFORE_BAR = 2.0


def silent(fraction: float, stage: str) -> None:
    """The report that goes nowhere."""


def part(report: Report, start: float, stop: float) -> Report:
    """A report whose 0..1 covers `start`..`stop` of the whole job."""
    return lambda fraction, stage: report(start + fraction * (stop - start), stage)


@contextmanager
def reporting(progress: Progress) -> Iterator[Report]:
    """Turn a `progress` argument into a `Report`.

    True draws a bar and False nothing. None draws one on a terminal, once the run has proved long.
    """
    if callable(progress):
        yield progress
    elif progress is False:
        yield silent
    elif progress is True or progress is None:
        from tqdm import tqdm

        delay, disable = (0.0, False) if progress else (_SECONDS_BEFORE_BAR, None)
        with tqdm(total=1.0, bar_format=_BAR, leave=False, delay=delay, disable=disable) as bar:

            def draw(fraction: float, stage: str) -> None:
                bar.set_description_str(stage, refresh=False)
                bar.update(min(fraction, 1.0) - bar.n)

            yield draw
    else:
        raise InputError(f"progress must be True, False, None or a function, not {progress!r}.")
