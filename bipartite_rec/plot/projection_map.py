"""The map of a projection, on which similar nodes lie close, and the positions that it gives them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.display.graph_view import Weight, map_source_for
from bipartite_rec.display.node_values import NodeValues, SizeScale, Values
from bipartite_rec.display.shown_communities import Coloring, Levels
from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    names_of,
    noun_for,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.graph import GraphLike, Side, nodes_of
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.from_networkx import has_one_side
from bipartite_rec.graph.side import kind_of_targets
from bipartite_rec.io.gephi import Positions
from bipartite_rec.maps import Map, MapSource
from bipartite_rec.plot.content.figure_data import FigureData, Labels
from bipartite_rec.plot.drawing.canvas import ITEM_MARKER, SOLID_MARKERS, Canvas, Size
from bipartite_rec.plot.map.node_link import NodeLinkDiagram
from bipartite_rec.plot.map.positions import largest_radius, nominal_box, spread_out
from bipartite_rec.plurals import counted

Highlight = Iterable[Any] | Mapping[str, Iterable[Any]]

# More discs than this cannot be told apart on a page.
_MAX_NODES = 5000
_MAX_NODES_ON_SMALL_FIGURE = 40
_NODES_AROUND = 40
_HIGHLIGHT_MARKERS = (ITEM_MARKER, *SOLID_MARKERS)
_FOCUS_MARKER = SOLID_MARKERS[0]


class _MarkedList(NamedTuple):
    """Nodes that share a marker and an entry in the key, as positions in the side that is mapped."""

    name: str
    nodes: np.ndarray
    marker: str
    is_path: bool = False


def projection(
    P: AnyGraph,
    communities: Levels | None = None,
    *,
    onto: str | None = None,
    around: Hashable | None = None,
    color: Values | None = None,
    size: Values | None = None,
    labels: Labels = None,
    weight: Weight = None,
    highlight: Highlight | None = None,
    within: int | None = None,
    pos: Positions | None = None,
    max_nodes: int = 900,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map on which similar items, or similar users, lie close together.

    The positions come from the links alone, and never from the colors.

    Parameters
    ----------
    P : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or any projection of one. For a bipartite graph, `similar` decides which nodes are
        close.
    communities : Communities, Hierarchy, list of sets or dict, optional
        The communities to color by. By default they are found with `hierarchy`, or for a projection with
        `leiden`. They get shaded territories only if they were found on the bipartite graph, beat chance, and
        lie apart.
    onto : {"items", "users"}, optional
        The side of a bipartite graph to map. By default it is the side of `around` or of a path in
        `highlight`, and otherwise the items.
    around : int or str, optional
        A node, by id, node name or title. The map then shows only that node, the 40 most like it, and any in
        `highlight` or `labels`.
    color : str, dict or Series, optional
        What to color the nodes by: a node attribute, a name from `measure`, "year", or a value for each node.
        Numbers get a color bar, and categories a legend. By default the color shows the community.
    size : str, dict or Series, optional
        What to size the nodes by: a numeric node attribute, a name from `measure`, "year", or a number for
        each node.
    labels : False, int or list, optional
        Which nodes to name: none, this many, or the nodes in this list.
    weight : str or False, optional
        The edge attribute that weights the links when communities are found, or the edges of a projection on
        the map. By default it is the one that the communities were found with. False counts each as 1.
    highlight : list, DataFrame or dict, optional
        Nodes to mark and name: ids, node names, titles, or a table from ``recommend``, `similar` or `path`. A
        path is drawn as a line. A dict of up to four such lists gives each its own marker and legend entry.
    within : int, optional
        The number of a community. The map then shows only that one, colored by the finer communities inside
        it.
    pos : dict or Series, optional
        Positions to keep, such as `layout` or NetworkX gives. A node without one goes beside its closest
        neighbor.
    max_nodes : int, default 900
        The most nodes to show, up to 5,000. The most popular are chosen.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none. ``ax.get_label()`` returns the caption.
    sides : (str, str), default ("users", "items")
        What to call the users and the items, in the plural, such as ``("plants", "pollinators")``.
    seed : int, default 0
        The seed for the layout and the default communities. The same seed draws the same picture.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The finished figure. Save it with ``ax.figure.savefig("figure.pdf")``.

    See Also
    --------
    plot.explore : Make an interactive map.
    plot.layout : Compute the positions of a map.
    plot.communities : Draw the communities.

    References
    ----------
    L. van der Maaten and G. Hinton (2008). Visualizing data using t-SNE. JMLR 9, 2579-2605.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.projection(br.datasets.southern_women(), highlight=["E8"])
    >>> "E8" in [text.get_text() for text in ax.texts]
    True
    """
    header = require_header(title, caption)
    require_sides(sides)
    keys_by_name = _highlighted_keys(highlight)
    onto = _side_to_map(P, onto, around, keys_by_name.values())
    source = map_source_for(P, communities, weight, onto)
    side = source.side
    depth = 1 if within is None else 2
    data = FigureData(
        source.graph, (side,), communities, color, size, source.weight, seed, depth=depth, labels=labels
    )

    candidates = np.arange(len(side))
    title_ending = ""
    if within is not None:
        candidates, title_ending = data.zoom_to(within)
    noun = noun_for(side, sides)
    focus = None if around is None else side.locate(around)
    highlights = _marked_lists(side, keys_by_name, focus)
    required = np.concatenate([data.named, *(marked.nodes for marked in highlights)])
    if focus is None:
        node_map = _figure_map(source, max_nodes, candidates, required)
        default_title = f"A map of the {noun}{title_ending}"
        text = _selection_caption(node_map, len(candidates), noun)
    else:
        room = require_count("max_nodes", max_nodes) - len(np.unique(required))
        closest = _surroundings(source, focus, candidates, room)
        node_map = _figure_map(source, max_nodes, closest, np.append(required, closest))
        (name,) = names_of(side, [focus])
        default_title = f"Around {name}{title_ending}"
        text = _surroundings_caption(node_map, len(closest), noun, name, within)
    xy = node_map.positions(seed) if pos is None else node_map.given_positions(pos, seed)
    # A map in the caller's colors shows communities only if the caller asked for those too.
    shows_communities = color is None or communities is not None or within is not None
    coloring = data.coloring(node_map.nodes) if shows_communities else Coloring.plain(len(node_map.nodes))
    diagram = _diagram(data, node_map, coloring, highlights, xy, users=sides[0], is_fixed=pos is not None)

    text += _lines_caption(node_map)
    if shows_communities:
        text += data.tested.verdict
        if source.weight is not None:
            text += f" The communities are weighted by {one_line(source.weight)}."

    canvas = Canvas(ax, _figure_size(len(node_map.nodes)))
    box = canvas.write_header(header, default_title, text, diagram.caption)
    diagram.draw(canvas, box, [(marked.name, marked.marker) for marked in highlights])
    return canvas.ax


