"""GraphFilter against its dense formula, on awkward graphs, and on MovieLens."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import bipartite_rec as br
from bipartite_rec.recommenders import graph_filter
from bipartite_rec.recommenders.base import restore
from bipartite_rec.recommenders.filters import fitting
from bipartite_rec.settings import settings
from tests.recommenders.filters.dense_blend import blend
from tests.strategies import random_links


@pytest.fixture(scope="module")
def planted():
    return br.datasets.planted(200, 330, 5000, communities=5)[0]


@pytest.fixture(scope="module")
def model(planted):
    return br.GraphFilter().fit(planted)


def dense_terms(A, x):
    """The terms for the links `x`, as docs/fitted-models.md defines them."""
    k_users, k_items = A.sum(axis=1), np.maximum(A.sum(axis=0), 1)
    for a, e, max_steps in ((1, 1, 4), (0.5, 0.5, 2)):
        shares = np.maximum(k_users, 1) ** -a
        M = A.T @ (shares[:, None] * A) * A.sum() / (shares @ k_users**2)
        W = k_items[:, None] ** (e - 1) * M / k_items**e
        yield from (np.linalg.matrix_power(W, n) @ x / np.sqrt(x.sum()) for n in range(1, max_steps + 1))


def test_scores_lists_and_baskets_equal_the_dense_formula(planted, model):
    A, learned = planted.matrix.toarray(), model._fitted.learned
    assert np.count_nonzero(learned["coefficients"]) == learned["coefficients"].size

    def dense_scores(x):
        return blend(A, list(dense_terms(A, x)), (0, 2, 4), x.sum(), learned)

    lists = model.recommend_all(n=5)
    for user in (0, 77, 199, A.sum(axis=1).argmax()):
        expected = dense_scores(A[user])
        np.testing.assert_allclose(model.scores(user), expected, rtol=1e-3, atol=3e-3)
        user_list = lists[lists["user"] == user]
        np.testing.assert_allclose(user_list["score"], np.sort(expected[A[user] == 0])[:-6:-1], atol=3e-3)
    similar = model.recommend_for([3])
    np.testing.assert_allclose(
        similar["score"], dense_scores(np.eye(A.shape[1])[3])[similar["item"]], atol=3e-3
    )


def test_explanations_add_up_and_reasons_are_their_largest(model):
    lists = model.recommend_all(n=4, reasons=2)
    for user, item, score, reasons in lists[["user", "item", "score", "reasons"]][::53].to_numpy():
        parts = model.explain(user, item)
        assert parts["contribution"].sum() == pytest.approx(score, abs=3e-3)
        assert list(reasons) == parts["source"][parts["contribution"] > 0][:2].tolist()


def test_a_small_graph_gets_nbi_and_its_square_and_explains_them_in_proportion():
    A = random_links(12, 20, 0.3)
    model, user = br.GraphFilter().fit(br.Biadjacency.from_scipy(A)), A.sum(axis=1).argmax()
    links, item = np.flatnonzero(A[user]), model.recommend(user)["item"][0]
    parts = np.array([list(dense_terms(A, x))[:2] for x in np.eye(20)[links]])[..., item] / np.sqrt(
        len(links)
    )
    roots = np.sqrt(parts.sum(axis=0))
    shares = model.explain(user, item).set_index("source")["contribution"].reindex(links, fill_value=0)
    np.testing.assert_allclose(shares, parts / roots**2 @ ([4, 2] * roots / (1 + roots)), atol=1e-5)


def test_a_user_without_links_gets_the_popular_items(planted, model):
    popular = br.GRM().fit(planted).recommend_for([], 30)["item"]
    assert model.recommend_for([], 30)["item"].tolist() == popular.tolist()


def test_update_keeps_the_coefficients_unless_there_were_too_few_links_to_fit(planted, model):
    newer = br.Biadjacency.from_scipy([[1, 1]], [900], [0, 901])
    updated = model.update(newer)
    assert updated._fitted.learned["coefficients"] is model._fitted.learned["coefficients"]
    assert updated.recommend_for([901], 1)["item"].tolist() == [0]
    grown = br.GraphFilter().fit(br.split(planted, 0.9)[0]).update(planted)
    pd.testing.assert_frame_equal(grown.recommend_all(), model.recommend_all())


def test_a_file_of_format_1_explains_its_scores_and_is_fitted_anew_by_update():
    model = br.load_model(Path(__file__).parents[1] / "stored" / "6858b45" / "graphfilter.npz")
    for user, item, score in model.recommend_all(2)[["user", "item", "score"]][::40].itertuples(index=False):
        assert model.explain(user, item)["contribution"].sum() == pytest.approx(score, rel=1e-3)
    pd.testing.assert_frame_equal(
        model.update(model.graph).recommend_all(), br.GraphFilter().fit(model.graph).recommend_all()
    )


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


def test_loading_does_not_fit_again(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.npz")
    monkeypatch.setattr(graph_filter.GraphFilter, "_learn", None)
    loaded = br.load_model(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(loaded.recommend_all(), model.recommend_all(), check_exact=True)


def test_accuracy_on_movielens(ml100k):
    table = br.evaluate(
        {"RP3Beta": br.RP3Beta(), "GraphFilter": br.GraphFilter()}, *br.split(ml100k), at=[20]
    ).table
    assert table.loc["GraphFilter", "ranking_score"] <= 0.080
    assert table.loc["GraphFilter", "ndcg@20"] > 1.08 * table.loc["RP3Beta", "ndcg@20"]


def test_on_last_fm_where_users_have_equal_degrees_it_beats_nbi_and_offers_no_oddities(shared_data):
    train, probe = br.split(br.Biadjacency.read(shared_data / "lastfm-2k" / "user_artists.dat"), 0.2)
    assert br.evaluate([br.GraphFilter()], train, probe, at=[20]).table["ndcg@20"].item() > 0.275
    model, links = br.GraphFilter(seed=1).fit(train), pd.Series(train.matrix.sum(axis=0), train.items)
    offered = pd.concat(model.recommend_for([item])["item"] for item in links.index[links >= 20][::10])
    assert (offered.map(links) <= 2).mean() < 0.02


@pytest.mark.parametrize(("max_loss", "n_paths"), [(1.0, 2), (-1.0, 6)])
def test_a_large_graph_keeps_the_long_walks_only_if_they_gain(
    planted, monkeypatch, tmp_path, max_loss, n_paths
):
    monkeypatch.setattr(graph_filter, "_MIN_USERS_FOR_SHORT_WALKS", 0)
    monkeypatch.setattr(fitting, "_MAX_LOSS_FOR_SPEED", max_loss)
    br.GraphFilter().fit(planted).save(tmp_path / "model.npz")
    model = br.load_model(tmp_path / "model.npz")
    learned = model._fitted.learned
    assert len(learned["paths"]) == n_paths
    A = planted.matrix.toarray()
    expected = blend(A, list(dense_terms(A, A[7]))[-n_paths:], learned["gates"], A[7].sum(), learned)
    np.testing.assert_allclose(model.scores(7), expected, rtol=1e-3, atol=3e-3)


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [("gates", 0, 6), ("gates", 0, -1), ("paths", (0, 0), 2), ("paths", (0, 1), 99), ("steps", (0, 4), 1)],
)
def test_damaged_walks_are_refused(planted, model, name, cell, value):
    damaged = model._fitted.learned[name].copy()
    damaged[cell] = value
    with pytest.raises(br.DataError, match="stored walks"):
        restore(br.GraphFilter(), planted, model._fitted.learned | {name: damaged})


def test_a_repeated_walk_is_refused(planted, model):
    learned = model._fitted.learned
    repeated = {name: np.tile(learned[name][:1], (len(learned["paths"]), 1)) for name in ("paths", "steps")}
    with pytest.raises(br.DataError, match="stored walks"):
        restore(br.GraphFilter(), planted, learned | repeated)
