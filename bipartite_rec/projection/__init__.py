"""One-mode projections of a bipartite graph, and their backbones."""

from bipartite_rec.projection.backbones.significant_edges import backbone
from bipartite_rec.projection.one_mode import project, projection_matrix
from bipartite_rec.projection.result import Projection

__all__ = ["Projection", "backbone", "project", "projection_matrix"]
