"""The largest eigenvalue and the leading eigenvectors of an item-to-item walk."""

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import Links
from bipartite_rec.engine.lanes import LANES, new_block
from bipartite_rec.engine.lists import lane_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.progress import Progress
from bipartite_rec.recommenders.diffusion import degree_power
from bipartite_rec.recommenders.filters.chebyshev import ItemWalk

_POWER_STEPS = 20
_ROUNDS = 4
_DEGREE = 3
_LOWEST_CUT = 0.05  # below it, one round would stretch the vectors further apart than float32 can hold
_SMALLEST_COMPONENT = 0.01  # as a share of the links
_ROWS = 4096
_LABEL = "Finding eigenvectors"


def item_walk(links: Links, user_exponent: float) -> ItemWalk:
    """The walk that divides by each item's degree, and by each user's to the power `user_exponent`."""
    return ItemWalk(
        links, degree_power(links.user_degrees, -user_exponent), degree_power(links.item_degrees, -1)
    )


def largest_eigenvalue(walk: ItemWalk) -> float:
    """By power iteration, so a little low at worst, which a polynomial of low degree forgives."""
    vector, stretch = np.ones((len(walk.per_item), 1), np.float32), 1.0
    for _ in range(_POWER_STEPS):
        vector = walk.step(vector / stretch)
        stretch = float(vector.max())
    return stretch


def leading_vectors(links: Links, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal columns close to the first `rank` eigenvectors of K_i^-½ Aᵀ K_u^-1 A K_i^-½.

    Found by subspace iteration under a Chebyshev filter (Zhou, Saad, Tiago and Chelikowsky, 2006).
    Columns are zero once the large components have no more to give.
    """
    live = _in_large_components(links)
    width = min(rank + rank // 8 + 8, int(live.sum()))
    found = np.zeros((len(live), rank), np.float32)
    if not rank or not width:
        return found
    walk, cut = item_walk(links, 1.0), _LOWEST_CUT
    vectors = np.empty((len(live), width), np.float32)
    for rows in _row_blocks(vectors):
        vectors[rows] = rng.standard_normal(vectors[rows].shape, np.float32) * live[rows, None]
    with Progress(_LABEL, _ROUNDS) as bar:
        for _ in range(_ROUNDS):
            _apply(walk, vectors, _DEGREE, cut, vectors)
            _orthonormalize(vectors)
            stepped = _apply(walk, vectors, 1, 2.0, np.empty_like(vectors))  # the walk, less the identity
            values, rotation = np.linalg.eigh(_inner_products(vectors, stepped))
            _rotate(vectors, rotation[:, ::-1])
            cut = max(values[0] + 1, _LOWEST_CUT)
            bar.advance()
    found[:, :width] = vectors[:, :rank]
    return found


def _in_large_components(links: Links) -> np.ndarray:
    """Mark the items that count. Every component has the eigenvalue 1, so crumbs would crowd out the rest."""
    from scipy.sparse.csgraph import connected_components

    items, users = links.by_item.height, links.by_user.height
    starts = np.concatenate([np.zeros(items, np.uint32), links.by_user.starts])
    graph: sparse.csr_array = links.by_user._replace(starts=starts).to_csr(items + users)
    labels = connected_components(graph, directed=False)[1][:items]
    sizes = np.bincount(labels, links.item_degrees)
    return sizes[labels] >= _SMALLEST_COMPONENT * sizes.sum()


def _apply(walk: ItemWalk, vectors: np.ndarray, degree: int, top: float, out: np.ndarray) -> np.ndarray:
    """Pass `vectors` through one Chebyshev polynomial of the walk's symmetric form."""
    roots = np.sqrt(walk.per_item, dtype=np.float32)[:, None]

    def apply_to(_: None, columns: slice) -> None:
        block, count = new_block(len(vectors), LANES), columns.stop - columns.start
        block[:, :count] = vectors[:, columns] * roots
        *_earlier, last = walk.chebyshev(block, degree, top)
        out[:, columns] = last[:, :count] / roots

    map_blocks(apply_to, None, lane_blocks(vectors.shape[1]), label=_LABEL)
    return out


def _orthonormalize(vectors: np.ndarray) -> None:
    products = _inner_products(vectors, vectors)
    lengths = np.sqrt(products.diagonal()).clip(1e-30)[:, None]
    values, axes = np.linalg.eigh(products / lengths / lengths.T)
    _rotate(vectors, axes / lengths / np.sqrt(values.clip(1e-12)))


def _row_blocks(vectors: np.ndarray) -> list[slice]:
    return [slice(start, start + _ROWS) for start in range(0, len(vectors), _ROWS)]


def _inner_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    def product(_: None, rows: slice) -> np.ndarray:
        wide = left[rows].astype(float)
        return wide.T @ (wide if right is left else right[rows])

    return np.sum(map_blocks(product, None, _row_blocks(left), label=_LABEL), axis=0)


def _rotate(vectors: np.ndarray, rotation: np.ndarray) -> None:
    def rotate(by: np.ndarray, rows: slice) -> None:
        vectors[rows] = vectors[rows] @ by

    map_blocks(rotate, rotation.astype(np.float32), _row_blocks(vectors), label=_LABEL)
