"""The formulas that turn a sum over shared neighbors into a weight or a score.

Every weighting divides that sum by some mix of the sizes of the two nodes, which are usually their degrees.
One formula with coefficients covers them all, so one compiled loop serves every weighting.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel
from bipartite_rec.engine.simd import LANES

# The coefficients are float32, so that a float32 block is weighed in float32 throughout.
_ZERO = np.float32(0)
_ONE = np.float32(1)


class Formula(NamedTuple):
    """The coefficient of each term of the divisor that a sum is divided by.

    We use coefficients because a choice between branches would keep the loops from being vectorized.
    """

    constant: np.float32 = _ZERO  # Times 1.
    source: np.float32 = _ZERO  # Times the size of the source.
    target: np.float32 = _ZERO  # Times the size of the target.
    smaller: np.float32 = _ZERO  # Times the smaller of the two sizes.
    larger: np.float32 = _ZERO  # Times the larger of the two sizes.
    product: np.float32 = _ZERO  # Times the product of the two sizes.
    total: np.float32 = _ZERO  # Times the sum itself.
    # The weight is √(sum² / divisor). That is one division of whole numbers, so equal ratios tie exactly.
    takes_root: bool = False
    # Rounding makes ties of sums that differ only in the order of their terms.
    rounds_to_float32: bool = False


SUM = Formula(constant=_ONE)
PER_SOURCE = Formula(source=_ONE)
PER_TARGET = Formula(target=_ONE)
SALTON = Formula(product=_ONE, takes_root=True)
JACCARD = Formula(source=_ONE, target=_ONE, total=-_ONE)
OVERLAP = Formula(smaller=_ONE)
PROXIMITY = Formula(larger=_ONE)
SCORE = Formula(product=_ONE, rounds_to_float32=True)


class Scaling(NamedTuple):
    """A formula, with the size of each row (source) and each column (target) of the sums that it weighs."""

    formula: Formula
    source_sizes: np.ndarray
    target_sizes: np.ndarray


@kernel_helper
def weigh(formula: Formula, total: float, source_size: float, target_size: float) -> float:
    """Return the weight that `formula` gives to the sum `total`."""
    smaller_size = source_size if source_size < target_size else target_size
    larger_size = target_size if source_size < target_size else source_size
    divisor = (
        formula.source * source_size
        + formula.target * target_size
        + formula.smaller * smaller_size
        + formula.larger * larger_size
        + formula.product * source_size * target_size
        + formula.total * total
        + formula.constant
    )
    weight = np.sqrt(total * total / divisor) if formula.takes_root else total / divisor
    return np.float32(weight) if formula.rounds_to_float32 else weight  # type: ignore[return-value]


def weigh_lanes(
    block: np.ndarray,
    formula: Formula,
    source_sizes: np.ndarray,
    target_sizes: np.ndarray,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """Weigh a block of targets x sources in place, or only its `rows`, and return each lane's total.

    No size may be 0.
    """
    if rows is None:
        rows = np.arange(len(block), dtype=np.uint32)
    lane_sizes = np.ones(LANES, np.float32)
    lane_sizes[: len(source_sizes)] = source_sizes
    lane_totals = np.zeros(LANES, np.float32)
    _weigh_lanes(block, formula, lane_sizes, target_sizes, rows, lane_totals)
    return lane_totals


@no_alloc_kernel
def _weigh_lanes(
    block: np.ndarray,
    formula: Formula,
    lane_sizes: np.ndarray,
    target_sizes: np.ndarray,
    rows: np.ndarray,
    lane_totals: np.ndarray,
) -> None:
    for row in rows:
        target_size = np.float32(target_sizes[row])
        for lane in range(LANES):
            weight = weigh(formula, block[row, lane], lane_sizes[lane], target_size)  # type: ignore[arg-type]
            block[row, lane] = weight
            lane_totals[lane] += weight
