import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree

from bipartite_rec.maps.embedding import embed
from bipartite_rec.maps.forces import Forces


@pytest.mark.parametrize(("count", "spread"), [(3, 1), (65, 0.01), (700, 3), (700, 40)])
@pytest.mark.parametrize("sorted_into_cells", [True, False])
def test_forces_are_near_the_exact_gradient(count, spread, sorted_into_cells):
    rng = np.random.default_rng(0)
    xy = rng.normal(0, spread, (2, count)).astype(np.float32)
    P = np.triu(rng.random((count, count)) * (rng.random((count, count)) < 5 / count), 1)
    P = (P + P.T) / (2 * P.sum())
    offsets = (xy[:, :, None] - xy[:, None]).astype(float)
    near = 1 / (1 + (offsets**2).sum(axis=0))
    pushes = (offsets * near**2).sum(axis=2) / (near.sum() - count)
    pulls = -(offsets * P * near).sum(axis=2)
    forces = Forces(sparse.csr_array(P))
    if sorted_into_cells:
        forces.regroup(xy)
    assert np.linalg.norm(forces.at(xy, 0) - pushes) < 0.05 * np.linalg.norm(pushes)
    np.testing.assert_allclose(forces.at(xy, 1) - forces.at(xy, 0), pulls, atol=1e-4 * np.abs(pulls).max())


@pytest.mark.parametrize("count", [100, 1500])
def test_the_neighbors_of_points_in_a_plane_are_found_again(count):
    points = np.random.default_rng(0).random((count, 2))
    nearest = KDTree(points).query(points, 7)[1][:, 1:]
    links = sparse.csr_array(
        (np.ones(nearest.size), nearest.ravel(), 6 * np.arange(count + 1)), (count, count)
    )
    xy = embed(links, seed=0)
    on_page = KDTree(xy).query(xy, 21)[1]
    assert (on_page[:, None] == nearest[:, :, None]).any(axis=2).mean() > 0.93
    assert np.array_equal(xy, embed(links, seed=0)) and not np.array_equal(xy, embed(links, seed=1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 2, 50, 300])
def test_nodes_without_links_lie_apart(count):
    xy = embed(sparse.csr_array((count, count)), seed=0)
    assert np.isfinite(xy).all() and len(np.unique(xy, axis=0)) == count
