"""The arguments that the figures of a graph and the explorer share, checked and resolved in one place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from bipartite_rec.colors import REST
from bipartite_rec.communities import Communities, Hierarchy
from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.display.node_values import NodeValues, SizeScale, Values, node_values
from bipartite_rec.display.shown_communities import (
    Coloring,
    Levels,
    TestedCommunities,
    as_levels,
    communities_to_show,
    districts_to_show,
)
from bipartite_rec.display.wording import is_nameless
from bipartite_rec.errors import Argument, DataError, UsageError, require_attribute_name, require_count
from bipartite_rec.graph import Biadjacency, Nodes, Side
from bipartite_rec.graph.biadjacency import link_attribute_label
from bipartite_rec.graph.from_networkx import has_one_side
from bipartite_rec.maps.source import MapSource
from bipartite_rec.plurals import counted
from bipartite_rec.projection import Projection

Weight = str | Literal[False] | None


def weight_for(communities: Levels | None, weight: Weight) -> str | None:
    """Return the edge attribute to draw with: by default the one that the communities were found with."""
    if weight is False:
        return None
    if weight is not None:
        return require_attribute_name(weight)
    if isinstance(communities, Hierarchy):
        return communities.best.weight
    levels = [] if communities is None else as_levels(communities)
    if levels and isinstance(levels[0], Communities) and levels[0].modularity_kind == "Barber":
        return levels[0].weight
    return None


def map_source_for(
    graph: AnyGraph, communities: Levels | None, weight: Weight, onto: str = "items"
) -> MapSource:
    """Convert the input of a map. A projection lacks the attribute that its communities were found with."""
    return MapSource.of(graph, weight_for(None if has_one_side(graph) else communities, weight), onto)


@dataclass(eq=False)
class GraphView:
    """A graph, and what the caller asked to see on it. A node is a position in `nodes`.

    Attributes
    ----------
    graph
        The whole graph.
    sides
        The `Side` objects that are drawn: both, or for a map one. These are not the nouns of ``sides=``.
    given_communities, color, size, seed
        The caller's arguments.
    weight
        The edge attribute that a link counts for, as `weight_for` has resolved it.
    depth
        How many levels of communities to find if none are given.
    """

    graph: Biadjacency | Projection
    sides: tuple[Side, ...]
    given_communities: Levels | None = None
    color: Values | None = None
    size: Values | None = None
    weight: str | None = None
    seed: int = 0
    depth: int = 1

    def __post_init__(self) -> None:
        require_count("seed", self.seed, 0)
        if self.weight is not None and isinstance(self.graph, Biadjacency):
            self.weight = link_attribute_label(self.graph, self.weight)
        self.nodes = Nodes(self.sides)
        self.color_values = None if self.color is None else self.values(self.color, "color")
        self.size_values = None if self.size is None else self.values(self.size, "size")
        if self.size_values is not None and not self.size_values.numeric:
            raise UsageError(
                Argument("size"), " needs numbers. For categories, pass ", Argument("color"), "."
            )

    def values(self, given: Values, argument: str) -> NodeValues:
        """Return each node's value of an attribute, a measure or a dict. `argument` names it in errors."""
        return node_values(
            self.graph, self.nodes, given, argument, self._communities_for_a_measure, self.weight
        )

    def _communities_for_a_measure(self) -> Communities:
        if self.tested.communities is None:
            raise DataError(
                "That measure needs communities, and none beat chance here. Pass ",
                Argument("communities"),
                ".",
            )
        return self.tested.communities.described

    @cached_property
    def tested(self) -> TestedCommunities:
        """The communities to show, with their test against chance. They are found on first use."""
        # On a map, an id that fits both sides is taken for a node of the side that is drawn.
        likely_kind = self.sides[0].kind if len(self.sides) == 1 else None
        return communities_to_show(
            self.graph, self.given_communities, self.weight, self.seed, self.depth, likely_kind
        )

    def zoom_to(self, number: int) -> tuple[np.ndarray, str]:
        """Show one community's districts from here on. Return its drawn nodes, and words to name it by."""
        require_count("within", number, 0)
        communities = self.tested.communities
        all_nodes = np.arange(len(self.nodes))
        label_of_number = {}
        if communities is not None:
            labels = np.unique(communities.labels[self.in_graph(all_nodes)]).tolist()
            label_of_number = {communities.numbers[label]: label for label in labels}
        if communities is None or number not in label_of_number:
            count = counted(len(label_of_number), "communities")
            raise DataError(Argument("within", number), f" names none of the map's {count}.")

        members = communities.labels == label_of_number[number]
        nodes = all_nodes[members[self.in_graph(all_nodes)]]
        names = [entry.names[0] for entry in self.coloring(nodes).entries]
        words = f" in community {number}"
        if names and not is_nameless(names, number):
            words += f": {names[0]}"
        self.tested = districts_to_show(self.graph, communities, members, self.weight, self.seed)
        return nodes, words

    def in_graph(self, nodes: np.ndarray) -> np.ndarray:
        """Return positions among all the graph's nodes, where users come first even if not drawn."""
        if isinstance(self.graph, Biadjacency) and self.sides[0].kind == "item":
            return nodes + len(self.graph.users)
        return nodes

    def coloring(self, nodes: np.ndarray, most: int = REST) -> Coloring:
        """Return the communities of `nodes`, without hues if the caller's `color` needs those."""
        communities = self.tested.communities
        if communities is None:
            return Coloring.plain(len(nodes))
        coloring = communities.coloring(self.in_graph(nodes), most)
        if self.sides[-1].kind == "user" and isinstance(self.graph, Biadjacency):
            coloring = coloring.of_users()
        return coloring if self.color_values is None else coloring.neutral()

    def sizes(self, nodes: np.ndarray, default_name: str, default_values: np.ndarray) -> SizeScale:
        """Return the caller's sizes of `nodes`, or else sizes by the default values, which get no key."""
        if self.size_values is None:
            return SizeScale(NodeValues(default_name, default_values.astype(float)), has_key=False)
        return SizeScale(self.size_values.take(nodes))
