"""`project` and `projection_matrix`: the one-mode projection of a bipartite graph onto one of its sides.

Two nodes of that side get an edge if they share a neighbor. There can be as many edges as pairs of nodes, so
their number is estimated first, and a projection that would not fit in memory is refused.
"""

from __future__ import annotations

import logging
from typing import Any

import networkx as nx

from bipartite_rec.engine.csr import links_of
from bipartite_rec.engine.products import EntryFilter
from bipartite_rec.errors import Argument, UsageError, require_choice, require_count, require_number
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import side_named
from bipartite_rec.graph.to_networkx import EDGE_BYTES
from bipartite_rec.projection.edges import edge_finder
from bipartite_rec.projection.result import GRAPH_ADVICE, Projection
from bipartite_rec.projection.weightings import WEIGHTINGS
from bipartite_rec.resource_limits import format_bytes, require_memory

log = logging.getLogger("bipartite_rec")

# A weight and a column take 12 bytes, and the rest is memory to work in.
_BYTES_PER_MATRIX_ENTRY = 16
# Before a larger graph is built, a warning says how to get a smaller one.
_MAX_UNANNOUNCED_BYTES = 10**9


def project(
    G: GraphLike,
    onto: str = "items",
    weighting: str = "resource_allocation",
    *,
    top_k: int | None = None,
    min_weight: float | None = None,
    min_shared: int = 1,
    self_loops: bool = False,
    weight: str | None = None,
) -> nx.Graph:
    """Project a bipartite graph onto one side: join two items if they share a user, or the reverse.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    onto : {"items", "users"}, default "items"
        The side to keep.
    weighting : str, default "resource_allocation"
        How to weight an edge. "resource_allocation" gives the NBI weights of Zhou et al. It and "heat" are
        directed. The undirected ones are "symmetric_allocation", "count", "newman", "adamic_adar", "salton"
        (or "cosine"), "jaccard", "overlap" and "proximity".
    top_k : int, optional
        Keep only each node's `top_k` heaviest edges. An undirected edge stays if either end keeps it. Without
        this, a projection can be thousands of times as large as the data.
    min_weight : float, optional
        Keep only the edges with at least this weight.
    min_shared : int, default 1
        Keep only the edges whose nodes share at least this many neighbors. `top_k` chooses among those.
    self_loops : bool, default False
        Also keep the edge from a node to itself. It counts toward `top_k`.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1. It works with the two allocations, "heat", "count" and "salton".

    Returns
    -------
    networkx.Graph or networkx.DiGraph
        Every node of that side, with its attributes and its ``popularity``, which is its degree in `G`. Each
        edge has a ``weight``. The graph is directed if the weighting is.

    Raises
    ------
    DataError
        If the result would take over half of the machine's memory.

    See Also
    --------
    projection_matrix : Get a projection as a sparse matrix.
    backbone : Keep only the significant edges of a projection.
    similar : List the most similar items or users.
    plot.projection : Draw a map.

    References
    ----------
    T. Zhou, J. Ren, M. Medo and Y.-C. Zhang (2007). Bipartite network projection and personal
    recommendation. Physical Review E 76, 046115.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 1]], items=["x", "y", "z"])
    >>> round(br.project(B)["item:x"]["item:z"]["weight"] * 18, 9)
    5.0

    To see a node's edges, look up its node name by its id or title:

    >>> G = br.datasets.southern_women()
    >>> P = br.project(G, top_k=2)
    >>> sorted(P[br.find(G, "E13")])
    ['item:E10', 'item:E12']
    """
    projection = _project(
        G,
        onto,
        weighting,
        top_k=top_k,
        min_weight=min_weight,
        min_shared=min_shared,
        self_loops=self_loops,
        weight=weight,
        executor=None,
        will_be_graph=True,
    )
    return projection.to_graph()


