"""NetworkX graphs to arrays."""

import json
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import chain
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.side import KINDS, Side, id_index, node_order, object_array

_SIDE_OF = {0: 0, 1: 1, "0": 0, "1": 1}
_HOW_TO_MARK = (
    "Set bipartite=0 on users and bipartite=1 on items, or use Biadjacency.from_graph(G, users=...)."
)

Records = Mapping[Hashable, Mapping[str, Any]]


def is_one_mode(G: object) -> bool:
    """Whether `G` is a NetworkX graph with all its nodes on one side, or on none."""
    return isinstance(G, nx.Graph) and len({str(side) for _, side in G.nodes(data="bipartite")}) == 1


def unpack(
    G: nx.Graph, users: Iterable[Hashable] | None, keep: Collection[str] | None
) -> tuple[sparse.csr_array, Side, Side, dict[str, np.ndarray], sparse.csr_array | None, dict[str, Any]]:
    """A Biadjacency's fields, with the edge attributes in `keep`, or all of them for None."""
    if not isinstance(G, nx.Graph):
        raise TypeError(
            f"Expected a NetworkX graph or a Biadjacency, not {type(G).__name__}. "
            "Make one with read_graph, from_frame or Biadjacency.from_scipy."
        )
    if not len(G):
        raise DataError("The graph is empty: it has no users and no items.")
    records = dict(G.nodes(data=True))
    user_nodes, item_nodes = _marked_sides(records) if users is None else _given_sides(records, users)
    if not (user_nodes and item_nodes):
        raise DataError(f"The graph is one-mode: it needs users and items to be bipartite. {_HOW_TO_MARK}")
    user_side, item_side = side_of("user", user_nodes, records), side_of("item", item_nodes, records)
    if G.is_directed() or G.is_multigraph():
        G = _simplified(G)
    matrix, link_values = _links(G, user_side.nodes, item_side.nodes, keep)
    disliked = _disliked(user_side.attributes.pop("disliked", None), user_side, item_side)
    return matrix, user_side, item_side, link_values, disliked, dict(G.graph)


def sides_of_any_graph(G: nx.Graph) -> tuple[Side, ...]:
    """Return the users and the items of `G`, or one side of the kind "node" if any node is neither."""
    records = dict(G.nodes(data=True))
    nodes_by_mark: dict[str, list[Hashable]] = {}
    for node, record in records.items():
        nodes_by_mark.setdefault(str(record.get("bipartite")), []).append(node)
    if not records or nodes_by_mark.keys() - {"0", "1"}:
        return (side_of("node", list(records), records),)
    return tuple(side_of(KINDS[int(mark)], nodes_by_mark[mark], records) for mark in sorted(nodes_by_mark))


def side_of(kind: str, nodes: list[Hashable], records: Records) -> Side:
    """Gather `nodes` in node order. A node is its own id unless it has ``user_id`` or ``item_id``."""
    ids = id_index([records[node].get(f"{kind}_id", node) for node in nodes])
    if ids.has_duplicates:
        twin = ids[ids.duplicated()].tolist()[0]
        raise DataError(f"Two nodes have the {kind}_id {twin!r}. Merge them, or give each its own id.")
    order = node_order(ids)
    names = [nodes[position] for position in order.tolist()]
    own = [records[name] for name in names]
    keys = [key for key in dict.fromkeys(chain.from_iterable(own)) if key != "bipartite"]
    return Side(
        kind, ids[order], names, {key: object_array([record.get(key) for record in own]) for key in keys}
    )


def _marked_sides(records: Records) -> tuple[list[Hashable], list[Hashable]]:
    sides: tuple[list[Hashable], list[Hashable]] = [], []
    if all(record.get("bipartite") is None for record in records.values()):
        return sides
    for node, record in records.items():
        mark: Any = record.get("bipartite")
        if mark not in _SIDE_OF:
            found = "no 'bipartite' attribute" if mark is None else f"bipartite={mark!r}"
            raise DataError(f"The node {node!r} has {found}. {_HOW_TO_MARK}")
        sides[_SIDE_OF[mark]].append(node)
    return sides


