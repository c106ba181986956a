"""Project a bipartite graph onto one of its sides."""

from typing import Any

import networkx as nx

from bipartite_rec.engine.csr import links_of
from bipartite_rec.engine.products import Keep
from bipartite_rec.errors import Argument, UsageError, require_choice, require_count, require_number
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import side_named
from bipartite_rec.graph.to_networkx import EDGE_BYTES
from bipartite_rec.memory import require_memory
from bipartite_rec.projection.edges import edge_finder
from bipartite_rec.projection.result import GRAPH_ADVICE, Projection
from bipartite_rec.projection.weightings import WEIGHTINGS

_ENTRY_BYTES = 16  # a weight and a column take 12; the rest is room to work in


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
    """Link the nodes of one side that share a neighbor, and weigh the links.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    onto
        "items" or "users".
    weighting
        "resource_allocation" (the NBI weights of Zhou et al.) or "heat", which give a DiGraph; or
        "symmetric_allocation", "count", "newman", "adamic_adar", "salton", "jaccard", "overlap"
        or "proximity".
    top_k
        Keep each node's `top_k` heaviest edges, without building the rest. An undirected edge
        stays if either end keeps it.
    min_weight
        Keep the edges of this weight and up.
    min_shared
        Keep the edges of nodes that share at least so many neighbors. `top_k` chooses among those.
    self_loops
        Keep the edge from a node to itself. It counts toward `top_k` like any other.
    weight
        An edge attribute, such as "rating", that a link counts for in place of 1. It goes with
        the first four weightings and with "salton".

    Returns
    -------
    networkx.Graph or networkx.DiGraph
        Every node of that side with its attributes and ``popularity``, its degree in `G`.
        Edges have ``weight``.

    Raises
    ------
    DataError
        If the result would take over half of the machine's memory.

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
    """
    return _project(
        G, onto, weighting, top_k, min_weight, min_shared, self_loops, weight, None, as_graph=True
    ).to_graph()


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
    """Do as `project` does, but return a sparse matrix: far quicker and smaller than a graph.

    `executor` is a Dask ``Client`` to run on in place of this machine's threads.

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
        G, onto, weighting, top_k, min_weight, min_shared, self_loops, weight, executor, as_graph=False
    )


def _project(
    G: GraphLike,
    onto: str,
    name: str,
    top_k: int | None,
    min_weight: float | None,
    min_shared: int,
    self_loops: bool,
    weight: str | None,
    executor: Any,
    as_graph: bool,
) -> Projection:
    B = as_biadjacency(G, weight)
    require_choice("onto", onto, ("items", "users"))
    require_choice("weighting", name, WEIGHTINGS)
    require_choice("self_loops", self_loops, (True, False))
    weighting, side = WEIGHTINGS[name], side_named(B, onto)
    if weight is not None and not weighting.takes_weights:
        able = ", ".join(repr(other) for other in WEIGHTINGS if WEIGHTINGS[other].takes_weights)
        raise UsageError(
            f"The weighting {name!r} counts links and takes no ",
            Argument("weight"),
            f". Leave it out, or use {able}.",
        )
    keep = Keep(
        0 if top_k is None else min(require_count("top_k", top_k), len(side)),
        0.0 if min_weight is None else require_number("min_weight", min_weight),
    )
    links = links_of(B.weighted(weight), weight is not None)
    links = links if onto == "items" else links.swapped
    finder = edge_finder(links, weighting, keep, self_loops, require_count("min_shared", min_shared))

    edges = finder.expected_edges
    if as_graph:
        pairs = edges if weighting.directed or top_k else edges / 2
        require_memory(f"The projection onto {onto}", pairs, EDGE_BYTES, *GRAPH_ADVICE)
    advice = "Pass ", Argument("top_k", bare=True), ", or a smaller one, to keep each node's heaviest edges."
    require_memory(f"The projection onto {onto}", edges, _ENTRY_BYTES, *advice)

    matrix = finder.edges(executor).to_scipy(len(side))
    if not weighting.directed and (top_k or weight):
        # With weights, the two directions can differ in their last bit.
        matrix = matrix.maximum(matrix.T.tocsr())
    popularity = (
        links.by_item.row_lengths if weight is None else B.matrix.count_nonzero(axis=int(onto == "users"))
    )
    return Projection(matrix, side, popularity, name, weighting.directed)
