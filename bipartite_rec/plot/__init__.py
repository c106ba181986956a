"""Figures that need no options. Each takes ``ax=None``, returns its Axes and never calls ``show``."""

from bipartite_rec.plot.accuracy import hitting_rate, ranks
from bipartite_rec.plot.blocks import matrix
from bipartite_rec.plot.distributions import degrees
from bipartite_rec.plot.explorer import Explorer, explore
from bipartite_rec.plot.flow import explanation
from bipartite_rec.plot.maps import layout, projection
from bipartite_rec.plot.overview import communities
from bipartite_rec.plot.rows import bipartite

__all__ = [
    "Explorer",
    "bipartite",
    "communities",
    "degrees",
    "explanation",
    "explore",
    "hitting_rate",
    "layout",
    "matrix",
    "projection",
    "ranks",
]
