"""Measures of a graph and of its nodes."""

from bipartite_rec.measures.node_table import MEASURES, OF_COMMUNITIES, measure
from bipartite_rec.measures.nodf import nestedness
from bipartite_rec.measures.whole_graph import describe

__all__ = ["MEASURES", "OF_COMMUNITIES", "describe", "measure", "nestedness"]
