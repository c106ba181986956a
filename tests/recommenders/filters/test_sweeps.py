"""Sweeps against the projection that they stand for, averaged over every order of equal times."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bipartite_rec.engine.csr import CSR, indptr_of
from bipartite_rec.engine.lane_values import flat
from bipartite_rec.recommenders.filters.ordered_walks import (
    TO_EARLIER,
    TO_LATER,
    Histories,
    Shares,
    batch_factors,
    sweep,
)

ITEMS = 6
users = st.lists(
    st.dictionaries(st.integers(0, ITEMS - 1), st.integers(0, 3), max_size=5), min_size=1, max_size=4
)


def histories_of(users):
    links = [link for times in users for link in sorted(times.items(), key=lambda link: link[1])]
    items, times = np.array(links, np.uint32).reshape(-1, 2).T.copy()
    return Histories.of(CSR(indptr_of(np.array([len(times) for times in users])), items, times.astype(float)))


def orders(times):
    return [
        order for order in permutations(times) if [times[item] for item in order] == sorted(times.values())
    ]


@pytest.mark.parametrize("lanes", [1, 64])
@given(users=users, decay=st.sampled_from([0.4, 1.0]), direction=st.sampled_from([TO_LATER, TO_EARLIER]))
def test_a_sweep_is_the_mean_projection(lanes, users, decay, direction):
    rng, M = np.random.default_rng(0), np.zeros((ITEMS, ITEMS))
    shares, block = rng.random(len(users), np.float32), rng.random((ITEMS, lanes), np.float32)
    for share, times in zip(shares, users, strict=True):
        for order in (possible := orders(times)):
            for first, last in zip(*np.triu_indices(len(order), 1), strict=True):
                M[order[last], order[first]] += share * decay ** (last - first - 1) / len(possible)
    out = np.zeros_like(block)
    sweep(
        histories_of(users),
        Shares(shares, np.ones(ITEMS, np.float32)),
        batch_factors(decay, 5).astype(np.float32),
        direction,
        flat(block),
        flat(out),
    )
    np.testing.assert_allclose(out, (M if direction == TO_LATER else M.T) @ block, atol=1e-6)


@given(users=users)
def test_recency_is_the_mean_over_the_orders(users):
    expected = [
        np.mean([0.5 ** order[::-1].index(item) for order in orders(times)])
        for times in users
        for item in sorted(times, key=times.get)
    ]
    np.testing.assert_allclose(histories_of(users).recency(0.5), expected)
