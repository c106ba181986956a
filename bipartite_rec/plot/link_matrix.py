"""The link matrix, ordered by community or by degree."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.display.colors import PLAIN, REST
from bipartite_rec.display.graph_view import Weight, weight_for
from bipartite_rec.display.node_values import NumberScale, Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    counted,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.errors import require_choice
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.measures import nestedness
from bipartite_rec.plot.content.community_links import CommunityLinks, community_links
from bipartite_rec.plot.content.figure_data import FigureData, Labels
from bipartite_rec.plot.content.node_style import NodeColors
from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, Box, Canvas, rectangle
from bipartite_rec.plot.drawing.keys import (
    KeyItem,
    card_width,
    cards,
    color_bar,
    coloring_key,
    draw_key,
)
from bipartite_rec.plot.drawing.palette import FAINT, MUTED, fill, ink, tint
from bipartite_rec.plot.drawing.placement import NameRow, stacked
from bipartite_rec.plot.drawing.text import LINE, shorten

_SQUARES_UP_TO = 300  # rows and columns; beyond that the cells are the pixels of an image
_OUTSIDE = np.array([0.42, 0.44, 0.47, 1])
_IDS_UP_TO = 60  # rows and columns, for which bare ids are worth printing
_MOST_NAMES = 200  # on a side
_LIGHTEST = 0.22  # the opacity of the least weight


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
    """Draw the link matrix with a row for each item and a column for each user.

    Rows and columns are named where there is room, and pooled where there are more of them than
    a page can show. The order of the ids makes no difference to the picture.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    communities
        A `Communities`, a list of sets of nodes or a dict; by default the first level of `hierarchy`.
    order
        "communities" for a block each, in which the nodes with most links come first; or "nested",
        by the number of links alone.
    color
        As for `projection`. A link gets its item's color, or its user's if only users have values.
    labels, weight, title, caption, sides, seed, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.matrix(br.datasets.southern_women())
    >>> "Evelyn Jefferson" in [text.get_text() for text in ax.texts]
    True
    """
    header, weight = require_header(title, caption), weight_for(communities, weight)
    require_sides(sides)
    require_choice("order", order, ("communities", "nested"))
    B, nested = as_biadjacency(G, weight), order == "nested"
    data = FigureData(B, (B.user_side, B.item_side), communities, color, None, weight, seed, labels=labels)
    table = community_links(B, data, grouped=not nested or data.given_communities is not None)
    longest, items = max(table.matrix.shape), table.matrix.shape[1]
    canvas = Canvas(
        ax, (640, 410) if longest <= 25 else (760, 130 + 8.4 * items if 53 < items <= 100 else 580)
    )
    in_blocks = not nested and bool(table.coloring.entries)
    if in_blocks and (most := int((canvas.height - 90) / 13)) < len(table.coloring.entries):
        table = community_links(B, data, max(most - 1, 2))

    squares, text = longest <= _SQUARES_UP_TO, table.summary
    if nested and table.matrix.nnz:
        text = f"{'Weighted ' * bool(weight)}NODF {nestedness(B, weight=weight):.3g} of 100. {text}"
    if not in_blocks:
        text = f"{' and '.join(map(counted, table.matrix.shape, sides))}. {text}"
    counted_as = "links" if weight is None else one_line(weight)
    detail = " One cell a link." if squares else f" The darker, the more {counted_as}."
    colors, by_users, key = _colors(canvas, table, data, in_blocks)
    default = f"The links, ordered by {'community' if in_blocks else 'degree'}"
    box = canvas.header(header, default, text + table.left_out, detail + (colors.caption if colors else ""))
    if not table.matrix.nnz:
        return canvas.ax

    ranked = _ranked(table, in_blocks, seed)
    columns, rows = ranked[ranked < table.cut], ranked[ranked >= table.cut]
    links = table.matrix[columns][:, rows - table.cut].tocoo()
    opacity = np.ones(links.nnz)
    if weight is not None and squares and np.ptp(links.data):
        scale = NumberScale.of(links.data)
        opacity = _LIGHTEST + (1 - _LIGHTEST) * scale.shares(links.data)
        strip = tint(np.full(24, PLAIN), np.linspace(_LIGHTEST, 1, 24)[:, None])
        key.append(color_bar(canvas, counted_as, strip, scale.ticks))
    box = draw_key(canvas, box, key)
    card_room = min(card_width(table.plates) + 27, (0.42 if canvas.narrow else 0.36) * box.width) * in_blocks
    frame, x, y = _margins(
        canvas, box._replace(right=box.right - card_room), table, data, columns, rows, sides
    )

    labels_, shades = table.coloring.labels, table.coloring.shades
    if colors:
        rgba = colors.rgba[columns[links.row] if by_users else rows[links.col] - table.cut]
    else:
        inside = labels_[columns][links.row] == labels_[rows][links.col]
        own = (fill if squares else ink)(shades[rows])[links.col]
        between = fill(REST) if squares and weight is None else _OUTSIDE
        rgba = np.where(inside[:, None], own, between)
    if squares:
        rgba[:, 3] = opacity
        gap = 0.08 * min(x[1] - x[0], y[1] - y[0])
        corners = x[links.row] + gap, y[links.col] + gap, x[links.row + 1] - gap, y[links.col + 1] - gap
        canvas.shapes(np.transpose(rectangle(*corners), (2, 0, 1)), rgba, zorder=2)
    else:
        _image(canvas, frame, links, rgba)
    canvas.shapes([rectangle(*frame)], "none", FAINT, 0.8)
    if in_blocks:
        _outlines(canvas, x, y, labels_[columns], labels_[rows], shades[columns])
        _cards(canvas, table, Box(frame.right + 3, frame.top, box.right, box.bottom), y, rows, sides)
    return canvas.ax


def _colors(
    canvas: Canvas, table: CommunityLinks, data: FigureData, in_blocks: bool
) -> tuple[NodeColors | None, bool, list[KeyItem]]:
    """The caller's colors of the items or else of the users, whether of the users, and the key."""
    if data.color is None:
        return None, False, [] if in_blocks else coloring_key(canvas, table.coloring)
    colors = data.colors(table.nodes[table.cut :])
    assert colors is not None
    if by_users := bool((colors.rgba == fill(REST)).all()):
        colors = data.colors(table.nodes[: table.cut]) or colors
    return colors, by_users, colors.key(canvas)


