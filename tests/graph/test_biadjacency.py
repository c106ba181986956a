import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse

import bipartite_rec as br
from tests.links import links, same
from tests.strategies import link_matrices


def marked(G, users):
    nx.set_node_attributes(G, {node: int(node not in users) for node in G}, "bipartite")
    return G


@given(link_matrices(weighted=True))
def test_a_graph_holds_the_matrix_and_gives_it_back(A):
    G = br.Biadjacency.from_scipy(A).to_graph()
    nodes = [
        [f"{kind}:{n}" for n in range(size)] for kind, size in zip(("user", "item"), A.shape, strict=True)
    ]
    assert (nx.bipartite.biadjacency_matrix(G, *nodes, weight="rating").toarray() == A).all()
    B = br.Biadjacency.from_graph(G)
    assert (B.matrix.toarray() == (A != 0)).all()
    assert same(B.to_graph(), G)


def test_nothing_is_lost_either_way():
    frame = pd.DataFrame({"user": "a", "item": ["007", "7"], "rating": [1, 4], "time": [5, 6]})
    G = br.from_frame(frame, min_rating=3, titles={"7": "Seven"})
    B = br.Biadjacency.from_graph(G)
    assert B.disliked.toarray().tolist() == [[1, 0]]
    assert same(B.to_graph(), G)
    assert G.nodes["user:a"]["disliked"] == '["007"]'


@pytest.mark.parametrize(
    "kind", [sparse.csr_array, sparse.csr_matrix, sparse.csc_array, sparse.lil_matrix, np.array]
)
def test_every_family_of_matrix_is_taken(kind):
    B = br.Biadjacency.from_scipy(kind(np.array([[0, 2], [1, 0]])), users=["b", "a"], items=[9, 8])
    assert (list(B.users), list(B.items)) == (["a", "b"], [8, 9])
    assert links(B, "rating") == {("b", 8, 2), ("a", 9, 1)}


@pytest.mark.parametrize("form", ["tocoo", "tocsr"])
def test_repeats_add_up_and_a_stored_zero_is_no_link(form):
    matrix = sparse.coo_array(([4, 5, 0], ([0, 0, 1], [0, 0, 1])))
    assert links(br.Biadjacency.from_scipy(getattr(matrix, form)()), "rating") == {(0, 0, 9)}
    assert matrix.nnz == 3


def test_a_negative_entry_is_a_dislike():
    B = br.Biadjacency.from_scipy([[1, -1], [0, -1]])
    assert links(B, "rating") == {(0, 0, None)}
    assert B.disliked.toarray().tolist() == [[0, 1], [0, 1]]


def test_a_pivot_table_brings_its_labels():
    rows = pd.DataFrame({"user": ["b", "a"], "item": [1, 2], "rating": [5, 3]})
    B = br.Biadjacency.from_scipy(rows.pivot(index="user", columns="item", values="rating"))
    assert links(B, "rating") == {("b", 1, 5), ("a", 2, 3)}


@pytest.mark.parametrize("format", ["csr", "csc", "bsr", "coo"])
@pytest.mark.parametrize("index", [-1, 2, 10**9])
def test_an_index_out_of_range_is_refused(format, index):
    matrix = sparse.csr_array(np.eye(2)).asformat(format)
    (matrix.col if format == "coo" else matrix.indices)[0] = index
    with pytest.raises(br.DataError, match="damaged"):
        br.Biadjacency.from_scipy(matrix)


@pytest.mark.parametrize(
    "change",
    [
        lambda B: B.matrix.resize(5, 9),
        lambda B: B.matrix.resize(2, 1),
        lambda B: B.disliked.resize(1, 3),
        lambda B: B.matrix.indices.put(0, 10**9),
        lambda B: B.matrix.indices.put(0, 1),
        lambda B: B.matrix.indptr.put(1, 99),
        lambda B: B.link_values.update(rating=np.ones(1)),
    ],
)
def test_arrays_that_were_changed_reach_no_kernel(change):
    B = br.Biadjacency.from_scipy([[1, 2, 0], [-1, 1, 1]])
    change(B)
    for use in (br.NBI().fit, br.project, br.core, br.Biadjacency.to_graph):
        with pytest.raises(br.DataError, match="Biadjacency's"):
            use(B)


def test_parallel_weights_add_up_and_a_reverse_edge_does_not():
    G = nx.MultiGraph([("a", "x", {"weight": 40, "rating": 1}), ("a", "x", {"weight": 1, "rating": 5})])
    for H in (G, G.to_directed()):
        assert br.Biadjacency.from_graph(H, ["a"]).to_graph()["a"]["x"] == {"weight": 41, "rating": 5}


@pytest.mark.parametrize(
    ("matrix", "users", "cause"),
    [
        ([1, 0], None, "two-dimensional"),
        (np.zeros((0, 2)), None, "empty"),
        ([[np.nan]], None, "NaN"),
        ([[1]], [1, 2], "2 user ids"),
        ([[1], [1]], [1, 1], "twice"),
    ],
)
def test_faulty_matrices(matrix, users, cause):
    with pytest.raises(br.DataError, match=cause):
        br.Biadjacency.from_scipy(matrix, users)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_directed_and_parallel_edges_are_one_link(kind):
    G = kind([("b", "x"), ("a", "x"), ("x", "a"), ("a", "x"), ("y", "b")])
    for B in (br.Biadjacency.from_graph(G, users="ab"), br.Biadjacency.from_graph(marked(G, "ab"))):
        assert B.nodes == ["a", "b", "x", "y"]
        assert B.matrix.toarray().tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("G", "cause"),
    [
        (nx.Graph(), "empty"),
        (nx.path_graph(3), "one-mode"),
        (marked(nx.Graph(["ax", "ab", "by"]), "ab"), r"\('a', 'b'\) joins two users"),
        (marked(nx.Graph(["ax", "xy"]), "a"), r"\('x', 'y'\) joins two items"),
        (nx.compose(marked(nx.Graph(["ax"]), "a"), nx.Graph(["az"])), "'z' has no 'bipartite'"),
    ],
)
def test_faulty_graphs(G, cause):
    with pytest.raises(br.DataError, match=cause):
        br.Biadjacency.from_graph(G)


def test_weights():
    G = marked(nx.Graph([("a", "x", {"w": 0}), ("a", "y", {"w": 2, "v": 1})]), "a")
    weights = br.Biadjacency.from_graph(G).weighted("w")
    assert (weights.nnz, weights.sum()) == (1, 2)
    with pytest.raises(br.DataError, match=r"\('a', 'x'\) has none"):
        br.Biadjacency.from_graph(G).weighted("v")
    G["a"]["x"]["w"] = -1
    with pytest.raises(br.DataError, match="negative"):
        br.Biadjacency.from_graph(G).weighted("w")
