"""The link matrix, ordered by community or by degree. It has a column for each user and a row for each item.

A small matrix is drawn with a square for each link. A large one is drawn as an image, in which each pixel
pools several cells.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.colors import PLAIN, REST
from bipartite_rec.display.graph_view import Weight
from bipartite_rec.display.node_values import NumberScale, Values
from bipartite_rec.display.shown_communities import Coloring, Levels
from bipartite_rec.display.wording import NAME_SEPARATOR, SIDES, Sides, Wording, require_header, require_sides
from bipartite_rec.errors import require_choice
from bipartite_rec.graph import GraphLike
from bipartite_rec.measures import nestedness
from bipartite_rec.plot.content.community_links import CommunityLinks, community_links, weight_noun
from bipartite_rec.plot.content.figure_data import BipartiteData, Labels
from bipartite_rec.plot.content.node_style import NodeColors
from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, Box, Canvas, Size, rectangle
from bipartite_rec.plot.drawing.keys import KeyItem, card_width, color_bar, coloring_key, draw_cards, draw_key
from bipartite_rec.plot.drawing.palette import FAINT, MUTED, fill, ink, tint
from bipartite_rec.plot.drawing.placement import NameRow, stack_centers
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, shorten
from bipartite_rec.plurals import counted

# With more rows or columns than this, the matrix is drawn as an image.
_MAX_SIDE_FOR_SQUARES = 300
# With more rows or columns than this, bare ids are not worth printing.
_MAX_SIDE_FOR_IDS = 60
_MAX_NAMES_PER_SIDE = 200
_MAX_CELL_SIZE = 60
_MIN_CARD_HEIGHT = 13
_MAX_CARD_HEIGHT = 60
_MIN_IMAGE_PIXELS = 150
# This is the margin of a side without names, which says only how many nodes it has.
_COUNT_MARGIN = 14
# This is the opacity of the lightest link.
_MIN_OPACITY = 0.22
# In an image, the pixels above this quantile of those with links are all fully dark.
_DARKEST_QUANTILE = 0.93
_DARK_GRAY = np.array([0.42, 0.44, 0.47, 1])
_HASH_ROUNDS = 3


class _OrderedMatrix(NamedTuple):
    """The users from left to right and the items from the top down, as places among the drawn nodes."""

    users: np.ndarray
    items: np.ndarray
    links: sparse.coo_array  # Its rows are `users` and its columns `items`, so it is drawn transposed.


class _Grid(NamedTuple):
    """The box that the cells fill, and the edges of their columns and rows."""

    frame: Box
    x_edges: np.ndarray
    y_edges: np.ndarray


class _LinkColors(NamedTuple):
    """The caller's colors for the nodes of one side, which their links take on."""

    node_colors: NodeColors
    are_of_users: bool


