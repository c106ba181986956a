"""A small graph, or a part of a large one, with its users in one row and its items in another.

`content.excerpts` chooses the nodes, and this module orders and draws them.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.colors import PLAIN, REST
from bipartite_rec.display.graph_view import Weight
from bipartite_rec.display.node_values import SizeScale, Values
from bipartite_rec.display.shown_communities import Coloring, Levels
from bipartite_rec.display.wording import SIDES, Sides, Wording, full_name, require_header, require_sides
from bipartite_rec.graph import GraphLike
from bipartite_rec.plot.content.community_links import degrees_of, share_inside, weight_noun
from bipartite_rec.plot.content.excerpts import Excerpt, choose_excerpt
from bipartite_rec.plot.content.figure_data import BipartiteData, Labels
from bipartite_rec.plot.content.node_style import NodeColors, line_widths
from bipartite_rec.plot.drawing.canvas import ITEM_MARKER, SMALL_FONT_SIZE, USER_MARKER, Box, Canvas, Size
from bipartite_rec.plot.drawing.crossings import few_crossings
from bipartite_rec.plot.drawing.keys import KeyItem, coloring_key, draw_key, marker_key, size_scale_key
from bipartite_rec.plot.drawing.palette import INK, fill
from bipartite_rec.plot.drawing.placement import NameRow
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, width_of, words_of, wrap

# In a longer row than this, bare ids are not worth printing.
_MAX_ROW_LENGTH_FOR_IDS = 40
_MAX_LINES_PER_NAME = 3
_MAX_VERTICAL_NAME_LENGTH = 150


class _TwoRows(NamedTuple):
    """What is drawn. `nodes` has the users from left to right, and then the items from left to right."""

    nodes: np.ndarray
    is_focus: np.ndarray
    coloring: Coloring
    colors: NodeColors | None
    sizes: SizeScale
    matrix: sparse.csr_array
    link_widths: np.ndarray
    widths_caption: str


def bipartite(
    G: GraphLike,
    communities: Levels | None = None,
    *,
    color: Values | None = None,
    size: Values | None = None,
    labels: Labels = None,
    weight: Weight = None,
    around: Any = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the users in one row and the items in another, ordered so that few links cross.

    If a side has over 120 nodes, only a sample is drawn, and the caption says so.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    communities : Communities, Hierarchy, list of sets or dict, optional
        The communities to show. By default they are found with `hierarchy`, and shown only if they beat
        chance.
    color : str, dict or Series, optional
        What to color the nodes by: a node attribute, a name from `measure`, "year", or a value for each node.
        Numbers get a color bar, and categories a legend. By default the color shows the community.
    size : str, dict or Series, optional
        What to size the nodes by: a numeric node attribute, a name from `measure`, "year", or a number for
        each node.
    labels : False, int or list, optional
        Which nodes to name: none, this many, or the nodes in this list.
    weight : str or False, optional
        The edge attribute that links are weighted by. By default it is the one that the communities were
        found with. False counts every link as 1.
    around : int or str, optional
        A user or an item, by id, node name or title. Only that node, its neighbors and the nodes most like it
        are then drawn. If it has many neighbors, a random sample of them is drawn.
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
    plot.communities : Draw the communities.
    plot.matrix : Draw the link matrix.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.bipartite(br.datasets.southern_women(), around="Flora Price")
    >>> ax.texts[0].get_text()
    'Around Flora Price'
    """
    header = require_header(title, caption)
    require_sides(sides)
    data = BipartiteData.of(G, communities, color=color, size=size, labels=labels, weight=weight, seed=seed)

    focus = None if around is None else data.nodes.locate(around)
    excerpt = choose_excerpt(data.graph, focus, data.named, sides, seed)
    all_links = data.graph.weighted(data.weight)
    rows = _arrange(data, all_links, excerpt, focus)
    row_length = max(rows.matrix.shape)
    ids_too = focus is not None or (not excerpt.is_sample and row_length <= _MAX_ROW_LENGTH_FOR_IDS)

    canvas = Canvas(ax, _figure_size(row_length, has_titles=data.graph.item_side.titles is not None))
    text = excerpt.caption + data.tested.verdict
    box = canvas.write_header(header, _title(data, focus, sides), text, _detail(data, all_links, rows))

    max_radius = min(0.48 * box.width / row_length, 0.035 * box.height + 1, 10)
    box = draw_key(canvas, box, _key(canvas, rows, sides, max_radius))
    xy = _draw_nodes(canvas, box, data, rows, max_radius, ids_too=ids_too)
    _draw_links(canvas, rows, xy, max_radius)
    return canvas.ax


