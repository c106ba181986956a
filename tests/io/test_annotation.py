"""Attributes get onto the right nodes, stay there, and can be asked for."""

import io
import logging
from decimal import Decimal

import networkx as nx
import pandas as pd
import polars as pl
import pytest

import bipartite_rec as br
from tests.links import links, same

RATINGS = pd.DataFrame(
    {
        "user": [1, 1, 2, 2, 3, 3],
        "item": [10, 20, 10, 30, 20, 30],
        "rating": [5, 2, 4, 1, 3, 5],
        "time": range(6),
    }
)
PEOPLE = "who,age,gender,zip,member\n3,41,F,02139,true\n1,24,M,94043,false\n2,,F,10001,\n"
GOODS = "sku,price,tags,year\n10,9.99,tea|green,1999\n20,13,cocoa,2001\n30,4.5,,1999\n"


def attribute(G, name):
    G = G.to_graph() if isinstance(G, br.Biadjacency) else G
    return nx.get_node_attributes(G, name)


@pytest.fixture(params=[br.from_frame, br.Biadjacency.from_frame], ids=["graph", "Biadjacency"])
def G(request):
    return request.param(RATINGS)


@pytest.fixture
def shop(G, write):
    return br.annotate(G, users=write(PEOPLE, "people.csv"), items=write(GOODS, "goods.csv"))


def test_each_column_becomes_an_attribute_of_its_own_type(G, shop):
    assert type(shop) is type(G)
    assert repr(attribute(shop, "age")) == "{'user:1': 24, 'user:3': 41}"
    assert attribute(shop, "zip")["user:3"] == "02139"
    assert attribute(shop, "member") == {"user:1": False, "user:3": True}
    assert attribute(shop, "price") == {"item:10": 9.99, "item:20": 13.0, "item:30": 4.5}
    assert not attribute(G, "age")


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"age": [3, 1, 2]}, index=pd.Index([1, 2, 3], name="anything")),
        pd.DataFrame({"age": [3, 1, 2], "User ID": ["1", "2", "3"]}),
        pd.DataFrame({"age": [3, 1, 2], "node": ["user:1", "user:2", "user:3"]}),
        pd.Series([3, 1, 2], index=[1, 2, 3], name="age"),
        pl.DataFrame({"age": [3, 1, 2], "user_id": [1.0, 2.0, 3.0]}),
    ],
)
def test_a_name_tells_the_ids_even_if_another_column_matches_too(G, table):
    assert attribute(br.annotate(G, users=table), "age") == {"user:1": 3, "user:2": 1, "user:3": 2}


def test_two_columns_that_could_hold_the_ids_are_a_question(G):
    table = pd.DataFrame({"floor": [3, 1, 2], "badge": [1, 2, 3]})
    with pytest.raises(br.DataError, match=r"'floor' has 3, 'badge' has 3.*user='floor'"):
        br.annotate(G, users=table)
    assert attribute(br.annotate(G, users=table, user="badge"), "floor")["user:1"] == 3


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("user,age\n8,20\n9,30\n", "names none of the users"),
        ("user,age\n", "no rows"),
        ("name,children\nann,1\nbob,0\n", "Cannot tell which column"),
        ("1,24,M\n2,53,F\n3,23,M\n", "have no names"),
        ("movieId,year\n1,1999\n2,2001\n", "seems to describe items"),
        ("user,bipartite\n1,1\n", "graph itself"),
        ("user,age,age\n1,2,3\n", "two columns 'age'"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(G, write, text, problem):
    with pytest.raises(br.DataError, match=problem):
        br.annotate(G, users=write(text))


def test_several_rows_give_several_values_and_an_empty_cell_changes_nothing(shop):
    table = pd.DataFrame({"item": [10, 10, 10, 20], "tags": ["a|b", "b", "c", None], "size": [1, 2, 2, 5]})
    tagged = br.annotate(shop, items=table)
    assert attribute(tagged, "tags") == {"item:10": "a|b|c", "item:20": "cocoa"}
    assert {item for _, item in links(br.subset(tagged, where={"size": lambda size: size < 2}))} == {10}


def test_an_unknown_id_is_counted_or_becomes_a_node(G, caplog):
    table = pd.DataFrame({"item": [5, 20, 25], "color": ["red", "blue", "green"]})
    with caplog.at_level(logging.INFO, "bipartite_rec"):
        assert attribute(br.annotate(G, items=table), "color") == {"item:20": "blue"}
    assert "passed over: 2" in caplog.text
    wider = br.annotate(G, items=table, add_missing=True)
    assert attribute(wider, "color") == {"item:5": "red", "item:20": "blue", "item:25": "green"}
    assert links(wider, "rating", "time") == links(G, "rating", "time")


def test_new_nodes_leave_dislikes_and_occurrences_with_their_pairs():
    B = br.Biadjacency.from_frame(pd.concat([RATINGS, RATINGS.head(1)]), min_rating=3)
    wider = br.annotate(B, items=pd.DataFrame({"item": [5], "color": "red"}), add_missing=True)
    pd.testing.assert_frame_equal(br.to_frame(wider, occurrences=True), br.to_frame(B, occurrences=True))


def test_typed_cells_become_values_that_a_graph_file_holds(G, tmp_path):
    table = pl.DataFrame(
        {"item": [10], "tags": [["a", "b"]], "price": [Decimal("1.5")], "day": ["2024-01-31"]}
    )
    G = br.annotate(G, items=table.with_columns(pl.col("day").str.to_date()))
    found = [attribute(G, name)["item:10"] for name in ("tags", "price", "day")]
    assert found == ["a|b", 1.5, "2024-01-31"]


def test_attributes_survive_parts_merges_and_files(shop, tmp_path):
    whole = shop.to_graph() if isinstance(shop, br.Biadjacency) else shop
    merged = br.merge(br.subset(shop, until=3), br.subset(shop, since=3))
    for result in (merged, br.core(shop), *br.split(shop, by="last")):
        for name in ("age", "zip", "member", "tags", "price"):
            assert attribute(result, name) == attribute(whole, name)
    for name in ("shop.graphml", "shop.gexf"):
        br.write_graph(shop, tmp_path / name)
        assert same(br.read_graph(tmp_path / name), whole)


def test_a_saved_model_holds_no_attribute_of_its_users(shop, tmp_path):
    shop = br.annotate(shop, users=pd.DataFrame({"user": [1], "title": "Dr"}))
    br.NBI().fit(shop).save(tmp_path / "m")
    assert set(br.load_model(tmp_path / "m").graph.user_side.attributes) <= {"user_id"}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"gender": "M"}, {(1, 10), (1, 20)}),
        ({"gender": "F", "rating": lambda rating: rating <= 2}, {(2, 30)}),
        ({"tags": ["green", "cocoa"], "age": lambda age: age > 30}, {(3, 20)}),
        ({"year": "1999", "member": True}, {(3, 30)}),
        ({"age": range(10**12), "rating": {2, 3}}, {(1, 20), (3, 20)}),
        ({"item:year": pl.Series([2001]), "user_id": 3}, {(3, 20)}),
    ],
)
def test_where_takes_values_collections_and_functions_for_users_items_and_links(shop, where, expected):
    assert links(br.subset(shop, where=where)) == expected


