"""Users and items together, by community: node by node for a small graph, as flows for a large one."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.display.colors import REST
from bipartite_rec.display.graph_view import Weight, weight_for
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import LegendEntry, Levels
from bipartite_rec.display.wording import (
    SIDES,
    Header,
    Sides,
    Wording,
    capital,
    counted,
    require_header,
    require_sides,
)
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.maps.embedding import by_stress
from bipartite_rec.maps.map import FEW_NODES
from bipartite_rec.plot.content.community_links import (
    CommunityLinks,
    community_links,
    degrees_of,
    weight_words,
)
from bipartite_rec.plot.content.figure_data import FigureData, Labels
from bipartite_rec.plot.content.node_style import line_widths
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, SMALL_TYPE, USER_MARK, Box, Canvas, rectangle, ribbon
from bipartite_rec.plot.drawing.keys import card_width, cards, draw_key, size_scale_key
from bipartite_rec.plot.drawing.palette import MUTED, fill, ink, tint
from bipartite_rec.plot.drawing.text import LINE, shorten, width_of
from bipartite_rec.plot.map.node_link import NodeLinkDiagram

_EVERY_NODE_UP_TO = 250
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_LEAST_PITCH = 1.9  # between the marks of a disc; any closer and they blur


def communities(
    G: GraphLike,
    communities: Levels | None = None,
    *,
    color: Values | None = None,
    size: Values | None = None,
    labels: Labels = None,
    weight: Weight = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw users (triangles) and items (circles) in their communities.

    A graph of up to 250 nodes is drawn whole. A larger one gets a row for each of the ten largest
    communities, with ribbons for the links from each one's users to each one's items.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    communities
        A `Communities`, a list of sets of nodes or a dict; by default the first level of `hierarchy`.
    color, size, labels, weight, title, caption, sides, seed, ax
        As for `projection`. In the rows of a large graph, `labels` choose the names beside each.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> ax = br.plot.communities(G, br.leiden(G), sides=("women", "events"))
    >>> ax.texts[0].get_text()
    'Communities of women and events'
    """
    header, weight = require_header(title, caption), weight_for(communities, weight)
    require_sides(sides)
    B = as_biadjacency(G, weight)
    data = FigureData(B, (B.user_side, B.item_side), communities, color, size, weight, seed, labels=labels)
    table = community_links(B, data)
    default = f"{'Communities' if data.tested.communities else 'No communities'} of {sides[0]} and {sides[1]}"
    if (count := sum(B.matrix.shape)) <= _EVERY_NODE_UP_TO:
        canvas = Canvas(ax, (640, 460) if count <= FEW_NODES else (800, 580))
        _every_node(canvas, B, data, header, default, table.summary, sides)
    else:
        canvas = Canvas(ax, (760, np.clip(110 + 95 * len(table.plates), 260, 640)))
        if (most := int((canvas.height - 85) / 16)) < len(table.coloring.entries):
            table = community_links(B, data, max(most - 1, 2))
        _rows(canvas, table, data, header, default, sides)
    return canvas.ax


def _every_node(
    canvas: Canvas, B: Biadjacency, data: FigureData, header: Header, title: str, summary: str, sides: Sides
) -> None:
    A = B.weighted(data.weight)
    links = sparse.block_array([[None, A], [A.T, None]], format="csr")
    nodes, degrees = np.arange(sum(A.shape)), degrees_of(A)
    widths, on_widths = line_widths(sparse.triu(links, 1).tocoo().data, data.weight)
    diagram = NodeLinkDiagram(
        data,
        nodes,
        data.coloring(nodes),
        degrees,
        data.sizes(nodes, "number of links", degrees),
        np.repeat([USER_MARK, ITEM_MARK], A.shape),
        links,
        widths,
        by_stress(links, np.random.default_rng(data.seed)),
    )
    box = canvas.header(header, title, summary, diagram.caption + on_widths)
    diagram.draw(canvas, box, list(zip(map(counted, A.shape, sides), (USER_MARK, ITEM_MARK), strict=True)))


