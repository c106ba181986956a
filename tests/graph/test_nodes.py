"""Which nodes some keys mean, where the name of their column tells."""

import networkx as nx
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.graph import Nodes, nodes_of

LINKS = pd.DataFrame({"user": [0, 1, 2, 2], "item": [0, 1, 1, 2]})
G = br.from_frame(LINKS)
# The users are the nodes 5, 4 and 3, and the items 0, 1 and 2 are the nodes 2, 1 and 0.
NUMBERED = nx.relabel_nodes(G, {node: 5 - place for place, node in enumerate(G)})


def test_a_column_of_users_is_not_looked_up_among_the_items():
    items = Nodes(nodes_of(G).sides[1:])
    assert items.match_all(LINKS["user"]).tolist() == [-1] * 4
    with pytest.raises(br.DataError, match="only items"):
        items.locate_all(LINKS["user"])


def test_counts_of_users_by_item_are_not_taken_for_users():
    links = LINKS.assign(item=list("xyyz"))
    nodes = nodes_of(br.from_frame(links))
    for find in (nodes.locate_all, nodes.match_all):
        with pytest.raises(br.DataError, match="its index names items"):
            find(links.groupby("item")["user"].count())


@pytest.mark.parametrize("keys", [pd.DataFrame({"node": [2]}), pd.Index([2], name="node")])
def test_a_name_in_the_column_node_is_not_taken_for_another_nodes_id(keys):
    nodes = nodes_of(NUMBERED)
    assert [nodes.names[position] for position in nodes.locate_all(keys)] == [2]
    assert set(br.subset(NUMBERED, items=keys)) == {5, 2}


def test_a_column_of_node_names_holds_no_ids():
    a_user_and_an_item = pd.DataFrame({"node": [5, 2]})
    with pytest.raises(br.DataError, match="no user with the node name 2"):
        br.subset(NUMBERED, users=a_user_and_an_item)
    users = nodes_of(NUMBERED).sides[0]
    assert users.locate_all(a_user_and_an_item, missing="skip").tolist() == [0]


def test_the_column_node_comes_before_the_column_item():
    assert nodes_of(G).locate_all(pd.DataFrame({"node": ["user:1"], "item": [2]})).tolist() == [1]


@pytest.mark.parametrize("convert", [bool, float, str])
def test_every_mark_that_makes_a_graph_bipartite_gives_its_nodes_two_sides(convert):
    marked = G.copy()
    nx.set_node_attributes(marked, {n: convert(mark) for n, mark in G.nodes(data="bipartite")}, "bipartite")
    assert [side.kind for side in nodes_of(marked).sides] == ["user", "item"]
