"""The robust method: the paper's model, freed of what real frames violate. See docs/multiframe.md."""

from .method import reconstruct_robustly

__all__ = ["reconstruct_robustly"]
