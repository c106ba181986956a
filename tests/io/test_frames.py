import json

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.graph import pairs
from tests.links import links, same

COLUMNS = ["user", "item", "rating", "time"]
ROWS = st.lists(st.tuples(*(st.integers(0, most) for most in (3, 4, 5, 2))), min_size=1, max_size=25)


@given(ROWS, st.booleans(), st.sampled_from([None, 3, 9]), st.sampled_from([63, 0]))
def test_links_follow_their_definition(rows, timed, min_rating, key_bits):
    latest = {(u, i): r for u, i, r, _ in (sorted(rows, key=lambda row: row[3]) if timed else rows)}
    liked = {(*pair, r) for pair, r in latest.items() if min_rating is None or r >= min_rating}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "_KEY_BITS", key_bits)
        G = br.from_frame(pd.DataFrame(rows, columns=COLUMNS), min_rating=min_rating, time=timed and "time")
    assert links(G, "rating") == liked
    users, items = (sorted({row[side] for row in rows}) for side in (0, 1))
    assert list(G) == [f"user:{u}" for u in users] + [f"item:{i}" for i in items]
    disliked = {(u, i) for u in users for i in json.loads(G.nodes[f"user:{u}"].get("disliked", "[]"))}
    assert disliked == latest.keys() - {link[:2] for link in liked}


@given(ROWS, st.randoms())
def test_shuffled_rows_renamed_ids_and_swapped_sides(rows, random):
    frame = pd.DataFrame(rows, columns=COLUMNS).drop_duplicates(["user", "item"])
    G = br.from_frame(frame)
    assert same(br.from_frame(frame.iloc[random.sample(range(len(frame)), len(frame))]), G)
    swapped = br.from_frame(frame, user="item", item="user")
    assert {(u, i, r) for i, u, r in links(swapped, "rating")} == links(G, "rating")
    weights = {(u[5:], v[5:]): w for u, v, w in br.project(G).edges(data="weight")}
    renamed = br.from_frame(frame.assign(user=[f"u{9 - u}" for u in frame["user"]]))
    for P in (br.project(renamed), br.project(swapped, onto="users")):
        assert {(u[5:], v[5:]): w for u, v, w in P.edges(data="weight")} == pytest.approx(weights)


@pytest.mark.parametrize(
    ("column", "ids"),
    [
        (["10", "9"], ["10", "9"]),
        ([" a", "a"], [" a", "a"]),
        (["a\xa0b", "a b", "c\xa0d"], ["a b", "c\xa0d"]),
        ([10, -9], [-9, 10]),
        ([2.0, 1.0], [1, 2]),
        (["a", 1], [1, "a"]),
        (np.array([2**63, 1], np.uint64), [1, 2**63]),
        (pd.array([2, 1], "Int64"), [1, 2]),
        (pd.array([2, 1], "int64[pyarrow]"), [1, 2]),
        (pd.Categorical(["b", "a"], ["z", "b", "a"]), ["a", "b"]),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), ["2024-01-01 00:00:00", "2024-01-02 00:00:00"]),
    ],
)
def test_integers_and_text_stay_what_they_were(column, ids):
    G = br.from_frame(pd.DataFrame({"user": column, "item": 1}))
    found = list(nx.get_node_attributes(G, "user_id").values())
    assert [(i, type(i)) for i in found] == [(i, type(i)) for i in ids]


def test_ratings_are_floats_and_times_are_seconds():
    when = pd.to_datetime(["1970-01-01 01:01"]).tz_localize("Europe/Berlin")
    ((*_, values),) = br.from_frame(pd.DataFrame({"user": 1, "item": 1, "rating": 4, "time": when})).edges(
        data=True
    )
    assert repr(values) == "{'rating': 4.0, 'time': 60}"


def test_a_missing_rating_is_left_out_and_does_not_reach_min_rating():
    frame = pd.DataFrame({"user": 1, "item": [1, 2], "rating": pd.array([None, 4], "Int64")})
    assert links(br.from_frame(frame), "rating") == {(1, 1, None), (1, 2, 4)}
    assert links(br.from_frame(frame, min_rating=1)) == {(1, 2)}


