"""Which attribute values mark which community: a row for each value, and a column for each community."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.colors import shades_for
from bipartite_rec.communities import Communities
from bipartite_rec.communities.profile import MIN_COUNT
from bipartite_rec.display.shown_communities import LegendEntry
from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    capital,
    community_names,
    is_nameless,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.plot.content.profile_rows import MAX_Q, AttributeRows, ShownProfile
from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, Box, Canvas, rectangle
from bipartite_rec.plot.drawing.keys import badge_width, draw_badge
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED, fill, ink, tint
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, paragraph, shorten, shorten_all, width_of
from bipartite_rec.plurals import counted

# A column runs from 1 / _MAX_LIFT to _MAX_LIFT, on a logarithmic scale.
_MAX_LIFT = 8
_TICKS = {0.25: "¼", 1: "1", 4: "4"}
_MAX_LINES = 42
_LINE_PITCH = 12.0
_MIN_LINE_PITCH = 9.5
_MAX_LINE_PITCH = 18.0
# These are the heights of the header with its caption, of the communities' names, and of the scale.
_HEADER_HEIGHT = 62
_NAMES_HEIGHT = 26
_SCALE_HEIGHT = 26
_SHARE_WIDTH = 30
# In narrower columns, there is no space for the communities' names and for the lifts as numbers.
_MIN_WIDTH_FOR_TEXT = 58
_DOT_RADIUS = 2.9


class _Grid(NamedTuple):
    """Where the communities' columns lie."""

    box: Box
    n_columns: int

    @property
    def column_width(self) -> float:
        return self.box.width / self.n_columns

    @property
    def has_space_for_text(self) -> bool:
        return self.column_width >= _MIN_WIDTH_FOR_TEXT

    def x(self, column: int, lift: float | np.ndarray = 1.0) -> np.ndarray:
        """Return where a lift lies in a column. One beyond the scale lies at its end."""
        half_width = 0.42 * self.column_width
        share = np.log(np.clip(lift, 1 / _MAX_LIFT, _MAX_LIFT)) / np.log(_MAX_LIFT)
        return self.box.left + (column + 0.5) * self.column_width + share * half_width


def profile(
    communities: Communities,
    *attributes: str,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    ax: Axes | None = None,
) -> Axes:
    """Draw which attribute values are more common, or rarer, in each community than overall.

    A filled dot is significant, with a q under 0.05. A hollow dot is not. The figure shows the ten largest
    communities, and as many of the most significant values as fit. A value never marks a community in which
    fewer than five nodes have it.

    Parameters
    ----------
    communities : Communities
        The communities, as `leiden` returns them.
    *attributes : str
        The node attributes to describe, of either side. "user:age" names that of one side only. By default
        all attributes are used, except titles and ids.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none. ``ax.get_label()`` returns the caption.
    sides : (str, str), default ("users", "items")
        What to call the users and the items, in the plural, such as ``("plants", "pollinators")``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The finished figure. Save it with ``ax.figure.savefig("figure.pdf")``.

    See Also
    --------
    Communities.profile : See which attributes mark each community.
    annotate : Add attributes from a table.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B, truth = br.datasets.planted(200, 100, 2000, communities=2)
    >>> G = B.to_graph()
    >>> G.add_nodes_from(truth[0], region="north")
    >>> ax = br.plot.profile(br.leiden(G), "user:region")
    >>> ax.texts[0].get_text()
    'What marks each community'
    """
    if not isinstance(communities, Communities):
        raise TypeError(
            f"Expected a Communities, as from leiden(G), not a {type(communities).__name__}. "
            "Of a hierarchy, pass one level. Save any other partition as a CSV file with the columns 'node' "
            "and 'community', and pass Communities.load(file).on(G)."
        )
    header = require_header(title, caption)
    require_sides(sides)
    shown = ShownProfile(communities, attributes)
    n_lines = _count_lines(shown.attributes(_MAX_LINES))
    width = float(np.clip(170 + 105 * len(shown.numbers), 440, 800))
    height = _HEADER_HEIGHT + _NAMES_HEIGHT + _SCALE_HEIGHT + _LINE_PITCH * max(n_lines, 4)
    canvas = Canvas(ax, (width, height))

    lines_that_fit = (canvas.height - _HEADER_HEIGHT - _NAMES_HEIGHT - _SCALE_HEIGHT) / _MIN_LINE_PITCH
    blocks = shown.attributes(int(np.clip(lines_that_fit, 2, _MAX_LINES)))
    box = canvas.write_header(header, "What marks each community", *_caption(shown, blocks))
    if blocks:
        _draw_table(canvas, box, blocks, _entries(communities, shown.numbers), sides)
    return canvas.ax


