"""Intervals and segments."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import bipartite_rec as br
from bipartite_rec.graph.biadjacency import select_links
from tests.strategies import link_matrices


@pytest.fixture(scope="module")
def parts():
    return br.split(br.datasets.planted(120, 80, 2000)[0], 0.2)


@pytest.fixture(scope="module")
def result(parts):
    return br.evaluate([br.GRM(), br.NBI(), br.HeatS()], *parts, at=[5, 20])


def test_the_interval_is_students_paired_one_at_any_length(result):
    recall = (result.ranks["position"] <= 7).groupby([result.ranks["model"], result.ranks["user"]]).mean()
    compared = result.compare("NBI", metric="recall@7")
    assert list(compared.index) == ["GRM", "HeatS"]
    for name, (_, *interval) in compared.iterrows():
        assert interval == pytest.approx(stats.ttest_rel(recall[name], recall["NBI"]).confidence_interval())


@pytest.mark.parametrize("metric", ["ranking_score", "hitting_rate@5", "precision@5", "map@20", "ndcg@20"])
def test_the_difference_is_that_of_the_table(result, metric):
    expected = (result.table[metric] - result.table.loc["GRM", metric]).drop("GRM")
    assert result.compare("GRM", metric)["difference"].to_dict() == pytest.approx(expected.to_dict())


def test_for_equal_models_the_interval_holds_zero_95_times_in_100(parts):
    signal = br.NBI().fit(parts[0]).score_users(np.arange(120))

    class Noisy:
        def __init__(self, seed):
            self.seed = seed

        def fit(self, B):
            rng = np.random.default_rng(self.seed)
            # Each user is served well or badly as a whole, which an interval over links would overlook.
            self.scores = signal + rng.normal(size=signal.shape) * rng.lognormal(-2, 2, (120, 1))

        def score_users(self, rows):
            return self.scores[rows]

    results = [br.evaluate([Noisy(2 * n), Noisy(2 * n + 1)], *parts, at=20) for n in range(200)]
    for metric in ("ndcg@20", "ranking_score", "hitting_rate@20"):
        intervals = pd.concat(result.compare("Noisy", metric) for result in results)
        assert 0.91 <= ((intervals["low"] <= 0) & (intervals["high"] >= 0)).mean() <= 0.99


@given(A=link_matrices(), segment=st.sampled_from(["user_degree", "item_degree"]), groups=st.integers(1, 5))
def test_a_segment_is_an_evaluation_on_its_links_alone(A, segment, groups):
    assume(A.sum() > 1)
    train, probe = br.split(br.Biadjacency.from_scipy(A), 0.3)
    table = br.evaluate(br.NBI(), train, probe, at=3).by(segment, groups).loc["NBI"]
    side = segment == "item_degree"
    degrees = train.matrix.sum(axis=1 - side)[probe.matrix.nonzero()[side]]
    assert table["links"].sum() == probe.matrix.nnz
    assert len(table.drop("0", errors="ignore")) <= groups
    for label, row in table.iterrows():
        words = label.split()
        alone = select_links(probe, (degrees >= int(words[0])) & (degrees <= int(words[-1])))
        expected = br.evaluate(br.NBI(), train, alone, at=3).table.iloc[0]
        assert row.iloc[2:].to_dict() == pytest.approx(expected[row.index[2:]].to_dict())
        assert row["users"] == len(set(alone.matrix.nonzero()[0]))


def test_segments_rise_and_are_about_even(result):
    users = result.by("user_degree")["users"].unstack()
    lows = [int(label.split()[0]) for label in users]
    assert lows == sorted(lows)
    assert users.shape == (3, 4)
    assert users.max(axis=None) < 2 * users.min(axis=None)


def test_nonsense_is_named(result):
    for call, cause in [
        (lambda: result.compare("CF"), "'GRM', 'NBI'"),
        (lambda: result.compare("NBI", "coverage@20"), "metric must"),
        (lambda: result.by("age"), "user_degree"),
        (lambda: result.by("user_degree", 0), "groups"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
