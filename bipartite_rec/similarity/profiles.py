"""The nodes' attribute values as vectors, whose cosine says how much of what sets them apart they share."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.graph import Side
from bipartite_rec.graph.conditions import value_as_text

# An attribute with more distinct numbers than this, such as a price, is cut into so many bands by rank.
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
    values = pd.Series(side.attribute_values(name), dtype=object).explode().dropna()
    codes, texts = pd.factorize(values.map(value_as_text))
    is_number = values.map(_is_number).to_numpy(bool)
    numbers = values[is_number].astype(float)
    if numbers.nunique() > _MAX_NUMBERS:
        # The bands get columns of their own. Any text among the numbers, such as "unknown", keeps its column.
        codes[is_number] = len(texts) + _bands(numbers)
    shape = (len(side), len(texts) + _MAX_NUMBERS)
    return sparse.csr_array((np.ones(len(codes)), (values.index, codes)), shape)


def _is_number(value: object) -> bool:
    return isinstance(value, Real)


def _bands(numbers: pd.Series) -> np.ndarray:
    """Return the band of each number. Equal numbers are in one band, that of their middle rank."""
    shares_below = (numbers.rank().to_numpy() - 0.5) / len(numbers)
    return (shares_below * _MAX_NUMBERS).astype(int)
