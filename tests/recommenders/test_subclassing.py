"""Models of one's own, and what a model keeps of its arguments and its data."""

import pickle
import time

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.settings import settings
from tests import definitions
from tests.models import timed
from tests.strategies import random_links

A = random_links(150, 40, 0.2)
B = br.Biadjacency.from_scipy(A)


class Spreading(br.Recommender):
    def __init__(self, weight=1.0):  # no edge attribute, as it is in our models
        self.weight = weight

    def learn(self, B):
        self.A = B.matrix.toarray()
        B.matrix.indices[:] = 0  # its own copy

    def score_users(self, rows):
        return self.weight * definitions.diffusion(self.A, 1, 0)[rows]


class WithBaskets(Spreading):
    def score_baskets(self, baskets):
        return definitions.diffusion(self.A, 1, 0, start=baskets.toarray())


class Returning(br.Recommender):
    def __init__(self, function):
        self.function = function

    def score_users(self, rows):
        return self.function(rows)


def test_a_subclass_that_scores_as_nbi_lists_as_nbi():
    mine, nbi = WithBaskets().fit(B), br.NBI().fit(B)
    for call in (
        lambda model: model.recommend_all(5, among=range(30)),
        lambda model: model.recommend_all(3, [4, "new"], missing="skip"),
        lambda model: model.recommend(3, variety=0.4),
        lambda model: model.recommend_for([3, 1]),
        lambda model: model.scores(2).to_frame(),
        lambda model: pd.DataFrame(model.score_users([2, 0])).astype(float),
        lambda model: model.update(br.Biadjacency.from_scipy([[1, 1]], [900], [3, 77])).recommend(900),
        lambda model: pickle.loads(pickle.dumps(model)).recommend(1),
    ):
        pd.testing.assert_frame_equal(call(mine), call(nbi), rtol=1e-4)
    pd.testing.assert_frame_equal(mine.similar_all(3), nbi.similar_all(3))


def test_a_subclass_offers_only_what_it_can(tmp_path):
    model = Spreading(2).fit(B)
    for call, reason in [
        (lambda: model.recommend_for([1]), "score_baskets"),
        (lambda: model.explain(0, 1), "where they come from"),
        (lambda: model.recommend(0, reasons=1), "where they come from"),
        (lambda: model.save(tmp_path / "model"), "cannot hold your class Spreading"),
    ]:
        with pytest.raises(ValueError, match=reason):
            call()
    popular = br.GRM().fit(B).recommend_for([])["item"].tolist()
    assert model.recommend("new", missing="skip")["item"].tolist() == popular


def test_a_subclass_of_our_model_may_bend_its_scores():
    class Contrary(br.RACD):
        def score_users(self, rows):
            return -super().score_users(rows)

    model = Contrary().fit(B)
    np.testing.assert_allclose(model.scores(3), -br.RACD().fit(B).scores(3))
    with pytest.raises(ValueError, match="where they come from"):
        model.explain(3, 1)


def test_a_subclass_with_its_own_fit_is_evaluated_and_updated_through_it():
    class Latest(br.Recommender):
        def fit(self, G):
            links = super().fit(G).graph
            self.times = np.zeros(len(links.items))
            np.maximum.at(self.times, links.matrix.indices, links.link_values["time"])
            return self

        def score_users(self, rows):
            return np.tile(self.times, (len(rows), 1))

    train, probe = br.split(timed(A).to_graph())
    assert br.evaluate([Latest()], train, probe).table["recall@100"].item() == 1
    assert Latest().fit(train).update(probe).times.tolist() == Latest().fit(timed(A)).times.tolist()


@pytest.mark.parametrize(
    "row",
    [1.7e9 + np.arange(40), 1e-60 * np.arange(40), 1e300 * np.arange(40), [-np.inf, *range(38), np.inf]],
)
def test_scores_beyond_float32_keep_their_order(row):
    table = Returning(lambda rows: np.tile(row, (len(rows), 1))).fit(B).recommend(0, 40)
    assert table["item"].tolist() == np.flatnonzero(A[0] == 0)[::-1].tolist()


@pytest.mark.parametrize(
    ("scores", "fault"),
    [
        (np.ones(40), "shape"),
        (np.ones((1, 39)), "shape"),
        (None, "numbers"),
        (np.full((1, 40), np.nan), "NaN"),
    ],
)
def test_faulty_scores_are_named(scores, fault):
    with pytest.raises(br.DataError, match=f"score_users .*{fault}"):
        Returning(lambda rows: scores).fit(B).recommend(0)


def test_score_users_is_never_called_from_two_threads_at_once(monkeypatch):
    monkeypatch.setattr(settings, "threads", 3)
    inside = []

    def scores(rows):
        inside.append(rows)
        time.sleep(0.02)
        assert len(inside) == 1
        return A[inside.pop()]

    assert Returning(scores).fit(B).recommend_all(1)["user"].tolist() == list(range(150))


def test_an_unfinished_subclass_is_told_what_it_lacks():
    class Forgetful(Spreading):
        def __init__(self, depth=1):
            pass

    with pytest.raises(TypeError, match="must define score_users"):
        br.Recommender().fit(B)
    with pytest.raises(TypeError, match=r"self\.depth = depth"):
        Forgetful().fit(B)


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [(br.Hybrid(0.2), "lam", 1), (br.RP3Beta(), "alpha", 0.5), (br.CF(), "similarity", "salton"),
     (br.Trending(), "fade", "1D")],
)  # fmt: skip
def test_an_assigned_argument_counts_at_the_next_fit_and_not_before(model, name, value, tmp_path):
    before = model.fit(timed(A)).recommend_all()
    setattr(model, name, value)
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(br.load_model(tmp_path / "model").recommend_all(), before)
    expected = type(model)(**{name: value}).fit(timed(A)).recommend_all()
    pd.testing.assert_frame_equal(model.fit(timed(A)).recommend_all(), expected)
    setattr(model, name, "nonsense")
    with pytest.raises(ValueError, match="must be"):
        model.fit(timed(A))


def test_the_arrays_of_a_fitted_model_cannot_be_changed(model):
    mine = timed(A)
    before, shown = model.fit(mine).recommend_all(), model.graph
    for array in (shown.matrix.indices, shown.matrix.indptr, shown.matrix.data, shown.link_values["time"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 10**6
    for matrix in (shown.matrix, mine.matrix):
        matrix.indices = matrix.indices + 10**6
    pd.testing.assert_frame_equal(model.recommend_all(), before)
    assert (model.graph.matrix.toarray() == A).all()


def test_a_resized_matrix_is_refused_at_fit():
    mine = br.Biadjacency.from_scipy(A)
    mine.matrix.resize((200, 60))
    with pytest.raises(br.DataError):
        br.NBI().fit(mine)


def test_a_fit_that_fails_leaves_the_model_as_it_was(model):
    before, shown = model.fit(timed(A)).recommend_all(), repr(model)
    with pytest.raises(br.DataError, match="empty"):
        model.fit(timed(0 * A))
    pd.testing.assert_frame_equal(model.recommend_all(), before)
    assert repr(model) == shown
