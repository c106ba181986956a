"""The ten weightings of a projection.

Each adds up what the shared neighbors u of the nodes i and j count for, and then divides by a function of the
two nodes' degrees k. With c for the number of shared neighbors, the edge i -> j weighs:

    resource_allocation     (Σ 1 / k_u) / k_i
    heat                    (Σ 1 / k_u) / k_j
    symmetric_allocation    (Σ 1 / k_u) / √(k_i k_j)
    count                   c
    newman                  Σ 1 / (k_u − 1)
    adamic_adar             Σ 1 / ln k_u
    salton, or cosine       c / √(k_i k_j)
    jaccard                 c / (k_i + k_j − c)
    overlap                 c / min(k_i, k_j)
    proximity               c / max(k_i, k_j)
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bipartite_rec.engine import formulas
from bipartite_rec.errors import require_choice


@dataclass(frozen=True)
class Weighting:
    """One way to weigh the edges of a projection.

    Attributes
    ----------
    formula
        What the sum over the shared neighbors is divided by.
    share_by_degree
        A function from the degrees of neighbors to what each counts for. If it is None, each counts for 1.
    takes_weights
        Whether a link may count for its weight in place of 1.
    """

    formula: formulas.Formula
    share_by_degree: Callable[[np.ndarray], np.ndarray] | None = None
    takes_weights: bool = False

    @property
    def directed(self) -> bool:
        """Whether the edges i -> j and j -> i can differ in weight."""
        return self.formula in (formulas.PER_SOURCE, formulas.PER_TARGET)

    def neighbor_shares(self, neighbor_degrees: np.ndarray) -> np.ndarray | None:
        """Return what each shared neighbor counts for, or None if each counts for 1."""
        return None if self.share_by_degree is None else self.share_by_degree(neighbor_degrees)

    def degree_normalized(
        self, weights: np.ndarray, first_degrees: np.ndarray, second_degrees: np.ndarray
    ) -> np.ndarray:
        """Rescale edges by the degrees of their ends, so that a popular node is not close to everything.

        Each of `weights` is the sum of an edge's two directions. For a directed weighting, the result is
        their geometric mean. A plain sum over shared neighbors is divided by √(k_i k_j). The other
        weightings already divide by the degrees, and stay as they are.
        """
        first_degrees = np.maximum(first_degrees, 1.0)
        second_degrees = np.maximum(second_degrees, 1.0)
        if self.directed:
            return weights * np.sqrt(first_degrees * second_degrees) / (first_degrees + second_degrees)
        if self.formula == formulas.SUM:
            return weights / np.sqrt(first_degrees * second_degrees)
        return weights


def _inverse(values: np.ndarray) -> np.ndarray:
    """Return 1 / x for each positive value x, and 0 for the others."""
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values > 0)


def _newman_shares(degrees: np.ndarray) -> np.ndarray:
    """Return 1 / (k − 1) for each degree k above 1, and 0 for the others."""
    return _inverse(degrees - 1)


def _adamic_adar_shares(degrees: np.ndarray) -> np.ndarray:
    """Return 1 / ln k for each degree k above 1, and 0 for the others."""
    return _inverse(np.log(np.maximum(degrees, 1)))


WEIGHTINGS = {
    "resource_allocation": Weighting(formulas.PER_SOURCE, _inverse, takes_weights=True),
    "heat": Weighting(formulas.PER_TARGET, _inverse, takes_weights=True),
    "symmetric_allocation": Weighting(formulas.SALTON, _inverse, takes_weights=True),
    "count": Weighting(formulas.SUM, takes_weights=True),
    "newman": Weighting(formulas.SUM, _newman_shares),
    "adamic_adar": Weighting(formulas.SUM, _adamic_adar_shares),
    "salton": Weighting(formulas.SALTON, takes_weights=True),
    "jaccard": Weighting(formulas.JACCARD),
    "overlap": Weighting(formulas.OVERLAP),
    "proximity": Weighting(formulas.PROXIMITY),
}
WEIGHTINGS["cosine"] = WEIGHTINGS["salton"]
_SYMMETRIC_WEIGHTINGS = tuple(name for name, weighting in WEIGHTINGS.items() if not weighting.directed)


def similarity_named(name: str) -> Weighting:
    """Return the symmetric weighting that a ``similarity=`` argument names."""
    require_choice("similarity", name, _SYMMETRIC_WEIGHTINGS)
    return WEIGHTINGS[name]