def _arrange(
    data: BipartiteData, all_links: sparse.csr_array, excerpt: Excerpt, focus: int | None
) -> _TwoRows:
    """Order the nodes so that communities stay together and few links cross, and give them their styles."""
    coloring = data.coloring(np.concatenate([excerpt.users, excerpt.items + data.n_users]))
    _, groups = np.unique(coloring.labels, return_inverse=True)
    is_linked = all_links[excerpt.users][:, excerpt.items].toarray() > 0
    user_order, item_order = few_crossings(is_linked.astype(float), data.seed, groups)

    users = excerpt.users[user_order]
    items = excerpt.items[item_order]
    nodes = np.concatenate([users, items + data.n_users])
    matrix = all_links[users][:, items]
    link_widths, widths_caption = line_widths(matrix.data, data.weight)
    return _TwoRows(
        nodes=nodes,
        is_focus=np.zeros(len(nodes), bool) if focus is None else nodes == focus,
        coloring=coloring.take(np.concatenate([user_order, item_order + len(users)])),
        colors=data.colors(nodes),
        sizes=data.sizes(nodes, "links drawn", degrees_of(matrix)),
        matrix=matrix,
        link_widths=link_widths,
        widths_caption=widths_caption,
    )


def _title(data: BipartiteData, focus: int | None, sides: Sides) -> str:
    if focus is None:
        return f"The links between {sides[0]} and {sides[1]}"
    if focus < data.n_users:
        return f"Around {full_name(data.graph.user_side, focus)}"
    return f"Around {full_name(data.graph.item_side, focus - data.n_users)}"


def _detail(data: BipartiteData, all_links: sparse.csr_array, rows: _TwoRows) -> str:
    """Return the sentences that compare an excerpt with the whole graph, and that explain the styles."""
    text = ""
    communities = data.tested.communities
    if communities is not None and rows.matrix.nnz < all_links.nnz:
        here = share_inside(rows.matrix, rows.coloring.labels)
        overall = share_inside(all_links, communities.labels)
        text += (
            f" Share of {weight_noun(data.weight)} inside communities: {here:.0%} here, {overall:.0%} in all."
        )
    text += rows.widths_caption + rows.sizes.caption
    if rows.colors is None:
        return text + rows.coloring.gray_note
    return text + rows.colors.caption


def _figure_size(row_length: int, *, has_titles: bool) -> Size:
    max_width = max(860, 9 * row_length)
    width = float(np.clip(48 * row_length, 440, max_width))
    height = 490 if has_titles or row_length > 18 else 380
    return width, height


def _key(canvas: Canvas, rows: _TwoRows, sides: Sides, max_radius: float) -> list[KeyItem]:
    key = marker_key(canvas, [(sides[0], USER_MARKER), (sides[1], ITEM_MARKER)])
    key += size_scale_key(canvas, rows.sizes, max_radius)
    if rows.colors is not None:
        key += rows.colors.key(canvas)
    return key + coloring_key(canvas, rows.coloring, names=not canvas.narrow)


def _draw_nodes(
    canvas: Canvas, box: Box, data: BipartiteData, rows: _TwoRows, max_radius: float, *, ids_too: bool
) -> np.ndarray:
    """Draw both rows with their names, and return each node's position."""
    # The focus is named first, and then the nodes with most links.
    order = np.lexsort((-degrees_of(rows.matrix), ~rows.is_focus))
    named = data.label_candidates(rows.nodes, order, ids_too)[: data.max_labels]
    rgba = fill(rows.coloring.shades) if rows.colors is None else rows.colors.rgba
    relative_radii = rows.sizes.relative
    if data.size is None:
        relative_radii = 0.3 + 0.7 * relative_radii
    radii = max_radius * relative_radii
    rim_width = min(0.12 * max_radius, 0.6)

    xy = np.empty((len(rows.nodes), 2))
    n_users = rows.matrix.shape[0]
    for start, stop, marker, margin in (
        (0, n_users, USER_MARKER, "top"),
        (n_users, len(xy), ITEM_MARKER, "bottom"),
    ):
        row = slice(start, stop)
        named_in_row = named[(named >= start) & (named < stop)]
        names = dict(zip((named_in_row - start).tolist(), data.names(rows.nodes[named_in_row]), strict=True))
        bold_place = int(rows.is_focus[row].argmax()) if rows.is_focus[row].any() else None
        # Names get more of the height if the other row has none.
        max_depth = box.height * (0.5 if len(named_in_row) == len(named) else 0.34)
        edges = np.linspace(box.left, box.right, stop - start + 1)
        names_end = _write_names(
            canvas, box, names, edges, margin=margin, bold_place=bold_place, max_depth=max_depth
        )

        xy[row, 0] = (edges[:-1] + edges[1:]) / 2
        xy[row, 1] = names_end + (max_radius + 1) * _inward(margin)
        canvas.marks(xy[row], radii[row], rgba[row], marker, edgecolors=INK, linewidths=rim_width)
    return xy


