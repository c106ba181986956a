"""What NetworkX's dispatcher calls. The kernels are imported only once a call is ours to answer.

A graph is never converted ahead of the call: NetworkX would cache the result, and ``G[u][v]["weight"] = 2``
does not clear that cache.
"""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from itertools import accumulate
from typing import Any

import networkx as nx

from bipartite_rec.backend import FUNCTIONS

# The arguments that we answer at their defaults only: their place in a call, and that default.
_FIXED: dict[str, dict[str, tuple[int, object]]] = {
    "projected_graph": {"multigraph": (2, False)},
    "closeness_centrality": {"u": (1, None), "distance": (2, None), "sp": (4, None)},
    "betweenness_centrality": {"k": (1, None), "weight": (3, None), "endpoints": (4, False)},
}
_LOCAL = ("node_redundancy", *(name for name in FUNCTIONS if name.endswith("projected_graph")))


def convert_from_nx(G: nx.Graph, *_: Any, **__: Any) -> nx.Graph:
    return G


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """True, or the reason to decline. What only a pass over the edges shows, the function itself declines."""
    G, nodes = _graph_and_nodes(args, kwargs)
    if not isinstance(G, nx.Graph) or G.is_directed() or G.is_multigraph():
        return "the graph is directed, or a multigraph"
    if len(G) < 2:
        return "the graph has under two nodes"
    for argument, (place, default) in _FIXED.get(name, {}).items():
        if (args[place] if place < len(args) else kwargs.get(argument, default)) is not default:
            return f"{argument} is not {default}"
    # An iterator is left unread, for NetworkX.
    if nodes is not None and not (isinstance(nodes, Collection) and all(node in G for node in nodes)):
        return "nodes is not a collection of the graph's nodes"
    return True


def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """True, or why NetworkX would be done before we had read the graph."""
    G, nodes = _graph_and_nodes(args, kwargs)
    if name == "bipartite_degree_centrality":
        return "degrees need no pass over the edges"
    if name in _LOCAL and nodes is not None and 10 * len(nodes) < len(G):
        steps = accumulate(len(G[neighbor]) for node in nodes for neighbor in G[node])
        if not any(total > len(G) for total in steps):
            return "these nodes reach little of the graph"
    return True


def _graph_and_nodes(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    G = args[0] if args else kwargs.get("G", kwargs.get("B"))
    return G, args[1] if len(args) > 1 else kwargs.get("nodes")


def _run(name: str, *args: Any, **kwargs: Any) -> Any:
    from bipartite_rec.backend import functions

    # The cache holds only the graph itself, but NetworkX would warn of stale results whenever it is used.
    cache = getattr(_graph_and_nodes(args, kwargs)[0], "__networkx_cache__", None) or {}
    cache.get("backends", {}).pop("bipartite_rec", None)
    function = getattr(functions, name)
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise NotImplementedError(f"{name} has an argument that this backend does not know") from error
    return function(*args, **kwargs)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise AttributeError(f"The backend bipartite_rec has no function {name!r}.")
    return partial(_run, name)
