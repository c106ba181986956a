"""A node's place among communities, after Guimerà and Amaral: how its links spread, and how many stay in."""

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.engine.csr import Links
from bipartite_rec.measures.adjacency import degrees, neighbors_of


def participation(links: Links, labels: np.ndarray) -> np.ndarray:
    """1 less the sum of the squared shares of a node's links in each community; 0 without links."""
    neighbors = neighbors_of(links)
    counts: sparse.csr_array = neighbors._replace(
        indices=labels.astype(np.uint32)[neighbors.indices]
    ).to_scipy(labels.max() + 1)
    counts.sum_duplicates()
    squared = degrees(links) ** 2.0
    return (squared - counts.power(2).sum(axis=1)) / np.maximum(squared, 1)


def within_z(links: Links, labels: np.ndarray) -> np.ndarray:
    """The z-score of a node's links in its community, among its side's nodes there; 0 if all are alike."""
    neighbors = neighbors_of(links)
    owners = np.repeat(np.arange(len(labels), dtype=np.int32), neighbors.row_lengths)
    inside = np.bincount(owners[labels[owners] == labels[neighbors.indices]], minlength=len(labels))
    peers = pd.Series(inside).groupby(2 * labels + (np.arange(len(labels)) >= links.by_user.n_rows))
    spread = peers.transform("std").to_numpy()
    offsets = inside - peers.transform("mean").to_numpy()
    return np.divide(offsets, spread, out=np.zeros(len(labels)), where=spread > 0)
