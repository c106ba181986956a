"""The scores of a `GraphFilter` that was loaded from a model file of format 1.

Such a file holds another filter than the one that `fit` makes: Chebyshev polynomials of two walks,
projections onto bands of eigenvectors, and a constant. Stored files must keep giving the same lists, so this
module scores and explains with that filter. Nothing fits it.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, one_hot_rows
from bipartite_rec.engine.lanes import as_lanes, pull_lanes
from bipartite_rec.engine.lists import Sources
from bipartite_rec.engine.serial_blas import serial_blas
from bipartite_rec.errors import DataError
from bipartite_rec.recommenders.filters.blend import centered_log_degrees, mean_log_degree
from bipartite_rec.recommenders.fitted import Learned, require_array
from bipartite_rec.recommenders.scorer import Contributions, LaneScorer

_USER_EXPONENTS = (0.5, 1.0)
_POLYNOMIAL_DEGREE = 6
_N_POLYNOMIALS = len(_USER_EXPONENTS) * _POLYNOMIAL_DEGREE
_BAND_STARTS = (0, 1, 8, 16, 32, 64, 128, 256)
# With s the item's log degree and t the user's, a term has a coefficient for each of 1, s, s², t and s t.
_N_FEATURES = 5


def is_format_1(learned: Learned) -> bool:
    """Tell whether the arrays of a `GraphFilter` come from a file of format 1."""
    return "vectors" in learned


class SpectralFilter(LaneScorer):
    """The filter of format 1. Its terms are the polynomials, then the bands, and then the constant."""

    def __init__(self, links: Links, learned: Learned) -> None:
        super().__init__(links)
        self.item_degrees = np.maximum(links.item_degrees, 1)
        self.top_eigenvalues = require_array(learned, "tops", np.floating, len(_USER_EXPONENTS))
        if not (self.top_eigenvalues > 0).all():
            raise DataError("The learned eigenvalues must be above 0.")
        self.eigenvectors = require_array(learned, "vectors", np.float32, len(self.item_degrees), None)
        n_vectors = self.eigenvectors.shape[1]
        band_starts = [start for start in _BAND_STARTS if start < n_vectors]
        self.bands = [slice(start, stop) for start, stop in pairwise([*band_starts, n_vectors])]

        item_exponents = np.array([0.5] * _N_POLYNOMIALS + [0.25] * len(self.bands) + [0.0])
        coefficients = require_array(learned, "coefficients", np.floating, len(item_exponents), _N_FEATURES)
        constant, by_item, by_item_squared, by_user, by_both = coefficients.T[:, :, None]
        log_degrees = centered_log_degrees(links.item_degrees, mean_log_degree(links.item_degrees))
        arrival_factors = self.item_degrees ** item_exponents[:, None]
        # The weight of a term at an item is linear in the user's log degree. Both arrays are terms x items.
        intercepts = constant + by_item * log_degrees + by_item_squared * log_degrees * log_degrees
        slopes = by_user + by_both * log_degrees
        self.intercepts = (intercepts * arrival_factors).astype(np.float32)
        self.slopes = (slopes * arrival_factors).astype(np.float32)
        self.user_degree_range = np.quantile(links.user_degrees[links.user_degrees > 0], (0.01, 1))

    def score_lanes(self, sources: Sources) -> np.ndarray:
        sent, log_degrees = self._sent_and_log_degrees(sources)
        block = as_lanes(sent.scaled_by_column(self.item_degrees**-0.5), len(self.item_degrees))
        n_lanes = block.shape[1]
        log_degrees = np.resize(log_degrees, n_lanes)
        # The constant term is 1 for a source with links, and 0 for one without.
        constant = np.resize(sources.degrees > 0, n_lanes).astype(np.float32)
        scores = constant * (self.intercepts[-1, :, None] + self.slopes[-1, :, None] * log_degrees)
        for term, intercept, slope in zip(self._terms(block), self.intercepts, self.slopes, strict=False):
            scores += term * (intercept[:, None] + slope[:, None] * log_degrees)
        return scores

    def contributions(self, source: Sources, item: int) -> Contributions:
        sent, log_degree = self._sent_and_log_degrees(source)
        source_items = source.links.indices
        weights = self.intercepts[:, item] + self.slopes[:, item] * log_degree
        start = as_lanes(one_hot_rows(np.array([item])), len(self.item_degrees))
        backward = np.array([term[source_items, 0] for term in self._terms(start)])
        # The bands are symmetric. The polynomials are so only once they are weighted by the degrees.
        backward[:_N_POLYNOMIALS] *= self.item_degrees[source_items] / self.item_degrees[item]
        walk_shares = weights[:-1] @ backward * sent.data / np.sqrt(self.item_degrees[source_items])
        constant_share = weights[-1] / max(len(source_items), 1)
        return Contributions(source_items, walk_shares + constant_share)

    def _sent_and_log_degrees(self, sources: Sources) -> tuple[CSR, np.ndarray]:
        """Return the links with the amount that each sends, and the log degree of each source."""
        degrees = sources.degrees.clip(*self.user_degree_range)
        amounts = (np.sqrt(degrees) / sources.degrees.clip(1)).repeat(sources.links.row_lengths)
        return sources.links.scaled(amounts), centered_log_degrees(
            degrees, mean_log_degree(self.links.user_degrees)
        )

    def _terms(self, block: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each term but the constant, applied to a block of items x lanes."""
        for user_exponent, top_eigenvalue in zip(_USER_EXPONENTS, self.top_eigenvalues, strict=True):
            user_shares = np.maximum(self.links.user_degrees, 1) ** -user_exponent
            item_shares = 2 / top_eigenvalue / self.item_degrees
            # Chebyshev's recurrence is T(n + 1) = 2 x T(n) - T(n - 1), except that T(1) = x T(0).
            # Here x is 2 W / top_eigenvalue - 1 for the walk W, whose eigenvalues it maps to [-1, 1].
            previous = np.zeros_like(block)
            current = block
            for order in range(_POLYNOMIAL_DEGREE):
                on_users = pull_lanes(self.links.by_user, current, user_shares)
                stepped = pull_lanes(self.links.by_item, on_users, item_shares)
                factor = 2 if order else 1
                following = factor * (stepped - current) - previous
                previous = current
                current = following
                yield current
        with serial_blas():
            band_vectors = [self.eigenvectors[:, band] for band in self.bands]
            projections = [vectors @ (vectors.T @ block) for vectors in band_vectors]
        yield from projections
