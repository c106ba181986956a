"""What turns a sum over shared neighbors into a weight or a score.

Every weighting divides that sum by some mix of the two nodes' degrees. One formula with coefficients covers
them all, so one compiled loop serves every weighting.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import helper, lean_kernel
from bipartite_rec.engine.simd import LANES

_NO, _YES = np.float32(0), np.float32(1)


class Formula(NamedTuple):
    """The sum is divided by a mix of terms, most of them made of the sizes of the source and the target.

    Coefficients, where a choice of branches would keep the loops from being vectorized.
    """

    one: np.float32 = _NO
    source: np.float32 = _NO
    target: np.float32 = _NO
    smaller: np.float32 = _NO
    larger: np.float32 = _NO
    product: np.float32 = _NO
    total: np.float32 = _NO
    root: bool = False  # √(sum² / divisor): one division of whole numbers, so that equal ratios tie exactly
    single: bool = False  # round to float32, which makes ties of sums that differ only in their order


SUM = Formula(one=_YES)
PER_SOURCE = Formula(source=_YES)
PER_TARGET = Formula(target=_YES)
SALTON = Formula(product=_YES, root=True)
JACCARD = Formula(source=_YES, target=_YES, total=-_YES)
OVERLAP = Formula(smaller=_YES)
PROXIMITY = Formula(larger=_YES)
SCORE = Formula(product=_YES, single=True)


class Scaling(NamedTuple):
    formula: Formula
    source_sizes: np.ndarray
    target_sizes: np.ndarray


@helper
def weigh(f: Formula, total: float, source: float, target: float) -> float:
    smaller, larger = source if source < target else target, target if source < target else source
    by_sizes = f.source * source + f.target * target + f.smaller * smaller + f.larger * larger
    divisor = by_sizes + f.product * source * target + f.total * total + f.one
    weight = np.sqrt(total * total / divisor) if f.root else total / divisor
    return np.float32(weight) if f.single else weight  # type: ignore[return-value]


@lean_kernel
def _weigh_lanes(
    block: np.ndarray,
    formula: Formula,
    sources: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    totals: np.ndarray,
) -> None:
    for target in rows:
        size = np.float32(targets[target])
        for lane in range(LANES):
            weight = weigh(formula, block[target, lane], sources[lane], size)  # type: ignore[arg-type]
            block[target, lane] = weight
            totals[lane] += weight


def weigh_lanes(
    block: np.ndarray,
    formula: Formula,
    source_sizes: np.ndarray,
    target_sizes: np.ndarray,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """Weigh a block of targets x sources in place, or its `rows`, and return each lane's total.

    No size may be 0.
    """
    sources, totals = np.ones(LANES, np.float32), np.zeros(LANES, np.float32)
    sources[: len(source_sizes)] = source_sizes
    _weigh_lanes(
        block,
        formula,
        sources,
        target_sizes,
        np.arange(len(block), dtype=np.uint32) if rows is None else rows,
        totals,
    )
    return totals
