"""The map of a projection, and its layout."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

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
    counted,
    noun_for,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.errors import Argument, UsageError, require_count
from bipartite_rec.graph import Side
from bipartite_rec.maps import Map, MapSource
from bipartite_rec.maps.map import Positions
from bipartite_rec.plot.content.figure_data import FigureData, Labels
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, SOLID_MARKS, Canvas, Size
from bipartite_rec.plot.map.node_link import NodeLinkDiagram
from bipartite_rec.plot.map.positions import largest_radius, nominal_box, spaced

Highlight = Iterable[Any] | Mapping[str, Iterable[Any]]

_MOST_NODES = 5000  # more discs than this cannot be told apart on a page
_MARKERS = (ITEM_MARK, *SOLID_MARKS)


def projection(
    P: AnyGraph,
    communities: Levels | None = None,
    *,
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
    """Draw a map on which similar nodes lie close. Positions come from the links, never from the colors.

    Parameters
    ----------
    P
        Any projection, dense or directed, as a graph or a `Projection`; or a bipartite graph or
        `Biadjacency`, whose items are mapped.
    communities
        A `Communities`, a list of sets of nodes, a dict, or the levels from `hierarchy`. By default
        ``hierarchy(P, levels=2, seed=seed)``, or `leiden` for a one-mode graph. They get territories
        only if they beat chance and lie apart.
    color, size
        A node attribute, a name from `measure`, "year", or a dict or Series by node. Numbers get a
        color bar or a size key, and categories a legend.
    labels
        False, how many nodes to name, or which.
    weight
        The edge attribute that a link counts for. By default the one that the communities were
        found with; False for none.
    highlight
        Nodes to mark and name: ids, node names, titles, or a table from ``recommend``. A dict of up
        to four such lists gives each its own marker, under its key.
    within
        A community's number: map only that one, colored by its districts.
    pos
        Positions by id, node name or title, as from `layout` or NetworkX. They are kept, but for the
        scale. A node without one goes beside its closest neighbor.
    max_nodes
        How many nodes to show, up to 5,000. The most popular are chosen.
    title, caption
        Text in place of the figure's own, or False for none. ``ax.get_label()`` gives the caption.
    sides
        What to call the users and the items, in the plural.
    seed
        The same seed draws the same picture.
    ax
        Where to draw; by default in a new figure.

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
    source = map_source_for(P, communities, weight)
    side, popularity, weight = source.side, source.popularity, source.weight
    data = FigureData(source.graph, (side,), communities, color, size, weight, seed, depth=2, labels=labels)
    noun, name, candidates = noun_for(side, sides), "", np.arange(len(side))
    if within is not None:
        candidates, name = data.zoom_to(within)
    highlights = _highlights(side, highlight)
    # The shortest list goes first, so that ten recommendations are named before a long history.
    lists = sorted(highlights.values(), key=len)
    node_map = _figure_map(source, max_nodes, candidates, required=np.concatenate([data.named, *lists]))
    shown, links, links_each = node_map.nodes, node_map.edges, node_map.edges_per_node
    xy = node_map.positions(seed) if pos is None else node_map.given_positions(pos, seed)

    markers = np.full(len(shown), ITEM_MARK)
    for own, marker in zip(highlights.values(), _MARKERS, strict=False):
        markers[np.searchsorted(shown, own)] = marker
    marked = [np.searchsorted(shown, own[np.argsort(-popularity[own], kind="stable")]) for own in lists]
    grouped = data.color is None or data.given_communities is not None or within is not None
    weights = sparse.triu(links, 1).tocoo().data
    diagram = NodeLinkDiagram(
        data,
        shown,
        data.coloring(shown) if grouped else Coloring.plain(len(shown)),
        popularity[shown],
        data.sizes(shown, "popularity", popularity[shown]),
        markers,
        links,
        np.clip(weights / np.median(weights), 0.5, 2) if len(weights) else weights,
        xy,
        pos is not None,
        pd.unique(np.concatenate([shown[:0], *marked])),
    )

    count = counted(len(candidates), noun)
    text = count if len(shown) >= len(candidates) else f"{len(shown):,} of {count}, chosen by popularity"
    text += (
        f", each linked to its {links_each} closest{' of these' * (len(shown) < len(side))}"
        if links_each
        else ", and their links"
    )
    text += "." if weight is None else f", weighted by {one_line(weight)}."
    canvas = Canvas(ax, _sheet(len(shown)))
    verdict = data.tested.verdict if grouped else ""
    box = canvas.header(header, f"A map of the {noun}{name}", text + verdict, diagram.caption)
    diagram.draw(canvas, box, list(zip(highlights, _MARKERS, strict=False)))
    return canvas.ax


