"""What NetworkX's dispatcher calls. The kernels are imported only once a call is ours to answer.

A graph is never converted ahead of the call: NetworkX would cache the result, and ``G[u][v]["weight"] = 2``
does not clear that cache.
"""

import inspect
from collections.abc import Callable, Collection, Hashable
from functools import partial
from itertools import accumulate
from typing import Any

import networkx as nx

from bipartite_rec.backend import FUNCTIONS

# We answer these arguments at their defaults only. Each has its position in a call, and that default.
_DEFAULT_ONLY_ARGUMENTS: dict[str, dict[str, tuple[int, object]]] = {
    "projected_graph": {"multigraph": (2, False)},
    "closeness_centrality": {"u": (1, None), "distance": (2, None), "sp": (4, None)},
    "betweenness_centrality": {"k": (1, None), "weight": (3, None), "endpoints": (4, False)},
}
# In these functions NetworkX looks only two steps from the given nodes, whereas we read the whole graph.
_LOCAL_FUNCTIONS = ("node_redundancy", *(name for name in FUNCTIONS if name.endswith("projected_graph")))
# The given nodes count as few if the graph has over this many times as many.
_FEW_NODES_RATIO = 10
# On a graph with fewer edges, NetworkX is faster than we are. Two of its functions keep up for longer.
_MIN_EDGES = 200
_MIN_EDGES_BY_FUNCTION = {"birank": 1000, "core_number": 3000}


def convert_from_nx(G: nx.Graph, *_: Any, **__: Any) -> nx.Graph:
    """Return the graph as it is, since each function reads it anew."""
    return G


def convert_to_nx(result: Any, **_: Any) -> Any:
    """Return the result as it is, since it already has NetworkX's form."""
    return result


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """Return True, or the reason to decline the call.

    Some reasons show only in a pass over the edges. For those, the function itself declines.
    """
    G, nodes = _graph_and_nodes(args, kwargs)
    if not isinstance(G, nx.Graph) or G.is_directed() or G.is_multigraph():
        return "the graph is directed, or a multigraph"
    if len(G) < 2:
        return "the graph has under two nodes"
    for argument, (position, default) in _DEFAULT_ONLY_ARGUMENTS.get(name, {}).items():
        value = args[position] if position < len(args) else kwargs.get(argument, default)
        if value is not default:
            return f"{argument} is not {default}"
    # An iterator is no collection, so it is left unread, for NetworkX.
    if nodes is not None and not (isinstance(nodes, Collection) and all(node in G for node in nodes)):
        return "nodes is not a collection of the graph's nodes"
    return True


def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """Return True, or the reason why NetworkX would be done before we had read the graph."""
    G, nodes = _graph_and_nodes(args, kwargs)
    if name == "bipartite_degree_centrality":
        return "degrees need no pass over the edges"
    if _has_fewer_edges(G, _MIN_EDGES_BY_FUNCTION.get(name, _MIN_EDGES)):
        return "the graph is small"
    if name in _LOCAL_FUNCTIONS and nodes is not None and _reach_little(G, nodes):
        return "these nodes reach little of the graph"
    return True


def _has_fewer_edges(G: nx.Graph, n_edges: int) -> bool:
    """Tell whether `G` has fewer than `n_edges` edges, without counting all those of a large graph."""
    running_degrees = accumulate(len(neighbors) for _, neighbors in G.adjacency())
    return all(total < 2 * n_edges for total in running_degrees)


def _reach_little(G: nx.Graph, nodes: Collection[Hashable]) -> bool:
    """Tell whether `nodes` are few, and start no more walks of two steps than the graph has nodes."""
    if _FEW_NODES_RATIO * len(nodes) >= len(G):
        return False
    running_totals = accumulate(len(G[neighbor]) for node in nodes for neighbor in G[node])
    return all(total <= len(G) for total in running_totals)


def _graph_and_nodes(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """Return the graph of a call, and its second argument or its ``nodes``, or None if it has neither."""
    G = args[0] if args else kwargs.get("G", kwargs.get("B"))
    nodes = args[1] if len(args) > 1 else kwargs.get("nodes")
    return G, nodes


def _run(name: str, *args: Any, **kwargs: Any) -> Any:
    """Answer a call with the function of that name in `functions.py`."""
    from bipartite_rec.backend import functions

    # The cache holds only the graph itself, but NetworkX would warn of stale results whenever it is used.
    G, _ = _graph_and_nodes(args, kwargs)
    cache = getattr(G, "__networkx_cache__", None) or {}
    cache.get("backends", {}).pop("bipartite_rec", None)

    function = getattr(functions, name)
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise NotImplementedError(f"{name} has an argument that this backend does not know") from error
    return function(*args, **kwargs)


def __getattr__(name: str) -> Callable[..., Any]:
    """Return one of `FUNCTIONS`, which the dispatcher looks up as attributes of this module."""
    if name not in FUNCTIONS:
        raise AttributeError(f"The backend bipartite_rec has no function {name!r}.")
    return partial(_run, name)
