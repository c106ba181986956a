from itertools import combinations

import numpy as np
import pytest
from hypothesis import given

import bipartite_rec as br
from bipartite_rec.plot.drawing.crossings import count_crossings, few_crossings
from tests.figures import assert_clean, movie_groups, movies, texts, wording
from tests.strategies import link_matrices


@given(link_matrices(7))
def test_crossings_are_counted_pair_by_pair(A):
    pairs = combinations(np.argwhere(A), 2)
    assert count_crossings(A) == sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in pairs)


def test_a_shuffled_path_is_untangled():
    rng = np.random.default_rng(0)
    A = (np.eye(10, 11) + np.eye(10, 11, 1))[rng.permutation(10)][:, rng.permutation(11)]
    assert count_crossings(A[np.ix_(*few_crossings(A, 0))]) == 0


def test_southern_women_are_drawn_whole_with_few_crossings():
    B = br.Biadjacency.from_graph(br.datasets.southern_women())
    A = B.matrix.toarray()
    assert count_crossings(A[np.ix_(*few_crossings(A, 0))]) < 0.5 * count_crossings(A)
    ax = br.plot.bipartite(B)
    assert sum(len(c.get_segments()) for c in ax.collections if hasattr(c, "get_segments")) == 89
    assert all(name in wording(ax) for name in B.users)


@pytest.mark.parametrize(("key", "name"), [("Fargo", "Fargo"), ("user:5", "user 5")])
def test_the_surroundings_of_a_node(key, name):
    ax = br.plot.bipartite(movies(), movie_groups(), around=key)
    assert_clean(ax)
    assert name in texts(ax) and "left out" in wording(ax)


def test_an_id_of_both_sides_is_refused():
    with pytest.raises(br.DataError, match="'user:5' or 'item:5'"):
        br.plot.bipartite(movies(), movie_groups(), around=5)
