import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from matplotlib.figure import Figure
from scipy import sparse

import bipartite_rec as br
from bipartite_rec.settings import settings
from tests.definitions import item_similarities
from tests.models import EVERY_MODEL, timed
from tests.strategies import link_matrices, random_links

A = random_links(90, 50, 0.15)
B = br.Biadjacency.from_scipy(A)


def as_matrix(table, size):
    scores = np.full((size, size), np.nan)
    scores[table["source"], table["target"]] = table["score"]
    return scores


@given(link_matrices())
def test_each_list_holds_the_nodes_of_its_component_with_the_scores_of_the_definition(A):
    graph = br.Biadjacency.from_scipy(A)
    G = graph.to_graph()
    for side, links in (("items", A), ("users", A.T)):
        size = links.shape[1]
        table = br.similar(graph, n=size, side=side)
        kind = side.removesuffix("s")
        joined = [
            (i, j)
            for i in range(size)
            for j in range(size)
            if i != j and nx.has_path(G, f"{kind}:{i}", f"{kind}:{j}")
        ]
        assert sorted(zip(table["source"], table["target"], strict=True)) == joined
        pairs = (table["source"], table["target"])
        np.testing.assert_allclose(table["score"], item_similarities(links)[pairs], atol=2e-3)
        assert table["shared"].tolist() == (links.T.astype(int) @ links.astype(int))[pairs].tolist()
        assert table.groupby("source")["score"].is_monotonic_decreasing.all()


@pytest.mark.parametrize("density", [0.02, 0.3])
def test_the_iteration_comes_close_to_the_exact_embedding(density):
    graph, _ = br.datasets.planted(400, 300, int(density * 120_000), communities=8)
    graph = br.core(graph)
    table = br.similar(graph, n=20)
    sources, targets = (graph.items.get_indexer(table[name]) for name in ("source", "target"))
    exact = item_similarities(graph.matrix.toarray())
    assert np.abs(table["score"] - exact[sources, targets]).mean() < 0.01


@pytest.mark.parametrize("A", [random_links(300, 200, 0.97), np.tri(300)], ids=["dense", "nested"])
def test_the_iteration_keeps_the_directions_that_the_first_one_dwarfs(A):
    graph = br.Biadjacency.from_scipy(A)
    assert br.embed(graph).to_numpy().any(axis=0).all()
    table = br.similar(graph)
    exact = item_similarities(A)[table["source"], table["target"]]
    np.testing.assert_allclose(table["score"], exact, atol=0.01)


def test_one_list_is_that_of_all_lists_on_any_number_of_threads():
    graph = br.datasets.planted(500, 400, 9000)[0]
    everything = br.similar(graph, n=5)
    pd.testing.assert_frame_equal(
        br.similar(graph, 333, 5, side="items"),
        everything[everything["source"] == 333].reset_index(drop=True),
    )
    threads = settings.threads
    try:
        br.configure(threads=1)
        pd.testing.assert_frame_equal(br.similar(graph, n=5), everything, check_exact=True)
    finally:
        br.configure(threads=threads)


@pytest.mark.parametrize("model", EVERY_MODEL, ids=repr)
def test_every_model_ranks_as_similar_does(model):
    model = model.with_parameters().fit(timed(A))
    expected = br.similar(B, n=4).rename(columns={"target": "item"}).drop(columns="shared")
    pd.testing.assert_frame_equal(model.similar_all(4), expected)
    assert model.similar(7, 4)["item"].tolist() == expected[expected["source"] == 7]["item"].tolist()


