"""The choice of a route, and the selection kernels at sizes where their shortcuts set in."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import bipartite_rec as br
from bipartite_rec.engine.csr import links_of, rows_of, single_entries
from bipartite_rec.engine.formulas import SUM, Scaling
from bipartite_rec.engine.lane_ranking import NO_KEY, key_of, score_of
from bipartite_rec.engine.products import Keep, Product, multiply
from bipartite_rec.recommenders.walks import route_costs


@pytest.mark.parametrize(
    ("shape", "linear", "expected"),
    [
        ((10, 10, 30), True, route_costs.SPARSE),
        ((1000, 1500, 80_000), True, route_costs.LANES_DENSE_PUSH),
        ((10_000, 15_000, 200_000), False, route_costs.LANES_SPARSE_PUSH),
        ((30_000, 500, 600_000), True, route_costs.ITEM_BLOCKS),
        ((300_000, 200_000, 900_000), True, route_costs.ITEM_MATRIX),
        ((300_000, 200_000, 900_000), False, route_costs.SPARSE),
    ],
)
def test_the_shape_decides_the_route(shape, linear, expected):
    links = links_of(br.datasets.planted(*shape, communities=2)[0].matrix)
    assert route_costs.Costs(links, links.by_user, linear, 0).cheapest() == expected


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
        single_entries(np.zeros(1)),
        rows_of(sparse.csr_array([row]), True),
        Scaling(SUM, np.ones(1), np.ones(3000)),
    )
    expected = np.argsort(-row, kind="stable")[: min(best, np.count_nonzero(row))]
    np.testing.assert_array_equal(multiply(product, keep=Keep(best)).columns, expected)


@given(
    st.lists(
        st.tuples(st.floats(width=32, allow_nan=False, allow_infinity=False), st.integers(0, 2**31)),
        min_size=2,
        max_size=2,
    )
)
def test_keys_sort_by_score_then_by_rank(pairs):
    (a, rank_a), (b, rank_b) = pairs
    key_a, key_b = key_of(np.float32(a), rank_a), key_of(np.float32(b), rank_b)
    assert (key_a > key_b) == ((a, -rank_a) > (b, -rank_b))
    assert score_of(key_a) == a > score_of(NO_KEY) == -np.inf
