"""The overview of a large graph's communities, with a row for each.

From left to right, a row has the community's counts, a disc of its users, ribbons for their links, a disc of
its items, and a card with its names. The discs are left out on a narrow page, unless the caller asked for
colors or sizes.
"""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.colors import REST
from bipartite_rec.display.shown_communities import LegendEntry
from bipartite_rec.display.wording import NAME_SEPARATOR, Header, Sides, capital
from bipartite_rec.plot.content.community_links import CommunityLinks, community_links, weight_noun
from bipartite_rec.plot.content.figure_data import BipartiteData
from bipartite_rec.plot.drawing.canvas import (
    ITEM_MARKER,
    SMALL_FONT_SIZE,
    USER_MARKER,
    Box,
    Canvas,
    rectangle,
    ribbon,
    ribbon_ends,
)
from bipartite_rec.plot.drawing.keys import KeyItem, card_width, draw_cards, draw_key, size_scale_key
from bipartite_rec.plot.drawing.palette import MUTED, fill, ink, tint
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, shorten, width_of
from bipartite_rec.plurals import counted

_MIN_ROW_HEIGHT = 16
_HEADING_HEIGHT = 13
_COHESION_FONT_SIZE = 8
_BAR_WIDTH = 3.5
_MIN_WIDTH_FOR_DISCS = 520
# The marks in a disc blur if they are any closer than this.
_MIN_MARK_SPACING = 1.9
# A disc's rim lies so many spacings beyond its outermost marks.
_RIM_SPACINGS = 1.2
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_GRAY_MARK = (0.6, 0.6, 0.6)


def draw_community_rows(
    ax: Axes | None, data: BipartiteData, shown: CommunityLinks, header: Header, title: str, sides: Sides
) -> Axes:
    """Draw a row for each entry of `shown`, or for fewer communities if the canvas is too low for all."""
    canvas = Canvas(ax, (760, np.clip(110 + 95 * len(shown.entries), 260, 640)))
    max_rows = int((canvas.height - 85) / _MIN_ROW_HEIGHT)
    if max_rows < len(shown.coloring.entries):
        # One row is needed for the gray rest.
        shown = community_links(data, max(max_rows - 1, 2))
    if not len(shown.nodes):
        canvas.write_header(header, title, shown.summary)
        return canvas.ax

    rows = _Rows(canvas, data, shown, sides)
    box = canvas.write_header(header, title, shown.summary + shown.left_out, rows.caption())
    box = draw_key(canvas, box, rows.key())
    rows.draw(box)
    return canvas.ax


class _Layout(NamedTuple):
    """Where the parts of the rows go."""

    box: Box
    counts_width: float
    card_width: float
    users_x: float  # The center of the users' discs.
    items_x: float
    ribbon_gap: float  # The distance from a disc's center to the end of its ribbons.
    row_height: float
    row_ys: np.ndarray  # The middle of each row.


