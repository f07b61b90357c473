"""Many shifted frames to one image: the multi-frame paper, and the robust method that grows out of it."""

from .evidence import Estimate, em_step, maximise_evidence
from .fourier import FourierProblem, Posterior
from .fusion import shift_and_add
from .reconstruction import METHODS, reconstruct, register
from .result import Reconstruction
from .sensor import Sensor
from .simulation import Burst, simulate

__all__ = [
    "METHODS",
    "Burst",
    "Estimate",
    "FourierProblem",
    "Posterior",
    "Reconstruction",
    "Sensor",
    "em_step",
    "maximise_evidence",
    "reconstruct",
    "register",
    "shift_and_add",
    "simulate",
]
