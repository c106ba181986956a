"""Which of many p-values are significant."""

from typing import NamedTuple

import numpy as np

CORRECTIONS = ("fdr", "holm", "bonferroni", None)


class Criterion(NamedTuple):
    """A level, and its correction for a number of tests. A test whose p-value is not given has failed."""

    alpha: float
    correction: str | None
    tests: int

    def bar(self, rank: int | np.ndarray) -> float | np.ndarray:
        """What the p-value of that rank, from 1 for the smallest, must not exceed."""
        if self.correction == "fdr":
            return self.alpha * rank / self.tests
        if self.correction == "holm":
            return self.alpha / (self.tests - rank + 1)
        return self.alpha / self.tests if self.correction else self.alpha

    def passed(self, p_values: np.ndarray) -> np.ndarray:
        """A mask of the significant ones."""
        if self.correction not in ("fdr", "holm"):
            return p_values <= self.bar(1)
        ordered = np.sort(p_values)
        under = ordered <= self.bar(np.arange(1, len(ordered) + 1))
        # Holm stops at the first that fails; Benjamini and Hochberg take all up to the last that passes.
        passing = ordered[np.logical_and.accumulate(under) if self.correction == "holm" else under]
        return p_values <= passing.max(initial=-1)
