"""One-mode projections of a bipartite graph, and their backbones.

`backbones` is not imported here, since the models and the communities need only the rest.
"""

from bipartite_rec.projection.one_mode import project, projection_matrix
from bipartite_rec.projection.result import Projection

__all__ = ["Projection", "project", "projection_matrix"]