@pytest.mark.parametrize("among", [range(0, 200, 9), range(150)])
def test_among_where_exclude_and_min_shared_only_filter_the_ranking(among):
    graph = br.datasets.planted(150, 200, 3000)[0]
    graph = br.annotate(graph, items=pd.DataFrame({"item": range(200), "size": np.arange(200) % 3}))
    everything = br.similar(graph, n=200)
    is_kept = everything["target"].isin(among) & (everything["target"] % 3 < 2) & (everything["target"] != 9)
    expected = everything[is_kept & (everything["shared"] >= 2)].groupby("source").head(3)
    found = br.similar(graph, n=3, among=among, where={"size": [0, 1]}, exclude=[9], min_shared=2)
    assert (
        found[["source", "target"]].to_numpy().tolist() == expected[["source", "target"]].to_numpy().tolist()
    )


def test_a_small_component_beside_a_large_one_gets_its_own_sensible_lists():
    women = br.Biadjacency.from_graph(br.datasets.southern_women())
    large = br.datasets.planted(3000, 2000, 90_000, communities=100)[0]
    graph = br.Biadjacency.from_scipy(sparse.block_diag([women.matrix, large.matrix]))
    targets = br.similar(graph, women.items.get_loc("E13"), 20, side="items")["target"]
    assert len(targets) == 13
    assert women.items[targets[0]] == "E14" and set(women.items[targets[:4]]) <= {
        "E14",
        "E12",
        "E10",
        "E9",
        "E11",
    }


def test_planted_communities_are_found_and_vanish_in_a_shuffle():
    graph, truth = br.datasets.planted(600, 400, 9000, communities=8)
    labels = truth.labels[600:]
    shares = []
    for data in (graph, br.randomize(graph)):
        table = br.similar(data)
        shares.append((labels[table["source"]] == labels[table["target"]]).mean())
    assert shares[0] > 0.9 and shares[1] < 0.18


def test_attributes_count_and_decide_for_a_node_without_links():
    tags = pd.DataFrame({"item": [1, 2, 3, 98, 99], "tags": ["a|b", "a", "c", "c", "a|b"]})
    graph = br.annotate(B, items=tags, add_missing=True)
    with pytest.raises(br.DataError, match=r"no links.*attributes="):
        br.similar(graph, "item:99")
    table = br.similar(graph, "item:99", attributes=["tags"])
    weight_a, weight_b = np.log1p(52 / 3), np.log1p(52 / 2)
    assert table["target"].tolist() == [1, 2]
    assert table["score"].tolist() == pytest.approx([0.5, 0.5 * weight_a / np.hypot(weight_a, weight_b)])

    plain, tagged = (br.similar(graph, "item:3", 60, attributes=names) for names in ((), "tags"))
    assert tagged["target"][0] == 98
    assert tagged["score"][1:].tolist() == pytest.approx(plain["score"].tolist())
    with pytest.raises(br.DataError, match="no attribute 'tag'"):
        br.similar(graph, attributes=["tag"])
    with pytest.raises(br.UsageError, match="must be names"):
        br.similar(graph, attributes=[3])
    pd.testing.assert_frame_equal(br.similar(graph, attributes=None), br.similar(graph))


@pytest.mark.parametrize(
    ("values", "alike"),
    [
        ([*range(19), "unknown"], [1]),
        ([*range(19), np.inf], [1]),
        ([*range(1, 13), *[0] * 188], list(range(1, 12))),
        ([*range(12), *[99] * 188], list(range(1, 12))),
        ([1, 1.0, "1", "a"], [1, 2]),
        ([str(code) for code in range(20)], []),
    ],
)
def test_values_are_alike_if_they_are_equal_or_numbers_of_one_band(values, alike):
    G = br.Biadjacency.from_scipy(np.zeros((1, len(values)))).to_graph()
    nx.set_node_attributes(G, {f"item:{item}": value for item, value in enumerate(values)}, "price")
    assert br.similar(G, "item:0", len(values), attributes="price")["target"].tolist() == alike


def test_a_node_may_be_a_user_and_an_id_of_both_sides_needs_its_side():
    pd.testing.assert_frame_equal(br.similar(B, "user:4"), br.similar(B, 4, side="users"))
    with pytest.raises(br.DataError, match="both a user and an item"):
        br.similar(B, 4)


