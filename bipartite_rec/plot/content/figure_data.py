"""The arguments that the figures of a graph share, checked and resolved in one place."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import Any, Literal

import numpy as np

from bipartite_rec.errors import Argument, DataError, UsageError, require_attribute_name, require_count
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.plot.content.node_style import NodeColors, NodeSizes, colors_of, sizes_of
from bipartite_rec.plot.content.node_values import NodeValues, Values, node_values
from bipartite_rec.plot.content.shown_communities import (
    Coloring,
    Finding,
    Levels,
    as_levels,
    find,
    find_within,
    holds_values,
)
from bipartite_rec.plot.drawing.palette import REST
from bipartite_rec.plot.drawing.wording import counted, has_names, names_of
from bipartite_rec.projection import Projection

Labels = bool | int | Iterable[Any] | None
Weight = str | Literal[False] | None


def weight_for(communities: Levels | None, weight: Weight) -> str | None:
    """The edge attribute to draw with: by default the one that the communities were found with."""
    if weight is not None:
        return None if weight is False else require_attribute_name(weight)
    first = next(iter(as_levels(communities)), None) if communities is not None else None
    return getattr(first, "weight", None) if getattr(first, "modularity_kind", None) == "Barber" else None


@dataclass(eq=False)
class FigureData:
    """A graph and how to show it. Nodes are positions along `sides`, the sides of it that are drawn."""

    graph: Biadjacency | Projection
    sides: tuple[Side, ...]
    given: Levels | None
    color: Values | None
    size: Values | None
    labels: Labels
    weight: str | None
    seed: int
    depth: int = 1  # the levels to find if none are given

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        both = (
            self.sides if isinstance(self.graph, Projection) else (self.graph.user_side, self.graph.item_side)
        )
        if holds_values(self.given, both):
            if self.color is not None:
                raise UsageError(
                    Argument("communities"),
                    " holds values, not communities. Pass either it or ",
                    Argument("color"),
                    ".",
                )
            self.given, self.color = None, self.given
        self._colors, self._sizes = self.values("color"), self.values("size")
        if self._sizes is not None and not self._sizes.numeric:
            raise UsageError(
                Argument("size"), " needs numbers. For categories, pass ", Argument("color"), "."
            )
        self.most_named: int | None = None
        self.named = np.empty(0, np.intp)  # the nodes that the caller listed
        if self.labels is False or (isinstance(self.labels, Integral) and self.labels is not True):
            self.most_named = require_count("labels", int(self.labels), 0)
        elif self.labels is not None and self.labels is not True:
            self.named = self.locate_all(self.labels)
            self.most_named = len(self.named)

    def values(self, argument: str) -> NodeValues | None:
        if (given := getattr(self, argument)) is None:
            return None
        return node_values(self.graph, self.sides, given, argument, self.communities_for_a_measure)

    def communities_for_a_measure(self) -> Any:
        if self.finding.communities is None:
            raise DataError(
                "That measure needs communities, and none beat chance here. Pass ",
                Argument("communities"),
                ".",
            )
        return self.finding.communities.described

    @cached_property
    def finding(self) -> Finding:
        return find(self.graph, self.given, self.weight, self.seed, self.depth)

    def zoom_to(self, number: int) -> tuple[np.ndarray, str]:
        """Show one community's districts from here on. Return its drawn nodes, and words to name it by."""
        communities, everyone = self.finding.communities, np.arange(sum(map(len, self.sides)))
        require_count("within", number, 0)
        labels = (
            [] if communities is None else np.unique(communities.labels[self.in_graph(everyone)]).tolist()
        )
        label = next((label for label in labels if communities.numbers[label] == number), None)  # type: ignore[union-attr]
        if communities is None or label is None:
            raise DataError(
                Argument("within", number), f" names none of the map's {counted(len(labels), 'communities')}."
            )
        members = communities.labels == label
        nodes = everyone[members[self.in_graph(everyone)]]
        names = [name for plate in self.coloring(nodes).plates for name in plate.names[:1]]
        self.finding = find_within(self.graph, communities, members, self.weight, self.seed)
        return nodes, f" in community {number}" + (
            f": {' · '.join(names)}" if names != [f"Community {number}"] else ""
        )

    def in_graph(self, nodes: np.ndarray) -> np.ndarray:
        """Positions among all the graph's nodes, where users come first even if they are not drawn."""
        hidden = isinstance(self.graph, Biadjacency) and self.sides[0].kind == "item"
        return nodes + self.graph.matrix.shape[0] * hidden

    def coloring(self, nodes: np.ndarray, most: int = REST) -> Coloring:
        """The communities of `nodes`, without hues if those show values."""
        if (communities := self.finding.communities) is None:
            return Coloring.plain(len(nodes))
        coloring = communities.coloring(self.in_graph(nodes), most)
        return coloring if self._colors is None else coloring.neutral()

    def colors(self, nodes: np.ndarray) -> NodeColors | None:
        return None if self._colors is None else colors_of(self._colors.take(nodes))

    def sizes(self, nodes: np.ndarray, name: str, values: np.ndarray) -> NodeSizes:
        """The caller's sizes of `nodes`, or else these `values`, which need no key."""
        if self._sizes is None:
            return sizes_of(NodeValues(name, values.astype(float)), keyed=False)
        return sizes_of(self._sizes.take(nodes))

    def _by_side(self, nodes: np.ndarray) -> Iterable[tuple[Side, np.ndarray, np.ndarray]]:
        start = 0
        for side in self.sides:
            places = np.flatnonzero((nodes >= start) & (nodes < start + len(side)))
            yield side, places, nodes[places] - start
            start += len(side)

    def names(self, nodes: np.ndarray) -> list[str]:
        named = chain.from_iterable(
            zip(p, names_of(side, own), strict=True) for side, p, own in self._by_side(nodes)
        )
        return [name for _, name in sorted(named)]

    def to_name(self, nodes: np.ndarray, order: np.ndarray, ids_too: bool) -> np.ndarray:
        """Those places in `nodes` that may get a label: of `order`, which has the most wanted first."""
        if len(self.named):
            return order[np.isin(nodes[order], self.named)]
        if ids_too or self.labels is not None:
            return order if self.most_named != 0 else order[:0]
        worthy = np.concatenate(
            [places for side, places, _ in self._by_side(nodes) if has_names(side)] or [order[:0]]
        )
        return order[np.isin(order, worthy)]

    def locate(self, key: Any) -> int:
        """The node that an id, a node name or a title stands for, on whichever side."""
        found = [side.matches(key) for side in self.sides]
        if len(found) == 2 and all(found):
            names = [side.nodes[own[0]] for side, own in zip(self.sides, found, strict=True)]
            raise DataError(f"{key!r} names both a user and an item. Pass {names[0]!r} or {names[1]!r}.")
        if found[0] or len(found) == 1 or str(key).startswith("user:"):
            return self.sides[0].locate(key)
        return len(self.sides[0]) + self.sides[1].locate(key)

    def locate_all(self, keys: Any) -> np.ndarray:
        if len(self.sides) == 1 or hasattr(keys, "columns"):
            nodes = self.sides[-1].locate_all(keys) + sum(map(len, self.sides[:-1]))
        else:
            keys = [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else keys
            nodes = np.array([self.locate(key) for key in keys], np.intp)
        return np.unique(nodes)
