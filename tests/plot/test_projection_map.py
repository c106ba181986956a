import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from scipy import sparse
from scipy.spatial import KDTree

import bipartite_rec as br
from bipartite_rec.colors import COLORS, GRAY
from bipartite_rec.graph.titles import split_title
from bipartite_rec.maps import MapSource
from tests.figures import (
    assert_clean,
    islands,
    marks,
    movie_groups,
    movies,
    planted,
    segments,
    territories,
    texts,
    wording,
)
from tests.strategies import random_links


def purity(ax):
    """Return the share of each node's five nearest on the page that have its color."""
    xy, colors = marks(ax)
    nearest = KDTree(xy).query(xy, 6)[1][:, 1:]
    return (colors[nearest, :3] == colors[:, None, :3]).all(axis=2).mean()


def in_unit_square(xy):
    return (xy - xy.min(axis=0)) / np.ptp(xy, axis=0)


def test_the_map_of_movies():
    ax = br.plot.projection(movies())
    xy, _ = marks(ax)
    assert len(xy) == 900 and "900 of 9,066 items" in wording(ax)
    assert purity(ax) > 0.75 and len(territories(ax)) >= 3
    assert np.quantile(KDTree(xy).query(xy, 2)[0][:, 1], 0.02) > 3
    assert {"Forrest Gump", "The Matrix"} <= set(texts(ax)) and 30 < len(texts(ax)) < 55
    # The headings say what the communities are.
    notes = br.hierarchy(movies(), levels=1)[0].notes(2)
    spans = [text.split()[-1] for text in texts(ax) if "mostly" in text.lower()]
    assert len(spans) == 3 and all(any(note.endswith(span) for note in notes) for span in spans)


def test_random_labels_are_not_pulled_together():
    B = movies()
    labels = np.random.default_rng(0).integers(4, size=len(B.nodes))
    ax = br.plot.projection(B, dict(zip(B.nodes, labels.tolist(), strict=True)))
    xy, colors = marks(ax)
    nearest = KDTree(xy).query(xy, 11)[1][:, 1:]
    assert (colors[nearest, :3] == colors[:, None, :3]).all(axis=2).mean() < 0.28
    assert not territories(ax) and "mostly" not in wording(ax) and "do not beat chance" in ax.get_label()


def test_positions_are_those_of_layout_whatever_the_colors():
    B, truth = planted()
    expected = np.array(list(br.plot.layout(B).values())) * (1, -1)
    for options in ({}, {"communities": truth}, {"communities": br.bsscd(B)}, {"color": "degree"}):
        xy = marks(br.plot.projection(B, labels=False, **options))[0]
        np.testing.assert_allclose(in_unit_square(xy), in_unit_square(expected), atol=1e-6)


def test_a_projection_gets_territories_only_for_communities_that_passed_on_the_bipartite_graph():
    B = planted()[0]
    P = br.project(B, top_k=8)
    ax = br.plot.projection(P)
    assert "chance" not in ax.get_label() and not territories(ax) and purity(ax) > 0.9
    assert len(territories(br.plot.projection(P, br.leiden(B)))) == 4
    noise = br.randomize(B)
    P = br.project(noise, weighting="jaccard", top_k=10)
    for graph, communities in ((P, None), (P, br.leiden(noise)), (noise, None)):
        assert not territories(br.plot.projection(graph, communities))


def test_the_caption_of_a_backbone_counts_its_edges_and_its_lone_nodes():
    P = br.backbone(planted()[0], model="hypergeometric", correction=None)
    P.remove_edges_from(list(P.edges(["item:0", "item:1"])))
    caption = br.plot.projection(P).get_label()
    assert f"each to its 5 closest, out of {P.number_of_edges():,} edges" in caption
    assert f"Gray: {nx.number_of_isolates(P)} in no community" in caption


def test_the_users_can_be_mapped():
    B, truth = planted()
    ax = br.plot.projection(B, truth, onto="users")
    assert len(marks(ax)[0]) == len(B.users) and purity(ax) > 0.9 and texts(ax)[0] == "A map of the users"
    assert list(br.plot.layout(B, onto="users")) == B.user_side.nodes


def test_a_map_around_a_node_holds_those_most_like_it():
    ax = br.plot.projection(movies(), movie_groups(), around="Fargo")
    assert texts(ax)[0] == "Around Fargo" and len(marks(ax)[0]) == 41
    best = br.similar(movies(), "Fargo", 1)["title"][0]
    assert split_title(best)[0][0] in texts(ax)
    assert_clean(ax)
    assert (
        "users most like user 7" in br.plot.projection(movies(), movie_groups(), around="user:7").get_label()
    )
    P = nx.star_graph(60)
    nx.set_edge_attributes(P, {(0, leaf): leaf for leaf in range(1, 61)}, "weight")
    assert set(texts(br.plot.projection(P, [], around=0, max_nodes=3))) >= {
        "node 59",
        "node 60",
    }


