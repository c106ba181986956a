"""Which links to hold out. A mask has an entry for each link, in the order of ``matrix.indices``."""

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, as_csr
from bipartite_rec.graph.biadjacency import Biadjacency, select_links
from bipartite_rec.graph.pairs import select_entries

# A smaller graph has too few links to spare for validation.
MIN_LINKS_TO_VALIDATE = 1000


def random_links(n_links: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark that share of the links at random, but never none of them and never all."""
    count = np.clip(round(share * n_links), 1, n_links - 1)
    marked = np.zeros(n_links, bool)
    marked[rng.choice(n_links, count, replace=False, shuffle=False)] = True
    return marked


def latest_links(links: CSR, times: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mark the ``counts[user]`` latest links of each user. Ties in time are decided at random."""
    first_marked = links.indptr[1:] - counts
    is_among_latest = np.arange(len(times)) >= first_marked.repeat(links.row_lengths)
    marked = np.empty(len(times), bool)
    marked[oldest_first(links, times, rng)] = is_among_latest
    return marked


def oldest_first(links: CSR, times: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """Return the order that sorts each row by time. With `rng`, links of one time come in random order."""
    if rng is None:
        return np.lexsort((times, links.entry_rows))
    return np.lexsort((rng.random(len(times)), times, links.entry_rows))


def validation_split(
    B: Biadjacency, is_training: np.ndarray, is_held_out: np.ndarray
) -> tuple[Biadjacency, CSR]:
    """Return the graph of the training links, and the `reachable_links` among those held out."""
    training = select_links(B, is_training)
    return training, reachable_links(training, select_entries(B.matrix, np.flatnonzero(is_held_out)))


def reachable_links(training: Biadjacency, held_out: sparse.csr_array) -> CSR:
    """Return the held-out links whose item has a training link.

    Holding out an item's only link would teach a model that items without links are a good bet.
    """
    item_degrees = np.bincount(training.matrix.indices, minlength=len(training.items))
    return as_csr(select_entries(held_out, np.flatnonzero(item_degrees[held_out.indices])))
