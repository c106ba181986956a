"""The explorer's layout: the nodes with neighbors fill a disc, and the others form a rim around it."""

import numpy as np
from scipy import sparse

from bipartite_rec.maps.embedding import embed

_ROUNDING = 0.7  # 0 keeps the layout's outline, and 1 makes it a circle
_SECTORS = 12
_RIM_ROOM = 0.16  # the area that a node on the rim takes, against one inside
_GOLDEN = (np.sqrt(5) - 1) / 2


def round_layout(lists: sparse.csr_array, links: sparse.csr_array | None, seed: int) -> np.ndarray:
    """An (x, y) for each node, between -1 and 1. Nodes with no neighbor form a rim around the rest.

    Laid out by their few links, the items that one person alone has would lie in a heap that gives that
    person's links away. On the rim they show no more than the rough direction of their users' other items.
    """
    inside = (np.diff(lists.indptr) > 0) | (np.bincount(lists.indices, minlength=lists.shape[0]) > 0)
    points = np.zeros(len(inside), complex)
    if inside.any():
        points[inside] = embed(lists[inside][:, inside], seed) @ [1, 1j]
        points[inside] = _rounded_off(points[inside])
    if links is not None and not inside.all():
        points[~inside] = _rim(links, points, inside, np.random.default_rng(seed))
    return np.column_stack([1.2 * points.real, points.imag]) / (1.2 * np.abs(points).max(initial=1))


def _rounded_off(points: np.ndarray) -> np.ndarray:
    """Stretch the points gently to fill a circle of radius 1, and draw in the few that stray."""
    points = points - complex(
        *(np.quantile(axis, [0.02, 0.98]).mean() for axis in (points.real, points.imag))
    )
    angles, radii = np.angle(points), np.abs(points)
    bearings = np.linspace(-np.pi, np.pi, 24, endpoint=False)
    reaches = [
        np.quantile(radii, 0.95, weights=np.exp(8 * np.cos(angles - bearing)), method="inverted_cdf")
        for bearing in bearings
    ]
    radii = radii / np.interp(angles, bearings, reaches, period=2 * np.pi) ** _ROUNDING
    radii = radii / np.quantile(radii, 0.95)
    radii = np.where(radii > 1, 1 + 0.07 * np.log1p(np.abs(radii - 1) / 0.07), radii)
    return np.exp(1j * angles) * radii / radii.max()


def _rim(
    links: sparse.csr_array, points: np.ndarray, inside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Even spots on a ring, given out in order of each node's sector, and at random within one."""
    directions = np.angle(links[~inside] @ (links.T @ points))
    sectors = np.floor(directions / (2 * np.pi) * _SECTORS)
    count = len(sectors)
    places = np.argsort(np.lexsort((rng.random(count), sectors)))
    turns = np.exp(2j * np.pi * places / count)
    turns *= np.exp(1j * np.angle((np.exp(1j * directions) / turns).sum()))
    inner = 1.02 + 1 / np.sqrt(len(points)) if inside.any() else 0.0
    area = _RIM_ROOM * count / max(int(inside.sum()), 1)
    return turns * np.sqrt(inner**2 + min(area, 1) * (places * _GOLDEN % 1))
