"""A walk's lists, shares and reasons, against its dense formula."""

import numpy as np
import pytest
from scipy import sparse

import bipartite_rec as br
from bipartite_rec.engine.csr import links_of
from bipartite_rec.engine.formulas import PER_TARGET
from bipartite_rec.engine.lists import Query, Sources, TieOrder
from bipartite_rec.recommenders.walks.walk import Walk
from bipartite_rec.settings import settings


def walk_on(A, a=1.0, b=0.3):
    """Return the walk, everyone as its sources, and the dense matrix that takes links to scores."""
    links = links_of(sparse.csr_array(A), weighted=not np.isin(A, (0, 1)).all())
    users, items = (np.where(A.sum(axis=axis) > 0, A.sum(axis=axis), 1) for axis in (1, 0))
    W = (A.T / users) @ A * items[:, None] ** -a / items**b
    walk = Walk(links, items**-a, PER_TARGET, users, items**b)
    return walk, Sources(links.by_user, np.arange(len(A)), links.user_degrees), W


def random_links(seed, shape=(150, 200), density=0.05, weighted=True):
    rng = np.random.default_rng(seed)
    chances = density * rng.lognormal(0, 1, (shape[0], 1)) * rng.lognormal(0, 1, shape[1])
    return (rng.random(shape) < chances) * (rng.lognormal(0, 2, shape) if weighted else 1.0)


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_lists_among_some_items_are_the_best_of_those(route, share):
    A = random_links(0)
    walk, everyone, W = walk_on(A)
    allowed = np.random.default_rng(1).random(A.shape[1]) < share
    among = TieOrder.by(walk.links.by_item.row_lengths).among(allowed)
    lists = walk.lists(Query(everyone, everyone.links, among, 7))
    for user_links, scores, items, listed_scores in zip(A, A @ W, lists.items, lists.scores, strict=True):
        is_candidate = allowed & (user_links == 0)
        best = np.sort(scores[is_candidate])[::-1][:7]
        listed = items[: len(best)]
        assert (items >= 0).sum() == len(best) == len(set(listed))
        assert is_candidate[listed].all()
        np.testing.assert_allclose([listed_scores[: len(best)], scores[listed]], [best, best], rtol=1e-4)


def test_shares_and_reasons_are_the_terms_of_the_score():
    A = random_links(2)
    walk, everyone, W = walk_on(A)
    items = np.random.default_rng(3).integers(-1, A.shape[1], (len(A), 2))
    reasons = walk.reasons(everyone, items, 3)
    assert (reasons[items < 0] == -1).all()
    for user, slot in np.argwhere(items >= 0):
        terms = A[user] * W[:, items[user, slot]]
        shares = walk.contributions(everyone.take(np.array([user])), items[user, slot]).amounts
        np.testing.assert_allclose(shares, terms[A[user] > 0], rtol=1e-6)
        reason_terms = np.where(reasons[user, slot] < 0, 0, terms[reasons[user, slot]])
        np.testing.assert_allclose(reason_terms, np.sort(terms)[::-1][:3], rtol=1e-6)


@pytest.mark.parametrize("b", [0, 1])
@pytest.mark.parametrize("n", [1, 20, 70])
@pytest.mark.parametrize("weighted", [False, True])
def test_bounds_lose_no_item_of_a_graph_with_communities(route, b, n, weighted):
    A = br.datasets.planted(900, 1200, 7000, communities=12, mixing=0.02)[0].matrix.toarray()
    A *= np.random.default_rng(0).lognormal(0, 2, A.shape) if weighted else 1
    walk, everyone, W = walk_on(A, b=b)
    lists = walk.lists(Query(everyone, everyone.links, TieOrder.by(walk.links.by_item.row_lengths), n))
    scores = np.where(A > 0, -1, A @ W)
    best = -np.sort(-scores)[:, :n]
    np.testing.assert_allclose(
        [lists.scores, np.take_along_axis(scores, lists.items, 1)], [best, best], rtol=1e-4
    )
    assert all(len(set(items)) == n for items in lists.items)


def test_ties_go_to_the_popular_item_on_any_route_and_any_threads(route, monkeypatch):
    A = random_links(4, (400, 300), 0.01, weighted=False)
    links = links_of(sparse.csr_array(A))
    # The scores of this walk are whole numbers, so its ties are exact.
    counting = Walk(links, None, PER_TARGET, np.ones(400), np.ones(300))
    everyone = Sources(links.by_user, np.arange(400), links.user_degrees)
    popularity = TieOrder.by(A.sum(0))
    scores = np.where(A > 0, -1, A @ A.T @ A)[:, popularity.order]
    expected = popularity.order[np.argsort(-scores, kind="stable")[:, :15]]
    for threads in (1, 3):
        monkeypatch.setattr(settings, "threads", threads)
        np.testing.assert_array_equal(
            counting.lists(Query(everyone, links.by_user, popularity, 15)).items, expected
        )
