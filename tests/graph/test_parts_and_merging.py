import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from tests.links import links, same
from tests.strategies import link_matrices

COLUMNS = ["user", "item", "rating", "time"]
ROWS = st.lists(
    st.tuples(*(st.integers(0, most) for most in (3, 4, 5, 9))), min_size=1, unique_by=lambda row: row[:2]
)
DAY = 86_400


def graph(rows, **options):
    return br.from_frame(pd.DataFrame(rows, columns=COLUMNS), **options)


@given(ROWS, st.integers(0, 4), st.integers(5, 10))
def test_subset_is_the_graph_of_the_chosen_rows(rows, since, until):
    users = sorted({row[0] for row in rows})[:2]
    chosen = [row for row in rows if row[0] in users and since <= row[3] < until]
    if chosen:
        assert same(br.subset(graph(rows), users=users, since=since, until=until), graph(chosen))
    else:
        with pytest.raises(br.DataError, match="empty"):
            br.subset(graph(rows), users=users, since=since, until=until)


@pytest.mark.parametrize(
    "since",
    [DAY, str(DAY), "1970-01-02", "19700102", "1970-01-02T01:00+01:00", datetime.date(1970, 1, 2)],
)
def test_a_bound_is_a_date_or_seconds(since):
    B = br.Biadjacency.from_graph(graph([(1, 1, 5, DAY - 1), (1, 2, 5, DAY)]))
    assert links(br.subset(B, since=since)) == {(1, 2)}
    assert links(br.subset(B, until=since)) == {(1, 1)}


def test_subset_keeps_titles_and_dislikes_and_refuses_what_it_cannot_do():
    G = graph([(1, 1, 5, 0), (1, 2, 1, 0), (2, 2, 5, 0), (2, 3, 5, 0)], min_rating=3, titles={2: "Heat"})
    part = br.subset(G, items=[1, "heat"])
    assert (part.nodes["user:1"]["disliked"], part.nodes["item:2"]["title"]) == ("[2]", "Heat")
    with pytest.raises(ValueError, match="since must be a date"):
        br.subset(G, since="01/02/2024")
    with pytest.raises(br.DataError, match="no user 9"):
        br.subset(G, users=[9])
    with pytest.raises(br.DataError, match="until= needs a number as 'time'"):
        br.subset(br.datasets.southern_women(), until=5)


@given(link_matrices(weighted=True), st.integers(1, 3), st.integers(1, 3))
def test_core_follows_its_definition(A, users, items):
    G = br.Biadjacency.from_scipy(A).to_graph()
    H = G.copy()
    while few := [n for n, side in H.nodes(data="bipartite") if H.degree[n] < (users, items)[side]]:
        H.remove_nodes_from(few)
    if not H:
        with pytest.raises(br.DataError, match="empty"):
            br.core(G, users, items)
        return
    assert same(br.core(G, users, items), H)
    assert users != items or set(H) == set(nx.k_core(G, users))


@given(ROWS, ROWS, st.sampled_from([None, 3]))
def test_merge_is_the_graph_of_both_tables(old, new, min_rating):
    rows = old + [row for row in new if row not in old]
    G, newer, expected = (graph(part, min_rating=min_rating) for part in (old, new, rows))
    assert same(br.merge(G, br.Biadjacency.from_graph(newer)), expected)
    assert same(br.merge(br.Biadjacency.from_graph(G), newer).to_graph(), expected)


@given(link_matrices(weighted=True), link_matrices())
def test_merge_adds_up(A, C):
    total = np.zeros(np.maximum(A.shape, C.shape))
    for part in (A, C):
        total[: len(part), : part.shape[1]] += part
    B = br.merge(br.Biadjacency.from_scipy(A), br.Biadjacency.from_scipy(C), repeats="sum")
    assert B.weighted("rating").toarray() == pytest.approx(total)


def test_merge_knows_an_id_by_its_text_and_takes_the_newer_title():
    G = graph([(1, 7, 5, 0), (1, 8, 5, 0)], titles={7: "Old", 8: "Kept"})
    both = br.merge(G, graph([(2, "7", 4, 1), (2, "x", 4, 1)], titles={"7": "New"}))
    assert links(both) == {(1, 7), (1, 8), (2, 7), (2, "x")}
    assert nx.get_node_attributes(both, "title") == {"item:7": "New", "item:8": "Kept"}


def test_merge_keeps_the_nodes_of_other_graphs():
    G, newer = nx.Graph([("a", "x", {"w": "red"})]), nx.Graph([("b", "x")])
    both = br.merge(br.Biadjacency.from_graph(G, ["a"]), br.Biadjacency.from_graph(newer, ["b"]))
    assert list(both.to_graph().edges(data=True)) == [("a", "x", {"w": "red"}), ("b", "x", {})]
    with pytest.raises(br.DataError, match="'b' is a user in one"):
        br.merge(both, br.Biadjacency.from_graph(newer, ["x"]))
