from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import bipartite_rec as br
from bipartite_rec.chance import curveball

tables = arrays(
    int, st.tuples(st.integers(1, 6), st.integers(1, 6)), elements=st.sampled_from([0, 0, 1, 2, 30])
)


def drawn(B, count, **options):
    weight = "rating" if B.link_values else None
    return Counter(
        tuple(br.randomize(B, seed=s, **options).weighted(weight).toarray().flat) for s in range(count)
    )


def test_every_matrix_with_the_sums_is_equally_likely():
    A = np.array([[1, 1, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [1, 0, 0, 0]])
    every = np.array(list(product((0, 1), repeat=16))).reshape(-1, 4, 4)
    possible = every[(every.sum(1) == A.sum(0)).all(1) & (every.sum(2) == A.sum(1)).all(1)]
    counts = drawn(br.Biadjacency.from_scipy(A), 60 * len(possible))
    assert set(counts) == {tuple(matrix.flat) for matrix in possible}
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


def test_a_users_ratings_fall_on_any_of_their_items_alike():
    counts = drawn(br.Biadjacency.from_scipy([[1, 2, 3], [4, 4, 0]]), 600)
    assert len(counts) == 6
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("corner", [2, 7], ids=["paired units", "Patefield"])
def test_counts_are_hypergeometric(corner):
    A = np.zeros((3, 3), int)
    A[:2, :2] = [[corner, 1], [1, 3]]
    counts = Counter()
    for table, count in drawn(br.Biadjacency.from_scipy(A), 600, null="counts", weight="rating").items():
        counts[table[0]] += count
    law = stats.hypergeom(A.sum(), corner + 1, corner + 1)
    assert max(abs(counts[k] / 600 - law.pmf(k)) for k in range(corner + 2)) < 0.05


@given(tables, st.integers(0, 9))
def test_degrees_and_each_users_ratings_stay(A, seed):
    B = br.Biadjacency.from_scipy(A)
    weight = "rating" if B.link_values else None
    shuffled = br.randomize(B, seed=seed).weighted(weight).toarray()
    assert ((shuffled > 0).sum(axis=0) == (A > 0).sum(axis=0)).all()
    assert (np.sort(shuffled) == np.sort(A)).all()
    assert (B.weighted(weight).toarray() == A).all()
    if weight:
        dealt = br.randomize(B, null="counts", weight=weight, seed=seed).weighted(weight).toarray()
        assert all((dealt.sum(axis) == A.sum(axis)).all() for axis in (0, 1))


def test_a_graph_comes_back_as_one_with_its_nodes_and_whole_links():
    G = nx.davis_southern_women_graph()
    nx.set_edge_attributes(G, {edge: {"time": n, "note": f"n{n}"} for n, edge in enumerate(G.edges)})
    shuffled = br.randomize(G, seed=1)
    assert dict(shuffled.nodes(data=True)) == dict(G.nodes(data=True))
    assert all(link["note"] == f"n{link['time']}" for *_, link in shuffled.edges(data=True))
    assert nx.utils.graphs_equal(shuffled, br.randomize(G, seed=1))
    assert not nx.utils.edges_equal(shuffled.edges, br.randomize(G, seed=2).edges)


def test_one_shuffle_leaves_no_more_of_the_data_than_three(ml100k):
    once = br.randomize(ml100k)
    thrice = br.randomize(br.randomize(once, seed=1), seed=2)
    left = [ml100k.matrix.multiply(shuffle.matrix).nnz for shuffle in (once, thrice)]
    assert left[0] == pytest.approx(left[1], rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"null": "counts"}, "weight='rating'"),
        ({"null": "counts", "weight": "rating"}, "whole numbers"),
        ({"null": "rows"}, "'degrees', 'counts'"),
        ({"weight": "plays"}, "plays"),
    ],
)
def test_a_bad_call_names_the_way_out(options, message):
    with pytest.raises(ValueError, match=message):
        br.randomize(br.Biadjacency.from_scipy([[1.5, 1]]), **options)


def test_the_shortcut_for_hubs_keeps_every_matrix_equally_likely(monkeypatch):
    monkeypatch.setattr(curveball, "_MIN_HUB_LENGTH", 12)
    monkeypatch.setattr(curveball, "_MIN_HUB_RATIO", 0)
    # Two long rows lack two and three of 18 columns. Short rows trade with them by the shortcut.
    A = np.ones((4, 18), int)
    A[0, [0, 1]] = A[1, [1, 2, 3]] = 0
    A[2:] = 0
    A[2, [0, 1]] = A[3, [2]] = 1
    B = br.Biadjacency.from_scipy(A)
    with_shortcut = drawn(B, 1000)
    monkeypatch.setattr(curveball, "_MIN_HUB_LENGTH", 100)
    without = drawn(B, 1000)

    def first_rows(counts):
        """The counts of the first row's gaps, and of the last row's column."""
        matrices = np.reshape(list(counts.elements()), (-1, *A.shape))
        assert (matrices.sum(axis=1) == A.sum(axis=0)).all() and matrices.max() == 1
        return np.append((1 - matrices[:, 0]).sum(axis=0), matrices[:, 3].sum(axis=0))

    assert with_shortcut != without
    assert stats.chi2_contingency([first_rows(with_shortcut), first_rows(without)]).pvalue > 0.01
