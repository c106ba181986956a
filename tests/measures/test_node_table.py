"""Each measure of a node against NetworkX, or against its definition."""

import statistics
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import bipartite_rec as br
from bipartite_rec.graph.biadjacency import select_links
from bipartite_rec.measures import MEASURES, centrality, overlaps
from bipartite_rec.settings import settings
from tests.strategies import link_matrices, random_links, rated_matrices


def graph_of(A):
    return br.Biadjacency.from_scipy(A).to_graph()


def users_of(G):
    return [node for node, side in G.nodes(data="bipartite") if side == 0]


def marked(G):
    nx.set_node_attributes(G, nx.bipartite.color(G), "bipartite")
    return G


def butterflies(G):
    def shared(u, v):
        return len(set(G[u]) & set(G[v]))

    return {u: sum(shared(u, v) * (shared(u, v) - 1) // 2 for v in G if v != u) for u in G}


def betweenness(G):
    if min(len(users_of(G)), len(G) - len(users_of(G))) > 1:
        return nx.bipartite.betweenness_centrality(G, users_of(G))
    # A star, where NetworkX divides by 0. Its center could lie between all pairs of the others.
    return nx.betweenness_centrality(G)


def closeness(G):
    values = {}
    for nodes in nx.connected_components(G):
        part = G.subgraph(nodes)
        share_reached = (len(part) - 1) / (len(G) - 1)
        within = nx.bipartite.closeness_centrality(part, users_of(part))
        values |= {node: value * share_reached for node, value in within.items()}
    return values


def redundancy(G):
    return dict.fromkeys(G, np.nan) | nx.bipartite.node_redundancy(G, [n for n in G if len(G[n]) > 1])


def birank(G):
    if not hasattr(nx.bipartite, "birank"):
        pytest.skip("needs NetworkX 3.6")
    return nx.bipartite.birank(G, users_of(G), max_iter=10**5)


EXPECTED = {
    "degree": lambda G: dict(G.degree),
    "core": nx.core_number,
    "butterflies": butterflies,
    "clustering": nx.bipartite.clustering,
    "redundancy": redundancy,
    "closeness": closeness,
    "strength": lambda G: dict(G.degree),
    "betweenness": betweenness,
    "birank": birank,
}


def assert_as_expected(G, name):
    found = br.measure(G, name)[name]
    expected = EXPECTED[name](G)
    assert set(found.index) == set(G)
    np.testing.assert_allclose(found, [expected[node] for node in found.index], rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize("name", EXPECTED)
@given(A=link_matrices())
def test_small_graphs(name, A):
    assert_as_expected(graph_of(A), name)


SHAPES = {
    "dense": lambda: graph_of(random_links(70, 90, 0.2)),
    "scattered": lambda: graph_of(random_links(150, 170, 0.006)),
    "path": lambda: marked(nx.path_graph(150)),
    "lattice": lambda: marked(nx.grid_2d_graph(11, 13)),
    "many parts": lambda: marked(nx.disjoint_union_all([nx.cycle_graph(4 + 2 * (k % 5)) for k in range(25)])),
}


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("shape", SHAPES)
def test_graphs_of_several_batches(shape, name):
    assert_as_expected(SHAPES[shape](), name)


@pytest.mark.parametrize("name", ["clustering", "redundancy"])
@pytest.mark.parametrize("pair_steps", [0, 0.5])
@given(A=link_matrices(20))
def test_hubs_summed_by_class(name, pair_steps, A):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlaps, "_MIN_STEPS_FOR_HUBS", 0)
        patch.setattr(overlaps, "_STEPS_PER_CLASS_PAIR", pair_steps)
        assert_as_expected(graph_of(A), name)


def test_a_hub_on_each_side_costs_no_pairs():
    """Users 1 to n have item 0 and one of their own; user 0 has all items. That makes 4e10 pairs."""
    n = 200_000
    nodes = np.arange(n + 1)
    zeros = np.zeros(n, int)
    pairs = np.r_[nodes, nodes[1:], zeros], np.r_[nodes, zeros, nodes[1:]]
    B = br.Biadjacency.from_scipy(sparse.coo_array((np.ones(3 * n + 1), pairs)))
    table = br.measure(B, "butterflies", "clustering", "redundancy").iloc[:2, 3:]
    expected = [[n, 2 / (n + 1), 2 / (n + 1)], [1, ((n - 1) / 3 + 2 / (n + 1)) / n, 1]]
    np.testing.assert_allclose(table, expected, rtol=1e-10)


def test_birank_reads_the_attribute_weight_as_networkx_does():
    G = graph_of(random_links(9, 12, 0.8))
    for number, (u, v) in enumerate(list(G.edges)[::2]):
        G[u][v]["weight"] = number
    assert_as_expected(G, "birank")


@given(A=link_matrices())
def test_roles(A):
    G = graph_of(A)
    label = dict(zip(G, np.random.default_rng(0).integers(3, size=len(G)).tolist(), strict=True))
    table = br.measure(G, communities=label)
    inside = {node: sum(label[other] == label[node] for other in G[node]) for node in G}
    for node, side in G.nodes(data="bipartite"):
        counts = Counter(label[other] for other in G[node]).values()
        spread = 1 - sum((count / len(G[node])) ** 2 for count in counts) if counts else 0
        peers = [inside[n] for n in G if label[n] == label[node] and G.nodes[n]["bipartite"] == side]
        z = (inside[node] - statistics.mean(peers)) / statistics.stdev(peers) if len(set(peers)) > 1 else 0
        assert table.loc[node, ["participation", "within_z"]].tolist() == pytest.approx([spread, z])


def test_the_table():
    G = nx.Graph([("ann", 7), ("ann", (1, 2)), ("bob", 7)])
    nx.set_node_attributes(G, {"ann": 0, "bob": 0, 7: 1, (1, 2): 1}, "bipartite")
    G.nodes[7]["title"] = "Seven"
    table = br.measure(G)
    assert list(table) == ["side", "id", "title", "degree", "core", "birank"]
    assert table.index.name == "node"
    assert table.loc[7].tolist()[:4] == ["item", 7, "Seven", 2]
    assert table["title"].isna().sum() == 3
    assert list(br.measure(G, "core", "betweenness", "core"))[3:] == ["core", "betweenness"]
    assert list(br.measure(G, communities=[set(G)]))[-2:] == ["participation", "within_z"]


def test_a_graph_without_links():
    B = br.Biadjacency.from_scipy(np.eye(2))
    table = br.measure(select_links(B, np.zeros(2, bool)), *MEASURES, communities=[{"user:0"}])
    assert table[["redundancy", "birank"]].isna().all(axis=None)
    assert (table.iloc[:, 3:].drop(columns=["redundancy", "birank"]) == 0).all(axis=None)


def test_threads_change_nothing(monkeypatch):
    B = br.Biadjacency.from_scipy(random_links(400, 500, 0.1))
    tables = []
    for threads in 1, 3:
        monkeypatch.setattr(settings, "threads", threads)
        tables.append(br.measure(B, *EXPECTED))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_sampled_betweenness_is_seeded_and_unbiased():
    B = br.Biadjacency.from_scipy(random_links(30, 40, 0.1))
    exact = br.measure(B, "betweenness")["betweenness"]
    draws = [br.measure(B, "betweenness", sources=20, seed=seed)["betweenness"] for seed in range(200)]
    assert draws[3].equals(br.measure(B, "betweenness", sources=20, seed=3)["betweenness"])
    assert not draws[3].equals(draws[4])
    assert (np.abs(np.mean(draws, axis=0) - exact) <= 4 * np.std(draws, axis=0) / 200**0.5 + 1e-12).all()
    assert br.measure(B, "betweenness", sources=10**6)["betweenness"].equals(exact)


def test_long_betweenness_is_refused_with_ways_on_that_work(monkeypatch):
    B = br.Biadjacency.from_scipy(random_links(2000, 2000, 0.03))
    monkeypatch.setattr(centrality, "MAX_EXACT_SECONDS", 0)
    with pytest.raises(br.DataError, match=r"would take about .* sources=\d+ .* sources='all'"):
        br.measure(B, "betweenness")
    exact, sampled = (br.measure(B, "betweenness", sources=s)["betweenness"] for s in ("all", 500))
    assert exact.corr(sampled) > 0.95


def test_searches_that_would_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr("bipartite_rec.resource_limits.memory_budget", lambda: 10**7)
    with pytest.raises(br.DataError, match="Lower threads"):
        br.measure(br.Biadjacency.from_scipy(sparse.eye_array(100_000)), "betweenness")


def test_more_paths_than_a_float_holds():
    G = nx.Graph((node, (k, way)) for k in range(700) for node in (k, k + 1) for way in range(3))
    with pytest.raises(br.DataError, match="too many to count"):
        br.measure(marked(G), "betweenness")


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["pagerank"], {}, "no measure 'pagerank'.*degree, core"),
        ([["degree", "core"]], {}, "Name each on its own"),
        (["within_z"], {}, "pass communities="),
        (["degree"], {"sources": 5}, "goes with the measure 'betweenness'"),
        (["betweenness"], {"sources": 0}, "sources must be"),
        (["betweenness"], {"sources": 2, "seed": -1}, "seed must be"),
        ([], {"communities": [{"item:0"}, {"item:1"}]}, "lack 2 .* 'user:0'"),
    ],
)
def test_bad_calls(names, options, message):
    with pytest.raises(ValueError, match=message):
        br.measure(br.Biadjacency.from_scipy(np.eye(2)), *names, **options)


