import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

import bipartite_rec as br
from bipartite_rec.plot.map.contents import closeness, mappable, thinned
from tests.figures import assert_clean, islands, marks, movie_groups, movies, texts, wording
from tests.strategies import random_links


def purity(ax):
    """The share of each node's five nearest on the page that have its color."""
    xy, colors = marks(ax)
    nearest = KDTree(xy).query(xy, 6)[1][:, 1:]
    return (colors[nearest, :3] == colors[:, None, :3]).all(axis=2).mean()


def test_the_map_of_movies():
    ax = br.plot.projection(movies(), movie_groups())
    xy, _ = marks(ax)
    assert len(xy) == 900 and "900 of 9,066 items" in wording(ax)
    assert purity(ax) > 0.9
    assert np.quantile(KDTree(xy).query(xy, 2)[0][:, 1], 0.02) > 3
    assert {"Forrest Gump", "Pulp Fiction"} <= set(texts(ax)) and len(texts(ax)) > 60


def test_a_large_map_is_the_same_for_a_seed_and_keeps_components_apart():
    B = islands((80, 90), (60, 70), (30, 20), (1, 3))
    parts = list(nx.connected_components(B.to_graph()))
    first, again, other = (br.plot.projection(B, parts, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(marks(first)[0], marks(again)[0])
    assert not np.array_equal(marks(first)[0], marks(other)[0])
    assert purity(first) > 0.95


@pytest.mark.parametrize("weighting", ["resource_allocation", "heat", "count", "jaccard"])
@pytest.mark.parametrize("onto", ["items", "users"])
def test_any_dense_projection_is_thinned(weighting, onto):
    B, truth = br.datasets.planted(150, 150, 2500, communities=3)
    ax = br.plot.projection(br.project(B, onto, weighting), truth)
    assert f"150 {onto}, each linked to its 5 closest" in wording(ax)
    assert sum(len(c.get_segments()) for c in ax.collections if hasattr(c, "get_segments")) <= 5 * 150
    assert purity(ax) > 0.9


@pytest.mark.parametrize(
    ("given", "balanced"),
    [("resource_allocation", "symmetric_allocation"), ("heat", "symmetric_allocation"), ("count", "salton")],
)
def test_weights_are_freed_of_popularity(given, balanced):
    B = br.Biadjacency.from_scipy(random_links(30, 20, 0.5))
    found = closeness(mappable(br.project(B, weighting=given)), np.arange(20)).toarray()
    expected = br.projection_matrix(B, weighting=balanced).matrix.toarray()
    np.testing.assert_allclose(found / found.max(), expected / expected.max())


def test_thinning_keeps_what_either_end_wants():
    weights = np.triu(np.random.default_rng(0).random((12, 12)), 1)
    weights += weights.T
    wanted = weights >= np.sort(weights, axis=1)[:, [-3]]
    assert np.array_equal(thinned(weights, 3).toarray(), weights * (wanted | wanted.T))


def test_a_sparse_one_mode_graph_keeps_its_links():
    ax = br.plot.projection(nx.karate_club_graph())
    assert_clean(ax)
    assert sum(len(c.get_segments()) for c in ax.collections if c.get_zorder() in (2, 3)) == 78


def test_highlighted_nodes_are_shown_and_named_however_rare():
    B = movies()
    rare = pd.DataFrame({"item": [B.items[B.item_side.locate("Gabbeh")]]})
    ax = br.plot.projection(
        B, movie_groups(), highlight={"Seen": ["fargo", "item:1"], "New": rare}, max_nodes=200
    )
    assert_clean(ax)
    assert {"Fargo", "Toy Story", "Gabbeh", "Seen", "New"} <= set(texts(ax))
    assert sum(len(c.get_offsets()) for c in ax.collections if c.get_zorder() == 5) == 3


def test_a_users_neighbors_can_be_highlighted_as_they_come():
    G = br.datasets.southern_women()
    user = next(node for node, side in G.nodes(data="bipartite") if side == 0)
    ax = br.plot.projection(G, highlight=G[user])
    assert sum(len(c.get_offsets()) for c in ax.collections if c.get_zorder() == 5) == G.degree(user)


def test_given_positions_are_kept_but_for_scale():
    P = nx.path_graph(3)
    xy, _ = marks(br.plot.projection(P, pos={0: (0, 0), 1: (4, 0), 2: (4, 3)}))
    np.testing.assert_allclose((xy - xy[0]) / (xy[1, 0] - xy[0, 0]) * 4, [(0, 0), (4, 0), (4, -3)], atol=1e-9)


def test_layout_places_every_node_beside_its_kind():
    B, truth = br.datasets.planted(300, 300, 5000, communities=3, mixing=0.05)
    pos = br.plot.layout(B, truth, max_nodes=150)
    assert list(pos) == B.item_side.nodes
    xy, labels = np.array(list(pos.values())), truth.labels_of(list(pos))
    assert np.abs(xy).max() <= 1
    assert (labels[KDTree(xy).query(xy, 2)[1][:, 1]] == labels).mean() > 0.9
    assert_clean(br.plot.projection(B, truth, pos=pos))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"highlight": ["E88"]}, "nearest"),
        ({"highlight": dict.fromkeys("abcde", ("E1",))}, "4 lists"),
        ({"highlight": pd.DataFrame({"movie": ["E1"]})}, "column 'item'"),
        ({"pos": {}}, "two numbers for every node"),
        ({"max_nodes": 10**6}, "5,000 nodes at most"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        br.plot.projection(br.datasets.southern_women(), **options)
