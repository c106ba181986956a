"""Communities by the Louvain algorithm, as the python-louvain package finds them."""

from __future__ import annotations

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph, Network, network_of
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.errors import require_count
from bipartite_rec.graph.to_networkx import EDGE_BYTES, add_edges
from bipartite_rec.resource_limits import require_memory


def louvain(G: AnyGraph, *, weight: str | None = None, seed: int = 0) -> Communities:
    """Find communities with the python-louvain package.

    `leiden` is much faster and usually scores higher. python-louvain maximizes Newman's modularity, even for
    a bipartite graph. It leaves out self-loops, and adds up the two directions of an edge.

    Parameters
    ----------
    G : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or a one-mode graph such as a projection.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link of a bipartite graph counts as 1, and a one-mode graph uses its attribute ``weight``.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    Communities
        Sets of nodes, the largest first. For a bipartite graph its ``modularity`` is Barber's, as with every
        other method.

    See Also
    --------
    leiden : Find the communities of highest modularity.

    References
    ----------
    V. D. Blondel, J.-L. Guillaume, R. Lambiotte and E. Lefebvre (2008). Fast unfolding of communities
    in large networks. Journal of Statistical Mechanics, P10008.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.louvain(br.Biadjacency.from_scipy([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]]))
    <Communities: 2 communities of 8 nodes; Barber's modularity 0.5000>
    """
    from community import community_louvain

    network = network_of(G, weight)
    seed = require_count("seed", seed, 0)
    graph = _numbered_graph(network)
    # python-louvain seeds NumPy's RandomState, which takes 32 bits.
    membership = community_louvain.best_partition(graph, random_state=seed % 2**32)
    return found_on(network, np.array([membership[node] for node in graph]))


def _numbered_graph(network: Network) -> nx.Graph:
    """Return the network as an undirected NetworkX graph, whose nodes are their positions."""
    edges = network.matrix.tocoo() if network.bipartite else sparse.triu(network.matrix, format="coo")
    # The graph counts twice, since python-louvain works on a copy of it.
    require_memory("python-louvain's graph", edges.nnz, 2 * EDGE_BYTES, "Use leiden, which needs far less.")
    positions = np.arange(len(network.degrees))
    row_nodes, column_nodes = network.by_side(positions)
    graph = nx.empty_graph(len(positions))
    add_edges(graph, row_nodes.tolist(), edges.row, column_nodes.tolist(), edges.col, {"weight": edges.data})
    return graph
