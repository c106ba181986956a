"""The modularity of any partition."""

from itertools import chain

import numpy as np

from bipartite_rec.communities.network import AnyGraph, Network, network_of
from bipartite_rec.communities.result import Communities, Partition, as_communities, found_on
from bipartite_rec.errors import DataError, require_number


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
        A `Communities`, a list of sets of nodes, or a dict from node to community. It must hold every
        node of `G`; further nodes are ignored.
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
    labels = as_communities(communities).labels_of(network)
    if (lacking := np.flatnonzero(labels < 0)).size:
        node = list(chain.from_iterable(side.nodes for side in network.sides))[lacking[0]]
        raise DataError(
            f"The communities lack {len(lacking):,} of the graph's nodes, such as {node!r}. "
            "Put each node in exactly one."
        )
    return network.measure(labels, resolution)[0]


def labels_on(network: Network, partition: Partition) -> np.ndarray:
    """A label for each node of `network`; one that `partition` lacks is alone."""
    given = as_communities(partition)
    labels = given.labels_of(network)
    if (lacking := labels < 0).all():
        raise DataError(
            f"The communities hold none of the graph's nodes, such as {network.sides[0].nodes[0]!r}. "
            "Pass communities of this graph, made of node names."
        )
    labels[lacking] = len(given) + np.arange(lacking.sum())
    return labels


def measured_on(
    G: AnyGraph, partition: Partition, *, weight: str | None = None, seed: int = 0
) -> Communities:
    """`partition` as Communities of `G`, numbered anew. Its evidence is against `leiden` on shuffles."""
    network = network_of(G, weight)
    return found_on(network, labels_on(network, partition), seed=seed)
