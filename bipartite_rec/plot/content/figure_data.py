"""The arguments of a figure of a graph, checked and resolved.

To the `GraphView` that they share with the explorer, figures add labels: the nodes whose names are written.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from bipartite_rec.display.graph_view import GraphView, Weight, weight_for
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import has_names, names_of
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.plot.content.node_style import NodeColors, colors_of

Labels = bool | int | Iterable[Any] | None


@dataclass(eq=False)
class FigureData(GraphView):
    """A graph and how a figure shows it.

    Attributes
    ----------
    labels
        The caller's argument: False, a number of nodes to name, or those nodes.
    named
        The nodes that `labels` lists, if it lists any.
    max_labels
        How many nodes `labels` allows to be named, or None if that is left to the figure.
    """

    labels: Labels = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.named = np.empty(0, np.intp)
        self.max_labels: int | None = None
        if self.labels is None or self.labels is True:
            return
        if isinstance(self.labels, Integral):
            self.max_labels = require_count("labels", int(self.labels), 0)
        else:
            self.named = np.unique(self.nodes.locate_all(self.labels))
            self.max_labels = len(self.named)

    def colors(self, nodes: np.ndarray) -> NodeColors | None:
        """Return the colors that the caller's ``color=`` gives `nodes`, if there is one."""
        return None if self.color_values is None else colors_of(self.color_values.take(nodes))

    def names(self, nodes: np.ndarray) -> list[str]:
        """Return the text of each node's label."""
        names = np.empty(len(nodes), object)
        for side, offset in self.nodes.sides_with_offsets():
            is_on_side = (nodes >= offset) & (nodes < offset + len(side))
            names[is_on_side] = names_of(side, nodes[is_on_side] - offset)
        return names.tolist()

    def label_candidates(self, nodes: np.ndarray, order: np.ndarray, ids_too: bool) -> np.ndarray:
        """Return those of `order` that may get a label. It lists places in `nodes`, the most wanted first.

        Nodes that have only codes for names are left out, unless `ids_too` or the caller asked for labels.
        """
        if len(self.named):
            return order[np.isin(nodes[order], self.named)]
        if self.max_labels == 0:
            return order[:0]
        if ids_too or self.labels is not None:
            return order
        has_name = np.repeat([has_names(side) for side in self.sides], [len(side) for side in self.sides])
        return order[has_name[nodes[order]]]


@dataclass(eq=False)
class BipartiteData(FigureData):
    """The data of a figure that shows both sides. Among its nodes the users come first, then the items."""

    graph: Biadjacency

    @classmethod
    def of(
        cls,
        G: GraphLike,
        communities: Levels | None,
        *,
        color: Values | None = None,
        size: Values | None = None,
        labels: Labels = None,
        weight: Weight = None,
        seed: int = 0,
    ) -> "BipartiteData":
        """Convert and check the arguments of a public figure function."""
        attribute = weight_for(communities, weight)
        B = as_biadjacency(G, attribute)
        return cls(B, (B.user_side, B.item_side), communities, color, size, attribute, seed, labels=labels)

    @property
    def n_users(self) -> int:
        return len(self.graph.users)
