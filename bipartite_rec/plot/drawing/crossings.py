"""Orders for two rows of nodes under which few links cross."""

import numpy as np

_STARTS = 8


def count_crossings(A: np.ndarray) -> int:
    """The pairs of links that cross, with rows and columns in the order of `A`."""
    above = np.cumsum(A, axis=0) - A
    above_right = np.cumsum(above[:, ::-1], axis=1)[:, ::-1] - above
    return int((A * above_right).sum())


def few_crossings(A: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Order the rows and columns of a 0/1 matrix: barycenter sweeps from several starts, then sifting."""
    rng = np.random.default_rng(seed)
    tried = [_swept(A, rng.permutation(np.arange(A.shape[1]))) for _ in range(_STARTS)]
    rows, columns = min(tried, key=lambda orders: count_crossings(A[np.ix_(*orders)]))
    for _ in range(4):
        rows = rows[_sifted(A[np.ix_(rows, columns)])]
        columns = columns[_sifted(A[np.ix_(rows, columns)].T)]
    return rows, columns


def _swept(A: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    per_row, per_column = np.maximum(A.sum(axis=1), 1), np.maximum(A.sum(axis=0), 1)
    for _ in range(20):
        rows = np.argsort(A @ places / per_row, kind="stable")
        columns = np.argsort(np.argsort(rows) @ A / per_column, kind="stable")
        places = np.argsort(columns)
    return rows, columns


def _sifted(A: np.ndarray) -> np.ndarray:
    """Move each row in turn to the place where it crosses least (Matuszewski, Schönfeld and Molitor 1999)."""
    crossings = A @ (np.cumsum(A, axis=1) - A).T  # [u, v]: while u stands before v
    order = list(range(len(A)))
    for row in range(len(A)):
        order.remove(row)
        passed = np.cumsum(crossings[order, row] - crossings[row, order])
        order.insert(int(np.argmin([0, *passed])), row)
    return np.array(order, np.intp)
