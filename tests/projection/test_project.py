from unittest import mock

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx.algorithms import bipartite
from scipy import sparse

import bipartite_rec as br
from tests import definitions
from tests.strategies import link_matrices, random_links

WEIGHTED = ["resource_allocation", "heat", "symmetric_allocation", "count", "salton"]
RATIOS = ["count", "salton", "jaccard", "overlap", "proximity"]
ALL = [*WEIGHTED, "newman", "adamic_adar", "jaccard", "overlap", "proximity"]
ZHOU = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 1]], items=["x", "y", "z"])


def dense(A, *arguments, **options):
    return br.projection_matrix(br.Biadjacency.from_scipy(A), *arguments, **options).matrix.toarray()


def star(users):
    return br.Biadjacency.from_scipy(sparse.csr_array(np.ones((users, 1))))


def test_figure_2_of_zhou_et_al():
    expected = [[11 / 18, 1 / 9, 5 / 18], [1 / 6, 5 / 12, 5 / 12], [5 / 18, 5 / 18, 4 / 9]]
    W = br.project(ZHOU, self_loops=True)
    assert W.is_directed()
    np.testing.assert_allclose(nx.to_numpy_array(W, ["item:x", "item:y", "item:z"]), expected, rtol=1e-15)


@pytest.mark.parametrize("weighting", ALL)
@given(A=link_matrices(9), onto=st.sampled_from(["items", "users"]), loops=st.booleans())
def test_each_weighting_equals_its_definition(weighting, A, onto, loops):
    expected = definitions.projection(A if onto == "items" else A.T, weighting, loops)
    np.testing.assert_allclose(dense(A, onto, weighting, self_loops=loops), expected, rtol=1e-12)


@pytest.mark.parametrize("weighting", WEIGHTED)
@given(A=link_matrices(8, weighted=True))
def test_weighted_links(weighting, A):
    A[A == 1] = 0.5
    expected = definitions.projection(A, weighting)
    np.testing.assert_allclose(dense(A, "items", weighting, weight="rating"), expected, rtol=1e-12)


@pytest.mark.parametrize("weighting", RATIOS)
@given(A=link_matrices(), k=st.integers(1, 5))
def test_top_k_keeps_what_either_end_keeps_and_breaks_ties_by_node_order(weighting, A, k):
    kept = definitions.heaviest(definitions.projection(A, weighting), k)
    np.testing.assert_allclose(dense(A, "items", weighting, top_k=k), np.maximum(kept, kept.T), rtol=1e-12)


@given(A=link_matrices(), k=st.integers(1, 5), floor=st.sampled_from([0, 0.1, 0.25]))
def test_directed_top_k_and_min_weight_thin_the_full_projection(A, k, floor):
    full = dense(A)
    thin = dense(A, top_k=k, min_weight=floor)
    assert ((thin == full) | (thin == 0)).all()
    np.testing.assert_array_equal(np.sort(thin)[:, -k:], np.sort(full * (full >= floor))[:, -k:])
    assert (np.count_nonzero(thin, axis=1) <= k).all()


@given(A=link_matrices())
def test_each_linked_node_sends_out_one_unit(A):
    np.testing.assert_allclose(dense(A, self_loops=True).sum(axis=1), A.any(axis=0))


def test_many_blocks_give_the_plain_product():
    A = random_links(900, 700, 0.05)
    np.testing.assert_array_equal(dense(A, "items", "count", self_loops=True), A.T @ A)


@pytest.mark.parametrize(
    "G",
    [nx.davis_southern_women_graph(), nx.complete_bipartite_graph(3, 4)]
    + [bipartite.random_graph(15, 20, p, seed=1) for p in (0.05, 0.3)],
)
@pytest.mark.parametrize(("onto", "side"), [("users", 0), ("items", 1)])
def test_equals_networkx(G, onto, side):
    nodes = [node for node, mark in G.nodes(data="bipartite") if mark == side]
    for weighting, theirs in {
        "count": bipartite.weighted_projected_graph(G, nodes),
        "newman": bipartite.collaboration_weighted_projected_graph(G, nodes),
        "jaccard": bipartite.overlap_weighted_projected_graph(G, nodes),
        "overlap": bipartite.overlap_weighted_projected_graph(G, nodes, jaccard=False),
    }.items():
        ours = br.project(G, onto, weighting)
        assert set(ours) == set(theirs)
        assert not ours.is_directed()
        np.testing.assert_allclose(nx.to_numpy_array(ours, nodes), nx.to_numpy_array(theirs, nodes))


def test_nodes_carry_over_and_the_graph_can_be_written(tmp_path):
    G = ZHOU.to_graph()
    G.add_node("item:w", bipartite=1, item_id="w", title="Alone")
    W = br.project(G)
    assert W.nodes["item:w"] == {"bipartite": 1, "item_id": "w", "title": "Alone", "popularity": 0}
    assert W.nodes["item:x"]["popularity"] == 3
    assert "popularity" not in G.nodes["item:x"]
    nx.write_graphml(W, tmp_path / "w.graphml")
    nx.write_gexf(W, tmp_path / "w.gexf")
    assert nx.utils.edges_equal(nx.read_graphml(tmp_path / "w.graphml").edges(data=True), W.edges(data=True))


