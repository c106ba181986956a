"""Communities of users and items: how to find, score, describe and store them."""

from bipartite_rec.communities.comparison import Comparison, compare
from bipartite_rec.communities.evidence import Evidence
from bipartite_rec.communities.finders.bsscd import bsscd
from bipartite_rec.communities.finders.consensus import consensus
from bipartite_rec.communities.finders.hierarchy import Hierarchy, hierarchy, hierarchy_of_any_graph
from bipartite_rec.communities.finders.leiden import leiden
from bipartite_rec.communities.finders.louvain import louvain
from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.communities.quality import modularity
from bipartite_rec.communities.result import (
    Communities,
    as_communities,
    degrees_when_found,
    table_of,
    without_members,
)
from bipartite_rec.communities.tracking import track
from bipartite_rec.graph.partitions import Partition

__all__ = [
    "Communities",
    "Comparison",
    "Evidence",
    "Hierarchy",
    "Partition",
    "PartitionTable",
    "as_communities",
    "bsscd",
    "compare",
    "consensus",
    "degrees_when_found",
    "hierarchy",
    "hierarchy_of_any_graph",
    "leiden",
    "louvain",
    "modularity",
    "table_of",
    "track",
    "without_members",
]
