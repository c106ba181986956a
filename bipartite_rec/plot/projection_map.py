"""The map of a projection, and its layout."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.errors import Argument, DataError, UsageError, require_count
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.plot.content.figure_data import FigureData, Labels, Weight, weight_for
from bipartite_rec.plot.content.node_style import sizes_of
from bipartite_rec.plot.content.node_values import NodeValues, Values
from bipartite_rec.plot.content.shown_communities import Coloring, Levels
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, SOLID_MARKS, Canvas, Size
from bipartite_rec.plot.drawing.wording import (
    SIDES,
    Sides,
    Wording,
    counted,
    noun_for,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.plot.map.embedding import MOST_FOR_STRESS, embed
from bipartite_rec.plot.map.neighbors import closest, heaviest, mappable, popularity_of, side_of_map
from bipartite_rec.plot.map.node_link import FEW, NodeLinkDiagram
from bipartite_rec.plot.map.positions import beside_neighbors, largest_radius, nominal_box, spaced
from bipartite_rec.projection import Projection

Positions = Mapping[Hashable, Any]
Highlight = Iterable[Any] | Mapping[str, Iterable[Any]]

_MOST_NODES = 5000  # more discs than this cannot be told apart on a page
_NEIGHBORS = 10  # of each node, that decide its position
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
        Positions by node, as from `layout` or NetworkX. They are kept, but for the scale. A node
        without one goes beside its closest neighbor.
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
    graph, weight = _converted(P, communities, weight)
    side, popularity = side_of_map(graph), popularity_of(graph)
    data = FigureData(graph, (side,), communities, color, size, labels, weight, seed, depth=2)
    noun, name, candidates = noun_for(side, sides), "", np.arange(len(side))
    if within is not None:
        candidates, name = data.zoom_to(within)
    highlights = _highlights(side, highlight)
    # The shortest list goes first, so that ten recommendations are named before a long history.
    lists = sorted(highlights.values(), key=len)
    shown = _most_popular(popularity, candidates, max_nodes, np.concatenate([data.named, *lists]))
    neighbors, links, links_each = _links_among(graph, shown, weight)
    xy = _embedded(neighbors, links, seed) if pos is None else _completed(side, shown, pos, neighbors, seed)

    markers = np.full(len(shown), ITEM_MARK)
    for own, marker in zip(highlights.values(), _MARKERS, strict=False):
        markers[np.searchsorted(shown, own)] = marker
    marked = [np.searchsorted(shown, own[np.argsort(-popularity[own], kind="stable")]) for own in lists]
    grouped = data.color is None or data.given is not None or within is not None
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
    verdict = data.finding.verdict if grouped else ""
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
    graph, weight = _converted(P, communities, weight)
    side, popularity = side_of_map(graph), popularity_of(graph)
    everyone = np.arange(len(side))
    if pos is None:
        shown = _most_popular(popularity, everyone, max_nodes, everyone[:0])
        (neighbors, links, _), box = _links_among(graph, shown, weight), nominal_box(_sheet(len(shown)))
        relative = sizes_of(NodeValues("", popularity[shown].astype(float))).relative
        radii = relative * largest_radius(relative, box)
        placed = spaced(_embedded(neighbors, links, seed), radii, box)
        xy = np.full((len(side), 2), np.nan)
        xy[shown] = (placed - (box.width / 2, box.height / 2)) * 2 / box.width
        if len(shown) < len(side):
            xy = np.clip(beside_neighbors(xy, _both_ways(closest(graph, everyone, 5, weight)), seed), -1, 1)
    else:
        xy = _completed(side, everyone, pos, closest(graph, everyone, _NEIGHBORS, weight), seed)
    return dict(zip(side.nodes, xy * (1, -1), strict=True))


def _converted(
    P: AnyGraph, communities: Levels | None, weight: Weight
) -> tuple[Biadjacency | Projection, str | None]:
    """The graph, and the weight that is still to be applied to it."""
    if isinstance(P, Projection) or is_one_mode(P):
        return mappable(P, weight_for(None, weight)), None
    weight = weight_for(communities, weight)
    return mappable(P, weight), weight


def _sheet(count: int) -> Size:
    return (800.0, 580.0) if count > 40 else (560.0, 400.0)


def _most_popular(
    popularity: np.ndarray, candidates: np.ndarray, most: int, wanted: np.ndarray
) -> np.ndarray:
    """The `wanted` nodes, and the most popular `candidates` up to `most` in all."""
    wanted = np.unique(wanted)
    if max(require_count("max_nodes", most), len(wanted)) > _MOST_NODES:
        raise UsageError(
            f"A map holds {_MOST_NODES:,} nodes at most. Lower ",
            Argument("max_nodes", bare=True),
            ", or mark fewer.",
        )
    order = candidates[np.argsort(-popularity[candidates], kind="stable")]
    if len(order) > FEW and popularity[order].any():
        order = order[popularity[order] > 0]
    return np.sort(pd.unique(np.concatenate([wanted, order]))[: max(most, len(wanted))])


def _both_ways(neighbors: sparse.csr_array) -> sparse.csr_array:
    return neighbors.maximum(neighbors.T).tocsr()


def _links_among(
    graph: Biadjacency | Projection, nodes: np.ndarray, weight: str | None
) -> tuple[sparse.csr_array, sparse.csr_array, int | None]:
    """Each node's neighbors; the links to draw; and how many of those each keeps, or None if they are all."""
    each = 5 if len(nodes) > FEW else 3
    # Enough of each row to tell whether all the links are few enough to draw.
    reach = _NEIGHBORS if isinstance(graph, Biadjacency) and len(nodes) > MOST_FOR_STRESS else len(nodes)
    found = closest(graph, nodes, reach, weight)
    neighbors = heaviest(found, _NEIGHBORS)
    if found.nnz <= 2 * each * len(nodes) and (np.diff(found.indptr) < reach).all():
        return neighbors, _both_ways(found), None
    return neighbors, _both_ways(heaviest(neighbors, each)), each


def _embedded(neighbors: sparse.csr_array, links: sparse.csr_array, seed: int) -> np.ndarray:
    return embed(neighbors if neighbors.shape[0] > MOST_FOR_STRESS else links, seed)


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


def _completed(
    side: Side, nodes: np.ndarray, pos: Positions, neighbors: sparse.csr_array, seed: int
) -> np.ndarray:
    """The positions of `nodes`, with y running down: from `pos`, or else by their neighbors."""
    if not isinstance(pos, Mapping):
        raise TypeError(f"pos must be a dict from node to (x, y), not {type(pos).__name__}.")
    xy = np.full((len(nodes), 2), np.nan)
    for row, node in enumerate(side.nodes[position] for position in nodes):
        with suppress(KeyError, TypeError, ValueError):
            xy[row] = np.reshape(pos[node], 2)
        if node in pos and not np.isfinite(xy[row]).all():
            raise DataError(
                Argument("pos"), f" needs two numbers for a node, but has {pos[node]!r} for {node!r}."
            )
    if np.isnan(xy).all():
        raise DataError(
            Argument("pos"), f" holds none of the map's nodes, such as {node!r}. Key it by node name."
        )
    return beside_neighbors(xy * (1, -1), _both_ways(neighbors), seed)
