"""From arrays to NetworkX graphs."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.graph.side import Side, object_array
from bipartite_rec.progress import progress_bar
from bipartite_rec.resource_limits import no_garbage_collection, require_memory

# The memory that NetworkX takes for one edge, and for one node.
EDGE_BYTES = 270
_NODE_BYTES = 600
# So few edges are added at a time that their short-lived records stay in the processor's cache.
_EDGES_PER_STEP = 4096


def bipartite_graph(
    matrix: sparse.csr_array,
    users: Side,
    items: Side,
    link_values: Mapping[str, np.ndarray],
    graph_attributes: Mapping[str, Any],
) -> nx.Graph:
    """Return the graph that a Biadjacency's fields describe."""
    require_memory("The graph", sum(matrix.shape), _NODE_BYTES, "Keep it as a Biadjacency.", unit="nodes")
    require_memory(
        "The graph", matrix.nnz, EDGE_BYTES, "Keep it as a Biadjacency, which every function takes."
    )
    G = nx.Graph()
    # Graph files hold no lists, such as those that NetworkX's generators leave here.
    G.graph.update({name: value for name, value in graph_attributes.items() if np.isscalar(value)})
    G.add_nodes_from(users.node_records())
    G.add_nodes_from(items.node_records())
    links = matrix.tocoo()
    add_edges(G, users.nodes, links.row, items.nodes, links.col, link_values)
    return G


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
    source_names = object_array(source_nodes)
    target_names = object_array(target_nodes)
    # An edge's record goes into the dict of its source's successors, and that of its target's predecessors.
    predecessors_by_node = G._pred if G.is_directed() else G._adj
    successor_dicts = object_array([G._adj[node] for node in source_nodes])
    predecessor_dicts = object_array([predecessors_by_node[node] for node in target_nodes])
    with no_garbage_collection(), progress_bar("Building the graph", len(sources)) as bar:
        for start in range(0, len(sources), _EDGES_PER_STEP):
            step = slice(start, start + _EDGES_PER_STEP)
            records = _edge_records(
                {name: column[step] for name, column in values.items()}, len(sources[step])
            )
            edges = zip(
                source_names[sources[step]].tolist(),
                target_names[targets[step]].tolist(),
                successor_dicts[sources[step]].tolist(),
                predecessor_dicts[targets[step]].tolist(),
                records,
                strict=True,
            )
            for source, target, successors, predecessors, record in edges:
                successors[target] = record
                predecessors[source] = record
            bar.update(len(records))
    G.__networkx_cache__.clear()


def _edge_records(columns: Mapping[str, np.ndarray], count: int) -> list[dict[str, Any]]:
    """Return an attribute dict for each of `count` edges, without the values that are missing."""
    if not columns:
        return [{} for _ in range(count)]
    # Making each dict with its first value is quicker than filling an empty one.
    first_name, *other_names = columns
    records = [{first_name: value} for value in columns[first_name].tolist()]
    for name in other_names:
        for record, value in zip(records, columns[name].tolist(), strict=True):
            record[name] = value
    for name, values in columns.items():
        for edge in np.flatnonzero(pd.isna(values)).tolist():
            del records[edge][name]
    return records
