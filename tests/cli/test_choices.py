"""The options for each user's own items, audiences, newcomers' attributes and several splits."""

import io
from pathlib import Path

import pandas as pd
import pytest

import bipartite_rec as br


def column(output, name="item"):
    return pd.read_csv(io.StringIO(output[0]))[name].tolist()


def test_exclude_among_and_seen(run):
    Path("shown.csv").write_text("user,item\n1,3\n2,4\n")
    Path("banned.txt").write_text("4\n")
    assert column(run("recommend r.csv --user 1 --user 2 --exclude shown.csv")) == [4, 2]
    assert column(run("recommend r.csv --among shown.csv")) == [3, 4]
    assert sorted(column(run("recommend r.csv --user 1 --seen --exclude banned.txt"))) == [1, 2, 3]


def test_what_a_user_took_before_since_is_not_recommended(run):
    rows = "1,a,2010-01-01\n1,b,2020-01-01\n2,a,2020-01-01\n2,b,2020-01-01\n2,c,2020-01-01\n2,d,2020-01-01\n"
    Path("dated.csv").write_text(f"user,item,time\n{rows}")
    Path("banned.txt").write_text("d\n")
    assert column(run("recommend dated.csv --since 2015-01-01 --user 1")) == ["c", "d"]
    assert column(run("recommend dated.csv --since 2015-01-01 --user 1 --exclude banned.txt")) == ["c"]
    assert column(run("recommend dated.csv --since 2015-01-01 --audience a"), "user") == []


def test_an_audience_and_forgetting(run):
    assert sorted(column(run("recommend r.csv --audience item:4"), "user")) == [1, 2]
    assert column(run("recommend r.csv --audience item:4 --forget user:1"), "user") == [2]


def test_a_newcomers_attributes(run):
    Path("users.csv").write_text("user,job\n1,cook\n2,cook\n3,smith\n")
    line = "recommend r.csv --user-attributes users.csv --model graphfilter:attributes=job -n 1 --newcomer"
    assert column(run(f"{line} job=cook")) == [1]
    assert column(run(f"{line} job=smith")) != [1]


def test_several_splits(run):
    expected = br.cross_validate(br.NBI(), br.datasets.southern_women(), splits=2, by="items").folds[
        "ndcg@10"
    ]
    found = column(run("evaluate southern-women --model nbi --splits 2 --by items --folds"), "ndcg@10")
    assert found == pytest.approx(expected.tolist())


def test_what_a_user_took_after_until_can_be_recommended(run):
    rows = "1,a,2010-01-01\n1,b,2020-01-01\n2,a,2010-01-01\n2,b,2010-01-01\n"
    Path("dated.csv").write_text(f"user,item,time\n{rows}")
    assert column(run("recommend dated.csv --until 2015-01-01 --user 1")) == ["b"]


def test_an_audience_can_leave_out_an_earlier_one(run):
    run("recommend r.csv --audience item:4 -n 1 -o first.csv")
    rest = column(run("recommend r.csv --audience item:4 --exclude first.csv"), "user")
    assert sorted(rest + pd.read_csv("first.csv")["user"].tolist()) == [1, 2]


def test_a_row_without_a_user_does_not_pool_the_table(run):
    Path("shown.csv").write_text("user,item\n,3\n2,4\n")
    assert "user" in run("recommend r.csv --exclude shown.csv", status=2)[1]


@pytest.mark.parametrize("header", ["userId,movieId", "Customer ID,SKU", "USER,Item", "author,paper"])
def test_a_table_under_other_usual_names_is_not_pooled(run, header):
    Path("shown.csv").write_text(f"{header}\n1,3\n2,4\n")
    assert column(run("recommend r.csv --user 1 --user 2 --exclude shown.csv")) == [4, 2]


def test_the_columns_user_and_item_come_before_other_usual_names(run):
    Path("shown.csv").write_text("customer,user,product_id,item\n2,1,77,3\n1,2,77,4\n")
    assert column(run("recommend r.csv --user 1 --user 2 --exclude shown.csv")) == [4, 2]


def test_a_user_whom_since_hides_does_not_get_their_own_items(run):
    Path("dated.csv").write_text("user,item,time\n1,a,2010-01-01\n2,a,2020-01-01\n2,b,2020-01-01\n")
    assert column(run("recommend dated.csv --since 2015-01-01 --user 1 --missing skip")) == ["b"]
