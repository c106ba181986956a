"""The test of weighted communities: its ranks against their definition, its power and its false alarms."""

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse, stats

import bipartite_rec as br
from bipartite_rec.chance.ranked_weights import RankedWeights
from tests.strategies import link_matrices


def web(seed, preference, noise, visits):
    """Draw the visits of 45 pollinators to 18 plants of very unequal abundance, in three modules."""
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.lognormal(0, 1.5, 18), rng.lognormal(0, 1.5, 45))
    plants, pollinators = np.indices(rates.shape)
    rates[plants % 3 == pollinators % 3] *= preference
    rates *= rng.lognormal(0, noise, rates.shape)
    counts = rng.multinomial(visits, rates.ravel() / rates.sum()).reshape(rates.shape)
    return br.core(br.Biadjacency.from_scipy(counts))


def passes(B):
    return br.leiden(B, weight="rating").evidence.verdict.passed


@pytest.mark.parametrize("seed", range(5))
def test_the_ranks_are_those_of_the_residuals_of_a_regression(seed):
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(0, 2, (9, 12)) * (rng.random((9, 12)) < 0.7)
    rows, columns = weights.nonzero()
    design = np.hstack([np.eye(9)[rows], np.eye(12)[columns]])
    logs = np.log(weights[rows, columns])
    residuals = logs - design @ np.linalg.lstsq(design, logs, rcond=None)[0]
    ranks = RankedWeights(sparse.csr_array(weights)).of_data().data
    assert ranks == pytest.approx(stats.rankdata(residuals.round(5)) / len(logs))


@given(A=link_matrices(weighted=True))
def test_a_shuffle_keeps_the_degrees_and_the_sum_of_the_ranks(A):
    ranked = RankedWeights(sparse.csr_array(A))
    shuffle = ranked.of_shuffle(np.random.default_rng(0)).toarray()
    for axis in (0, 1):
        assert np.count_nonzero(shuffle, axis).tolist() == np.count_nonzero(A, axis).tolist()
    assert shuffle.sum() == pytest.approx(ranked.of_data().sum())


@pytest.mark.parametrize("visits", [3000, 300_000])
def test_planted_modules_pass_and_mere_noise_does_not(visits):
    assert sum(passes(web(seed, 10, 1, visits)) for seed in range(10)) >= 8
    assert sum(passes(web(seed, 1, noise, visits)) for seed in range(5) for noise in (0, 1, 2)) <= 1


def test_every_result_says_that_it_is_of_the_ranks():
    B = web(0, 10, 0, 3000)
    groups = br.leiden(B, weight="rating")
    assert f"{groups.modularity:.4f} by rating. They beat chance" in groups.headline()
    assert "the ranked weights give" in groups.headline()
    summary = groups.summary()
    beats_chance = summary[summary["evidence"] == "beats chance"]
    assert len(beats_chance) and (beats_chance["ranked"] > beats_chance["chance"]).all()
    result = br.significance(B, weight="rating", samples=19)
    assert (result.statistic, result.p_value) == ("modularity of the ranked weights", 0.05)
    assert br.significance(B, weight="rating", null="counts", samples=3).observed == groups.modularity