def test_a_recommender_has_the_same_grammar(shop):
    lists = br.NBI().fit(shop).recommend_for([], where={"price": lambda price: price < 13})
    assert set(lists["item"]) == {10, 30}


@pytest.mark.parametrize(
    ("where", "problem"),
    [
        ({"sex": "F"}, "users have .*'gender'"),
        ({"gender": "female"}, "No user has 'female' as its 'gender'"),
        ({"price": range(13)}, "leave out the price 9.99.*function"),
        ({"zip": lambda code: code > 5}, "fails on the value"),
        ({"year": 1999}, "'user:year' or 'item:year'"),
        ({"age": lambda age: age > 99}, "empty"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(shop, where, problem):
    shop = br.annotate(shop, users=pd.DataFrame({"user": [1], "year": 1999}))
    with pytest.raises(br.DataError, match=problem):
        br.subset(shop, where=where)


def test_find_gives_the_node_of_an_id_or_a_title(G):
    G = br.annotate(
        G, items=pd.DataFrame({"item": [10, 1], "title": ["Fargo (1996)", "Up"]}), add_missing=True
    )
    assert [br.find(G, "fargo"), br.find(G, 2), br.find(G, 1, "users")] == ["item:10", "user:2", "user:1"]
    with pytest.raises(br.DataError, match="both a user and an item"):
        br.find(G, 1)
    with pytest.raises(br.DataError, match="no user 'Fargo'"):
        br.find(G, "Fargo", side="users")


def test_to_frame_gives_what_from_frame_reads_back(G):
    table = br.to_frame(G)
    pd.testing.assert_frame_equal(table, RATINGS.astype({"rating": float}))
    assert same(br.from_frame(table), br.from_frame(RATINGS))


def test_a_column_that_is_the_same_for_most_items_is_no_title(write):
    table = pd.DataFrame({"user": 1, "roll": [1, 2, 3, 4]})
    catalog = write("chamber,roll\nSenate,1\nSenate,2\nSenate,3\nHouse,4\n")
    with pytest.raises(br.DataError, match=r"'chamber' is 'Senate' for 3 of 4 items.*titles="):
        br.from_frame(table, item="roll", titles=catalog)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"u.data": "1\t7\t5\t9\n", "u.user": "1|24|M|none|85711\n"}, (24, "M", "none")),
        ({"ratings.dat": "1::7::5::9\n", "users.dat": "1::F::1::10::48067\n"}, (1, "F", "K-12 student")),
        ({"ratings.dat": "1::7::5::9\n", "users.dat": "1::139564917\n"}, ()),
    ],
)
def test_a_movielens_folder_describes_its_users_without_their_zip_code(write, files, expected):
    paths = [write(text, f"ml/{name}") for name, text in files.items()]
    user = br.read_graph(paths[0].parent).nodes["user:1"]
    assert user == {
        "bipartite": 0,
        "user_id": 1,
        **dict(zip(["age", "gender", "occupation"], expected, strict=False)),
    }


