"""Arrays to NetworkX graphs."""

import gc
import json
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.graph.side import Side, object_array
from bipartite_rec.memory import require_memory
from bipartite_rec.progress import progress_bar

EDGE_BYTES = 270
_EDGES_A_STEP = 4096  # few enough that their short-lived records stay in the cache


def bipartite_graph(
    matrix: sparse.csr_array,
    users: Side,
    items: Side,
    link_values: Mapping[str, np.ndarray],
    disliked: sparse.csr_array | None,
    graph_attributes: Mapping[str, Any],
) -> nx.Graph:
    """The graph that a Biadjacency's fields describe."""
    require_memory(
        "The graph", matrix.nnz, EDGE_BYTES, "Keep it as a Biadjacency, which every function takes."
    )
    G = nx.Graph()
    # Graph files hold no lists, such as those that NetworkX's generators leave here.
    G.graph.update({name: value for name, value in graph_attributes.items() if np.isscalar(value)})
    G.add_nodes_from(with_dislikes(users, items, disliked).node_records())
    G.add_nodes_from(items.node_records())
    pairs = matrix.tocoo()
    add_edges(G, users.nodes, pairs.row, items.nodes, pairs.col, link_values)
    return G


def with_dislikes(users: Side, items: Side, disliked: sparse.csr_array | None) -> Side:
    """`users` with the node attribute ``disliked``: a JSON list of item ids."""
    if disliked is None:
        return users
    ids = items.ids[disliked.indices].tolist()
    lists = [
        json.dumps(ids[a:b], default=str) if a < b else None for a, b in pairwise(disliked.indptr.tolist())
    ]
    return replace(users, attributes=users.attributes | {"disliked": object_array(lists)})


def add_edges(
    G: nx.Graph,
    source_nodes: list[Hashable],
    sources: np.ndarray,
    target_nodes: list[Hashable],
    targets: np.ndarray,
    values: Mapping[str, np.ndarray],
) -> None:
    """Add the edges ``source_nodes[sources] -> target_nodes[targets]``, with the `values` that each has.

    The nodes must be in `G` already, and the edges new. This is the one place that fills NetworkX's own
    dicts, which takes a third of the time of ``add_edges_from``.
    """
    names = object_array(source_nodes), object_array(target_nodes)
    outward = object_array([G._adj[node] for node in source_nodes])
    inward = object_array([(G._pred if G.is_directed() else G._adj)[node] for node in target_nodes])
    with _no_garbage_collection(), progress_bar("Building the graph", len(sources)) as bar:
        for start in range(0, len(sources), _EDGES_A_STEP):
            step = slice(start, start + _EDGES_A_STEP)
            first, second = sources[step], targets[step]
            records = _records({name: column[step] for name, column in values.items()}, len(first))
            columns = names[0][first], names[1][second], outward[first], inward[second]
            for source, target, leaving, arriving, record in zip(
                *(c.tolist() for c in columns), records, strict=True
            ):
                leaving[target] = arriving[source] = record
            bar.update(len(first))
    G.__networkx_cache__.clear()


def _records(columns: Mapping[str, np.ndarray], count: int) -> list[dict[str, Any]]:
    if not columns:
        return [{} for _ in range(count)]
    (first, values), *others = columns.items()
    records = [{first: value} for value in values.tolist()]
    for name, values in others:
        for record, value in zip(records, values.tolist(), strict=True):
            record[name] = value
    for name, values in columns.items():
        for lacking in np.flatnonzero(pd.isna(values)).tolist():
            del records[lacking][name]
    return records


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Millions of new dicts set the collector off again and again, and none of them is garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
