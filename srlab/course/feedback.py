"""Compares a student's answer with the right one, and names the mistake where it can."""

import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stderr
from typing import ParamSpec

import numpy as np
from numpy.typing import ArrayLike

from ..imaging.arrays import Array

Arguments = ParamSpec("Arguments")


class NotYet(AssertionError):
    """An answer is missing or wrong. The message says what to look at."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would lead into the check and not the answer."""
        return [f"Not yet. {self}"]


def self_check(check: Callable[Arguments, str]) -> Callable[Arguments, None]:
    """Make `check` print the praise that it returns, and fail plainly on an answer that is still blank.

    Examples
    --------
    >>> @self_check
    ... def doubling(double):
    ...     compare(double(3), 6, "double(3)", {"That is the square.": 9})
    ...     return "It doubles."
    >>> doubling(lambda x: 2 * x)
    Correct. It doubles.
    """

    @functools.wraps(check)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            # nbgrader gives no marks for a cell that writes to stderr, even a harmless warning.
            with redirect_stderr(sys.stdout):
                praise = check(*args, **kwargs)
        except NotImplementedError:
            raise NotYet(
                "Put your code in place of `raise NotImplementedError()`, run that cell, then run this one."
            ) from None
        print(f"Correct. {praise}")

    return run


def compare(
    answer: object,
    expected: ArrayLike,
    what: str,
    mistakes: Mapping[str, ArrayLike] | None = None,
    *,
    tolerance: float = 1e-6,
) -> None:
    """Raise `NotYet` unless `answer` is `expected`.

    Parameters
    ----------
    answer, expected : numbers or arrays
    what : str
        The call that gave the answer, as the message should name it.
    mistakes : dict
        Maps a hint to what its mistake would give. An answer that fits none is tried for swapped axes, a
        wrong sign, a constant factor, a flip and a displacement.
    tolerance : float
        Relative to the largest expected value.

    Examples
    --------
    >>> compare([-1, -2], [1, 2], "slope(x)")
    Traceback (most recent call last):
    srlab.course.feedback.NotYet: slope(x) is not right. It has the wrong sign.
    """
    right = np.asarray(expected)
    found = _numbers(answer, what)

    def fits(candidate: ArrayLike) -> bool:
        return np.shape(candidate) == found.shape and bool(
            np.all(abs(found - candidate) <= tolerance * np.abs(candidate).max())
        )

    if fits(right):
        return
    for hint, wrong in itertools.chain((mistakes or {}).items(), _usual_mistakes(found, right)):
        if fits(wrong):
            raise NotYet(f"{what} is not right. {hint}")
    if found.shape != right.shape:
        swapped = " Rows and columns may be swapped." if found.shape == right.shape[::-1] else ""
        raise NotYet(f"{what} should give {_form(right)}, not {_form(found)}.{swapped}")
    worst = np.unravel_index(np.argmax(abs(found - right)), right.shape)
    place = f" at {[int(index) for index in worst]}" if worst else ""
    raise NotYet(f"{what} gives {found[worst]:.6g}{place}, where {right[worst]:.6g} is expected.")


def _numbers(answer: object, what: str) -> Array:
    if answer is None:
        raise NotYet(f"{what} gives None. Is the `return` missing?")
    try:
        found = np.asarray(answer)
    except ValueError:
        raise NotYet(f"{what} should give one array, not several of different shapes.") from None
    if found.dtype.kind not in "buifc":
        raise NotYet(f"{what} should give numbers, not {type(answer).__name__}.")
    if not np.isfinite(found).all():
        raise NotYet(f"{what} gives NaN or infinity. Look for a division by zero.")
    return found if found.dtype.kind == "c" else found.astype(float)


def _usual_mistakes(found: Array, right: Array) -> Iterator[tuple[str, Array]]:
    yield "It is zero throughout.", np.zeros_like(right)
    yield "It has the wrong sign.", -1.0 * right
    if right.ndim == 2:
        yield "Rows and columns are swapped.", right.T
    if right.size < 3 or found.shape != right.shape or not right.any():
        return
    factor = np.vdot(right, found).real / np.vdot(right, right).real
    yield f"It is {factor:.4g} times what it should be: check what you divide by.", factor * right
    for axis in range(right.ndim):
        yield f"It is reversed along axis {axis}.", np.flip(right, axis)
    if right.ndim == 2:
        for rows, cols in itertools.product(sorted(range(-3, 4), key=abs), repeat=2):
            hint = (
                f"It is displaced by {rows} in rows and {cols} in columns: check the offsets and their signs."
            )
            yield hint, np.roll(right, (rows, cols), (0, 1))


def _form(array: Array) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "one number"
