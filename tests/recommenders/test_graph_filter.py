"""GraphFilter against its dense formula, on awkward graphs, and on MovieLens."""

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.chebyshev import chebval
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import bipartite_rec as br
from bipartite_rec.engine.csr import links_of, rows_of
from bipartite_rec.recommenders import graph_filter
from bipartite_rec.recommenders.filters import fitting
from bipartite_rec.recommenders.filters.basis import Basis, Filter
from bipartite_rec.recommenders.filters.serial_blas import serial_blas
from bipartite_rec.recommenders.filters.spectrum import leading_vectors
from bipartite_rec.settings import settings
from tests.strategies import random_links


def symmetric_walk(A, user_exponent=1.0):
    R = A / np.maximum(A.sum(axis=1), 1)[:, None] ** (user_exponent / 2) / np.maximum(A.sum(axis=0), 1) ** 0.5
    return R.T @ R


def dense_scores(A, x, learned):
    """The scores for the links `x`, as docs/choosing-a-model.md defines them."""
    k_users, k_items, V = A.sum(axis=1), A.sum(axis=0), learned["vectors"].astype(float)
    k = np.maximum(k_items, 1)
    degree = np.clip(x.sum(), np.quantile(k_users[k_users > 0], 0.01), k_users.max())
    signal = x / x.sum() * degree**0.5
    terms = []
    for exponent, top in zip((0.5, 1.0), learned["tops"], strict=True):
        values, axes = np.linalg.eigh(symmetric_walk(A, exponent))
        for n in range(1, 7):
            terms.append(axes @ (chebval(2 * values / top - 1, [0] * n + [1]) * (axes.T @ signal)))
    for low, high in [(0, 1), (1, 8), (8, 16), (16, 32)]:
        terms.append(k**0.25 * (V[:, low:high] @ V[:, low:high].T @ (signal / k**0.5)))
    terms.append(1)
    s = np.log1p(k_items) - np.log1p(k_items) @ k_items / A.sum()
    t = np.log1p(degree) - np.log1p(k_users) @ k_users / A.sum()
    return sum(
        term * (c[0] + c[1] * s + c[2] * s**2 + c[3] * t + c[4] * s * t)
        for term, c in zip(terms, learned["coefficients"], strict=True)
    )


@pytest.fixture(scope="module")
def planted():
    return br.datasets.planted(200, 330, 5000, communities=5)[0]


@pytest.fixture(scope="module")
def model(planted):
    return br.GraphFilter().fit(planted)


def test_scores_lists_baskets_and_explanations_equal_the_dense_formula(planted, model):
    A, learned = planted.matrix.toarray(), model._fitted.learned
    assert np.count_nonzero(learned["coefficients"]) == learned["coefficients"].size
    lists = model.recommend_all(n=5)
    for user in (0, 77, 199, A.sum(axis=1).argmax()):
        expected = dense_scores(A, A[user], learned)
        np.testing.assert_allclose(model.scores(user), expected, rtol=1e-3, atol=1e-3)
        own = lists[lists["user"] == user]
        np.testing.assert_allclose(own["score"], np.sort(expected[A[user] == 0])[:-6:-1], atol=1e-3)
        item = own["item"].iloc[0]
        assert model.explain(user, item)["contribution"].sum() == pytest.approx(expected[item], abs=1e-3)
    similar = model.similar(3)
    expected = dense_scores(A, np.eye(A.shape[1])[3], learned)
    np.testing.assert_allclose(similar["score"], expected[similar["item"]], atol=1e-3)


def test_the_spectrum_is_that_of_the_dense_walks(planted, model):
    A, learned = planted.matrix.toarray(), model._fitted.learned
    tops = [np.linalg.eigvalsh(symmetric_walk(A, exponent))[-1] for exponent in (0.5, 1.0)]
    np.testing.assert_allclose(learned["tops"], tops, rtol=0.02)
    V, W = learned["vectors"], symmetric_walk(A)
    np.testing.assert_allclose(V.T @ V, np.eye(V.shape[1]), atol=1e-4)
    np.testing.assert_allclose(np.diag(V.T @ W @ V), np.linalg.eigvalsh(W)[::-1][: V.shape[1]], rtol=0.01)


def test_tiny_components_take_no_eigenvector(planted):
    links = links_of(sparse.block_diag([planted.matrix, sparse.eye_array(50)], format="csr"))
    V = leading_vectors(links, 10, np.random.default_rng(0))
    assert not V[-50:].any()
    np.testing.assert_allclose(np.linalg.norm(V, axis=0), 1, atol=1e-4)


def test_a_small_graph_gets_the_walk_plus_its_square():
    A = random_links(12, 20, 0.3)
    model = br.GraphFilter().fit(br.Biadjacency.from_scipy(A))
    user = A.sum(axis=1).argmax()
    W, unseen = symmetric_walk(A, 0.5) / model._fitted.learned["tops"][0], A[user] == 0
    expected = (W + W @ W) @ A[user] / A[user].sum() ** 0.5
    np.testing.assert_allclose(model.scores(user)[unseen], expected[unseen], atol=1e-6)


