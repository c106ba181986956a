"""What a table's columns and cells mean."""

import json
import logging
import time
import zipfile
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

import bipartite_rec as br
from tests.links import links


def titles(G):
    return {item: title for item, title in G.nodes(data="title") if title}


def test_a_reviews_headline_does_not_name_the_item(write):
    rows = "U1,P1,5,Great\nU2,P2,4,Great\n"
    assert links(br.read_graph(write("user_id,parent_asin,rating,title\n" + rows))) == {
        ("U1", "P1"),
        ("U2", "P2"),
    }
    with pytest.raises(br.DataError, match="item='listing_id'"):
        br.read_graph(write("user_id,listing_id,rating,title\n" + rows))


def test_a_column_with_several_values_for_an_item_is_no_title(write):
    rows = [("u", "A", "Good"), ("v", "A", "Bad"), ("v", "B", "Fine")]
    records = [dict(zip(("user_id", "asin", "title"), row, strict=True)) for row in rows]
    assert titles(br.read_graph(write(json.dumps(records), "a.json"))) == {}


@pytest.mark.parametrize(
    "catalog",
    [
        "book_id,shop_id,title\n2,1,Heat\n1,2,Fargo\n",
        "item_id:token\tprice:float\ttitle:token_seq\n1\t9.5\tHeat\n2\t3\tFargo\n",
        "item,price,caption\n1.0,9.5,Heat\n2.0,3,Fargo\n",
    ],
)
def test_a_catalog_is_joined_on_the_items_column(write, catalog):
    G = br.read_graph(write("user,shop_id\na,1\na,2\n"), item="shop_id", titles=write(catalog, "titles.txt"))
    assert titles(G) == {"item:1": "Heat", "item:2": "Fargo"}


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        *((name, {}, 41) for name in ("plays", "Quantity", "count", "weight", "play_count")),
        ("n_visits", {"rating": 2}, 41),
        ("rating", {}, 1),
        ("plays", {"repeats": "last"}, 1),
        ("rating", {"repeats": "sum"}, 41),
        ("rating", {"repeats": "mean"}, 20.5),
        ("rating", {"repeats": "count"}, 2),
        ("note", {"repeats": "count"}, 2),
        ("note", {}, None),
    ],
)
def test_amounts_add_up_and_ratings_do_not(write, name, options, expected):
    path = write(f"user,song,{name}\nann,x,40\nann,x,1\n")
    for G in (br.read_graph(path, **options), br.from_frame(pd.read_csv(path), **options)):
        assert links(G, "rating") == {("ann", "x", expected)}


def test_recboles_negative_examples_are_no_links(write):
    B = br.Biadjacency.read(write("user_id:token\titem_id:token\tlabel:float\n1\t1\t1\n1\t2\t0\n", "a.inter"))
    assert (links(B), B.disliked.nnz) == ({(1, 1)}, 1)


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["7.0", "31.0"], [7, 31]),
        (["7", "7.00"], [7]),
        (["007", "7"], ["007", "7"]),
        (["1.0", "1.1"], ["1.0", "1.1"]),
        (["12E45", "1e5"], ["12E45", "1e5"]),
        (['"1,200"', "12"], [12, 1200]),
        (["1\xa0200", "12"], [12, 1200]),
        (["512.001", "12"], ["12", "512.001"]),
        (["99999", "1e+05"], [99999, 100000]),
        (["1.200000000000000000e+01", "7"], [7, 12]),
        (["Ann\xa0Lee", "Ann Lee"], ["Ann Lee"]),
        (["Zoe\u0308", "Zo\xeb"], ["Zo\xeb"]),
    ],
)
def test_ids_in_a_file(write, cells, ids):
    assert br.Biadjacency.read(write("user,item\na,{}\nb,{}\n".format(*cells))).items.tolist() == ids


def test_a_mark_in_an_id_may_stand_for_thousands(write):
    path = write("user;item\na;10\na;2.000\n")
    with pytest.raises(br.DataError, match=r"line 3.*decimal=','"):
        br.read_graph(path)
    assert br.Biadjacency.read(path, decimal=",").items.tolist() == [10, 2000]
    assert br.Biadjacency.read(path, decimal=".").items.tolist() == [2, 10]
    assert br.Biadjacency.read(write("user;item\na;100,200\n"), explode=",").items.tolist() == [100, 200]


def test_large_ids_stay_distinct_or_are_refused(write, tmp_path):
    ids = [2**53, 2**53 + 1]
    frame = pd.DataFrame({"user": "a", "item": pd.array([*ids, None], "Int64")})
    path = tmp_path / "a.parquet"
    frame.to_parquet(path)
    assert br.Biadjacency.read(path, drop_missing=True).items.tolist() == ids
    with pytest.raises(br.DataError, match="too large"):
        br.from_frame(frame.astype({"item": float}), drop_missing=True)
    with pytest.raises(br.DataError, match="shortens"):
        br.read_graph(write("user,item\na,9.78044E+12\na,12\n"))


