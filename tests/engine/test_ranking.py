"""Choosing the best, at sizes where the shortcuts set in."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from bipartite_rec.engine.csr import as_csr, one_hot_rows
from bipartite_rec.engine.formulas import SUM, Scaling
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.products import EntryFilter, Product, multiply
from bipartite_rec.engine.top_n import (
    FLOAT32_RANK_MASK,
    NO_KEY,
    key_of,
    rank_of,
    score_of,
    shortlist_length,
    sort_and_truncate,
)


@given(
    seed=st.integers(0, 999),
    best=st.integers(1, 200),
    levels=st.sampled_from([2, 10, 10**6]),
    density=st.sampled_from([0.2, 1]),
)
def test_the_best_of_a_long_row_are_those_of_a_full_sort(seed, best, levels, density):
    rng = np.random.default_rng(seed)
    row = rng.integers(levels, size=3000) * (rng.random(3000) < density)
    product = Product(
        one_hot_rows(np.zeros(1)),
        as_csr(sparse.csr_array([row]), True),
        Scaling(SUM, np.ones(1), np.ones(3000)),
    )
    expected = np.argsort(-row, kind="stable")[: min(best, np.count_nonzero(row))]
    np.testing.assert_array_equal(multiply(product, keep=EntryFilter(best)).indices, expected)


@given(
    st.lists(
        st.tuples(
            st.floats(width=32, allow_nan=False, allow_infinity=False), st.integers(0, FLOAT32_RANK_MASK)
        ),
        min_size=2,
        max_size=2,
    )
)
def test_keys_sort_by_score_then_by_rank(pairs):
    (a, rank_a), (b, rank_b) = pairs
    key_a = key_of(a, rank_a, FLOAT32_RANK_MASK)
    key_b = key_of(b, rank_b, FLOAT32_RANK_MASK)
    assert (key_a > key_b) == ((a, -rank_a) > (b, -rank_b))
    assert key_a > NO_KEY
    assert (score_of(key_a, FLOAT32_RANK_MASK), rank_of(key_a, FLOAT32_RANK_MASK)) == (a, rank_a)


@kernel
def compiled_sort_and_truncate(keys, count, n):
    return sort_and_truncate(keys, count, n)


@pytest.mark.parametrize("count", [0, 1, 31, 32, 33, 64, 65, 96, 129, 200, 1000])
def test_the_sorting_network_sorts(count):
    keys = np.random.default_rng(count).integers(-(2**62), 2**62, shortlist_length(count))
    expected = np.sort(keys[:count])[::-1]
    assert compiled_sort_and_truncate(keys, count, 40) == min(count, 40)
    np.testing.assert_array_equal(keys[:count], expected)