class _Rows:
    """The rows on one canvas. Their caption and key come first, since those decide the space that is left."""

    def __init__(self, canvas: Canvas, data: BipartiteData, shown: CommunityLinks, sides: Sides) -> None:
        self.canvas = canvas
        self.data = data
        self.shown = shown
        self.sides = sides
        self.has_communities = bool(shown.entries[0].names)
        self.members = [shown.members(place) for place in range(len(shown.entries))]
        self.colors = data.colors(shown.nodes)
        self.sizes = data.sizes(shown.nodes, "number of links", shown.degrees)
        self.font_size = SMALL_FONT_SIZE if canvas.narrow else 9.5

        self.has_discs = (
            canvas.width >= _MIN_WIDTH_FOR_DISCS or data.color is not None or data.size is not None
        )
        self.radius = 0.0
        self.nodes_per_mark = 1
        self.mark_spacing = 0.0
        if self.has_discs:
            max_members = max(max(len(users), len(items)) for users, items in self.members)
            self.radius = min(0.46 * (canvas.height - 80) / len(shown.entries), 0.065 * canvas.width)
            self.nodes_per_mark = _round_up(max_members * (_MIN_MARK_SPACING / self.radius) ** 2)
            self.mark_spacing = self.radius / (np.sqrt(max_members / self.nodes_per_mark) + _RIM_SPACINGS)

    def caption(self) -> str:
        """Return the sentences that explain the ribbons and the marks."""
        text = f" Ribbon width: {weight_noun(self.data.weight)}."
        if self.has_communities:
            text += " Solid: inside a community. Pale: more than expected. Gray: the rest."
        if not self.has_discs:
            return text
        if self.nodes_per_mark == 1:
            text += " Each mark is one node."
        else:
            text += f" Each mark is {self.nodes_per_mark:,} nodes."
        text += self.sizes.caption
        if self.colors is not None:
            text += self.colors.caption
        return text

    def key(self) -> list[KeyItem]:
        key = size_scale_key(self.canvas, self.sizes, 0.87 * self.mark_spacing)
        if self.colors is not None:
            key += self.colors.key(self.canvas)
        return key

    def draw(self, box: Box) -> None:
        layout = self._layout(box)
        self._write_headings(layout)
        if self.has_discs:
            self._draw_discs(layout)
        self._write_user_counts(layout)
        if self.has_communities:
            self._write_cards(layout)
        else:
            self._write_totals(layout)
        _draw_ribbons(self.canvas, self.shown, layout)

    def _layout(self, box: Box) -> _Layout:
        text_widths = [width_of(count, self.font_size, bold=True) for count in self._user_counts()]
        if not self.canvas.narrow:
            text_widths += [
                width_of(phrase, _COHESION_FONT_SIZE) for phrases in self.shown.cohesion for phrase in phrases
            ]
        counts_width = min(max(text_widths), 0.25 * box.width) + 6
        names_width = 90.0
        if self.has_communities:
            max_share = 0.5 if self.canvas.narrow else 0.36
            names_width = min(card_width(self.shown.entries) + 8, max_share * box.width)
        n_rows = len(self.shown.entries)
        row_height = (box.height - _HEADING_HEIGHT) / n_rows
        return _Layout(
            box=box,
            counts_width=counts_width,
            card_width=names_width,
            users_x=box.left + counts_width + self.radius,
            items_x=box.right - names_width - self.radius,
            ribbon_gap=self.radius + 9 if self.has_discs else _BAR_WIDTH,
            row_height=row_height,
            row_ys=box.top + _HEADING_HEIGHT + row_height * (np.arange(n_rows) + 0.5),
        )

    def _user_counts(self) -> list[str]:
        if self.canvas.narrow:
            return [f"{len(users):,}" for users, _ in self.members]
        return [counted(len(users), self.sides[0]) for users, _ in self.members]

    def _write_headings(self, layout: _Layout) -> None:
        """Name the two sides: centered over large discs, and else flush left."""
        user_heading = capital(self.sides[0])
        item_heading = capital(self.sides[1])
        if self.has_discs:
            user_heading = f"▲ {user_heading}"
            item_heading = f"● {item_heading}"
        if self.radius > 25:
            users_x = layout.users_x
            align = "center"
        else:
            users_x = layout.box.left
            align = "left"
        max_width = min(120, 0.9 * (layout.items_x - layout.users_x))
        for x, heading in ((users_x, user_heading), (layout.items_x, item_heading)):
            text = shorten(heading, max_width, self.font_size, bold=True)
            self.canvas.text(x, layout.box.top + 5, text, self.font_size, bold=True, ha=align)

    def _draw_discs(self, layout: _Layout) -> None:
        # The radius was chosen before the header and the key took their space, so it may have to shrink.
        spacing = self.mark_spacing * min(0.48 * layout.row_height / self.radius, 1)
        for entry, y, (users, items) in zip(self.shown.entries, layout.row_ys, self.members, strict=True):
            self._draw_disc(users, (layout.users_x, y), spacing, entry.shade, USER_MARKER)
            self._draw_disc(items, (layout.items_x, y), spacing, entry.shade, ITEM_MARKER)

    def _draw_disc(
        self, nodes: np.ndarray, center: tuple[float, float], spacing: float, shade: int, marker: str
    ) -> None:
        """Pack marks for `nodes` as a sunflower packs its seeds, with the largest in the middle."""
        if not len(nodes):
            return
        largest_first = nodes[np.argsort(-self.sizes.relative[nodes], kind="stable")]
        drawn = largest_first[:: self.nodes_per_mark]
        rim = spacing * (np.sqrt(len(drawn)) + _RIM_SPACINGS)
        self.canvas.marks(
            center, rim, [tint(shade, 0.12)], edgecolors=[fill(shade)], linewidths=0.8, zorder=3
        )

        turns = np.arange(len(drawn))
        # A lone mark sits at the very center.
        first_step = 0.5 if len(drawn) > 1 else 0.0
        spiral = spacing * np.sqrt(turns + first_step) * np.exp(1j * _GOLDEN_ANGLE * turns)
        xy = np.column_stack([spiral.real, spiral.imag]) + center
        radii = spacing * (0.36 + 0.51 * self.sizes.relative[drawn])
        if self.colors is not None:
            colors = self.colors.rgba[drawn]
        else:
            colors = np.array([_GRAY_MARK if shade == REST else fill(shade)])
        self.canvas.marks(xy, radii, colors, marker, linewidths=0)

    def _write_user_counts(self, layout: _Layout) -> None:
        """Write each row's number of users, and under it as many phrases on its cohesion as fit."""
        x = layout.users_x - self.radius - 5
        max_width = layout.counts_width - 5
        max_phrases = 0 if self.canvas.narrow else max(int((layout.row_height - 14) / 10.4), 0)
        for place, count in enumerate(self._user_counts()):
            phrases = self.shown.cohesion[place][:max_phrases]
            top = (
                layout.row_ys[place] - LINE_HEIGHT * (self.font_size + _COHESION_FONT_SIZE * len(phrases)) / 2
            )
            first_line = shorten(count, max_width, self.font_size, bold=True)
            color = ink(self.shown.entries[place].shade)
            top = self.canvas.text_lines(
                x, top, [first_line], self.font_size, bold=True, ha="right", color=color
            )
            lines = [shorten(phrase, max_width, _COHESION_FONT_SIZE) for phrase in phrases]
            self.canvas.text_lines(x, top, lines, _COHESION_FONT_SIZE, ha="right", color=MUTED)

    def _write_cards(self, layout: _Layout) -> None:
        left = layout.items_x + self.radius + 6
        half_height = layout.row_height / 2
        boxes = [Box(left, y - half_height + 1, layout.box.right, y + half_height - 1) for y in layout.row_ys]
        fact_lines = []
        for place, (_, items) in enumerate(self.members):
            facts = [counted(len(items), self.sides[1])]
            # A narrow canvas has no space for these phrases on the left.
            if self.canvas.narrow:
                facts += self.shown.cohesion[place]
            fact_lines.append(NAME_SEPARATOR.join(facts))
        draw_cards(
            self.canvas, boxes, _entries_named_by_labels(self.shown, self.data), fact_lines, self.sides[0]
        )

    def _write_totals(self, layout: _Layout) -> None:
        """Write the numbers of items and links in the one row of a graph without communities."""
        size = self.font_size
        y = layout.row_ys[0]
        _, items = self.members[0]
        text = shorten(counted(len(items), self.sides[1]), layout.card_width - 6, size, bold=True)
        color = ink(self.shown.entries[0].shade)
        self.canvas.text(layout.items_x + self.radius + 6, y, text, size, bold=True, color=color)

        ribbon_length = layout.items_x - layout.users_x - 2 * layout.ribbon_gap
        text = shorten(counted(self.shown.matrix.nnz, "links"), ribbon_length, size)
        self.canvas.text((layout.users_x + layout.items_x) / 2, y, text, size, ha="center")