@pytest.mark.parametrize("cell", ["9.78044E+12", "9,78044E+12", "9.78044e+12", "1E+12"])
def test_a_shortened_id_among_text_is_refused(write, cell):
    path = write(f"user;item\n1;034545104X\n2;{cell}\n")
    with pytest.raises(br.DataError, match=r"line 3.*shortens"):
        br.read_graph(path)
    with pytest.raises(br.DataError, match=r"row 1.*shortens"):
        br.from_frame(pd.read_csv(path, sep=";"))


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        ([b"ann", "Zoë".encode()], ["Zoë", "ann"]),
        ([b"\x12", b"\xff"], ["0x12", "0xff"]),
        ([UUID(int=1).bytes, UUID(int=255).bytes], [str(UUID(int=1)), str(UUID(int=255))]),
        ([Decimal("5.0000000000"), Decimal(10**17 + 1)], [5, 10**17 + 1]),
        ([Decimal("1.50"), Decimal("2.25")], ["1.5", "2.25"]),
    ],
)
def test_binary_and_decimal_ids(tmp_path, cells, ids):
    frame = pd.DataFrame({"user": cells, "item": 1, "title": b"Heat", "rating": Decimal("4.50")})
    frame.to_parquet(tmp_path / "a.parquet")
    arrow_frame = pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)
    for G in (br.read_graph(tmp_path / "a.parquet"), br.from_frame(frame), br.from_frame(arrow_frame)):
        assert links(G, "rating") == {(user, 1, 4.5) for user in ids}
        assert titles(G) == {"item:1": "Heat"}


def sheet(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def test_a_sheets_errors_are_missing_and_its_formulas_need_values(tmp_path):
    path = tmp_path / "a.xlsx"
    sheet(path, [["user", "item", "rating", "note"], ["a", 1, 4, "=1+1"], ["a", "#N/A", 5]])
    with pytest.raises(br.DataError, match="line 3: the item is missing"):
        br.read_graph(path)
    assert links(br.read_graph(path, drop_missing=True)) == {("a", 1)}
    sheet(path, [["user", "item", "rating"], ["a", 1, "=2+2"]])
    with pytest.raises(br.DataError, match=r"line 2.*formula"):
        br.read_graph(path)
    saved = tmp_path / "b.xlsx"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(saved, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"</f><v />", b"</f><v>4</v>").replace(b"<v></v>", b"<v>4</v>")
            )
    assert links(br.read_graph(saved), "rating") == {("a", 1, 4)}


def test_a_formatted_cell_far_out_costs_nothing(tmp_path):
    path = tmp_path / "a.xlsx"
    book = sheet(path, [["user", "item"], *([n, 1] for n in range(3000))])
    book.active["XFD1"].font = Font(bold=True)
    book.save(path)
    started = time.process_time()
    assert br.Biadjacency.read(path).matrix.nnz == 3000
    assert time.process_time() - started < 5  # padding every row to that cell takes over 15 s


def test_cells_with_several_names(write):
    path = write('Authors,Title\n"Ash, A.; Birch, B.",P1\n"Ash, A.",P2\n')
    with pytest.raises(br.DataError, match="explode=';'"):
        br.read_graph(path, user="Authors")
    expected = {("Ash, A.", "P1"), ("Birch, B.", "P1"), ("Ash, A.", "P2")}
    assert (
        links(br.read_graph(path, explode=";"))
        == links(br.from_frame(pd.read_csv(path), explode=";"))
        == expected
    )
    assert len(links(br.read_graph(path, explode=False))) == 2
    G = br.read_graph(write("user,item,plays\na|b,1|2|,3\na,2,1\n"), explode="|")
    assert links(G, "rating") == {("a", 1, 3), ("a", 2, 4), ("b", 1, 3), ("b", 2, 3)}


def test_an_order_table_with_guests(write, caplog):
    path = write(
        "StockCode,Quantity,InvoiceDate,CustomerID\nA,6,12/13/2010 8:26,17850.0\nB,1,12/1/2010 9:00,\n"
    )
    with pytest.raises(br.DataError, match=r"line 3.*drop_missing=True"):
        br.read_graph(path)
    with caplog.at_level(logging.INFO, "bipartite_rec"):
        G = br.read_graph(path, drop_missing=True)
    assert (links(G, "rating", "time"), len(G)) == ({(17850, "A", 6, 1292228760)}, 2)
    assert "passed over: 1" in caplog.text


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-01 02:00 GMT+2",
        "Thu Feb 01 2024 05:30:00 GMT+0530 (India Standard Time)",
        "31 Jan 2024 19:00 UTC-5",
        "Thu Feb 01 00:00:00 +0000 2024",
        "Thu, 01 Feb 2024 00:00:00 GMT",
        "1/31/2024 11:00 PM -01:00",
    ],
)
def test_time_zones(write, cell):
    assert links(br.read_graph(write(f"user\titem\ttime\na\tx\t{cell}\n")), "time") == {
        ("a", "x", 1706745600)
    }


@pytest.mark.parametrize(
    "cell",
    ["1706745600000", "Dec 30", "30 Dec 10:15", "12/30", "2024/13/01", "today", "2024-02-01 10:00 EST"],
)
def test_a_time_that_would_be_made_up_is_an_error(write, cell):
    first = "1706745600" if cell.isdigit() else "2024-02-01"
    with pytest.raises(br.DataError, match=r"line 4.*time=False"):
        br.read_graph(write(f"user,item,time\na,x,{first}\na,y,{first}\na,z,{cell}\n"))


@pytest.mark.parametrize(
    "name", ["Ο Θίασος".encode("cp1253"), "기생충".encode("cp949"), "Amélie".encode() + b"\xff"]
)
def test_a_guessed_code_page_is_shown(write, caplog, name):
    B = br.Biadjacency.read(write(b"user,item\nann," + name + b"\n"))
    (warning,) = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert B.items[0] in warning
    assert "encoding=" in warning
