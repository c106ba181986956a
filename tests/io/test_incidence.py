import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.graph.margins import without_margins
from tests.links import links

RATINGS = {("a", "x", 5), ("a", "y", 3), ("b", "x", 4)}
LOG = pd.DataFrame(
    {"user": [1, 1, 1, 2, 2, 3, 3], "item": [10, 20, 30, 10, 30, 20, 20], "rating": [5, 3, 2, 4, 1, 2, 5]}
)


def read(write, text, **options):
    return br.read_graph(write(text.replace(" / ", "\n") + "\n"), format="incidence", **options)


@pytest.mark.parametrize(
    "text",
    [
        "Row Labels,x,y,Grand Total / a,5,3,4 / b,4,,4 / Grand Total,4.5,3,4",
        ",x,y,Gesamt / a,5,3,8 / b,4,,4 / Gesamt,9,3,12",
        ",x,y,Mittel / a,5,3,4 / b,4,0,4 / Mittel,4.5,3,4",
        ",x,y,by row / a,5,3,4 / b,4,0,2 / by column,4.5,1.5,",
        ",Σ,x,y / Σ,12,9,3 / a,8,5,3 / b,4,4,",
        ",n,x,y / a,8,5,3 / b,4,4,0 / ,12,9,3",
        ",x,y / a,5,3 / b,4, / Grand Total,4.5,3",
        ",x,y,Total / a,5,3,8 / b,4,,4",
        ",x,y,All / a,5,3,5 / b,4,,4 / All,5,3,5",
        "Sum of n,Column Labels,, / Row Labels,x,y,Grand Total / a,5,3,8 / b,4,,4 / Grand Total,9,3,12",
        "Year,2024, / ,, / Sum of n,item, / user,x,y / a,5,3 / b,4,",
        ",rating,rating / item,x,y / user,, / a,5,3 / b,4,",
        ",x,y / ,-,- / a,5,3 / b,4,",
        "site,x,y / -,-,- / a,5,3 / b,4,",
        ",x,y,Gesamt / a,5,3,8 / b,4,,4 / Gesamt,9,3,12 / Total,18,6,24",
        ",x,y,Total / a,5,3,8 / b,4,,4 / Total,9,3,12 / Mean,4.5,3,6",
        ",x,y / a,5,3 / b,4, / Total,9,3 / Average,4.5,3",
        ",Bees, / plant,x,y / a,5,3 / b,4,",
    ],
)
def test_margins_and_upper_header_rows_are_no_data(write, text):
    G = read(write, text)
    assert links(G, "rating") == RATINGS
    assert len(G) == 4


@pytest.mark.parametrize(
    "rows",
    [
        [[1, 1], [1, 1]],
        [[2, 2], [2, 2]],
        [[1, 2, 3], [1, 2, 3]],
        [[1, 0, 1], [0, 1, 1], [1, 1, 1]],
        [[1, 0, 1], [0, 1, 1], [1, 1, 0]],
        [[1, 0, 1], [0, 1, 1], [1, 1, 2]],
        [[1, 1, 1], [1, 0, 1], [1, 1, 1]],
        [[4, 5, 4], [4, 4, 4], [4, 4, 4]],
        [[1, 2, 3], [2, 2, 4], [5, 1, 1]],
        [[0.1, 0.2, 0.1], [0.2, 0.1, 0.2], [0.1, 0.2, 0.1]],
    ],
)
def test_small_matrices_keep_all_their_data(write, rows):
    frame = pd.DataFrame(rows).rename(index="u{}".format, columns="i{}".format)
    assert without_margins(frame) is frame
    assert read(write, frame.to_csv()).number_of_edges() == np.count_nonzero(rows)


def test_a_total_that_does_not_add_up_is_kept_with_a_warning(write, caplog):
    assert ("a", "All", 1) in links(read(write, ",x,y,All / a,5,3,1 / b,4,,2"), "rating")
    assert "'All' is named as a total" in caplog.text


def test_sums_under_another_name_are_kept_with_a_warning(write, caplog):
    assert ("Gesamt", "x", 9) in links(read(write, ",x,y / a,5,3 / b,4,1 / Gesamt,9,4"), "rating")
    assert "'Gesamt' equals the sums" in caplog.text


def test_a_note_below_a_total_does_not_hide_it(write):
    assert links(read(write, ",x,y / a,5,3 / b,4, / Total,9,3 / Source: a survey,,"), "rating") == RATINGS