def test_a_named_index_counts_and_the_frame_does_not_change():
    frame = pd.DataFrame({"user": [2, 1], "item": [3, 4], "rating": [1.0, 2.0]}).set_index("user")
    before = frame.copy(deep=True)
    assert links(br.from_frame(frame)) == {(2, 3), (1, 4)}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "titles",
    [
        {1: "Heat", 9: "Unrated"},
        {"1": "Heat", 2: None},
        pd.Series({1: "Heat"}),
        pd.DataFrame({"title": ["Heat"], "movieId": [1]}),
        pd.DataFrame({"id": [1], "year": [1995], "name": ["Heat"]}),
        pd.DataFrame({"movieId": [1], "title": ["Heat"], "year": [1995]}).set_index("movieId"),
        pd.DataFrame([[1, "Heat"]]),
        "1\tHeat\n",
        "id;name\n1;Heat\n",
        "movieId,year,title\n1,1995,Heat\n",
    ],
)
def test_titles(write, titles):
    titles = write(titles) if isinstance(titles, str) else titles
    G = br.from_frame(pd.DataFrame({"user": 1, "item": [1, 2]}), titles=titles)
    assert nx.get_node_attributes(G, "title") == {"item:1": "Heat"}


def test_titles_come_along_from_the_table_itself():
    frame = pd.DataFrame({"userId": [1, 2, 2], "movieId": [5, 5, 6], "title": ["He\x0bat", None, "Big"]})
    assert nx.get_node_attributes(br.from_frame(frame), "title") == {"item:5": "He at", "item:6": "Big"}


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"user": [1, None], "item": [1, 2]}, {}, "row 1.*the user is missing"),
        ({"user": [1], "item": ["a\x00"]}, {}, "control character"),
        ({"user": [1, "1"], "item": [1, 2]}, {}, "one type"),
        ({"user": [1], "item": [2]}, {"min_rating": 3}, "needs ratings"),
        ({"user": [1], "item": [2]}, {"user": "item", "item": 1}, "column of its own"),
        ({"user": [1], "item": [2]}, {"titles": {3: "Heat"}}, "none of the items"),
        ({"user": [1], "item": [2], "rating": [np.inf]}, {}, "infinite"),
        ({"user": [1, 2], "item": [3, [4, 5]]}, {}, "row 1.*several values"),
        ({"user": [1]}, {}, "item column"),
    ],
)
def test_faulty_frames(columns, options, cause):
    with pytest.raises(br.DataError, match=cause):
        br.from_frame(pd.DataFrame(columns), **options)


def test_a_frame_without_rows_gives_a_graph_that_only_merges():
    for nothing in (
        read(pd.DataFrame({"user": [], "item": []})) for read in (br.from_frame, br.Biadjacency.from_frame)
    ):
        assert br.merge(br.datasets.southern_women(), nothing).number_of_edges() == 89
        with pytest.raises(br.DataError, match="empty"):
            br.NBI().fit(nothing)


def test_large_ids_beside_a_gap_stay_distinct(write):
    ids = [2**53, 2**53 + 1]
    expected = {(user, 1) for user in ids}
    assert links(br.from_frame(pa.table({"user": [*ids, None], "item": [1, 1, None]}))) == expected
    assert (
        links(br.read_graph(write(f"user,item\n{ids[0]},1\n{ids[1]},1\n,1\n"), drop_missing=True)) == expected
    )


def test_a_crosstab_loses_its_margins():
    table = pd.crosstab(pd.Series([1, 1, 2]), pd.Series([7, 8, 8]), margins=True)
    assert links(br.Biadjacency.from_scipy(table)) == {(1, 7), (1, 8), (2, 8)}


def test_training_and_test_files_are_not_parts_of_one_table(tmp_path):
    for name in ("train", "test"):
        pd.DataFrame({"user": [1], "item": [name]}).to_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(br.DataError, match="stay apart"):
        br.read_graph(tmp_path)
