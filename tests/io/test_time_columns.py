"""What the numbers and the text in a column of times mean, and dates whose times are in another column."""

import datetime

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook

import bipartite_rec as br
from bipartite_rec.io.links import choose_columns
from bipartite_rec.io.options import Options
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.values import Origin
from tests.links import links


def seconds(*dates):
    return [date and pd.Timestamp(date).timestamp() for date in dates]


def times(G):
    return [time for *_, time in sorted(links(G, "time"))]


def table(cells, name="time"):
    return f"user,item,{name}\n" + "".join(f"a,{item},{cell}\n" for item, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        ([2018, 2021], ["2018", "2021"]),
        ([1066.0, None, 2999.0], ["1066", None, "2999"]),
        ([202401, 202312], ["2024-01", "2023-12"]),
        ([202401311200, 202402010005], ["2024-01-31 12:00", "2024-02-01 00:05"]),
        ([20240131120000, None], ["2024-01-31 12:00", None]),
    ],
)
def test_numbers_that_spell_dates(write, cells, dates):
    frame = pd.DataFrame({"user": "a", "item": range(len(cells)), "time": cells})
    assert times(br.from_frame(frame)) == seconds(*dates)
    assert times(br.read_graph(write(frame.to_csv(index=False)))) == seconds(*dates)


@pytest.mark.parametrize(
    "cells",
    [
        [20240131, 0],
        [20240131, 20240230, 20240301],
        [20240131, 99999999, 20240301],
        [20240131, 0, 0, 0, 20240301],
        [2018, 0, 2021],
        [2018, 9999, 2018],
        [202401, 202413, 202402],
        [20240131120000, 20240131, 20240131130000],
        [45323, 0, 45336],
    ],
)
def test_a_stray_number_among_dates_is_an_error(write, cells):
    with pytest.raises(br.DataError, match=f"line 3, column 'date': {cells[1]} is not"):
        br.read_graph(write(table(cells, "date")))


@pytest.mark.parametrize(
    "cells",
    [range(5001), range(3000), range(990, 2000), [0, 1000, 2000], range(190000, 210000), [0, 881250949]],
)
def test_counters_and_unix_times_are_seconds(cells):
    B = br.Biadjacency.from_frame(pd.DataFrame({"user": 1, "item": range(len(cells)), "time": cells}))
    assert B.link_values["time"].tolist() == list(cells)


@pytest.mark.parametrize(("cell", "cause"), [("2.02401E+13", "shortens"), ("11-01-31", "with four digits")])
def test_a_time_that_has_lost_digits_is_an_error(write, cell, cause):
    with pytest.raises(br.DataError, match=f"line 2.*{cause}"):
        br.read_graph(write(table([cell])))


def test_a_column_named_year_is_the_time_only_on_request(write):
    path = write(table([1996], "year"))
    assert times(br.read_graph(path)) == [None]
    assert times(br.read_graph(path, time="year")) == seconds("1996")


@pytest.mark.parametrize("separator", "-/.")
def test_a_short_year_that_may_be_first_is_a_question(write, separator):
    path = write(table(["24-01-31", "24-02-01 10:30"]).replace("-", separator))
    with pytest.raises(br.DataError, match=r"line 2.*dayfirst=False.*dayfirst=True"):
        br.read_graph(path)
    assert times(br.read_graph(path, dayfirst=False)) == seconds("2024-01-31", "2024-02-01 10:30")
    assert times(br.read_graph(path, dayfirst=True)) == seconds("2031-01-24", "2001-02-24 10:30")


@pytest.mark.parametrize("cell", ["1/31/24", "01-31-24", "31.01.24", "31/01/24", "31-01-2024"])
def test_a_year_that_is_last_needs_no_argument(write, cell):
    assert times(br.read_graph(write(table([cell])))) == seconds("2024-01-31")


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("date,time", {}),
        ("date,time", {"time": "date"}),
        ("date,time", {"time": "time"}),
        ("Date,Time", {"time": 3}),
        ("Order Date,Order Time", {}),
        ("InvoiceDate,Time", {}),
        ("Datum,Time", {"time": "Datum"}),
    ],
)
def test_a_date_and_its_time_are_both_used(write, header, options):
    rows = "a,x,5,31.01.2024,2:30 PM\na,x,1,31.01.2024,09:00:15\na,y,2,01.02.2024,\n"
    G = br.read_graph(write(f"user,item,rating,{header}\n{rows}"), **options)
    afternoon, midnight = seconds("2024-01-31 14:30", "2024-02-01")
    assert links(G, "rating", "time") == {("a", "x", 5, afternoon), ("a", "y", 2, midnight)}


def test_a_date_and_its_time_as_typed_values_or_without_a_header(write, tmp_path):
    row = {"user": "a", "item": "x", "date": datetime.date(2024, 1, 31), "time": datetime.time(14, 30)}
    book = Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.save(tmp_path / "a.xlsx")
    pd.DataFrame([row]).to_parquet(tmp_path / "a.parquet")
    graphs = [
        br.read_graph(tmp_path / "a.xlsx"),
        br.read_graph(tmp_path / "a.parquet"),
        br.read_graph(write("a,x,20240131,14:30\n")),
        br.from_frame(pd.DataFrame([row])),
        br.from_frame(pa.Table.from_pylist([row]).to_pandas(types_mapper=pd.ArrowDtype)),
    ]
    assert [times(G) for G in graphs] == [seconds("2024-01-31 14:30")] * len(graphs)


@pytest.mark.parametrize(
    "cells", [["3:45", "61:10"], [12, 30], [1706745600] * 2, ["lunch", "noon"], pd.to_timedelta(["1h", "2h"])]
)
def test_other_values_are_no_times_of_day(cells):
    frame = pd.DataFrame({"user": 1, "item": [1, 2], "date": "2024-01-31", "time": cells})
    assert times(br.from_frame(frame)) == seconds("2024-01-31") * 2


def test_a_time_of_day_is_not_added_twice(write):
    G = br.read_graph(write(table(["2024-01-31 14:30,14:30"], "date,time")))
    assert times(G) == seconds("2024-01-31 14:30")


def test_a_faulty_time_of_day_is_an_error(write):
    with pytest.raises(br.DataError, match="line 3, column 'time': '14:75' is not a time of day"):
        br.read_graph(write(table(["2024-01-31,14:30", "2024-01-31,14:75"], "date,time")))


def test_large_weights_are_no_times_where_positions_are_certain():
    cells = CellTable.from_frame(pd.DataFrame([[1, 2, 3e8]]), Origin("weights"))
    assert choose_columns(cells, Options()) == {"user": 0, "item": 1, "time": 2}
    assert choose_columns(cells, Options(), positions_are_certain=True) == {"user": 0, "item": 1, "rating": 2}
