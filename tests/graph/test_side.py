import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br

TITLES = {
    1: "Matrix, The (1999)",
    2: "Postman, The (Postino, Il) (1994)",
    3: "Sabrina (1954)",
    4: "Sabrina (1995)",
    5: "Amélie (2001)",
    6: "item:1",
    7: "Ulee's Gold (1997)",
    8: "Ulee's Gold (1997)",
}
ITEMS = br.Biadjacency.from_frame(pd.DataFrame({"user": 1, "item": list(TITLES)}), titles=TITLES).item_side


@pytest.mark.parametrize(
    ("key", "item"),
    [
        *((key, 1) for key in (1, np.int32(1), "1", "item:1", "Matrix, The (1999)", "the matrix")),
        ("The Matrix (1999)", 1),
        ("Il Postino", 2),
        ("SABRINA (1995)", 4),
        ("amelie", 5),
    ],
)
def test_an_id_comes_before_a_node_name_and_a_title(key, item):
    assert ITEMS.ids[ITEMS.locate(key)] == item


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("Sabrina", r"2 items: 3 .*, 4 "),
        ("Ulee's Gold (1997)", r"2 items: 7 .*, 8 "),
        ("The Matrx", r"nearest: 1 \(Matrix"),
        ("The Matrix (2003)", r"nearest: 1 \(Matrix"),
        (10, "nearest: 8"),
    ],
)
def test_an_unknown_or_ambiguous_name_offers_matches(key, message):
    with pytest.raises(br.DataError, match=message):
        ITEMS.locate(key)


def test_many_names_at_once():
    assert ITEMS.locate_all([5, "1", "Il Postino"]).tolist() == [4, 0, 1]
    assert ITEMS.locate_all("Il Postino").tolist() == [1]


def test_a_table_stands_for_its_ids_and_not_its_column_names():
    assert ITEMS.locate_all(pd.DataFrame({"user": [1, 1], "item": [5, 2]})).tolist() == [4, 1]
    with pytest.raises(ValueError, match="needs the column 'item'"):
        ITEMS.locate_all(pd.DataFrame({1: [5], 2: [2]}))


def test_text_ids_are_not_taken_for_numbers():
    items = br.Biadjacency.from_scipy([[1, 1]], items=["007", "7"]).item_side
    assert [items.locate(key) for key in ("007", "7", 7)] == [0, 1, 1]


def test_text_that_is_one_items_id_and_anothers_title_is_ambiguous():
    titles = {2: "300 (2007)", 300: "Heat (1995)"}
    items = br.Biadjacency.from_frame(pd.DataFrame({"user": 1, "item": [2, 300]}), titles=titles).item_side
    for find in (items.locate, items.locate_all):
        with pytest.raises(br.DataError, match=r"300 \(Heat \(1995\)\), 2 \(300 \(2007\)\).*'item:300'"):
            find("300")
    assert [items.locate(key) for key in (300, "item:300", "300 (2007)", "2")] == [1, 1, 0, 0]
