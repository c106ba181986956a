"""Why an item is recommended: the flow from a user's items, through other users, to it."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    capital,
    counted,
    full_name,
    names_of,
    require_header,
    require_sides,
)
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Side
from bipartite_rec.plot.content.score_paths import Paths, paths_of
from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, Box, Canvas, rectangle, ribbon
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED, fill
from bipartite_rec.plot.drawing.text import LINE, paragraph, shorten, shorten_all, width_of
from bipartite_rec.recommenders import Recommender

_BAR = 6.0
_FIGURE = 3.65  # the room for a percentage, in font sizes
_BLUE = 0


class Column(NamedTuple):
    names: list[str]
    figures: list[str]
    shares: np.ndarray  # of the whole score
    single: np.ndarray  # False for the pool of lesser nodes


def explanation(
    model: Recommender,
    user: Any,
    item: Any,
    *,
    labels: int = 8,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    ax: Axes | None = None,
) -> Axes:
    """Draw how a score flows from a user's items, through the users who share them, to `item`.

    The shares are those of ``model.explain(user, item)``. The largest sources that have such
    a path are drawn, and the caption says how much of the score they bring.

    Parameters
    ----------
    model
        A fitted recommender.
    user, item
        By id, node name or title.
    labels
        How many nodes to name in each column, if there is room.
    title, caption, sides, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> model = br.NBI().fit(br.datasets.southern_women())
    >>> ax = br.plot.explanation(model, "Flora Price", "E8")
    >>> ax.texts[0].get_text()
    'Why E8 for Flora Price?'
    """
    if not isinstance(model, Recommender):
        raise TypeError(f"Expected a fitted model, such as NBI().fit(G), not {type(model).__name__}.")
    header, most = require_header(title, caption), require_count("labels", labels)
    require_sides(sides)
    paths = paths_of(model, user, item, most)
    users, items = model.graph.user_side, model.graph.item_side
    who, what = full_name(users, paths.user), names_of(items, [paths.item])[0]

    canvas = Canvas(ax, (720, max(440, 130 + 16 * most) if paths.flows.any() else 70))
    if paths.flows.any() and (fitting := max(int((canvas.height - 80) / 13) - 2, 2)) < most:
        paths, most = paths_of(model, user, item, fitting), fitting
    box = canvas.header(
        header,
        f"Why {what} for {who}?",
        _caption(model, paths, sides),
        " Width: share of the score." * bool(paths.flows.any()),
    )
    if paths.flows.any():
        left, middle, flows = _columns(paths, users, items, sides, most)
        headings = f"{capital(sides[1])} of {who}", f"{capital(sides[0])} who share them", "Recommended"
        _draw(
            canvas,
            box,
            left,
            middle,
            flows,
            what,
            (capital(sides[1]), capital(sides[0])) if canvas.narrow else headings,
        )
    return canvas.ax


def _caption(model: Recommender, paths: Paths, sides: Sides) -> str:
    text = f"{model.name} scores it {paths.score:.3g}."
    if not paths.flows.any():
        return f"{text} None of that passes through shared {sides[0]}, so there is no flow to draw."
    shown = paths.flows.shape[paths.by_users]
    if shown < paths.sources:
        text += (
            f" Drawn: {shown} of the {counted(paths.sources, sides[not paths.by_users])} that add to it,"
            f" which bring {paths.flows.sum():.0%}."
        )
    if paths.against:
        text += f" Not counted: {counted(paths.against, sides[1])} that take from the score."
    return text + f" The split among the {sides[paths.by_users]} is a guide: the model makes none." * (
        not paths.exact
    )


def _columns(
    paths: Paths, users: Side, items: Side, sides: Sides, most: int
) -> tuple[Column, Column, np.ndarray]:
    """The two columns, each with its lesser nodes pooled, and the flows between them."""
    flows, columns = paths.flows, []
    for side, nodes, noun in ((items, paths.items, sides[1]), (users, paths.users, sides[0])):
        totals = flows.sum(axis=1)
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        named = order[: most if len(order) > most + 1 else None]
        if side is users and not paths.by_users:
            # Level with their sources, so that few ribbons cross.
            named = named[np.argsort(flows[named] @ np.arange(flows.shape[1]) / totals[named], kind="stable")]
        names, rest = names_of(side, nodes[named]), order[len(named) :]
        names += [f"{len(rest):,} other {noun}"] * bool(len(rest))
        flows = np.vstack([flows[named], flows[rest].sum(axis=0)])[: len(names)]
        # With sources left out, the other column shows just a part of what its nodes carry.
        whole = (side is users) == paths.by_users or (paths.exact and paths.sources == len(paths.items))
        figures = [_percent(share) if whole else "" for share in flows.sum(axis=1)]
        columns.append(Column(names, figures, flows.sum(axis=1), np.arange(len(names)) < len(named)))
        flows = flows.T
    return columns[0], columns[1], flows


def _stack(shares: np.ndarray, unit: float, line: float, box: Box) -> np.ndarray:
    """The tops of bars that fill `box` evenly, each with room for a line of text."""
    slots = np.maximum(shares * unit, line)
    slots += (box.height - slots.sum()) / len(slots)
    return box.top + np.cumsum(slots) - (slots + shares * unit) / 2


def _draw(
    canvas: Canvas,
    box: Box,
    left: Column,
    middle: Column,
    flows: np.ndarray,
    target: str,
    headings: tuple[str, ...],
) -> None:
    size, head, last = (SMALL_TYPE, SMALL_TYPE, 0.04) if canvas.narrow else (8.5, 9.0, 0.15)
    line, figure_room = size * LINE, _FIGURE * size
    least = min(width_of(headings[0], head, True), 0.3 * box.width)
    left_names, left_width = _fitted(left, (0.3 if canvas.narrow else 0.26) * box.width, least, size)
    middle_names, middle_width = _fitted(
        middle, (0.24 if canvas.narrow else 0.16) * box.width, 6 * size, size
    )
    start, end = box.left + left_width + _BAR, box.right - last * box.width - 12 + 4 * canvas.narrow
    enter = start + 0.64 * (end - start - middle_width)
    leave = enter + middle_width
    spots = (
        (start, "right", left_width + _BAR),
        ((enter + leave) / 2, "center", middle_width + 1.8 * min(enter - start, end - leave)),
        (end, "left", box.right - end),
    )
    for text, (x, align, room) in zip(headings, spots, strict=False):
        canvas.text(
            x, box.top + 0.7 * head, shorten(text, room, head, True), head, bold=True, ha=align, color=MUTED
        )
    box = box._replace(top=box.top + 1.8 * head)
    unit = max(box.height - max(flows.shape) * line, 1) * 0.9 / flows.sum()
    left_tops, middle_tops = _stack(left.shares, unit, line, box), _stack(middle.shares, unit, line, box)

    bands = flows * unit
    leaving = left_tops[:, None] + bands.cumsum(axis=1) - bands
    arriving = middle_tops + bands.cumsum(axis=0) - bands
    for source, via in zip(*np.nonzero(flows), strict=True):
        outline = ribbon(start, leaving[source, via], enter, arriving[source, via], bands[source, via])
        canvas.shapes([outline], [fill(_BLUE, 0.5 if left.single[source] and middle.single[via] else 0.22)])
    heights = middle.shares * unit
    onward = (box.top + box.bottom - heights.sum()) / 2 + heights.cumsum() - heights
    for top, arrival, height, single in zip(middle_tops, onward, heights, middle.single, strict=True):
        canvas.shapes([ribbon(leave, top, end, arrival, height)], [fill(_BLUE, 0.5 if single else 0.22)])
        pad = max(line - height, 0) / 2
        canvas.shapes([rectangle(enter, top - pad, leave, top + height + pad)], FAINT)
    for top, share in zip(left_tops, left.shares, strict=True):
        canvas.shapes([rectangle(start - _BAR, top, start, top + share * unit)], [fill(_BLUE)])

    for column, names, tops, edge in (
        (left, left_names, left_tops, start - _BAR),
        (middle, middle_names, middle_tops, leave),
    ):
        for name, figure, y in zip(names, column.figures, tops + column.shares * unit / 2, strict=True):
            canvas.text(edge - 4 - figure_room * bool(figure), y, name, size, ha="right")
            canvas.lines(edge - 4, y - line / 2, [figure] if figure else [], size, ha="right", color=MUTED)
    canvas.shapes([rectangle(end, onward[0], end + _BAR, onward[0] + heights.sum())], INK)
    level = (box.top + box.bottom) / 2
    if canvas.narrow:
        canvas.text(
            end + _BAR + 7,
            level,
            shorten(target, box.height, size, True),
            size,
            bold=True,
            ha="center",
            rotation=90,
        )
    else:
        lines = paragraph(target, last * box.width, 10, 3, bold=True)
        canvas.lines(end + _BAR + 5, level - len(lines) * 10 * LINE / 2, lines, 10, bold=True)


def _fitted(column: Column, room: float, least: float, size: float) -> tuple[list[str], float]:
    """A column's names cut to `room`, and its width."""
    names = shorten_all(column.names, room, size)
    return names, max(
        least, max(width_of(name, size) for name in names) + 7 + _FIGURE * size * any(column.figures)
    )


def _percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"