def _ranked(table: CommunityLinks, in_blocks: bool, seed: int) -> np.ndarray:
    """The nodes by community, then by links. Ties are scrambled by a hash of each node's surroundings.

    Ids often follow the order of first appearance, so ties by id would draw a diagonal that means nothing.
    """
    A, scramble = table.matrix, pd.util.hash_array
    mixer = sparse.csr_array((scramble(A.data) | np.uint64(1), A.indices, A.indptr), shape=A.shape)
    hashes = scramble(table.degrees + np.int64(seed % 2**31 << 32))
    for _ in range(3):
        hashes = scramble(
            hashes + np.concatenate([mixer @ hashes[table.cut :], mixer.T @ hashes[: table.cut]])
        )
    labels = table.coloring.labels * in_blocks
    twins = pd.Series(hashes).groupby([hashes, labels]).cumcount().to_numpy(np.uint64)
    strengths = np.concatenate([A.sum(axis=1), A.sum(axis=0)])
    return np.lexsort(
        (scramble(hashes + twins), -strengths, -table.degrees, labels, table.coloring.places * in_blocks)
    )


def _margins(
    canvas: Canvas,
    box: Box,
    table: CommunityLinks,
    data: FigureData,
    columns: np.ndarray,
    rows: np.ndarray,
    sides: Sides,
) -> tuple[Box, np.ndarray, np.ndarray]:
    """Name the rows and columns. Return the room for the cells, and their edges across and down."""
    room = min(0.34 * box.width, 0.34 * box.height, 125)
    wanted = np.argsort(-table.degrees, kind="stable")
    wanted = data.to_name(table.nodes, wanted, ids_too=max(table.matrix.shape) <= _IDS_UP_TO)[
        : data.most_named
    ]
    named = []
    for own, length in ((columns, box.width - room), (rows, box.height - room)):
        chosen = wanted[np.isin(wanted, own)]
        if data.labels is None and len(own) * canvas.smallest_type * LINE > length:
            chosen = chosen[:0]
        places = pd.Index(own).get_indexer(chosen[:_MOST_NAMES])
        names = dict(zip(places.tolist(), data.names(table.nodes[own[places]]), strict=True))
        named.append(NameRow.of(canvas, names, len(own), length, room))
    frame = Box(box.left + (named[1].depth or 14), box.top, box.right, box.bottom - (named[0].depth or 14))
    frame = frame._replace(
        left=max(frame.left, frame.right - 60 * len(columns)),
        bottom=min(frame.bottom, frame.top + 60 * len(rows)),
    )
    x, y = (
        np.linspace(frame.left, frame.right, len(columns) + 1),
        np.linspace(frame.top, frame.bottom, len(rows) + 1),
    )
    named[0].write(canvas, x, frame.bottom, "bottom")
    named[1].write(canvas, y, frame.left, "left")

    size = SMALL_TYPE if canvas.narrow else 9
    if not named[0].texts:
        text = shorten(counted(len(columns), sides[0]), frame.width, size)
        canvas.text((frame.left + frame.right) / 2, frame.bottom + 8, text, size, ha="center")
    if not named[1].texts:
        text = shorten(counted(len(rows), sides[1]), frame.height, size)
        canvas.text(frame.left - 8, (frame.top + frame.bottom) / 2, text, size, ha="center", rotation=90)
    return frame, x, y


