"""Why an item is recommended: the flow from a user's items, through other users, to it."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.graph import Side
from bipartite_rec.plot.drawing.canvas import Box, Canvas, rectangle, ribbon
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED, fill
from bipartite_rec.plot.drawing.score_paths import Paths, paths_of
from bipartite_rec.plot.drawing.text import LINE, in_two_lines, shorten, width_of
from bipartite_rec.plot.drawing.wording import (
    SIDES,
    Sides,
    capital,
    counted,
    full_name,
    names_of,
    require_sides,
)
from bipartite_rec.recommenders import Recommender

_NAMED = 8  # nodes in a column
_BAR, _FIGURE, _TYPE = 6.0, 31.0, 8.5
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
    title: str | None = None,
    sides: Sides = SIDES,
    ax: Axes | None = None,
) -> Axes:
    """Draw how a score flows from a user's items, through the users who share them, to `item`.

    The shares are those of ``model.explain(user, item)``. The eight largest sources that have such
    a path are drawn, and the caption says how much of the score they bring.

    Parameters
    ----------
    model
        A fitted recommender.
    user, item
        By id, node name or title.
    title, sides, ax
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
    require_sides(sides)
    paths = paths_of(model, user, item, _NAMED)
    users, items = model.graph.user_side, model.graph.item_side
    who, what = full_name(users, paths.user), names_of(items, [paths.item])[0]

    canvas = Canvas(ax, (720, 440 if paths.flows.any() else 70), least=(500, 320))
    box = canvas.header(f"Why {what} for {who}?" if title is None else title, _caption(model, paths, sides))
    if paths.flows.any():
        left, middle, flows = _columns(paths, users, items, sides)
        headings = f"{capital(sides[1])} of {who}", f"{capital(sides[0])} who share them", "Recommended"
        _draw(canvas, box, left, middle, flows, what, headings)
    return canvas.ax


def _caption(model: Recommender, paths: Paths, sides: Sides) -> str:
    text = f"{model.name} scores it {paths.score:.3g}."
    if not paths.flows.any():
        return f"{text} None of that passes through shared {sides[0]}, so there is no flow to draw."
    text += " Width: share of the score."
    shown = paths.flows.shape[paths.by_users]
    if shown < paths.sources:
        text += (
            f" Drawn: {shown} of the {counted(paths.sources, sides[not paths.by_users])} that add to it,"
            f" which bring {paths.flows.sum():.0%}."
        )
    if paths.against:
        text += f" Not counted: {counted(paths.against, sides[1])} that take from the score."
    return text + (
        ""
        if paths.exact
        else f" The split among the {sides[paths.by_users]} is a guide: the model makes none."
    )


def _columns(paths: Paths, users: Side, items: Side, sides: Sides) -> tuple[Column, Column, np.ndarray]:
    """The two columns, each with its lesser nodes pooled, and the flows between them."""
    flows, columns = paths.flows, []
    for side, nodes, noun in ((items, paths.items, sides[1]), (users, paths.users, sides[0])):
        totals = flows.sum(axis=1)
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        named = order[: _NAMED if len(order) > _NAMED + 2 else None]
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


def _stack(shares: np.ndarray, unit: float, box: Box) -> np.ndarray:
    """The tops of bars that fill `box` evenly, each with room for a line of text."""
    slots = np.maximum(shares * unit, _TYPE * LINE)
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
    left_names, left_width = _fitted(
        left, 0.26 * box.width, min(width_of(headings[0], 9, True), 0.3 * box.width)
    )
    middle_names, middle_width = _fitted(middle, 0.16 * box.width, 70)
    start, end = box.left + left_width + _BAR, box.right - 0.15 * box.width - 12
    enter = start + 0.64 * (end - start - middle_width)
    leave = enter + middle_width
    spots = (
        (start, "right", left_width + _BAR),
        ((enter + leave) / 2, "center", middle_width + 80),
        (end, "left", box.right - end),
    )
    for text, (x, align, room) in zip(headings, spots, strict=True):
        canvas.text(x, box.top + 8, shorten(text, room, 9, True), 9, bold=True, ha=align, color=MUTED)
    box = box._replace(top=box.top + 20)
    unit = (box.height - (_NAMED + 2) * _TYPE * LINE) * 0.9 / flows.sum()
    left_tops, middle_tops = _stack(left.shares, unit, box), _stack(middle.shares, unit, box)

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
        pad = max(_TYPE * LINE - height, 0) / 2
        canvas.shapes([rectangle(enter, top - pad, leave, top + height + pad)], FAINT)
    for top, share in zip(left_tops, left.shares, strict=True):
        canvas.shapes([rectangle(start - _BAR, top, start, top + share * unit)], [fill(_BLUE)])

    for column, names, tops, edge in (
        (left, left_names, left_tops, start - _BAR),
        (middle, middle_names, middle_tops, leave),
    ):
        for name, figure, y in zip(names, column.figures, tops + column.shares * unit / 2, strict=True):
            canvas.text(edge - 5 - _FIGURE * bool(figure), y, name, _TYPE, ha="right")
            canvas.lines(
                edge - 5, y - _TYPE * LINE / 2, [figure] if figure else [], _TYPE, ha="right", color=MUTED
            )
    canvas.shapes([rectangle(end, onward[0], end + _BAR, onward[0] + heights.sum())], INK)
    lines = in_two_lines(target, 0.15 * box.width / 1.25, 10, bold=True)
    canvas.lines(end + _BAR + 5, (box.top + box.bottom - len(lines) * 10 * LINE) / 2, lines, 10, bold=True)


def _fitted(column: Column, room: float, least: float) -> tuple[list[str], float]:
    """A column's names cut to `room`, and its width."""
    names = [shorten(name, room, _TYPE) for name in column.names]
    return names, max(
        least, max(width_of(name, _TYPE) for name in names) + 10 + _FIGURE * any(column.figures)
    )


def _percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"