def _rows(
    canvas: Canvas, table: CommunityLinks, data: FigureData, header: Header, title: str, sides: Sides
) -> None:
    """A row for each community: its users, ribbons, its items and its names. Discs are for a wide page."""
    if not len(table.nodes):
        canvas.header(header, title, table.summary)
        return
    plates, grouped = table.plates, table.plates[0].names != []
    members = [table.members(place) for place in range(len(plates))]
    largest = max(len(side) for both in members for side in both)
    colors, sizes = data.colors(table.nodes), data.sizes(table.nodes, "number of links", table.degrees)
    discs = canvas.width >= 520 or data.color is not None or data.size is not None
    radius = min(0.46 * (canvas.height - 80) / len(plates), 0.065 * canvas.width) * discs
    each = _round_up(largest * (_LEAST_PITCH / radius) ** 2) if discs else 1
    detail = f" Ribbon width: {weight_words(data.weight)}."
    detail += " Solid: inside a community; tinted: more than the two ends' totals predict." * grouped
    if discs:
        detail += " One mark a node." if each == 1 else f" One mark for {each:,} nodes."
        detail += sizes.caption + (colors.caption if colors else "")
    box = canvas.header(header, title, table.summary + table.left_out, detail)
    head, pitch = SMALL_TYPE if canvas.narrow else 9.5, radius / (np.sqrt(largest / each) + 1.2)
    box = draw_key(
        canvas, box, size_scale_key(canvas, sizes, 0.87 * pitch) + (colors.key(canvas) if colors else [])
    )

    counts = [
        counted(len(users), sides[0]) if not canvas.narrow else f"{len(users):,}" for users, _ in members
    ]
    texts = [
        *((count, head, True) for count in counts),
        *((text, 8, False) for lines in table.inside * (not canvas.narrow) for text in lines),
    ]
    margin = min(max(width_of(*text) for text in texts), 0.25 * box.width) + 6
    card_room = min(card_width(plates) + 8, (0.5 if canvas.narrow else 0.36) * box.width) if grouped else 90
    users_x, items_x = box.left + margin + radius, box.right - card_room - radius
    gap = radius + 9 if discs else 3.5
    for x, noun, marker, align in zip((users_x, items_x), sides, "▲●", ("right", "left"), strict=True):
        text = shorten(f"{marker} " * discs + capital(noun), min(120, 0.9 * (items_x - users_x)), head, True)
        x = x if radius > 25 or align == "left" else box.left
        canvas.text(x, box.top + 5, text, head, bold=True, ha="center" if radius > 25 else "left")
    step = (box.height - 13) / len(plates)
    middles = box.top + 13 + step * (np.arange(len(plates)) + 0.5)
    pitch *= min(0.48 * step / radius, 1) if discs else 0
    for place, (plate, y, both) in enumerate(zip(plates, middles, members, strict=True)):
        for x, own, marker in zip((users_x, items_x), both, (USER_MARK, ITEM_MARK), strict=True):
            if discs and len(own):
                own = own[np.argsort(-sizes.relative[own], kind="stable")][::each]
                rgba = (
                    colors.rgba[own]
                    if colors
                    else [(0.6, 0.6, 0.6) if plate.shade == REST else fill(plate.shade)]
                )
                _disc(canvas, (x, y), sizes.relative[own], pitch, plate.shade, rgba, marker)
        lines = [] if canvas.narrow else table.inside[place][: max(int((step - 14) / 10.4), 0)]
        x, top = users_x - radius - 5, y - LINE * (head + 8 * len(lines)) / 2
        count = shorten(counts[place], margin - 5, head, True)
        top = canvas.lines(x, top, [count], head, bold=True, ha="right", color=ink(plate.shade))
        canvas.lines(x, top, [shorten(line, margin - 5, 8) for line in lines], 8, ha="right", color=MUTED)
    figures = [counted(len(items), sides[1]) for _, items in members]
    if grouped:
        boxes = [Box(items_x + radius + 6, y - step / 2 + 1, box.right, y + step / 2 - 1) for y in middles]
        figures = [" · ".join([own, *table.inside[n] * canvas.narrow]) for n, own in enumerate(figures)]
        cards(canvas, boxes, _relabeled(table, data), figures)
    else:
        text = shorten(figures[0], card_room - 6, head, True)
        canvas.text(items_x + radius + 6, middles[0], text, head, bold=True, color=ink(plates[0].shade))
        text = shorten(counted(table.matrix.nnz, "links"), items_x - users_x - 2 * gap, head)
        canvas.text((users_x + items_x) / 2, middles[0], text, head, ha="center")
    _ribbons(canvas, table, users_x + gap, items_x - gap, middles, min(0.72 * step, 90))


