"""What ``color=`` and ``size=`` stand for: a number or some categories for each node.

`node_values` finds the values. `NumberScale` turns numbers into places on a color bar, and `SizeScale`
turns them into the radii of discs.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.communities import Communities
from bipartite_rec.display.wording import amount, one_line
from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import Biadjacency, Nodes
from bipartite_rec.graph.side import FIRST_YEAR, LAST_YEAR, object_array, split_values
from bipartite_rec.measures import COMMUNITY_MEASURES, MEASURES, WEIGHTED_MEASURES, measure
from bipartite_rec.projection import Projection

Values: TypeAlias = str | Mapping[Any, Any] | pd.Series
# The smallest disc has this share of the radius of the largest.
_MIN_RELATIVE_RADIUS = 0.12
# A color scale is logarithmic if the largest value is more than so many times the median.
_MAX_LINEAR_SKEW = 20
# A linear color scale ends at these quantiles.
_SCALE_QUANTILES = (0.02, 0.98)
# If they span more than this share of the whole range anyway, it ends at the extremes.
_MAX_CLIPPED_SPAN = 0.85


class NodeValues(NamedTuple):
    """A value for each node, and what to call those values.

    `values` holds either floats, with NaN for a node that has none, or a tuple of category names for each
    node, which is empty for a node that has none.
    """

    name: str
    values: np.ndarray

    @property
    def numeric(self) -> bool:
        return self.values.dtype != object

    def take(self, positions: np.ndarray) -> "NodeValues":
        return NodeValues(self.name, self.values[positions])

    def categories(self, max_categories: int) -> tuple[list[str], np.ndarray]:
        """Return the commonest categories, and each node's place among them, or -1 if it is in none.

        A node that is in several takes the rarest of them, which tells most about it.
        """
        # Sorting first makes equally common categories come in alphabetical order.
        counts = Counter(sorted(chain.from_iterable(self.values)))
        names = [name for name, _ in counts.most_common(max_categories)]
        place_of_name = {name: place for place, name in enumerate(names)}
        places = [
            max((place_of_name.get(name, -1) for name in node_categories), default=-1)
            for node_categories in self.values
        ]
        return names, np.array(places, np.intp)


class NumberScale(NamedTuple):
    """A color scale from `low` to `high`, with `ticks` for its start, its middle and its end.

    The explorer's script reads these fields by their names.
    """

    low: float
    high: float
    logarithmic: bool
    ticks: list[str]

    @classmethod
    def of(cls, values: np.ndarray) -> "NumberScale":
        """Return a scale on which a few outliers do not give all the rest one color. No value may be NaN."""
        minimum = values.min()
        maximum = values.max()
        logarithmic = bool(minimum > 0 and maximum > _MAX_LINEAR_SKEW * np.median(values))
        low, high = np.quantile(values, _SCALE_QUANTILES, method="nearest")
        if logarithmic or high - low > _MAX_CLIPPED_SPAN * (maximum - minimum) or low == high:
            low = minimum
            high = maximum

        middle = np.sqrt(low * high) if logarithmic else (low + high) / 2
        are_years = minimum >= FIRST_YEAR and maximum <= LAST_YEAR
        ticks = [f"{value:.0f}" if are_years else amount(value) for value in (low, middle, high)]
        if low > minimum:
            ticks[0] = f"≤{ticks[0]}"
        if high < maximum:
            ticks[2] = f"≥{ticks[2]}"
        return cls(low, high, logarithmic, ticks)

    def shares(self, values: np.ndarray) -> np.ndarray:
        """Return how far along the scale each value lies, from 0 to 1."""
        transform = np.log if self.logarithmic else np.asarray
        start = transform(self.low)
        span = transform(self.high) - start
        clipped = np.clip(values, self.low, self.high)
        return (transform(clipped) - start) / (span or 1)


@dataclass(frozen=True, eq=False)
class SizeScale:
    """The sizes of discs whose areas grow with `values`. Only sizes that the caller asked for get a key."""

    values: NodeValues
    has_key: bool = True

    @cached_property
    def _known_values(self) -> np.ndarray:
        numbers = self.values.values
        return numbers[~np.isnan(numbers)]

    @cached_property
    def _range(self) -> tuple[float, float]:
        if not len(self._known_values):
            return 0, 0
        return self._known_values.min(), self._known_values.max()

    @cached_property
    def relative(self) -> np.ndarray:
        """Each node's radius, as a share of the largest."""
        return self.relative_radii(self.values.values)

    def relative_radii(self, values: np.ndarray) -> np.ndarray:
        """Return the radius for each of `values`, as a share of the largest. NaN gets the smallest."""
        minimum, maximum = self._range
        # The scale starts at zero, so that area reads as amount, unless all discs would then look alike.
        min_ratio_to_look_alike = 0.2 if self.has_key else 0.5
        would_look_alike = min_ratio_to_look_alike * maximum < minimum < maximum
        start = minimum if minimum < 0 or would_look_alike else 0
        shares = np.nan_to_num(values - start) / (maximum - start or 1)
        return _MIN_RELATIVE_RADIUS + (1 - _MIN_RELATIVE_RADIUS) * np.sqrt(shares)

    @property
    def samples(self) -> np.ndarray:
        """The values for a key: the smallest, the largest, and one whose disc is about halfway between."""
        if not self.has_key or not len(self._known_values):
            return np.empty(0)
        minimum, maximum = self._range
        # A quarter of the area is half of the radius.
        target = minimum + (maximum - minimum) / 4
        middle = self._known_values[np.abs(self._known_values - target).argmin()]
        return np.unique([minimum, middle, maximum])

    @property
    def caption(self) -> str:
        """What a caption says of the sizes, with a space before it."""
        text = f" Size: {self.values.name}." if self.values.name else ""
        if len(self._known_values) < len(self.values.values):
            text += " The smallest have no value."
        return text


