"""Each node's role: how linked it is inside its community, against how evenly it links to all."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.graph_view import Weight, weight_for
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import SIDES, Sides, Wording, counted, require_header, require_sides
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.measures import measure
from bipartite_rec.plot.content.community_links import degrees_of
from bipartite_rec.plot.content.figure_data import FigureData, Labels
from bipartite_rec.plot.drawing.canvas import (
    ITEM_MARK,
    USER_MARK,
    Box,
    ChartHeader,
    axes_for,
    points_of,
    settle,
)
from bipartite_rec.plot.drawing.chart import style_axes, type_size
from bipartite_rec.plot.drawing.keys import coloring_key, draw_key, marker_key, size_scale_key
from bipartite_rec.plot.drawing.palette import INK, MUTED, fill
from bipartite_rec.plot.drawing.placement import LabelPlacer
from bipartite_rec.plot.drawing.text import LINE, literal, outlined, shorten_all, width_of

_CONNECTOR, _HUB = 0.62, 2.5  # the usual bounds on participation and on z
_MOST_VECTOR_MARKS = 5000


def roles(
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
    """Draw each linked node at its ``participation`` and ``within_z``, as `measure` gives them.

    Lines at 0.62 and 2.5 part the peripheral nodes from the connectors and the hubs.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    communities
        A `Communities`, a list of sets of nodes or a dict; by default the first level of `hierarchy`.
    weight
        What to find and test the communities with. The two measures count links.
    color, size, labels, title, caption, sides, seed, ax
        As for `projection`.

    References
    ----------
    R. Guimerà and L. A. N. Amaral (2005). Functional cartography of complex metabolic networks.
    Nature 433, 895-900.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> ax = br.plot.roles(G, br.leiden(G), labels=["E8"])
    >>> "E8" in [text.get_text() for text in ax.texts]
    True
    """
    header, weight = require_header(title, caption), weight_for(communities, weight)
    require_sides(sides)
    B = as_biadjacency(G, weight)
    data = FigureData(B, (B.user_side, B.item_side), communities, color, size, weight, seed, labels=labels)
    degrees, found = degrees_of(B.matrix), data.tested.communities
    nodes = np.flatnonzero(degrees) if found else np.empty(0, np.intp)
    nodes = nodes[np.argsort(degrees[nodes], kind="stable")]  # the most linked on top
    xy = np.empty((0, 2))
    if found:
        xy = measure(B, "participation", "within_z", communities=found.described)[
            ["participation", "within_z"]
        ].to_numpy(float)[nodes]

    ax = axes_for(ax, (620, 470))
    low, high = min(xy[:, 1].min(initial=0), -1), max(xy[:, 1].max(initial=0), _HUB + 1)
    ax.set(xlim=(-0.04, 1), ylim=(low - 0.1 * (high - low), high + 0.1 * (high - low)))
    for line in (ax.axvline(_CONNECTOR), ax.axhline(_HUB)):
        line.set(color=MUTED, linewidth=0.7, linestyle=(0, (4, 2)), zorder=3)
    style_axes(ax, "Participation in other communities", "Links inside its own, z")
    ax.grid(False)
    above = ChartHeader(ax)
    if not len(nodes):
        return above.close(header, "Roles", f"Without communities there are no roles.{data.tested.verdict}")

    coloring, colors, sizes = (
        data.coloring(nodes),
        data.colors(nodes),
        data.sizes(nodes, "number of links", degrees[nodes]),
    )
    radius = np.sqrt(above.width * above.height) / 70
    radii = above.unit * radius * (sizes.relative if size is not None else 0.15 + 0.85 * sizes.relative)
    rgba = colors.rgba if colors else fill(coloring.shades)
    rgba[:, 3] = np.clip(25 / np.sqrt(len(nodes)), 0.5, 0.85)
    is_user = nodes < len(B.users)
    for own, marker in ((is_user, USER_MARK), (~is_user, ITEM_MARK)):
        areas, many = (2 * radii[own]) ** 2, len(nodes) > _MOST_VECTOR_MARKS
        ax.scatter(xy[own, 0], xy[own, 1], s=areas, c=rgba[own], marker=marker, lw=0, rasterized=many)
    counts = map(counted, (int(is_user.sum()), int((~is_user).sum())), sides)
    key = marker_key(above, list(zip(counts, (USER_MARK, ITEM_MARK), strict=True))) + size_scale_key(
        above, sizes, radius
    )
    key += colors.key(above) if colors else coloring_key(above, coloring, names=not above.narrow)
    above.box = draw_key(above, above.box, key)
    detail = sizes.caption + (colors.caption if colors else coloring.gray_note)
    above.close(header, f"Roles of {sides[0]} and {sides[1]}", data.tested.verdict, detail)

    # The nodes that stand out: by their z, or as well-linked connectors.
    worth = np.maximum(xy[:, 1] / high, 0) + xy[:, 0] * np.sqrt(degrees[nodes] / degrees.max())
    queue = data.to_name(nodes, np.argsort(-worth, kind="stable"), ids_too=len(nodes) <= 60)
    _write_names(ax, data, nodes, xy, radii, queue)
    return ax


def _write_names(
    ax: Axes, data: FigureData, nodes: np.ndarray, xy: np.ndarray, radii: np.ndarray, queue: np.ndarray
) -> None:
    """Name the four corners and the first nodes of `queue`, by offsets in points, which hold on zooming."""
    settle(ax)
    (width, height), size = points_of(ax), min(0.88 * type_size(ax), 7.8)
    wanted = int(np.clip(width * height / 12000, 3, 14)) if data.most_named is None else data.most_named
    queue = queue[: 3 * wanted]
    near = np.union1d(queue, np.arange(len(xy))[-2000:])
    spots = (ax.transLimits.transform(xy[near]) * (1, -1) + (0, 1)) * (width, height)
    places = np.searchsorted(near, queue)
    placer = LabelPlacer(Box(0, 0, width, height), spots, radii[near], places[:wanted])
    placer.guard(places[:wanted])

    def write(text: str, anchor: tuple[float, float], offset: np.ndarray, **style: Any) -> None:
        label = ax.annotate(
            text, anchor, tuple(offset), textcoords="offset points", size=size, va="center", **style
        )
        literal(label)
        outlined(label).set_in_layout(False)

    for text, right, top in (
        ("Peripheral", 0, 0),
        ("Connectors", 1, 0),
        ("Module hubs", 0, 1),
        ("Network hubs", 1, 1),
    ):
        room, line = width_of(text, size) + 3, size * LINE
        left, upper = right * (width - room), (1 - top) * (height - line)
        placer.reserve(Box(left, upper, left + room, upper + line))
        offset = np.array([3 - 5 * right, line * (0.5 - top)])
        write(
            text,
            (right, top),
            offset,
            xycoords="axes fraction",
            ha=("left", "right")[right],
            color=MUTED,
            style="italic",
        )
    for place, name in zip(
        places.tolist(), shorten_all(data.names(nodes[queue]), min(0.4 * width, 20 * size), size), strict=True
    ):
        if len(placer.tags) < wanted and placer.tag(place, [name], size, leader=True):
            box, leader = placer.tags[-1][3:]
            offset = (np.add(box[:2], box[2:]) / 2 - spots[place]) * (1, -1)
            arrow = {
                "arrowstyle": "-",
                "color": INK,
                "lw": 0.5,
                "shrinkA": 0,
                "shrinkB": radii[near[place]],
                "patchA": None,
            }
            write(name, tuple(xy[near[place]]), offset, ha="center", color=INK)
            if leader is not None:
                end = tuple((leader[1] - spots[place]) * (1, -1))
                ax.annotate(
                    "", tuple(xy[near[place]]), end, textcoords="offset points", arrowprops=arrow
                ).set_in_layout(False)
    named = near[[tag.node for tag in placer.tags]]
    for node in named.tolist():
        marker = USER_MARK if nodes[node] < len(data.sides[0]) else ITEM_MARK
        ax.plot(*xy[node], marker, ms=2 * radii[node], mfc="none", mec=INK, mew=0.6)
