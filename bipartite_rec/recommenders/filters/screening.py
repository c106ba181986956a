"""A permutation test of whether an attribute says anything about the links.

Fitting coefficients for an attribute that says nothing would only fit noise. So `GraphFilter` leaves it out.
"""

import numpy as np
from scipy import sparse

from bipartite_rec.recommenders.filters.attribute_walks import unit_tf_idf

_N_SHUFFLES = 19
_MIN_Z_SCORE = 4.0
_MAX_ROWS = 2048


def goes_with_links(members: sparse.csr_array, links: sparse.csr_array, rng: np.random.Generator) -> bool:
    """Tell whether some nodes' values go with their neighbors, or with their degrees, beyond chance.

    `members` is a matrix of nodes x values, and `links` has a column for each of those nodes.
    """
    degrees = links.sum(axis=0)
    is_linked = degrees > 0
    members = members[is_linked]
    members = members[:, members.sum(axis=0) > 1]
    if not members.nnz:
        return False
    vectors = unit_tf_idf(members.astype(float))
    rows = rng.permutation(np.flatnonzero(np.diff(links.indptr)))[:_MAX_ROWS]
    sampled_links = links[rows][:, is_linked]

    def statistics(vectors: sparse.csr_array) -> tuple[float, float]:
        return _likeness(vectors, sampled_links), _tie_to_degree(vectors, degrees[is_linked])

    shuffled = [statistics(vectors[rng.permutation(vectors.shape[0])]) for _ in range(_N_SHUFFLES)]
    thresholds = np.mean(shuffled, axis=0) + _MIN_Z_SCORE * np.std(shuffled, axis=0)
    return bool((statistics(vectors) > thresholds).any())


def _likeness(vectors: sparse.csr_array, links: sparse.csr_array) -> float:
    """Add up the products of the vectors of different nodes in each row of `links`, over the row's length.

    The vectors count less their mean over the links, so that the sum shows taste and not popularity.
    """
    lengths = np.diff(links.indptr)
    row_sums = links @ vectors
    of_pairs = row_sums.power(2).sum(axis=1) - links @ vectors.power(2).sum(axis=1)
    mean = row_sums.sum(axis=0) / lengths.sum()
    of_centered_pairs = of_pairs - (lengths - 1) * (2 * (row_sums @ mean) - lengths * (mean @ mean))
    return float(np.sum(of_centered_pairs / lengths))


def _tie_to_degree(vectors: sparse.csr_array, degrees: np.ndarray) -> float:
    """Add up the squared covariances of the values with the nodes' log degrees."""
    log_degrees = np.log(degrees)
    covariances = vectors.T @ (log_degrees - log_degrees.mean()) / len(degrees)
    return float(covariances @ covariances)
