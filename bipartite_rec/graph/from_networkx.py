"""From NetworkX graphs to arrays."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from numbers import Real
from operator import itemgetter
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import user_lists
from bipartite_rec.graph.occurrences import LinkArrays, Occurrences, still_valid
from bipartite_rec.graph.partitions import AssignedNodes
from bipartite_rec.graph.rules import Rules
from bipartite_rec.graph.side import KINDS, Side, id_index, node_order, object_array

# The side that each value of the attribute `bipartite` stands for. Some graph files give it back as text.
_KIND_OF_MARK: dict[Hashable, str] = {0: "user", 1: "item", "0": "user", "1": "item"}
_HOW_TO_MARK = (
    "Set bipartite=0 on users and bipartite=1 on items, or use Biadjacency.from_graph(G, users=...)."
)

EMPTY_GRAPH = "The graph is empty: it has no users and no items."

# Each node's attribute dict, by node.
Records = Mapping[Hashable, Mapping[str, Any]]


class BiadjacencyFields(NamedTuple):
    """The arguments of `Biadjacency`, which documents them."""

    matrix: sparse.csr_array
    user_side: Side
    item_side: Side
    link_values: dict[str, np.ndarray]
    disliked: sparse.csr_array | None
    graph_attributes: dict[str, Any]
    occurrences: Occurrences | None


class AbstractProjection(ABC):
    """A projection as arrays. `Projection`, in a higher layer, is the one."""

    side: Side

    @abstractmethod
    def to_graph(self) -> nx.Graph: ...


def is_one_mode(G: object) -> bool:
    """Tell whether `G` is a NetworkX graph with all its nodes on one side, or on none."""
    return isinstance(G, nx.Graph) and len({str(mark) for _, mark in G.nodes(data="bipartite")}) == 1


def has_one_side(G: object) -> bool:
    """Tell whether `G` is a projection or another one-mode graph, and so not bipartite."""
    return isinstance(G, AbstractProjection) or is_one_mode(G)


def require_onto_fits_one_side(onto: str, kind: str | None) -> None:
    """Refuse `onto="users"` for a one-mode graph whose nodes are of another `kind`."""
    if onto == "users" and kind != "user":
        raise UsageError(
            "This graph has one side only. Leave out ", Argument("onto"), ", or pass the bipartite graph."
        )


def projected_kind(G: object) -> str | None:
    """Return "user" or "item" if `G` is a projection onto that side, or a backbone of one, and else None.

    A NetworkX graph is one if all its nodes are marked as of one side, and it has edges or a weighting.
    """
    if isinstance(G, AbstractProjection):
        return G.side.kind
    if not (isinstance(G, nx.Graph) and is_one_mode(G)):
        return None
    if nx.is_empty(G) and "weighting" not in G.graph:
        return None
    _, mark = next(iter(G.nodes(data="bipartite")))
    return _KIND_OF_MARK.get(str(mark))


def refuse_projection(G: object) -> None:
    """Refuse a projection where both sides are needed, and name the calls that take one."""
    kind = projected_kind(G)
    if kind is None:
        return
    graph = "P" if isinstance(G, nx.Graph) else "P.to_graph()"
    raise DataError(
        f"This is a projection: a one-mode graph of {kind}s alone. The call needs both users and items, so "
        "pass the bipartite graph that it was made from. For a projection P, br.leiden(P) finds communities, "
        f"br.plot.projection(P, groups) draws them, and nx.to_pandas_edgelist({graph}) lists the edges. "
        "NetworkX has the measures, such as "
        f"nx.pagerank({graph}) for the nodes and nx.density({graph}) for the whole."
    )


def _way_to_a_graph(given: object) -> str:
    """Return the advice for a caller who passed `given` in place of a graph."""
    # A hierarchy knows its best communities.
    if isinstance(getattr(given, "best", given), AssignedNodes):
        return (
            "These are communities. Pass the graph that they were found on instead, as in "
            "br.significance(G). To draw them, pass both, as in br.plot.communities(G, groups)."
        )
    return "Make one with read_graph, from_frame or Biadjacency.from_scipy."


def unpack(G: nx.Graph, users: Iterable[Hashable] | None, keep: Collection[str] | None) -> BiadjacencyFields:
    """Convert a bipartite graph, with the edge attributes in `keep`, or all of them for None.

    The remembered occurrences come along with the attribute ``time``.
    """
    # Given users overrule the marks of a NetworkX graph.
    if users is None or not isinstance(G, nx.Graph):
        refuse_projection(G)
    if not isinstance(G, nx.Graph):
        raise TypeError(
            f"Expected a NetworkX graph or a Biadjacency, not {type(G).__name__}. {_way_to_a_graph(G)}"
        )
    if not len(G):
        raise DataError(EMPTY_GRAPH)
    records = dict(G.nodes(data=True))
    user_nodes, item_nodes = _marked_sides(records) if users is None else _given_sides(records, users)
    if not (user_nodes and item_nodes):
        raise DataError(f"The graph is one-mode: it needs users and items to be bipartite. {_HOW_TO_MARK}")
    user_side = _side_of("user", user_nodes, records)
    item_side = _side_of("item", item_nodes, records)
    if G.is_directed() or G.is_multigraph():
        G = _simplified(G)

    graph_attributes = dict(G.graph)
    occurrence_cells = None
    if user_lists.are_occurrences(user_side.attributes.get("occurrences")):
        occurrence_cells = user_side.attributes.pop("occurrences")
        stated_rules = user_lists.rules_beside_occurrences(occurrence_cells, user_side)
        graph_attributes = stated_rules.as_attributes() | graph_attributes
    rules = Rules.of(graph_attributes)
    if keep is not None:
        keep = _attributes_to_read(keep, rules)

    matrix, link_values = _links(G, user_side.nodes, item_side.nodes, keep)
    disliked = user_lists.read_disliked(user_side.attributes.pop("disliked", None), user_side, item_side)
    occurrences = None
    if occurrence_cells is not None and (keep is None or "time" in keep):
        rows = user_lists.read_occurrences(occurrence_cells, user_side, item_side)
        occurrences = still_valid(LinkArrays(matrix, link_values, disliked, rows), rules)
    return BiadjacencyFields(
        matrix, user_side, item_side, link_values, disliked, graph_attributes, occurrences
    )


def _attributes_to_read(wanted: Collection[str], rules: Rules) -> list[str]:
    """Add "rating" where it is wanted by its column's name, or with the time, as occurrences have both."""
    names = list(wanted)
    if "time" in wanted or any(map(rules.is_name_of_rating, wanted)):
        names.append("rating")
    return list(dict.fromkeys(names))


