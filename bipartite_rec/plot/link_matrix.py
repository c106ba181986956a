"""The link matrix, ordered by community."""

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.communities import Partition
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.canvas import Box, Canvas, rectangle
from bipartite_rec.plot.drawing.coloring import groups_of
from bipartite_rec.plot.drawing.community_links import CommunityLinks, table_of
from bipartite_rec.plot.drawing.palette import FAINT, MUTED, REST, fill, ink, tint
from bipartite_rec.plot.drawing.placement import spread
from bipartite_rec.plot.drawing.text import LINE, shorten, width_of
from bipartite_rec.plot.drawing.wording import SIDES, Sides, counted, names_of, require_sides

_SMALLEST_TYPE = 5.0
_SQUARES_UP_TO = 200  # rows and columns; beyond that the cells are the pixels of an image
_OUTSIDE = np.array([0.42, 0.44, 0.47, 1])


def matrix(
    G: GraphLike,
    communities: Partition | None = None,
    *,
    title: str | None = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the link matrix with a row for each item and a column for each user, in blocks by community.

    Inside a block the nodes with most links come first. Rows and columns are named where there is
    room, and pooled where there are more of them than a page can show.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    communities
        A `Communities`, a list of sets of nodes or a dict; by default ``leiden(G, seed=seed)``.
    title, sides, seed, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.matrix(br.datasets.southern_women())
    >>> "Evelyn Jefferson" in [text.get_text() for text in ax.texts]
    True
    """
    B = as_biadjacency(G)
    require_sides(sides)
    groups = groups_of(B, communities, seed)
    table = table_of(B, groups)
    cut, longest = len(table.users), max(len(table.users), len(table.items))
    canvas = Canvas(
        ax, (640, 410) if longest <= 25 else (760, 760 if 55 < len(table.items) <= 90 else 580), (500, 350)
    )
    mark = "One square a link." if longest <= _SQUARES_UP_TO else "The darker, the more links."
    box = canvas.header(
        "The links, ordered by community" if title is None else title,
        f"{mark} {table.verdict}{table.left_out}",
    )
    if not table.drawn_links.any():
        return canvas.ax

    labels, shades = groups.labels[table.nodes], groups.shades[table.nodes]
    order = np.lexsort((-table.degrees, labels, shades))
    columns, rows = order[order < cut], order[order >= cut]
    users, items = table.users[columns], table.items[rows - cut]
    frame = _margins(
        canvas,
        box._replace(right=box.right - min(table.card_width() + 27, 0.36 * box.width)),
        B,
        users,
        items,
        sides,
    )
    x, y = (
        np.linspace(frame.left, frame.right, len(users) + 1),
        np.linspace(frame.top, frame.bottom, len(items) + 1),
    )

    across, down = B.matrix[users][:, items].tocoo().coords
    if longest <= _SQUARES_UP_TO:
        gap = 0.08 * min(x[1] - x[0], y[1] - y[0])
        cells = [
            rectangle(x[c] + gap, y[r] + gap, x[c + 1] - gap, y[r + 1] - gap)
            for c, r in zip(across, down, strict=True)
        ]
        inside = labels[columns][across] == labels[rows][down]
        canvas.shapes(cells, fill(np.where(inside, shades[rows][down], REST)), zorder=2)
    else:
        _image(canvas, frame, across, down, labels[columns], labels[rows], shades[rows])
    _outlines(canvas, x, y, labels[columns], labels[rows], shades[columns])
    _cards(canvas, table, Box(frame.right + 3, frame.top, box.right, box.bottom), y, shades[rows], sides)
    return canvas.ax


def _margins(
    canvas: Canvas, box: Box, B: Biadjacency, users: np.ndarray, items: np.ndarray, sides: Sides
) -> Box:
    """Name the rows and columns, one by one if they fit, and return the room for the cells."""
    room = min(0.3 * box.width, 0.3 * box.height, 115)
    lists, sizes, depths = [], [], []
    for side, nodes, length in ((B.user_side, users, box.width), (B.item_side, items, box.height)):
        size = min((length - room) / len(nodes) / LINE, 8.5)
        names = (
            [shorten(name, room - 4, size) for name in names_of(side, nodes)]
            if size >= _SMALLEST_TYPE
            else []
        )
        lists.append(names)
        sizes.append(size)
        depths.append(max((width_of(name, size) + 4 for name in names), default=16))
    frame = Box(box.left + depths[1], box.top, box.right, box.bottom - depths[0])
    frame = frame._replace(
        left=max(frame.left, frame.right - 60 * len(users)),
        bottom=min(frame.bottom, frame.top + 60 * len(items)),
    )
    for place, name in enumerate(lists[0]):
        x = frame.left + (place + 0.5) * frame.width / len(users)
        canvas.text(x, frame.bottom + 4, name, sizes[0], rotation=90, ha="center", va="top")
    for place, name in enumerate(lists[1]):
        canvas.text(
            frame.left - 4, frame.top + (place + 0.5) * frame.height / len(items), name, sizes[1], ha="right"
        )
    if not lists[0]:
        text = shorten(f"{counted(len(users), sides[0])}, by community and number of links", frame.width, 9)
        canvas.text((frame.left + frame.right) / 2, frame.bottom + 10, text, 9, ha="center")
    if not lists[1]:
        text = shorten(f"{counted(len(items), sides[1])}, by community and number of links", frame.height, 9)
        canvas.text(frame.left - 10, (frame.top + frame.bottom) / 2, text, 9, ha="center", rotation=90)
    return frame


def _image(
    canvas: Canvas,
    frame: Box,
    across: np.ndarray,
    down: np.ndarray,
    user_labels: np.ndarray,
    item_labels: np.ndarray,
    item_shades: np.ndarray,
) -> None:
    """Pool the cells into pixels of about a point, each as dark as its share of cells that hold a link."""
    row_of, column_of = (
        np.arange(len(own)) * min(len(own), int(length)) // len(own)
        for own, length in ((item_labels, frame.height), (user_labels, frame.width))
    )
    cells = np.outer(np.bincount(row_of), np.bincount(column_of))
    share = (
        np.bincount(row_of[down] * cells.shape[1] + column_of[across], minlength=cells.size).reshape(
            cells.shape
        )
        / cells
    )
    darkness = np.minimum(share / np.quantile(share[share > 0], 0.93), 1) ** 0.75
    first_rows, first_columns = (np.unique(own, return_index=True)[1] for own in (row_of, column_of))
    inside = item_labels[first_rows, None] == user_labels[first_columns]
    colors = np.where(inside[..., None], ink(item_shades[first_rows])[:, None], _OUTSIDE)
    colors[..., 3] = darkness * np.where(inside, 1, 0.75)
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
    canvas.shapes([rectangle(x[0], y[0], x[-1], y[-1])], "none", FAINT, 0.8)
    canvas.shapes(blocks, tint(shades, 0.12))
    edges = np.where((shades < REST)[:, None], fill(shades), _OUTSIDE)
    canvas.shapes(blocks, "none", edges, np.where(shades < REST, 1.2, 0.4), zorder=3)


def _cards(
    canvas: Canvas, table: CommunityLinks, box: Box, y: np.ndarray, item_shades: np.ndarray, sides: Sides
) -> None:
    shades, first, counts = np.unique(item_shades, return_index=True, return_counts=True)
    tops, bottoms = y[first], y[first + counts]
    bars = [rectangle(box.left, top, box.left + 5, bottom) for top, bottom in zip(tops, bottoms, strict=True)]
    canvas.shapes(bars, fill(shades), "white", 0.5)
    height, wanted = min(box.height / len(shades), 60), (tops + bottoms) / 2
    middles = spread(wanted, np.full(len(shades), height), box.top, box.bottom)
    for shade, anchor, middle in zip(shades.tolist(), wanted, middles, strict=True):
        users, items = table.members(shade)
        figures = f"{counted(len(users), sides[0])}, {counted(len(items), sides[1])}"
        figures += f"; {table.cohesion(shade)[1]}" if shade < REST else ""
        card = Box(box.left + 24, middle - height / 2 + 2.5, box.right, middle + height / 2 - 2.5)
        head = table.card(canvas, card, shade, figures)
        elbow = [(box.left + 5, anchor), (box.left + 8, anchor), (box.left + 20, head), (box.left + 25, head)]
        canvas.strokes([elbow], [fill(shade)] if shade < REST else MUTED, 0.8)