def test_films_are_alike_by_taste_and_not_by_popularity(ml100k):
    table = br.similar(ml100k)
    degrees = pd.Series(ml100k.matrix.sum(axis=0), ml100k.items)
    of_known_films = table[table["source"].map(degrees) >= 50]
    assert of_known_films["target"].isin(degrees.nlargest(20).index).mean() < 0.1
    assert (table["target"].map(degrees) < 3)[table["source"].map(degrees) >= 3].mean() < 0.06
    genres = pd.Series(ml100k.item_side.attributes["genres"], ml100k.items)
    assert genres[br.similar(ml100k, "The Shining")["target"]].str.contains("Horror").sum() >= 6


def test_the_vectors_are_those_of_a_dense_svd():
    graph = br.core(B)
    A = graph.matrix.toarray()
    vectors = br.embed(graph, 5)
    left, values, right = np.linalg.svd(A / np.sqrt(A.sum(axis=1))[:, None] / A.sum(axis=0) ** 0.25)
    exact = np.vstack([left[:, :5], right[:5].T]) * np.sqrt(values[:5])
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    assert vectors.index.tolist() == graph.nodes
    np.testing.assert_allclose(vectors.to_numpy() @ vectors.to_numpy().T, exact @ exact.T, atol=1e-3)


def test_any_graph_has_vectors_and_a_seed_decides_them():
    vectors = br.embed(br.Biadjacency.from_scipy([[1, 0], [0, 0]]), 3)
    assert vectors.to_numpy().tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert not br.embed(br.Biadjacency.from_scipy(np.zeros((200, 300)))).to_numpy().any()
    graph = br.datasets.planted(400, 300, 6000, communities=4)[0]
    first, again, other = (br.embed(graph, 4, seed=seed).to_numpy() for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    np.testing.assert_allclose(first @ first.T, other @ other.T, atol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_path_is_the_cheapest_by_networkx(seed):
    graph = br.core(br.datasets.planted(200, 300, 1500, communities=5, seed=seed)[0], 2, 2)
    steps = br.similar(graph, n=300, min_shared=1)
    steps["cost"] = steps["score"].astype(float).clip(lower=0.01) ** -3
    network = nx.from_pandas_edgelist(steps, edge_attr=True)
    source, target = graph.items[[0, -1]]
    table = br.path(graph, f"item:{source}", target)
    chain = [int(node.removeprefix("item:")) for node in table["node"]]
    assert (chain[0], chain[-1]) == (source, target)
    assert nx.path_weight(network, chain, "cost") == pytest.approx(
        nx.shortest_path_length(network, source, target, "cost"), rel=1e-4
    )
    edges = [network.edges[pair] for pair in nx.utils.pairwise(chain)]
    assert table["shared"][1:].tolist() == [edge["shared"] for edge in edges]
    assert table["score"][1:].tolist() == pytest.approx([edge["score"] for edge in edges], abs=1e-5)


def test_a_path_needs_two_nodes_of_one_side_and_one_component():
    graph = br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]], ["ann", "bob"], "xyz")
    assert br.path(graph, "x", "x")["node"].tolist() == ["item:x"]
    for target, problem in {
        "z": "separate parts",
        "ann": "two users or two items",
        "w": "no item 'w'",
    }.items():
        with pytest.raises(br.DataError, match=problem):
            br.path(graph, "x", target)
    with pytest.raises(br.DataError, match="no user 'bobb'"):
        br.path(graph, "ann", "bobb")


def test_a_list_can_be_the_next_calls_argument_but_only_for_its_own_side():
    table = br.similar(B, "user:4", 5).head(3)
    assert br.subset(B, users=table).users.tolist() == sorted(table["target"])
    with pytest.raises(br.DataError, match="lists similar users, but items"):
        br.subset(B, items=table)
    ax = br.plot.projection(B, [], highlight=table, ax=Figure().add_subplot())
    assert ax.texts[0].get_text() == "A map of the users"