@pytest.fixture(scope="module")
def held_out(planted):
    train, probe = br.split(planted)
    rng, held = np.random.default_rng(0), rows_of(probe.matrix)
    basis, users = Basis.of(links_of(train.matrix), 10, rng), np.flatnonzero(held.lengths)[:64]
    coefficients = rng.normal(size=(len(basis.term_scales), 5))
    (examples,) = fitting.examples_of(Filter(basis, coefficients), held, users, rng)
    return train, probe, basis, users, examples, coefficients


def test_the_loss_on_sampled_rivals_is_that_on_all_items(held_out):
    train, probe, basis, users, examples, coefficients = held_out
    sources = br.NBI().fit(train)._fitted.everyone.take(users)
    scores = Filter(basis, coefficients).scores(sources, slice(None))
    expected = 0
    for row, kept, held in zip(
        scores, train.matrix[users].toarray(), probe.matrix[users].toarray(), strict=True
    ):
        lead = (8 * (np.arcsinh(row[kept + held == 0]) - np.arcsinh(row[held > 0, None]))).clip(-1, 1)
        ranks = (0.5 + 0.75 * lead - 0.25 * lead**3).sum(axis=1)
        costs = ranks / (ranks + 15) + fitting.cost_per_place(len(row)) * ranks
        expected += costs.sum() / held.sum() ** 0.5
    assert examples.counts.sum() == ((train.matrix + probe.matrix)[users].toarray() == 0).sum()
    assert fitting.rank_loss(coefficients, examples)[0] == pytest.approx(expected, rel=0.003)


def test_the_gradient_is_the_slope_of_the_loss(held_out):
    *_, examples, coefficients = held_out
    gradient = fitting.rank_loss(coefficients, examples)[1]
    for seed in range(3):
        step = 1e-3 * np.random.default_rng(seed).normal(size=coefficients.shape)
        above, below = (fitting.rank_loss(coefficients + way * step, examples)[0] for way in (1, -1))
        assert (above - below) / 2 == pytest.approx(np.sum(gradient * step), rel=0.02)


AWKWARD = {
    "one user": np.ones((1, 1200)),
    "one item": np.ones((1200, 1)),
    "pairs": np.eye(1100),
    "complete": np.ones((40, 40)),
    "cliques": np.kron(np.eye(150), np.ones((3, 3))),
    "two halves": np.kron(np.eye(2), random_links(40, 60, 0.4)),
    "a chain": np.eye(600) + np.eye(600, k=1),
    "mostly isolated": np.pad(random_links(40, 80, 0.8), (0, 300)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("A", AWKWARD.values(), ids=AWKWARD)
def test_awkward_graphs_that_are_big_enough_to_fit_get_full_lists(A):
    assert A.sum() >= 1000
    lists = br.GraphFilter().fit(br.Biadjacency.from_scipy(A)).recommend_all(n=3)
    assert len(lists) == np.minimum((A == 0).sum(axis=1), 3).sum()
    assert (lists["score"].abs() < 1e3).all()


def test_items_without_links_are_not_favored_where_most_items_have_one_link():
    A = np.hstack([random_links(100, 60, 0.1), np.repeat(np.eye(100), 12, axis=1), np.zeros((100, 20))])
    lists = br.GraphFilter().fit(br.Biadjacency.from_scipy(A)).recommend_all(n=5)
    assert (A.sum(axis=0)[lists["item"]] > 0).all()


def test_the_seed_decides_and_threads_do_not(planted, model, monkeypatch):
    monkeypatch.setattr(settings, "threads", 3)
    with threadpool_limits(1):
        again = br.GraphFilter().fit(planted).recommend_all()
    pd.testing.assert_frame_equal(again, model.recommend_all(), check_exact=True)
    assert not br.GraphFilter(seed=1).fit(planted).scores(0).equals(model.scores(0))
    with pytest.raises(ValueError, match="seed must be"):
        br.GraphFilter(seed=-1)


def test_blas_gets_its_threads_back_when_the_last_holder_leaves():
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    first, second = serial_blas(), serial_blas()
    with threadpool_limits(2, "blas"):
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        while_held = threads()
        second.__exit__(None, None, None)
        assert (while_held, threads()) == (1, 2)


def test_loading_does_not_fit_again(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.npz")
    monkeypatch.setattr(graph_filter.GraphFilter, "_learn", None)
    loaded = br.load_model(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(loaded.recommend_all(), model.recommend_all(), check_exact=True)


def test_accuracy_on_movielens(ml100k):
    table = br.evaluate([br.RP3Beta(), br.GraphFilter()], *br.split(ml100k), at=[20]).table
    assert table.loc["GraphFilter", "ranking_score"] <= 0.080
    assert table.loc["GraphFilter", "ndcg@20"] > 1.08 * table.loc["RP3Beta", "ndcg@20"]
