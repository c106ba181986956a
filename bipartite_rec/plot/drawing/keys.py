"""The keys and cards that tell a reader what a color, a size or a marker means.

A key is a list of `KeyItem`, which `draw_key` sets in rows at the bottom of a figure. A badge is a
community's number on its color. A card is a badge with the community's names and some facts about it.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bipartite_rec.colors import REST
from bipartite_rec.communities.traits import note_on_users
from bipartite_rec.display.node_values import SizeScale
from bipartite_rec.display.shown_communities import Coloring, LegendEntry
from bipartite_rec.display.wording import NAME_SEPARATOR, amount, is_nameless
from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, SOLID_MARKERS, Box, Canvas, rectangle
from bipartite_rec.plot.drawing.palette import INK, MUTED, fill, ink, is_light
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, shorten, shorten_all, width_of, wrap

BADGE_HALF_HEIGHT = 6.0
_KEY_FONT_SIZE = 8.0
_CARD_TITLE_FONT_SIZE = 9.5
_ITEM_GAP = 8.0
_ROW_HEIGHT = 13.5
_GAP_ABOVE_KEY = 4
_KEY_ZORDER = 9
# No text in a key is cut to a smaller width than this, in multiples of the font size.
_MIN_TEXT_EMS = 7
# With more communities than this, a key gives each of them one name and not two.
_MAX_COMMUNITIES_WITH_TWO_NAMES = 6


class KeyItem(NamedTuple):
    """A piece of a key. ``draw(x, y)`` draws it with its left end at x and its middle at y."""

    width: float
    draw: Callable[[float, float], None]
    height: float = _ROW_HEIGHT


def draw_key(canvas: Canvas, box: Box, items: Sequence[KeyItem]) -> Box:
    """Draw `items` in rows along the bottom of `box`, and return the space that is left above them."""
    if not items:
        return box
    bottom = box.bottom
    for row in reversed(_break_into_rows(items, box.width)):
        height = max(item.height for item in row)
        x = box.left
        for item in row:
            item.draw(x, bottom - height / 2)
            x += item.width + _ITEM_GAP
        bottom -= height
    return box._replace(bottom=bottom - _GAP_ABOVE_KEY)


def _break_into_rows(items: Sequence[KeyItem], max_width: float) -> list[list[KeyItem]]:
    rows = [[items[0]]]
    for item in items[1:]:
        used_width = sum(other.width + _ITEM_GAP for other in rows[-1])
        if used_width + item.width > max_width + 1e-6:
            rows.append([])
        rows[-1].append(item)
    return rows


def _key_font_size(canvas: Canvas) -> float:
    return SMALL_FONT_SIZE if canvas.narrow else _KEY_FONT_SIZE


# Keys that pair a symbol with a text.


def marker_key(canvas: Canvas, entries: Sequence[tuple[str, str]]) -> list[KeyItem]:
    """Return the key to some markers. Each entry is a text and its marker."""

    def draw_marker(marker: str, x: float, y: float) -> None:
        color = INK if marker in SOLID_MARKERS else "white"
        canvas.marks([x + 4.5, y], 3.6, color, marker, zorder=_KEY_ZORDER, edgecolors=INK, linewidths=0.8)

    symbols = [KeyItem(12, partial(draw_marker, marker)) for _, marker in entries]
    return _with_texts(canvas, symbols, [text for text, _ in entries])


def category_key(canvas: Canvas, names: Sequence[str], shades: Sequence[int]) -> list[KeyItem]:
    """Return the key to some categories: a disc in the shade of each, and its name."""

    def draw_disc(shade: int, x: float, y: float) -> None:
        canvas.marks([x + 4, y], 4, [fill(shade)], zorder=_KEY_ZORDER, linewidths=0)

    symbols = [KeyItem(11, partial(draw_disc, shade)) for shade in shades]
    return _with_texts(canvas, symbols, names)


def coloring_key(
    canvas: Canvas, coloring: Coloring, names: bool = True, omit: Collection[int] = ()
) -> list[KeyItem]:
    """Return the key to a coloring's communities, with their `names` if those are wanted.

    `omit` holds the places among the coloring's entries of the communities to leave out.
    """
    entries = [entry for place, entry in enumerate(coloring.entries) if place not in omit]
    key = _community_key(canvas, entries, names) if entries else []
    # A narrow caption has no space to explain the gray.
    if coloring.gray and canvas.narrow:
        key += category_key(canvas, ["others"], [REST])
    return key


def _community_key(canvas: Canvas, entries: Sequence[LegendEntry], wants_names: bool) -> list[KeyItem]:
    """Return each community's badge and names. Without names, or space for them, the badges stand alone.

    Names that the caller gave are shown in any case.
    """
    n_names = 1 if canvas.narrow or len(entries) > _MAX_COMMUNITIES_WITH_TWO_NAMES else 2
    texts = [_first_names(entry, n_names) for entry in entries]
    names_fit = wants_names and _max_text_width(canvas, texts, indent=15) >= _MIN_TEXT_EMS * SMALL_FONT_SIZE
    has_given_names = any(entry.named_by_hand for entry in entries)
    has_no_names = all(is_nameless(entry.names, entry.number) for entry in entries)
    if has_no_names or not (names_fit or has_given_names):
        return [_row_of_badges(canvas, entries)]
    symbols = [KeyItem(badge_width(entry) + 3, partial(draw_badge, canvas, entry)) for entry in entries]
    return _with_texts(canvas, symbols, texts)


def _first_names(entry: LegendEntry, count: int) -> str:
    return NAME_SEPARATOR.join(entry.names[:count])


def _with_texts(canvas: Canvas, symbols: Sequence[KeyItem], texts: Sequence[str]) -> list[KeyItem]:
    """Return an item for each symbol, with its text to the right. Long texts are shortened."""
    size = _key_font_size(canvas)
    widest_symbol = max((symbol.width for symbol in symbols), default=0)
    max_width = max(_max_text_width(canvas, texts, widest_symbol), _MIN_TEXT_EMS * size)

    def draw(symbol: KeyItem, text: str, x: float, y: float) -> None:
        symbol.draw(x, y)
        canvas.text(x + symbol.width, y, text, size)

    return [
        KeyItem(symbol.width + width_of(text, size), partial(draw, symbol, text))
        for symbol, text in zip(symbols, shorten_all(texts, max_width, size), strict=True)
    ]


def _max_text_width(canvas: Canvas, texts: Sequence[str], indent: float) -> float:
    """Return the width to which `texts` must be cut for a key of three rows, or of two on a low canvas."""
    text_widths = np.array([width_of(text, _key_font_size(canvas)) for text in texts])
    limits = np.linspace(min(230, 0.6 * canvas.width), 0, 40)
    item_widths = np.minimum(text_widths, limits[:, None]) + indent + _ITEM_GAP
    max_rows = 1.7 if canvas.height < 220 else 2.6
    fits = item_widths.sum(axis=1) <= canvas.width * max_rows
    return float(limits[fits].max(initial=0))


def _row_of_badges(canvas: Canvas, entries: Sequence[LegendEntry]) -> KeyItem:
    """Return the badges side by side, after the word "Community" if that fits."""
    size = _key_font_size(canvas)
    widths = [badge_width(entry) + 2 for entry in entries]
    word = "Community" if sum(widths) + 60 < canvas.width else ""
    starts = np.cumsum([width_of(word, size) + 2, *widths])

    def draw(x: float, y: float) -> None:
        if word:
            canvas.text_lines(x, y - size * LINE_HEIGHT / 2, [word], size)
        for entry, start in zip(entries, starts[:-1], strict=True):
            draw_badge(canvas, entry, x + start, y)

    return KeyItem(starts[-1], draw)


# Keys to numbers.


def color_bar(canvas: Canvas, name: str, colors: np.ndarray, ticks: Sequence[str]) -> KeyItem:
    """Return a strip of `colors` after its `name`, with `ticks` under its start, its middle and its end."""
    size = _key_font_size(canvas)
    name, indent = _scale_name(canvas, name)
    widest_tick = max(width_of(tick, SMALL_FONT_SIZE) for tick in ticks)
    min_length = 80 if canvas.narrow else 150
    length = max(3.2 * widest_tick + 8, min_length)

    def draw(x: float, y: float) -> None:
        if name:
            canvas.text_lines(x, y - 11, [name], size)
        edges = x + indent + np.linspace(0, length, len(colors) + 1)
        # Each color reaches to the end of the strip, under the next one, so that no seam shows between them.
        outlines = [rectangle(left, y - 9, edges[-1], y - 2) for left in edges[:-1]]
        canvas.shapes(outlines, colors, zorder=_KEY_ZORDER)
        for tick, share, align in zip(ticks, (0, 0.5, 1), ("left", "center", "right"), strict=True):
            canvas.text(x + indent + share * length, y + 4.5, tick, SMALL_FONT_SIZE, ha=align, color=MUTED)

    return KeyItem(indent + length, draw, height=22)


def size_scale_key(canvas: Canvas, sizes: SizeScale, largest_radius: float) -> list[KeyItem]:
    """Return the key to the sizes of discs, if they need one: a few sample discs with their values."""
    samples = sizes.samples
    if not len(samples):
        return []
    size = _key_font_size(canvas)
    name, indent = _scale_name(canvas, sizes.values.name)
    ticks = [amount(sample) for sample in samples]
    radii = largest_radius * sizes.relative_radii(samples)
    widths = [
        2 * radius + width_of(tick, SMALL_FONT_SIZE) + 7 for tick, radius in zip(ticks, radii, strict=True)
    ]
    starts = indent + np.cumsum([0, *widths])

    def draw(x: float, y: float) -> None:
        if name:
            canvas.text_lines(x, y - size * LINE_HEIGHT / 2, [name], size)
        for tick, radius, left in zip(ticks, radii, x + starts[:-1], strict=True):
            center = [left + radius, y]
            canvas.marks(center, radius, "white", zorder=_KEY_ZORDER, edgecolors=MUTED, linewidths=0.6)
            canvas.text(left + 2 * radius + 2.5, y, tick, SMALL_FONT_SIZE, color=MUTED)

    return [KeyItem(starts[-1] - 4, draw, height=max(2 * radii.max() + 2, _ROW_HEIGHT))]


def _scale_name(canvas: Canvas, name: str) -> tuple[str, float]:
    """Return the name that stands before a scale, shortened, and the width that it takes with its gap."""
    size = _key_font_size(canvas)
    name = shorten(name, 0.25 * canvas.width, size)
    if not name:
        return "", 0.0
    return name, width_of(name, size) + 5


# Badges and cards.


def badge_width(entry: LegendEntry) -> float:
    return max(2 * BADGE_HALF_HEIGHT, width_of(str(entry.number), SMALL_FONT_SIZE, bold=True) + 3)


def draw_badge(canvas: Canvas, entry: LegendEntry, left: float, y: float) -> None:
    """Draw a community's number on its color, so that color is never the only cue."""
    right = left + badge_width(entry)
    outline = rectangle(left, y - BADGE_HALF_HEIGHT + 0.5, right, y + BADGE_HALF_HEIGHT - 0.5)
    canvas.shapes([outline], [fill(entry.shade)], zorder=_KEY_ZORDER)
    color = INK if is_light(entry.shade) else "white"
    middle = (left + right) / 2
    canvas.text(middle, y + 0.3, str(entry.number), SMALL_FONT_SIZE, bold=True, ha="center", color=color)