def sides_of_any_graph(G: nx.Graph) -> tuple[Side, ...]:
    """Return the users and the items of `G`, or one side of the kind "node" if any node is neither."""
    records = dict(G.nodes(data=True))
    nodes_by_kind: dict[str, list[Hashable]] = {}
    for node, record in records.items():
        mark = record.get("bipartite")
        kind = _KIND_OF_MARK.get(mark, "node") if isinstance(mark, Hashable) else "node"
        nodes_by_kind.setdefault(kind, []).append(node)
    if not records or "node" in nodes_by_kind:
        return (_side_of("node", list(records), records),)
    return tuple(_side_of(kind, nodes_by_kind[kind], records) for kind in KINDS if kind in nodes_by_kind)


def _side_of(kind: str, nodes: list[Hashable], records: Records) -> Side:
    """Gather `nodes` in node order. A node is its own id unless it has ``user_id`` or ``item_id``."""
    ids = id_index([records[node].get(f"{kind}_id", node) for node in nodes])
    if ids.has_duplicates:
        repeated = ids[ids.duplicated()].tolist()[0]
        raise DataError(f"Two nodes have the {kind}_id {repeated!r}. Merge them, or give each its own id.")
    order = node_order(ids)
    names = [nodes[position] for position in order.tolist()]
    ordered_records = [records[name] for name in names]
    attributes = {}
    for key in dict.fromkeys(chain.from_iterable(ordered_records)):
        if key != "bipartite":
            attributes[key] = object_array([record.get(key) for record in ordered_records])
    return Side(kind, ids[order], names, attributes)


def _marked_sides(records: Records) -> tuple[list[Hashable], list[Hashable]]:
    """Return the users and the items by the attribute ``bipartite``; both are empty if no node has it."""
    if all(record.get("bipartite") is None for record in records.values()):
        return [], []
    nodes_by_kind: dict[str, list[Hashable]] = {"user": [], "item": []}
    for node, record in records.items():
        mark = record.get("bipartite")
        if mark not in _KIND_OF_MARK:
            fault = "no 'bipartite' attribute" if mark is None else f"bipartite={mark!r}"
            raise DataError(f"The node {node!r} has {fault}. {_HOW_TO_MARK}")
        nodes_by_kind[_KIND_OF_MARK[mark]].append(node)
    return nodes_by_kind["user"], nodes_by_kind["item"]


