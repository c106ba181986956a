"""Orders for two rows of nodes under which few links cross."""

import numpy as np

_STARTS = 24


def count_crossings(A: np.ndarray) -> int:
    """The pairs of links that cross, with rows and columns in the order of `A`."""
    above = np.cumsum(A, axis=0) - A
    above_right = np.cumsum(above[:, ::-1], axis=1)[:, ::-1] - above
    return int((A * above_right).sum())


def few_crossings(
    A: np.ndarray, seed: int, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Order the rows and columns of a 0/1 matrix: barycenter sweeps from several starts, then sifting.

    `groups`, from 0 for the rows and then the columns, stay together, in one order on both sides.
    """
    rng = np.random.default_rng(seed)
    groups = np.zeros(sum(A.shape), np.intp) if groups is None else groups
    tried = [_swept(A, groups, rng) for _ in range(_STARTS)]
    rows, columns = min(tried, key=lambda orders: count_crossings(A[np.ix_(*orders)]))
    for _ in range(4):
        rows = rows[_sifted(A[np.ix_(rows, columns)], groups[rows])]
        columns = columns[_sifted(A[np.ix_(rows, columns)].T, groups[len(A) + columns])]
    return rows, columns


def _swept(A: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    per_row, per_column = np.maximum(A.sum(axis=1), 1), np.maximum(A.sum(axis=0), 1)
    places = rng.permutation(A.shape[1])
    ranks = rng.permutation(groups.max(initial=0) + 1)[groups]
    for _ in range(20):
        rows = np.lexsort((A @ places / per_row, ranks[: len(A)]))
        columns = np.lexsort((np.argsort(rows) @ A / per_column, ranks[len(A) :]))
        places = np.argsort(columns)
    return rows, columns


def _sifted(A: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Move each row in turn to where it crosses least in its group (Matuszewski et al. 1999)."""
    crossings = A @ (np.cumsum(A, axis=1) - A).T  # [u, v]: while u stands before v
    order = list(range(len(A)))
    for row in range(len(A)):
        order.remove(row)
        passed = np.cumsum([0, *(crossings[order, row] - crossings[row, order])])
        allowed = np.flatnonzero(groups == groups[row])
        order.insert(int(allowed[passed[allowed].argmin()]), row)
    return np.array(order, np.intp)