def _inward(margin: str) -> int:
    """Return the direction of y that leads from the "top" or the "bottom" of the canvas to its middle."""
    return 1 if margin == "top" else -1


def _write_names(
    canvas: Canvas,
    box: Box,
    names: dict[int, str],
    edges: np.ndarray,
    *,
    margin: str,
    bold_place: int | None,
    max_depth: float,
) -> float:
    """Write a row's names in the "top" or "bottom" `margin` of `box`, and return the y at which they end.

    They are horizontal if they fit, and else vertical. `names` are keyed by place in the row, and `edges`
    are the boundaries between the places.
    """
    start = box.top if margin == "top" else box.bottom
    inward = _inward(margin)
    n_places = len(edges) - 1
    place_width = box.width / max(n_places, 1)
    for size in (8.5, SMALL_FONT_SIZE, canvas.min_font_size):
        wrapped = _wrap_names(names, place_width - 2, max_depth, size, bold_place)
        if wrapped is None:
            continue
        n_lines = max(map(len, wrapped.values()), default=0)
        end = start + inward * size * LINE_HEIGHT * n_lines
        for place, lines in wrapped.items():
            top = end - size * LINE_HEIGHT * len(lines) if margin == "top" else end
            canvas.text_lines(
                edges[place] + place_width / 2, top, lines, size, bold=place == bold_place, ha="center"
            )
        return end + 3 * inward

    vertical = NameRow.of(canvas, names, n_places, box.width, min(max_depth, _MAX_VERTICAL_NAME_LENGTH))
    depth = vertical.depth
    for place, text in zip(vertical.places, vertical.texts, strict=True):
        if place == bold_place:
            depth = max(depth, width_of(text, vertical.size, bold=True) + 10)
    end = start + inward * depth
    vertical.write(canvas, edges, end, margin, bold_place)
    return end


def _wrap_names(
    names: dict[int, str], max_width: float, max_height: float, size: float, bold_place: int | None
) -> dict[int, list[str]] | None:
    """Return the lines of each name, or None if some name would need too many lines or be shortened."""
    max_lines = min(_MAX_LINES_PER_NAME, max(max_height / (size * LINE_HEIGHT), 1))
    wrapped = {}
    for place, name in names.items():
        words = words_of(name)
        lines = wrap(words, max_width, size, bold=place == bold_place)
        if len(lines) > max_lines or " ".join(lines) != " ".join(words):
            return None
        wrapped[place] = lines
    # Names that differ only in emoji that cannot be drawn need the numbers that a row of names gives them.
    if len(set(map(tuple, wrapped.values()))) < len(set(names.values())):
        return None
    return wrapped


def _draw_links(canvas: Canvas, rows: _TwoRows, xy: np.ndarray, max_radius: float) -> None:
    """Draw the links between communities in gray, those inside one in its color, and the focus's in black."""
    links = rows.matrix.tocoo()
    users = links.row
    items = links.col + links.shape[0]
    ends = np.stack([xy[users], xy[items]], axis=1)
    widths = rows.link_widths * min(max_radius / 6, 1) ** 0.5
    shades = rows.coloring.shades[users]
    is_inside = (rows.coloring.labels[users] == rows.coloring.labels[items]) & (shades != REST)
    is_black = rows.is_focus[users] | rows.is_focus[items]

    # The more links there are, the thinner and paler each is drawn.
    boldness = float(np.clip(9 / np.sqrt(links.nnz + 1), 0.4, 1))
    opacities = np.where(shades == PLAIN, 0.1 + 0.5 * boldness, 0.15 + 0.7 * boldness)
    gray = (0.6, 0.6, 0.6, 0.6 * boldness)
    colors = np.where(is_inside[:, None], fill(shades, opacities), gray)
    for is_in_layer, zorder in ((~is_inside & ~is_black, 2), (is_inside & ~is_black, 2.5)):
        canvas.strokes(ends[is_in_layer], colors[is_in_layer], 1.1 * boldness * widths[is_in_layer], zorder)
    canvas.strokes(ends[is_black], INK, 0.6 * widths[is_black], zorder=3)
