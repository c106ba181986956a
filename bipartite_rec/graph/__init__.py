"""User-item data as arrays, and its ways to and from NetworkX, pandas, SciPy and files."""

from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike, as_biadjacency, nodes_of
from bipartite_rec.graph.lookup import find, to_frame
from bipartite_rec.graph.merging import merge
from bipartite_rec.graph.nodes import Nodes
from bipartite_rec.graph.parts import core, subset
from bipartite_rec.graph.side import Side

__all__ = [
    "Biadjacency",
    "GraphLike",
    "Nodes",
    "Side",
    "as_biadjacency",
    "core",
    "find",
    "merge",
    "nodes_of",
    "subset",
    "to_frame",
]
