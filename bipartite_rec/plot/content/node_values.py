"""What ``color=`` and ``size=`` name: a number or some categories for each node."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.communities import Communities, years_of
from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.side import object_array
from bipartite_rec.measures import MEASURES, OF_COMMUNITIES, measure
from bipartite_rec.plot.drawing.wording import one_line
from bipartite_rec.projection import Projection

Values: TypeAlias = str | Mapping[Any, Any] | pd.Series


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


def node_values(
    graph: Biadjacency | Projection,
    sides: Sequence[Side],
    given: Values,
    argument: str,
    communities: Callable[[], Communities | None] = lambda: None,
) -> NodeValues:
    """The values that ``argument=given`` stands for, for the nodes of `sides`, one side after the other.

    `communities` is called only for a measure that needs them.
    """
    if isinstance(given, str):
        name, values = given, _named(graph, sides, given, argument, communities)
    elif isinstance(given, Mapping | pd.Series):
        name, values = getattr(given, "name", None) or "", _looked_up(sides, given, argument)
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
    if isinstance(value, str):
        value = value.split("|")
    several = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(filter(None, map(one_line, several)))


def _named(
    graph: Biadjacency | Projection,
    sides: Sequence[Side],
    name: str,
    argument: str,
    communities: Callable[[], Communities | None],
) -> np.ndarray:
    if any(name in side.attributes for side in sides):
        return np.concatenate([side.attributes.get(name, np.full(len(side), None)) for side in sides])
    if name == "year":
        if np.isnan(years := np.concatenate([years_of(side) for side in sides])).all():
            raise DataError(
                Argument(argument, name), " needs an attribute 'year', or titles such as 'Fargo (1996)'."
            )
        return years.astype(object)
    if isinstance(graph, Projection):
        measures = {"degree": np.diff(graph.matrix.indptr), "popularity": graph.popularity}
        if name in measures:
            return measures[name].astype(object)
        choices = list(measures)
    else:
        if name in (choices := list(MEASURES)):
            needed = communities() if name in OF_COMMUNITIES else None
            return _looked_up(sides, measure(graph, name, communities=needed)[name], argument)
    known = dict.fromkeys([*chain.from_iterable(side.attributes for side in sides), "year", *choices])
    raise UsageError(
        Argument(argument, name),
        f" names no attribute or measure of these nodes. They have {', '.join(map(repr, known))}.",
    )


def _looked_up(sides: Sequence[Side], given: Mapping[Any, Any] | pd.Series, argument: str) -> np.ndarray:
    """The values by node name; failing that, by the ids of a lone side."""
    table: dict[Hashable, Any] = dict(given.items())
    if len(table) < len(given):
        raise DataError(Argument(argument), " has several values for one node. Keep one for each.")
    nodes = list(chain.from_iterable(side.nodes for side in sides))
    for keys in [nodes, sides[0].ids.tolist()] if len(sides) == 1 else [nodes]:
        if not table.keys().isdisjoint(keys):
            return object_array(list(map(table.get, keys)))
    raise DataError(
        Argument(argument), f" holds none of the nodes, such as {nodes[-1]!r}. Key it by node name."
    )
