import math

import numpy as np
import pytest

import bipartite_rec as br
from bipartite_rec.settings import settings


def test_the_result_follows_its_definition_on_any_number_of_threads(monkeypatch):
    G = br.datasets.southern_women()
    result = br.significance(G, samples=19, seed=3)
    assert result.observed == br.leiden(G, seed=3).modularity
    assert result.z == pytest.approx((result.observed - np.mean(result.null)) / np.std(result.null, ddof=1))
    assert (len(set(result.null)) > 10, result.p_value) == (True, 0.05)
    monkeypatch.setattr(settings, "threads", 1)
    assert br.significance(G.copy(), samples=19, seed=3).null.tolist() == result.null.tolist()


def test_a_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    G = br.datasets.southern_women()
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert (
            br.significance(G, samples=5, executor=client).null.tolist()
            == br.significance(G, samples=5).null.tolist()
        )
        assert set(br.randomize(G, executor=client).edges) == set(br.randomize(G).edges) != set(G.edges)


def test_what_the_shuffles_keep_is_never_significant():
    B = br.Biadjacency.from_scipy(np.random.default_rng(0).random((9, 9)).round(1) ** 3)
    result = br.significance(B.to_graph(), lambda B: sum(B.link_values["rating"]), samples=19)
    assert (result.p_value, result.z) == (1, 0)
    assert math.isnan(br.significance(B, samples=1).z)


def test_noise_passes_as_often_as_its_level():
    rng = np.random.default_rng(0)
    passed = 0
    for seed in range(200):
        A = rng.random(rng.integers(5, 40, 2)) < rng.uniform(0.1, 0.7)
        passed += (
            br.significance(br.Biadjacency.from_scipy(A), "nestedness", samples=19, seed=seed).p_value <= 0.05
        )
    assert 2 <= passed <= 20


def test_real_communities_pass_and_a_web_without_any_does_not(ml100k, shared_data):
    assert br.significance(ml100k, samples=19).z > 20
    web = br.Biadjacency.read(shared_data / "more-webs" / "vazarr.csv", format="incidence")
    assert br.significance(web).p_value > 0.05
    by_visits = br.significance(web, "nestedness", null="counts", weight="rating", samples=9)
    assert (by_visits.observed, by_visits.null_model) == (br.nestedness(web, weight="rating"), "counts")


@pytest.mark.parametrize("statistic", ["clustering", lambda B: math.nan, lambda B: B.matrix])
def test_a_statistic_that_is_no_number_is_refused(statistic):
    with pytest.raises(ValueError, match="statistic"):
        br.significance(br.datasets.southern_women(), statistic)


@pytest.mark.parametrize(("alternative", "p_value"), [("greater", 1), ("less", 0.05), ("two-sided", 0.1)])
def test_a_statistic_below_chance(alternative, p_value):
    blocks = br.Biadjacency.from_scipy(np.kron(np.eye(3), np.ones((6, 6))))
    result = br.significance(
        blocks, lambda B: -br.describe(B)["butterflies"], alternative=alternative, samples=19
    )
    assert result.z < -9
    assert result.p_value == p_value
    assert "lower than chance" in repr(result)


def test_a_function_that_cannot_see_the_weights_is_told_how_to():
    B = br.Biadjacency.from_scipy([[1, 5, 0], [0, 2, 3]])
    with pytest.raises(ValueError, match=r"use \.weighted\('rating'\)"):
        br.significance(B, lambda X: X.matrix.sum(), weight="rating")
    assert br.significance(B, lambda X: X.weighted("rating").sum(), weight="rating", samples=3).observed == 11
    assert br.significance(
        B, lambda X: min(X.link_values["rating"].min(), 1), weight="rating", samples=3
    ).observed
