import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bipartite_rec.graph.to_networkx import add_edges


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@given(
    pairs=st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), unique_by=frozenset),
    weighted=st.booleans(),
)
def test_filling_the_dicts_equals_the_public_builder(kind, pairs, weighted):
    nodes, weights = ["a", 1, (2, 3), "d", 4.5], np.arange(len(pairs), dtype=float)
    ours, theirs = nx.empty_graph(nodes, kind), nx.empty_graph(nodes, kind)
    sources, targets = np.array(pairs, int).reshape(-1, 2).T
    add_edges(ours, nodes, sources, nodes, targets, {"weight": weights} if weighted else {})
    for (source, target), weight in zip(pairs, weights.tolist(), strict=True):
        theirs.add_edge(nodes[source], nodes[target], **{"weight": weight} if weighted else {})
    for G in (ours, theirs):  # an edge's two ends share one record, and no other edge does
        for number, (*_, record) in enumerate(G.edges(data=True)):
            record["number"] = number
    for view in ("adj", "pred") if kind is nx.DiGraph else ("adj",):
        assert repr(getattr(ours, view)) == repr(getattr(theirs, view))