def test_a_tiny_component_is_not_the_closest():
    links = pd.DataFrame({"user": list("abccde"), "item": list("xxxyyz")})
    found = br.measure(br.from_frame(links), "closeness")["closeness"]
    assert (found.idxmin(), found.idxmax()) == ("user:e", "user:c")
    assert found[["user:c", "user:e"]].tolist() == pytest.approx([5 / 7, 1 / 7])


@given(A=rated_matrices(), seed=st.integers(0, 100))
def test_weighted_measures_follow_their_definitions(A, seed):
    G = graph_of(A)
    community = dict(zip(G, np.random.default_rng(seed).integers(3, size=len(G)).tolist(), strict=True))
    found = br.measure(G, communities=community, weight="rating")
    assert list(found)[3:] == ["strength", "birank", "participation", "within_z"]

    def weight_to(node, number):
        return sum(link["rating"] for other, link in G[node].items() if community[other] == number)

    for node, strength in G.degree(weight="rating"):
        shares = [weight_to(node, number) / (strength or 1) for number in range(3)]
        peers = [
            weight_to(peer, community[node])
            for peer in G
            if community[peer] == community[node] and G.nodes[peer]["bipartite"] == G.nodes[node]["bipartite"]
        ]
        spread = statistics.stdev(peers) if len(peers) > 1 else 0
        z = (weight_to(node, community[node]) - statistics.mean(peers)) / spread if spread else 0
        participation = 1 - sum(share**2 for share in shares) if strength else 0
        row = found.loc[node, ["strength", "participation", "within_z"]]
        assert row.tolist() == pytest.approx([strength, participation, z], abs=1e-9)
    if hasattr(nx.bipartite, "birank"):
        expected = nx.bipartite.birank(G, users_of(G), weight="rating", max_iter=10**5)
        assert found["birank"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["degree", "core", "closeness", "betweenness"])
def test_a_measure_that_cannot_use_a_weight_refuses_it(name):
    with pytest.raises(ValueError, match=f"'{name}' cannot use weight"):
        br.measure(graph_of([[1, 2]]), "strength", name, weight="rating")
