"""Named ways to degrade an image and to score its restoration. Numbers compare only within one."""

import dataclasses
from typing import Any

from ...errors import InputError
from ...imaging.parameters import choice, number
from .base import Protocol, Trial
from .bursts import MatchedBurst, MismatchedBurst, PeriodicBurst
from .single import Benchmark, Paper

__all__ = ["PROTOCOLS", "Protocol", "Trial", "as_protocol", "protocol"]

PROTOCOLS: dict[str, type[Protocol]] = {
    kind.name: kind for kind in (Paper, Benchmark, PeriodicBurst, MatchedBurst, MismatchedBurst)
}


def protocol(name: str = "paper", scale: float = 2, **settings: Any) -> Protocol:
    """A named protocol.

    Parameters
    ----------
    name : {"paper", "benchmark", "burst-periodic", "burst-matched", "burst-mismatched"}
    scale : float
        Above 1 and up to 8; whole for bursts.
    crop : int, optional
        Use only the central `crop` x `crop` pixels of each image.
    colour : bool
        For "benchmark": False hands methods the studio-range luma in place of the colour image.
    count, snr_db
        For bursts: the number of frames (8) and their signal-to-noise ratio (30).
    blur, degrees : float
        For "burst-mismatched", and told to no method: the deviation of a Gaussian blur in frame pixels,
        and the largest rotation of a frame. Both are 0 by default.

    Examples
    --------
    >>> import numpy as np
    >>> bursts = protocol("burst-matched", 3, count=6)
    >>> print(bursts)
    burst-matched x3, 6 frames, 30 dB
    >>> bursts.degrade(np.eye(60)).data.shape
    (6, 20, 20)
    """
    kind = PROTOCOLS[choice(name, "protocol", PROTOCOLS)]
    known = [field.name for field in dataclasses.fields(kind)]
    if unknown := [setting for setting in settings if setting not in known]:
        raise InputError(f"The protocol {name!r} has no setting {unknown[0]!r}, only {', '.join(known)}.")
    return kind(int(scale) if number(scale, "scale").is_integer() else scale, **settings)


def as_protocol(given: str | Protocol) -> Protocol:
    """A name alone means scale 2."""
    return given if isinstance(given, Protocol) else protocol(given)
