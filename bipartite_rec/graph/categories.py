"""A node attribute as categories: which nodes have which value.

A node may have several values, such as its genres, or none. Numbers and dates with many distinct values are
cut into bands that hold about equally many nodes.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.graph.side import Side, id_index, node_order

_MAX_BANDS = 5
# Up to so many distinct values are categories as they stand, even if they are numbers.
_MAX_FEW_VALUES = 10
# These are pandas' names for the types of values that can be cut into bands.
_NUMBER_TYPES = ("integer", "floating", "mixed-integer-float")
_DATE_TYPES = ("date", "datetime", "datetime64")
# These attributes name a node, or were worked out from the links, and so say nothing new of it.
_NOT_DESCRIPTIVE = ("title", "label", "name", "popularity", "community", "viz", "pos")
# This matches names such as "id", "imdb_id", "imdbId", "IMDb URL" and "zip_code".
_NAME_OF_AN_ID = re.compile(r"(?i:(^|[\W_])(id|url|zip(_?code)?))$|[a-z](Id|ID|URL)$")


class _Values(NamedTuple):
    """The distinct values of an attribute in their order, and a nodes x values matrix of who has each."""

    values: list[Hashable]
    members: sparse.csr_array
    is_ordered: bool  # Whether each node has one number or date at most.


# Each level, table and figure of a graph asks for its nodes' values again.
_values_cache: WeakKeyDictionary[Side, dict[str, _Values]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Categories:
    """The categories of one attribute.

    Attributes
    ----------
    members
        A nodes x categories matrix, with a 1 where the node is in the category.
    values
        What each category is called: its value, or the text for its band.
    bounds
        If the categories are bands, the lowest and the highest value of each. An open end is None.
    """

    members: sparse.csr_array
    values: list[Hashable]
    bounds: list[tuple[Any, Any]] | None = None


def categories_of(side: Side, name: str, is_counted: np.ndarray) -> Categories:
    """Return the categories that the attribute `name` has among the nodes marked in `is_counted`.

    The other nodes are in no category.
    """
    values, members, is_ordered = _values_of(side, name)
    members = sparse.csr_array(members.multiply(is_counted[:, None]))
    members.eliminate_zeros()
    totals = members.sum(axis=0)
    occurring = np.flatnonzero(totals)
    values = [values[place] for place in occurring]
    members = members[:, occurring]
    if not is_ordered or len(values) <= _MAX_FEW_VALUES:
        return Categories(members, values)

    last_places = _last_places_of_bands(totals[occurring])
    first_places = [0, *(last_places[:-1] + 1)]
    lows: list[Any] = [values[place] for place in first_places]
    highs: list[Any] = [values[place] for place in last_places]
    if side.kind == "user":
        # The lowest and the highest value may be those of one person, so we do not tell them.
        lows[0] = None
        highs[-1] = None
    bounds = list(zip(lows, highs, strict=True))
    bands = np.searchsorted(last_places, members.indices)
    members = sparse.csr_array((members.data, bands, members.indptr), (len(side), len(bounds)))
    return Categories(members, [band_text(low, high) for low, high in bounds], bounds)


def band_text(low: Any, high: Any) -> str:
    """Return what to call the values from `low` to `high`. An open end is None.

    >>> band_text(None, 23), band_text(24, 29.5), band_text(1995, 1995), band_text(45, None)
    ('up to 23', '24–29.5', '1995', '45 and over')
    """
    if low is None:
        return f"up to {_bound_text(high)}"
    if high is None:
        return f"{_bound_text(low)} and over"
    if low == high:
        return _bound_text(low)
    # A dash would be hard to read beside a minus sign, or between dates.
    separator = " to " if "-" in _bound_text(low) else "–"
    return f"{_bound_text(low)}{separator}{_bound_text(high)}"


def descriptive_attributes(side: Side) -> list[str]:
    """Return the names of the attributes that describe the nodes, as titles and ids do not."""
    names = list(side.attributes)
    if "year" not in names and side.has_attribute("year"):
        names.append("year")
    return [name for name in names if _is_descriptive(side, name)]


def _is_descriptive(side: Side, name: str) -> bool:
    if not isinstance(name, str) or name in _NOT_DESCRIPTIVE or _NAME_OF_AN_ID.search(name):
        return False
    values, members, is_ordered = _values_of(side, name)
    # Text that most nodes have all to themselves, such as an address, is an id under another name.
    return is_ordered or len(values) <= max(members.nnz / 2, _MAX_FEW_VALUES)


def _values_of(side: Side, name: str) -> _Values:
    known = _values_cache.setdefault(side, {})
    if name not in known:
        known[name] = _read_values(side, name)
    return known[name]


def _read_values(side: Side, name: str) -> _Values:
    if name == "year" and not np.isnan(side.years).all():
        by_node = pd.Series(side.years).dropna().astype(int)
    else:
        by_node = pd.Series(side.attribute_values(name), dtype=object).explode().dropna()
        by_node = by_node.map(lambda value: value if isinstance(value, Hashable) else str(value))
    value_type = pd.api.types.infer_dtype(by_node)
    if value_type in _DATE_TYPES:
        by_node = pd.to_datetime(by_node, utc=True).dt.date
    is_ordered = by_node.index.is_unique and value_type in (*_NUMBER_TYPES, *_DATE_TYPES)

    codes, distinct = pd.factorize(by_node)
    values = id_index(distinct)
    order = node_order(values)
    places = np.argsort(order)[codes]
    members = sparse.csr_array((np.ones(len(places), int), (by_node.index, places)), (len(side), len(values)))
    # A node that lists a value twice still counts once.
    members.data[:] = 1
    return _Values(values[order].tolist(), members, is_ordered)


def _last_places_of_bands(totals: np.ndarray) -> np.ndarray:
    """Return the place of each band's last value. `totals` counts the nodes of each value, in their order.

    Nodes of one value stay together, so a very common value leaves fewer bands.
    """
    running_totals = np.cumsum(totals)
    targets = running_totals[-1] * np.arange(1, _MAX_BANDS) / _MAX_BANDS
    # No band but the last may end at the last value, so there are two bands at least.
    nearest = np.abs(running_totals[:-1, None] - targets).argmin(axis=0)
    return np.append(np.unique(nearest), len(totals) - 1)


def _bound_text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if value.is_integer() else f"{value:.6g}"
