"""Finished figures, each from one call. They take ``ax=``, return their Axes and never call ``show``.

Maps
    `projection` draws similar items close together, `layout` gives its positions, and `explore` makes it
    interactive.
Communities
    `communities`, `matrix`, `bipartite`, `profile`, `roles`, `alluvial`
The graph as a whole
    `degrees`, `significance`
Recommendations
    `explanation` shows why an item is recommended. `hitting_rate`, `ranks`, `compare` and `tradeoff` compare
    models.
"""

from bipartite_rec.explorer import Explorer, explore
from bipartite_rec.plot.accuracy import compare, hitting_rate, ranks
from bipartite_rec.plot.attribute_profile import profile
from bipartite_rec.plot.community_overview import communities
from bipartite_rec.plot.distributions import degrees
from bipartite_rec.plot.link_matrix import matrix
from bipartite_rec.plot.node_roles import roles
from bipartite_rec.plot.null_distribution import significance
from bipartite_rec.plot.partition_flow import alluvial
from bipartite_rec.plot.projection_map import layout, projection
from bipartite_rec.plot.score_flow import explanation
from bipartite_rec.plot.tradeoff_curves import tradeoff
from bipartite_rec.plot.two_rows import bipartite

__all__ = [
    "Explorer",
    "alluvial",
    "bipartite",
    "communities",
    "compare",
    "degrees",
    "explanation",
    "explore",
    "hitting_rate",
    "layout",
    "matrix",
    "profile",
    "projection",
    "ranks",
    "roles",
    "significance",
    "tradeoff",
]


def __dir__() -> list[str]:
    return __all__
