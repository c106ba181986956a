"""Communities of users and items: how to find, score, describe and store them."""

from bipartite_rec.communities.comparison import Comparison, compare
from bipartite_rec.communities.evidence import Evidence
from bipartite_rec.communities.finders.agreement import consensus
from bipartite_rec.communities.finders.bsscd import bsscd
from bipartite_rec.communities.finders.leiden import leiden
from bipartite_rec.communities.finders.louvain import louvain
from bipartite_rec.communities.finders.nested import hierarchy, hierarchy_from
from bipartite_rec.communities.quality import measured_on, modularity
from bipartite_rec.communities.result import Communities, Partition, as_communities
from bipartite_rec.communities.tracking import track
from bipartite_rec.communities.traits import years_of

__all__ = [
    "Communities",
    "Comparison",
    "Evidence",
    "Partition",
    "as_communities",
    "bsscd",
    "compare",
    "consensus",
    "hierarchy",
    "hierarchy_from",
    "leiden",
    "louvain",
    "measured_on",
    "modularity",
    "track",
    "years_of",
]
