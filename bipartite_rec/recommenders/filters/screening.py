"""A permutation test of whether an attribute says anything about the links.

Fitting coefficients for an attribute that says nothing would only fit noise. So `GraphFilter` leaves it out.
"""

import numpy as np
from scipy import sparse

from bipartite_rec.recommenders.filters.attribute_walks import unit_tf_idf

_N_SHUFFLES = 19
_MIN_Z_SCORE = 3.0
_MAX_ROWS = 2048


def goes_with_links(members: sparse.csr_array, links: sparse.csr_array, rng: np.random.Generator) -> bool:
    """Tell whether nodes that share a neighbor are more alike in their values than chance would make them.

    `members` is a matrix of nodes x values, and `links` has a column for each of those nodes.
    """
    is_linked = links.sum(axis=0) > 0
    members = members[is_linked]
    members = members[:, members.sum(axis=0) > 1]
    rows = rng.permutation(np.flatnonzero(np.diff(links.indptr) > 1))[:_MAX_ROWS]
    if not members.nnz or not len(rows):
        return False
    links = links[rows][:, is_linked]

    vectors = unit_tf_idf(members.astype(float))
    observed = _likeness(vectors, links)
    shuffled = [_likeness(vectors[rng.permutation(vectors.shape[0])], links) for _ in range(_N_SHUFFLES)]
    thresholds = np.mean(shuffled, axis=0) + _MIN_Z_SCORE * np.std(shuffled, axis=0)
    return bool((observed > thresholds).any())


def _likeness(vectors: sparse.csr_array, links: sparse.csr_array) -> np.ndarray:
    """Add up the products of the vectors of different nodes in each row of `links`, over the row's length.

    This first sum is also high if the values only go with popularity. The second one is of the vectors less
    their mean over the links. It shows taste alone, and so it is far more sensitive to that.
    """
    lengths = np.diff(links.indptr)
    row_sums = links @ vectors
    of_pairs = row_sums.power(2).sum(axis=1) - links @ vectors.power(2).sum(axis=1)
    mean = row_sums.sum(axis=0) / lengths.sum()
    of_centered_pairs = of_pairs - (lengths - 1) * (2 * (row_sums @ mean) - lengths * (mean @ mean))
    return np.array([np.sum(of_pairs / lengths), np.sum(of_centered_pairs / lengths)])
