"""One-mode projections of a bipartite graph, and their backbones."""

from bipartite_rec.projection.backbone import backbone
from bipartite_rec.projection.project import project, projection_matrix
from bipartite_rec.projection.result import Projection

__all__ = ["Projection", "backbone", "project", "projection_matrix"]
