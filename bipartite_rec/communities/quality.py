"""The quality of any partition, whoever found it, as measured by its modularity."""

from __future__ import annotations

import numpy as np

from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.errors import DataError, require_number
from bipartite_rec.graph.partitions import NO_COMMUNITY, Partition, partition_on


def modularity(
    G: AnyGraph, communities: Partition, *, resolution: float = 1.0, weight: str | None = None
) -> float:
    """Score a partition: the share of links inside its communities, minus the share expected by chance.

    This is Barber's modularity for a bipartite graph. For a one-mode graph it is Newman's, which leaves out
    self-loops and adds up the two directions of an edge.

    Parameters
    ----------
    G : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or a one-mode graph such as a projection.
    communities : Communities, list of sets, dict, Series or DataFrame
        The partition. It must hold every node of `G`. Further nodes are ignored.
    resolution : float, default 1.0
        A factor on the share expected by chance.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link of a bipartite graph counts as 1, and a one-mode graph uses its attribute ``weight``.

    Returns
    -------
    float
        At most 1, and about 0 for a random partition. A graph without links has 0.

    See Also
    --------
    leiden : Find the communities of highest modularity.
    significance : Test a statistic against shuffled graphs.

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
