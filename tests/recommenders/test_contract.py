"""What every model must do."""

import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import bipartite_rec as br
from bipartite_rec.settings import settings as package_settings
from tests import definitions
from tests.models import EVERY_MODEL, TITLES, timed
from tests.strategies import link_matrices, random_links


@pytest.mark.parametrize("prototype", EVERY_MODEL, ids=repr)
@settings(max_examples=15)
@given(A=link_matrices(8))
def test_lists_follow_the_scores_and_the_tie_rule(prototype, A):
    model = prototype.with_parameters().fit(timed(A))
    everyone = model.recommend_all(n=50)
    for user in range(len(A)):
        scores = model.scores(user).to_numpy()
        expected = definitions.ranked(scores, A, user)
        assert model.recommend(user, n=50)["item"].tolist() == expected
        assert model.recommend(user, n=2)["item"].tolist() == expected[:2]
        own = everyone[everyone["user"] == user]
        assert sorted(own["item"]) == sorted(expected)
        assert own["rank"].tolist() == list(range(1, len(expected) + 1))
        np.testing.assert_allclose(own["score"], scores[expected], rtol=1e-4, atol=1e-5)


def test_the_table_has_ids_and_titles_and_no_seen_item(model, movies):
    table = model.fit(movies).recommend(1, n=5)
    assert list(table) == ["user", "item", "rank", "score", "title"]
    assert sorted(table["item"]) == [3, 4]
    assert table["title"].tolist() == [TITLES[item] for item in table["item"]]


def test_a_user_without_links_gets_the_popular_items_but_the_disliked(model, movies):
    assert model.fit(movies).recommend(4)["item"].tolist() == [1, 2, 4, 5]


def test_names_of_users_and_items(model, movies):
    model.fit(movies)
    for name in ("1", "user:1", np.int32(1)):
        pd.testing.assert_frame_equal(model.recommend(name), model.recommend(1))
    pd.testing.assert_frame_equal(model.recommend_for(["the matrix"]), model.recommend_for([1, "item:1"]))
    with pytest.raises(br.DataError, match=r"no user 10.*nearest: 4"):
        model.recommend(10)
    with pytest.raises(br.DataError, match=r"2 \(Heat \(1995\)\), 3"):
        model.recommend_for(["Heat"])


def test_among_and_users_narrow_the_lists(model, movies):
    model.fit(movies)
    assert model.recommend(1, among=["Amelie", 1, 5])["item"].tolist() == [4]
    assert model.recommend(1, among=[]).empty
    assert model.recommend_all(1, users=[3, "1", 3])["user"].tolist() == [3, 1]
    assert model.recommend_all(users=[]).empty


def test_a_basket_leaves_the_model_as_it_was(model, movies):
    before = model.fit(movies).recommend_all()
    assert sorted(model.recommend_for([1, 2], disliked=[3])["item"]) == [4, 5]
    assert model.recommend_for([], n=3)["item"].tolist() == [1, 2, 3]
    pd.testing.assert_frame_equal(model.recommend_all(), before)


def test_contributions_sum_to_the_score(model):
    A = random_links(40, 150, 0.3)
    model.fit(timed(A))
    for user in (0, int(A.sum(axis=1).argmax())):
        item = model.recommend(user, 1)["item"][0]
        parts = model.explain(user, item)
        assert parts["contribution"].sum() == pytest.approx(model.scores(user)[item], rel=1e-3)
        assert parts["contribution"].is_monotonic_decreasing
        assert (A[user, parts["source"]] if model.explained_by == "item" else A[parts["source"], item]).all()


def test_nothing_explains_a_user_without_links(model, movies):
    assert model.fit(movies).explain(4, 1).empty == model.personal


def test_threads_change_nothing(model, monkeypatch):
    B = timed(random_links(300, 200, 0.1))
    tables = []
    for threads in (1, 3):
        monkeypatch.setattr(package_settings, "threads", threads)
        tables.append(model.fit(B).recommend_all())
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_saved_or_pickled_model_gives_the_same_lists(model, movies, tmp_path):
    model.fit(movies).save(tmp_path / "model")
    for loaded in (br.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert repr(loaded) == repr(model)
        pd.testing.assert_frame_equal(loaded.recommend_all(), model.recommend_all(), check_exact=True)
        pd.testing.assert_frame_equal(loaded.similar("Up"), model.similar("Up"), check_exact=True)


def test_fit_leaves_the_graph_alone_and_takes_either_form(model, movies):
    before = copy.deepcopy(movies)
    from_graph = model.fit(movies).recommend_all()
    assert nx.utils.graphs_equal(movies, before)
    pd.testing.assert_frame_equal(model.fit(br.Biadjacency.from_graph(movies)).recommend_all(), from_graph)


def test_misuse_is_named(model, movies):
    with pytest.raises(ValueError, match="not fitted"):
        model.recommend(1)
    for G in (nx.Graph(), nx.create_empty_copy(movies)):
        with pytest.raises(br.DataError, match="empty"):
            model.fit(G)
    with pytest.raises(br.DataError, match="one-mode"):
        model.fit(nx.karate_club_graph())
    for n in (0, -1, 2.5, "3", None):
        with pytest.raises(ValueError, match="n must be"):
            model.fit(movies).recommend(1, n)