def test_users_keep_their_dislikes():
    G = ZHOU.to_graph()
    G.nodes["user:0"]["disliked"] = '["y"]'
    assert br.project(G, "users").nodes["user:0"] == G.nodes["user:0"] | {"popularity": 1}


def test_a_parallel_edge_counts_once():
    G = nx.MultiGraph([("a", "x"), ("a", "x"), ("b", "x")])
    B = br.Biadjacency.from_graph(G, users="ab")
    assert br.project(B, "users", "count")["a"]["b"]["weight"] == 1


def test_ratings_count_only_when_asked_for():
    B = br.Biadjacency.from_scipy([[5], [3]])
    assert br.project(B, "users", "count")["user:0"]["user:1"]["weight"] == 1
    assert br.project(B, "users", "count", weight="rating")["user:0"]["user:1"]["weight"] == 15


def test_display_escapes_titles():
    G = ZHOU.to_graph()
    nx.set_node_attributes(G, "<b>", "title")
    P = br.projection_matrix(G, weighting="count")
    assert "3 items, 3 undirected edges" in P._repr_html_()
    assert "<b>" not in P._repr_html_()
    assert list(P.to_frame()) == ["source", "target", "weight", "source_title", "target_title"]


@pytest.mark.parametrize("function", [br.project, br.projection_matrix])
def test_a_projection_too_big_for_memory_is_refused(function):
    with pytest.raises(br.DataError, match=r"about [\d,]{15} edges.*top_k"):
        function(star(1_000_000), "users")


@pytest.mark.parametrize("weighting", ALL)
@given(seed=st.integers(0, 999), k=st.integers(1, 4), loops=st.booleans(), least=st.integers(1, 3))
def test_the_shortcut_past_hubs_changes_no_edge(weighting, seed, k, loops, least):
    A = random_links(14, 80, 0.03, seed)
    A[: 1 + seed % 10] = np.random.default_rng(seed).random((1 + seed % 10, 80)) < 0.8
    plain = dense(A, "items", weighting, top_k=k, self_loops=loops, min_shared=least)
    with mock.patch.multiple("bipartite_rec.engine.hubs", _MIN_HUB_LENGTH=1, _MIN_GAIN=0):
        shortcut = dense(A, "items", weighting, top_k=k, self_loops=loops, min_shared=least)
    if weighting in RATIOS:
        np.testing.assert_array_equal(shortcut, plain)
    else:  # sums in another order may break a tie the other way
        np.testing.assert_allclose(np.sort(shortcut)[:, -k:], np.sort(plain)[:, -k:], rtol=1e-12)


@pytest.mark.parametrize("weighting", ALL)
@given(seed=st.integers(0, 999), least=st.integers(1, 4))
def test_min_shared_drops_thin_edges_before_the_heaviest_are_chosen(weighting, seed, least):
    A = random_links(20, 15, 0.3, seed)
    expected = dense(A, "items", weighting) * (least <= A.T @ (A * 1.0))
    np.testing.assert_array_equal(dense(A, "items", weighting, min_shared=least), expected)
    heaviest = dense(A, "items", weighting, min_shared=least, top_k=2)
    np.testing.assert_allclose(np.sort(heaviest)[:, -2:], np.sort(expected)[:, -2:])


def test_top_k_tames_a_hub():
    P = br.projection_matrix(star(1_000_000), "users", top_k=2)
    assert P.matrix.nnz == 2_000_000
    assert sorted(P.matrix[[7]].indices) == [0, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"onto": "movies"}, "onto"),
        ({"weighting": "nbi"}, "resource_allocation"),
        ({"top_k": 0}, "top_k"),
        ({"top_k": 2.5}, "top_k"),
        ({"min_weight": float("nan")}, "min_weight"),
        ({"weighting": "jaccard", "weight": "rating"}, "takes no weight"),
        ({"weight": "stars"}, "'stars'"),
    ],
)
def test_nonsense_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        br.project(ZHOU, **options)


@pytest.mark.parametrize("weighting", ["salton", "resource_allocation"])
def test_both_ways_lists_all_edges_of_a_node_under_its_source(weighting):
    P = br.projection_matrix(br.datasets.southern_women(), weighting=weighting, top_k=3, self_loops=True)
    rows = [(f"item:{u}", f"item:{v}", w) for u, v, w in P.to_frame(both_ways=True).to_numpy()]
    assert sorted(rows) == sorted(P.to_graph().to_directed().edges(data="weight"))
    assert "br.similar" in P._repr_html_()
    assert ("both_ways=True" in P._repr_html_()) != P.directed
