"""The backend gives NetworkX's answer, or none."""

import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx import bipartite

from bipartite_rec.backend import FUNCTIONS, interface
from tests.strategies import link_matrices

OURS = {"backend": "bipartite_rec"}
pytestmark = pytest.mark.filterwarnings("error")


def graph_of(A, seed):
    """Nodes of mixed types, in no order and with no mark of their side."""
    users = [("user", row) for row in range(len(A))]
    items = list(range(A.shape[1]))
    nodes = users + items
    G = nx.Graph(name="mixed", parts=[1, 2])
    G.add_nodes_from(
        (nodes[k], {"k": k}) for k in np.random.default_rng(seed).permutation(len(nodes)).tolist()
    )
    G.add_weighted_edges_from((users[u], items[i], A[u, i].item()) for u, i in np.argwhere(A))
    return G, users


def assert_same(ours, theirs):
    if isinstance(theirs, nx.MultiGraph):
        assert nx.utils.graphs_equal(ours, theirs)
    elif isinstance(theirs, nx.Graph):
        assert (type(ours), ours.graph, dict(ours.nodes(data=True))) == (
            type(theirs),
            theirs.graph,
            dict(theirs.nodes(data=True)),
        )
        assert ours.size() == theirs.size()
        for u, v, values in theirs.edges(data=True):
            assert_same(ours[u][v], values)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert list(map(type, ours.values())) == list(map(type, theirs.values()))
        assert ours == pytest.approx(theirs, rel=1e-10, abs=1e-14)
    else:
        assert ours == pytest.approx(theirs, rel=1e-10)


def assert_answers(function, *args, **kwargs):
    """Where NetworkX raises, so must we; else the answers are the same."""
    try:
        theirs = function(*args, **kwargs, backend="networkx")
    except (nx.NetworkXException, ZeroDivisionError) as error:
        with pytest.raises((NotImplementedError, type(error))):
            function(*args, **kwargs, **OURS)
    else:
        assert_same(function(*args, **kwargs, **OURS), theirs)


OF_ANY_NODES = [
    ("projected_graph", {}),
    ("weighted_projected_graph", {}),
    ("weighted_projected_graph", {"ratio": True}),
    ("collaboration_weighted_projected_graph", {}),
    ("overlap_weighted_projected_graph", {}),
    ("overlap_weighted_projected_graph", {"jaccard": False}),
    *(
        (name, {"mode": mode})
        for name in ("clustering", "average_clustering")
        for mode in ("dot", "min", "max")
    ),
    ("node_redundancy", {}),
    ("butterflies", {}),
]
OF_A_SIDE = [
    ("degree_centrality", {}),
    ("closeness_centrality", {}),
    ("closeness_centrality", {"normalized": False}),
    ("betweenness_centrality", {}),
    ("birank", {}),
    ("birank", {"weight": None, "max_iter": 3}),
    ("birank", {"top_personalization": {("user", 0): 3}, "tol": 1e-9}),
    ("birank", {"top_personalization": {"nobody": 1}, "bottom_personalization": {0: 1, 1: 0}, "beta": 0.5}),
]
OF_THE_GRAPH = [
    (bipartite.clustering, {}),
    (bipartite.average_clustering, {}),
    (bipartite.robins_alexander_clustering, {}),
    (bipartite.node_redundancy, {}),
    (nx.core_number, {}),
    (nx.closeness_centrality, {}),
    (nx.closeness_centrality, {"wf_improved": False}),
    (nx.betweenness_centrality, {}),
    (nx.betweenness_centrality, {"normalized": False}),
]


def known(calls):
    """Without the functions that this version of NetworkX lacks."""
    return [(getattr(bipartite, name), options) for name, options in calls if hasattr(bipartite, name)]


@given(A=link_matrices(9, weighted=True), seed=st.integers(0, 1000))
def test_every_function_answers_as_networkx(A, seed):
    G, users = graph_of(A, seed)
    some = [node for node in G if (hash(node[1] if node in users else node) + seed) % 3 and len(G[node]) > 1]
    for function, options in known(OF_ANY_NODES):
        for nodes in users, some, some[:1] * 2:
            assert_answers(function, G, nodes, **options)
    for function, options in known(OF_A_SIDE):
        for nodes in users, set(G) - set(users):
            assert_answers(function, G, nodes, **options)
    for function, options in OF_THE_GRAPH:
        assert_answers(function, G, **options)


def test_graphs_without_edges_and_views():
    for G in (
        nx.empty_graph(4),
        nx.davis_southern_women_graph().subgraph(["E1", "E2", "E3", "Evelyn Jefferson"]),
    ):
        for function, options in OF_THE_GRAPH:
            assert_answers(function, G, **options)


def test_projections_need_no_bipartite_graph():
    G = nx.karate_club_graph()
    G.add_edges_from([(0, 0), (11, 11)])
    for function, options in known(OF_ANY_NODES[:6]):
        assert_answers(function, B=G, nodes=range(12), **options)


