"""Positions in the plane for the nodes of a weighted graph, from its links alone."""

import numpy as np
from scipy import sparse

from bipartite_rec.maps.forces import Forces
from bipartite_rec.progress import progress_bar

MOST_FOR_STRESS = 130
_STEPS = 500
_EXAGGERATION = (75, 175), (6, 1)  # steps, and the factor on the pull at each
_REGROUP_EVERY = 10
_LONGEST_MOVE = 5


def embed(neighbors: sparse.csr_array, seed: int) -> np.ndarray:
    """Return an (x, y) for each row, near those of the columns that weigh most in it. A row may be empty."""
    rng, count = np.random.default_rng(seed), neighbors.shape[0]
    if count <= MOST_FOR_STRESS:
        return by_stress(neighbors.maximum(neighbors.T).tocsr(), rng)
    return _upright(_by_tsne(neighbors, rng))


def by_stress(links: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Match distances on the page to path lengths (Gansner, Koren and North 2004): best for few nodes."""
    from scipy.sparse.csgraph import shortest_path

    if (count := links.shape[0]) < 3:
        return np.column_stack([np.arange(count, dtype=float), np.zeros(count)])
    lengths = links.toarray().astype(float)
    if (linked := lengths > 0).any():
        lengths[linked] = np.clip(np.sqrt(np.median(lengths[linked]) / lengths[linked]), 0.6, 1.6)
    distances = shortest_path(lengths, directed=False)
    reached = np.isfinite(distances)
    distances[~reached] = max(0.8 * distances[reached].max(), 2.0)
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)

    squares = distances**2 - (distances**2).mean(axis=0)
    values, vectors = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    xy = _upright(vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))) + rng.normal(0, 0.1, (count, 2))
    wanted = weights * distances
    for _ in range(150):
        pulls = wanted / (np.hypot(xy[:, :1] - xy[:, 0], xy[:, 1:] - xy[:, 1]) + 1e-9)
        xy = solver @ (pulls.sum(axis=1, keepdims=True) * xy - pulls @ xy)
    return _upright(xy)


def _by_tsne(neighbors: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """t-SNE (van der Maaten and Hinton 2008) with the graph's own weights as its affinities."""
    count, shares = neighbors.shape[0], row_shares(neighbors)
    affinities = ((shares + shares.T) / (2 * max(shares.sum(), 1))).tocsr()
    forces = Forces(affinities)
    xy = _slow_modes(row_shares(affinities), rng).T.astype(np.float32, order="C")
    velocity, gains = np.zeros_like(xy), np.ones_like(xy)
    gravity = 0.2 / max(count, 500)  # keeps separate components from drifting off
    with progress_bar("Laying out", _STEPS) as bar:
        for step in range(_STEPS):
            if step % _REGROUP_EVERY == 0:
                forces.regroup(xy)
            exaggeration = float(np.interp(step, *_EXAGGERATION))
            force = forces.at(xy, exaggeration)
            gains = np.where(force * velocity > 0, gains + 0.2, np.maximum(0.8 * gains, 0.01))
            move = np.clip(count / exaggeration * gains * force, -_LONGEST_MOVE, _LONGEST_MOVE)
            velocity = 0.8 * velocity + move - gravity * xy
            xy += velocity
            bar.update()
    return xy.T.astype(float)


def row_shares(weights: sparse.csr_array) -> sparse.csr_array:
    """Each entry as a share of its row."""
    sums = weights.sum(axis=1, dtype=float)
    return (sparse.diags_array(1 / np.where(sums > 0, sums, 1)) @ weights).tocsr()


def _slow_modes(walk: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """A start that has the graph's broad shape. Unlike eigenvectors, it suits a disconnected graph too."""
    xy = rng.normal(size=(walk.shape[0], 2))
    for _ in range(12):
        for _ in range(10):
            xy = xy + walk @ xy
        xy = np.linalg.qr(xy - xy.mean(axis=0))[0]
    return (xy / xy.std() + rng.normal(0, 0.02, xy.shape)) * 0.01


def _upright(xy: np.ndarray) -> np.ndarray:
    """Center the points and turn them to their principal axes."""
    xy = xy - xy.mean(axis=0)
    turned = xy @ np.linalg.eigh(xy.T @ xy)[1][:, ::-1]
    # An eigenvector's sign depends on the linear algebra library.
    return turned * np.where((turned**3).sum(axis=0) < 0, -1, 1)


def beside_neighbors(xy: np.ndarray, weights: sparse.csr_array, seed: int) -> np.ndarray:
    """Put each node that is at NaN beside its closest placed neighbor, or on the rim if it has none."""
    xy, rng = xy.copy(), np.random.default_rng(seed)
    low, high = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    span = float((high - low).max()) or 1.0
    while True:
        waiting, placed = np.flatnonzero(np.isnan(xy[:, 0])), np.flatnonzero(~np.isnan(xy[:, 0]))
        ties = weights[waiting][:, placed]
        if not (reached := np.diff(ties.indptr) > 0).any():
            break
        turns = rng.uniform(0, 2 * np.pi, reached.sum())
        steps = (
            span * rng.uniform(0.005, 0.02, (len(turns), 1)) * np.column_stack([np.cos(turns), np.sin(turns)])
        )
        xy[waiting[reached]] = xy[placed[ties[reached].argmax(axis=1)]] + steps
    turns = np.linspace(0, 2 * np.pi, len(waiting), endpoint=False)
    rim = np.maximum(high - low, 0.1 * span) / 2 * np.column_stack([np.cos(turns), np.sin(turns)])
    xy[waiting] = (low + high) / 2 + rim
    return xy
