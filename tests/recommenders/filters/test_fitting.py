"""The sample of negatives, the losses, the check against plain terms, and the limit on BLAS."""

import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import logsumexp
from threadpoolctl import threadpool_info, threadpool_limits

from bipartite_rec.engine.lists import lane_blocks
from bipartite_rec.engine.serial_blas import serial_blas
from bipartite_rec.recommenders.filters.blend import Coefficients, basis_functions
from bipartite_rec.recommenders.filters.fitting import (
    Examples,
    fall_back_to_best_term,
    rank_loss,
    rank_utility,
    softmax_loss,
)
from bipartite_rec.recommenders.filters.negatives import sample_negatives
from bipartite_rec.recommenders.filters.terms import SHORT_LAYOUT

SOURCES, NEGATIVES = 30, 40
FIRST, SECOND = SHORT_LAYOUT.paths


@pytest.fixture
def examples():
    """Two terms, of which only the second tells links from negatives."""
    rng = np.random.default_rng(0)
    sources = np.arange(SOURCES).repeat(2)
    values = rng.random((2, SOURCES * NEGATIVES + len(sources)), np.float32)
    values[1, -len(sources) :] += 0.5
    counts = rng.integers(0, 4, (SOURCES, NEGATIVES)).astype(np.float32)
    context_features = np.ones(
        (Coefficients.fixed(SHORT_LAYOUT, {}).matrix.shape[1], values.shape[1]), np.float32
    )
    return Examples(
        basis_functions(values, np.ones(2)), context_features, counts, sources, rng.random(len(sources))
    )


def in_lanes(scores, rng):
    """Sample the negatives of each row of `scores`, 64 rows at a time."""
    blocks = [scores[rows].T.copy() for rows in lane_blocks(len(scores))]
    negatives, counts = zip(*(sample_negatives(block, block.shape[1], rng) for block in blocks), strict=True)
    return np.vstack(negatives), np.vstack(counts)


def test_sampled_negatives_count_the_items_ahead_of_any_score():
    rng = np.random.default_rng(0)
    scores = rng.random((4000, 999), np.float32)
    scores[:, :100] = -np.inf
    negatives, counts = in_lanes(scores, rng)
    sampled = np.take_along_axis(scores, negatives, axis=1)
    assert np.isfinite(sampled[counts > 0]).all()
    np.testing.assert_array_equal((counts * (sampled > 0.98)).sum(axis=1), (scores > 0.98).sum(axis=1))
    for score in (0.9, 0.5, 0):
        assert (counts * (sampled > score)).sum() == pytest.approx((scores > score).sum(), rel=0.03)


def test_every_item_is_some_rows_negative():
    negatives, counts = in_lanes(
        np.tile(np.arange(1000, dtype=np.float32), (4000, 1)), np.random.default_rng(0)
    )
    assert len(np.unique(negatives[counts > 0])) == 1000


def test_the_losses_equal_their_definitions(examples):
    scores = 8 * examples.basis[1]
    _, _, counts, sources, weights = examples
    leads = scores[: counts.size].reshape(counts.shape)[sources] - scores[counts.size :, None]
    expected = weights @ np.logaddexp(0, logsumexp(leads, axis=1, b=counts[sources]))
    assert softmax_loss(scores, examples)[0] == pytest.approx(expected, rel=1e-5)
    near = leads.clip(-1, 1)
    ranks = np.sum(counts[sources] * (0.5 + 0.75 * near - 0.25 * near**3), axis=1)
    expected = weights @ (ranks / (ranks + 20) + ranks / counts.sum(axis=1).max())
    assert rank_loss(scores, examples)[0] == pytest.approx(expected, rel=1e-5)
    ranks = np.sum(counts[sources] * (leads > 0), axis=1)
    np.testing.assert_allclose(rank_utility(scores, examples), weights * 20 / (20 + ranks), rtol=1e-5)


@pytest.mark.parametrize("loss", [softmax_loss, rank_loss])
def test_the_slopes_are_those_of_the_loss(loss, examples):
    scores = 8 * examples.basis[1]
    slopes = loss(scores, examples)[1]
    step = 0.01 * np.random.default_rng(1).normal(size=len(scores)).astype(np.float32)
    above, below = (loss(scores + way * step, examples)[0] for way in (1, -1))
    assert (above - below) / 2 == pytest.approx(slopes @ step, rel=0.02)


def test_a_fit_that_loses_to_one_term_gives_way_to_it(examples):
    poor, good = (
        Coefficients.fixed(SHORT_LAYOUT, {FIRST: 1.0}),
        Coefficients.fixed(SHORT_LAYOUT, {FIRST: 0.001, SECOND: 5.0}),
    )
    assert fall_back_to_best_term(good, [examples], [examples]) is good
    np.testing.assert_array_equal(
        fall_back_to_best_term(poor, [examples], [examples]).matrix,
        Coefficients.fixed(SHORT_LAYOUT, {SECOND: 1.0}).matrix,
    )


@pytest.mark.parametrize("other_thread", [False, True])
def test_blas_gets_its_threads_back_when_the_last_holder_leaves(other_thread):
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    first, second = serial_blas(), serial_blas()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        run = (lambda *call: pool.submit(*call).result()) if other_thread else operator.call
        first.__enter__(), run(second.__enter__), first.__exit__(None, None, None)
        while_held = threads()
        run(second.__exit__, None, None, None)
        assert (while_held, threads()) == (1, 2)
