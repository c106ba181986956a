"""Users and items together, by community: node by node for a small graph, as flows for a large one."""

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.communities import Partition
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, USER_MARK, Box, Canvas, rectangle, ribbon
from bipartite_rec.plot.drawing.coloring import Groups, community_key, groups_of
from bipartite_rec.plot.drawing.community_links import CommunityLinks, table_of
from bipartite_rec.plot.drawing.palette import MUTED, REST, fill, ink, tint
from bipartite_rec.plot.drawing.text import shorten
from bipartite_rec.plot.drawing.wording import SIDES, Sides, capital, counted, names_of, require_sides
from bipartite_rec.plot.map.embedding import by_stress
from bipartite_rec.plot.map.node_link import Scene

_EVERY_NODE_UP_TO = 250
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_LEAST_PITCH = 1.9  # between the marks of a disc; any closer and they blur


def communities(
    G: GraphLike,
    communities: Partition | None = None,
    *,
    title: str | None = None,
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
        A `Communities`, a list of sets of nodes or a dict; by default ``leiden(G, seed=seed)``.
    title, sides, seed, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> ax = br.plot.communities(G, br.leiden(G), sides=("women", "events"))
    >>> ax.texts[0].get_text()
    'Communities of women and events'
    """
    B = as_biadjacency(G)
    require_sides(sides)
    groups = groups_of(B, communities, seed)
    table = table_of(B, groups)
    title = f"Communities of {sides[0]} and {sides[1]}" if title is None else title
    if len(groups.labels) <= _EVERY_NODE_UP_TO:
        canvas = Canvas(ax, (640, 460) if len(groups.labels) <= 60 else (800, 580))
        _every_node(canvas, B, groups, table, title, sides, seed)
    else:
        canvas = Canvas(ax, (760, np.clip(110 + 95 * len(table.shades), 320, 640)), least=(540, 350))
        _flows(canvas, table, title, sides)
    return canvas.ax


def _every_node(
    canvas: Canvas, B: Biadjacency, groups: Groups, table: CommunityLinks, title: str, sides: Sides, seed: int
) -> None:
    links = sparse.block_array([[None, B.matrix], [B.matrix.T, None]], format="csr")
    users, items = B.matrix.shape
    nodes = np.arange(users + items)
    scene = Scene(
        groups,
        nodes,
        names_of(B.user_side, range(users)) + names_of(B.item_side, range(items)),
        np.diff(links.indptr),
        np.repeat([USER_MARK, ITEM_MARK], (users, items)),
        links,
        by_stress(links, np.random.default_rng(seed)),
    )
    box = canvas.header(title, f"{table.verdict} Size: number of links.{groups.gray_note(nodes)}")
    box = canvas.key(box, [(counted(users, sides[0]), USER_MARK), (counted(items, sides[1]), ITEM_MARK)])
    if not scene.has_headings(box):
        box = community_key(canvas, box, groups, scene.numbers)
    scene.draw(canvas, box)


def _flows(canvas: Canvas, table: CommunityLinks, title: str, sides: Sides) -> None:
    shades = table.shades
    members = [table.members(shade) for shade in shades]
    largest = max((len(side) for both in members for side in both), default=1)
    radius = min(0.46 * (canvas.height - 80) / max(len(shades), 1), 0.065 * canvas.width)
    each = _round_up(largest * (_LEAST_PITCH / radius) ** 2)
    marks = "One mark a node" if each == 1 else f"One mark for {each:,} nodes"
    box = canvas.header(
        title,
        f"{table.verdict}{table.left_out} {marks}, sized by links. Ribbon width: number of links; "
        "in color where there are more than by chance.",
    )
    if not shades:
        return
    users_x, items_x = (
        box.left + 98 + radius,
        box.right - min(table.card_width() + 8, 0.36 * box.width) - radius,
    )
    for x, noun, marker in zip((users_x, items_x), sides, "▲●", strict=True):
        canvas.text(
            x, box.top + 6, shorten(f"{marker} {capital(noun)}", 120, 9.5, True), 9.5, bold=True, ha="center"
        )
    step = (box.height - 16) / len(shades)
    middles = box.top + 16 + step * (np.arange(len(shades)) + 0.5)
    pitch = min(radius, 0.48 * step) / (np.sqrt(largest / each) + 1.2)
    for shade, y, (users, items) in zip(shades, middles, members, strict=True):
        for x, degrees, marker in ((users_x, users, USER_MARK), (items_x, items, ITEM_MARK)):
            _disc(canvas, (x, y), np.sort(degrees)[::-1][::each] / table.degrees.max(), pitch, shade, marker)
        lines = table.cohesion(shade) if shade < REST else []
        lines = lines[: max(int((step - 14) / 10.4), 0)]
        x, top = users_x - radius - 6, y - 6.2 - 5.2 * len(lines)
        count = shorten(counted(len(users), sides[0]), 94, 9.5, True)
        top = canvas.lines(x, top, [count], 9.5, bold=True, ha="right", color=ink(shade))
        canvas.lines(x, top, lines, 8, ha="right", color=MUTED)
        card = Box(items_x + radius + 8, y - step / 2 + 2, box.right, y + step / 2 - 2)
        table.card(canvas, card, shade, counted(len(items), sides[1]))
    _ribbons(canvas, table, users_x + radius + 9, items_x - radius - 9, middles, 0.72 * step)


def _round_up(number: float) -> int:
    """The next of 1, 2, 5, 10, 20, ..."""
    power = 10 ** int(np.log10(max(number, 1)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= number)


def _disc(
    canvas: Canvas, center: tuple[float, float], sizes: np.ndarray, pitch: float, shade: int, marker: str
) -> None:
    """Pack marks as a sunflower does its seeds, the largest in the middle."""
    if not len(sizes):
        return
    turns = np.arange(len(sizes))
    spiral = pitch * np.sqrt(turns + 0.5 * (len(sizes) > 1)) * np.exp(1j * _GOLDEN_ANGLE * turns)
    rim = pitch * (np.sqrt(len(sizes)) + 1.2)
    canvas.marks(center, rim, [tint(shade, 0.12)], edgecolors=[fill(shade)], linewidths=0.8, zorder=3)
    xy = np.column_stack([spiral.real, spiral.imag]) + center
    canvas.marks(
        xy,
        pitch * (0.42 + 0.45 * np.sqrt(sizes)),
        [fill(shade) if shade < REST else (0.6, 0.6, 0.6)],
        marker,
        linewidths=0,
    )


def _ribbons(
    canvas: Canvas, table: CommunityLinks, left: float, right: float, middles: np.ndarray, tallest: float
) -> None:
    shades = np.array(table.shades)
    links, lift = table.drawn_links[np.ix_(shades, shades)], table.lift[np.ix_(shades, shades)]
    bands = links * tallest / max(links.sum(axis=0).max(), links.sum(axis=1).max(), 1)
    leaving = (middles - bands.sum(axis=1) / 2)[:, None] + bands.cumsum(axis=1) - bands
    arriving = middles - bands.sum(axis=0) / 2 + bands.cumsum(axis=0) - bands
    for source, target in zip(*np.nonzero(links), strict=True):
        outline = ribbon(
            left, leaving[source, target], right, arriving[source, target], bands[source, target]
        )
        if source == target:
            canvas.shapes([outline], [fill(shades[source], 0.88)], zorder=3)
        elif lift[source, target] > 1:
            canvas.shapes([outline], [fill(shades[source], 0.4)], zorder=2)
        else:
            canvas.shapes([outline], [fill(REST, 0.33)])
    for x, heights in ((left - 3.5, bands.sum(axis=1)), (right, bands.sum(axis=0))):
        bars = [rectangle(x, y - h / 2, x + 3.5, y + h / 2) for y, h in zip(middles, heights, strict=True)]
        canvas.shapes(bars, ink(shades), zorder=4)
