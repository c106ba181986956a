"""What tells a reader the meaning of a color, a size or a marker."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.display.colors import REST
from bipartite_rec.display.node_values import SizeScale
from bipartite_rec.display.shown_communities import Coloring, LegendEntry
from bipartite_rec.display.wording import amount
from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, SOLID_MARKS, Box, Canvas, rectangle
from bipartite_rec.plot.drawing.palette import INK, MUTED, fill, ink, is_light
from bipartite_rec.plot.drawing.text import LINE, shorten, shorten_all, width_of, wrap

BADGE = 6.0  # half the height of a community's number on its color
_TYPE, _HEAD = 8.0, 9.5
_GAP, _ROW = 8.0, 13.5


class KeyItem(NamedTuple):
    """A piece of a key, which draws itself from its left end and its middle height."""

    width: float
    draw: Callable[[float, float], None]
    height: float = _ROW


def draw_key(canvas: Canvas, box: Box, items: Sequence[KeyItem]) -> Box:
    """Set `items` in rows along the bottom of `box`, and return the room above."""
    rows: list[list[KeyItem]] = []
    for item in items:
        if not rows or sum(other.width + _GAP for other in rows[-1]) + item.width > box.width + 1e-6:
            rows.append([])
        rows[-1].append(item)
    bottom = box.bottom
    for row in reversed(rows):
        x, height = box.left, max(item.height for item in row)
        for item in row:
            item.draw(x, bottom - height / 2)
            x += item.width + _GAP
        bottom -= height
    return box._replace(bottom=bottom - 4 * bool(rows))


def _type_on(canvas: Canvas) -> float:
    return SMALL_TYPE if canvas.narrow else _TYPE


def _named(
    canvas: Canvas,
    texts: Sequence[str],
    indents: Sequence[float],
    symbol: Callable[[int, float, float], None],
) -> list[KeyItem]:
    """A symbol and a text for each entry."""
    size = _type_on(canvas)
    texts = shorten_all(texts, max(_room_for(canvas, texts, max(indents, default=0)), 7 * size), size)

    def item(place: int) -> KeyItem:
        def draw(x: float, y: float) -> None:
            symbol(place, x, y)
            canvas.text(x + indents[place], y, texts[place], size)

        return KeyItem(indents[place] + width_of(texts[place], size), draw)

    return [item(place) for place in range(len(texts))]


def _room_for(canvas: Canvas, texts: Sequence[str], indent: float) -> float:
    """The width to which the longest of `texts` must be cut for a key of two or three rows."""
    widths = np.array([width_of(text, _type_on(canvas)) for text in texts])
    rooms = np.linspace(min(230, 0.6 * canvas.width), 0, 40)
    total = (np.minimum(widths, rooms[:, None]) + indent + _GAP).sum(axis=1)
    return float(rooms[total <= canvas.width * (1.7 if canvas.height < 220 else 2.6)].max(initial=0))


def marker_key(canvas: Canvas, entries: Sequence[tuple[str, str]]) -> list[KeyItem]:
    """Explain markers, given as (text, marker)."""

    def symbol(place: int, x: float, y: float) -> None:
        color = INK if (marker := entries[place][1]) in SOLID_MARKS else "white"
        canvas.marks([x + 4.5, y], 3.6, color, marker, zorder=9, edgecolors=INK, linewidths=0.8)

    return _named(canvas, [text for text, _ in entries], [12] * len(entries), symbol)


def category_key(canvas: Canvas, names: Sequence[str], shades: Sequence[int]) -> list[KeyItem]:
    def symbol(place: int, x: float, y: float) -> None:
        canvas.marks([x + 4, y], 4, [fill(shades[place])], zorder=9, linewidths=0)

    return _named(canvas, names, [11] * len(names), symbol)


def community_key(canvas: Canvas, plates: Sequence[LegendEntry], names: bool = True) -> list[KeyItem]:
    """Each community's number and names. Without names, or room for them, the numbers stand alone."""
    texts = [" · ".join(plate.names[: 1 if canvas.narrow or len(plates) > 6 else 2]) for plate in plates]
    unnamed = all(text == f"Community {plate.number}" for text, plate in zip(texts, plates, strict=True))
    cramped = not names or _room_for(canvas, texts, 15) < 7 * SMALL_TYPE
    if plates and (unnamed or (cramped and not any(plate.named_by_hand for plate in plates))):
        return [_numbers_alone(canvas, plates)]
    indents = [badge_width(plate) + 3 for plate in plates]
    return _named(canvas, texts, indents, lambda place, x, y: badge(canvas, x, y, plates[place]))


def _numbers_alone(canvas: Canvas, plates: Sequence[LegendEntry]) -> KeyItem:
    size, steps = _type_on(canvas), [badge_width(plate) + 2 for plate in plates]
    word = "Community" if sum(steps) + 60 < canvas.width else ""
    starts = np.cumsum([width_of(word, size) + 2, *steps])

    def draw(x: float, y: float) -> None:
        canvas.lines(x, y - size * LINE / 2, [word] * bool(word), size)
        for plate, start in zip(plates, starts, strict=False):
            badge(canvas, x + start, y, plate)

    return KeyItem(starts[-1], draw)


