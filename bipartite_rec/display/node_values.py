"""What ``color=`` and ``size=`` name: a number or some categories for each node."""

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
from bipartite_rec.measures import MEASURES, OF_COMMUNITIES, measure
from bipartite_rec.projection import Projection

Values: TypeAlias = str | Mapping[Any, Any] | pd.Series
_SMALLEST_RADIUS = 0.12
_SKEWED = 20  # the ratio of the largest value to the median from which a scale is logarithmic


class NodeValues(NamedTuple):
    """`values` holds floats, NaN for none; or for each node a tuple of category names, empty for none."""

    name: str
    values: np.ndarray

    @property
    def numeric(self) -> bool:
        return self.values.dtype != object

    def take(self, positions: np.ndarray) -> "NodeValues":
        return NodeValues(self.name, self.values[positions])

    def categories(self, most: int) -> tuple[list[str], np.ndarray]:
        """The `most` commonest categories, and each node's place among them: -1 for none.

        A node with several takes the rarest of them, which tells most about it.
        """
        names = [name for name, _ in Counter(sorted(chain.from_iterable(self.values))).most_common(most)]
        places = {name: place for place, name in enumerate(names)}
        own = [max((places.get(name, -1) for name in names_), default=-1) for names_ in self.values]
        return names, np.array(own, np.intp)


class NumberScale(NamedTuple):
    """Numbers as shares of the way from `low` to `high`."""

    low: float
    high: float
    logarithmic: bool
    ticks: list[str]

    @classmethod
    def of(cls, known: np.ndarray) -> "NumberScale":
        """A scale on which a few outliers do not give all the rest one color."""
        least, most = known.min(), known.max()
        logarithmic = bool(least > 0 and most > _SKEWED * np.median(known))
        low, high = np.quantile(known, [0.02, 0.98], method="nearest")
        if logarithmic or high - low > 0.85 * (most - least) or low == high:
            low, high = least, most
        middle = np.sqrt(low * high) if logarithmic else (low + high) / 2
        years = least >= FIRST_YEAR and most <= LAST_YEAR
        ticks = [f"{value:.0f}" if years else amount(value) for value in (low, middle, high)]
        ticks = ["≤" * bool(low > least) + ticks[0], ticks[1], "≥" * bool(high < most) + ticks[2]]
        return cls(low, high, logarithmic, ticks)

    def shares(self, values: np.ndarray) -> np.ndarray:
        bent = np.log if self.logarithmic else np.asarray
        span = bent(self.high) - bent(self.low)
        return (bent(np.clip(values, self.low, self.high)) - bent(self.low)) / (span or 1)


@dataclass(frozen=True, eq=False)
class SizeScale:
    """The sizes of discs whose areas grow with `values`. Only sizes that the caller asked for get a key."""

    values: NodeValues
    has_key: bool = True

    @cached_property
    def _known(self) -> np.ndarray:
        return self.values.values[~np.isnan(self.values.values)]

    @cached_property
    def relative(self) -> np.ndarray:
        """Each node's radius, as a share of the largest."""
        return self.relative_radii(self.values.values)

    def relative_radii(self, values: np.ndarray) -> np.ndarray:
        least = self._known.min() if len(self._known) else 0
        most = self._known.max() if len(self._known) else 0
        # The scale starts at zero, so that area reads as amount, unless all discs would then look alike.
        is_narrow = (0.2 if self.has_key else 0.5) * most < least < most
        start = least if least < 0 or is_narrow else 0
        shares = np.nan_to_num(values - start) / (most - start or 1)
        return _SMALLEST_RADIUS + (1 - _SMALLEST_RADIUS) * np.sqrt(shares)

    @property
    def samples(self) -> np.ndarray:
        """The values for a key: the least, the greatest, and one whose disc is about halfway between."""
        if not self.has_key or not len(self._known):
            return np.empty(0)
        least = self._known.min()
        most = self._known.max()
        middle = self._known[np.abs(self._known - (least + (most - least) / 4)).argmin()]
        return np.unique([least, middle, most])

    @property
    def caption(self) -> str:
        text = f" Size: {self.values.name}." if self.values.name else ""
        if len(self._known) < len(self.values.values):
            text += " The smallest have no value."
        return text


def node_values(
    graph: Biadjacency | Projection,
    nodes: Nodes,
    given: Values,
    argument: str,
    communities: Callable[[], Communities | None] = lambda: None,
) -> NodeValues:
    """The values that ``argument=given`` stands for, for each of `nodes`.

    `communities` is called only for a measure that needs them.
    """
    if isinstance(given, str):
        name, values = given, _named(graph, nodes, given, argument, communities)
    elif isinstance(given, Mapping | pd.Series):
        name, values = getattr(given, "name", None) or "", nodes.values_by_node(given, argument)
    else:
        raise TypeError(
            f"{argument} must be the name of an attribute or a measure, or a dict or Series by node, "
            f"not {type(given).__name__}."
        )
    known = ~pd.isna(values)
    labelled = name == "community" or isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
    if not labelled and all(issubclass(t, Real) and t is not bool for t in set(map(type, values[known]))):
        numbers = np.where(known, values, np.nan).astype(float)
        return NodeValues(one_line(name), np.where(np.isfinite(numbers), numbers, np.nan))
    names = [_category_names(value) if there else () for value, there in zip(values, known, strict=True)]
    return NodeValues(one_line(name), object_array(names))


def _category_names(value: Any) -> tuple[str, ...]:
    names = [one_line(part) for part in split_values(value)]
    return tuple(name for name in names if name)


def _named(
    graph: Biadjacency | Projection,
    nodes: Nodes,
    name: str,
    argument: str,
    communities: Callable[[], Communities | None],
) -> np.ndarray:
    if nodes.has_attribute(name):
        return nodes.attribute(name)
    if name == "year":
        raise DataError(
            Argument(argument, name), " needs an attribute 'year', or titles such as 'Fargo (1996)'."
        )
    if isinstance(graph, Projection):
        measures = {"degree": np.diff(graph.matrix.indptr), "popularity": graph.popularity}
        if name in measures:
            return measures[name].astype(object)
        choices = list(measures)
    else:
        if name in (choices := list(MEASURES)):
            needed = communities() if name in OF_COMMUNITIES else None
            return nodes.values_by_node(measure(graph, name, communities=needed)[name], argument)
    known = dict.fromkeys([*chain.from_iterable(side.attributes for side in nodes.sides), "year", *choices])
    raise UsageError(
        Argument(argument, name),
        f" names no attribute or measure of these nodes. They have {', '.join(map(repr, known))}.",
    )