def _given_sides(records: Records, users: Iterable[Hashable]) -> tuple[list[Hashable], list[Hashable]]:
    chosen = dict.fromkeys(users)
    for user in chosen:
        if user not in records:
            raise DataError(f"users= names {user!r}, which is no node of the graph.")
    return list(chosen), [node for node in records if node not in chosen]


def _simplified(G: nx.Graph) -> nx.Graph:
    """One undirected edge for each linked pair: the latest by time, else the last.

    The weights of parallel edges add up. An edge and its reverse are one link seen from both ends.
    """
    simple = nx.Graph()
    simple.graph.update(G.graph)
    simple.add_nodes_from(G)
    for u, v, values in G.edges(data=True):
        if simple.has_edge(u, v):
            earlier = simple[u][v]
            if "time" in values and "time" in earlier and values["time"] < earlier["time"]:
                continue
            earlier.clear()
        simple.add_edges_from([(u, v, values)])
    if G.is_multigraph():
        for u, neighbors in G.adjacency():
            for v, parallel in neighbors.items():
                weights = [values.get("weight", 1) for values in parallel.values()]
                if "weight" in chain(*parallel.values()) and all(isinstance(w, Real) for w in weights):
                    simple[u][v]["weight"] = sum(weights)
    return simple


def _links(
    G: nx.Graph, users: list[Hashable], items: list[Hashable], keep: Collection[str] | None
) -> tuple[sparse.csr_array, dict[str, np.ndarray]]:
    neighbors = dict(G.adjacency())
    rows = [neighbors[user] for user in users]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    column_of = {item: column for column, item in enumerate(items)}
    try:
        columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(rows)), np.int32, starts[-1])
    except KeyError:
        raise _edge_inside_a_side(G, column_of) from None
    if sum(len(neighbors[item]) for item in items) != len(columns):
        raise _edge_inside_a_side(G, column_of)
    # Sorting a matrix of link numbers tells where each link's attributes go.
    matrix = sparse.csr_array((np.arange(len(columns)), columns, starts), shape=(len(users), len(items)))
    matrix.sort_indices()
    order, matrix.data = matrix.data, np.ones(len(columns))
    if keep is not None and not keep:
        return matrix, {}
    records = list(chain.from_iterable(row.values() for row in rows))
    names = dict.fromkeys(chain.from_iterable(records)) if keep is None else keep
    return matrix, {name: _column([record.get(name) for record in records])[order] for name in names}


def _column(values: list[Any]) -> np.ndarray:
    """Numbers of one type as such, anything else as it is."""
    column = object_array(values)
    if pd.api.types.infer_dtype(column, skipna=False) in ("integer", "floating"):
        return np.array(values)
    return column


def _edge_inside_a_side(G: nx.Graph, items: Collection[Hashable]) -> DataError:
    u, v = next((u, v) for u, v in G.edges() if (u in items) == (v in items))
    return DataError(
        f"The edge {(u, v)!r} joins two {KINDS[u in items]}s, but a link joins a user and an item. "
        "Remove it, or correct the side of one end."
    )


def _disliked(lists: np.ndarray | None, users: Side, items: Side) -> sparse.csr_array | None:
    if lists is None:
        return None
    # As text, which ids of any type survive; an item that a subgraph lacks is passed over.
    column_of = items.position_by_text
    rows = []
    for node, text in zip(users.nodes, lists, strict=True):
        try:
            ids = (json.loads(text) if isinstance(text, str) else text) if text else []
            names = (str(tuple(i) if isinstance(i, list) else i) for i in ids)
            rows.append(sorted({column_of[name] for name in names if name in column_of}))
        except (ValueError, TypeError):
            raise DataError(
                f"The 'disliked' of {node!r} must be a JSON list of item ids, not {text!r}."
            ) from None
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(users), len(items)))