def _entries_named_by_labels(shown: CommunityLinks, data: BipartiteData) -> list[LegendEntry]:
    """Return the entries. If the caller's ``labels=`` chose nodes, those give the communities their names."""
    if data.max_labels is None:
        return shown.entries
    by_degree = np.argsort(-shown.degrees, kind="stable")
    chosen = data.label_candidates(shown.nodes, by_degree, ids_too=True)[: data.max_labels]
    entries = list(shown.entries)
    for place, entry in enumerate(shown.coloring.entries):
        chosen_members = chosen[shown.coloring.places[chosen] == place]
        names = data.names(shown.nodes[chosen_members])
        entries[place] = entry._replace(names=names or [f"Community {entry.number}"])
    return entries


def _round_up(number: float) -> int:
    """Return the first of 1, 2, 5, 10, 20, ... that is at least `number`."""
    power = 10 ** int(np.log10(max(number, 1)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= number)


def _draw_ribbons(canvas: Canvas, shown: CommunityLinks, layout: _Layout) -> None:
    """Draw a ribbon from each row's users to each row's items, and a bar where a row's ribbons end."""
    left = layout.users_x + layout.ribbon_gap
    right = layout.items_x - layout.ribbon_gap
    shades = np.array([entry.shade for entry in shown.entries])
    weights = shown.weights_between
    user_totals = weights.sum(axis=1)
    item_totals = weights.sum(axis=0)
    exceeds_expected = weights * weights.sum() > np.outer(user_totals, item_totals)

    max_bar_height = min(0.72 * layout.row_height, 90)
    thicknesses = weights * max_bar_height / max(item_totals.max(), user_totals.max(), 1e-300)
    left_heights = thicknesses.sum(axis=1)
    right_heights = thicknesses.sum(axis=0)
    left_tops, right_tops = ribbon_ends(
        thicknesses, layout.row_ys - left_heights / 2, layout.row_ys - right_heights / 2
    )
    inside_opacity = 0.88 if shown.coloring.entries else 0.3
    for source, target in np.argwhere(weights):
        pair = (source, target)
        outline = ribbon(left, left_tops[pair], right, right_tops[pair], thicknesses[pair])
        if source == target:
            canvas.shapes([outline], [fill(shades[source], inside_opacity)], zorder=3)
        elif exceeds_expected[pair]:
            canvas.shapes([outline], [fill(shades[source], 0.4)], zorder=2)
        else:
            canvas.shapes([outline], [fill(REST, 0.33)])

    for x, heights in ((left - _BAR_WIDTH, left_heights), (right, right_heights)):
        bars = [
            rectangle(x, y - height / 2, x + _BAR_WIDTH, y + height / 2)
            for y, height in zip(layout.row_ys, heights, strict=True)
        ]
        canvas.shapes(bars, ink(shades), zorder=4)
