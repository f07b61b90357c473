"""Reads and writes images, bursts and tables of shifts. The command line and the dashboards use it too."""

from .destination import atomic_path, check_destination
from .formats import SUFFIXES
from .listing import list_images
from .planes import enlarge
from .reading import count_frames, open_frames, open_image, read_frames, read_image
from .records import Burst, Metadata, Picture, PixelSize
from .shifts import read_shifts
from .writing import check_format, holds_values, write_image

__all__ = [
    "SUFFIXES",
    "Burst",
    "Metadata",
    "Picture",
    "PixelSize",
    "atomic_path",
    "check_destination",
    "check_format",
    "count_frames",
    "enlarge",
    "holds_values",
    "list_images",
    "open_frames",
    "open_image",
    "read_frames",
    "read_image",
    "read_shifts",
    "write_image",
]