def _count_lines(blocks: list[AttributeRows]) -> int:
    return sum(1 + len(block.values) for block in blocks)


def _caption(shown: ShownProfile, blocks: list[AttributeRows]) -> tuple[str, str]:
    """Return the caption, and the detail that ends it if there is space."""
    if not blocks:
        return f"No value can be shown, since each needs {MIN_COUNT} nodes in a community of as many.", ""
    caption = f"Filled: significant (q < {MAX_Q}). Hollow: not significant."
    if not any(block.is_significant.any() for block in blocks):
        caption = f"No difference is significant (q < {MAX_Q}), so all dots are hollow."
    left_out = []
    if n_values := shown.n_values - sum(len(block.values) for block in blocks):
        left_out.append(counted(n_values, "rarer or less significant values"))
    if shown.n_other_communities:
        left_out.append(counted(shown.n_other_communities, "smaller communities"))
    if left_out:
        caption += f" Left out: {' and '.join(left_out)}."
    detail = "Fisher's exact test, corrected by Benjamini and Hochberg."
    lifts = np.concatenate([block.lifts for block in blocks])
    if ((lifts < 1 / _MAX_LIFT) | (lifts > _MAX_LIFT)).any():
        detail += f" The scale stops at 1/{_MAX_LIFT} and {_MAX_LIFT}."
    if np.isnan(lifts).any():
        detail += f" Blank: based on fewer than {MIN_COUNT}."
    return caption, detail


def _entries(communities: Communities, numbers: list[int]) -> list[LegendEntry]:
    shades = shades_for(numbers)
    names = community_names(communities, numbers)
    return [LegendEntry(number, shades[number], names[number], "") for number in numbers]


def _draw_table(
    canvas: Canvas, box: Box, blocks: list[AttributeRows], entries: list[LegendEntry], sides: Sides
) -> None:
    """Draw the values' names on the left, and beside them the communities' columns."""
    nouns = {"user": sides[0], "item": sides[1]}
    headings = [one_line(f"{capital(nouns.get(block.side, 'nodes'))}: {block.attribute}") for block in blocks]
    names = [[one_line(value) for value in block.values] for block in blocks]
    widest_name = max(width_of(name, SMALL_FONT_SIZE) for block_names in names for name in block_names)
    widest_heading = max(width_of(heading, SMALL_FONT_SIZE, bold=True) for heading in headings)
    names_width = min(max(widest_name + 8, widest_heading - _SHARE_WIDTH), 0.26 * box.width)

    n_lines = _count_lines(blocks)
    pitch = min((box.height - _NAMES_HEIGHT - _SCALE_HEIGHT) / n_lines, _MAX_LINE_PITCH)
    top = box.top + _NAMES_HEIGHT
    columns_left = box.left + names_width + _SHARE_WIDTH + 4
    grid = _Grid(Box(columns_left, top, box.right, top + n_lines * pitch), len(entries))
    _write_community_names(canvas, grid, entries)
    canvas.text(columns_left - 4, top - 8, "Overall", SMALL_FONT_SIZE, ha="right", color=MUTED)
    _draw_scale(canvas, grid)

    for block, heading, block_names in zip(blocks, headings, names, strict=True):
        canvas.strokes([[(box.left, top), (box.right, top)]], MUTED, 0.5)
        heading = shorten(heading, names_width + _SHARE_WIDTH, SMALL_FONT_SIZE, bold=True)
        canvas.text(box.left, top + 0.6 * pitch, heading, SMALL_FONT_SIZE, bold=True)
        ys = top + pitch * (1.4 + np.arange(len(block_names)))
        stripes = [rectangle(box.left, y - pitch / 2, box.right, y + pitch / 2) for y in ys[::2]]
        canvas.shapes(stripes, "#f5f6f7")
        short_names = shorten_all(block_names, names_width - 6, SMALL_FONT_SIZE)
        for y, name, share in zip(ys, short_names, block.expected, strict=True):
            canvas.text(box.left + 6, y, name, SMALL_FONT_SIZE)
            share_text = f"{share:.0%}" if share >= 0.005 else "<1%"
            canvas.text(columns_left - 4, y, share_text, SMALL_FONT_SIZE, ha="right", color=MUTED)
        for column, entry in enumerate(entries):
            _draw_lifts(canvas, grid, column, entry.shade, ys, block)
        top += pitch * (1 + len(block_names))


