"""The positions, colors and sizes with which Gephi draws the nodes of a graph file.

GEXF holds all three in its "viz" module. In GraphML, Gephi takes the attributes x and y for the position.
"""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.colors import REST, channels_of, labels_to_color, shades_for
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.nodes import Nodes
from bipartite_rec.graph.partitions import NO_COMMUNITY, Assignment
from bipartite_rec.graph.side import stated_popularity

Positions: TypeAlias = Mapping[Hashable, Any] | pd.Series

# Gephi measures sizes and positions in one unit. In it, these are the radii of the discs, and the distance
# that a map leaves between the nodes if they lie on an even grid.
_MIN_RADIUS = 3.0
_MAX_RADIUS = 20.0
_SPACING = 70.0
# Turning by this angle again and again spreads any number of points evenly around a circle.
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def add_viz(G: nx.Graph, nodes: Nodes, pos: Positions | None, assignment: Assignment | None) -> None:
    """Give each node of `G` GEXF's attribute ``viz``: a size, and a position and a color if there are any."""
    styles: list[dict[str, Any]] = [{"size": radius} for radius in _radii(G, nodes).tolist()]
    if pos is not None:
        for style, (x, y) in zip(styles, _positions(G, nodes, pos).tolist(), strict=True):
            style["position"] = {"x": x, "y": y}
    if assignment is not None:
        for style, (red, green, blue) in zip(styles, _colors(assignment).tolist(), strict=True):
            style["color"] = {"r": red, "g": green, "b": blue}
    for node, style in zip(nodes.names, styles, strict=True):
        # What a node has from an earlier file stays, unless it is set here.
        earlier_style = G.nodes[node].get("viz")
        G.nodes[node]["viz"] = {**earlier_style, **style} if isinstance(earlier_style, Mapping) else style


def add_x_and_y(G: nx.Graph, nodes: Nodes, pos: Positions) -> None:
    """Give each node of `G` its position as the attributes ``x`` and ``y``."""
    for node, (x, y) in zip(nodes.names, _positions(G, nodes, pos).tolist(), strict=True):
        G.nodes[node].update(x=x, y=y)


def _radii(G: nx.Graph, nodes: Nodes) -> np.ndarray:
    """Return radii that grow with the square root of each node's ``popularity``, or else of its degree."""
    degrees = np.array([G.degree[node] for node in nodes.names])
    popularity = stated_popularity(nodes.sides, degrees)
    shares = popularity / (popularity.max(initial=0) or 1)
    return _MIN_RADIUS + (_MAX_RADIUS - _MIN_RADIUS) * np.sqrt(shares)


def _colors(assignment: Assignment) -> np.ndarray:
    """Return each node's red, green and blue. As in the figures, the smaller communities are gray."""
    labels = assignment.labels
    sizes = np.bincount(labels[labels != NO_COMMUNITY])
    colored = labels_to_color(sizes, nodes_drawn=sizes)
    numbers = assignment.numbers[colored].tolist()
    shade_of_number = shades_for(numbers)
    shades = np.full(len(labels), REST)
    for label, number in zip(colored, numbers, strict=True):
        shades[labels == label] = shade_of_number[number]
    return channels_of(shades)


def _positions(G: nx.Graph, nodes: Nodes, pos: Positions) -> np.ndarray:
    """Return an (x, y) for every node, in Gephi's unit. As in NetworkX, y runs up."""
    xy = given_points(nodes, pos)
    # Layouts run from about -1 to 1, which one disc would cover. So they are enlarged, but keep their shape.
    width = np.max(np.nanmax(xy, axis=0) - np.nanmin(xy, axis=0))
    needed_width = _SPACING * np.sqrt(len(xy))
    if 0 < width < needed_width:
        xy *= needed_width / width
    if np.isnan(xy).any():
        edges = nx.to_scipy_sparse_array(G, nodes.names, weight=None, dtype=float)
        _place_among_neighbors(xy, edges + edges.T)
        _place_on_rim(xy)
    return xy


def given_points(nodes: Nodes, pos: Positions) -> np.ndarray:
    """Return the caller's (x, y) for each node, or NaN for a node that `pos` lacks."""
    if not isinstance(pos, Mapping | pd.Series):
        raise TypeError(f"pos must be a dict from node to (x, y), not {type(pos).__name__}.")
    xy = np.full((len(nodes), 2), np.nan)
    for position, point in enumerate(nodes.values_by_node(pos, "pos")):
        if point is not None:
            xy[position] = _require_point(point, nodes.names[position])
    if np.isnan(xy).all():
        raise DataError(Argument("pos"), " holds no position. Give it two numbers for each node.")
    return xy


def _require_point(point: Any, node: Hashable) -> np.ndarray:
    try:
        xy = np.asarray(point, float).reshape(2)
    except (TypeError, ValueError):
        xy = np.full(2, np.nan)
    if not np.isfinite(xy).all():
        raise DataError(Argument("pos"), f" needs two numbers for a node, but has {point!r} for {node!r}.")
    return xy


def _place_among_neighbors(xy: np.ndarray, edges: sparse.csr_array) -> None:
    """Put each node that is at NaN near the mean of its placed neighbors, working outward from `xy`."""
    while True:
        is_placed = ~np.isnan(xy[:, 0])
        n_placed_neighbors = edges @ is_placed
        next_nodes = np.flatnonzero(~is_placed & (n_placed_neighbors > 0))
        if not len(next_nodes):
            return
        means = edges[next_nodes] @ np.nan_to_num(xy) / n_placed_neighbors[next_nodes, None]
        # A step aside keeps a node from hiding its only neighbor, or a node with the same neighbors.
        xy[next_nodes] = means + _SPACING / 2 * _directions(next_nodes * _GOLDEN_ANGLE)


def _place_on_rim(xy: np.ndarray) -> None:
    """Put the nodes that are still at NaN on a circle around all the others."""
    is_placed = ~np.isnan(xy[:, 0])
    center = xy[is_placed].mean(axis=0)
    radius = np.linalg.norm(xy[is_placed] - center, axis=1).max() + _SPACING
    angles = np.linspace(0, 2 * np.pi, np.count_nonzero(~is_placed), endpoint=False)
    xy[~is_placed] = center + radius * _directions(angles)


def _directions(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])