def layout(
    P: AnyGraph,
    communities: Levels | None = None,
    *,
    onto: str | None = None,
    weight: Weight = None,
    pos: Positions | None = None,
    max_nodes: int = 900,
    seed: int = 0,
) -> dict[Hashable, np.ndarray]:
    """Compute the positions of the map, to reuse in several figures, in NetworkX or in Gephi.

    Parameters
    ----------
    P : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or any projection of one.
    communities : Communities, Hierarchy, list of sets or dict, optional
        They only supply the default `weight`, and never move a node.
    onto : {"items", "users"}, optional
        The side of a bipartite graph to place. By default it is the items.
    weight : str or False, optional
        The edge attribute that weights the edges of a projection. False counts each as 1.
    pos : dict or Series, optional
        Positions to keep. Only the nodes that it lacks are placed.
    max_nodes : int, default 900
        The number of popular nodes that are laid out, up to 5,000. Every other node goes beside its closest
        neighbor, or on the rim if it has none.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    dict
        An (x, y) array for each node, to pass as ``pos=``. Without `pos`, it lies between -1 and 1.

    See Also
    --------
    plot.projection : Draw a map.
    write_graph : Write a graph for Gephi.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> pos = br.plot.layout(G)
    >>> len(pos)
    14
    >>> ax = br.plot.projection(G, pos=pos)
    """
    require_count("seed", seed, 0)
    source = map_source_for(P, communities, weight, _side_to_map(P, onto))
    if pos is None:
        xy = _new_layout(source, max_nodes, seed)
    else:
        xy = Map.of_every_node(source).given_positions(pos, seed)
    # On a canvas y runs down, and in NetworkX and Matplotlib it runs up.
    return dict(zip(source.side.nodes, xy * (1, -1), strict=True))


