"""Bring training links and a probe, which may come from two files, onto the same rows and columns."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, Side


def aligned(train: Biadjacency, probe: Biadjacency) -> tuple[Biadjacency, sparse.csr_array]:
    """`train` with the nodes that only `probe` has, and the probe's links in the same shape."""
    users, train_rows, probe_rows = _united(train.user_side, probe.user_side)
    items, train_columns, probe_columns = _united(train.item_side, probe.item_side)
    shape = len(users), len(items)
    held, _ = _moved(probe.matrix, probe_rows, probe_columns, shape)
    if shape != train.matrix.shape:
        matrix, order = _moved(train.matrix, train_rows, train_columns, shape)
        disliked = (
            None if train.disliked is None else _moved(train.disliked, train_rows, train_columns, shape)[0]
        )
        values = {name: column[order] for name, column in train.link_values.items()}
        train = replace(
            train, matrix=matrix, user_side=users, item_side=items, link_values=values, disliked=disliked
        )
    if not held.nnz:
        raise DataError("The probe is empty: it has no links to look for. Make one with split(G).")
    for side, rows, linked in (
        (users, train_rows, np.flatnonzero(np.diff(held.indptr))),
        (items, train_columns, held.indices),
    ):
        if rows is not None and not np.isin(linked, rows).any():
            raise DataError(
                f"Train and probe share no {side.kind}: one has {side.describe(rows[:1].tolist())}, "
                f"the other {side.describe(linked[:1].tolist())}. Give both the same ids."
            )
    if (both := train.matrix.multiply(held)).nnz:
        user, item = (int(axis[0]) for axis in both.nonzero())
        raise DataError(
            f"{both.nnz:,} of the probe's links are in both train and probe, such as "
            f"({users.nodes[user]!r}, {items.nodes[item]!r}). Evaluate on the two parts of split(G)."
        )
    return train, held


def _united(train: Side, probe: Side) -> tuple[Side, np.ndarray | None, np.ndarray | None]:
    """Return both sides as one, and the new position of each node of either; None where nothing moves."""
    if train.ids.equals(probe.ids):
        return train, None, None
    probe_positions = train.match_ids(probe.ids)
    only_in_probe = np.flatnonzero(probe_positions < 0)
    if not len(only_in_probe):
        return train, None, probe_positions
    # The probe adds only its own nodes, so that its attributes never replace those of the training graph.
    union = train.union(probe.take(only_in_probe))
    return union.side, union.old_positions, union.side.match_ids(probe.ids)


def _moved(
    matrix: sparse.csr_array, rows: np.ndarray | None, columns: np.ndarray | None, shape: tuple[int, int]
) -> tuple[sparse.csr_array, np.ndarray | slice]:
    """The links at their new positions, and where in the old matrix each one stood."""
    if rows is None and columns is None:
        return matrix, slice(None)
    links = matrix.tocoo()
    at = (
        links.row if rows is None else rows[links.row],
        links.col if columns is None else columns[links.col],
    )
    moved = sparse.csr_array((np.arange(matrix.nnz), at), shape=shape)
    moved.sort_indices()
    order, moved.data = moved.data, np.ones(matrix.nnz)
    return moved, order
