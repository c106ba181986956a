"""A node attribute as categories: which nodes have which value.

A node may have several values, such as its genres, or none. Numbers and dates with many distinct values are
cut into bands that hold about equally many nodes.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.graph.conditions import value_as_text
from bipartite_rec.graph.side import Side, split_values

_MAX_BANDS = 5
# Up to so many distinct values are categories as they stand, even if they are numbers.
_MAX_FEW_VALUES = 10
# The ends of bands of fractions are shown with so many digits, or with more if they would look alike.
_MIN_DIGITS = 3
_MAX_DIGITS = 17
# These attributes name a node, or were worked out from the links, and so say nothing new of it.
_NOT_DESCRIPTIVE = ("title", "label", "name", "popularity", "community", "viz", "pos")
# This matches names such as "id", "imdb_id", "imdbId", "userid", "IMDb URL" and "zip_code".
_NAME_OF_AN_ID = re.compile(r"(?i:(^|[\W_])((user|item|movie)?id|url|zip(_?code)?))$|[a-z](Id|ID|URL)$")


class _Values(NamedTuple):
    """The distinct values of an attribute in their order, and a nodes x values matrix of who has each."""

    values: list[Hashable]
    members: sparse.csr_array
    n_ordered: int  # The first so many values are numbers or dates, and may be cut into bands.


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
        The lowest and the highest value of each band, or None for an open end. The bands come first.
    """

    members: sparse.csr_array
    values: list[Hashable]
    bounds: list[tuple[Any, Any]]

    def places_of(self, cell: Any) -> list[int]:
        """Return the category of each value that some other node has, or -1 for a value that is in none."""
        return [self._place_of(value) for value in split_values(cell)]

    def _place_of(self, value: Any) -> int:
        texts = [value_as_text(known) for known in self.values]
        if value_as_text(value) in texts:
            return texts.index(value_as_text(value))
        if not self.bounds:
            return -1
        highs = [high for _, high in self.bounds[:-1]]
        try:
            comparable = pd.Timestamp(value).date() if isinstance(highs[0], date) else float(value)
        except (TypeError, ValueError):
            return -1
        return bisect_left(highs, comparable)


def categories_of(
    side: Side, name: str, is_counted: np.ndarray | None = None, max_bands: int = _MAX_BANDS
) -> Categories:
    """Return the categories that the attribute `name` has among all nodes, or those marked in `is_counted`.

    The other nodes are in no category. Any text among numbers, such as "unknown", stays a category.
    """
    values, members, n_ordered = _values_of(side, name)
    if is_counted is not None:
        members = sparse.csr_array(members.multiply(is_counted[:, None]))
        members.eliminate_zeros()
    totals = members.sum(axis=0)
    occurring = np.flatnonzero(totals)
    values = [values[place] for place in occurring]
    members = members[:, occurring]
    n_ordered = int(np.count_nonzero(occurring < n_ordered))
    if n_ordered <= _MAX_FEW_VALUES:
        return Categories(members, values, bounds=[])

    last_places = _last_places_of_bands(totals[occurring[:n_ordered]], max_bands)
    bounds = _bounds_of_bands(values, last_places, has_open_ends=side.kind == "user")
    names: list[Hashable] = [*(band_text(low, high) for low, high in bounds), *values[n_ordered:]]
    band_of_value = np.searchsorted(last_places, np.arange(n_ordered))
    category_of_value = np.append(band_of_value, np.arange(len(bounds), len(names)))
    entries = (members.data, category_of_value[members.indices], members.indptr)
    return Categories(sparse.csr_array(entries, (len(side), len(names))), names, bounds)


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
    values, members, n_ordered = _values_of(side, name)
    # Text that most nodes have all to themselves, such as an address, is an id under another name.
    return len(values) - n_ordered <= max(members.nnz / 2, _MAX_FEW_VALUES)


def _values_of(side: Side, name: str) -> _Values:
    known = _values_cache.setdefault(side, {})
    if name not in known:
        known[name] = _read_values(side, name)
    return known[name]


def _read_values(side: Side, name: str) -> _Values:
    if name == "year" and not np.isnan(side.years).all():
        cells = [[] if np.isnan(year) else [int(year)] for year in side.years.tolist()]
    else:
        cells = side.attribute_values(name)
    nodes = np.arange(len(side)).repeat([len(cell) for cell in cells])
    entries = [_plain(value) for cell in cells for value in cell]
    # Values that read alike, such as 7 and "7", are one value.
    value_by_text: dict[str, Any] = {}
    texts = [value_as_text(value) for value in entries]
    for text, value in zip(texts, entries, strict=True):
        value_by_text.setdefault(text, value)

    # Numbers in lists are codes, such as the ids of tags, and have no order.
    has_lists = any(len(cell) > 1 for cell in cells)
    numbers = [text for text, value in value_by_text.items() if _is_number(value)]
    dates = [text for text, value in value_by_text.items() if isinstance(value, date)]
    ordered = sorted(numbers or dates, key=value_by_text.__getitem__)
    in_order = [*ordered, *sorted(value_by_text.keys() - set(ordered))]
    place_of_text = {text: place for place, text in enumerate(in_order)}
    places = np.array([place_of_text[text] for text in texts], np.intp)
    members = sparse.csr_array((np.ones(len(places), int), (nodes, places)), (len(side), len(in_order)))
    # A node that lists a value twice still counts once.
    members.data[:] = 1
    return _Values([value_by_text[text] for text in in_order], members, 0 if has_lists else len(ordered))


def _plain(value: Any) -> Any:
    """Return a value as a number, a truth value, a day, or else as text that any table can hold."""
    if isinstance(value, datetime | np.datetime64):
        return pd.Timestamp(value).date()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Real | date):
        return value
    return str(value).encode(errors="replace").decode()


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _last_places_of_bands(totals: np.ndarray, max_bands: int) -> np.ndarray:
    """Return the place of each band's last value. `totals` counts the nodes of each value, in their order.

    Nodes of one value stay together, so a very common value leaves fewer bands.
    """
    running_totals = np.cumsum(totals)
    targets = running_totals[-1] * np.arange(1, max_bands) / max_bands
    # No band but the last may end at the last value, so there are two bands at least.
    nearest = np.abs(running_totals[:-1, None] - targets).argmin(axis=0)
    return np.append(np.unique(nearest), len(totals) - 1)


def _bounds_of_bands(
    values: list[Any], last_places: np.ndarray, has_open_ends: bool
) -> list[tuple[Any, Any]]:
    first_places = [0, *(last_places[:-1] + 1)]
    ends = [values[place] for band in zip(first_places, last_places, strict=True) for place in band]
    for digits in range(_MIN_DIGITS, _MAX_DIGITS + 1):
        rounded = [_rounded(end, digits) for end in ends]
        if len(set(rounded)) == len(set(ends)):
            break
    if has_open_ends:
        # The lowest and the highest value may be those of one person, so we do not tell them.
        rounded[0] = None
        rounded[-1] = None
    return list(zip(rounded[::2], rounded[1::2], strict=True))


def _rounded(value: Any, digits: int) -> Any:
    """Round a fraction to so many significant digits. Whole numbers and dates stay as they are."""
    if not isinstance(value, float) or value.is_integer():
        return value
    return float(f"{value:.{digits}g}")


def _bound_text(value: Any) -> str:
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)
