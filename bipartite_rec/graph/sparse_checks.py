"""The checks of a sparse matrix from outside. Neither SciPy's compiled code nor ours checks an index."""

from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError


def require_sound(matrix: Any, shape: tuple[int, int], name: str) -> None:
    """Refuse all but a CSR matrix of that `shape`, whose indices are in range and name no entry twice."""
    if not (sparse.issparse(matrix) and matrix.format == "csr" and matrix.shape == shape):
        raise DataError(
            f"{name} must be a CSR matrix of {shape[0]:,} users x {shape[1]:,} items. "
            "Do not change it in place: make another with Biadjacency.from_scipy."
        )
    checked = rebuilt(matrix, name)
    if not checked.has_canonical_format:
        checked = checked.copy()
        checked.sum_duplicates()
    if checked.nnz != len(matrix.indices):
        raise DataError(f"{name} is damaged: it holds an entry twice, or outside its rows. Make it again.")


def rebuilt(matrix: Any, name: str = "The matrix") -> Any:
    """Return a new matrix on the same arrays, if SciPy accepts them.

    A SciPy matrix remembers that its indices were sorted and distinct, which a change in place makes untrue.
    The new one has to look again.
    """
    try:
        if matrix.format == "coo":
            return sparse.coo_array((matrix.data, matrix.coords), shape=matrix.shape)
        if hasattr(matrix, "indptr"):
            has_integer_indices = matrix.indices.dtype.kind == matrix.indptr.dtype.kind == "i"
            if not has_integer_indices or (np.diff(matrix.indptr) < 0).any():
                raise ValueError("its indices must be integers, and its rows in order")
            matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
            matrix.check_format()
    except ValueError as error:
        raise DataError(f"{name} is damaged: {error}. Make it again.") from None
    return matrix


def canonical_copy(matrix: Any) -> sparse.csr_array:
    """Return a dense or sparse matrix as floats, with sorted indices, repeats added up and no zeros."""
    given: Any = matrix if sparse.issparse(matrix) else np.asarray(matrix)
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        raise DataError(
            f"Expected a two-dimensional matrix of numbers, not {given.ndim} dimensions of {given.dtype}."
        )
    if 0 in given.shape:
        raise DataError(
            f"The matrix is empty: its shape is {given.shape}. It needs a user and an item at least."
        )
    if sparse.issparse(given):
        # We convert to floats before any repeats are added up, since small integers would overflow.
        given = rebuilt(given).astype(float)
    values = rebuilt(sparse.csr_array(given, dtype=float))
    values.sum_duplicates()
    if not np.isfinite(values.data).all():
        raise DataError("The matrix holds NaN or infinity. Put 0 where there is no link.")
    values.eliminate_zeros()
    return values
