"""Forecast against its dense formula, on planted orders and trends, and on awkward times."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import bipartite_rec as br
from bipartite_rec.recommenders.filters.ordered_walks import HORIZON_LAYOUT, NEXT_LINK_LAYOUT
from tests.models import DAY, timed
from tests.recommenders.filters.dense_blend import blend
from tests.strategies import random_links

USERS, ITEMS, LENGTH = 320, 120, 8


@pytest.fixture(scope="module")
def table():
    """Each user moves up a ring of items, by one to three at a time. No two times are equal."""
    rng = np.random.default_rng(0)
    items = (
        rng.integers(ITEMS, size=(USERS, 1)) + rng.integers(1, 4, (USERS, LENGTH)).cumsum(axis=1)
    ) % ITEMS
    times = np.sort(rng.permutation(items.size).reshape(items.shape))
    return pd.DataFrame(
        {"user": np.arange(USERS).repeat(LENGTH), "item": items.ravel(), "time": times.ravel()}
    )


@pytest.fixture(scope="module")
def model(table):
    return br.Forecast().fit(br.Biadjacency.from_frame(table))


def dense_walks(table, history, layout):
    """The term of each path for a `history`, as docs/fitted-models.md defines it."""
    rows, k = table["item"].to_numpy().reshape(USERS, LENGTH), np.bincount(table["item"])

    def matrix(step):
        M = np.zeros((ITEMS, ITEMS))
        for gap in range(1, LENGTH):
            np.add.at(
                M, (rows[:, gap:], rows[:, :-gap]), step.decay ** (gap - 1) / LENGTH**step.user_exponent
            )
        return (step.later * M + step.earlier * M.T) / np.sqrt(np.outer(k, k))

    for path in layout.paths:
        x = np.bincount(history[::-1], path.history_decay ** np.arange(len(history)), ITEMS)
        yield reduce(lambda x, step: matrix(step) @ x, path.steps, x / x.sum())


def dense_trends(table, latest, horizon):
    if horizon:
        weights = [
            0.5 ** ((table["time"].max() - table["time"]) / (f * horizon)) for f in (1 / 16, 1 / 4, 1, 8)
        ]
        return [np.bincount(table["item"], w / w.sum()) for w in weights]
    gaps = abs(table["time"] * 64 // len(table) - latest * 64 // len(table))
    ends = np.bincount(table["item"], np.tile(0.5 ** np.arange(LENGTH)[::-1], USERS))
    around = [np.bincount(table["item"], 0.5 ** (gaps / f)) for f in (0.5, 2, 8)]
    return [
        *(counts / counts.sum() for counts in around),
        0.01 * (ends + 0.5) / (np.bincount(table["item"]) + 1),
    ]


@pytest.mark.parametrize("horizon", [None, 300])
def test_scores_of_users_and_baskets_equal_the_dense_formula(table, horizon):
    model = br.Forecast(horizon).fit(br.Biadjacency.from_frame(table))
    A, learned, lists = model.graph.matrix.toarray(), model._fitted.learned, model.recommend_all(3, reasons=2)

    layout = HORIZON_LAYOUT if horizon else NEXT_LINK_LAYOUT

    def dense_scores(history, latest):
        terms = [*dense_walks(table, history, layout), *dense_trends(table, latest, horizon)]
        return blend(A, terms, layout.gates, len(history), learned)

    for user in (0, 200):
        user_rows = table[table["user"] == user]
        expected = dense_scores(user_rows["item"].to_numpy(), user_rows["time"].max())
        np.testing.assert_allclose(model.scores(user), expected, rtol=1e-3, atol=5e-3)
        for item, score, reasons in lists[lists["user"] == user][["item", "score", "reasons"]].to_numpy():
            parts = model.explain(user, item)
            assert [score, parts["contribution"].sum()] == pytest.approx([expected[item]] * 2, abs=5e-3)
            assert list(reasons) == parts["source"][parts["contribution"] > 0][:2].tolist()
    found = model.recommend_for([50, 3, 9])
    expected = dense_scores(np.array([50, 3, 9]), table["time"].max())
    np.testing.assert_allclose(found["score"], expected[found["item"]], atol=5e-3)


def test_a_basket_is_oldest_first_and_leads_on_from_its_last_item(model):
    # No user jumps so far, so the model has to extrapolate.
    leads = [
        model.recommend_for([(last + 50) % ITEMS, last], 1)["item"][0] - last for last in range(0, 110, 4)
    ]
    assert np.isin(leads, range(1, 7)).mean() > 0.8
    assert set(model.recommend_for([40], 3)["item"]) == {41, 42, 43}
    assert model.explain_for([20, 22, 70], 71)["source"][0] == 70


def test_it_finds_the_planted_order_and_none_in_shuffled_links(table):
    def recall(links):
        result = br.evaluate([br.Forecast()], *br.split(br.Biadjacency.from_frame(links), by="last"), at=[3])
        return result.table["recall@3"].item()

    assert recall(table) > 0.9
    assert recall(table.assign(item=np.random.default_rng(0).permutation(table["item"]))) < 0.06


def test_equal_times_are_ordered_neither_by_id_nor_by_row(table):
    links = table[:800].assign(time=table["time"] // 800)
    mirrored = links.assign(item=ITEMS - links["item"])[::-1]
    first, second = (br.Forecast().fit(br.Biadjacency.from_frame(part)) for part in (links, mirrored))
    np.testing.assert_allclose(first.scores(7), second.scores(7)[::-1], atol=1e-5)


def test_with_a_horizon_a_new_user_gets_what_is_taken_now():
    rng = np.random.default_rng(0)
    days = rng.integers(100, size=6000)
    links = pd.DataFrame(
        {"user": rng.integers(1500, size=6000), "item": days // 10 * 5 + rng.integers(5, size=6000)}
    )
    B = br.Biadjacency.from_frame(links.assign(time=days * DAY))
    assert set(br.Forecast("3D").fit(B).recommend_for([], 5)["item"]) == {45, 46, 47, 48, 49}


def test_no_reason_is_given_where_no_walk_arrives():
    links = pd.DataFrame({"user": [1, 1, 2, 3], "item": ["a", "b", "a", "c"], "time": [1, 2, 3, 4]})
    model = br.Forecast().fit(br.from_frame(links))
    lists = model.recommend(2, reasons=1).set_index("item")
    assert lists["reasons"].map(list).to_dict() == {"b": ["a"], "c": []}
    assert model.explain(2, "c")["contribution"].sum() == pytest.approx(lists["score"]["c"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("horizon", [None, "1s", "7D", "9999D"])
@pytest.mark.parametrize(
    ("A", "one_time"),
    [
        (np.eye(1100), False),
        (np.ones((1, 1100)), False),
        (np.ones((40, 40)), False),
        (random_links(90, 60, 0.3), True),
    ],
    ids=["pairs", "one user", "complete", "one time"],
)
def test_awkward_data_that_is_big_enough_to_fit_gets_full_lists(A, one_time, horizon):
    B = replace(timed(A), link_values={"time": np.zeros(int(A.sum()))}) if one_time else timed(A)
    lists = br.Forecast(horizon).fit(B).recommend_all(3)
    assert len(lists) == np.minimum((A == 0).sum(axis=1), 3).sum()
    assert (lists["score"].abs() < 1e3).all()


def test_a_cluster_gives_the_same_lists(model):
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        pd.testing.assert_frame_equal(
            model.recommend_all(executor=client), model.recommend_all(), check_exact=True
        )


def test_misuse_is_named():
    with pytest.raises(br.DataError, match="Forecast needs a number as 'time'"):
        br.Forecast().fit(br.datasets.southern_women())
    with pytest.raises(ValueError, match="horizon must be a length of time"):
        br.Forecast("soon")


def test_accuracy_on_movielens(ml100k):
    assert br.evaluate([br.Forecast()], *br.split(ml100k, by="time"), at=[20]).table["ndcg@20"].item() > 0.19