@pytest.mark.parametrize("aggfunc", ["sum", "mean", "median", "max", "count"])
@pytest.mark.parametrize("fill_value", [None, 0])
def test_a_pivot_table_loses_its_margins(aggfunc, fill_value):
    arguments = {"values": "rating", "index": "user", "columns": "item", "aggfunc": aggfunc}
    found = without_margins(LOG.pivot_table(**arguments, fill_value=fill_value, margins=True))
    expected = LOG.pivot_table(**arguments, fill_value=fill_value)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


@pytest.mark.parametrize("decimals", [0, 1, 2, 9])
def test_rounded_means_are_margins_under_any_name(decimals):
    pivot = LOG[:-1].pivot_table("rating", "user", "item", margins=True, margins_name="Todo").round(decimals)
    found = without_margins(pivot)
    assert (found.index.tolist(), found.columns.tolist()) == ([1, 2, 3], [10, 20, 30])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("margins", [False, True])
@pytest.mark.parametrize("aggfunc", ["sum", ["sum"]])
def test_pandas_pivot_tables_read_back(tmp_path, suffix, margins, aggfunc):
    pivot = LOG.pivot_table(index="user", columns="item", aggfunc=aggfunc, margins=margins)
    path = tmp_path / f"pivot.{suffix}"
    if suffix == "csv":
        pivot.to_csv(path)
    else:
        pivot.to_excel(path)
    G = br.read_graph(path, format="incidence")
    sums = LOG.groupby(["user", "item"]).rating.sum()
    assert links(G, "rating") == {(*pair, rating) for pair, rating in sums.items()}
    assert len(G) == 6


def test_an_excel_pivot_may_have_numbers_as_items(write):
    G = read(
        write, "Count,Column Labels,, / Row Labels,10,20,Grand Total / 1,2,,2 / 2,1,3,4 / Grand Total,3,3,6"
    )
    assert links(G, "rating") == {(1, 10, 2), (2, 10, 1), (2, 20, 3)}


def test_text_and_named_columns_describe_the_rows(write):
    text = "site,kind,Depth,x,y,day / b,lake,2.5,4,,2024-02-01 / a,sea,30,5,3,2024-01-31 / Total,,,9,3,"
    for attributes in (["Depth"], "depth", [2]):
        G = read(write, text, attributes=attributes)
        assert links(G, "rating") == RATINGS
        described = {"kind": "sea", "Depth": 30, "day": "2024-01-31"}
        assert G.nodes["user:a"] == {"bipartite": 0, "user_id": "a"} | described


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (",x,y / a,1,1 / b,1,1O / c,0,2", {}, "line 3: '1O' is not a number"),
        (",x,y / a,1, / b,1,l / c,1,", {}, r"line 3: 'l' is not a number.*attributes=\['y'\]"),
        (",x,y / a,1,n.d. / b,1,n.d. / c,1,4", {}, "line 2: 'n.d.' is not a number"),
        (",x,y / a,1,+ / b,1,+", {}, "line 2: '.' is not a number"),
        (",x,y / a,yes,no / b,no,yes", {}, "no column of numbers"),
        (",x,bipartite / a,1,u / b,1,v", {}, "'bipartite'.*Rename"),
        (",x,y / a,1,2", {"attributes": ["z"]}, "'z'.*'x', 'y'"),
        (",x,y / a,1,2", {"attributes": [1.5]}, "attributes must"),
    ],
)
def test_a_faulty_column_is_no_attribute(write, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(write, text, **options)


def test_a_number_that_is_no_position_may_name_a_column(write):
    assert read(write, "site,2024,x / a,7,1", attributes=[2024]).nodes["user:a"]["2024"] == 7


def test_other_formats_refuse_attributes(write):
    with pytest.raises(ValueError, match="attributes is for an incidence matrix"):
        br.read_graph(write("user,item,age\n1,2,3\n"), attributes=["age"])


def test_real_matrices_with_columns_that_describe_their_rows(shared_data):
    folder = shared_data / "field-files"
    B = br.Biadjacency.read(folder / "GP_otu_table_rand_short.txt.gz", format="incidence")
    assert (B.matrix.shape, B.matrix.nnz) == ((500, 28), 3093)
    assert B.user_side.attributes["Consensus Lineage"][B.users.get_loc(289855)].endswith("f__;g__;s__")
    attributes = ["Latitude", "Longitude", "Depth", "Temperature"]
    B = br.Biadjacency.read(folder / "barentsfish.csv", format="incidence", attributes=attributes)
    assert (B.matrix.shape, B.matrix.nnz) == ((89, 30), 1008)
    assert [B.to_graph().nodes["user:356"][name] for name in attributes] == [71.1, 22.43, 349, 3.95]
