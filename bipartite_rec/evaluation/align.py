"""Bring training links and a probe onto the same rows and columns.

The two may come from different files, so their nodes are matched by id. A probe that cannot belong to the
training links is refused: one that is empty, shares no user or no item with them, or repeats one of them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, Side


class _JointSide(NamedTuple):
    """The users, or the items, of both graphs, and each one's new position; None where none has moved."""

    side: Side
    train_positions: np.ndarray | None
    probe_positions: np.ndarray | None


def align(train: Biadjacency, probe: Biadjacency) -> tuple[Biadjacency, sparse.csr_array]:
    """Return `train` with the nodes that only `probe` has, and the probe's links in the same shape."""
    users = _joint_side(train.user_side, probe.user_side)
    items = _joint_side(train.item_side, probe.item_side)
    shape = (len(users.side), len(items.side))
    held_out, _ = _move_links(probe.matrix, users.probe_positions, items.probe_positions, shape)
    if shape != train.matrix.shape:
        train = _widened(train, users, items)

    if not held_out.nnz:
        raise DataError("The probe is empty: it has no links to look for. Make one with split(G).")
    _require_shared_node(users, np.flatnonzero(np.diff(held_out.indptr)))
    _require_shared_node(items, held_out.indices)
    _require_no_shared_link(train.matrix, held_out, users.side, items.side)
    return train, held_out


def _joint_side(train: Side, probe: Side) -> _JointSide:
    if train.ids.equals(probe.ids):
        return _JointSide(train, None, None)
    probe_positions = train.match_ids(probe.ids)
    only_in_probe = np.flatnonzero(probe_positions < 0)
    if not len(only_in_probe):
        return _JointSide(train, None, probe_positions)
    # The probe adds only its own nodes, so that its attributes never replace those of the training graph.
    union = train.union(probe.take(only_in_probe))
    return _JointSide(union.side, union.old_positions, union.side.match_ids(probe.ids))


def _widened(train: Biadjacency, users: _JointSide, items: _JointSide) -> Biadjacency:
    """Return the training graph on the joint sides."""
    shape = (len(users.side), len(items.side))
    matrix, link_order = _move_links(train.matrix, users.train_positions, items.train_positions, shape)
    disliked = train.disliked
    if disliked is not None:
        disliked, _ = _move_links(disliked, users.train_positions, items.train_positions, shape)
    return replace(
        train,
        matrix=matrix,
        user_side=users.side,
        item_side=items.side,
        link_values={name: column[link_order] for name, column in train.link_values.items()},
        disliked=disliked,
    )


def _move_links(
    matrix: sparse.csr_array,
    new_rows: np.ndarray | None,
    new_columns: np.ndarray | None,
    shape: tuple[int, int],
) -> tuple[sparse.csr_array, np.ndarray | slice]:
    """Return the links at their new positions, and for each one its number in the old matrix."""
    if new_rows is None and new_columns is None:
        return matrix, slice(None)
    links = matrix.tocoo()
    rows = links.row if new_rows is None else new_rows[links.row]
    columns = links.col if new_columns is None else new_columns[links.col]
    # Each link carries its old number as its value through the sort.
    moved = sparse.csr_array((np.arange(matrix.nnz), (rows, columns)), shape=shape)
    moved.sort_indices()
    link_order = moved.data
    moved.data = np.ones(matrix.nnz)
    return moved, link_order


def _require_shared_node(joint: _JointSide, probe_nodes: np.ndarray) -> None:
    """Refuse a probe whose linked users, or items, are all new to the training graph."""
    side, train_nodes, _ = joint
    if train_nodes is not None and not np.isin(probe_nodes, train_nodes).any():
        raise DataError(
            f"Train and probe share no {side.kind}: one has {side.describe(train_nodes[:1].tolist())}, "
            f"the other {side.describe(probe_nodes[:1].tolist())}. Give both the same ids."
        )


def _require_no_shared_link(
    train: sparse.csr_array, held_out: sparse.csr_array, users: Side, items: Side
) -> None:
    shared = train.multiply(held_out)
    if shared.nnz:
        rows, columns = shared.nonzero()
        raise DataError(
            f"{shared.nnz:,} of the probe's links are in both train and probe, such as "
            f"({users.nodes[rows[0]]!r}, {items.nodes[columns[0]]!r}). Evaluate on the two parts of split(G)."
        )
