"""The terms that a graph filter adds up, and the traits on which their coefficients depend."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bipartite_rec.engine.csr import Links, no_entries
from bipartite_rec.engine.lanes import as_lanes
from bipartite_rec.engine.lists import LaneScorer, Sources
from bipartite_rec.recommenders.diffusion import degree_power
from bipartite_rec.recommenders.filters.chebyshev import ItemWalk, add_term
from bipartite_rec.recommenders.filters.serial_blas import serial_blas
from bipartite_rec.recommenders.filters.spectrum import item_walk, largest_eigenvalue, leading_vectors

# Saved coefficients refer to these terms and traits: to change either is to change the model file.
USER_EXPONENTS = (0.5, 1.0)
DEGREE = 6
TRAITS = 5  # 1, s, s², t and s t, for the item's size s and the user's size t
_BAND_EDGES = (0, 1, 8, 16, 32, 64, 128, 256)

_HIGHEST_RANK = 512
_MOST_CELLS = 2**26  # of the eigenvectors: 256 MB


def rank_for(links: Links) -> int:
    """How many eigenvectors to use: the further ones of a small graph are noise."""
    nodes = min(int(np.count_nonzero(degrees)) for degrees in (links.user_degrees, links.item_degrees))
    return min(_HIGHEST_RANK, nodes // 8, _MOST_CELLS // links.by_item.height)


@dataclass
class Basis:
    """Chebyshev polynomials of two walks, projections on bands of eigenvectors, and a constant."""

    links: Links
    tops: np.ndarray  # the largest eigenvalue of each walk
    vectors: np.ndarray  # items x rank

    @classmethod
    def of(cls, links: Links, rank: int, rng: np.random.Generator) -> "Basis":
        tops = [largest_eigenvalue(item_walk(links, exponent)) for exponent in USER_EXPONENTS]
        return cls(links, np.array(tops), leading_vectors(links, rank, rng))

    @cached_property
    def bands(self) -> list[slice]:
        rank = self.vectors.shape[1]
        return [slice(*ends) for ends in pairwise([*(edge for edge in _BAND_EDGES if edge < rank), rank])]

    @cached_property
    def term_scales(self) -> np.ndarray:
        """Terms x items: what each row of each block from `terms` is still to be multiplied by."""
        exponents = [0.5] * (len(USER_EXPONENTS) * DEGREE) + [0.25] * len(self.bands) + [0.0]
        return np.array([degree_power(self.links.item_degrees, power) for power in exponents], np.float32)

    @cached_property
    def item_sizes(self) -> np.ndarray:
        return _sizes(self.links.item_degrees, self.links.item_degrees)

    def user_sizes(self, degrees: np.ndarray) -> np.ndarray:
        return _sizes(self._familiar(degrees), self.links.user_degrees)

    def terms(self, sources: Sources) -> Iterator[np.ndarray]:
        """A block of items x lanes for each term, valid until the next is asked for."""
        own, items = sources.links, self.links.by_item.height
        per_link = degree_power(sources.degrees, -1)
        amounts = (np.sqrt(self._familiar(sources.degrees)) * per_link).repeat(own.lengths)
        sent = own.scaled(amounts * degree_power(self.links.item_degrees[own.columns], -0.5))
        block = as_lanes(sent, items)
        for walk, top in zip(self._walks, self.tops, strict=True):
            yield from walk.chebyshev(block, DEGREE, top)
        along = np.zeros((block.shape[1], self.vectors.shape[1]), np.float32)
        along[: own.height] = sent.to_csr(items).astype(np.float32) @ self.vectors
        for band in self.bands:
            with serial_blas():
                np.matmul(self.vectors[:, band], along[:, band].T, out=block)
            yield block
        # The constant is shared out over the user's links, so that it too is linear in them.
        block[:, : own.height] = own.lengths * per_link
        yield block

    @cached_property
    def _walks(self) -> list[ItemWalk]:
        return [item_walk(self.links, exponent) for exponent in USER_EXPONENTS]

    @cached_property
    def _degree_range(self) -> np.ndarray:
        return np.quantile(self.links.user_degrees[self.links.user_degrees > 0], (0.01, 1))

    def _familiar(self, degrees: np.ndarray) -> np.ndarray:
        """A basket of one item is scored as the smallest users are: nothing was fitted below them."""
        return degrees.clip(*self._degree_range)


def _sizes(degrees: np.ndarray, all_degrees: np.ndarray) -> np.ndarray:
    """Log degrees, less their mean over the links' ends, which holding out some links hardly shifts."""
    return (np.log1p(degrees) - np.average(np.log1p(all_degrees), weights=all_degrees)).astype(np.float32)


def traits(item_sizes: np.ndarray, user_sizes: np.ndarray | float) -> np.ndarray:
    """`TRAITS` rows, of which each term's coefficient is a weighted sum."""
    s, t = np.broadcast_arrays(item_sizes, np.float32(user_sizes))
    return np.stack([np.ones_like(s), s, s * s, t, s * t])


class Filter(LaneScorer):
    """The terms of a basis, added up under coefficients of terms x `TRAITS`."""

    def __init__(self, basis: Basis, coefficients: np.ndarray) -> None:
        self.basis = basis
        # The traits are linear in the user's size, so a level and a slope for each item say it all.
        level = traits(basis.item_sizes, 0.0)
        lines = np.stack([level, traits(basis.item_sizes, 1.0) - level])
        factors = np.einsum("ft,lti,fi->fli", coefficients, lines, basis.term_scales)
        self.factors = np.ascontiguousarray(factors, np.float32)

    def score_lanes(self, sources: Sources) -> np.ndarray:
        total = as_lanes(no_entries(len(sources.users)), self.basis.links.by_item.height)
        sizes = np.resize(self.basis.user_sizes(sources.degrees), total.shape[1])
        for term, factors in zip(self.basis.terms(sources), self.factors, strict=True):
            add_term(total, term, factors, sizes)
        return total
