"""The nodes' attribute values as vectors, whose cosine says how much of what sets them apart they share."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bipartite_rec.graph import Side
from bipartite_rec.graph.categories import categories_of

# An attribute with many distinct numbers, such as a price, is cut into so many bands.
_MAX_BANDS = 10


def attribute_profiles(side: Side, names: Sequence[str]) -> sparse.csr_array:
    """Return a row of length 1 for each node that has values, with a column for each value of an attribute.

    A value weighs log(1 + nodes / its holders), so that a rare one says more than a common one.
    """
    categories = [categories_of(side, side.require_attribute(name), max_bands=_MAX_BANDS) for name in names]
    holds = sparse.hstack([of_attribute.members for of_attribute in categories], format="csr", dtype=float)
    holder_counts = np.bincount(holds.indices, minlength=holds.shape[1])
    holds.data = np.log1p(len(side) / holder_counts[holds.indices])
    lengths = np.sqrt(holds.power(2).sum(axis=1))
    holds.data /= lengths.repeat(np.diff(holds.indptr))
    return holds
