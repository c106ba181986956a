"""The shortcuts for few items and for small components give the lists that every score gives."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.recommenders import neighborhoods
from bipartite_rec.recommenders.reversible import ReversibleScorer

WALKING_MODELS = [br.PageRank(), br.PageRank(weight="rating", half_life=2), br.GraphFilter(), br.Forecast()]


def rated(users, items):
    rng = np.random.default_rng(0)
    columns = {"rating": rng.integers(1, 6, len(users)), "time": rng.integers(5000, 9000, len(users))}
    return br.Biadjacency.from_frame(pd.DataFrame({"user": users, "item": items, **columns}), min_rating=2)


def islands():
    """One large component, one with 150 users of three items, and 250 tiny ones."""
    rng = np.random.default_rng(0)
    large = br.datasets.planted(200, 300, 9000)[0].matrix.tocoo()
    tiny = rng.integers(250, size=1500)
    users = [large.row, 200 + rng.integers(150, size=250), 400 + 3 * tiny + rng.integers(3, size=1500)]
    items = [large.col, 300 + rng.integers(3, size=250), 400 + 5 * tiny + rng.integers(5, size=1500)]
    return rated(np.concatenate(users), np.concatenate(items))


def few_items(n_items):
    links = br.datasets.planted(2500, n_items, 9000, communities=3)[0].matrix.tocoo()
    return rated(links.row, links.col)


def assert_best_by_every_score(model, n, among=None):
    B = model.graph
    scores = model.score_users(np.arange(len(B.users)))
    scores[(B.matrix + B.disliked).nonzero()] = -np.inf
    if among is not None:
        scores[:, ~B.items.isin(among)] = -np.inf
    expected = -np.sort(-scores, axis=1)[:, :n]
    table = model.recommend_all(n, among=among)
    tolerance = {"rtol": 1e-3, "atol": 2e-4 * np.ptp(expected[np.isfinite(expected)])}
    np.testing.assert_allclose(table["score"], expected[np.isfinite(expected)], **tolerance)
    own_scores = scores[B.users.get_indexer(table["user"]), B.items.get_indexer(table["item"])]
    np.testing.assert_allclose(table["score"], own_scores, **tolerance)
    assert not table.duplicated(["user", "item"]).any()


def spy(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


@pytest.mark.parametrize("model", WALKING_MODELS, ids=repr)
def test_small_components_share_lanes(model):
    model = model.with_parameters().fit(islands())
    with spy(ReversibleScorer, "_lists_of_one_pass") as one_pass:
        assert_best_by_every_score(model, 8)
        assert one_pass.call_count > 1
        assert_best_by_every_score(model, 8, among=model.graph.items[::2])


@pytest.mark.parametrize("model", WALKING_MODELS, ids=repr)
@pytest.mark.parametrize("n_items", [5, 70])
def test_few_items_are_walked_from(model, n_items):
    model = model.with_parameters().fit(few_items(100))
    with mock.patch.object(ReversibleScorer, "_few_items_pay", return_value=True):
        assert_best_by_every_score(model, 8, among=model.graph.items[:n_items])


def test_few_items_pay_only_where_they_are_few():
    model = br.GraphFilter().fit(islands())
    with spy(ReversibleScorer, "_lists_of_few_items") as few:
        model.recommend_all()
        assert not few.called
        model.recommend_all(among=model.graph.items[:5])
        assert few.called


@pytest.mark.parametrize("similarity", ["overlap", "salton", "count", "adamic_adar"])
def test_cf_adds_up_users_of_one_degree(similarity):
    with spy(neighborhoods, "degree_class_plan") as plan:
        assert_best_by_every_score(br.CF(similarity).fit(few_items(30)), 8)
    assert plan.called


def test_cf_by_degree_breaks_ties_as_exact_arithmetic_does():
    B = few_items(30)
    A = B.matrix.toarray().astype(np.int64)
    similarities = A @ A.T
    np.fill_diagonal(similarities, 0)
    scores = np.where((B.matrix + B.disliked).toarray() > 0, -1, similarities @ A)
    by_popularity = np.argsort(-A.sum(axis=0), kind="stable")
    expected = by_popularity[np.argsort(-scores[:, by_popularity], axis=1, kind="stable")[:, :8]]
    assert br.CF("count").fit(B).recommend_all(8)["item"].tolist() == B.items[expected.ravel()].tolist()


def test_items_out_of_reach_come_in_the_order_of_ties():
    model = br.PageRank().fit(islands())
    table = model.recommend_all(8)
    for user in model.graph.users[-20:]:
        listed = table[(table["user"] == user) & (table["score"] == 0)]
        alone = model.recommend(user, 8)
        assert listed["item"].tolist() == alone["item"][alone["score"] == 0].tolist() != []


def test_one_component_does_not_count_as_small():
    model = br.GraphFilter().fit(br.datasets.planted(3000, 100, 60_000)[0])
    with spy(ReversibleScorer, "_lists_in_small_components") as in_small:
        model.recommend_all(users=model.graph.users[:300])
    assert not in_small.called


def test_an_executor_is_never_passed_over():
    with pytest.raises(br.UsageError, match="executor"):
        br.PageRank().fit(few_items(30)).recommend_all(executor="no client")
