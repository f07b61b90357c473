"""One image to a larger one, from examples found in the image itself (Salvador et al. 2013)."""

from .filters import raised_cosine
from .pipeline import Bands
from .reference import Matches
from .settings import METHODS, Settings, default_steps
from .stages import average_examples, back_project, match_patches, split_bands
from .upscaling import Upscaled, upscale

__all__ = [
    "METHODS",
    "Bands",
    "Matches",
    "Settings",
    "Upscaled",
    "average_examples",
    "back_project",
    "default_steps",
    "match_patches",
    "raised_cosine",
    "split_bands",
    "upscale",
]
