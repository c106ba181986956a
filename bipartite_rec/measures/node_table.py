"""`measure`: a table with a row for each node and a column for each measure.

Most measures come from the other modules of this folder. The two that need a partition are here:
Guimerà and Amaral's participation coefficient and within-community z-score, which give a node's role.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.engine.csr import Links, links_of
from bipartite_rec.errors import Argument, DataError, UsageError, require_count
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency, nodes_of
from bipartite_rec.graph.biadjacency import with_values
from bipartite_rec.graph.partitions import NO_COMMUNITY, Partition, partition_on
from bipartite_rec.graph.side import KINDS, Side, id_index
from bipartite_rec.measures.adjacency import core_numbers, degrees
from bipartite_rec.measures.butterflies import butterflies_by_node
from bipartite_rec.measures.centrality import betweenness, birank_scores, closeness_by_component
from bipartite_rec.measures.overlaps import clustering, redundancy

# Values whose standard deviation is under this share of their mean are equal but for rounding.
_MIN_RELATIVE_SPREAD = 1e-12


def _participation(network: Network, labels: np.ndarray) -> np.ndarray:
    """Return how widely each node's links spread over the communities: 1 − Σ_c (k_c / k)².

    k is the node's strength, and k_c the part of it that goes to the community c. A node without links has 0.
    """
    parts = network.weights_to_communities(labels)
    strengths = parts.sum(axis=1)
    shares = with_values(parts, parts.data / np.repeat(strengths, np.diff(parts.indptr)))
    return np.where(strengths > 0, 1 - shares.power(2).sum(axis=1), 0.0)


def _within_z(network: Network, labels: np.ndarray) -> np.ndarray:
    """Return the z-score of each node's internal strength κ, its links inside its community: (κ − mean) / σ.

    The mean and the standard deviation σ are those of its peers, the nodes of its side in its community.
    Where all peers are alike, the score is 0.
    """
    internal_strengths = network.inside(labels, network.weighted)
    is_item = np.repeat([False, True], network.matrix.shape)
    peers = pd.Series(internal_strengths).groupby(np.where(is_item, 2 * labels + 1, 2 * labels))
    means = peers.transform("mean").to_numpy()
    standard_deviations = peers.transform("std").to_numpy()
    peers_differ = standard_deviations > _MIN_RELATIVE_SPREAD * means
    deviations = internal_strengths - means
    return np.divide(deviations, standard_deviations, out=np.zeros(len(labels)), where=peers_differ)


# These measures need nothing but the links.
_LINK_MEASURES: dict[str, Callable[[Links], np.ndarray]] = {
    "degree": degrees,
    "core": core_numbers,
    "butterflies": butterflies_by_node,
    "clustering": clustering,
    "redundancy": redundancy,
    "closeness": closeness_by_component,
}
# These also need each node's community.
COMMUNITY_MEASURES = {"participation": _participation, "within_z": _within_z}
MEASURES = (*_LINK_MEASURES, "strength", "betweenness", "birank", *COMMUNITY_MEASURES)
WEIGHTED_MEASURES = ("strength", "birank", *COMMUNITY_MEASURES)
_DEFAULT_MEASURES = ("degree", "core", "birank")
_DEFAULT_WEIGHTED_MEASURES = ("strength", "birank")


def measure(
    G: GraphLike,
    *names: str,
    communities: Partition | None = None,
    weight: str | None = None,
    sources: int | str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Compute centralities and other measures for each node.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    *names : str
        Any of the following; by default "degree", "core" and "birank", or with a `weight` "strength" and
        "birank". With `communities`, the last two in this list join them.

        - "degree": the node's links.
        - "strength": the sum of its links' weights. Without a `weight`, that is its degree.
        - "core": the largest k of a part of the graph that holds the node, and in which all have k links.
        - "butterflies": the 4-cycles that it is in.
        - "clustering": its mean Jaccard overlap with the nodes two links away.
        - "redundancy": the share of the pairs of its neighbors that have another neighbor in common;
          NaN under two links.
        - "closeness", "betweenness", "birank": as NetworkX's bipartite functions give them by default.
          So without a `weight`, BiRank reads the edge attribute ``weight`` where there is one. If the graph
          is not connected, closeness is that within the node's component, times the share of the other
          nodes that it reaches.
        - "participation": 0 if all its links go to one community, and nearer 1 the wider they spread.
        - "within_z": the z-score of its links inside its community, among that community's nodes of its side.
    communities : Communities, list of sets or dict, optional
        The communities for "participation" and "within_z". They must hold every node that has a link.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. It works with
        "strength", "birank", "participation" and "within_z". The other measures refuse it.
    sources : int or "all", optional
        Estimate betweenness from the shortest paths of this many random nodes. "all" computes the exact
        values, however long that takes.
    seed : int, default 0
        The seed for drawing those nodes.

    Returns
    -------
    pandas.DataFrame
        Indexed by node name, users first: ``side``, ``id``, ``title``, then the measures.

    Raises
    ------
    DataError
        If `sources` is left out, and exact betweenness would take over about a minute.

    See Also
    --------
    describe : Summarize the whole graph.
    plot.roles : Draw the hubs and the connectors.

    References
    ----------
    M. Latapy, C. Magnien and N. Del Vecchio (2008). Basic notions for the analysis of large two-mode
    networks. Social Networks 30, 31-48.

    X. He, M. Gao, M.-Y. Kan and D. Wang (2017). BiRank: towards ranking on bipartite graphs.
    IEEE Transactions on Knowledge and Data Engineering 29, 57-71.

    R. Guimerà and L. A. N. Amaral (2005). Functional cartography of complex metabolic networks.
    Nature 433, 895-900.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 1, 0], [0, 1, 1]], users=["ann", "bob"])
    >>> br.measure(B, "degree", "betweenness").loc["item:1", ["degree", "betweenness"]].to_dict()
    {'degree': 2.0, 'betweenness': 1.0}
    """
    if not names:
        names = _DEFAULT_MEASURES if weight is None else _DEFAULT_WEIGHTED_MEASURES
        if communities is not None:
            names += tuple(COMMUNITY_MEASURES)
    require_measures(
        names,
        has_communities=communities is not None,
        has_weight=weight is not None,
        has_sources=sources is not None,
    )
    B = as_biadjacency(G, weight, "weight" if "birank" in names else None)
    links = links_of(B.matrix)
    labels = np.empty(0) if communities is None else _community_labels(B, links, communities)
    seed = require_count("seed", seed, 0)
    sampled_sources = _sample_sources(sum(B.matrix.shape), sources, seed)

    def column(name: str) -> np.ndarray | None:
        if name == "betweenness":
            return betweenness(links, sampled_sources, refuse_slow=sources is None)
        if name == "birank":
            return birank_scores(_birank_weights(B) if weight is None else B.weighted(weight))
        if name == "strength":
            weights = B.weighted(weight)
            return np.concatenate([weights.sum(axis=1), weights.sum(axis=0)])
        if name in COMMUNITY_MEASURES:
            return COMMUNITY_MEASURES[name](network_of(B, weight), labels)
        return _LINK_MEASURES[name](links)

    # Betweenness comes first, so that no other work is wasted if it is refused.
    work_order = sorted(set(names), key=lambda name: name != "betweenness")
    columns = {name: column(name) for name in work_order}
    table = {
        "side": np.repeat(np.array(KINDS, object), B.matrix.shape),
        "id": B.users.append(B.items),
        "title": np.concatenate([_titles_or_none(B.user_side), _titles_or_none(B.item_side)]),
    }
    table |= {name: columns[name] for name in names}
    return pd.DataFrame(table, index=id_index(B.nodes).rename("node"))