def matrix(
    G: GraphLike,
    communities: Levels | None = None,
    *,
    order: str = "communities",
    color: Values | None = None,
    labels: Labels = None,
    weight: Weight = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the link matrix, with a row for each item and a column for each user.

    Rows and columns are named if there is room. If there are too many to show, several share a pixel. The
    order of the ids makes no difference to the picture.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    communities : Communities, Hierarchy, list of sets or dict, optional
        The communities to show. By default they are found with `hierarchy`, and shown only if they beat
        chance.
    order : {"communities", "nested"}, default "communities"
        "communities" gives each community a block. "nested" sorts only by the number of links.
    color : str, dict or Series, optional
        What to color by: a node attribute, a name from `measure`, "year", or a value for each node. A link
        gets its item's color, or its user's if only users have values.
    labels : False, int or list, optional
        Which nodes to name: none, this many, or the nodes in this list.
    weight : str or False, optional
        The edge attribute that links are weighted by. By default it is the one that the communities were
        found with. False counts every link as 1.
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
    nestedness : Measure how nested a graph is.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.matrix(br.datasets.southern_women())
    >>> "Evelyn Jefferson" in [text.get_text() for text in ax.texts]
    True
    """
    header = require_header(title, caption)
    require_sides(sides)
    require_choice("order", order, ("communities", "nested"))
    data = BipartiteData.of(G, communities, color=color, labels=labels, weight=weight, seed=seed)

    is_nested = order == "nested"
    shown = community_links(data, with_communities=not is_nested or communities is not None)
    canvas = Canvas(ax, _figure_size(*shown.matrix.shape))
    in_blocks = not is_nested and bool(shown.coloring.entries)
    max_cards = int((canvas.height - 90) / _MIN_CARD_HEIGHT)
    if in_blocks and max_cards < len(shown.coloring.entries):
        # One card is needed for the gray rest.
        shown = community_links(data, max(max_cards - 1, 2))
    colors = _link_colors(data, shown)

    default_title = f"The links, ordered by {'community' if in_blocks else 'degree'}"
    text = _caption(data, shown, sides, is_nested=is_nested, in_blocks=in_blocks)
    box = canvas.write_header(header, default_title, text, _detail(data, shown, colors))
    if shown.matrix.nnz:
        _draw_matrix(canvas, box, data, shown, colors, sides, in_blocks=in_blocks)
    return canvas.ax


def _figure_size(n_users: int, n_items: int) -> Size:
    if max(n_users, n_items) <= 25:
        return 640, 410
    # For this many items, the figure grows taller with each row.
    if 53 < n_items <= 100:
        return 760, 130 + 8.4 * n_items
    return 760, 580


def _has_squares(shown: CommunityLinks) -> bool:
    return max(shown.matrix.shape) <= _MAX_SIDE_FOR_SQUARES


def _link_colors(data: BipartiteData, shown: CommunityLinks) -> _LinkColors | None:
    """Return the caller's colors of the items, or those of the users if every item would be gray."""
    item_colors = data.colors(shown.nodes[shown.n_users :])
    if item_colors is None:
        return None
    if (item_colors.rgba != fill(REST)).any():
        return _LinkColors(item_colors, are_of_users=False)
    user_colors = data.colors(shown.nodes[: shown.n_users])
    assert user_colors is not None
    return _LinkColors(user_colors, are_of_users=True)


# The caption.


def _caption(
    data: BipartiteData, shown: CommunityLinks, sides: Sides, *, is_nested: bool, in_blocks: bool
) -> str:
    text = ""
    if not in_blocks:
        n_users, n_items = shown.matrix.shape
        text += f"{counted(n_users, sides[0])} and {counted(n_items, sides[1])}. "
    if is_nested and shown.matrix.nnz:
        name = "Weighted NODF" if data.weight else "NODF"
        text += f"{name} {nestedness(data.graph, weight=data.weight):.3g} of 100. "
    return text + shown.summary + shown.left_out


def _detail(data: BipartiteData, shown: CommunityLinks, colors: _LinkColors | None) -> str:
    """Return the sentences that explain the cells and their colors."""
    if _has_squares(shown):
        text = " One cell a link."
    else:
        text = f" The darker, the more {weight_noun(data.weight)}."
    if colors is not None:
        text += colors.node_colors.caption
    return text


# The order of the rows and columns.


def _ordered_matrix(shown: CommunityLinks, seed: int, *, in_blocks: bool) -> _OrderedMatrix:
    """Sort the nodes by community if `in_blocks`, then by falling degree, then by falling sum of weights."""
    A = shown.matrix
    communities = shown.coloring if in_blocks else Coloring.plain(len(shown.nodes))
    strengths = np.concatenate([A.sum(axis=1), A.sum(axis=0)])
    tie_breakers = _tie_breakers(shown, communities.labels, seed)
    order = np.lexsort((tie_breakers, -strengths, -shown.degrees, communities.labels, communities.places))
    users = order[order < shown.n_users]
    items = order[order >= shown.n_users]
    return _OrderedMatrix(users, items, A[users][:, items - shown.n_users].tocoo())


def _tie_breakers(shown: CommunityLinks, labels: np.ndarray, seed: int) -> np.ndarray:
    """Return a hash of each node's surroundings, which does not depend on the order of the ids.

    Ids often follow the order of first appearance, so ties by id would draw a diagonal that means nothing.
    """
    A = shown.matrix
    hash_array = pd.util.hash_array
    odd_weight_hashes = hash_array(A.data) | np.uint64(1)
    hashed_links = sparse.csr_array((odd_weight_hashes, A.indices, A.indptr), shape=A.shape)
    salt = np.int64((seed % 2**31) << 32)
    hashes = hash_array(shown.degrees + salt)
    # Each round mixes the hashes of a node's neighbors into its hash.
    for _ in range(_HASH_ROUNDS):
        from_items = hashed_links @ hashes[shown.n_users :]
        from_users = hashed_links.T @ hashes[: shown.n_users]
        hashes = hash_array(hashes + np.concatenate([from_items, from_users]))
    # Nodes with the same surroundings are numbered, so that they too are scattered.
    twin_numbers = pd.Series(hashes).groupby([hashes, labels]).cumcount().to_numpy(np.uint64)
    return hash_array(hashes + twin_numbers)


# Drawing.


def _draw_matrix(
    canvas: Canvas,
    box: Box,
    data: BipartiteData,
    shown: CommunityLinks,
    colors: _LinkColors | None,
    sides: Sides,
    *,
    in_blocks: bool,
) -> None:
    """Fill `box` with the key, the names, the cells, and the blocks of the communities with their cards."""
    ordered = _ordered_matrix(shown, data.seed, in_blocks=in_blocks)
    rgba = _cell_colors(shown, ordered, colors, is_weighted=data.weight is not None)
    key = []
    if colors is not None:
        key += colors.node_colors.key(canvas)
    elif not in_blocks:
        key += coloring_key(canvas, shown.coloring)
    opacities = np.ones(ordered.links.nnz)
    if data.weight is not None and _has_squares(shown) and np.ptp(ordered.links.data) > 0:
        opacities, weight_key = _opacities_by_weight(canvas, ordered.links.data, data.weight)
        key.append(weight_key)
    box = draw_key(canvas, box, key)

    matrix_box = box
    if in_blocks:
        max_share = 0.42 if canvas.narrow else 0.36
        cards_width = min(card_width(shown.entries) + 27, max_share * box.width)
        matrix_box = box._replace(right=box.right - cards_width)
    grid = _write_margins(canvas, matrix_box, data, shown, ordered, sides)
    if _has_squares(shown):
        rgba[:, 3] = opacities
        _draw_squares(canvas, grid, ordered.links, rgba)
    else:
        _draw_image(canvas, grid.frame, ordered.links, rgba)
    canvas.shapes([rectangle(*grid.frame)], "none", FAINT, 0.8)
    if in_blocks:
        _draw_blocks(canvas, grid, shown.coloring, ordered)
        cards_box = Box(grid.frame.right + 3, grid.frame.top, box.right, box.bottom)
        _draw_bars_and_cards(canvas, cards_box, grid, shown, ordered, sides)


def _cell_colors(
    shown: CommunityLinks, ordered: _OrderedMatrix, colors: _LinkColors | None, *, is_weighted: bool
) -> np.ndarray:
    """Return each link's color: the caller's, or else its community's, or gray between communities."""
    users = ordered.users[ordered.links.row]
    items = ordered.items[ordered.links.col]
    if colors is not None:
        places_on_side = users if colors.are_of_users else items - shown.n_users
        return colors.node_colors.rgba[places_on_side]

    shades = shown.coloring.shades[ordered.items]
    if _has_squares(shown):
        item_colors = fill(shades)
        gray = _DARK_GRAY if is_weighted else fill(REST)
    else:
        item_colors = ink(shades)
        gray = _DARK_GRAY
    is_inside = shown.coloring.labels[users] == shown.coloring.labels[items]
    return np.where(is_inside[:, None], item_colors[ordered.links.col], gray)


def _opacities_by_weight(canvas: Canvas, weights: np.ndarray, name: str) -> tuple[np.ndarray, KeyItem]:
    """Return the opacity of each link's square, and the key to them."""
    scale = NumberScale.of(weights)
    opacities = _MIN_OPACITY + (1 - _MIN_OPACITY) * scale.shares(weights)
    steps = np.linspace(_MIN_OPACITY, 1, 24)
    gradient = tint(np.full(len(steps), PLAIN), steps[:, None])
    return opacities, color_bar(canvas, weight_noun(name), gradient, scale.ticks)


def _write_margins(
    canvas: Canvas,
    box: Box,
    data: BipartiteData,
    shown: CommunityLinks,
    ordered: _OrderedMatrix,
    sides: Sides,
) -> _Grid:
    """Name the rows and columns, or else count them. Return the grid that fills the rest of `box`."""
    n_users, n_items = shown.matrix.shape
    max_depth = min(0.34 * box.width, 0.34 * box.height, 125)
    by_degree = np.argsort(-shown.degrees, kind="stable")
    ids_too = max(n_users, n_items) <= _MAX_SIDE_FOR_IDS
    candidates = data.label_candidates(shown.nodes, by_degree, ids_too)[: data.max_labels]

    def names_along(side_nodes: np.ndarray, length: float) -> NameRow:
        chosen = candidates[np.isin(candidates, side_nodes)]
        # Unless the caller asked for labels, a side is named only if all its names fit.
        if data.labels is None and len(side_nodes) * canvas.min_font_size * LINE_HEIGHT > length:
            chosen = chosen[:0]
        places = pd.Index(side_nodes).get_indexer(chosen[:_MAX_NAMES_PER_SIDE])
        names = dict(zip(places.tolist(), data.names(shown.nodes[side_nodes[places]]), strict=True))
        return NameRow.of(canvas, names, len(side_nodes), length, max_depth)

    user_names = names_along(ordered.users, box.width - max_depth)
    item_names = names_along(ordered.items, box.height - max_depth)
    left = max(box.left + (item_names.depth or _COUNT_MARGIN), box.right - _MAX_CELL_SIZE * n_users)
    bottom = min(box.bottom - (user_names.depth or _COUNT_MARGIN), box.top + _MAX_CELL_SIZE * n_items)
    frame = Box(left, box.top, box.right, bottom)
    x_edges = np.linspace(frame.left, frame.right, n_users + 1)
    y_edges = np.linspace(frame.top, frame.bottom, n_items + 1)
    user_names.write(canvas, x_edges, frame.bottom, "bottom")
    item_names.write(canvas, y_edges, frame.left, "left")

    size = SMALL_FONT_SIZE if canvas.narrow else 9
    if not user_names.texts:
        text = shorten(counted(n_users, sides[0]), frame.width, size)
        canvas.text((frame.left + frame.right) / 2, frame.bottom + 8, text, size, ha="center")
    if not item_names.texts:
        text = shorten(counted(n_items, sides[1]), frame.height, size)
        canvas.text(frame.left - 8, (frame.top + frame.bottom) / 2, text, size, ha="center", rotation=90)
    return _Grid(frame, x_edges, y_edges)


def _draw_squares(canvas: Canvas, grid: _Grid, links: sparse.coo_array, rgba: np.ndarray) -> None:
    _, x_edges, y_edges = grid
    gap = 0.08 * min(x_edges[1] - x_edges[0], y_edges[1] - y_edges[0])
    left = x_edges[links.row] + gap
    top = y_edges[links.col] + gap
    right = x_edges[links.row + 1] - gap
    bottom = y_edges[links.col + 1] - gap
    # The corners come indexed by (corner, coordinate, link), and the canvas wants the link first.
    squares = np.transpose(rectangle(left, top, right, bottom), (2, 0, 1))
    canvas.shapes(squares, rgba, zorder=2)


def _draw_image(canvas: Canvas, frame: Box, links: sparse.coo_array, rgba: np.ndarray) -> None:
    """Pool the cells into pixels of about a point, each as dark as the mean weight of its cells."""
    n_users, n_items = links.shape
    column_of_user = _pixel_of_each(n_users, frame.width)
    row_of_item = _pixel_of_each(n_items, frame.height)
    cell_counts = np.outer(np.bincount(row_of_item), np.bincount(column_of_user))
    pixel_of_link = row_of_item[links.col] * cell_counts.shape[1] + column_of_user[links.row]

    # A pixel's color is the mean of its links' colors, by weight.
    weight_sums = np.bincount(pixel_of_link, links.data, cell_counts.size)
    divisors = np.where(weight_sums, weight_sums, 1)
    channels = [
        np.bincount(pixel_of_link, links.data * channel, cell_counts.size) / divisors
        for channel in rgba.T[:3]
    ]
    mean_weights = weight_sums / cell_counts.ravel()
    darkest = np.quantile(mean_weights[mean_weights > 0], _DARKEST_QUANTILE)
    opacities = np.minimum(mean_weights / darkest, 1) ** 0.75
    pixels = np.column_stack([*channels, opacities]).reshape(*cell_counts.shape, 4).clip(0, 1)

    extent = (frame.left, frame.right, frame.bottom, frame.top)
    image = canvas.ax.imshow(pixels, extent=extent, origin="upper", interpolation="antialiased", zorder=2)
    image.set_in_layout(False)
    canvas.ax.set(xlim=(0, canvas.width), ylim=(canvas.height, 0), aspect="equal")


def _pixel_of_each(n_nodes: int, length: float) -> np.ndarray:
    """Return the pixel that each node falls in, along a side of the image that is `length` units long."""
    n_pixels = min(n_nodes, max(int(length), _MIN_IMAGE_PIXELS))
    return np.arange(n_nodes) * n_pixels // n_nodes


def _draw_blocks(canvas: Canvas, grid: _Grid, coloring: Coloring, ordered: _OrderedMatrix) -> None:
    """Tint and outline the block of each community that has both users and items."""
    user_labels, first_columns, n_columns = np.unique(
        coloring.labels[ordered.users], return_index=True, return_counts=True
    )
    item_labels, first_rows, n_rows = np.unique(
        coloring.labels[ordered.items], return_index=True, return_counts=True
    )
    _, among_users, among_items = np.intersect1d(user_labels, item_labels, return_indices=True)
    lefts = grid.x_edges[first_columns[among_users]]
    rights = grid.x_edges[(first_columns + n_columns)[among_users]]
    tops = grid.y_edges[first_rows[among_items]]
    bottoms = grid.y_edges[(first_rows + n_rows)[among_items]]
    blocks = [rectangle(*edges) for edges in zip(lefts, tops, rights, bottoms, strict=True)]

    first_users = ordered.users[first_columns[among_users]]
    shades = coloring.shades[first_users]
    canvas.shapes(blocks, tint(shades, 0.08))
    is_gray = shades == REST
    outline_colors = np.where(is_gray[:, None], _DARK_GRAY, fill(shades))
    outline_widths = np.where(is_gray, 0.4, 0.7 if canvas.narrow else 1.2)
    canvas.shapes(blocks, "none", outline_colors, outline_widths, zorder=3)


def _draw_bars_and_cards(
    canvas: Canvas, box: Box, grid: _Grid, shown: CommunityLinks, ordered: _OrderedMatrix, sides: Sides
) -> None:
    """Draw a bar beside each community's rows, and a line from the bar to a card that names the community."""
    entries = shown.entries
    indent = 10 if canvas.narrow else 21
    first_rows = np.searchsorted(shown.coloring.places[ordered.items], np.arange(len(entries) + 1))
    bar_edges = grid.y_edges[first_rows]
    bars = [rectangle(box.left, top, box.left + indent / 4, bottom) for top, bottom in pairwise(bar_edges)]
    canvas.shapes(bars, fill(np.array([entry.shade for entry in entries])), "white", 0.5)

    bar_ys = (bar_edges[:-1] + bar_edges[1:]) / 2
    height = min(box.height / len(entries), _MAX_CARD_HEIGHT)
    card_ys = stack_centers(bar_ys, np.full(len(entries), height), box.top, box.bottom)
    boxes = [Box(box.left + indent + 1, y - height / 2 + 1, box.right, y + height / 2 - 1) for y in card_ys]
    facts = [_card_facts(shown, place, sides) for place in range(len(entries))]
    name_ys = draw_cards(canvas, boxes, entries, facts, sides[0])

    line_xs = box.left + indent * np.array([0.25, 0.4, 0.85, 1.05])
    for entry, bar_y, name_y in zip(entries, bar_ys, name_ys, strict=True):
        line = np.column_stack([line_xs, [bar_y, bar_y, name_y, name_y]])
        color = MUTED if entry.shade == REST else [fill(entry.shade)]
        canvas.strokes([line], color, 0.8)


def _card_facts(shown: CommunityLinks, place: int, sides: Sides) -> str:
    """Return a line such as "12 users, 30 items · 80% of links inside"."""
    users, items = shown.members(place)
    counts = f"{counted(len(users), sides[0])}, {counted(len(items), sides[1])}"
    return NAME_SEPARATOR.join([counts, *shown.cohesion[place][:1]])