def _image(canvas: Canvas, frame: Box, links: sparse.coo_array, rgba: np.ndarray) -> None:
    """Pool the cells into pixels of about a point, each as dark as the mean weight of its cells."""
    column_of, row_of = (
        np.arange(count) * min(count, max(int(length), 150)) // count
        for count, length in zip(links.shape, (frame.width, frame.height), strict=True)
    )
    cells = np.outer(np.bincount(row_of), np.bincount(column_of))
    pixels = row_of[links.col] * cells.shape[1] + column_of[links.row]
    sums = np.bincount(pixels, links.data, cells.size)
    mixed = [
        np.bincount(pixels, links.data * hue, cells.size) / np.where(sums, sums, 1) for hue in rgba.T[:3]
    ]
    mean = sums / cells.ravel()
    darkness = np.minimum(mean / np.quantile(mean[mean > 0], 0.93), 1) ** 0.75
    colors = np.column_stack([*mixed, darkness]).reshape(*cells.shape, 4).clip(0, 1)
    extent = frame.left, frame.right, frame.bottom, frame.top
    canvas.ax.imshow(
        colors, extent=extent, origin="upper", interpolation="antialiased", zorder=2
    ).set_in_layout(False)
    canvas.ax.set(xlim=(0, canvas.width), ylim=(canvas.height, 0), aspect="equal")


def _outlines(
    canvas: Canvas,
    x: np.ndarray,
    y: np.ndarray,
    user_labels: np.ndarray,
    item_labels: np.ndarray,
    user_shades: np.ndarray,
) -> None:
    _, left, width = (own := np.unique(user_labels, return_index=True, return_counts=True))
    other = np.unique(item_labels, return_index=True, return_counts=True)
    _, columns, rows = np.intersect1d(own[0], other[0], return_indices=True)
    left, right = left[columns], (left + width)[columns]
    top, bottom = other[1][rows], (other[1] + other[2])[rows]
    blocks = [rectangle(*sides) for sides in zip(x[left], y[top], x[right], y[bottom], strict=True)]
    shades = user_shades[left]
    canvas.shapes(blocks, tint(shades, 0.08))
    edges = np.where((shades == REST)[:, None], _OUTSIDE, fill(shades))
    canvas.shapes(
        blocks, "none", edges, np.where(shades == REST, 0.4, 0.7 if canvas.narrow else 1.2), zorder=3
    )


def _cards(
    canvas: Canvas, table: CommunityLinks, box: Box, y: np.ndarray, rows: np.ndarray, sides: Sides
) -> None:
    plates, reach = table.plates, 10 if canvas.narrow else 21
    edges = y[np.searchsorted(table.coloring.places[rows], np.arange(len(plates) + 1))]
    bars = [rectangle(box.left, top, box.left + reach / 4, bottom) for top, bottom in pairwise(edges)]
    canvas.shapes(bars, fill(np.array([plate.shade for plate in plates])), "white", 0.5)
    height, anchors = min(box.height / len(plates), 60), (edges[:-1] + edges[1:]) / 2
    middles = stacked(anchors, np.full(len(plates), height), box.top, box.bottom)
    figures = [
        " · ".join([", ".join(map(counted, map(len, table.members(place)), sides)), *table.inside[place][:1]])
        for place in range(len(plates))
    ]
    boxes = [Box(box.left + reach + 1, y - height / 2 + 1, box.right, y + height / 2 - 1) for y in middles]
    xs = box.left + reach * np.array([0.25, 0.4, 0.85, 1.05])
    for plate, anchor, level in zip(plates, anchors, cards(canvas, boxes, plates, figures), strict=True):
        elbow = np.column_stack([xs, [anchor, anchor, level, level]])
        canvas.strokes([elbow], MUTED if plate.shade == REST else [fill(plate.shade)], 0.8)
