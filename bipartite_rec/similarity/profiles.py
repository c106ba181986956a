"""The nodes' attribute values as vectors, whose cosine says how much of what sets them apart they share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.graph import Side

# An attribute with more distinct numbers than this, such as a price, is cut into so many bands of equal size.
_MAX_NUMBERS = 10


def attribute_profiles(side: Side, names: Sequence[str]) -> sparse.csr_array:
    """Return a row of length 1 for each node that has values, with a column for each value of an attribute.

    A value weighs log(1 + nodes / its holders), so that a rare one says more than a common one.
    """
    holds = sparse.hstack([_value_matrix(side, side.require_attribute(name)) for name in names], format="csr")
    holder_counts = np.bincount(holds.indices, minlength=holds.shape[1])
    holds.data = np.log1p(len(side) / holder_counts[holds.indices])
    lengths = np.sqrt(holds.power(2).sum(axis=1))
    holds.data /= lengths.repeat(np.diff(holds.indptr))
    return holds


def _value_matrix(side: Side, name: str) -> sparse.csr_array:
    """Return a matrix of nodes x values, with an entry where the node has that value."""
    values = pd.Series(side.attribute_values(name), dtype=object).explode().dropna().infer_objects()
    if values.dtype.kind in "iuf" and values.nunique() > _MAX_NUMBERS:
        values = pd.qcut(values, _MAX_NUMBERS, labels=False, duplicates="drop").fillna(0)
    codes, distinct = pd.factorize(values.astype(str))
    return sparse.csr_array((np.ones(len(codes)), (values.index, codes)), (len(side), len(distinct)))
