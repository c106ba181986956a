"""The explorer's layout: the nodes that have neighbors fill a disc, and the others form a rim around it.

A point is a complex number here, so that its angle and its distance from the center are easy to change.
"""

import numpy as np
from scipy import sparse

from bipartite_rec.maps.embedding import embed

# A value of 0 would keep the layout's outline, and 1 would make it a circle.
_ROUNDNESS = 0.7
# The finished layout is stretched to be so much wider than high.
_ASPECT_RATIO = 1.2
# The outline is measured in so many directions.
_N_BEARINGS = 24
# A node's place on the rim tells no more than which of these sectors its users' other items lie in.
_N_SECTORS = 12
# A node on the rim gets this share of the area that a node inside has.
_RIM_AREA_SHARE = 0.16
_GOLDEN_FRACTION = (np.sqrt(5) - 1) / 2


def round_layout(neighbors: sparse.csr_array, links: sparse.csr_array | None, seed: int) -> np.ndarray:
    """Return an (x, y) between -1 and 1 for each node. Nodes with no neighbor form a rim around the rest.

    `links` holds each node's links to the other side, and is None for a one-mode graph, which has no rim.

    Laid out by their few links, the items that one person alone has would lie in a heap that gives that
    person's links away. On the rim they show no more than the rough direction of their users' other items.
    """
    n_nodes = neighbors.shape[0]
    has_neighbors = np.diff(neighbors.indptr) > 0
    is_a_neighbor = np.bincount(neighbors.indices, minlength=n_nodes) > 0
    is_inside = has_neighbors | is_a_neighbor
    points = np.zeros(n_nodes, complex)
    if is_inside.any():
        xy = embed(neighbors[is_inside][:, is_inside], seed)
        points[is_inside] = _rounded_off(xy @ [1, 1j])
    if links is not None and not is_inside.all():
        points[~is_inside] = _rim_points(links, points, is_inside, np.random.default_rng(seed))
    half_width = _ASPECT_RATIO * np.abs(points).max(initial=1)
    return np.column_stack([_ASPECT_RATIO * points.real, points.imag]) / half_width


def _rounded_off(points: np.ndarray) -> np.ndarray:
    """Stretch the points gently to fill a circle of radius 1, and draw in the few that stray."""
    center_x = np.quantile(points.real, [0.02, 0.98]).mean()
    center_y = np.quantile(points.imag, [0.02, 0.98]).mean()
    points = points - complex(center_x, center_y)
    angles = np.angle(points)
    radii = np.abs(points)
    radii = radii / _outline_radii(angles, radii) ** _ROUNDNESS
    radii = radii / np.quantile(radii, 0.95)
    # Beyond radius 1, the radius grows only as a logarithm.
    drawn_in = 1 + 0.07 * np.log1p(np.abs(radii - 1) / 0.07)
    radii = np.where(radii > 1, drawn_in, radii)
    return np.exp(1j * angles) * radii / radii.max()


def _outline_radii(angles: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return for each point the radius within which nearly all the points of about its angle lie."""
    bearings = np.linspace(-np.pi, np.pi, _N_BEARINGS, endpoint=False)
    radius_by_bearing = []
    for bearing in bearings:
        # A point counts the more, the nearer its angle is to this bearing.
        weights = np.exp(8 * np.cos(angles - bearing))
        radius_by_bearing.append(np.quantile(radii, 0.95, weights=weights, method="inverted_cdf"))
    return np.interp(angles, bearings, radius_by_bearing, period=2 * np.pi)


def _rim_points(
    links: sparse.csr_array, points: np.ndarray, is_inside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return evenly spread points on a ring, in the order of the nodes' sectors and at random within one."""
    # A node's preferred angle is that of the sum of the points that it reaches over two links.
    preferred_angles = np.angle(links[~is_inside] @ (links.T @ points))
    sectors = np.floor(preferred_angles / (2 * np.pi) * _N_SECTORS)
    n_on_rim = len(sectors)
    places = np.argsort(np.lexsort((rng.random(n_on_rim), sectors)))
    directions = np.exp(2j * np.pi * places / n_on_rim)
    # The ring is turned as a whole, to where it agrees best with the preferred angles.
    mean_deviation = np.angle((np.exp(1j * preferred_angles) / directions).sum())
    directions *= np.exp(1j * mean_deviation)

    inner_radius = 1.02 + 1 / np.sqrt(len(points)) if is_inside.any() else 0.0
    # The ring's area is a share of the disc's, and at most as large.
    ring_area = min(_RIM_AREA_SHARE * n_on_rim / max(int(is_inside.sum()), 1), 1)
    # Steps of the golden ratio spread successive nodes evenly over the width of the ring.
    depths = places * _GOLDEN_FRACTION % 1
    return directions * np.sqrt(inner_radius**2 + ring_area * depths)
