import matplotlib.pyplot as plt
import numpy as np
import pytest

import bipartite_rec as br
from bipartite_rec.plot.score_flow import trace_score
from tests.figures import assert_clean, awkward, movies, smallest_type, texts, wording
from tests.strategies import random_links


@pytest.mark.parametrize(
    ("model", "power"), [(br.NBI(), 1), (br.RP3Beta(0.7), 0.7), (br.NBI(weight="rating"), 1)]
)
def test_flows_equal_the_terms_of_the_formula(model, power):
    A = random_links(15, 12, 1.5, weighted=model.weight is not None)
    user = A.sum(axis=1).argmax()
    item = A.sum(axis=0).argmax()
    paths = trace_score(model.fit(br.Biadjacency.from_scipy(A)), user, item, max_sources=12)
    k_user = np.maximum(A.sum(axis=1), 1)
    k_item = np.maximum(A.sum(axis=0), 1)
    terms = A[user][:, None] * A.T * A[:, item] / np.outer(k_item, k_user) ** power
    np.testing.assert_allclose(paths.flows, terms[np.ix_(paths.items, paths.users)] / terms.sum(), rtol=1e-5)
    assert paths.flows.sum() == pytest.approx(1)


@pytest.mark.parametrize("model", [br.NBI(), br.CF(), br.RACD(), br.PageRank()])
@pytest.mark.parametrize("inches", [None, (3.4, 2.8)])
def test_the_largest_source_is_named_with_its_share(model, inches):
    ax = None if inches is None else plt.subplots(figsize=inches)[1]
    ax = br.plot.explanation(model.fit(movies()), 5, "Pulp Fiction", ax=ax)
    assert_clean(ax)
    assert smallest_type(ax) >= 6
    table = model.explain(5, "Pulp Fiction")
    assert f"{table['contribution'][0] / table['contribution'].sum():.1%}" in texts(ax)
    assert "Why Pulp Fiction for user 5?" in texts(ax) and "Drawn:" in wording(ax)


@pytest.mark.parametrize(("model", "noun"), [(br.NBI(), "events"), (br.CF(), "women")])
def test_sources_that_take_from_the_score_are_called_by_their_own_noun(model, noun, monkeypatch):
    model.fit(br.datasets.southern_women())
    table = model.explain("Evelyn Jefferson", "E7")
    table.loc[table.index[-2:], "contribution"] *= -1
    monkeypatch.setattr(type(model), "explain", lambda self, user, item: table)
    ax = br.plot.explanation(model, "Evelyn Jefferson", "E7", sides=("women", "events"))
    assert f"Not counted: 2 {noun} with a negative share." in ax.get_label()


def test_titles_show_as_typed():
    ax = br.plot.explanation(br.NBI().fit(awkward()), 0, 0)
    assert_clean(ax)
    assert {"$5 or $10", "<script>alert(1)</script>"} <= set(texts(ax))


@pytest.mark.parametrize("model", [br.NBI(), br.CF(), br.GRM()])
def test_a_score_without_a_path_says_so(model):
    ax = br.plot.explanation(model.fit(br.Biadjacency.from_scipy(np.eye(2))), 0, 1)
    assert_clean(ax)
    assert "no flow to draw" in wording(ax)


def test_refusals():
    with pytest.raises(ValueError, match="not fitted"):
        br.plot.explanation(br.NBI(), 0, 1)
    with pytest.raises(TypeError, match="fitted model"):
        br.plot.explanation(awkward(), 0, 1)
    assert not plt.get_fignums()
