"""Communities of the highest modularity, by the Leiden algorithm. The algorithm itself is in `search`."""

from functools import partial

from bipartite_rec.communities.network import AnyGraph, network_of
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.communities.search.modularity_search import maximize_modularity
from bipartite_rec.errors import require_count, require_number
from bipartite_rec.graph.partitions import Partition, partition_on


def leiden(
    G: AnyGraph,
    *,
    resolution: float = 1.0,
    start: Partition | None = None,
    weight: str | None = None,
    seed: int = 0,
) -> Communities:
    """Find connected communities that maximize `modularity`: Barber's if `G` is bipartite, else Newman's.

    Parameters
    ----------
    G
        A bipartite graph, a `Biadjacency`, a one-mode graph or a `Projection`.
    resolution
        Above 1 gives more and smaller communities, below 1 fewer and larger ones.
    start
        A partition to improve on; the result is never worse. A node that it lacks starts alone.
    weight
        An edge attribute that a link counts for in place of 1. A one-mode graph's ``weight`` counts unasked.
    seed
        The same seed gives the same communities, in any process and for any number of threads.

    References
    ----------
    V. A. Traag, L. Waltman and N. J. van Eck (2019). From Louvain to Leiden: guaranteeing
    well-connected communities. Scientific Reports 9, 5233.

    Examples
    --------
    >>> import networkx as nx
    >>> import bipartite_rec as br
    >>> br.leiden(nx.davis_southern_women_graph())
    <Communities: 4 of 32 nodes, Barber's modularity 0.3455>
    """
    network = network_of(G, weight)
    resolution = require_number("resolution", resolution, 0)
    seed = require_count("seed", seed, 0)
    start_labels = None if start is None else partition_on(network.nodes, start).labels_with_singletons()
    finder = partial(maximize_modularity, resolution=resolution)
    labels = finder(network, seed, start=start_labels)
    return found_on(network, labels, finder, seed)