def _relabeled(table: CommunityLinks, data: FigureData) -> list[LegendEntry]:
    """The plates, named by the nodes that the caller chose."""
    if data.most_named is None:
        return table.plates
    chosen = data.to_name(table.nodes, np.argsort(-table.degrees, kind="stable"), ids_too=True)[
        : data.most_named
    ]
    plates = list(table.plates)
    for place, plate in enumerate(table.coloring.entries):
        own = chosen[table.coloring.places[chosen] == place]
        plates[place] = plate._replace(names=data.names(table.nodes[own]) or [f"Community {plate.number}"])
    return plates


def _round_up(number: float) -> int:
    """The next of 1, 2, 5, 10, 20, ..."""
    power = 10 ** int(np.log10(max(number, 1)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= number)


def _disc(
    canvas: Canvas,
    center: tuple[float, float],
    sizes: np.ndarray,
    pitch: float,
    shade: int,
    colors: Any,
    marker: str,
) -> None:
    """Pack marks as a sunflower does its seeds, the largest in the middle."""
    turns = np.arange(len(sizes))
    spiral = pitch * np.sqrt(turns + 0.5 * (len(sizes) > 1)) * np.exp(1j * _GOLDEN_ANGLE * turns)
    rim = pitch * (np.sqrt(len(sizes)) + 1.2)
    canvas.marks(center, rim, [tint(shade, 0.12)], edgecolors=[fill(shade)], linewidths=0.8, zorder=3)
    xy = np.column_stack([spiral.real, spiral.imag]) + center
    canvas.marks(xy, pitch * (0.36 + 0.51 * sizes), colors, marker, linewidths=0)


def _ribbons(
    canvas: Canvas, table: CommunityLinks, left: float, right: float, middles: np.ndarray, tallest: float
) -> None:
    shades, links = np.array([plate.shade for plate in table.plates]), table.between
    favored = links * links.sum() > np.outer(links.sum(axis=1), links.sum(axis=0))
    bands = links * tallest / max(links.sum(axis=0).max(), links.sum(axis=1).max(), 1e-300)
    leaving = (middles - bands.sum(axis=1) / 2)[:, None] + bands.cumsum(axis=1) - bands
    arriving = middles - bands.sum(axis=0) / 2 + bands.cumsum(axis=0) - bands
    for source, target in zip(*np.nonzero(links), strict=True):
        outline = ribbon(
            left, leaving[source, target], right, arriving[source, target], bands[source, target]
        )
        if source == target:
            canvas.shapes(
                [outline], [fill(shades[source], 0.88 if table.coloring.entries else 0.3)], zorder=3
            )
        elif favored[source, target]:
            canvas.shapes([outline], [fill(shades[source], 0.4)], zorder=2)
        else:
            canvas.shapes([outline], [fill(REST, 0.33)])
    for x, heights in ((left - 3.5, bands.sum(axis=1)), (right, bands.sum(axis=0))):
        bars = [rectangle(x, y - h / 2, x + 3.5, y + h / 2) for y, h in zip(middles, heights, strict=True)]
        canvas.shapes(bars, ink(shades), zorder=4)
