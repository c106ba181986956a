"""Which nodes a partition's keys mean, and what is kept of its numbers and names."""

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


def test_ids_are_of_the_one_side_that_has_them_all():
    assert numbers({0: 7, 1: 7, 3: 8}) == [None, None, 7, 7, None, 8]


def test_ids_that_fit_both_sides_are_a_question_unless_the_call_or_a_column_tells():
    with pytest.raises(br.DataError, match=r"0 names both a user and an item\. Pass 'user:0' or 'item:0'"):
        numbers({0: 7, 1: 8})
    assert numbers({0: 7, 1: 8}, likely_kind="item") == [None, None, 7, 8, None, None]
    by_user = pd.Series({0: 7, 1: 8}).rename_axis("user")
    for partition in (by_user, by_user.reset_index(name="community")):
        assert numbers(partition, likely_kind="item") == [7, 8, None, None, None, None]


def test_ids_of_both_sides_are_a_question_even_with_a_likely_side():
    nodes = nodes_of(br.Biadjacency.from_scipy(np.ones((2, 2)), users=[1, 2], items=[2, 3]))
    with pytest.raises(br.DataError, match="2 names both"):
        partition_on(nodes, {1: 0, 2: 0, 3: 1}, likely_kind="item")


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
