"""Communities of the highest modularity, by the Leiden algorithm. The algorithm itself is in `search`."""

from __future__ import annotations

from functools import partial

import numpy as np

from bipartite_rec.communities.joining import join_by_links
from bipartite_rec.communities.network import AnyGraph, Network, network_of
from bipartite_rec.communities.result import (
    Communities,
    as_communities,
    found_on,
    known_labels,
    measured_on,
    with_columns,
)
from bipartite_rec.communities.search.fixed_count import maximize_with_count
from bipartite_rec.communities.search.modularity_search import maximize_modularity, nearest_optimum
from bipartite_rec.communities.succession import Members, predecessors_of, renumbered
from bipartite_rec.errors import Argument, DataError, require_count, require_number
from bipartite_rec.graph.partitions import NO_COMMUNITY, Partition, largest_first, with_singletons

# Many quite different partitions score about the same. So communities that come from earlier data are
# rearranged only if that raises the modularity by more than this share of it.
_MIN_GAIN = 0.03


def leiden(
    G: AnyGraph,
    *,
    k: int | None = None,
    resolution: float = 1.0,
    start: Partition | None = None,
    weight: str | None = None,
    seed: int = 0,
) -> Communities:
    """Find the communities of highest modularity, with the Leiden algorithm.

    A bipartite graph is scored by Barber's modularity, and a one-mode graph by Newman's.

    Parameters
    ----------
    G : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or a one-mode graph such as a projection.
    k : int, optional
        Find exactly this many communities among the nodes that have links. A community may then consist of
        parts that are not connected. By default the search chooses the number.
    resolution : float, default 1.0
        A value above 1 gives more and smaller communities, and one below 1 gives fewer and larger ones. With
        `k`, a higher value makes their sizes more even.
    start : Communities, list of sets, dict, Series or DataFrame, optional
        Communities to improve on. Without `k`, the result is never worse. New nodes start in the community
        that they are most linked to. Communities that live on keep their names, and those of a `Communities`
        keep their numbers too. If it was found on other data, it is rearranged only for a gain in modularity
        of over 3%.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link of a bipartite graph counts as 1, and a one-mode graph uses its attribute ``weight``.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    Communities
        Sets of nodes, the largest first unless `start` decides their numbers.

    See Also
    --------
    hierarchy : Find communities within communities.
    significance : Test a statistic against shuffled graphs.
    bsscd : Find communities by pairing similar nodes.
    plot.communities : Draw the communities.

    References
    ----------
    V. A. Traag, L. Waltman and N. J. van Eck (2019). From Louvain to Leiden: guaranteeing
    well-connected communities. Scientific Reports 9, 5233.

    Examples
    --------
    >>> import networkx as nx
    >>> import bipartite_rec as br
    >>> br.leiden(nx.davis_southern_women_graph())
    <Communities: 4 communities of 32 nodes; Barber's modularity 0.3455>
    >>> len(br.leiden(nx.davis_southern_women_graph(), k=2))
    2
    """
    network = network_of(G, weight)
    resolution = require_number("resolution", resolution, 0)
    seed = require_count("seed", seed, 0)
    finder = partial(maximize_modularity, resolution=resolution)
    if k is not None:
        finder = partial(maximize_with_count, count=_require_feasible(k, network), resolution=resolution)
    if start is None:
        return found_on(network, finder(network, seed), finder, seed)

    earlier = as_communities(start)
    earlier_labels = known_labels(earlier, network.nodes)
    joined_labels = join_by_links(network, earlier_labels)
    start_labels = largest_first(with_singletons(joined_labels, len(earlier)))
    labels = finder(network, seed, start=start_labels)
    # On the graph that the communities were found on, which has the same degrees, any gain is wanted.
    is_of_other_data = isinstance(start, Communities) and not np.array_equal(start.degrees, network.degrees)
    if is_of_other_data and k is None:
        nearest = nearest_optimum(network, seed, start_labels, resolution)
        if not _is_much_better(network, labels, nearest, resolution):
            labels = nearest

    labels = largest_first(labels)
    predecessors = predecessors_of(_linked_members(network, earlier_labels), _linked_members(network, labels))
    names = {new: earlier.names[old] for new, old in predecessors.items() if old in earlier.names}
    if isinstance(start, Communities):
        labels = renumbered(labels, predecessors)
        names = {predecessors[label]: name for label, name in names.items()}
    return with_columns(measured_on(network, labels, finder, seed), names=names)


def _is_much_better(network: Network, labels: np.ndarray, other: np.ndarray, resolution: float) -> bool:
    other_modularity = network.modularity(other, resolution)
    gain = network.modularity(labels, resolution) - other_modularity
    return gain > _MIN_GAIN * abs(other_modularity)


def _require_feasible(k: int, network: Network) -> int:
    k = require_count("k", k)
    n_linked = np.count_nonzero(network.node_strengths)
    if k > n_linked:
        raise DataError(
            Argument("k", k), f" asks for more communities than the {n_linked:,} nodes with links can make."
        )
    return k


def _linked_members(network: Network, labels: np.ndarray) -> Members:
    """Return the nodes that have both links and a community."""
    strengths = network.node_strengths
    nodes = np.flatnonzero((strengths > 0) & (labels != NO_COMMUNITY))
    return Members(nodes, labels[nodes], strengths[nodes])
