"""Each node's role: how many links it has inside its community, against how evenly it links to all."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.graph_view import Weight
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import SIDES, Sides, Wording, capital, require_header, require_sides
from bipartite_rec.graph import GraphLike
from bipartite_rec.measures import measure
from bipartite_rec.plot.content.community_links import degrees_of, weight_noun
from bipartite_rec.plot.content.figure_data import BipartiteData, Labels
from bipartite_rec.plot.drawing.canvas import (
    ITEM_MARKER,
    USER_MARKER,
    Box,
    apply_layout,
    axes_for,
    size_in_points,
)
from bipartite_rec.plot.drawing.chart import ChartHeader, axis_font_size, style_axes
from bipartite_rec.plot.drawing.keys import coloring_key, draw_key, marker_key, size_scale_key
from bipartite_rec.plot.drawing.palette import INK, MUTED, fill
from bipartite_rec.plot.drawing.placement import LabelPlacer
from bipartite_rec.plot.drawing.text import (
    LINE_HEIGHT,
    shorten_all,
    show_literally,
    width_of,
    with_background,
)
from bipartite_rec.plurals import counted

# These are the usual bounds between the roles.
_MIN_CONNECTOR_PARTICIPATION = 0.62
_MIN_HUB_Z = 2.5
# The roles by their corner of the chart, whose x and y are fractions of the axes.
_ROLE_AT_CORNER = {(0, 0): "Peripheral", (1, 0): "Connectors", (0, 1): "Module hubs", (1, 1): "Network hubs"}
# More marks than this are rasterized in a vector file.
_MAX_VECTOR_MARKS = 5000
# With more nodes than this, bare ids are not worth printing.
_MAX_NODES_FOR_IDS = 60
# Labels avoid the marks of so many of the most linked nodes.
_MAX_AVOIDED_MARKS = 2000


class _Points(NamedTuple):
    """The nodes that are drawn. The most linked come last, so that they lie on top."""

    nodes: np.ndarray
    degrees: np.ndarray
    xy: np.ndarray  # Each node's participation and z.

    @property
    def z_range(self) -> tuple[float, float]:
        """The range of z to show, which always has space for the hubs."""
        z = self.xy[:, 1]
        return z.min(initial=-1), z.max(initial=_MIN_HUB_Z + 1)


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
    """Draw which nodes are hubs of their community, and which connect communities.

    The horizontal axis is ``participation``, which tells how widely a node's links spread over the
    communities. The vertical axis is ``within_z``, which tells how well linked it is inside its own. The
    lines at 0.62 and 2.5 mark the usual limits for connectors and hubs.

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
    measure : Compute measures for each node.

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
    header = require_header(title, caption)
    require_sides(sides)
    data = BipartiteData.of(G, communities, color=color, size=size, labels=labels, weight=weight, seed=seed)
    points = _measure_roles(data)

    ax = axes_for(ax, (620, 470))
    _draw_axes(ax, points, data.weight)
    chart_header = ChartHeader(ax)
    if not len(points.nodes):
        text = f"Without communities there are no roles.{data.tested.verdict}"
        return chart_header.finish(header, "Roles", text)
    radii, detail = _draw_marks_and_key(chart_header, data, points, sides)
    chart_header.finish(header, f"Roles of {sides[0]} and {sides[1]}", data.tested.verdict, detail)
    _write_labels(ax, data, points, radii)
    return ax


def _measure_roles(data: BipartiteData) -> _Points:
    """Return a point for each node that has links, or no points if there are no communities."""
    communities = data.tested.communities
    if communities is None:
        return _Points(np.empty(0, np.intp), np.empty(0, np.intp), np.empty((0, 2)))
    degrees = degrees_of(data.graph.matrix)
    linked = np.flatnonzero(degrees)
    nodes = linked[np.argsort(degrees[linked], kind="stable")]
    columns = ["participation", "within_z"]
    table = measure(data.graph, *columns, communities=communities.described, weight=data.weight)
    return _Points(nodes, degrees[nodes], table[columns].to_numpy(float)[nodes])


def _draw_axes(ax: Axes, points: _Points, weight: str | None) -> None:
    low, high = points.z_range
    margin = 0.1 * (high - low)
    ax.set(xlim=(-0.04, 1), ylim=(low - margin, high + margin))
    for line in (ax.axvline(_MIN_CONNECTOR_PARTICIPATION), ax.axhline(_MIN_HUB_Z)):
        line.set(color=MUTED, linewidth=0.7, linestyle=(0, (4, 2)), zorder=3)
    x_label = "Participation in other communities"
    if weight is not None:
        x_label += f", by {weight_noun(weight)}"
    style_axes(ax, x_label, f"{capital(weight_noun(weight))} inside its own, z")
    ax.grid(False)


