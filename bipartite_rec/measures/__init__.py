"""Measures of a graph and of its nodes."""

from bipartite_rec.measures.node_table import COMMUNITY_MEASURES, MEASURES, WEIGHTED_MEASURES, measure
from bipartite_rec.measures.nodf import nestedness
from bipartite_rec.measures.whole_graph import describe

__all__ = ["COMMUNITY_MEASURES", "MEASURES", "WEIGHTED_MEASURES", "describe", "measure", "nestedness"]
