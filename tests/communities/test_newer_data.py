"""Communities that are carried over to newer data, by `on` and by ``leiden(start=)``."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import bipartite_rec as br
from tests.strategies import rated_matrices

WEEK = 7 * 86400


def graph_of(text):
    """Read links such as "ax ay bx", in which the first letter is the user."""
    return br.from_frame(pd.DataFrame([list(pair) for pair in text.split()], columns=["user", "item"]))


@pytest.fixture
def three():
    return br.leiden(graph_of("ax ay az bx by bz cv cw dv ek")).named({0: "large", 1: "middle", 2: "small"})


@given(A=rated_matrices(), weight=st.sampled_from([None, "rating"]), share=st.floats(0.3, 1))
def test_known_nodes_stay_and_a_new_user_joins_by_its_links_above_chance(A, weight, share):
    n_known = int(np.ceil(share * len(A)))
    assume(A[:n_known].any())
    groups = br.leiden(br.Biadjacency.from_scipy(A[:n_known]), weight=weight)
    known = {node: number for number, nodes in enumerate(groups) if len(nodes) > 1 for node in nodes}
    G = br.Biadjacency.from_scipy(A).to_graph()
    placed = groups.on(G)
    assert placed.modularity == pytest.approx(br.modularity(G, placed, weight=weight))
    assert {node: placed.membership[node] for node in known} == known

    volumes = np.zeros(len(groups))
    for item in (node for node in known if node.startswith("item")):
        volumes[known[item]] += G.degree(item, weight)
    for user in (f"user:{row}" for row in range(n_known, len(A))):
        links = np.zeros(len(groups))
        for item in G[user].keys() & known.keys():
            links[known[item]] += G[user][item].get(weight, 1)
        excess = links - links.sum() * volumes / volumes.sum()
        if links.any():
            assert excess[placed.membership[user]] == pytest.approx(excess[links > 0].max())


def test_new_nodes_follow_new_nodes_and_strangers_get_new_numbers(three):
    placed = three.on(graph_of("ax ay bx ek fk fm gm hn in"))
    assert [sorted(node[-1] for node in nodes) for nodes in placed] == [
        list("abxy"),
        [],  # This community has no node here, and its number goes to no other.
        list("efgkm"),
        list("hin"),
    ]
    assert placed.names == {0: "large", 2: "small"}
    assert placed.summary().index.tolist() == [0, 2, 3]
    assert repr(placed).startswith("<Communities: 3 communities of 12 nodes;")


def test_a_node_that_had_no_links_joins_and_one_that_has_lost_them_stays():
    groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0]]))
    assert "2 communities of 6 nodes, and 1 node without links" in groups.headline()
    placed = groups.on(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1]]))
    assert placed.labels.tolist() == [0, 0, 1, 1, 0, 0, 1]
    assert placed.summary()["users"].tolist() == [1, 2]


def test_communities_of_a_projection_go_on_the_bipartite_graph_and_back():
    B, truth = br.datasets.planted(200, 100, 3000, communities=3, mixing=0.05)
    of_items = br.leiden(br.project(B))
    assert br.compare(of_items.on(B), truth).ari == 1
    assert truth.on(br.project(B)).membership.items() <= truth.membership.items()


def test_another_graph_is_refused(three):
    with pytest.raises(br.DataError, match="none of the graph's nodes"):
        three.on(nx.davis_southern_women_graph())


@pytest.mark.filterwarnings("error")
def test_a_gap_in_the_numbers_troubles_no_other_call(three, tmp_path):
    G = graph_of("ax ay bx ek")
    placed = three.on(G)
    assert not placed[1]
    for draw in (br.plot.communities, br.plot.matrix, br.plot.projection, br.plot.roles):
        assert "small" in " ".join(text.get_text() for text in draw(G, placed).texts)
    assert br.plot.explore(G, placed, min_shared=1) is not None
    assert br.compare(placed, three).ari == 1
    assert placed.only("items").names == {0: "large", 1: "small"}
    model = br.RACD(placed).fit(G)
    model.save(tmp_path / "model.npz")
    assert br.load_model(tmp_path / "model.npz").recommend_all().equals(model.recommend_all())


def test_a_start_keeps_its_numbers_and_names_though_the_sizes_change(three):
    newer = graph_of("ax ay bx by cv cw dv dw ek fk gk hk ik jk")
    improved = br.leiden(newer, start=three)
    assert [improved.membership[f"user:{user}"] for user in "acj"] == [0, 1, 2]
    assert improved.names == three.names
    by_size = br.leiden(newer, start=three.to_frame())
    assert (by_size.membership["user:j"], by_size.names[0]) == (0, "small")


def test_week_by_week_on_movielens(ml100k):
    links = br.to_frame(ml100k)
    weeks = (links["time"] - links["time"].min()) // WEEK
    groups = br.leiden(br.Biadjacency.from_frame(links[weeks == 0]))
    shares_kept = []
    for week in range(1, int(weeks.max()) + 1):
        B = br.Biadjacency.from_frame(links[weeks <= week])
        users = groups.sides[0].nodes
        numbers = groups.labels_of(users)
        assert groups.on(B).labels_of(users).tolist() == numbers.tolist()
        groups = br.leiden(B, start=groups)
        shares_kept.append(np.mean(groups.labels_of(users) == numbers))
    assert np.mean(shares_kept) > 0.95
    assert groups.modularity > 0.97 * br.leiden(B).modularity


def test_a_gap_stays_reserved(three):
    placed = three.on(graph_of("ax ay bx ek")).on(graph_of("ax ay bx ek hn in"))
    assert placed.membership["user:h"] == 3


def test_a_graph_without_links_has_only_lone_nodes():
    empty = br.Biadjacency.from_scipy(np.zeros((2, 2)))
    groups = br.leiden(empty)
    assert groups.on(empty) == br.leiden(empty, start=groups) == groups


def test_a_node_whose_links_weigh_nothing_has_no_links():
    G = graph_of("ax ay bx by cx")
    nx.set_edge_attributes(G, {edge: float("user:c" not in edge) for edge in G.edges}, "w")
    groups = br.leiden(G, k=1, weight="w")
    assert repr(groups).startswith("<Communities: 1 community of 4 nodes, and 1 node without links")
    nx.set_edge_attributes(G, 1, "w")
    assert groups.on(G).membership["user:c"] == 0
    nx.set_edge_attributes(G, 0, "w")
    assert "There are no links" in br.plot.communities(G, weight="w").get_label()
