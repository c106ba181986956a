import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.communities.search import modularity_search
from bipartite_rec.settings import settings
from tests.strategies import link_matrices, rated_matrices


def partitions(count):
    if not count:
        yield []
        return
    for labels in partitions(count - 1):
        for label in range(max(labels, default=-1) + 2):
            yield [*labels, label]


def normalized_mutual_information(one, other):
    joint = pd.crosstab(one, other).to_numpy() / len(one)
    a, b, both = (-(p[p > 0] * np.log(p[p > 0])).sum() for p in (joint.sum(0), joint.sum(1), joint))
    return 2 * (a + b - both) / (a + b)


@pytest.mark.parametrize("seed", range(5))
def test_the_known_optima(seed):
    assert br.leiden(nx.davis_southern_women_graph(), seed=seed).modularity == pytest.approx(2737 / 7921)
    karate = nx.Graph(list(nx.karate_club_graph().edges))
    assert br.leiden(karate, seed=seed).modularity == pytest.approx(0.4197896, abs=1e-7)


def test_the_published_optima_of_pollinator_webs(shared_data):
    published = pd.read_csv(shared_data / "webs" / "published_q.csv", index_col="web")["best_binary_q"]
    assert len(published) == 8
    for web, best in (published.to_dict() | {"kato1990": 0.62}).items():
        visits = pd.read_csv(shared_data / "webs" / f"{web}.csv", index_col=0).to_numpy()
        assert br.leiden(br.Biadjacency.from_scipy(visits)).modularity >= best - 1e-6, web


def test_movielens_scores_above_the_best_peer(ml100k):
    assert br.leiden(ml100k).modularity > 0.2611
    assert br.bsscd(ml100k, refine=True).modularity > 0.2611


@given(link_matrices(4, weighted=True), st.sampled_from([0.5, 1, 2]))
def test_it_finds_the_best_of_all_partitions_of_a_tiny_graph(A, resolution):
    A[0, 0] = 2
    excess = (A - resolution * np.outer(A.sum(1), A.sum(0)) / A.sum()) / A.sum()
    # Given the users' groups, each item takes its best one, or none.
    best = max(np.maximum(np.eye(len(A))[labels].T @ excess, 0).max(0).sum() for labels in partitions(len(A)))
    B = br.Biadjacency.from_scipy(A)
    options = {"resolution": resolution, "weight": "rating"}
    assert br.modularity(B, br.leiden(B, **options), **options) == pytest.approx(best, abs=1e-9)


@given(link_matrices(25), st.integers(1, 6), st.sampled_from([0, 1, 4]))
def test_communities_are_connected_and_no_worse_than_the_start(A, count, resolution):
    G = br.Biadjacency.from_scipy(A).to_graph()
    start = {node: place % count for place, node in enumerate(G)}
    groups = br.leiden(G, start=start, resolution=resolution)
    assert nx.community.is_partition(G, groups)
    assert all(nx.is_connected(G.subgraph(group)) for group in groups)
    before, after = (br.modularity(G, partition, resolution=resolution) for partition in (start, groups))
    assert after >= before - 1e-9


@pytest.mark.parametrize("shape", [(1000, 500, 20_000), (2000, 1000, 30_000), (30_000, 3000, 300_000)])
def test_it_recovers_planted_groups(shape):
    B, truth = br.datasets.planted(*shape, mixing=0.2)
    assert normalized_mutual_information(truth.labels, br.leiden(B).labels) > 0.95


def test_resolution_sets_the_size():
    G = nx.les_miserables_graph()
    counts = [len(br.leiden(G, resolution=resolution)) for resolution in (0, 1, 4, 1e6)]
    assert 1 == counts[0] < counts[1] < counts[2] < counts[3] == len(G)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_unit_of_the_weights_is_no_matter(scale):
    G = nx.karate_club_graph()
    scaled = nx.Graph([(u, v, {"weight": w * scale}) for u, v, w in G.edges(data="weight")])
    assert br.leiden(scaled) == br.leiden(G)


def test_a_start_may_lack_nodes_but_not_all():
    G = nx.davis_southern_women_graph()
    assert br.leiden(G, start=[{"E1", "E14"}]).modularity == pytest.approx(2737 / 7921)
    with pytest.raises(br.DataError, match="none of the graph's nodes"):
        br.leiden(G, start=[{1, 2}])


def test_neither_threads_nor_the_size_of_kernel_calls_change_the_result(monkeypatch):
    B, _ = br.datasets.planted(3000, 1000, 60_000, mixing=0.75)
    expected = br.leiden(B, seed=3), br.bsscd(B, refine=True, seed=3)
    monkeypatch.setattr(modularity_search, "_ENTRIES_PER_CALL", 1000)
    monkeypatch.setattr(settings, "threads", 5)
    assert (br.leiden(B, seed=3), br.bsscd(B, refine=True, seed=3)) == expected
    assert br.leiden(B, seed=4) != expected[0]


def test_a_seed_gives_the_same_communities_in_any_process_and_node_order():
    script = """
import networkx as nx, bipartite_rec as br
G = br.datasets.planted(150, 80, 900, mixing=0.8)[0].to_graph()
H = nx.Graph()
H.add_nodes_from((node, G.nodes[node]) for node in set(G))
H.add_edges_from(set(G.edges))
print([find(H, seed=7).labels.tolist() for find in (br.leiden, br.louvain, br.bsscd)])
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
    assert len(first) > 3 * 230


def test_it_reaches_faint_planted_communities():
    reached = 0
    for seed in range(20):
        B, truth = br.datasets.planted(600, 400, 9000, communities=6, mixing=0.6, seed=seed)
        reached += br.leiden(B).modularity >= truth.modularity
    assert reached >= 18


@given(A=rated_matrices(), k=st.integers(1, 24), weight=st.sampled_from([None, "rating"]))
def test_k_is_the_number_of_communities_with_links(A, k, weight):
    B = br.Biadjacency.from_scipy(A)
    n_linked = np.count_nonzero(A.any(axis=0)) + np.count_nonzero(A.any(axis=1))
    if k > n_linked:
        with pytest.raises(br.DataError, match=f"than the {n_linked} nodes with links"):
            br.leiden(B, k=k, weight=weight)
        return
    groups = br.leiden(B, k=k, weight=weight)
    assert len(set(groups.labels[groups.degrees > 0])) == k
    assert (groups.sizes[groups.labels[groups.degrees == 0]] == 1).all()


def test_k_scores_no_lower_than_a_search_over_the_resolution(ml100k):
    best_by_count = {}
    for resolution in np.geomspace(0.5, 2.5, 25):
        groups = br.leiden(ml100k, resolution=resolution)
        count = len(set(groups.labels[groups.degrees > 0]))
        best_by_count[count] = max(groups.modularity, best_by_count.get(count, 0))
    counts = [count for count in best_by_count if 2 <= count <= 20]
    assert len(counts) >= 5
    for k in counts:
        groups = br.leiden(ml100k, k=k)
        assert len(set(groups.labels[groups.degrees > 0])) == k
        assert groups.modularity >= best_by_count[k] - 1e-9
