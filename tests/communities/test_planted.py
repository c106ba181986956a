import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.settings import settings


@given(st.integers(1, 15), st.integers(1, 15), st.floats(0, 1), st.integers(1, 15), st.floats(0, 1))
def test_any_shape_gets_exactly_its_links(users, items, density, count, mixing):
    links = round(users * items * density)
    B, truth = br.datasets.planted(users, items, links, communities=min(count, users, items), mixing=mixing)
    assert B.matrix.shape == (users, items)
    assert np.count_nonzero(B.matrix.toarray()) == B.matrix.nnz == links
    assert B.matrix.has_canonical_format
    assert truth.nodes == B.nodes
    assert (truth.sizes[truth.labels[truth.degrees == 0]] == 1).all()


@pytest.mark.parametrize("mixing", [0, 0.2, 0.6])
def test_mixing_and_heavy_tails(mixing):
    B, truth = br.datasets.planted(5000, 3000, 100_000, communities=5, mixing=mixing)
    users, items = B.matrix.nonzero()
    assert np.mean(truth.labels[users] != truth.labels[5000 + items]) == pytest.approx(mixing, abs=0.005)
    assert np.count_nonzero(truth.sizes > 1) == 5
    for degrees in np.split(truth.degrees, [5000]):
        assert degrees.max() > 20 * np.median(degrees)


def test_the_seed_alone_decides(monkeypatch):
    first, other = (br.datasets.planted(3000, 1000, 80_000, seed=seed)[0].matrix for seed in (1, 2))
    monkeypatch.setattr(settings, "threads", 1)
    assert (br.datasets.planted(3000, 1000, 80_000, seed=1)[0].matrix != first).nnz == 0
    assert (other != first).nnz > 0


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((20, 20, 401), "room for 400"),
        ((20, 5, 10), "communities=5"),
        ((10**7, 10**7, 10**12), "over the limit"),
    ],
)
def test_an_impossible_graph_is_refused(shape, words):
    with pytest.raises(ValueError, match=words):
        br.datasets.planted(*shape)