def _given_sides(records: Records, users: Iterable[Hashable]) -> tuple[list[Hashable], list[Hashable]]:
    distinct_users = dict.fromkeys(users)
    for user in distinct_users:
        if user not in records:
            raise DataError(f"users= names {user!r}, which is no node of the graph.")
    return list(distinct_users), [node for node in records if node not in distinct_users]


def _simplified(G: nx.Graph) -> nx.Graph:
    """Return a graph with one undirected edge for each linked pair: the latest by time, else the last.

    The weights of parallel edges add up. An edge and its reverse are one link seen from both ends.
    """
    simple = nx.Graph()
    simple.graph.update(G.graph)
    simple.add_nodes_from(G)
    for u, v, record in G.edges(data=True):
        if simple.has_edge(u, v):
            kept = simple[u][v]
            if "time" in record and "time" in kept and record["time"] < kept["time"]:
                continue
            kept.clear()
        simple.add_edges_from([(u, v, record)])
    if G.is_multigraph():
        _add_up_parallel_weights(G, simple)
    return simple


def _add_up_parallel_weights(multigraph: nx.MultiGraph, simple: nx.Graph) -> None:
    """If any of a pair's edges has a ``weight``, give the pair their sum. The others count 1."""
    for u, neighbors in multigraph.adjacency():
        for v, parallel_edges in neighbors.items():
            records = parallel_edges.values()
            weights = [record.get("weight", 1) for record in records]
            has_weight = any("weight" in record for record in records)
            if has_weight and all(isinstance(weight, Real) for weight in weights):
                simple[u][v]["weight"] = sum(weights)


def _links(
    G: nx.Graph, users: list[Hashable], items: list[Hashable], keep: Collection[str] | None
) -> tuple[sparse.csr_array, dict[str, np.ndarray]]:
    """Return the link matrix, and the edge attributes in `keep` in the order of its entries."""
    neighbors = dict(G.adjacency())
    rows = [neighbors[user] for user in users]
    indptr = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    n_links = indptr[-1]
    column_of = {item: column for column, item in enumerate(items)}
    try:
        indices = np.fromiter(map(column_of.__getitem__, chain.from_iterable(rows)), np.int32, n_links)
    except KeyError:
        raise _edge_inside_a_side_error(G, column_of) from None
    if sum(len(neighbors[item]) for item in items) != n_links:
        raise _edge_inside_a_side_error(G, column_of)

    # Sorting a matrix of link numbers tells where each link's attributes go.
    matrix = sparse.csr_array((np.arange(n_links), indices, indptr), shape=(len(users), len(items)))
    matrix.sort_indices()
    order = matrix.data
    matrix.data = np.ones(n_links)
    if keep is not None and not keep:
        return matrix, {}
    records = list(chain.from_iterable(row.values() for row in rows))
    names = dict.fromkeys(chain.from_iterable(records)) if keep is None else keep
    link_values = {}
    for name in names:
        values = _values_of(records, name)
        if any(value is not None for value in values):
            link_values[name] = attribute_column(values)[order]
    return matrix, link_values


def _values_of(records: list[Mapping[str, Any]], name: str) -> list[Any]:
    """Return each record's value, or None. Usually all have one, and `itemgetter` is twice as fast."""
    try:
        return list(map(itemgetter(name), records))
    except KeyError:
        return [record.get(name) for record in records]


def attribute_column(values: list[Any]) -> np.ndarray:
    """Return numbers of one type as a numeric array, and anything else as an object array."""
    types = set(map(type, values))
    if types in ({int}, {float}):
        # This is the usual case. Integers beyond 64 bits go the longer way.
        with suppress(OverflowError):
            return np.fromiter(values, types.pop(), len(values))
    column = object_array(values)
    if pd.api.types.infer_dtype(column, skipna=False) in ("integer", "floating"):
        return np.array(values)
    return column


def _edge_inside_a_side_error(G: nx.Graph, items: Collection[Hashable]) -> DataError:
    u, v = next((u, v) for u, v in G.edges() if (u in items) == (v in items))
    kind = "item" if u in items else "user"
    return DataError(
        f"The edge {(u, v)!r} joins two {kind}s, but a link joins a user and an item. "
        "Remove it, or correct the side of one end."
    )
