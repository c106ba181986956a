"""Small random inputs for property tests."""

import numpy as np
from hypothesis import strategies as st


def random_links(users, items, density, seed=0, *, weighted=False):
    """A dense users x items matrix with uneven degrees and one link at least."""
    rng = np.random.default_rng(seed)
    chance = density * np.outer(rng.exponential(size=users), rng.exponential(size=items))
    A = (rng.random((users, items)) < chance).astype(float)
    A[rng.integers(users), rng.integers(items)] = 1
    return A * rng.integers(1, 6, A.shape) if weighted else A


def link_matrices(most=12, *, weighted=False):
    """Matrices from nearly empty to nearly complete, so with isolated nodes, twins and ties."""
    sizes = st.integers(1, most)
    densities = st.sampled_from([0.1, 0.4, 1.0, 20.0])
    return st.builds(
        random_links, sizes, sizes, densities, st.integers(0, 10_000), weighted=st.just(weighted)
    )


def rated_matrices():
    """Weighted matrices whose entries are never 1, so that every graph made from them has ratings."""
    return link_matrices(weighted=True).map(lambda A: 2 * A)
