import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from tests.strategies import link_matrices


def barber(A, labels, resolution):
    users, items = A.shape
    return sum(
        (A[u, i] - resolution * A[u].sum() * A[:, i].sum() / A.sum()) / A.sum()
        for u in range(users)
        for i in range(items)
        if labels[u] == labels[users + i]
    )


@given(link_matrices(weighted=True), st.integers(0, 99), st.sampled_from([0, 0.5, 1, 2]))
def test_barbers_definition(A, seed, resolution):
    A[0, 0] = 2
    B = br.Biadjacency.from_scipy(A)
    labels = np.random.default_rng(seed).integers(3, size=sum(A.shape))
    by_node = dict(zip(B.nodes, labels, strict=True))
    sets = [{node for node in by_node if by_node[node] == label} for label in range(4)]
    plain = br.modularity(B, by_node, resolution=resolution)
    weighted = br.modularity(B.to_graph(), sets, resolution=resolution, weight="rating")
    assert plain == pytest.approx(barber(1.0 * (A > 0), labels, resolution), abs=1e-12)
    assert weighted == pytest.approx(barber(A, labels, resolution), abs=1e-12)


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
@pytest.mark.parametrize("G", [nx.karate_club_graph(), nx.les_miserables_graph(), nx.grid_2d_graph(4, 5)])
def test_newmans_is_networkxs(G, resolution):
    groups = br.leiden(G)
    expected = nx.community.modularity(G, groups, resolution=resolution)
    assert br.modularity(G, groups, resolution=resolution) == pytest.approx(expected)
    assert groups.modularity_kind == "Newman"


def test_loops_are_dropped_and_directions_and_parallel_edges_add_up():
    messy = nx.MultiDiGraph([(0, 0), (0, 1), (1, 0), (0, 1), (1, 2), (2, 3)])
    clean = nx.Graph([(0, 1, {"weight": 3}), (1, 2), (2, 3)])
    halves = [{0, 1}, {2, 3}]
    assert br.modularity(messy, halves) == pytest.approx(nx.community.modularity(clean, halves))


def test_a_projection_scores_as_its_graph():
    P = br.projection_matrix(nx.davis_southern_women_graph(), self_loops=True, top_k=4)
    groups = br.leiden(P)
    assert groups == br.leiden(P.to_graph())
    assert br.modularity(P.to_graph(), groups) == pytest.approx(groups.modularity)
    assert groups.modularity > 0.1


@pytest.mark.parametrize(
    ("partition", "error", "words"),
    [
        ([{0, 1}], br.DataError, "lack 1 of the graph's nodes, such as 2"),
        ([{0, 1}, {1, 2}], br.DataError, "node 1 is in two"),
        ([], br.DataError, "empty"),
        ([0, 0, 1], TypeError, "list of sets"),
        ("abc", TypeError, "list of sets"),
    ],
)
def test_a_faulty_partition_is_refused(partition, error, words):
    with pytest.raises(error, match=words):
        br.modularity(nx.path_graph(3), partition)


@pytest.mark.parametrize("weight", [-1, float("nan"), "heavy", None])
def test_a_faulty_weight_names_its_edge(weight):
    with pytest.raises(br.DataError, match=r"edge \('b', 'c'\)"):
        br.leiden(nx.Graph([("a", "b"), ("b", "c", {"weight": weight})]))
