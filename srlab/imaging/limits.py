"""Refuses a job that cannot fit in memory before it starts."""

import psutil

from ..errors import InputError


def require_memory(needed_bytes: float, job: str, way_out: str) -> None:
    """Refuse `job` ("Enlarging 4000 x 3000 pixels 8 times") and suggest `way_out` ("use a smaller scale")."""
    available = psutil.virtual_memory().available
    if needed_bytes > available:
        raise InputError(
            f"{job} needs about {needed_bytes / 1e9:.1f} GB of memory "
            f"and {available / 1e9:.1f} GB is available; {way_out}."
        )