def require_measures(
    names: Collection[str], *, has_communities: bool, has_weight: bool, has_sources: bool
) -> None:
    """Refuse an unknown name, a measure without what it needs, and an option without its measure."""
    for name in names:
        if not isinstance(name, str) or name not in MEASURES:
            raise UsageError(
                f"There is no measure {name!r:.60}. Name each on its own: {', '.join(MEASURES)}."
            )
        if name in COMMUNITY_MEASURES and not has_communities:
            raise UsageError(f"The measure {name!r} needs communities: pass ", Argument("communities"), ".")
        if has_weight and name not in WEIGHTED_MEASURES:
            raise UsageError(
                f"The measure {name!r} cannot use ",
                Argument("weight"),
                f". Ask for it in a call without one. These can: {', '.join(WEIGHTED_MEASURES)}.",
            )
    if has_sources and "betweenness" not in names:
        raise UsageError(
            Argument("sources", bare=True),
            " goes with the measure 'betweenness'. Name it, or leave this out.",
        )


def _community_labels(B: Biadjacency, links: Links, communities: Partition) -> np.ndarray:
    """Return each node's community. The nodes without links that `communities` lacks share one more."""
    assignment = partition_on(nodes_of(B), communities)
    is_unassigned = assignment.labels == NO_COMMUNITY
    lacking = np.flatnonzero(is_unassigned & (degrees(links) > 0))
    if len(lacking):
        raise DataError(
            f"The communities lack {len(lacking):,} of the graph's linked nodes, such as "
            f"{B.nodes[lacking[0]]!r}. Pass communities of this graph, with its users and its items."
        )
    return np.where(is_unassigned, assignment.count, assignment.labels)


def _sample_sources(n_nodes: int, sources: int | str | None, seed: int) -> np.ndarray | None:
    """Draw the nodes that betweenness searches from, or return None if it searches from all."""
    if sources is None or sources == "all":
        return None
    n_sources = require_count("sources", sources)
    if n_sources >= n_nodes:
        return None
    return np.random.default_rng(seed).choice(n_nodes, n_sources, replace=False)


def _birank_weights(B: Biadjacency) -> sparse.csr_array:
    """Return the links with NetworkX's default weights: the attribute ``weight``, or else 1."""
    weights = B.link_values.get("weight")
    if weights is None:
        return B.matrix
    is_missing = pd.isna(weights)
    if is_missing.all():
        return B.matrix
    filled_weights = np.where(is_missing, 1, weights)
    return replace(B, link_values={"weight": filled_weights}).weighted("weight")


def _titles_or_none(side: Side) -> np.ndarray:
    """Return the side's titles, or None for each node if it has no titles."""
    return np.full(len(side), None) if side.titles is None else side.titles
