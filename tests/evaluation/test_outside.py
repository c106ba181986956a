"""Models from elsewhere, and ready-made lists."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from tests.strategies import random_links

ROOT = Path(__file__).resolve().parents[2]
TIMES = ["fit_seconds", "rank_seconds"]


class PlainNBI:
    def fit(self, B):
        A = B.matrix.toarray()
        self.scores = (A / np.maximum(A.sum(axis=0), 1)) @ A.T @ (A / np.maximum(A.sum(axis=1), 1)[:, None])

    def score_users(self, rows):
        return self.scores[rows]


@pytest.fixture(scope="module")
def parts():
    return br.split(br.Biadjacency.from_scipy(random_links(150, 60, 0.3)), 0.2)


def graph(pairs):
    return br.from_frame(pd.DataFrame(pairs, columns=["user", "item"]))


def lists(**by_user):
    rows = [(user, item, rank) for user, items in by_user.items() for rank, item in enumerate(items)]
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


SMALL = graph([("a", "p"), ("b", "q"), *(("c", item) for item in "rstuv")]), graph([("a", "s"), ("b", "t")])


def test_an_object_that_scores_as_nbi_gets_nbis_table_and_stays_as_it_was(parts):
    mine = PlainNBI()
    table = br.evaluate([br.NBI(), mine], *parts).table.drop(columns=TIMES)
    assert table.loc["PlainNBI"].to_dict() == pytest.approx(table.loc["NBI"].to_dict(), abs=1e-6)
    assert not vars(mine)


def test_an_outside_model_gets_every_link_attribute_and_cannot_spoil_the_next():
    class Rough(PlainNBI):
        def fit(self, B):
            super().fit(B)
            B.matrix.data *= B.link_values["rating"]

    train, probe = br.split(
        br.Biadjacency.from_scipy(random_links(30, 20, 0.3) * np.arange(1, 21)).to_graph()
    )
    table = br.evaluate([Rough(), PlainNBI()], train, probe).table.drop(columns=TIMES)
    assert table.iloc[0].equals(table.iloc[1])


@pytest.mark.parametrize("n", [10, 60])
def test_a_models_lists_get_its_table_as_far_as_they_reach(parts, n):
    frame = br.NBI().fit(parts[0]).recommend_all(n).sample(frac=1, random_state=0)
    result = br.evaluate([br.NBI(), frame], *parts, at=[5, 10, 11, 100])
    model, ready = (row for _, row in result.table.drop(columns=TIMES).iterrows())
    known = model.index.str.contains("@5$|@10$") | (n == 60)
    assert ready[known].to_dict() == pytest.approx(model[known].to_dict())
    assert ready[~known].isna().all()
    assert result.compare("NBI", "ndcg@11").isna().all(axis=None) == (n == 10)
    assert result.by("user_degree").loc["lists", "map@11"].isna().all() == (n == 10)
    model, ready = result.ranks["position"].to_numpy().reshape(2, -1)
    np.testing.assert_array_equal(ready, np.where(model <= n, model, np.nan))


def test_seen_items_take_no_place_and_unknown_ones_do(caplog):
    ranks = br.evaluate(lists(a="psq", b="?!t", nobody="s"), *SMALL).ranks
    assert ranks["position"].tolist() == [1, 3]
    assert "1 listed items" in caplog.text
    assert "2 entries" in caplog.text


def test_a_user_without_a_list_misses_and_is_given_no_popular_items(caplog):
    row = br.evaluate(lists(a="sq"), *SMALL, at=2).table.iloc[0]
    assert (row["recall@2"], row["coverage@2"]) == (0.5, 2 / 7)
    assert "1 of 2 users have no list" in caplog.text


def test_one_long_list_does_not_make_the_others_long_enough():
    table = br.evaluate(lists(a="s", b="prst"), *SMALL, at=[1, 4]).table
    assert table[["recall@1", "recall@4"]].isna().to_numpy().tolist() == [[False, True]]


@pytest.mark.parametrize("change", [str, float, "item:{}".format])
def test_ids_in_lists_match_in_any_usual_form(parts, change):
    frame = br.NBI().fit(parts[0]).recommend_all(5)
    other = frame.assign(item=frame["item"].map(change), user=frame["user"].astype("category"))
    assert br.evaluate([frame, other], *parts, at=5).table["ndcg@5"].nunique(dropna=False) == 1


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (lists(a="s").drop(columns="rank"), "need the columns"),
        (lists(a="s").assign(rank="first"), "number as rank"),
        (lists(a=[None]), "an item"),
        (lists(a="sts"), "item 's' twice"),
        (lists(a="st").assign(rank=1), "rank 1 twice"),
        (lists(x="s"), "share no user"),
        (lists(a="xy"), "share no item"),
        (lists(c="p"), "no user of the probe"),
        (lists(), "share no user"),
    ],
)
def test_faulty_lists_are_named(frame, cause):
    with pytest.raises(br.DataError, match=cause):
        br.evaluate({"theirs": frame}, *SMALL)


def test_an_unknown_id_in_a_list_is_a_miss_even_if_it_is_a_title():
    links = pd.DataFrame({"user": ["a", "a", "a", "b"], "item": [1, 2, 3, 3]})
    titles = {1: "Heat (1995)", 2: "2012 (2009)", 3: "Fargo (1996)"}
    train = br.from_frame(links.iloc[[0, 3]], titles=titles)
    probe = br.from_frame(links.iloc[[1, 2]], titles=titles)
    ranks = br.evaluate(lists(a=["2012", "Fargo", "2012 (2009)"]), train, probe).ranks
    assert ranks["position"].tolist() == [3, 2]
    among_ids = br.evaluate(lists(a=["fargo", "2", "3"]), train, probe).ranks
    assert among_ids["position"].tolist() == [2, 3]


def test_a_subclass_is_named_by_its_own_repr():
    class Mine(br.NBI):
        def __repr__(self):
            return "my model"

    assert list(br.evaluate(Mine(), *SMALL).table.index) == ["my model"]


def test_the_metrics_equal_those_of_rectools():
    """RecTools 0.19 gave these for the same lists, with ``NDCG(20, divide_by_achievable=True)``."""
    B = br.Biadjacency.read(ROOT / "data" / "movielens-small", min_rating=3)
    train, probe = br.split(B, cutoff="2010-01-01")
    # The lists that RecTools was given leave out every disliked item, also one disliked after the cutoff.
    lists = br.GRM().fit(replace(train, disliked=B.disliked)).recommend_all(50)
    row = br.evaluate(lists, train, probe, at=20).table.iloc[0]
    assert row[["precision@20", "recall@20", "ndcg@20", "map@20", "mrr@20"]].tolist() == pytest.approx(
        [0.259950248756, 0.06911530827, 0.300828239371, 0.039528226602, 0.560106451689], abs=1e-11
    )


@pytest.mark.filterwarnings("ignore:.*BLAS")
def test_the_manuals_wrapper_of_als_runs_and_learns():
    pytest.importorskip("implicit")
    code = (ROOT / "docs" / "evaluation.md").read_text("utf-8").partition("```py\n")[2].partition("```")[0]
    train, probe = br.split(br.datasets.planted(200, 200, 4000)[0])
    exec(code, names := {"br": br, "train": train, "probe": probe})
    assert br.evaluate([br.GRM(), names["ALS"]()], train, probe).compare("GRM")["low"].item() > 0