def _side_to_map(
    graph: AnyGraph, onto: str | None, around: Hashable | None = None, highlighted: Collection[Any] = ()
) -> str:
    """Return `onto`, or else the side of `around` or that which a `highlighted` path or list is of."""
    require_choice("onto", onto, ("items", "users", None))
    if onto is not None:
        return onto
    if around is None and "user" in map(kind_of_targets, highlighted) and not has_one_side(graph):
        return "users"
    paths = [keys for keys in highlighted if _is_path(keys)]
    if (around is None and not paths) or has_one_side(graph):
        return "items"
    nodes = nodes_of(cast(GraphLike, graph))
    if around is not None:
        side, _ = nodes.locate_on_side(around)
        return f"{side.kind}s"
    names = paths[0]["node"].tolist()
    joins_users = any(side.kind == "user" and (side.match_names(names) >= 0).any() for side in nodes.sides)
    return "users" if joins_users else "items"


def _surroundings(source: MapSource, focus: int, candidates: np.ndarray, room: int) -> np.ndarray:
    """Return the `candidates` that are most like the node `focus`: as many as have `room`, or else one."""
    closest = source.closest_to(focus, candidates, min(max(room, 1), _NODES_AROUND))
    if len(closest):
        return closest
    problem = f"Nothing is around {source.side.describe([focus])}: "
    if len(candidates) < len(source.side):
        raise DataError(problem, "no node of that community is like it. Leave out ", Argument("within"), ".")
    cause = "no node that shares a neighbor with it is like it" if source.is_bipartite else "it has no edge"
    raise DataError(f"{problem}{cause}. Choose another node, or leave out ", Argument("around"), ".")


def _new_layout(source: MapSource, max_nodes: int, seed: int) -> np.ndarray:
    """Return every node's position, between -1 and 1. Those that the figure shows lie as they do there."""
    all_nodes = np.arange(len(source.side))
    node_map = _figure_map(source, max_nodes, all_nodes, required=all_nodes[:0])
    box = nominal_box(_figure_size(len(node_map.nodes)))
    relative_radii = SizeScale(NodeValues("", node_map.popularity.astype(float))).relative
    radii = relative_radii * largest_radius(relative_radii, box)
    on_canvas = spread_out(node_map.positions(seed), radii, box)
    xy = np.full((len(all_nodes), 2), np.nan)
    xy[node_map.nodes] = (on_canvas - (box.width / 2, box.height / 2)) * 2 / box.width
    if len(node_map.nodes) == len(all_nodes):
        return xy
    return np.clip(Map.of_every_node(source, k=5).completed(xy, seed), -1, 1)


def _figure_size(n_nodes: int) -> Size:
    return (560.0, 400.0) if n_nodes <= _MAX_NODES_ON_SMALL_FIGURE else (800.0, 580.0)


def _figure_map(source: MapSource, max_nodes: int, candidates: np.ndarray, required: np.ndarray) -> Map:
    """Return the map of the `required` nodes and the most popular `candidates`, unless those are too many."""
    max_nodes = require_count("max_nodes", max_nodes)
    if max(max_nodes, len(np.unique(required))) > _MAX_NODES:
        raise UsageError(
            f"A map holds {_MAX_NODES:,} nodes at most. Lower ",
            Argument("max_nodes", bare=True),
            ", or mark fewer.",
        )
    return Map.for_figure(source, max_nodes, candidates, required)


def _highlighted_keys(highlight: Highlight | None) -> dict[str, Any]:
    """Return each of the caller's lists of nodes, by the name that it has in the key."""
    if highlight is None:
        return {}
    # G[user] is a mapping too, from a user's items to the attributes of the links, and it is one list.
    if isinstance(highlight, dict) and not any(isinstance(value, dict) for value in highlight.values()):
        return {name: from_arrow(keys) for name, keys in highlight.items()}
    keys = from_arrow(highlight)
    return {"On the path" if _is_path(keys) else "Highlighted": keys}


