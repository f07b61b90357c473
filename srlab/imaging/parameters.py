"""Checks of single parameters. Each returns the value, or names it in an `InputError`."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from numbers import Real

from ..errors import InputError


def number(
    value: object, name: str, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` to `high`; with `above`, `low` itself is excluded."""
    found = _real(value)
    if not (math.isfinite(found) and low <= found <= high) or (above and found == low):
        raise InputError(f"{name} must be a {_range('number', low, high, above)}, not {_shown(value)}.")
    return found


def whole_number(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    """A whole number from `low` to `high`; 3.0 counts as one."""
    found = _real(value)
    if not (found.is_integer() and low <= found <= high):
        raise InputError(f"{name} must be a {_range('whole number', low, high, False)}, not {_shown(value)}.")
    return int(found)


def choice(value: object, name: str, choices: Collection[str]) -> str:
    """One of the named `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {_shown(value)}.")
    return value


def _real(value: object) -> float:
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan


def _shown(value: object) -> str:
    return str(value) if isinstance(value, Real) else repr(value)


def _range(kind: str, low: float, high: float, above: bool) -> str:
    if math.isfinite(low) and math.isfinite(high):
        return f"{kind} above {low:g} and at most {high:g}" if above else f"{kind} from {low:g} to {high:g}"
    if math.isfinite(low):
        return f"{kind} above {low:g}" if above else f"{kind} of at least {low:g}"
    return f"{kind} of at most {high:g}" if math.isfinite(high) else f"finite {kind}"


def repeated_among(names: Iterable[Hashable]) -> list[Hashable]:
    """Those that occur more than once, in the order of their first occurrence."""
    return [name for name, times in Counter(names).items() if times > 1]
