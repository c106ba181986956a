"""Models that rank items for users."""

from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.diffusion import NBI, Diffusion, HeatS, Hybrid, RP3Beta
from bipartite_rec.recommenders.forecast import Forecast
from bipartite_rec.recommenders.graph_filter import GraphFilter
from bipartite_rec.recommenders.neighborhoods import CF
from bipartite_rec.recommenders.pagerank import PageRank
from bipartite_rec.recommenders.popularity import GRM, Trending
from bipartite_rec.recommenders.racd import RACD
from bipartite_rec.recommenders.registry import MODELS, load_model

__all__ = [
    "CF",
    "GRM",
    "MODELS",
    "NBI",
    "RACD",
    "Diffusion",
    "Forecast",
    "GraphFilter",
    "HeatS",
    "Hybrid",
    "PageRank",
    "RP3Beta",
    "Recommender",
    "Trending",
    "load_model",
]
