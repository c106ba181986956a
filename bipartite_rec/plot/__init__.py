"""Figures that need no options. Each takes ``ax=None``, returns its Axes and never calls ``show``."""

from bipartite_rec.plot.blocks import matrix
from bipartite_rec.plot.distributions import degrees
from bipartite_rec.plot.explorer import Explorer, explore
from bipartite_rec.plot.maps import layout, projection
from bipartite_rec.plot.overview import communities
from bipartite_rec.plot.rows import bipartite

__all__ = ["Explorer", "bipartite", "communities", "degrees", "explore", "layout", "matrix", "projection"]