def card_width(entries: Sequence[LegendEntry]) -> float:
    """Return the width at which every card has two names in its title."""
    title_widths = [width_of(_first_names(entry, 2), _CARD_TITLE_FONT_SIZE, bold=True) for entry in entries]
    return 20 + max([215, *title_widths])


def draw_cards(
    canvas: Canvas, boxes: Sequence[Box], entries: Sequence[LegendEntry], facts: Sequence[str], users: str
) -> list[float]:
    """Draw a card for each community, in as many lines as its box holds, and return the y of each title.

    `facts` holds a line for each card, such as "120 items · 64% inside". `users` is their noun.
    """
    indent = max(badge_width(entry) for entry in entries) + 4
    width = boxes[0].width - indent
    title_size = SMALL_FONT_SIZE if canvas.narrow else _CARD_TITLE_FONT_SIZE
    body_size = _key_font_size(canvas)
    titles_and_names = [_card_title(entry, width, title_size) for entry in entries]
    titles = shorten_all([title for title, _ in titles_and_names], width, title_size, bold=True)
    further_names = [names for _, names in titles_and_names]

    title_ys = []
    for box, entry, title, names, fact_line in zip(boxes, entries, titles, further_names, facts, strict=True):
        max_lines = max(int((box.height / LINE_HEIGHT - title_size) / body_size), 0)
        notes = (entry.note, note_on_users(entry.user_note, users))
        body = _card_body(names, notes, fact_line, width, body_size, max_lines)
        top = (box.top + box.bottom - LINE_HEIGHT * (title_size + body_size * len(body))) / 2
        title_y = top + title_size * LINE_HEIGHT / 2
        title_ys.append(title_y)
        if entry.shade != REST:
            draw_badge(canvas, entry, box.left, title_y)
        y = canvas.text_lines(box.left + indent, top, [title], title_size, bold=True, color=ink(entry.shade))
        for line in body:
            y = canvas.text_lines(box.left + indent, y, [line.text], body_size, color=line.color)
    return title_ys


