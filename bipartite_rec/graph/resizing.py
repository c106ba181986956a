"""The same links among more nodes."""

import numpy as np
from scipy import sparse

from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.pairs import PairGroups, entry_pairs, group_pairs
from bipartite_rec.graph.side import SideUnion


def on_joined_sides(B: Biadjacency, users: SideUnion, items: SideUnion) -> Biadjacency:
    """Return `B` on sides that have its nodes as their old ones, and maybe new ones without links."""
    shape = (len(users.side), len(items.side))
    links = moved_entries(B.matrix, users.old_positions, items.old_positions, shape)
    disliked = None
    if B.disliked is not None:
        disliked = moved_entries(B.disliked, users.old_positions, items.old_positions, shape).matrix
    occurrences = None
    if B.occurrences is not None:
        occurrences = B.occurrences.moved(users.old_positions, items.old_positions)
    link_values = {name: values[links.order] for name, values in B.link_values.items()}
    return Biadjacency(
        links.matrix, users.side, items.side, link_values, disliked, B.graph_attributes, occurrences
    )


def moved_entries(
    matrix: sparse.csr_array, new_rows: np.ndarray, new_columns: np.ndarray, shape: tuple[int, int]
) -> PairGroups:
    """Return the entries at their new rows and columns. The result's ``order`` says where each came from."""
    rows, columns = entry_pairs(matrix)
    return group_pairs(shape, new_rows[rows], new_columns[columns])
