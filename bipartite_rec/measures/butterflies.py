"""Count butterflies, the 4-cycles in which two users share two items.

A wedge is a path of two links: from a node, through a middle node, to a far end. Any two wedges with the same
ends make a butterfly, so w such wedges make w (w − 1) / 2. Each butterfly is counted once, from its node of
highest degree, so that no wedge leads through a hub to the hub's many neighbors.
"""

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, balanced_blocks, multiplication_counts
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.runner import Stripe, map_stripes
from bipartite_rec.measures.adjacency import degrees, neighbors_of, renumbered

# The three sweeps over the wedges of a node, in their order.
_COUNT_WEDGES, _CREDIT_NODES, _CLEAR_COUNTS = range(3)
# If a node has over one wedge for so many later nodes, all their counts are cleared without a third sweep.
_NODES_CLEARED_PER_WEDGE = 16


def butterfly_count(links: Links) -> int:
    """Return the number of butterflies in the graph."""
    total, _ = _butterflies(links, by_node=False)
    return total


def butterflies_by_node(links: Links) -> np.ndarray:
    """Return the number of butterflies that each node is in."""
    _, counts = _butterflies(links, by_node=True)
    return counts


def closed_path_share(links: Links, butterflies: int) -> float:
    """Return Robins and Alexander's clustering: the share of the paths of three links that a fourth closes.

    That is 4 × butterflies / paths. A link between u and i is the middle of (k_u − 1) (k_i − 1) such paths.
    """
    # For each user, this is the sum of k_i − 1 over their items.
    onward_links = multiplication_counts(links.by_user, links.by_item) - links.user_degrees
    paths = float(((links.user_degrees - 1) * onward_links).sum())
    return 4 * butterflies / paths if paths else 0.0


def _butterflies(links: Links, by_node: bool) -> tuple[int, np.ndarray]:
    """Return the number of butterflies, and each node's number if `by_node`, or else an empty array."""
    order = np.argsort(-degrees(links), kind="stable")
    n_nodes = len(order)
    neighbors = renumbered(neighbors_of(links), order)
    # No middle node has a higher degree than the node that its wedge starts from.
    max_wedges = np.minimum(multiplication_counts(neighbors, neighbors), neighbors.row_lengths**2)
    blocks = balanced_blocks(max_wedges)

    def count_stripe(neighbors: CSR, stripe: Stripe) -> tuple[int, np.ndarray]:
        wedge_counts = np.zeros(n_nodes, np.int32)
        doubled_counts = np.zeros(n_nodes if by_node else 0, np.int64)
        subtotal = 0
        for index in stripe:
            block = blocks[index]
            subtotal += _count_butterflies(neighbors, block.start, block.stop, wedge_counts, doubled_counts)
        return subtotal, doubled_counts

    parts = map_stripes(count_stripe, neighbors, len(blocks), len(blocks), label="Counting butterflies")
    total = sum(subtotal for subtotal, _ in parts)
    counts = np.sum([doubled_counts for _, doubled_counts in parts], axis=0) // 2
    if by_node:
        counts = counts[np.argsort(order)]
    return total, counts


@no_alloc_kernel
def _count_butterflies(
    neighbors: CSR, start: int, stop: int, wedge_counts: np.ndarray, doubled_counts: np.ndarray
) -> int:
    """Return the number of butterflies whose first node is one of those from `start` up to `stop`.

    The nodes are numbered by falling degree. Unless `doubled_counts` is empty, each butterfly adds 2 to it
    for each of its four nodes. `wedge_counts` is a buffer by far end, which is all 0 before and after.
    """
    indptr, indices, _ = neighbors
    total = 0
    for node in range(start, stop):
        n_wedges = 0
        for sweep in range(3):
            if sweep == _CREDIT_NODES and not len(doubled_counts):
                continue
            if sweep == _CLEAR_COUNTS and _NODES_CLEARED_PER_WEDGE * n_wedges > len(wedge_counts) - node:
                for later_node in range(node, len(wedge_counts)):
                    wedge_counts[np.uint64(later_node)] = 0
                continue
            for link in range(indptr[node], indptr[node + 1]):
                middle = indices[link]
                if middle < node:
                    continue
                # The middle's row is sorted and holds `node`, so we walk back from its end until we meet it.
                # The index is unsigned, which spares numba its check for a negative one.
                last_entry = np.uint64(indptr[middle + 1] - 1)
                entry = last_entry
                if sweep == _COUNT_WEDGES:
                    while indices[entry] != node:
                        far_end = indices[entry]
                        total += wedge_counts[far_end]
                        wedge_counts[far_end] += 1
                        entry -= np.uint64(1)
                    n_wedges += np.int64(last_entry - entry)  # type: ignore[assignment]
                elif sweep == _CREDIT_NODES:
                    # A wedge makes a butterfly with each other wedge to its far end. The two ends are
                    # credited by both wedges of a butterfly, and a middle only by the wedge that it is in.
                    through_middle = 0
                    while indices[entry] != node:
                        through_middle += wedge_counts[indices[entry]] - 1
                        doubled_counts[indices[entry]] += wedge_counts[indices[entry]] - 1
                        entry -= np.uint64(1)
                    doubled_counts[node] += through_middle
                    doubled_counts[middle] += 2 * through_middle
                else:
                    while indices[entry] != node:
                        wedge_counts[indices[entry]] = 0
                        entry -= np.uint64(1)
    return total
