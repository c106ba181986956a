"""A vector for each node, from the leading singular vectors of the link matrix.

Nodes whose neighbors are alike get vectors that point the same way, even if they share no neighbor. Each link
is first divided by √(its user's degree) and by the fourth root of its item's degree. That keeps heavy users
and hits from taking up the leading directions, without handing those to the rarest items.

The singular vectors are found by subspace iteration (Halko, Martinsson and Tropp 2011), which needs only
products of the sparse matrix with dense blocks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import CSR, Links, links_of
from bipartite_rec.engine.lanes import pull_lanes
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.serial_blas import serial_blas
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import Argument, require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.side import id_index
from bipartite_rec.progress import progress_bar
from bipartite_rec.resource_limits import require_memory

DIMENSIONS = 64
_USER_EXPONENT = 0.5
_ITEM_EXPONENT = 0.25
_ITERATIONS = 8
# The iteration carries at least so many spare vectors, which makes the wanted ones converge sooner.
_MIN_SPARE_VECTORS = 32
# A direction whose squared length is below this share of the longest one's is rounding noise in that type.
_MIN_RELATIVE_EIGENVALUE = {"float32": 1e-6, "float64": 1e-12}
# A vector under this share of the usual length, for its node's degree, is not stretched to length 1. The
# leading directions know nothing of that node, as happens in a small component.
_MIN_RELATIVE_LENGTH = 0.1
# The iteration holds about four float32 copies of the vectors.
_BYTES_PER_VALUE = 16


class NodeVectors(NamedTuple):
    """A float32 row for each user and each item. A row has length 1, or less if little is known."""

    users: np.ndarray
    items: np.ndarray


def embed(G: GraphLike, dimensions: int = DIMENSIONS, *, seed: int = 0) -> pd.DataFrame:
    """Compute a vector for each user and item, for use in clustering or in other models.

    Users and items lie in one space. The dot product of two vectors is their cosine. It is high for nodes
    with similar neighbors, and for a user and the items of that user's taste. Every link counts as 1.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    dimensions : int, default 64
        The length of a vector. The most important columns come first. Those beyond the rank of the link
        matrix are 0.
    seed : int, default 0
        The seed of the iteration's start. Other seeds give nearly the same cosines.

    Returns
    -------
    pandas.DataFrame
        A row for each node, indexed by node name. Most rows have length 1. A node without links gets zeros,
        and one in a small component may get a shorter vector.

    See Also
    --------
    similar : List the most similar items or users.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> vectors = br.embed(br.datasets.southern_women(), 2)
    >>> vectors.shape
    (32, 2)
    >>> round(float(vectors.loc["item:E1"] @ vectors.loc["item:E2"]), 2)
    1.0
    """
    dimensions = require_count("dimensions", dimensions)
    seed = require_count("seed", seed, 0)
    B = as_biadjacency(G)
    n_values = sum(B.matrix.shape) * (dimensions + LANES)
    advice = ("Ask for fewer ", Argument("dimensions", bare=True), ".")
    require_memory("The embedding", n_values, _BYTES_PER_VALUE, *advice, unit="values")
    vectors = np.vstack(node_vectors(links_of(B.matrix), dimensions, seed))
    return pd.DataFrame(vectors, index=id_index(B.nodes).rename("node"))


def node_vectors(links: Links, dimensions: int = DIMENSIONS, seed: int = 0) -> NodeVectors:
    """Return the vectors of the users and items of unweighted `links`."""
    user_scales = np.maximum(links.user_degrees, 1) ** -_USER_EXPONENT
    item_scales = np.maximum(links.item_degrees, 1) ** -_ITEM_EXPONENT
    to_users = _ScaledLinks(links.by_user, user_scales, item_scales)
    to_items = _ScaledLinks(links.by_item, item_scales, user_scales)
    with serial_blas():
        # The dense work grows with the side that is iterated on, so we take the smaller one.
        if len(item_scales) <= len(user_scales):
            items, users = _singular_vectors(to_users, to_items, dimensions, seed)
        else:
            users, items = _singular_vectors(to_items, to_users, dimensions, seed)
    # A singular vector's sign is arbitrary, so we let the skew of the items decide.
    signs = np.where((items * items * items).sum(axis=0) < 0, -1, 1).astype(np.float32)
    return NodeVectors(
        _normalized(users * signs, np.sqrt(links.user_degrees) * user_scales),
        _normalized(items * signs, np.sqrt(links.item_degrees) * item_scales),
    )


class _ScaledLinks(NamedTuple):
    """The matrix ``diag(row_scales) @ rows @ diag(column_scales)``."""

    rows: CSR
    row_scales: np.ndarray
    column_scales: np.ndarray

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """Return the product with a float32 array whose number of columns is a multiple of `LANES`."""
        column_scales = self.column_scales.astype(np.float32)[:, None]

        def multiply(_: None, start: int) -> np.ndarray:
            return pull_lanes(self.rows, vectors[:, start : start + LANES] * column_scales, self.row_scales)

        return np.hstack(map_blocks(multiply, None, range(0, vectors.shape[1], LANES), label="Multiplying"))


def _singular_vectors(
    forward: _ScaledLinks, backward: _ScaledLinks, dimensions: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return V √S and U √S for the leading singular values S of ``forward = U S Vᵀ``.

    `backward` is the transpose of `forward`.
    """
    n_columns = len(forward.column_scales)
    width = -(-min(dimensions + _MIN_SPARE_VECTORS, n_columns) // LANES) * LANES
    if n_columns <= width:
        # The basis spans everything, so the result is exact.
        basis = np.eye(n_columns, width, dtype=np.float32)
    else:
        basis = np.random.default_rng(seed).standard_normal((n_columns, width), np.float32)
        with progress_bar("Embedding", _ITERATIONS) as bar:
            for _ in range(_ITERATIONS):
                basis = _orthonormal(backward.times(forward.times(basis)))
                bar.update()
        # One pass leaves rounding errors that grow with the spread of the singular values.
        basis = _orthonormal(basis)

    image = forward.times(basis)
    squared_values, rotation = _principal_axes(image)
    kept = min(dimensions, len(squared_values))
    roots = squared_values[:kept] ** 0.25
    right = np.zeros((width, dimensions), np.float32)
    left = np.zeros((width, dimensions), np.float32)
    right[:, :kept] = rotation[:, :kept] * roots
    left[:, :kept] = rotation[:, :kept] / roots
    return basis @ right, image @ left


def _principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues of ``vectors.T @ vectors`` that are no noise, largest first, and their axes."""
    eigenvalues, axes = np.linalg.eigh((vectors.T @ vectors).astype(float))
    noise_level = _MIN_RELATIVE_EIGENVALUE[vectors.dtype.name] * eigenvalues[-1]
    kept = np.flatnonzero(eigenvalues > noise_level)[::-1]
    return eigenvalues[kept], axes[:, kept]


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    """Return orthonormal columns that span those of `vectors`, followed by zeros if the rank is lower."""
    lengths = np.sqrt(np.einsum("ij,ij->j", vectors, vectors))
    vectors = vectors / np.where(lengths > 0, lengths, 1)
    eigenvalues, axes = _principal_axes(vectors)
    width = vectors.shape[1]
    if len(eigenvalues) < width:
        # In a dense graph the first direction dwarfs the others, and float32 would lose them for good.
        vectors = vectors.astype(np.float64)
        eigenvalues, axes = _principal_axes(vectors)
    transform = np.zeros((width, width), vectors.dtype)
    transform[:, : len(eigenvalues)] = axes / np.sqrt(eigenvalues)
    return (vectors @ transform).astype(np.float32, copy=False)


def _normalized(vectors: np.ndarray, expected_lengths: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, but not one that is far shorter than its degree would lead us to expect."""
    lengths = np.linalg.norm(vectors, axis=1)
    is_linked = expected_lengths > 0
    if not is_linked.any():
        return np.zeros_like(vectors)
    usual_ratio = lengths[is_linked].sum() / expected_lengths.sum()
    divisors = np.maximum(lengths, _MIN_RELATIVE_LENGTH * usual_ratio * expected_lengths)
    scales = np.divide(1, divisors, out=np.zeros(len(lengths)), where=is_linked)
    return vectors * scales.astype(np.float32)[:, None]
