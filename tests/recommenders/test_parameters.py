"""A model's arguments: scikit-learn's conventions, and the values that `fit` chooses."""

import copy
import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import TruncatedSVD

import bipartite_rec as br
from tests.models import timed
from tests.strategies import random_links

B = timed(random_links(150, 60, 0.2))


@pytest.fixture(scope="module")
def chosen(ml100k):
    """A Hybrid whose choice is not the value that small graphs get."""
    model = br.Hybrid().fit(ml100k)
    assert model.lam < 1
    return model


def test_a_clone_is_unfitted_and_fits_alike(model):
    cloned = clone(model.fit(B))
    assert cloned.get_params() == model.get_params()
    with pytest.raises(br.UsageError, match="not fitted"):
        cloned.recommend(0)
    pd.testing.assert_frame_equal(cloned.fit(B).recommend_all(3), model.recommend_all(3))


@pytest.mark.parametrize(
    ("model_class", "name", "value"),
    [
        (br.Hybrid, "lam", 1),
        (br.Trending, "fade", datetime.timedelta(days=2)),
        (br.Forecast, "horizon", pd.Timedelta("3D")),
        (br.RACD, "communities", {"user:0": "a", "user:1": "b"}),
        (br.RACD, "communities", br.leiden(B)),
    ],
)
def test_arguments_are_kept_as_they_were_passed_and_can_be_saved(model_class, name, value, tmp_path):
    model = model_class(**{name: value}).fit(B)
    assert model.get_params()[name] is value
    assert clone(model).get_params()[name] == value
    model.save(tmp_path / "model.npz")
    refitted = br.load_model(tmp_path / "model.npz").fit(B)
    pd.testing.assert_frame_equal(refitted.recommend_all(3), model.recommend_all(3))


def test_set_params_changes_all_or_nothing():
    model = br.RP3Beta()
    assert model.set_params(alpha=0.5, beta=0.2) is model
    for changes in ({"alpha": 0.9, "beta": "high"}, {"alpha": 0.9, "gamma": 1}):
        with pytest.raises(br.UsageError):
            model.set_params(**changes)
    assert repr(model) == "RP3Beta(alpha=0.5, beta=0.2)"


def test_a_clone_of_a_model_that_chose_chooses_again(chosen):
    assert (repr(chosen), chosen.get_params()["lam"]) == (f"Hybrid(lam={chosen.lam})", None)
    assert clone(chosen).fit(br.datasets.southern_women()).lam == 1


def test_a_chosen_value_that_is_assigned_to_another_model_is_used(chosen):
    other = br.Hybrid()
    other.lam = chosen.lam
    expected = br.Hybrid(chosen.lam).fit(B).recommend_all(3)
    pd.testing.assert_frame_equal(other.fit(B).recommend_all(3), expected)
    assert other.get_params()["lam"] == chosen.lam


def test_evaluate_does_not_name_a_model_by_a_choice_that_it_makes_again(chosen):
    table = br.evaluate([chosen, br.Hybrid(1)], *br.split(B)).table
    assert list(table.index) == [chosen.name, "Hybrid(lam=1.0)"] == ["Hybrid", "Hybrid(lam=1.0)"]


def test_a_saved_racd_keeps_the_names_and_the_weight_of_its_communities(tmp_path):
    groups = br.consensus(B, runs=2, weight="time").named({0: "First"})
    br.RACD(groups).fit(B).save(tmp_path / "model.npz")
    loaded = br.load_model(tmp_path / "model.npz").communities
    assert (loaded, loaded.names, loaded.weight) == (groups, {0: "First"}, "time")
    columns = ["name", "inside", "stability"]
    pd.testing.assert_frame_equal(loaded.summary()[columns], groups.summary()[columns])


@pytest.mark.parametrize("same_node", [1.0, "1"])
def test_an_update_takes_another_spelling_of_an_id_for_the_same_node(same_node):
    def graph(edges):
        return br.Biadjacency.from_graph(nx.Graph(edges), users=[user for user, _ in edges])

    model = br.RACD().fit(graph([(1, "a"), (2, "a"), (2, "b")]))
    updated = model.update(graph([(same_node, "c"), (3, "c")]))
    assert updated.graph.users.tolist() == [1, 2, 3]
    assert updated.graph.matrix.toarray()[0].tolist() == [1, 0, 1]


def test_a_year_comes_from_the_title_where_an_item_has_no_such_attribute():
    titles = {1: "A (1999)", 2: "B (1999)", 3: "C (1999)", 4: "D (2003)"}
    G = br.from_frame(pd.DataFrame({"user": 1, "item": list(titles)}), titles=titles)
    G.nodes["item:3"]["year"] = 2003
    model = br.NBI().fit(G)
    assert model.recommend_for([], where={"year": 1999})["item"].tolist() == [1, 2]
    assert model.recommend_for([], where={"year": 2003})["item"].tolist() == [3, 4]


def test_a_subclass_of_hybrid_may_have_its_own_arguments_and_keeps_its_choice(ml100k, chosen):
    class Fixed(br.Hybrid):
        def __init__(self, boost=1.0):
            super().__init__(lam=0.5)
            self.boost = boost

    class Plain(br.Hybrid):
        pass

    assert repr(Fixed(2).fit(B).update(B)) == "Fixed(boost=2)"
    assert Plain().fit(ml100k).update(br.randomize(ml100k)).lam == chosen.lam


def test_racd_keeps_the_communities_that_it_was_fitted_with(tmp_path):
    groups = br.leiden(B)
    membership = dict(groups.membership)
    model = br.RACD(membership).fit(B)
    membership.clear()
    model.save(tmp_path / "model.npz")
    assert br.load_model(tmp_path / "model.npz").communities == model.update(B).communities == groups
    model.communities = iter(groups)
    pd.testing.assert_frame_equal(model.fit(B).recommend_all(), br.RACD(groups).fit(B).recommend_all())


class Constant(BaseEstimator, br.Recommender):
    def __init__(self, svd=None):
        self.svd = svd

    def learn(self, B):
        self.row = np.ones(len(B.items))

    def score_users(self, rows):
        return np.tile(self.row, (len(rows), 1))


def test_a_model_may_also_be_an_estimator_that_holds_another():
    assert Constant(TruncatedSVD(2)).fit(B).update(B).svd.n_components == 2


def test_a_shallow_copy_scores_by_its_own_attributes():
    model = Constant().fit(B)
    duplicate = copy.copy(model)
    duplicate.row = 2 * model.row
    assert (model.scores(0).max(), duplicate.scores(0).max()) == (1, 2)