def _marked_lists(side: Side, keys_by_name: dict[str, Any], focus: int | None) -> list[_MarkedList]:
    """Give each list a marker. The node `focus` is a list too, and the last, so that its marker prevails."""
    markers = [marker for marker in _HIGHLIGHT_MARKERS if focus is None or marker != _FOCUS_MARKER]
    if len(keys_by_name) > len(markers):
        raise UsageError(
            Argument("highlight", bare=True),
            f" takes {len(markers)} lists at most, not {len(keys_by_name)}. Join some.",
        )
    lists = [
        _MarkedList(one_line(name), side.locate_all(keys), marker, _is_path(keys))
        for (name, keys), marker in zip(keys_by_name.items(), markers, strict=False)
    ]
    if focus is not None:
        (name,) = names_of(side, [focus])
        lists.append(_MarkedList(name, np.array([focus]), _FOCUS_MARKER))
    return lists


def _is_path(highlight: Any) -> bool:
    """Tell whether `highlight` is a table from `path`."""
    return isinstance(highlight, pd.DataFrame) and {"node", "score", "shared"} <= set(highlight)


def _diagram(
    data: FigureData,
    node_map: Map,
    coloring: Coloring,
    highlights: list[_MarkedList],
    xy: np.ndarray,
    *,
    users: str,
    is_fixed: bool,
) -> NodeLinkDiagram:
    """Return the diagram of a map at the positions `xy`, which are the caller's if `is_fixed`."""
    nodes = node_map.nodes
    popularity = node_map.popularity
    sizes = data.sizes(nodes, "popularity", popularity)
    markers = np.full(len(nodes), ITEM_MARKER)
    steps: list[tuple[int, int]] = []
    for marked in highlights:
        places = np.searchsorted(nodes, marked.nodes)
        markers[places] = marked.marker
        if marked.is_path:
            steps += pairwise(places.tolist())
    widths = _edge_widths(node_map.edges)
    return NodeLinkDiagram(
        data=data,
        nodes=nodes,
        coloring=coloring,
        popularity=popularity,
        sizes=sizes,
        markers=markers,
        links=node_map.edges,
        widths=widths,
        positions=xy,
        users=users,
        is_fixed=is_fixed,
        highlighted=_in_naming_order(node_map, highlights),
        steps=np.array(steps, np.intp).reshape(-1, 2),
    )


def _edge_widths(edges: sparse.csr_array) -> np.ndarray:
    """Return a width around 1 for each edge in the upper triangle."""
    weights = sparse.triu(edges, 1).tocoo().data
    if not len(weights):
        return weights
    return np.clip(weights / np.median(weights), 0.5, 2)


def _in_naming_order(node_map: Map, highlights: list[_MarkedList]) -> np.ndarray:
    """Return the highlighted nodes as places on the map, list by list and the most popular first."""
    places = [np.empty(0, np.intp)]
    # The shortest list goes first, so that ten recommendations are named before a long history.
    for highlighted in sorted((marked.nodes for marked in highlights), key=len):
        order = np.argsort(-node_map.source.popularity[highlighted], kind="stable")
        places.append(np.searchsorted(node_map.nodes, highlighted[order]))
    return pd.unique(np.concatenate(places))


def _selection_caption(node_map: Map, n_candidates: int, noun: str) -> str:
    """Return the sentences that say which nodes are drawn, and what their positions mean."""
    n_shown = len(node_map.nodes)
    text = counted(n_candidates, noun)
    if n_shown < n_candidates:
        text = f"{n_shown:,} of {text}, chosen by popularity"
    return f"{text}. Similar ones lie close." if node_map.neighbors.nnz else f"{text}."


def _surroundings_caption(node_map: Map, n_closest: int, noun: str, name: str, within: int | None) -> str:
    """Return the sentence that says which nodes are drawn around the node called `name`."""
    text = f"The {counted(n_closest, noun)}"
    if within is not None:
        text += f" of community {within}"
    text += f" most like {name}"
    n_others = len(node_map.nodes) - n_closest - 1
    return f"{text}, and {n_others:,} more, chosen by name." if n_others else f"{text}."


def _lines_caption(node_map: Map) -> str:
    """Return the sentence that says which edges are drawn, with a space before it."""
    if not node_map.neighbors.nnz:
        return " No two of them are joined."
    if node_map.n_edges is None:
        return f" Lines: each one's {node_map.edges_per_node} most similar on the map."
    edges = counted(node_map.n_edges, "edges")
    if node_map.edges_per_node is None:
        return f" Lines: the {edges} among them."
    # These need not be the heaviest edges, since some weightings are first corrected for popularity.
    return f" Lines join each to its {node_map.edges_per_node} closest, out of {edges} among them."
