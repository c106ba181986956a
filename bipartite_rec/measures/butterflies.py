"""Butterflies, or 4-cycles: two users who share two items.

Each is found once, from its heaviest node, so no step leads through a hub to a hub's many neighbors.
"""

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, balanced_blocks, multiplication_counts
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.runner import Stripe, map_stripes
from bipartite_rec.measures.adjacency import degrees, neighbors_of, renumbered


@lean_kernel
def _count(neighbors: CSR, first: int, last: int, paths: np.ndarray, twice: np.ndarray) -> int:
    """Count the butterflies whose lowest node is in a range; unless `twice` is empty, add 2 to each node."""
    starts, columns, _ = neighbors
    total = 0
    for node in range(first, last):
        steps = 0
        for sweep in range(3):  # count the paths to each far end, credit their nodes, clear the counts
            if sweep == 1 and not len(twice):
                continue
            if sweep == 2 and 16 * steps > len(paths) - node:
                for later in range(node, len(paths)):
                    paths[np.uint64(later)] = 0
                continue
            for link in range(starts[node], starts[node + 1]):
                middle = columns[link]
                if middle < node:
                    continue
                # The middle's row holds `node`, so a walk back from its end stops there.
                end = at = np.uint64(starts[middle + 1] - 1)
                if sweep == 0:
                    while columns[at] != node:
                        far = columns[at]
                        total += paths[far]
                        paths[far] += 1
                        at -= np.uint64(1)
                    steps += np.int64(end - at)  # type: ignore[assignment]
                elif sweep == 1:
                    through = 0
                    while columns[at] != node:
                        through += paths[columns[at]] - 1
                        twice[columns[at]] += paths[columns[at]] - 1
                        at -= np.uint64(1)
                    twice[node] += through
                    twice[middle] += 2 * through
                else:
                    while columns[at] != node:
                        paths[columns[at]] = 0
                        at -= np.uint64(1)
    return total


def _butterflies(links: Links, by_node: bool) -> tuple[int, np.ndarray]:
    order = np.argsort(-degrees(links), kind="stable")
    neighbors = renumbered(neighbors_of(links), order)
    blocks = balanced_blocks(
        np.minimum(multiplication_counts(neighbors, neighbors), neighbors.row_lengths**2)
    )

    def count(neighbors: CSR, stripe: Stripe) -> tuple[int, np.ndarray]:
        paths, twice = np.zeros(len(order), np.int32), np.zeros(len(order) * by_node, np.int64)
        return sum(_count(neighbors, blocks[b].start, blocks[b].stop, paths, twice) for b in stripe), twice

    parts = map_stripes(count, neighbors, len(blocks), len(blocks), label="Counting butterflies")
    counts = np.sum([twice for _, twice in parts], axis=0) // 2
    return sum(total for total, _ in parts), counts[np.argsort(order)] if by_node else counts


def butterfly_count(links: Links) -> int:
    """The number of butterflies in the graph."""
    return _butterflies(links, by_node=False)[0]


def butterflies_by_node(links: Links) -> np.ndarray:
    """The number of butterflies that each node is in."""
    return _butterflies(links, by_node=True)[1]


def closed_share(links: Links, butterflies: int) -> float:
    """Robins and Alexander's clustering: the share of the paths of three links that a fourth closes."""
    onward = multiplication_counts(links.by_user, links.by_item) - links.user_degrees
    paths = float(((links.user_degrees - 1) * onward).sum())
    return 4 * butterflies / paths if paths else 0.0