def test_the_caption_around_a_node_accounts_for_every_disc():
    G = br.datasets.southern_women()
    ax = br.plot.projection(G, around="E1", highlight=["E13", "E14"], max_nodes=5)
    assert ax.get_label().startswith("The 2 items most like E1, and 2 more")
    assert {"E1", "E13", "E14", *br.similar(G, "E1", 2)["target"]} <= set(texts(ax))
    assert len(marks(ax)[0]) == 5

    groups = {"item:E1": 0, "item:E2": 0, "item:E13": 1, "item:E14": 1}
    ax = br.plot.projection(G, groups, around="E3", within=0)
    assert "in community 0" in texts(ax)[0] and "2 items of community 0 most like E3" in ax.get_label()
    with pytest.raises(br.DataError, match="Leave out within="):
        br.plot.projection(G, groups, around="E3", within=1)


def test_a_list_may_have_the_name_of_the_node_that_the_map_is_around():
    assert "E14" in texts(
        br.plot.projection(br.datasets.southern_women(), around="E1", highlight={"E1": ["E14"]})
    )


def test_a_map_without_edges_claims_no_similarity():
    P = br.backbone(br.datasets.southern_women())
    assert br.plot.projection(P).get_label().startswith("14 items. No two of them are joined.")
    with pytest.raises(br.DataError, match="it has no edge"):
        br.plot.projection(P, around="E1")


def test_paths_of_users_are_drawn_on_their_map_also_under_names():
    G = br.datasets.southern_women()
    paths = {name: br.path(G, "Flora Price", name) for name in ("Brenda Rogers", "Helen Lloyd")}
    ax = br.plot.projection(G, highlight=paths)
    (lines,) = [collection for collection in ax.collections if collection.get_zorder() == 4.2]
    assert texts(ax)[0] == "A map of the users"
    assert len(lines.get_segments()) == sum(len(table) - 1 for table in paths.values())


def test_a_path_is_drawn_as_a_line_and_a_list_of_similar_nodes_is_marked():
    G = br.datasets.southern_women()
    table = br.path(G, "E1", "E14")
    ax = br.plot.projection(G, highlight=table)
    (line,) = [collection for collection in ax.collections if collection.get_zorder() == 4.2]
    steps = line.get_segments()
    assert len(steps) == len(table) - 1 and "On the path" in texts(ax)
    assert all(np.array_equal(before[1], after[0]) for before, after in nx.utils.pairwise(steps))
    assert "Highlighted" in texts(br.plot.projection(G, highlight=br.similar(G, "E1", 3)))


def test_communities_of_the_items_alone_are_tested_too():
    B = planted()[0]
    ax = br.plot.projection(B, br.leiden(br.projection_matrix(B, top_k=8)))
    assert "communities beat chance" in ax.get_label() and len(territories(ax)) == 4


@pytest.mark.parametrize("weight", [None, "rating"])
def test_neighbors_are_those_of_similar_whatever_the_weights(weight):
    B = br.Biadjacency.from_scipy(random_links(60, 80, 0.3, weighted=True))
    nodes = np.arange(0, 80, 3)
    table = br.similar(B, n=4, among=nodes, min_shared=1).query("source in @nodes and score > 0")
    expected = np.zeros((80, 80))
    expected[table["source"], table["target"]] = table["score"]
    found = MapSource.of(B, weight).closeness(nodes, 4).toarray()
    np.testing.assert_allclose(found, expected[np.ix_(nodes, nodes)], atol=1e-6)


def test_colors_go_to_the_communities_that_are_on_the_map():
    # Eleven communities have more nodes than the last, whose items are the most popular.
    B = br.Biadjacency.from_scipy(sparse.block_diag([np.ones((3, 60))] * 11 + [np.ones((8, 40))]))
    ax = br.plot.projection(B, br.leiden(B), max_nodes=50)
    colors = [to_hex(color) for color in marks(ax)[1]]
    assert GRAY not in colors and "11" in texts(ax)


def test_sizes_have_a_key():
    G = br.datasets.southern_women()
    ax = br.plot.projection(G, size={f"E{n}": 10 * n for n in range(1, 15)}, labels=["E14"])
    (named,) = [c for c in ax.collections if c.get_zorder() == 5]
    (others,) = [c for c in ax.collections if c.get_zorder() == 4]
    assert named.get_sizes()[0] > others.get_sizes().max() and {"10", "140"} <= set(texts(ax))
    with pytest.raises(ValueError, match="needs numbers"):
        br.plot.projection(movies(), size="genres")


