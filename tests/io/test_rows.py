"""Rows that are no links: totals and counts at a table's ends, and rows whose id is a placeholder."""

import io

import pandas as pd
import pytest

import bipartite_rec as br
from tests.links import links, same

HEADER = "user,item,qty\n"
BODY = "1,10,4\n2,10,3\n2,20,3\n"
EXPECTED = {(1, 10, 4), (2, 10, 3), (2, 20, 3)}


@pytest.fixture(params=["file", "frame"])
def read(request, write):
    """Read a table's text as a file, or as the frame that pandas makes of it."""

    def read(text, **options):
        if request.param == "file":
            return br.read_graph(write(text), **options)
        frame = pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])
        return br.from_frame(frame, **options)

    return read


@pytest.mark.parametrize(
    "rows",
    [BODY + "Total,2,10\n", BODY + "合計,alle,10.0\n", "Gesamt,2,10\n" + BODY, BODY + ",,\nSum,2,10\n,,\n"],
)
def test_a_total_among_numbers_is_passed_over(read, rows):
    assert same(read(HEADER + rows), read(HEADER + BODY))
    assert len(links(read(HEADER + rows, drop_missing=False))) == 4


@pytest.mark.parametrize(
    "rows",
    [
        BODY + "Mean,2,3.3\n",
        BODY + "Summe,,10\n",
        BODY + ",Total,10\n",
        BODY + "1000 rows selected,,\n",
        BODY + "Exported,by,Ann\n",
        BODY + "Total,2,10\nMean,2,3.3\n",
        "number,code,pieces\n" + BODY,
    ],
)
def test_a_row_in_doubt_leaves_no_trace_once_dropped(read, rows):
    with pytest.raises(br.DataError, match="drop_missing=True"):
        read(HEADER + rows)
    assert same(read(HEADER + rows, drop_missing=True), read(HEADER + BODY))


def test_a_row_in_doubt_can_be_kept(read):
    text = HEADER + "1,10,1\n2,10,1\nguest,10,2\n"
    with pytest.raises(br.DataError, match=r"guest.*drop_missing=False"):
        read(text)
    assert ("guest", 10, 2) in links(read(text, drop_missing=False), "rating")


def test_a_total_below_a_single_user(read):
    rows = "1,10,4\n1,20,2\n1,30,1\n"
    with pytest.raises(br.DataError, match="drop_missing=True"):
        read(HEADER + rows + "Total,2,7\n")
    assert same(read(HEADER + rows + "Total,2,7\n", drop_missing=True), read(HEADER + rows))


def test_a_total_above_the_rows_of_a_table_without_a_header(write):
    assert links(br.read_graph(write("Total,2,10\n" + BODY), header=False), "rating") == EXPECTED


def test_a_total_among_names_is_a_question(read):
    text = HEADER + "ann,x,4\nbob,x,3\nbob,y,3\nTotal,all,10\n"
    with pytest.raises(br.DataError, match=r"Total.*sum.*drop_missing=True"):
        read(text)
    assert len(read(text, drop_missing=True)) == 4


def test_a_first_row_in_doubt_is_settled_by_header(write):
    path = write("guest,10,2\n" + BODY)
    with pytest.raises(br.DataError, match="header=False"):
        br.read_graph(path)
    assert len(links(br.read_graph(path, header=False))) == 4
    assert links(br.read_graph(path, header=True, user=0, item=1, rating=2), "rating") == EXPECTED


def test_a_row_count_between_spaces(write):
    path = write((HEADER + BODY).replace(",", " ") + "3 rows selected\n")
    with pytest.raises(br.DataError, match=r"line 5.*drop_missing=True"):
        br.read_graph(path)
    assert links(br.read_graph(path, drop_missing=True), "rating") == EXPECTED


def test_a_dropped_row_does_not_hide_a_third_column_of_times(write):
    G = br.read_graph(write("1,10,881250949\n2,10,881250950\nCount,1,2\n"), drop_missing=True)
    assert links(G, "time") == {(1, 10, 881250949), (2, 10, 881250950)}


@pytest.mark.parametrize(
    "rows",
    [
        BODY + "3,Fargo,4\n",
        BODY + "034545104X,10,4\n",
        BODY + "C536379,10,4\n",
        BODY + "guest,10,4\nguest,20,4\n",
        "1,10,4\nann,10,4\n2,10,3\nbob,10,4\n",
        "ann,x,1\nbob,y,2\ncy,z,3\n",
        "NA,x,1\nNA,y,1\nDE,x,1\n",
        "nan,None,1\nnan,Heat,1\nann,None,1\n",
        "NULL,x,1\nann,x,1\n",
    ],
)
def test_odd_ids_are_no_question(read, rows):
    assert len(links(read(HEADER + rows))) == rows.count("\n")


@pytest.mark.parametrize("placeholder", ["NULL", "\\N", "N/A", "null", "<NA>"])
def test_a_placeholder_among_names(read, placeholder):
    text = f"user,item\nann,x\n{placeholder},x\n{placeholder},y\n"
    with pytest.raises(
        br.DataError, match=r"user is missing.*drop_missing=False.*2 in all.*drop_missing=True"
    ):
        read(text)
    assert list(read(text, drop_missing=True)) == ["user:ann", "item:x"]
    assert (placeholder, "y") in links(read(text, drop_missing=False))


@pytest.mark.parametrize("placeholder", ["NULL", "NA", "nan", "None", "?"])
@pytest.mark.parametrize("last_row", ["", "Total,Total,10\n"])
def test_a_placeholder_among_numbers(read, placeholder, last_row):
    text = f"{HEADER}1,10,4\n1,{placeholder},none given\n2,10,3\n2,20,3\n{last_row}"
    with pytest.raises(br.DataError, match="drop_missing=True"):
        read(text)
    assert links(read(text, drop_missing=True), "rating") == EXPECTED


def test_a_frames_text_ids_stay_text_beside_an_empty_cell():
    frame = pd.DataFrame({"user": ["1", "2", "3"], "item": ["x", "x", None]})
    assert links(br.from_frame(frame, drop_missing=True)) == {("1", "x"), ("2", "x")}
