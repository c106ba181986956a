"""BSSCD: communities from each node's most similar node."""

from functools import partial

import numpy as np

from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.communities.search.modularity_search import search
from bipartite_rec.communities.search.pairing import joined_pairs, likeliest_groups
from bipartite_rec.engine.csr import Links, links_of
from bipartite_rec.engine.products import Keep
from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.partitions import largest_first
from bipartite_rec.projection.edges import edge_finder
from bipartite_rec.projection.weightings import Weighting, similarity_named


def bsscd(G: GraphLike, *, similarity: str = "salton", refine: bool = False, seed: int = 0) -> Communities:
    """Find communities by BSSCD, which needs no number of them.

    Each node pairs with its most similar node of the same side, and pairs that overlap join into
    groups. Each item group then merges into the user group that has the most links to it above chance.
    The paper's open description leaves both measures unstated, so this is a reconstruction.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    similarity
        Any symmetric weighting of `project`.
    refine
        Hand the result to `leiden` as its start. Plain BSSCD gives many small groups of low
        modularity; refined, they become a few broad ones.
    seed
        The seed for refining. Plain BSSCD draws no random numbers.

    References
    ----------
    Chen, Yan, Wang et al. (2016), who introduced BSSCD.

    Examples
    --------
    >>> import networkx as nx
    >>> import bipartite_rec as br
    >>> br.bsscd(nx.davis_southern_women_graph())
    <Communities: 5 of 32 nodes, Barber's modularity 0.2378>
    """
    network = network_of(as_biadjacency(G))
    similarity_named(similarity)
    seed = require_count("seed", seed, 0)
    require_choice("refine", refine, (True, False))
    finder = partial(_plain, similarity=similarity)
    labels = finder(network, seed)
    if refine:
        return found_on(network, search(network, seed, start=largest_first(labels)), seed=seed)
    return found_on(network, labels, finder, seed)


def _plain(network: Network, _seed: int, similarity: str) -> np.ndarray:
    links, weighting = links_of(network.matrix), similarity_named(similarity)
    user_groups, item_groups = _groups(links.swapped, weighting), _groups(links, weighting)
    merged_into = likeliest_groups(
        links.by_item,
        item_groups,
        np.argsort(item_groups),
        user_groups,
        np.bincount(user_groups, links.user_degrees).astype(np.int64),
    )
    item_labels = np.where(merged_into >= 0, merged_into, len(user_groups) + np.arange(len(item_groups)))[
        item_groups
    ]
    return np.concatenate([user_groups, item_labels])


def _groups(links: Links, weighting: Weighting) -> np.ndarray:
    """Join each item to its most similar one. A group goes by the position of its first item."""
    return joined_pairs(edge_finder(links, weighting, Keep(best=1)).edges())