def _write_community_names(canvas: Canvas, grid: _Grid, entries: list[LegendEntry]) -> None:
    """Write each community's badge over its column, with its name if there is space."""
    for column, entry in enumerate(entries):
        lines = []
        if grid.has_space_for_text and not is_nameless(entry.names, entry.number):
            max_width = grid.column_width - badge_width(entry) - 9
            lines = paragraph(entry.names[0], max_width, SMALL_FONT_SIZE, 2, bold=True)
        text_width = max((width_of(line, SMALL_FONT_SIZE, bold=True) + 3 for line in lines), default=0)
        left = float(grid.x(column)) - (badge_width(entry) + text_width) / 2
        middle = grid.box.top - _NAMES_HEIGHT / 2
        draw_badge(canvas, entry, left, middle)
        text_top = middle - len(lines) * SMALL_FONT_SIZE * LINE_HEIGHT / 2
        text_left = left + badge_width(entry) + 3
        canvas.text_lines(text_left, text_top, lines, SMALL_FONT_SIZE, bold=True, color=ink(entry.shade))


def _draw_scale(canvas: Canvas, grid: _Grid) -> None:
    """Draw each column's grid lines, and under them the scale of the lifts."""
    box = grid.box
    for column in range(grid.n_columns):
        for lift, text in _TICKS.items():
            x = float(grid.x(column, lift))
            canvas.strokes([[(x, box.top), (x, box.bottom + 2)]], MUTED if lift == 1 else FAINT, 0.6)
            if lift == 1 or grid.column_width > 4 * SMALL_FONT_SIZE:
                canvas.text(x, box.bottom + 8, text, SMALL_FONT_SIZE, ha="center", color=MUTED)
    label = "Lift" if canvas.narrow else "Lift: the share in the community, divided by the share overall"
    canvas.text((box.left + box.right) / 2, box.bottom + 20, label, SMALL_FONT_SIZE, ha="center")


def _draw_lifts(
    canvas: Canvas, grid: _Grid, column: int, shade: int, ys: np.ndarray, block: AttributeRows
) -> None:
    """Draw one community's dots for one attribute. A significant one has a stem, and its lift as a number."""
    lifts = block.lifts[:, column]
    is_significant = block.is_significant[:, column]
    is_hollow = ~is_significant & ~np.isnan(lifts)
    xy = np.column_stack([grid.x(column, lifts), ys])
    center = float(grid.x(column))
    radius = min(_DOT_RADIUS, grid.column_width / 10)
    canvas.marks(xy[is_hollow], 0.7 * radius, "white", edgecolors=MUTED, linewidths=0.6)
    # What a community has more of says most about it, so what it has less of is paler.
    colors = np.where(lifts[is_significant, None] > 1, fill(shade), tint(shade, 0.5))
    canvas.strokes([[(center, y), (x, y)] for x, y in xy[is_significant]], colors, 1.6, zorder=3)
    canvas.marks(xy[is_significant], radius, colors, linewidths=0)
    if not grid.has_space_for_text:
        return
    for lift, y in zip(lifts[is_significant], ys[is_significant], strict=True):
        # The number stands on the side of the line that the stem leaves free.
        if lift > 1:
            canvas.text(center - 3, y, f"{lift:.1f}", SMALL_FONT_SIZE, ha="right", color=INK)
        else:
            canvas.text(center + 3, y, f"{lift:.2f}", SMALL_FONT_SIZE, color=MUTED)
