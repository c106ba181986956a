"""The scores of a GraphFilter from a model file of format 1, which holds eigenvectors."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, one_hot_rows
from bipartite_rec.engine.lanes import as_lanes, pull_lanes
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import DataError
from bipartite_rec.recommenders.filters.blend import log_sizes
from bipartite_rec.recommenders.filters.serial_blas import serial_blas
from bipartite_rec.recommenders.fitted import Learned, require_array
from bipartite_rec.recommenders.scorer import Contributions, LaneScorer

_USER_EXPONENTS = (0.5, 1.0)
_DEGREE = 6
_BAND_EDGES = (0, 1, 8, 16, 32, 64, 128, 256)


class SpectralFilter(LaneScorer):
    """Chebyshev polynomials of two walks, projections on bands of eigenvectors, and a constant."""

    def __init__(self, links: Links, learned: Learned) -> None:
        super().__init__(links)
        self.degrees = np.maximum(links.item_degrees, 1)
        self.tops = require_array(learned, "tops", np.floating, len(_USER_EXPONENTS))
        if not (self.tops > 0).all():
            raise DataError("The learned eigenvalues must be above 0.")
        self.vectors = require_array(learned, "vectors", np.float32, len(self.degrees), None)
        rank = self.vectors.shape[1]
        self.bands = [
            slice(*ends) for ends in pairwise([*(edge for edge in _BAND_EDGES if edge < rank), rank])
        ]
        powers = np.array([0.5] * (len(self.tops) * _DEGREE) + [0.25] * len(self.bands) + [0.0])
        c = require_array(learned, "coefficients", np.floating, len(powers), 5).T[:, :, None]
        s, lifts = log_sizes(links.item_degrees, links.item_degrees), self.degrees ** powers[:, None]
        # Terms x items: each coefficient is a line in the user's size.
        self.levels = ((c[0] + c[1] * s + c[2] * s * s) * lifts).astype(np.float32)
        self.slopes = ((c[3] + c[4] * s) * lifts).astype(np.float32)
        self.size_range = np.quantile(links.user_degrees[links.user_degrees > 0], (0.01, 1))

    def score_lanes(self, sources: Sources) -> np.ndarray:
        sent, sizes = self._sent(sources)
        block = as_lanes(sent.scaled_by_column(self.degrees**-0.5), len(self.degrees))
        sizes, linked = (np.resize(row, block.shape[1]) for row in (sizes, sources.degrees > 0))
        total = (self.levels[-1, :, None] + self.slopes[-1, :, None] * sizes) * linked
        for term, level, slope in zip(self._terms(block), self.levels, self.slopes, strict=False):
            total += term * (level[:, None] + slope[:, None] * sizes)
        return total

    def contributions(self, source: Sources, item: int) -> Contributions:
        (sent, size), own = self._sent(source), source.links.indices
        factors = self.levels[:, item] + self.slopes[:, item] * size
        back = np.array(
            [
                term[own, 0]
                for term in self._terms(as_lanes(one_hot_rows(np.array([item])), len(self.degrees)))
            ]
        )
        # The bands are symmetric; the polynomials are so once weighed by the degrees.
        back[: len(self.tops) * _DEGREE] *= self.degrees[own] / self.degrees[item]
        shares = factors[:-1] @ back * sent.data / np.sqrt(self.degrees[own]) + factors[-1] / max(len(own), 1)
        return Contributions(own, shares)

    def _sent(self, sources: Sources) -> tuple[CSR, np.ndarray]:
        degrees = sources.degrees.clip(*self.size_range)
        amounts = (np.sqrt(degrees) / sources.degrees.clip(1)).repeat(sources.links.row_lengths)
        return sources.links.scaled(amounts), log_sizes(degrees, self.links.user_degrees)

    def _terms(self, block: np.ndarray) -> Iterator[np.ndarray]:
        by_user, by_item, user_degrees = self.links[:3]
        for exponent, top in zip(_USER_EXPONENTS, self.tops, strict=True):
            before, now = np.zeros_like(block), block
            for power in range(_DEGREE):
                on_users = pull_lanes(by_user, now, np.maximum(user_degrees, 1) ** -exponent)
                stepped = pull_lanes(by_item, on_users, 2 / top / self.degrees)
                before, now = now, (2 if power else 1) * (stepped - now) - before
                yield now
        with serial_blas():
            bands = [self.vectors[:, band] @ (self.vectors[:, band].T @ block) for band in self.bands]
        yield from bands
