"""The map as an interactive page."""

from bipartite_rec.explorer.page import Explorer, explore

__all__ = ["Explorer", "explore"]
