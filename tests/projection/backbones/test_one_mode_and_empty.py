"""The disparity filter on one-mode graphs, and what an empty backbone says."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import bipartite_rec as br
from bipartite_rec.projection.backbones.significant_edges import MODELS
from tests.strategies import link_matrices

WOMEN = br.datasets.southern_women()
KEEP_ALL = {"model": "disparity", "alpha": 1, "correction": None}


def serrano(G):
    """Each edge's p-value, one edge at a time."""
    edges_out = G.out_edges if G.is_directed() else G.edges
    edges_in = G.in_edges if G.is_directed() else G.edges

    def p_value(weight, edges):
        weights = [w for u, v, w in edges if u != v and w > 0]
        return (1 - weight / sum(weights)) ** (len(weights) - 1)

    return {
        (u, v): min(p_value(w, edges_out(u, data="weight")), p_value(w, edges_in(v, data="weight")))
        for u, v, w in G.edges(data="weight")
        if u != v and w > 0
    }


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_one_mode_graph_is_filtered_by_serranos_formula(kind):
    rng = np.random.default_rng(0)
    G = nx.from_numpy_array(rng.pareto(1, (20, 20)) * (rng.random((20, 20)) < 0.2), create_using=kind)
    G.add_weighted_edges_from([(0, 0, 9.0), (1, 2, 0.0)])
    nx.set_edge_attributes(G, "road", "type")
    G.add_node(20, name="alone")
    before = G.copy()
    expected = serrano(G)

    kept = br.backbone(G, **KEEP_ALL)
    assert type(kept) is kind and nx.utils.nodes_equal(kept.nodes(data=True), G.nodes(data=True))
    assert nx.get_edge_attributes(kept, "p_value") == pytest.approx(expected)
    assert all(G.edges[edge].items() <= kept.edges[edge].items() for edge in kept.edges)
    assert nx.utils.graphs_equal(G, before)

    n_pairs = 21 * 20 if G.is_directed() else 21 * 10
    strict = br.backbone(G, model="disparity", alpha=0.9, correction="bonferroni")
    assert set(strict.edges) == {edge for edge, p in expected.items() if p <= 0.9 / n_pairs} != set()


@pytest.mark.parametrize("project", [br.project, br.projection_matrix])
@pytest.mark.parametrize("onto", ["items", "users"])
@given(A=link_matrices(10))
def test_the_count_projection_has_the_bipartite_graphs_backbone(project, onto, A):
    B = br.Biadjacency.from_scipy(A)
    P = project(B, onto, "count", self_loops=True)
    for options in (KEEP_ALL, {"model": "disparity", "alpha": 0.9}):
        assert nx.utils.graphs_equal(br.backbone(P, **options), br.backbone(B, onto, **options))


def test_a_directed_projection_is_the_same_as_a_matrix_and_as_a_graph():
    kept = br.backbone(br.projection_matrix(WOMEN), **KEEP_ALL)
    assert nx.get_edge_attributes(kept, "p_value") == pytest.approx(serrano(br.project(WOMEN)))


@pytest.mark.parametrize("model", ["sdsm", "fdsm", "hypergeometric"])
def test_the_other_models_refuse_a_one_mode_graph(model):
    for P in (br.project(WOMEN), br.projection_matrix(WOMEN)):
        with pytest.raises(br.DataError, match=r"model='disparity'.*this projection was made from"):
            br.backbone(P, model=model)
    with pytest.raises(br.DataError, match=r"model='disparity'.*bipartite=0"):
        br.backbone(nx.path_graph(4), model=model)


def test_a_faulty_weight_or_side_is_refused():
    with pytest.raises(br.DataError, match="weight -1"):
        br.backbone(nx.Graph([(0, 1, {"weight": -1})]), model="disparity")
    with pytest.raises(br.UsageError, match="one side only"):
        br.backbone(br.project(WOMEN), "users", "disparity")


@pytest.mark.parametrize("model", ["sdsm", "hypergeometric", "disparity"])
def test_an_empty_backbone_gives_the_smallest_p_value_and_the_threshold(model, caplog):
    every_edge = br.backbone(WOMEN, model=model, alpha=1, correction=None)
    smallest = min(nx.get_edge_attributes(every_edge, "p_value").values())
    assert not caplog.messages
    assert nx.is_empty(br.backbone(WOMEN, model=model, alpha=0.001))
    (message,) = caplog.messages
    assert f"p-value is {smallest:.3g}, above the threshold {0.001 / 91:.3g}" in message and "Try" in message


@pytest.mark.parametrize("model", MODELS)
def test_every_empty_backbone_warns(model, caplog):
    br.backbone(br.Biadjacency.from_scipy(np.ones((3, 3))), model=model)
    br.backbone(br.Biadjacency.from_scipy(np.eye(3)), model=model)
    assert "smallest p-value" in caplog.messages[0] and "no two items share" in caplog.messages[1]


def test_an_empty_backbone_of_a_one_mode_graph_warns(caplog):
    br.backbone(nx.les_miserables_graph(), model="disparity", alpha=0.01)
    br.backbone(nx.empty_graph(3), model="disparity")
    assert "Try correction=None" in caplog.messages[0] and "no edge of positive" in caplog.messages[1]