def _draw_marks_and_key(
    chart_header: ChartHeader, data: BipartiteData, points: _Points, sides: Sides
) -> tuple[np.ndarray, str]:
    """Draw the nodes and their key. Return their radii in points, and a caption's sentences on them."""
    coloring = data.coloring(points.nodes)
    colors = data.colors(points.nodes)
    if colors is None:
        rgba = fill(coloring.shades)
        color_key = coloring_key(chart_header, coloring, names=not chart_header.narrow)
        color_caption = coloring.gray_note
    else:
        rgba = colors.rgba
        color_key = colors.key(chart_header)
        color_caption = colors.caption
    rgba[:, 3] = np.clip(25 / np.sqrt(len(points.nodes)), 0.5, 0.85)

    sizes = data.sizes(points.nodes, "number of links", points.degrees)
    max_radius = np.sqrt(chart_header.width * chart_header.height) / 70
    relative_radii = sizes.relative
    if data.size is None:
        relative_radii = 0.15 + 0.85 * relative_radii
    radii = chart_header.unit * max_radius * relative_radii

    is_user = points.nodes < data.n_users
    rasterized = len(points.nodes) > _MAX_VECTOR_MARKS
    markers = []
    for is_on_side, noun, marker in ((is_user, sides[0], USER_MARKER), (~is_user, sides[1], ITEM_MARKER)):
        x, y = points.xy[is_on_side].T
        areas = (2 * radii[is_on_side]) ** 2
        chart_header.ax.scatter(x, y, s=areas, c=rgba[is_on_side], marker=marker, lw=0, rasterized=rasterized)
        markers.append((counted(len(x), noun), marker))

    key = marker_key(chart_header, markers) + size_scale_key(chart_header, sizes, max_radius) + color_key
    chart_header.box = draw_key(chart_header, chart_header.box, key)
    return radii, sizes.caption + color_caption


def _label_candidates(data: BipartiteData, points: _Points) -> np.ndarray:
    """Return the points that may get a label. Those with a high z, and well-linked connectors, come first."""
    participation, z = points.xy.T
    _, max_z = points.z_range
    prominence = np.maximum(z / max_z, 0) + participation * np.sqrt(points.degrees / points.degrees.max())
    order = np.argsort(-prominence, kind="stable")
    return data.label_candidates(points.nodes, order, ids_too=len(points.nodes) <= _MAX_NODES_FOR_IDS)


def _write_labels(ax: Axes, data: BipartiteData, points: _Points, radii: np.ndarray) -> None:
    """Name the four corners and the most prominent nodes, and ring those nodes.

    Labels are placed by offsets in points from their nodes, so they stay beside them on zooming.
    """
    apply_layout(ax)
    width, height = size_in_points(ax)
    font_size = min(0.88 * axis_font_size(ax), 7.8)
    max_labels = data.max_labels
    if max_labels is None:
        max_labels = int(np.clip(width * height / 12000, 3, 14))
    # Not every label finds a free spot, so we try more candidates than are needed.
    candidates = _label_candidates(data, points)[: 3 * max_labels]
    names = shorten_all(data.names(points.nodes[candidates]), min(0.4 * width, 20 * font_size), font_size)

    # The placer knows only these marks. It measures in points from the top left corner, with y running down.
    avoided = np.union1d(candidates, np.arange(len(points.nodes))[-_MAX_AVOIDED_MARKS:])
    fractions = ax.transLimits.transform(points.xy[avoided])
    centers = (fractions * (1, -1) + (0, 1)) * (width, height)
    places = np.searchsorted(avoided, candidates)
    placer = LabelPlacer(Box(0, 0, width, height), centers, radii[avoided], places[:max_labels])
    placer.guard(places[:max_labels])
    _write_corners(ax, placer, font_size)

    for point, place, name in zip(candidates.tolist(), places.tolist(), names, strict=True):
        if len(placer.labels) >= max_labels:
            break
        if not placer.place(place, [name], font_size, leader=True):
            continue
        label = placer.labels[-1]
        anchor = tuple(points.xy[point])
        label_center = np.array([label.box.left + label.box.right, label.box.top + label.box.bottom]) / 2
        offset = (label_center - centers[place]) * (1, -1)
        _annotate(ax, name, anchor, tuple(offset), size=font_size, ha="center", color=INK)
        if label.leader is not None:
            leader_end = (label.leader[1] - centers[place]) * (1, -1)
            _draw_leader(ax, anchor, tuple(leader_end), radii[point])
        marker = USER_MARKER if points.nodes[point] < data.n_users else ITEM_MARKER
        ax.plot(*anchor, marker, ms=2 * radii[point], mfc="none", mec=INK, mew=0.6)


def _write_corners(ax: Axes, placer: LabelPlacer, font_size: float) -> None:
    """Write each role in its corner, and keep the labels of the nodes off it."""
    line_height = font_size * LINE_HEIGHT
    for corner, role in _ROLE_AT_CORNER.items():
        x, y = corner
        text_width = width_of(role, font_size) + 3
        left = x * (placer.box.width - text_width)
        top = (1 - y) * (placer.box.height - line_height)
        placer.reserve(Box(left, top, left + text_width, top + line_height))
        offset = (3 if x == 0 else -2, line_height * (0.5 - y))
        align = "left" if x == 0 else "right"
        _annotate(
            ax,
            role,
            corner,
            offset,
            xycoords="axes fraction",
            size=font_size,
            ha=align,
            color=MUTED,
            style="italic",
        )


def _annotate(
    ax: Axes, text: str, anchor: tuple[float, float], offset: tuple[float, float], **style: Any
) -> None:
    """Write `text` at an `offset` in points from `anchor`."""
    label = ax.annotate(text, anchor, offset, textcoords="offset points", va="center", **style)
    show_literally(label)
    with_background(label).set_in_layout(False)


def _draw_leader(ax: Axes, anchor: tuple[float, float], offset: tuple[float, float], radius: float) -> None:
    """Draw a line from the rim of the mark at `anchor` to an `offset` in points from its center."""
    style = {"arrowstyle": "-", "color": INK, "lw": 0.5, "shrinkA": 0, "shrinkB": radius, "patchA": None}
    line = ax.annotate("", anchor, offset, textcoords="offset points", arrowprops=style)
    line.set_in_layout(False)
