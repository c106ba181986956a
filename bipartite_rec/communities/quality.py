"""The quality of any partition, whoever found it, as measured by its modularity."""

import numpy as np

from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.errors import DataError, require_number
from bipartite_rec.graph.partitions import NO_COMMUNITY, Partition, partition_on


def modularity(
    G: AnyGraph, communities: Partition, *, resolution: float = 1.0, weight: str | None = None
) -> float:
    """Return the share of links inside communities, less the share that chance would put there.

    That is Barber's modularity if `G` is bipartite, whoever found the partition. If `G` is one-mode it
    is Newman's, without self-loops and with i -> j and j -> i added up. A graph without links has 0.

    Parameters
    ----------
    G
        A bipartite graph, a `Biadjacency`, a one-mode graph or a `Projection`.
    communities
        A `Communities`, a list of sets of nodes, or a dict, Series or table from node to community.
        It must hold every node of `G`; further nodes are ignored.
    resolution
        A factor on the share expected by chance.
    weight
        An edge attribute that a link counts for in place of 1. A one-mode graph's ``weight`` counts unasked.

    References
    ----------
    M. J. Barber (2007). Modularity and community detection in bipartite networks.
    Physical Review E 76, 066102.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0], [0, 1]])
    >>> br.modularity(B, [{"user:0", "item:0"}, {"user:1", "item:1"}])
    0.5
    """
    network = network_of(G, weight)
    resolution = require_number("resolution", resolution, 0)
    labels = partition_on(network.nodes, communities).labels
    unassigned = np.flatnonzero(labels == NO_COMMUNITY)
    if len(unassigned):
        raise DataError(
            f"The communities lack {len(unassigned):,} of the graph's nodes, such as "
            f"{network.nodes.names[unassigned[0]]!r}. Put each node in exactly one."
        )
    return network.modularity(labels, resolution)
