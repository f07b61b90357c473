"""Estimates as values that JSON can hold."""

from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Nested lists of Python's own types, with None for NaN."""
    array = np.asarray(value)
    if array.dtype.kind == "f":
        array = np.where(np.isfinite(array), array, np.array(None))
    return array.tolist()
