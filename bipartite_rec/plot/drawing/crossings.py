"""Orders for two rows of nodes under which few of the links between the rows cross.

The links are a dense 0/1 matrix `A`, whose rows are the nodes on one side and whose columns are those on
the other. The barycenter method, from several random starts, finds a rough order, and sifting improves it.
"""

import numpy as np

_N_STARTS = 24
_N_SWEEPS = 20
_N_SIFTING_ROUNDS = 4


def count_crossings(A: np.ndarray) -> int:
    """Return the number of pairs of links that cross, with the rows and columns in the order of `A`."""
    # A link crosses every link that lies in an earlier row and a later column.
    links_above = np.cumsum(A, axis=0) - A
    links_above_right = np.cumsum(links_above[:, ::-1], axis=1)[:, ::-1] - links_above
    return int((A * links_above_right).sum())


def few_crossings(
    A: np.ndarray, seed: int, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return an order of the rows and an order of the columns of `A` under which few links cross.

    `groups` holds a number from 0 for each row and then for each column. The members of a group stay
    together, and the groups stand in the same order on both sides.
    """
    rng = np.random.default_rng(seed)
    if groups is None:
        groups = np.zeros(sum(A.shape), np.intp)
    candidates = [_barycenter_order(A, groups, rng) for _ in range(_N_STARTS)]
    rows, columns = min(candidates, key=lambda orders: count_crossings(A[np.ix_(*orders)]))

    row_groups = groups[: len(A)]
    column_groups = groups[len(A) :]
    for _ in range(_N_SIFTING_ROUNDS):
        rows = rows[_sift_rows(A[np.ix_(rows, columns)], row_groups[rows])]
        columns = columns[_sift_rows(A[np.ix_(rows, columns)].T, column_groups[columns])]
    return rows, columns


def _barycenter_order(
    A: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Start from a random order, and sort each side in turn by the mean place of each node's neighbors."""
    row_degrees = np.maximum(A.sum(axis=1), 1)
    column_degrees = np.maximum(A.sum(axis=0), 1)
    column_places = rng.permutation(A.shape[1])
    group_ranks = rng.permutation(groups.max(initial=0) + 1)[groups]
    for _ in range(_N_SWEEPS):
        rows = np.lexsort((A @ column_places / row_degrees, group_ranks[: len(A)]))
        row_places = np.argsort(rows)
        columns = np.lexsort((row_places @ A / column_degrees, group_ranks[len(A) :]))
        column_places = np.argsort(columns)
    return rows, columns


def _sift_rows(A: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Move each row in turn to the place in its group where it crosses least (Matuszewski et al. 1999)."""
    # crossings[u, v] counts the crossings between the links of u and those of v while u stands before v.
    links_to_the_left = np.cumsum(A, axis=1) - A
    crossings = A @ links_to_the_left.T
    order = list(range(len(A)))
    for row in range(len(A)):
        order.remove(row)
        change_on_passing = crossings[order, row] - crossings[row, order]
        cost_at_place = np.cumsum([0, *change_on_passing])
        allowed_places = np.flatnonzero(groups == groups[row])
        best_place = allowed_places[cost_at_place[allowed_places].argmin()]
        order.insert(int(best_place), row)
    return np.array(order, np.intp)