def node_values(
    graph: Biadjacency | Projection,
    nodes: Nodes,
    given: Values,
    argument: str,
    communities: Callable[[], Communities],
    weight: str | None,
) -> NodeValues:
    """Return the value for each of `nodes` that the caller's ``argument=given`` stands for.

    `communities` is called only for a measure that needs them, and `weight` counts in one that can use it.
    """
    if isinstance(given, str):
        name = given
        values = _attribute_or_measure(graph, nodes, given, argument, communities, weight)
    elif isinstance(given, Mapping | pd.Series):
        name = getattr(given, "name", None) or ""
        values = nodes.values_by_node(given, argument)
    else:
        raise TypeError(
            f"{argument} must be the name of an attribute or a measure, or a dict or Series by node, "
            f"not {type(given).__name__}."
        )
    is_known = ~pd.isna(values)
    # The numbers of communities, and those in a categorical Series, are names and not amounts.
    is_categorical = name == "community" or isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
    if not is_categorical and _are_numbers(values[is_known]):
        numbers = np.where(is_known, values, np.nan).astype(float)
        return NodeValues(one_line(name), np.where(np.isfinite(numbers), numbers, np.nan))
    names = [_category_names(value) if known else () for value, known in zip(values, is_known, strict=True)]
    return NodeValues(one_line(name), object_array(names))


def _are_numbers(values: np.ndarray) -> bool:
    """Tell whether all `values` are real numbers. True and False count as categories."""
    types = set(map(type, values))
    return all(issubclass(value_type, Real) and value_type is not bool for value_type in types)


def _category_names(value: Any) -> tuple[str, ...]:
    names = [one_line(part) for part in split_values(value)]
    return tuple(name for name in names if name)


def _attribute_or_measure(
    graph: Biadjacency | Projection,
    nodes: Nodes,
    name: str,
    argument: str,
    communities: Callable[[], Communities],
    weight: str | None,
) -> np.ndarray:
    """Return each node's value of the attribute `name`, or of that measure if there is no such attribute."""
    if nodes.has_attribute(name):
        return nodes.attribute(name)
    if name == "year":
        raise DataError(
            Argument(argument, name), " needs an attribute 'year', or titles such as 'Fargo (1996)'."
        )
    if isinstance(graph, Projection):
        measures = {"degree": np.diff(graph.matrix.indptr), "popularity": graph.popularity}
        if name not in measures:
            raise _unknown_name_error(nodes, name, argument, list(measures))
        return measures[name].astype(object)
    if name not in MEASURES:
        raise _unknown_name_error(nodes, name, argument, list(MEASURES))
    partition = communities() if name in COMMUNITY_MEASURES else None
    table = measure(graph, name, communities=partition, weight=weight if name in WEIGHTED_MEASURES else None)
    return nodes.values_by_node(table[name], argument)


def _unknown_name_error(nodes: Nodes, name: str, argument: str, measures: list[str]) -> UsageError:
    attributes = [attribute for side in nodes.sides for attribute in side.attributes]
    choices = dict.fromkeys([*attributes, "year", *measures])
    return UsageError(
        Argument(argument, name),
        f" names no attribute or measure of these nodes. They have {', '.join(map(repr, choices))}.",
    )
