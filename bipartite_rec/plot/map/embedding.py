"""Positions in the plane for the nodes of a weighted graph, so that linked nodes lie close."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from bipartite_rec.plot.map.repulsion import repel
from bipartite_rec.progress import Progress

MOST_FOR_STRESS = 130
_STEPS, _EARLY_STEPS = 400, 100


def embed(links: sparse.csr_array, groups: np.ndarray, districts: np.ndarray, seed: int) -> np.ndarray:
    """Lay out a symmetric matrix, with `groups` apart, and their `districts` less so."""
    rng = np.random.default_rng(seed)
    if len(groups) < 3:
        return np.column_stack([np.arange(len(groups), dtype=float), np.zeros(len(groups))])
    if len(groups) <= MOST_FOR_STRESS:
        return level(by_stress(links, groups, rng))
    edges = links.tocoo()
    for labels, factor in ((groups, 0.3), (districts, 0.4)):
        edges.data = edges.data * np.where(labels[edges.row] == labels[edges.col], 1, factor)
    return _squared(level(_by_neighbors(edges, rng)))


def level(xy: np.ndarray) -> np.ndarray:
    """Center the points and turn them to their principal axes."""
    xy = xy - xy.mean(axis=0)
    turned = xy @ np.linalg.eigh(xy.T @ xy)[1][:, ::-1]
    # An eigenvector's sign depends on the linear algebra library.
    return turned * np.where((turned**3).sum(axis=0) < 0, -1, 1)


def _squared(xy: np.ndarray) -> np.ndarray:
    """Turn the points to fill a wide rectangle best, and draw in those that stray."""
    turns = np.exp(1j * np.linspace(0, np.pi / 2, 18, endpoint=False))[:, None] * (xy @ [1, 1j])
    spans = [np.diff(np.quantile(part, [0.01, 0.99], axis=1), axis=0)[0] for part in (turns.real, turns.imag)]
    best = (spans[0] * spans[1]).argmin()
    xy = np.column_stack([turns[best].real, turns[best].imag])[
        :, :: 1 if spans[0][best] >= spans[1][best] else -1
    ]
    evenly = (xy.argsort(axis=0).argsort(axis=0) / len(xy) - 0.5) * np.sqrt(12) * xy.std(axis=0)
    return (xy + evenly) / 2


def by_stress(links: sparse.csr_array, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Match distances on the page to path lengths (Gansner, Koren and North 2004): best for few nodes."""
    apart = groups[:, None] != groups
    lengths = sparse.csr_array((links.toarray() > 0) * np.where(apart, 1.5, 1.0))
    distances = shortest_path(lengths, directed=False)
    reached = np.isfinite(distances)
    distances[~reached] = max(0.8 * distances[reached].max(), 2.0)
    distances += 0.6 * apart
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / len(groups))

    squares = distances**2 - (distances**2).mean(axis=0)
    values, vectors = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    xy = level(vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))) + rng.normal(0, 0.1, (len(groups), 2))
    wanted = weights * distances
    for _ in range(150):
        pulls = wanted / (np.hypot(xy[:, :1] - xy[:, 0], xy[:, 1:] - xy[:, 1]) + 1e-9)
        xy = solver @ (pulls.sum(axis=1, keepdims=True) * xy - pulls @ xy)
    return xy


def _by_neighbors(edges: sparse.coo_array, rng: np.random.Generator) -> np.ndarray:
    """t-SNE (van der Maaten and Hinton 2008) with the graph's own weights as its affinities."""
    count = edges.shape[0]
    weights = edges.data / np.bincount(edges.row, edges.data, count)[edges.row]
    walk = sparse.csr_array((weights, (edges.row, edges.col)), shape=edges.shape)
    affinities = ((walk + walk.T) / (2 * count)).tocoo()
    row, col = affinities.row.astype(np.intp), affinities.col.astype(np.intp)

    xy = _slow_modes(walk, rng).T.astype(np.float32, order="C")
    velocity = np.zeros_like(xy)
    with Progress("Laying out", _STEPS) as bar:
        for step in range(_STEPS):
            pushes = np.zeros((3, count), np.float32)
            repel(xy[0], xy[1], pushes[0], pushes[1], pushes[2])
            offsets = xy.take(col, axis=1) - xy.take(row, axis=1)
            pulls = offsets * (affinities.data / (1 + offsets[0] ** 2 + offsets[1] ** 2))
            force = np.array([np.bincount(row, pull, count) for pull in pulls], float)
            force *= 6 if step < _EARLY_STEPS else 1.3
            force += pushes[:2] / (pushes[2].sum() - count)
            # A little gravity keeps separate components from drifting off.
            velocity[:] = 0.8 * velocity + count / 3 * force - 4e-4 * xy
            xy += velocity
            bar.advance()
    return xy.T.astype(float)


def _slow_modes(walk: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """A start that has the graph's broad shape. Unlike eigenvectors, it suits a disconnected graph too."""
    xy = rng.normal(size=(walk.shape[0], 2))
    for _ in range(120):
        xy = xy + walk @ xy
        xy = np.linalg.qr(xy - xy.mean(axis=0))[0]
    return (xy / xy.std() + rng.normal(0, 0.02, xy.shape)) * 0.01