def projection_matrix(
    G: GraphLike,
    onto: str = "items",
    weighting: str = "resource_allocation",
    *,
    top_k: int | None = None,
    min_weight: float | None = None,
    min_shared: int = 1,
    self_loops: bool = False,
    weight: str | None = None,
    executor: Any = None,
) -> Projection:
    """Project a bipartite graph onto one side, and return a sparse matrix.

    This is much faster and smaller than the NetworkX graph that `project` builds.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    onto : {"items", "users"}, default "items"
        The side to keep.
    weighting : str, default "resource_allocation"
        How to weight an edge. "resource_allocation" gives the NBI weights of Zhou et al. It and "heat" are
        directed. The undirected ones are "symmetric_allocation", "count", "newman", "adamic_adar", "salton"
        (or "cosine"), "jaccard", "overlap" and "proximity".
    top_k : int, optional
        Keep only each node's `top_k` heaviest edges. An undirected edge stays if either end keeps it. Without
        this, a projection can be thousands of times as large as the data.
    min_weight : float, optional
        Keep only the edges with at least this weight.
    min_shared : int, default 1
        Keep only the edges whose nodes share at least this many neighbors. `top_k` chooses among those.
    self_loops : bool, default False
        Also keep the edge from a node to itself. It counts toward `top_k`.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1. It works with the two allocations, "heat", "count" and "salton".
    executor : dask.distributed.Client, optional
        A Dask cluster to run on. By default the work runs on this machine's threads.

    Returns
    -------
    Projection
        The weights as ``matrix``, with the ``ids`` of its rows and columns.

    See Also
    --------
    project : Project the graph onto one side.
    backbone : Keep only the significant edges of a projection.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 1, 0], [1, 1, 1]])
    >>> br.projection_matrix(B, weighting="count").to_frame()
       source  target  weight
    0       0       1     2.0
    1       0       2     1.0
    2       1       2     1.0
    """
    return _project(
        G,
        onto,
        weighting,
        top_k=top_k,
        min_weight=min_weight,
        min_shared=min_shared,
        self_loops=self_loops,
        weight=weight,
        executor=executor,
        will_be_graph=False,
    )


def _project(
    G: GraphLike,
    onto: str,
    weighting_name: str,
    *,
    top_k: int | None,
    min_weight: float | None,
    min_shared: int,
    self_loops: bool,
    weight: str | None,
    executor: Any,
    will_be_graph: bool,
) -> Projection:
    """Check the arguments and project. With `will_be_graph`, the result must fit in memory as a graph."""
    B = as_biadjacency(G, weight)
    require_choice("onto", onto, ("items", "users"))
    require_choice("weighting", weighting_name, WEIGHTINGS)
    require_choice("self_loops", self_loops, (True, False))
    if weight is not None:
        _require_takes_weights(weighting_name)
    weighting = WEIGHTINGS[weighting_name]
    side = side_named(B, onto)
    keep = _edges_to_keep(top_k, min_weight, len(side))
    links = links_of(B.weighted(weight), weighted=weight is not None)
    if onto == "users":
        links = links.swapped
    finder = edge_finder(links, weighting, keep, self_loops, require_count("min_shared", min_shared))

    description = f"The projection onto {onto}"
    n_entries = finder.expected_edges
    if will_be_graph:
        # An undirected edge is two entries, unless `top_k` lets only one of its ends keep it.
        n_edges = n_entries if weighting.directed or top_k else n_entries / 2
        require_memory(description, n_edges, EDGE_BYTES, *GRAPH_ADVICE)
        _warn_of_a_large_graph(description, n_edges)
    advice = "Pass ", Argument("top_k", bare=True), ", or a smaller one, to keep each node's heaviest edges."
    require_memory(description, n_entries, _BYTES_PER_MATRIX_ENTRY, *advice)

    matrix = finder.edges(executor).to_scipy(len(side))
    if not weighting.directed and (top_k or weight):
        # With `top_k`, an edge stays if either end keeps it. With weights, its two directions can differ
        # in their last bit.
        matrix = matrix.maximum(matrix.T.tocsr())
    if weight is None:
        popularity = links.by_item.row_lengths
    else:
        # A link of weight 0 is not among `links`, but it counts toward the degree.
        popularity = B.matrix.count_nonzero(axis=1 if onto == "users" else 0)
    return Projection(matrix, side, popularity, weighting_name, weighting.directed)


def _warn_of_a_large_graph(description: str, n_edges: float) -> None:
    size = n_edges * EDGE_BYTES
    if size > _MAX_UNANNOUNCED_BYTES:
        log.warning(
            "%s will have about %s edges, and take %s as a NetworkX graph. "
            "To keep only each node's heaviest edges, pass %s.",
            description,
            f"{n_edges:,.0f}",
            format_bytes(size),
            Argument("top_k", 10),
        )


def _require_takes_weights(weighting_name: str) -> None:
    """Refuse a weighting that can only count links."""
    if WEIGHTINGS[weighting_name].takes_weights:
        return
    alternatives = ", ".join(repr(name) for name, weighting in WEIGHTINGS.items() if weighting.takes_weights)
    raise UsageError(
        f"The weighting {weighting_name!r} counts links and takes no ",
        Argument("weight"),
        f". Leave it out, or use {alternatives}.",
    )


def _edges_to_keep(top_k: int | None, min_weight: float | None, n_nodes: int) -> EntryFilter:
    """Check `top_k` and `min_weight`, and return them as the engine takes them, where 0 is no limit."""
    max_edges = 0 if top_k is None else min(require_count("top_k", top_k), n_nodes)
    weight_floor = 0.0 if min_weight is None else require_number("min_weight", min_weight)
    return EntryFilter(max_edges, weight_floor)
