"""Bring training links and a probe onto the same rows and columns.

The two may come from different files, so their nodes are matched by id. A probe that cannot belong to the
training links is refused: one that is empty, shares no user or no item with them, or repeats one of them.
"""

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.resizing import moved_entries, on_joined_sides
from bipartite_rec.graph.side import SideUnion


def align(train: Biadjacency, probe: Biadjacency) -> tuple[Biadjacency, sparse.csr_array]:
    """Return `train` with the nodes that only `probe` has, and the probe's links in the same shape."""
    if not probe.matrix.nnz:
        raise DataError("The probe is empty: it has no links to look for. Make one with split(G).")
    held_out = probe.matrix
    if not (train.users.equals(probe.users) and train.items.equals(probe.items)):
        users = _joined_side(train.user_side, probe.user_side)
        items = _joined_side(train.item_side, probe.item_side)
        shape = (len(users.side), len(items.side))
        held_out = moved_entries(probe.matrix, users.new_positions, items.new_positions, shape).matrix
        _require_shared_node(users, np.flatnonzero(np.diff(held_out.indptr)))
        _require_shared_node(items, held_out.indices)
        if shape != train.matrix.shape:
            train = on_joined_sides(train, users, items)
    _require_no_shared_link(train.matrix, held_out, train.user_side, train.item_side)
    return train, held_out


def _joined_side(train: Side, probe: Side) -> SideUnion:
    """Return the users, or the items, of both graphs. The training graph's are the old ones."""
    probe_positions = train.match_ids(probe.ids)
    only_in_probe = np.flatnonzero(probe_positions < 0)
    if not len(only_in_probe):
        return SideUnion(train, np.arange(len(train)), probe_positions)
    # The probe adds only its own nodes, so that its attributes never replace those of the training graph.
    union = train.union(probe.take(only_in_probe))
    return union._replace(new_positions=union.side.match_ids(probe.ids))


def _require_shared_node(joined: SideUnion, probe_nodes: np.ndarray) -> None:
    """Refuse a probe whose linked users, or items, are all new to the training graph."""
    side, train_nodes, _ = joined
    if not np.isin(probe_nodes, train_nodes).any():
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