def color_bar(canvas: Canvas, name: str, colors: np.ndarray, ticks: Sequence[str]) -> KeyItem:
    """A strip of `colors`, with `ticks` under its start, its middle and its end."""
    size = _type_on(canvas)
    name = shorten(name, 0.25 * canvas.width, size)
    indent = width_of(name, size) + 5 * bool(name)
    length = max(3.2 * max(width_of(tick, SMALL_TYPE) for tick in ticks) + 8, 80 if canvas.narrow else 150)

    def draw(x: float, y: float) -> None:
        canvas.lines(x, y - 11, [name] if name else [], size)
        edges = x + indent + np.linspace(0, length, len(colors) + 1)
        # Each reaches to the end, under the next, so that no seam shows between them.
        canvas.shapes([rectangle(left, y - 9, edges[-1], y - 2) for left in edges[:-1]], colors, zorder=9)
        for tick, share, align in zip(ticks, (0, 0.5, 1), ("left", "center", "right"), strict=True):
            canvas.text(x + indent + share * length, y + 4.5, tick, SMALL_TYPE, ha=align, color=MUTED)

    return KeyItem(indent + length, draw, 22)


def size_key(canvas: Canvas, name: str, ticks: Sequence[str], radii: np.ndarray) -> KeyItem:
    size = _type_on(canvas)
    name = shorten(name, 0.25 * canvas.width, size)
    steps = [2 * radius + width_of(tick, SMALL_TYPE) + 7 for tick, radius in zip(ticks, radii, strict=True)]
    starts = width_of(name, size) + 5 * bool(name) + np.cumsum([0, *steps])

    def draw(x: float, y: float) -> None:
        canvas.lines(x, y - size * LINE / 2, [name] if name else [], size)
        for tick, radius, start in zip(ticks, radii, x + starts, strict=False):
            canvas.marks([start + radius, y], radius, "white", zorder=9, edgecolors=MUTED, linewidths=0.6)
            canvas.text(start + 2 * radius + 2.5, y, tick, SMALL_TYPE, color=MUTED)

    return KeyItem(starts[-1] - 4, draw, max(2 * radii.max() + 2, _ROW))


def badge_width(plate: LegendEntry) -> float:
    return max(2 * BADGE, width_of(str(plate.number), SMALL_TYPE, True) + 3)


def badge(canvas: Canvas, left: float, y: float, plate: LegendEntry) -> None:
    """Draw a community's number on its color, so that color is never the only cue."""
    right = left + badge_width(plate)
    canvas.shapes([rectangle(left, y - BADGE + 0.5, right, y + BADGE - 0.5)], [fill(plate.shade)], zorder=9)
    color = INK if is_light(plate.shade) else "white"
    canvas.text(
        (left + right) / 2, y + 0.3, str(plate.number), SMALL_TYPE, bold=True, ha="center", color=color
    )


def card_width(plates: Sequence[LegendEntry]) -> float:
    """The room in which every card has two names in its first line."""
    return 20 + max([215, *(width_of(" · ".join(plate.names[:2]), _HEAD, True) for plate in plates)])


def cards(
    canvas: Canvas, boxes: Sequence[Box], plates: Sequence[LegendEntry], figures: Sequence[str]
) -> list[float]:
    """Name each community in as many lines as its box holds, and return the level of each first line."""
    indent = max(map(badge_width, plates)) + 4
    room, head, body = boxes[0].width - indent, SMALL_TYPE if canvas.narrow else _HEAD, _type_on(canvas)
    taken = [1 + (width_of(" · ".join(plate.names[:2]), head, True) <= room) for plate in plates]
    heads = [" · ".join(plate.names[:count]) for plate, count in zip(plates, taken, strict=True)]
    # "15 smaller communities" gives up its noun whole.
    heads = [
        text.rpartition(" ")[0] if plate.shade == REST and width_of(text, head, True) > room else text
        for text, plate in zip(heads, plates, strict=True)
    ]
    levels = []
    for box, plate, numbers, count, first in zip(
        boxes, plates, figures, taken, shorten_all(heads, room, head, True), strict=True
    ):
        more = [name for name in plate.names[count:] if width_of(name, body) <= room]
        more = wrap(more, room, body, joint=" · ")
        # By their worth, since a low box drops the last. A fact is dropped whole, never cut.
        lines: list[tuple[int, str, Any]] = [(3, _whole_facts(numbers, room, body), MUTED)]
        lines += [(0, line, INK) for line in more[:1]] + [(2, _whole_facts(plate.note, room, body), MUTED)]
        lines += [(1, line, INK) for line in more[1:2]]
        lines = sorted([line for line in lines if line[1]][: max(int((box.height / LINE - head) / body), 0)])
        y = (box.top + box.bottom - LINE * (head + body * len(lines))) / 2
        levels.append(y + head * LINE / 2)
        if plate.shade != REST:
            badge(canvas, box.left, levels[-1], plate)
        y = canvas.lines(box.left + indent, y, [first], head, bold=True, color=ink(plate.shade))
        for _, line, color in lines:
            y = canvas.lines(box.left + indent, y, [line], body, color=color)
    return levels


def _whole_facts(text: str, room: float, size: float) -> str:
    facts = text.split(" · ")
    while facts and width_of(" · ".join(facts), size) > room:
        facts.pop()
    return " · ".join(facts)


def coloring_key(
    canvas: Canvas, coloring: Coloring, names: bool = True, but: Collection[int] = ()
) -> list[KeyItem]:
    """Return the key to a coloring's communities, `but` for those at these places among its entries."""
    entries = [entry for place, entry in enumerate(coloring.entries) if place not in but]
    key = community_key(canvas, entries, names)
    # A narrow caption has no room to explain the gray.
    if coloring.gray and canvas.narrow:
        key += category_key(canvas, ["others"], [REST])
    return key


def size_scale_key(canvas: Canvas, sizes: SizeScale, largest_radius: float) -> list[KeyItem]:
    """Return the key to the sizes of discs, if they need one."""
    samples = sizes.samples
    if not len(samples):
        return []
    texts = [amount(sample) for sample in samples]
    return [size_key(canvas, sizes.values.name, texts, largest_radius * sizes.relative_radii(samples))]