def layout(
    P: AnyGraph,
    communities: Levels | None = None,
    *,
    weight: Weight = None,
    pos: Positions | None = None,
    max_nodes: int = 900,
    seed: int = 0,
) -> dict[Hashable, np.ndarray]:
    """Return the map's position for each node, between -1 and 1, for ``pos=`` here or in NetworkX.

    The arguments are those of `projection`, but `communities` only tell the default `weight`. Of a
    bipartite graph, the items get positions. A node beyond `max_nodes`, or one that `pos` lacks, goes
    beside its closest placed neighbor, or to the rim if it has none.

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
    source = map_source_for(P, communities, weight)
    if pos is None:
        xy = _new_layout(source, max_nodes, seed)
    else:
        xy = Map.of_every_node(source).given_positions(pos, seed)
    # On a sheet y runs down, and in NetworkX and Matplotlib it runs up.
    return dict(zip(source.side.nodes, xy * (1, -1), strict=True))


def _new_layout(source: MapSource, max_nodes: int, seed: int) -> np.ndarray:
    """Return every node's position: that on the figure for the nodes that it shows, scaled to -1 to 1."""
    all_nodes = np.arange(len(source.side))
    node_map = _figure_map(source, max_nodes, all_nodes, required=all_nodes[:0])
    box = nominal_box(_sheet(len(node_map.nodes)))
    relative = SizeScale(NodeValues("", node_map.popularity.astype(float))).relative
    on_sheet = spaced(node_map.positions(seed), relative * largest_radius(relative, box), box)
    xy = np.full((len(all_nodes), 2), np.nan)
    xy[node_map.nodes] = (on_sheet - (box.width / 2, box.height / 2)) * 2 / box.width
    if len(node_map.nodes) == len(all_nodes):
        return xy
    return np.clip(Map.of_every_node(source, k=5).completed(xy, seed), -1, 1)


def _sheet(count: int) -> Size:
    return (800.0, 580.0) if count > 40 else (560.0, 400.0)


def _figure_map(source: MapSource, max_nodes: int, candidates: np.ndarray, required: np.ndarray) -> Map:
    max_nodes = require_count("max_nodes", max_nodes)
    if max(max_nodes, len(np.unique(required))) > _MOST_NODES:
        raise UsageError(
            f"A map holds {_MOST_NODES:,} nodes at most. Lower ",
            Argument("max_nodes", bare=True),
            ", or mark fewer.",
        )
    return Map.for_figure(source, max_nodes, candidates, required)


def _highlights(side: Side, highlight: Highlight | None) -> dict[str, np.ndarray]:
    if highlight is None:
        return {}
    # G[user] is a mapping too: from a user's items to the attributes of the links.
    named = isinstance(highlight, dict) and not any(isinstance(own, dict) for own in highlight.values())
    lists = highlight if named and isinstance(highlight, dict) else {"Highlighted": highlight}
    if len(lists) > len(_MARKERS):
        raise UsageError(
            Argument("highlight", bare=True),
            f" takes {len(_MARKERS)} lists at most, not {len(lists)}. Join some.",
        )
    return {one_line(name): side.locate_all(own) for name, own in lists.items()}
