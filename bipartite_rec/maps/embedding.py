"""Positions in the plane for the nodes of a weighted graph, from its links alone.

A small graph is laid out by stress majorization, which matches the distances on the page to the lengths
of paths. A larger one is laid out by t-SNE, which keeps only neighbors close. t-SNE magnifies any
difference in rounding, so reordering the arithmetic here changes the maps.
"""

import numpy as np
from scipy import sparse

from bipartite_rec.maps.forces import Forces
from bipartite_rec.progress import progress_bar

# A graph of up to so many nodes is laid out by stress majorization.
MAX_NODES_FOR_STRESS = 130
_STRESS_STEPS = 150

_TSNE_STEPS = 500
# The attraction is exaggerated sixfold up to the first of these steps, and not at all from the second on.
_EXAGGERATION_STEPS = (75, 175)
_EXAGGERATION_FACTORS = (6, 1)
_MOMENTUM = 0.8
_MAX_MOVE = 5
_STEPS_BETWEEN_REGROUPING = 10


def embed(neighbors: sparse.csr_array, seed: int) -> np.ndarray:
    """Return an (x, y) for each row, near those of the columns that weigh most in it. A row may be empty."""
    rng = np.random.default_rng(seed)
    if neighbors.shape[0] <= MAX_NODES_FOR_STRESS:
        return stress_layout(neighbors.maximum(neighbors.T).tocsr(), rng)
    return _on_principal_axes(_by_tsne(neighbors, rng))


