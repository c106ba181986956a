"""The table of measures with a row for each node."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.engine.csr import Links, links_of
from bipartite_rec.errors import Argument, DataError, UsageError, require_count
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency, nodes_of
from bipartite_rec.graph.partitions import Partition, partition_on
from bipartite_rec.graph.side import id_index
from bipartite_rec.measures.adjacency import core_numbers, degrees
from bipartite_rec.measures.birank import birank_scores
from bipartite_rec.measures.butterflies import butterflies_by_node
from bipartite_rec.measures.overlaps import clustering, redundancy
from bipartite_rec.measures.roles import participation, within_z
from bipartite_rec.measures.shortest_paths import betweenness, closeness

_OF_LINKS: dict[str, Callable[[Links], np.ndarray]] = {
    "degree": degrees,
    "core": core_numbers,
    "butterflies": butterflies_by_node,
    "clustering": clustering,
    "redundancy": redundancy,
    "closeness": closeness,
}
OF_COMMUNITIES = {"participation": participation, "within_z": within_z}
MEASURES = (*_OF_LINKS, "betweenness", "birank", *OF_COMMUNITIES)


def measure(
    G: GraphLike,
    *names: str,
    communities: Partition | None = None,
    sources: int | str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a table of measures with a row for each node.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    *names
        Any of the following; by default "degree", "core" and "birank", and with `communities` the last two.

        - "degree": the node's links.
        - "core": the largest k of a part of the graph that holds the node, and in which all have k links.
        - "butterflies": the 4-cycles that it is in.
        - "clustering": its mean Jaccard overlap with the nodes two links away.
        - "redundancy": the share of the pairs of its neighbors that have another neighbor in common;
          NaN under two links.
        - "closeness", "betweenness", "birank": as NetworkX's bipartite functions give them by default.
          So BiRank, alone of all, reads the edge attribute ``weight`` where there is one.
        - "participation": 0 if all its links go to one community, and nearer 1 the wider they spread.
        - "within_z": the z-score of its links inside its community, among that community's nodes of its side.
    communities
        A `Communities`, a list of sets of nodes, or a dict from node to community. It must hold every
        node that has a link.
    sources
        Estimate betweenness from the shortest paths of this many nodes, drawn at random. "all" asks
        for the exact values, however long they take.
    seed
        Decides that draw.

    Returns
    -------
    pandas.DataFrame
        Indexed by node name, users first: ``side``, ``id``, ``title``, then the measures.

    Raises
    ------
    DataError
        If `sources` is left out, and exact betweenness would take over about a minute.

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
    names = names or ("degree", "core", "birank", *(() if communities is None else OF_COMMUNITIES))
    require_measures(names, communities is not None, sources is not None)
    B = as_biadjacency(G, "weight" if "birank" in names else None)
    links = links_of(B.matrix)
    labels = np.empty(0) if communities is None else _labels(B, links, communities)
    sample = _sample(sum(B.matrix.shape), sources, require_count("seed", seed, 0))

    def column(name: str) -> np.ndarray | None:
        if name == "betweenness":
            return betweenness(links, sample, refuse_long=sources is None)
        if name == "birank":
            return birank_scores(_weights(B))
        return _OF_LINKS[name](links) if name in _OF_LINKS else OF_COMMUNITIES[name](links, labels)

    # Betweenness first, so that its refusal wastes no other work.
    columns = {name: column(name) for name in sorted(set(names), key=lambda name: name != "betweenness")}
    sides = B.user_side, B.item_side
    table = {
        "side": np.repeat(np.array(["user", "item"], object), B.matrix.shape),
        "id": B.users.append(B.items),
        "title": np.concatenate([np.full(len(s), None) if s.titles is None else s.titles for s in sides]),
    }
    return pd.DataFrame(table | {name: columns[name] for name in names}, id_index(B.nodes).rename("node"))


def require_measures(names: Collection[str], has_communities: bool, has_sources: bool) -> None:
    """Refuse an unknown name, a measure without what it needs, and an option without its measure."""
    for name in names:
        if not isinstance(name, str) or name not in MEASURES:
            raise UsageError(
                f"There is no measure {name!r:.60}. Name each on its own: {', '.join(MEASURES)}."
            )
        if name in OF_COMMUNITIES and not has_communities:
            raise UsageError(f"The measure {name!r} needs communities: pass ", Argument("communities"), ".")
    if has_sources and "betweenness" not in names:
        raise UsageError(
            Argument("sources", bare=True),
            " goes with the measure 'betweenness'. Name it, or leave this out.",
        )


def _labels(B: Biadjacency, links: Links, communities: Partition) -> np.ndarray:
    """The community of each node. The unlinked ones that `communities` lack share one more."""
    assignment = partition_on(nodes_of(B), communities)
    labels = assignment.labels
    if (lacking := np.flatnonzero((labels < 0) & (degrees(links) > 0))).size:
        raise DataError(
            f"The communities lack {len(lacking):,} of the graph's linked nodes, such as "
            f"{B.nodes[lacking[0]]!r}. Pass communities of this graph, with its users and its items."
        )
    return np.where(labels < 0, assignment.count, labels)


def _sample(nodes: int, sources: int | str | None, seed: int) -> np.ndarray | None:
    """The nodes to search from; None is all."""
    if sources is None or sources == "all" or (count := require_count("sources", sources)) >= nodes:
        return None
    return np.random.default_rng(seed).choice(nodes, count, replace=False)


def _weights(B: Biadjacency) -> sparse.csr_array:
    """The links with NetworkX's default weights: the attribute ``weight``, or else 1."""
    values = B.link_values.get("weight")
    if values is None or (lacking := pd.isna(values)).all():
        return B.matrix
    return replace(B, link_values={"weight": np.where(lacking, 1, values)}).weighted("weight")