def test_zooming_in_shows_one_community_by_its_districts():
    B = movies()
    broad, fine = levels = br.hierarchy(B, levels=2)
    ax = br.plot.projection(B, within=4)
    items = [node for node in broad[4] if node.startswith("item:")]
    assert len(marks(ax)[0]) == len(items) and "in community 4" in texts(ax)[0]
    numbers = {int(text) for text in texts(ax) if text.isdigit()}
    assert len(numbers) > 1 and numbers <= set(fine.labels_of(items))
    assert texts(br.plot.projection(B, levels, within=4)) == texts(ax)
    assert "communities beat chance" in br.plot.projection(B, broad, within=4, max_nodes=50).get_label()


def test_positions_of_one_period_serve_the_next():
    B, truth = planted()
    old = br.plot.layout(br.subset(B, items=B.items[:240]))
    new = br.plot.layout(B, pos=old)
    assert all(np.array_equal(new[node], old[node]) for node in old) and len(new) == 300
    nearest = KDTree(list(old.values())).query(list(new.values())[240:])[1]
    assert (truth.labels_of(list(old))[nearest] == truth.labels_of(list(new)[240:])).mean() > 0.9
    assert purity(br.plot.projection(B, truth, pos=old)) > 0.9


@pytest.mark.parametrize("argument", ["communities", "color"])
def test_a_tracked_community_keeps_its_color(argument):
    B, truth = planted()

    def colors(numbers):
        rows = pd.DataFrame({"node": truth.nodes, "community": np.array(numbers)[truth.labels]})
        period = rows.set_index("node")["community"]
        ax = br.plot.projection(B, labels=False, **{argument: period if argument == "color" else rows})
        return dict(zip(period[B.item_side.nodes], map(to_hex, marks(ax)[1]), strict=True))

    first = colors([3, 12, 0, 17])
    second = colors([12, 2, 17, 3])
    assert all(first[number] == second[number] for number in (3, 12, 17))
    assert first[3] == COLORS[3] and len({*first.values(), *second.values()}) == 5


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
    assert "each to its 5 closest" in wording(ax)
    assert len(segments(ax)[0]) <= 5 * 150
    assert purity(ax) > 0.9


@pytest.mark.parametrize(
    ("given", "balanced"),
    [("resource_allocation", "symmetric_allocation"), ("heat", "symmetric_allocation"), ("count", "salton")],
)
def test_weights_are_freed_of_popularity(given, balanced):
    B = br.Biadjacency.from_scipy(random_links(30, 20, 0.5))
    found = MapSource.of(br.project(B, weighting=given)).closeness(np.arange(20), 20).toarray()
    expected = br.projection_matrix(B, weighting=balanced).matrix.toarray()
    np.testing.assert_allclose(found / found.max(), expected / expected.max())


def test_a_sparse_one_mode_graph_keeps_its_links():
    ax = br.plot.projection(nx.karate_club_graph())
    assert_clean(ax)
    assert len(segments(ax)[0]) == 78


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
    xy = np.array(list(pos.values()))
    labels = truth.labels_of(list(pos))
    assert np.abs(xy).max() <= 1
    assert (labels[KDTree(xy).query(xy, 2)[1][:, 1]] == labels).mean() > 0.9
    assert_clean(br.plot.projection(B, truth, pos=pos))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"highlight": ["E88"]}, "nearest"),
        ({"highlight": dict.fromkeys("abcde", ("E1",))}, "4 lists"),
        ({"highlight": pd.DataFrame({"movie": ["E1"]})}, "column 'item'"),
        ({"pos": {}}, "none of the nodes"),
        ({"pos": dict.fromkeys(br.datasets.southern_women(), "left")}, "two numbers"),
        ({"within": 9}, "none of the map's 4 communities"),
        ({"max_nodes": 10**6}, "5,000 nodes at most"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        br.plot.projection(br.datasets.southern_women(), **options)


def test_all_ten_recommendations_are_named_in_a_crowd():
    B = movies()
    best = br.NBI().fit(B).recommend(7)
    liked = B.items[B.matrix[[B.user_side.locate(7)]].indices]
    ax = br.plot.projection(B, movie_groups(), highlight={"Liked": liked, "Recommended": best})
    assert_clean(ax)
    assert all(split_title(title)[0][0][:20] in wording(ax) for title in best["title"])