def stress_layout(links: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return positions whose distances match the lengths of paths, which is best for few nodes.

    The method is stress majorization (Gansner, Koren and North 2004).
    """
    n_nodes = links.shape[0]
    if n_nodes < 3:
        return np.column_stack([np.arange(n_nodes, dtype=float), np.zeros(n_nodes)])
    distances = _path_lengths(links)
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    laplacian = np.diag(weights.sum(axis=1)) - weights
    # A Laplacian is singular. Adding a constant makes it invertible, and keeps the positions centered.
    inverse_laplacian = np.linalg.inv(laplacian + 1 / n_nodes)
    weighted_distances = weights * distances

    xy = _classical_scaling(distances) + rng.normal(0, 0.1, (n_nodes, 2))
    for _ in range(_STRESS_STEPS):
        distances_on_page = np.hypot(xy[:, :1] - xy[:, 0], xy[:, 1:] - xy[:, 1])
        ratios = weighted_distances / (distances_on_page + 1e-9)
        xy = inverse_laplacian @ (ratios.sum(axis=1, keepdims=True) * xy - ratios @ xy)
    return _on_principal_axes(xy)


def _path_lengths(links: sparse.csr_array) -> np.ndarray:
    """Return the length of the shortest path between any two nodes, where a heavier link is shorter."""
    from scipy.sparse.csgraph import shortest_path

    lengths = links.toarray().astype(float)
    is_link = lengths > 0
    if is_link.any():
        weights = lengths[is_link]
        lengths[is_link] = np.clip(np.sqrt(np.median(weights) / weights), 0.6, 1.6)
    distances = shortest_path(lengths, directed=False)
    # Nodes that no path joins are put nearly as far apart as the ends of the longest path.
    has_path = np.isfinite(distances)
    distances[~has_path] = max(0.8 * distances[has_path].max(), 2.0)
    return distances


def _classical_scaling(distances: np.ndarray) -> np.ndarray:
    """Return the positions that classical multidimensional scaling gives for these distances."""
    squares = distances**2
    centered_by_column = squares - squares.mean(axis=0)
    gram = (centered_by_column.mean(axis=1, keepdims=True) - centered_by_column) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    return _on_principal_axes(eigenvectors[:, -2:] * np.sqrt(np.abs(eigenvalues[-2:])))


def _by_tsne(neighbors: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of t-SNE (van der Maaten and Hinton 2008), with the weights as affinities."""
    n_nodes = neighbors.shape[0]
    shares = row_shares(neighbors)
    affinities = ((shares + shares.T) / (2 * max(shares.sum(), 1))).tocsr()
    forces = Forces(affinities)
    # `Forces` takes a row for x and a row for y.
    xy = _smooth_start(row_shares(affinities), rng).T.astype(np.float32, order="C")
    velocity = np.zeros_like(xy)
    gains = np.ones_like(xy)
    # A weak pull to the center keeps separate components from drifting off.
    gravity = 0.2 / max(n_nodes, 500)
    with progress_bar("Laying out", _TSNE_STEPS) as bar:
        for step in range(_TSNE_STEPS):
            if step % _STEPS_BETWEEN_REGROUPING == 0:
                forces.regroup(xy)
            exaggeration = float(np.interp(step, _EXAGGERATION_STEPS, _EXAGGERATION_FACTORS))
            force = forces.at(xy, exaggeration)
            # A coordinate's gain grows while the force on it keeps its direction, and shrinks otherwise.
            gains = np.where(force * velocity > 0, gains + 0.2, np.maximum(0.8 * gains, 0.01))
            learning_rate = n_nodes / exaggeration
            move = np.clip(learning_rate * gains * force, -_MAX_MOVE, _MAX_MOVE)
            velocity = _MOMENTUM * velocity + move - gravity * xy
            xy += velocity
            bar.update()
    return xy.T.astype(float)


def row_shares(weights: sparse.csr_array) -> sparse.csr_array:
    """Return each entry as a share of its row's sum."""
    sums = weights.sum(axis=1, dtype=float)
    divisors = np.where(sums > 0, sums, 1)
    return (sparse.diags_array(1 / divisors) @ weights).tocsr()


def _smooth_start(transitions: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return a small first layout that has the graph's broad shape: random positions, smoothed by a walk.

    Unlike the walk's eigenvectors, which it approaches, this suits a disconnected graph too.
    """
    xy = rng.normal(size=(transitions.shape[0], 2))
    for _ in range(12):
        for _ in range(10):
            xy = xy + transitions @ xy
        # Making x and y orthonormal keeps them from converging to the same vector.
        xy, _ = np.linalg.qr(xy - xy.mean(axis=0))
    jitter = rng.normal(0, 0.02, xy.shape)
    return (xy / xy.std() + jitter) * 0.01


def _on_principal_axes(xy: np.ndarray) -> np.ndarray:
    """Center the points, and turn them so that they spread most along x."""
    xy = xy - xy.mean(axis=0)
    _, axes = np.linalg.eigh(xy.T @ xy)
    turned = xy @ axes[:, ::-1]
    # An eigenvector's sign depends on the linear algebra library, so we let the skew of the points decide.
    skews = (turned**3).sum(axis=0)
    return turned * np.where(skews < 0, -1, 1)


def beside_neighbors(xy: np.ndarray, weights: sparse.csr_array, seed: int) -> np.ndarray:
    """Return `xy` with each node that is at NaN put beside its closest placed neighbor.

    A node that no path joins to a placed one goes on an ellipse, at the rim of the layout.
    """
    xy = xy.copy()
    rng = np.random.default_rng(seed)
    low = np.nanmin(xy, axis=0)
    high = np.nanmax(xy, axis=0)
    span = float((high - low).max()) or 1.0
    while True:
        is_unplaced = np.isnan(xy[:, 0])
        unplaced = np.flatnonzero(is_unplaced)
        placed = np.flatnonzero(~is_unplaced)
        weights_to_placed = weights[unplaced][:, placed]
        has_placed_neighbor = np.diff(weights_to_placed.indptr) > 0
        if not has_placed_neighbor.any():
            break
        closest = placed[weights_to_placed[has_placed_neighbor].argmax(axis=1)]
        angles = rng.uniform(0, 2 * np.pi, len(closest))
        distances = span * rng.uniform(0.005, 0.02, (len(closest), 1))
        xy[unplaced[has_placed_neighbor]] = xy[closest] + distances * _unit_vectors(angles)

    rim_angles = np.linspace(0, 2 * np.pi, len(unplaced), endpoint=False)
    rim_radii = np.maximum(high - low, 0.1 * span) / 2
    xy[unplaced] = (low + high) / 2 + rim_radii * _unit_vectors(rim_angles)
    return xy


def _unit_vectors(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])
