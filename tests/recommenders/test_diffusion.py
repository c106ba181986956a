"""The arguments that RP3Beta and Hybrid choose at fit, and weights that float32 cannot carry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from tests.strategies import random_links

CHOOSERS = [(br.RP3Beta, "beta", 0.0), (br.Hybrid, "lam", 1.0)]


@pytest.mark.parametrize(("model", "argument", "plain"), CHOOSERS)
def test_the_choice_is_shown_and_scores_as_if_given(model, argument, plain, ml100k):
    fitted = model().fit(ml100k)
    choice = getattr(fitted, argument)
    assert 0.2 <= choice <= 0.8 and repr(fitted) == f"{model.__name__}({argument}={choice})"
    given = model(**{argument: float(choice)}).fit(ml100k)
    pd.testing.assert_frame_equal(fitted.recommend_all(), given.recommend_all(), check_exact=True)
    assert getattr(fitted.fit(br.datasets.southern_women()), argument) == plain


@pytest.mark.parametrize(("model", "argument", "plain"), CHOOSERS)
def test_where_only_popularity_tells_the_choice_is_nbi(model, argument, plain):
    A = np.random.default_rng(0).random((600, 300)) < 0.6 / np.arange(1, 301) ** 0.7
    assert getattr(model().fit(br.Biadjacency.from_scipy(A)), argument) == plain


def test_on_movietweetings_by_time_they_keep_up_with_nbi(shared_data):
    B = br.Biadjacency.read(shared_data / "movietweetings-117k" / "ratings.csv")
    ndcg = br.evaluate([br.NBI(), br.RP3Beta(), br.Hybrid()], *br.split(B, by="time"), at=[20]).table[
        "ndcg@20"
    ]
    assert (ndcg >= 0.98 * ndcg["NBI"]).all()


def test_an_argument_assigned_later_counts():
    B, model = br.Biadjacency.from_scipy(random_links(60, 90, 0.3)), br.Hybrid()
    model.lam = 0
    pd.testing.assert_frame_equal(model.fit(B).recommend_all(), br.HeatS().fit(B).recommend_all())


@pytest.mark.parametrize("size", [1e-30, 1e-9, 1e-3, 1, 1e3, 1e9, 1e30])
@pytest.mark.parametrize("exponents", [(1, 0.6), (4, 4), (0, -4)])
def test_weights_of_any_size_give_the_same_ranking_or_an_error(size, exponents):
    B, model = br.Biadjacency.from_scipy(random_links(20, 30, 0.3)), br.RP3Beta(*exponents, weight="w")
    weights = np.random.default_rng(0).uniform(1, 2, B.matrix.nnz)
    expected = model.fit(replace(B, link_values={"w": weights})).recommend_all(3)
    try:
        found = model.fit(replace(B, link_values={"w": weights * size})).recommend_all(3)
    except br.DataError as error:
        assert "float32" in str(error) and (exponents != (1, 0.6) or not 1e-9 <= size <= 1e9)
    else:
        assert found["item"].tolist() == expected["item"].tolist()
        assert found["score"].between(1e-38, 1e38).equals(expected["score"] > 0)
