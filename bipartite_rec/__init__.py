"""Projections, communities, recommendations and pictures for user-item graphs, on NetworkX."""

from importlib import import_module
from types import ModuleType

from bipartite_rec import datasets
from bipartite_rec.communities import Communities, bsscd, leiden, louvain, modularity
from bipartite_rec.errors import DataError
from bipartite_rec.evaluation import Evaluation, evaluate, split, tune
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.basket import read_basket
from bipartite_rec.graph.frames import from_frame
from bipartite_rec.graph.readers import read_graph
from bipartite_rec.graph.writers import write_graph, write_table
from bipartite_rec.projection import Projection, backbone, project, projection_matrix
from bipartite_rec.recommenders import (
    CF,
    GRM,
    NBI,
    RACD,
    Diffusion,
    GraphFilter,
    HeatS,
    Hybrid,
    PageRank,
    Recommender,
    RP3Beta,
    load_model,
)
from bipartite_rec.settings import configure

__version__ = "0.1.0"

__all__ = [
    "CF",
    "GRM",
    "NBI",
    "RACD",
    "Biadjacency",
    "Communities",
    "DataError",
    "Diffusion",
    "Evaluation",
    "GraphFilter",
    "HeatS",
    "Hybrid",
    "PageRank",
    "Projection",
    "RP3Beta",
    "Recommender",
    "backbone",
    "bsscd",
    "configure",
    "datasets",
    "evaluate",
    "from_frame",
    "leiden",
    "load_model",
    "louvain",
    "modularity",
    "project",
    "projection_matrix",
    "read_basket",
    "read_graph",
    "split",
    "tune",
    "write_graph",
    "write_table",
]


def __getattr__(name: str) -> ModuleType:
    # `plot` brings matplotlib, which a script that only recommends should not wait for.
    if name == "plot":
        return import_module("bipartite_rec.plot")
    raise AttributeError(f"module 'bipartite_rec' has no attribute {name!r}")


def __dir__() -> list[str]:
    # So that tab completion offers `plot` before it is imported.
    return sorted({*globals(), "plot"})
