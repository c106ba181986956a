"""Which nodes a partition's keys mean, and what is kept of its numbers and names."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.graph import nodes_of
from bipartite_rec.graph.partitions import partition_on

# The ids 0 and 1 are on both sides, and 2 and 3 are items only.
NODES = nodes_of(br.Biadjacency.from_scipy(np.ones((2, 4))))


def numbers(partition, likely_kind=None):
    assignment = partition_on(NODES, partition, likely_kind)
    return [None if label < 0 else assignment.numbers[label] for label in assignment.labels]


@given(st.dictionaries(st.sampled_from(NODES.names), st.integers(-3, 2500), min_size=1))
def test_a_dicts_numbers_are_kept_whatever_they_are(partition):
    assert numbers(partition | {"user:99": 5}) == [partition.get(node) for node in NODES.names]


def test_ids_of_one_side_alone_need_no_telling():
    assert numbers({2: 7, 3: 8}) == [None, None, None, None, 7, 8]


def test_ids_that_fit_both_sides_are_a_question_unless_the_call_or_a_column_tells():
    with pytest.raises(br.DataError, match=r"0 names both a user and an item\. Pass 'user:0' or 'item:0'"):
        numbers({0: 7, 1: 8})
    assert numbers({0: 7, 1: 8}, likely_kind="item") == [None, None, 7, 8, None, None]
    by_user = pd.Series({0: 7, 1: 8}).rename_axis("user")
    for partition in (by_user, by_user.reset_index(name="community")):
        assert numbers(partition, likely_kind="item") == [7, 8, None, None, None, None]


def test_a_catalog_with_items_that_the_graph_lacks_is_not_laid_on_the_users():
    nodes = nodes_of(br.Biadjacency.from_scipy(np.ones((3, 2))))
    catalog = {0: "a", 1: "a", 2: "b"}
    assert partition_on(nodes, catalog, likely_kind="item").labels.tolist() == [-1, -1, -1, 0, 0]
    with pytest.raises(br.DataError, match="names both"):
        partition_on(nodes, catalog)


def test_a_number_that_names_a_node_is_never_taken_for_another_nodes_id():
    G = br.datasets.planted(12, 9, 50, communities=3)[0].to_graph()
    H = nx.relabel_nodes(G, {node: number for number, node in enumerate(reversed(list(G)))})
    groups = br.leiden(H)
    expected = [groups.membership[node] for node in H]
    assert groups.labels_of(list(H)).tolist() == groups.labels_of(H).tolist() == expected
    items, users = groups.only("items"), groups.only("users")
    assert items.labels_of(items.nodes).tolist() == items.labels.tolist()
    with pytest.raises(br.DataError, match="share no node"):
        br.compare(users, items.membership)
    by_id = pd.Series(items.labels, items.sides[0].ids.rename("item"))
    assert br.compare(groups, by_id).ami == 1


def test_partitions_without_a_graph_meet_on_the_side_that_one_names():
    by_item = pd.Series([0, 0, 1, 1]).rename_axis("item")
    by_name = {f"item:{item}": label for item, label in by_item.items()}
    assert br.compare(by_item, by_name).ami == br.compare(by_name, by_item).ami == 1
    with pytest.raises(br.DataError, match="share no node"):
        br.compare(by_item, by_item.rename_axis("user"))


def test_names_of_nodes_are_no_names_of_communities():
    table = pd.DataFrame({"item": [0, 1, 2], "community": [0, 0, 1], "name": ["Fargo", None, "Up"]})
    assert partition_on(NODES, table).names == {}


def test_a_missing_community_leaves_the_node_out():
    assert numbers({"user:0": 4.0, "user:1": np.nan, "item:0": None}) == [4, None, None, None, None, None]


def test_a_table_keeps_the_names_of_its_communities():
    groups = br.leiden(br.datasets.southern_women()).named({1: "Late"})
    assert partition_on(nodes_of(br.datasets.southern_women()), groups.to_frame()).names == {1: "Late"}


@pytest.mark.parametrize(
    ("partition", "error", "message"),
    [
        ({3: 0, "3": 1}, br.DataError, "'item:3' is in two communities"),
        ([{"user:0"}, {"user:0"}], br.DataError, "'user:0' is in two communities"),
        ({"user:0": ["a", "b"]}, TypeError, "each node in one community"),
        (pd.DataFrame({"node": ["user:0"]}), br.UsageError, "needs the columns"),
        ([br.leiden(br.datasets.southern_women())], br.UsageError, r"levels\[0\]"),
        ({}, br.DataError, "empty"),
    ],
)
def test_refusals(partition, error, message):
    with pytest.raises(error, match=message):
        partition_on(NODES, partition)


def test_a_number_too_large_for_an_array_is_a_name():
    assert partition_on(NODES, {"user:0": 10**400}).names == {0: str(10**400)}
