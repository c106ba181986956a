import pickle
from html import escape

import networkx as nx
import numpy as np
import pytest

import bipartite_rec as br
from bipartite_rec.communities import as_communities, degrees_when_found, table_of
from bipartite_rec.communities.network import network_of
from bipartite_rec.communities.result import found_on
from bipartite_rec.graph import nodes_of
from bipartite_rec.graph.partitions import partition_on


@pytest.fixture
def tastes():
    """Two groups of ten, with a hit that all have, a favorite of each, and an item that one user has."""
    G = nx.Graph()
    G.add_nodes_from(range(20), bipartite=0)
    items = {
        "hit": ("Drama", range(19)),
        "scream": ("Horror", range(8)),
        "rare": ("Drama", [0]),
        "giggle": ("Comedy|Drama", range(10, 18)),
    }
    for item, (genres, users) in items.items():
        G.add_node(item, bipartite=1, title=f"<{item}>", genres=genres)
        G.add_edges_from((user, item) for user in users)
    network = network_of(G)
    sets = [{*range(10), "hit", "scream", "rare"}, {*range(10, 20), "giggle"}]
    return found_on(network, partition_on(network.nodes, sets).labels_with_singletons())


def test_the_summary_names_what_sets_a_community_apart(tastes):
    assert tastes.summary(1).drop(columns="chance").to_dict("list") == {
        "users": [10, 9],  # one has no links
        "items": [3, 1],
        "inside": [38 / 47, 16 / 25],
        "evidence": ["weak", "too small"],
        "titles": ["<scream>", "<giggle>"],
        "genres": ["", ""],  # four items prove nothing
    }
    assert tastes.characteristic_items()["node"].tolist() == ["scream", "rare", "hit", "giggle"]
    assert tastes.characteristic_items(1, side="users")["node"].tolist() == [0, 10]


def test_it_displays_as_its_summary_with_text_kept_as_text(tastes):
    html = tastes._repr_html_()
    assert "Barber's modularity" in html
    assert "&lt;scream&gt;" in html


def test_it_displays_titles_whole_and_no_lone_nodes(ml100k):
    groups = br.leiden(ml100k)
    html = groups._repr_html_()
    assert all(escape(titles, quote=False) in html for titles in groups.summary()["titles"][:4])
    assert html.count("<tr") == 2 + 4


def test_it_is_a_sequence_of_frozensets_largest_first(tastes):
    assert tastes[-1] == frozenset({*range(10, 20), "giggle"})
    assert tastes[:1] == [tastes[0]]
    assert all(node in tastes[number] for node, number in tastes.membership.items())
    assert pickle.loads(pickle.dumps(tastes)) == tastes == list(tastes)
    assert tastes.to_frame().iloc[-1].tolist() == ["scream", "item", "scream", 0, "<scream>"]


def test_labels_and_degrees_are_matched_by_node():
    groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]]))
    other = br.Biadjacency.from_scipy([[1], [1]], users=[1, 5], items=[0])
    for nodes in (other, br.Biadjacency.from_graph(other.to_graph()), other.nodes):
        assert groups.labels_of(nodes).tolist() == [1, -1, 0]
    np.testing.assert_array_equal(degrees_when_found(groups, nodes_of(other)), [1, np.nan, 1])
    given = as_communities({"user:1": "x", "item:0": "y", "item:9": "y"})
    assert given.labels_of(other).tolist() == [1, -1, 0]
    assert degrees_when_found(given, nodes_of(other)) is None


def test_communities_of_a_projection_know_the_bipartite_degrees():
    G = nx.davis_southern_women_graph()
    groups = br.leiden(br.project(G, "users"))
    pair = nodes_of(G.subgraph(["Evelyn Jefferson", "E1"]))
    np.testing.assert_array_equal(degrees_when_found(groups, pair), [8, np.nan])
    assert degrees_when_found(br.leiden(nx.path_graph(3)), nodes_of(nx.path_graph(3))) is None


def test_the_summary_counts_by_the_weight_that_found_them(shared_data):
    G = br.read_graph(shared_data / "more-webs" / "small1976.csv", format="incidence")
    groups = br.leiden(G, weight="rating")
    expected = [
        2 * G.subgraph(members).size("rating") / sum(dict(G.degree(members, "rating")).values())
        for members in groups
    ]
    assert groups.weight == "rating"
    assert groups.summary()["inside"].tolist() == pytest.approx(expected)
    assert round(table_of(groups).inside_strengths.sum() / table_of(groups).strengths.sum(), 2) == 0.69


def test_names_show_in_the_tables_of_a_copy(tastes):
    named = tastes.named({0: "Dark"}).named({1: "<Light>"})
    assert (tastes.names, named.names, named) == ({}, {0: "Dark", 1: "<Light>"}, tastes)
    assert named.summary()["name"].tolist() == ["Dark", "<Light>"]
    assert set(named.to_frame().query("community == 0")["name"]) == {"Dark"}
    for names in ({2: "x"}, {-1: "x"}, {"0": "x"}, {0: 3}, {0: " "}):
        with pytest.raises(br.DataError):
            tastes.named(names)


def test_one_side_keeps_its_order_and_names():
    B = br.Biadjacency.from_scipy([[1, 1, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 0]])
    groups = br.leiden(B).named({1: "pair", 3: "unsold"})
    items = groups.only("items")
    assert items == [{"item:0", "item:1", "item:2"}, {"item:3"}, {"item:4"}]
    assert items.names == {1: "pair", 2: "unsold"}
    assert items.summary()["items"].tolist() == [3, 1]
    assert groups.only("users") == [{"user:0"}, {"user:1"}, {"user:2"}]
    with pytest.raises(br.DataError, match="hold no users"):
        items.only("users")