PATH = nx.path_graph(5)
DECLINED = {
    "directed": lambda **b: bipartite.closeness_centrality(nx.DiGraph(PATH.edges), [0, 2, 4], **b),
    "multigraph": lambda **b: bipartite.degree_centrality(nx.MultiGraph([(0, 1), (0, 1)]), [0], **b),
    "odd cycle": lambda **b: bipartite.robins_alexander_clustering(nx.complete_graph(4), **b),
    "self-loop": lambda **b: nx.closeness_centrality(nx.Graph([(0, 1), (1, 1)]), **b),
    "half a side": lambda **b: bipartite.betweenness_centrality(PATH, [0, 2], **b),
    "unknown node": lambda **b: bipartite.degree_centrality(PATH, [0, 2, 4, 9], **b),
    "iterator": lambda **b: bipartite.closeness_centrality(PATH, iter([0, 2, 4]), **b),
    "multigraph result": lambda **b: bipartite.projected_graph(PATH, [0, 2, 4], True, **b),
    "sampled": lambda **b: nx.betweenness_centrality(PATH, 2, seed=1, **b),
    "endpoints": lambda **b: nx.betweenness_centrality(PATH, endpoints=True, **b),
    "weighted": lambda **b: nx.closeness_centrality(PATH, distance="length", **b),
    "one node": lambda **b: nx.closeness_centrality(PATH, u=0, **b),
    "empty": lambda **b: nx.core_number(nx.Graph(), **b),
}


@pytest.fixture
def first(monkeypatch):
    for kind in "algos", "generators":
        monkeypatch.setattr(nx.config.backend_priority, kind, ["bipartite_rec"])


@pytest.mark.parametrize("case", DECLINED)
def test_the_rest_is_left_to_networkx(case, first):
    with pytest.raises(NotImplementedError):
        DECLINED[case](**OURS)
    assert_same(DECLINED[case](), DECLINED[case](backend="networkx"))


@pytest.mark.skipif(not hasattr(bipartite, "birank"), reason="needs NetworkX 3.6")
@pytest.mark.parametrize("weight", [-1, None, "2", np.nan])
def test_odd_weights_are_declined(weight):
    with pytest.raises(NotImplementedError):
        bipartite.birank(nx.Graph([(0, 1, {"weight": weight})]), [0], **OURS)


def test_an_argument_from_a_later_networkx_is_declined():
    with pytest.raises(NotImplementedError, match="does not know"):
        interface.core_number(PATH, novelty=1)


def test_a_changed_graph_gets_a_fresh_answer():
    G = nx.path_graph(6)
    nx.set_edge_attributes(G, 1, "weight")
    for change in (
        lambda: None,
        lambda: G[0][1].update(weight=9),
        lambda: G[2][3].update(weight=0),
        lambda: G.nodes[0].update(color="red"),
        lambda: G.add_edge(0, 3),
    ):
        change()
        for function, options in known([("birank", {}), ("projected_graph", {}), ("clustering", {})]):
            assert_answers(function, G, [0, 2, 4], **options)


def test_priority_leaves_small_questions_on_a_large_graph_to_networkx(first, caplog):
    G = nx.cycle_graph(1000)
    for nodes, ours in ([0], False), (range(0, 1000, 2), True):
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "networkx"):
            bipartite.node_redundancy(G, nodes)
        assert ("Using backend 'bipartite_rec'" in caplog.text) == ours


@pytest.mark.parametrize(("function", "min_edges"), [(nx.closeness_centrality, 200), (nx.core_number, 3000)])
def test_priority_leaves_small_graphs_to_networkx(first, caplog, function, min_edges):
    for n_edges, ours in (min_edges - 1, False), (min_edges, True):
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "networkx"):
            function(nx.path_graph(n_edges + 1))
        assert ("Using backend 'bipartite_rec'" in caplog.text) == ours


def python(*arguments, cwd=None, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


SCRIPT = """
import sys
import networkx as nx

def loaded():
    return sorted(name for name in sys.modules if name.startswith("bipartite_rec") or name == "numpy")

print(loaded())
G = nx.disjoint_union_all([nx.davis_southern_women_graph()] * 3)
nx.is_connected(G)
print(loaded())
print(round(nx.bipartite.average_clustering(G), 9), "bipartite_rec.backend.functions" in loaded())
"""


def test_a_script_is_left_alone_until_the_variable_is_set():
    light = ["bipartite_rec", "bipartite_rec.backend"]
    plain, fast = (
        python("-W", "error", "-c", SCRIPT, NETWORKX_BACKEND_PRIORITY=name).splitlines()
        for name in ("", "bipartite_rec")
    )
    assert plain == [str(light), str(light), "0.328485836 False"]
    assert fast == [str(light), str([*light, "bipartite_rec.backend.interface"]), "0.328485836 True"]


def test_networkx_passes_its_own_tests_on_the_backend(tmp_path):
    others = "centrality.tests.test_betweenness_centrality", "centrality.tests.test_closeness_centrality"
    suites = (f"networkx.algorithms.{name}" for name in ("bipartite", "tests.test_core", *others))
    out = python(
        *("-m", "pytest", "-q", "-p", "count_calls", "-p", "no:cacheprovider", "--pyargs", *suites),
        cwd=tmp_path,
        PYTHONPATH=os.pathsep.join(
            [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        ),
        NETWORKX_TEST_BACKEND="bipartite_rec",
        NETWORKX_FALLBACK_TO_NX="True",
    )
    answered = json.loads(out.split("answered: ")[1].splitlines()[0])
    print(f"{out.splitlines()[-1]}; the backend answered in {len(answered)} tests")
    lacking = {name for name in ("birank", "butterflies") if not hasattr(bipartite, name)}
    assert {name for names in answered.values() for name in names} == set(FUNCTIONS) - lacking
