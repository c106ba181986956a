from . import datasets, plot
from .chance import Significance, randomize
from .communities import (
    Communities,
    Comparison,
    Hierarchy,
    bsscd,
    compare,
    consensus,
    hierarchy,
    leiden,
    louvain,
    modularity,
    track,
)
from .errors import DataError, DownloadError, MissingFileError, UsageError
from .evaluation import Evaluation, cross_validate, evaluate, split, tune
from .graph import Biadjacency, core, find, merge, subset, to_frame
from .io.annotation import annotate
from .io.frames import from_frame
from .io.personal_lists import Basket, read_basket
from .io.reader import read_graph
from .io.writers import write_graph, write_table
from .measures import describe, measure, nestedness
from .measures.against_chance import significance
from .projection import Projection, project, projection_matrix
from .projection.backbones.significant_edges import backbone
from .recommenders import (
    CF,
    GRM,
    NBI,
    RACD,
    Diffusion,
    Forecast,
    GraphFilter,
    HeatS,
    Hybrid,
    PageRank,
    Recommender,
    RP3Beta,
    Trending,
    load_model,
)
from .report import write_report
from .settings import configure
from .similarity import embed, path, similar

__version__: str
__all__ = [
    "CF",
    "GRM",
    "NBI",
    "RACD",
    "Basket",
    "Biadjacency",
    "Communities",
    "Comparison",
    "DataError",
    "Diffusion",
    "DownloadError",
    "Evaluation",
    "Forecast",
    "GraphFilter",
    "HeatS",
    "Hierarchy",
    "Hybrid",
    "MissingFileError",
    "PageRank",
    "Projection",
    "RP3Beta",
    "Recommender",
    "Significance",
    "Trending",
    "UsageError",
    "annotate",
    "backbone",
    "bsscd",
    "compare",
    "configure",
    "consensus",
    "core",
    "cross_validate",
    "datasets",
    "describe",
    "embed",
    "evaluate",
    "find",
    "from_frame",
    "hierarchy",
    "leiden",
    "load_model",
    "louvain",
    "measure",
    "merge",
    "modularity",
    "nestedness",
    "path",
    "plot",
    "project",
    "projection_matrix",
    "randomize",
    "read_basket",
    "read_graph",
    "significance",
    "similar",
    "split",
    "subset",
    "to_frame",
    "track",
    "tune",
    "write_graph",
    "write_report",
    "write_table",
]
