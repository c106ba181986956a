"""Link weights in a form that can be compared with shuffles: the ranks of what the two ends do not explain.

Most of a weight says only how large its two ends are: a busy bee visits every flower often. No shuffle of the
links can keep that for both sides, and a few huge weights make a high modularity wherever they lie. So we
fit log(weight) = the user's level + the item's level, and keep the residual, which says how much the two
prefer each other. Each link then counts by the rank of its residual, from 0 to 1.
"""

import numpy as np
from scipy import sparse

from bipartite_rec.chance.shuffles import shuffled_matrix
from bipartite_rec.graph.biadjacency import with_values

# The levels are fitted until no user's level changes by more than this, or for so many rounds.
_LEVEL_TOLERANCE = 1e-8
_MAX_ROUNDS = 50
# Residuals that agree in so many decimals are a tie.
_TIE_DECIMALS = 5


class RankedWeights:
    """The ranked weights of a users x items matrix whose entries are positive, and those of its shuffles."""

    def __init__(self, weights: sparse.csr_array) -> None:
        self._residuals = _without_levels(with_values(weights, np.log(weights.data)))

    def of_data(self) -> sparse.csr_array:
        """Return the matrix with each link's rank in place of its weight."""
        return _ranked(self._residuals)

    def of_shuffle(self, rng: np.random.Generator) -> sparse.csr_array:
        """Return the same for a shuffle that keeps all degrees. A residual stays with its user."""
        shuffled = shuffled_matrix(self._residuals, rng)
        # Each item's residuals add up to 0 in the data, which alone raises modularity. So must the shuffle's.
        return _ranked(_without_levels(shuffled))


def _without_levels(values: sparse.csr_array) -> sparse.csr_array:
    """Subtract a level for each row and for each column, fitted to the entries by least squares."""
    n_rows, n_columns = values.shape
    links = with_values(values, np.ones(values.nnz))
    links_by_column = links.T
    row_lengths = np.diff(values.indptr)
    row_degrees = np.maximum(row_lengths, 1)
    column_degrees = np.maximum(np.bincount(values.indices, minlength=n_columns), 1)
    row_sums = values.sum(axis=1)
    column_sums = values.sum(axis=0)

    row_levels = np.zeros(n_rows)
    column_levels = np.zeros(n_columns)
    for _ in range(_MAX_ROUNDS):
        former_levels = row_levels
        row_levels = (row_sums - links @ column_levels) / row_degrees
        column_levels = (column_sums - links_by_column @ row_levels) / column_degrees
        if np.abs(row_levels - former_levels).max(initial=0) < _LEVEL_TOLERANCE:
            break
    residuals = values.data - np.repeat(row_levels, row_lengths) - column_levels[values.indices]
    return with_values(values, residuals)


def _ranked(residuals: sparse.csr_array) -> sparse.csr_array:
    """Replace each entry by its rank, as a share of the number of entries. Ties get their mean rank."""
    _, places, tie_sizes = np.unique(
        residuals.data.round(_TIE_DECIMALS), return_inverse=True, return_counts=True
    )
    mean_ranks = np.cumsum(tie_sizes) - (tie_sizes - 1) / 2
    return with_values(residuals, mean_ranks[places] / residuals.nnz)