def _card_title(entry: LegendEntry, max_width: float, size: float) -> tuple[str, list[str]]:
    """Return a card's title, which has two names if they fit and else one, and the names that are left."""
    two_names = _first_names(entry, 2)
    if width_of(two_names, size, bold=True) <= max_width:
        return two_names, entry.names[2:]
    title = _first_names(entry, 1)
    if entry.shade == REST and width_of(title, size, bold=True) > max_width:
        # A title such as "15 smaller communities" loses its whole last word, and gets no ellipsis.
        title, _, _ = title.rpartition(" ")
    return title, entry.names[1:]


class _CardLine(NamedTuple):
    """A line under a card's title. Those that are kept are drawn in the order of their `row`."""

    row: int
    text: str
    color: str


def _card_body(
    names: list[str], notes: tuple[str, str], facts: str, max_width: float, size: float, max_lines: int
) -> list[_CardLine]:
    """Return the most important lines under a card's title, from the top down.

    `notes` holds the note on the items, and that on the users.
    """
    item_note, user_note = notes
    names = [name for name in names if width_of(name, size) <= max_width]
    name_lines = [*wrap(names, max_width, size, separator=NAME_SEPARATOR), "", ""]
    by_importance = [
        _CardLine(4, _facts_that_fit(facts, max_width, size), MUTED),
        _CardLine(0, name_lines[0], INK),
        _CardLine(3, _facts_that_fit(user_note, max_width, size), MUTED),
        _CardLine(2, _facts_that_fit(item_note, max_width, size), MUTED),
        _CardLine(1, name_lines[1], INK),
    ]
    lines = [line for line in by_importance if line.text]
    return sorted(lines[:max_lines])


def _facts_that_fit(text: str, max_width: float, size: float) -> str:
    """Drop facts from the end of a line until it fits. A fact is dropped whole, and never cut."""
    facts = text.split(NAME_SEPARATOR)
    while facts and width_of(NAME_SEPARATOR.join(facts), size) > max_width:
        facts.pop()
    return NAME_SEPARATOR.join(facts)