def test_every_table_may_be_an_arrow_table():
    def stream(frame):
        """Return a stream that can be read only once."""
        return pl.from_pandas(frame).to_arrow().to_reader()

    titles = pd.DataFrame({"item": [10], "title": ["Tea"]})
    G = br.from_frame(RATINGS, titles=titles)
    assert same(br.from_frame(stream(RATINGS), titles=stream(titles)), G)
    assert links(br.subset(G, items=stream(titles))) == {(1, 10), (2, 10)}
    groups = br.leiden(G)
    assert br.modularity(G, stream(groups.to_frame()[["node", "community"]])) == groups.modularity

    train, probe = br.split(G, by="last")
    lists = br.NBI().fit(train).recommend_all()
    pd.testing.assert_frame_equal(
        *(br.evaluate(given, train, probe).table for given in (lists, stream(lists)))
    )
    pivot = pl.DataFrame({"who": ["ann", "bob"], "tea": [2, None], "jam": [1, 3]})
    assert links(br.Biadjacency.from_scipy(pivot), "rating") == {
        ("ann", "tea", 2),
        ("ann", "jam", 1),
        ("bob", "jam", 3),
    }


def test_an_arrow_table_is_written_as_a_pandas_table_is(capsys):
    br.write_table(pl.from_pandas(RATINGS), None)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), RATINGS)


def test_an_unnamed_index_of_numbers_is_never_taken_or_left_in_silence(G):
    table = pd.DataFrame({"children": [2, 3, 1], "city": ["a", "b", "c"]}, index=[1, 2, 3])
    with pytest.raises(br.DataError, match=r"rename_axis\('user'\)"):
        br.annotate(G, users=table)
    assert attribute(br.annotate(G, users=table.rename_axis("user")), "city")["user:1"] == "a"
    assert attribute(br.annotate(G, users=table, user="children"), "city")["user:1"] == "c"
    for numbered_from_0 in (pd.DataFrame({"age": [20, 30, 40]}), pl.Series("age", [20, 30, 40])):
        with pytest.raises(br.DataError, match="names none of the users"):
            br.annotate(G, users=numbered_from_0)
    with pytest.raises(br.DataError, match="have no names"):
        br.annotate(G, users=pd.Series([20, 30], index=[1, 2]))


def test_an_unnamed_index_without_ids_is_left_out(G):
    table = pd.DataFrame({"user": [1, 2], "age": [20, 30]}, index=["a", "b"])
    assert attribute(br.annotate(G, users=table), "age") == {"user:1": 20, "user:2": 30}


def test_a_spreadsheets_error_is_an_empty_cell_and_a_title_is_text(G, write):
    G = br.annotate(G, items=write("item,title,price\n10,1984,#DIV/0!\n20,300,2.5\n"))
    assert attribute(G, "price") == {"item:20": 2.5}
    assert attribute(G, "title") == {"item:10": "1984", "item:20": "300"}


def test_nested_and_narrow_types_keep_their_values(G, tmp_path):
    columns = {"item": [10], "title": "Tea", "genres": [["a", "b"]], "sizes": [[1, None, 2]]}
    table = pl.DataFrame(columns | {"box": [{"tags": ["x"]}], "price": pl.Series([9.99], dtype=pl.Float32)})
    table.write_ipc(tmp_path / "goods.feather")
    for given in (table, tmp_path / "goods.feather"):
        shop = br.annotate(G, items=given)
        assert [attribute(shop, name)["item:10"] for name in ("sizes", "price")] == ["1|2", 9.99]
        assert "'x'" in attribute(shop, "box")["item:10"]
        assert attribute(br.from_frame(RATINGS, titles=given), "genres") == {"item:10": "a|b"}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"rating": ["4.0", "1"]}, {(2, 10), (2, 30)}),
        ({"price": "4.50", "member": "true"}, {(3, 30)}),
        ({"sold": pd.Timestamp("2024-01-31"), "size": 2}, {(1, 10), (2, 10)}),
        ({"version": ["1.10", "2"]}, {(1, 20), (3, 20)}),
    ],
)
def test_a_value_may_be_spelled_in_other_ways(shop, where, expected):
    table = {"item": [10, 10, 20], "sold": "2024-01-31", "size": [1, 2, None], "version": ["1.1", "1.1", "2"]}
    assert links(br.subset(br.annotate(shop, items=pd.DataFrame(table)), where=where)) == expected


def test_a_stray_text_among_numbers_is_reported(G, write, caplog):
    G = br.annotate(G, users=write("user,age,zip\n1,20,01\n2,?,12\n3,40,13\n4,50,14\n5,60,15\n"))
    assert attribute(G, "age")["user:1"] == "20"
    assert "since '?' is not a number" in caplog.text
    assert "zip" not in caplog.text
