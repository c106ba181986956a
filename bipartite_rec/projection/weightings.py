"""The ten weightings. Each adds up what two nodes' shared neighbors count for, then divides by degrees."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bipartite_rec.engine import formulas
from bipartite_rec.errors import require_choice


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values > 0)


@dataclass(frozen=True)
class Weighting:
    formula: formulas.Formula
    neighbor_share: Callable[[np.ndarray], np.ndarray] | None = None  # by the neighbor's degree; None is 1
    takes_weights: bool = False

    @property
    def directed(self) -> bool:
        return self.formula in (formulas.PER_SOURCE, formulas.PER_TARGET)

    def shares(self, neighbor_degrees: np.ndarray) -> np.ndarray | None:
        """What each shared neighbor counts for; None is 1."""
        return None if self.neighbor_share is None else self.neighbor_share(neighbor_degrees)

    def closeness(
        self, weights: np.ndarray, first_degrees: np.ndarray, second_degrees: np.ndarray
    ) -> np.ndarray:
        """Edges, their two directions added up, as weights by which a hit is not near everything."""
        first, second = np.maximum(first_degrees, 1.0), np.maximum(second_degrees, 1.0)
        if self.directed:  # the geometric mean of the two directions
            return weights * np.sqrt(first * second) / (first + second)
        return weights / np.sqrt(first * second) if self.formula == formulas.SUM else weights


WEIGHTINGS = {
    "resource_allocation": Weighting(formulas.PER_SOURCE, _inverse, takes_weights=True),
    "heat": Weighting(formulas.PER_TARGET, _inverse, takes_weights=True),
    "symmetric_allocation": Weighting(formulas.SALTON, _inverse, takes_weights=True),
    "count": Weighting(formulas.SUM, takes_weights=True),
    "newman": Weighting(formulas.SUM, lambda k: _inverse(k - 1)),
    "adamic_adar": Weighting(formulas.SUM, lambda k: _inverse(np.log(np.maximum(k, 1)))),
    "salton": Weighting(formulas.SALTON, takes_weights=True),
    "jaccard": Weighting(formulas.JACCARD),
    "overlap": Weighting(formulas.OVERLAP),
    "proximity": Weighting(formulas.PROXIMITY),
}
WEIGHTINGS["cosine"] = WEIGHTINGS["salton"]
SYMMETRIC = tuple(name for name, weighting in WEIGHTINGS.items() if not weighting.directed)


def similarity_named(name: str) -> Weighting:
    """The symmetric weighting that a ``similarity=`` argument names."""
    require_choice("similarity", name, SYMMETRIC)
    return WEIGHTINGS[name]
