"""Why an item is recommended: its score, as a flow from a user's items, through other users, to the item.

A model explains a score either by the user's items or by other users. Those are the score's sources. Each
source's share of the score is split among the paths that it lies on, and drawn as ribbons.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    capital,
    full_name,
    names_of,
    require_header,
    require_sides,
)
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, Box, Canvas, rectangle, ribbon, ribbon_ends
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED, fill
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, paragraph, shorten, shorten_all, width_of
from bipartite_rec.plurals import counted
from bipartite_rec.recommenders import Recommender
from bipartite_rec.recommenders.base import fitted_state, link_attributes_of

_BAR_WIDTH = 6.0
_MIN_ROW_HEIGHT = 13
# The width of a percentage is given in font sizes.
_PERCENTAGE_WIDTH = 3.65
_TARGET_FONT_SIZE = 10
# Every ribbon has this shade.
_BLUE = 0


class ScorePaths(NamedTuple):
    """The paths along which the score of `item` for `user` flows. Nodes are positions in their sides."""

    user: int
    item: int
    score: float
    items: np.ndarray
    users: np.ndarray
    flows: np.ndarray  # The share of the score that each of `items` sends through each of `users`.
    sources_are_users: bool
    n_positive_sources: int
    n_negative_sources: int
    is_exact: bool  # Whether the model itself works along these paths.

    @property
    def has_flow(self) -> bool:
        return bool(self.flows.any())


class _Column(NamedTuple):
    """The bars of the items, or of the users, from the top down. The last may pool the lesser nodes."""

    names: list[str]
    percentages: list[str]
    shares: np.ndarray  # Each bar's share of the whole score.
    is_pool: np.ndarray


class _Layout(NamedTuple):
    """Where the item bars, the user boxes and the bar of the recommended item go."""

    items_right: float
    users_left: float
    users_right: float
    target_left: float
    item_tops: np.ndarray
    user_tops: np.ndarray
    score_height: float  # The thickness that the whole score would have.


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
    """Draw why an item is recommended: how its score flows from the user's items, through other users.

    The shares are those of ``model.explain(user, item)``. Only the largest sources are drawn, and the caption
    says how much of the score they bring.

    Parameters
    ----------
    model : Recommender
        A fitted model.
    user : int or str
        The user's id, node name or title.
    item : int or str
        The item's id, node name or title.
    labels : int, default 8
        The number of nodes to name in each column, if there is room.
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
    Recommender.explain : See where a score comes from.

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
    header = require_header(title, caption)
    max_named = require_count("labels", labels)
    require_sides(sides)

    paths = trace_score(model, user, item, max_named)
    height = max(440, 130 + 16 * max_named) if paths.has_flow else 70
    canvas = Canvas(ax, (720, height))
    max_fitting = max(int((canvas.height - 80) / _MIN_ROW_HEIGHT) - 2, 2)
    if paths.has_flow and max_fitting < max_named:
        max_named = max_fitting
        paths = trace_score(model, user, item, max_named)

    user_name = full_name(model.graph.user_side, paths.user)
    item_name = names_of(model.graph.item_side, [paths.item])[0]
    detail = " Width: share of the score." if paths.has_flow else ""
    box = canvas.write_header(
        header, f"Why {item_name} for {user_name}?", _caption(model, paths, sides), detail
    )
    if paths.has_flow:
        items, users, flows = _columns(paths, model.graph, sides, max_named)
        headings = _headings(canvas, sides, user_name)
        _draw_flow(canvas, box, items, users, flows, headings=headings, target=item_name)
    return canvas.ax


# What to show.


def trace_score(model: Recommender, user: Any, item: Any, max_sources: int) -> ScorePaths:
    """Follow the largest sources of ``model.explain(user, item)`` that lie on a path to the item."""
    B = model.graph
    table = model.explain(user, item)
    user_position = B.user_side.locate(user)
    item_position = B.item_side.locate(item)
    sources_are_users = model.explained_by == "user"
    source_side = B.user_side if sources_are_users else B.item_side
    positive = table[table["contribution"] > 0]
    # What an attribute of the user adds has no source, and so no path to draw.
    with_source = positive.dropna(subset="source")
    sources = source_side.locate_all(with_source["source"].tolist())
    shares = with_source["contribution"].to_numpy() / (positive["contribution"].sum() or 1)

    # `path_weights` has a row for each source, and a column for each partner on the other side.
    A = B.weighted(link_attributes_of(model).weight)
    user_shares = fitted_state(model).scorer.user_shares(item_position)
    if sources_are_users:
        partners = A[[user_position]].indices if model.personal else np.empty(0, np.intp)
        path_weights = A[sources][:, partners]
    else:
        partners = user_shares.users
        path_weights = (A[partners][:, sources].T * user_shares.shares).tocsr()
    followed = np.flatnonzero(np.diff(path_weights.indptr))[:max_sources]
    flows = path_weights[followed].toarray()
    flows *= (shares[followed] / flows.sum(axis=1))[:, None]

    if sources_are_users:
        items = partners
        users = sources[followed]
        flows = flows.T
    else:
        items = sources[followed]
        users = partners
    return ScorePaths(
        user=user_position,
        item=item_position,
        score=float(table["contribution"].sum()),
        items=items,
        users=users,
        flows=flows,
        sources_are_users=sources_are_users,
        n_positive_sources=len(positive),
        n_negative_sources=len(table) - len(positive),
        is_exact=user_shares.is_exact,
    )


def _caption(model: Recommender, paths: ScorePaths, sides: Sides) -> str:
    user_noun, item_noun = sides
    text = f"{model.name} scores it {paths.score:.3g}."
    if not paths.has_flow:
        return f"{text} None of that passes through shared {user_noun}, so there is no flow to draw."
    if paths.sources_are_users:
        n_drawn = len(paths.users)
        source_noun = user_noun
        partner_noun = item_noun
    else:
        n_drawn = len(paths.items)
        source_noun = item_noun
        partner_noun = user_noun
    if n_drawn < paths.n_positive_sources:
        text += (
            f" Drawn: {n_drawn} of the {counted(paths.n_positive_sources, source_noun)} that add to it,"
            f" which bring {paths.flows.sum():.0%}."
        )
    if paths.n_negative_sources:
        text += f" Not counted: {counted(paths.n_negative_sources, source_noun)} with a negative share."
    if not paths.is_exact:
        text += f" The split among the {partner_noun} is a guide: the model makes none."
    return text


def _headings(canvas: Canvas, sides: Sides, user_name: str) -> list[str]:
    """Return the headings of the items, the users and, if there is space, the recommended item."""
    users = capital(sides[0])
    items = capital(sides[1])
    if canvas.narrow:
        return [items, users]
    return [f"{items} of {user_name}", f"{users} who share them", "Recommended"]


def _columns(
    paths: ScorePaths, B: Biadjacency, sides: Sides, max_named: int
) -> tuple[_Column, _Column, np.ndarray]:
    """Return the column of items, the column of users, and the flows from the bars of one to the other."""
    # With sources left out, the other column shows just a part of what its nodes carry, so no percentages.
    is_complete = paths.is_exact and paths.n_positive_sources == len(paths.items)

    named, pooled = _split_rows(paths.flows, max_named)
    flows = _pool_rows(paths.flows, named, pooled)
    has_percentages = is_complete or not paths.sources_are_users
    items = _column(B.item_side, sides[1], paths.items[named], len(pooled), flows, has_percentages)

    flows_by_user = flows.T
    named, pooled = _split_rows(flows_by_user, max_named)
    if not paths.sources_are_users:
        # The users go level with their sources, so that few ribbons cross.
        totals = flows_by_user.sum(axis=1)
        mean_sources = flows_by_user[named] @ np.arange(len(flows)) / totals[named]
        named = named[np.argsort(mean_sources, kind="stable")]
    flows_by_user = _pool_rows(flows_by_user, named, pooled)
    has_percentages = is_complete or paths.sources_are_users
    users = _column(B.user_side, sides[0], paths.users[named], len(pooled), flows_by_user, has_percentages)
    return items, users, flows_by_user.T


def _split_rows(flows: np.ndarray, max_named: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows to name and the rows to pool, the largest first. A single row is never pooled."""
    totals = flows.sum(axis=1)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    n_named = max_named if len(order) > max_named + 1 else len(order)
    return order[:n_named], order[n_named:]


def _pool_rows(flows: np.ndarray, named: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    """Return the `named` rows, followed by the sum of the `pooled` rows if there are any."""
    rows = np.vstack([flows[named], flows[pooled].sum(axis=0)])
    return rows if len(pooled) else rows[:-1]


def _column(
    side: Side, noun: str, named_nodes: np.ndarray, n_pooled: int, flows: np.ndarray, has_percentages: bool
) -> _Column:
    names = names_of(side, named_nodes)
    if n_pooled:
        names.append(f"{n_pooled:,} other {noun}")
    shares = flows.sum(axis=1)
    percentages = [_percentage(share) if has_percentages else "" for share in shares]
    is_pool = np.arange(len(names)) >= len(named_nodes)
    return _Column(names, percentages, shares, is_pool)


def _percentage(share: float) -> str:
    """Return a share as a percentage, with a decimal if it rounds to less than 10%."""
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


# Drawing.


def _draw_flow(
    canvas: Canvas,
    box: Box,
    items: _Column,
    users: _Column,
    flows: np.ndarray,
    *,
    headings: list[str],
    target: str,
) -> None:
    """Fill `box` with the items on the left, the users in the middle and the `target` item on the right."""
    if canvas.narrow:
        font_size = heading_size = SMALL_FONT_SIZE
        max_items_width = 0.3 * box.width
        max_users_width = 0.24 * box.width
        target_width = 0.04 * box.width
        target_left = box.right - target_width - 8
    else:
        font_size = 8.5
        heading_size = 9.0
        max_items_width = 0.26 * box.width
        max_users_width = 0.16 * box.width
        target_width = 0.15 * box.width
        target_left = box.right - target_width - 12
    items = items._replace(names=shorten_all(items.names, max_items_width, font_size))
    users = users._replace(names=shorten_all(users.names, max_users_width, font_size))
    min_items_width = min(width_of(headings[0], heading_size, bold=True), 0.3 * box.width)
    items_width = max(min_items_width, _width_of_column(items, font_size))
    users_width = max(6 * font_size, _width_of_column(users, font_size))
    items_right = box.left + items_width + _BAR_WIDTH
    users_left = items_right + 0.64 * (target_left - items_right - users_width)
    users_right = users_left + users_width

    shorter_gap = min(users_left - items_right, target_left - users_right)
    heading_spots = [
        (items_right, "right", items_width + _BAR_WIDTH),
        ((users_left + users_right) / 2, "center", users_width + 1.8 * shorter_gap),
        (target_left, "left", box.right - target_left),
    ]
    for heading, (x, align, max_width) in zip(headings, heading_spots, strict=False):
        text = shorten(heading, max_width, heading_size, bold=True)
        canvas.text(x, box.top + 0.7 * heading_size, text, heading_size, bold=True, ha=align, color=MUTED)
    box = box._replace(top=box.top + 1.8 * heading_size)

    line_height = font_size * LINE_HEIGHT
    score_height = max(box.height - max(flows.shape) * line_height, 1) * 0.9 / flows.sum()
    item_tops = _spread_bars(items.shares * score_height, line_height, box)
    user_tops = _spread_bars(users.shares * score_height, line_height, box)
    layout = _Layout(items_right, users_left, users_right, target_left, item_tops, user_tops, score_height)
    _draw_item_ribbons(canvas, layout, items, users, flows)
    _draw_nodes(canvas, box, layout, items, users, line_height)
    _write_column(canvas, items, items_right - _BAR_WIDTH, item_tops, score_height, font_size)
    _write_column(canvas, users, users_right, user_tops, score_height, font_size)
    _write_target(canvas, box, target, target_left + _BAR_WIDTH, target_width)


def _width_of_column(column: _Column, font_size: float) -> float:
    width = max(width_of(name, font_size) for name in column.names) + 7
    if any(column.percentages):
        width += _PERCENTAGE_WIDTH * font_size
    return width


def _spread_bars(heights: np.ndarray, line_height: float, box: Box) -> np.ndarray:
    """Return the tops of bars that fill `box` evenly, each with space for a line of text."""
    slots = np.maximum(heights, line_height)
    slots += (box.height - slots.sum()) / len(slots)
    return box.top + np.cumsum(slots) - (slots + heights) / 2


def _ribbon_color(is_pooled: bool) -> np.ndarray:
    return fill(_BLUE, 0.22 if is_pooled else 0.5)


def _draw_item_ribbons(
    canvas: Canvas, layout: _Layout, items: _Column, users: _Column, flows: np.ndarray
) -> None:
    """Draw the ribbons from the items to the users."""
    thicknesses = flows * layout.score_height
    left_tops, right_tops = ribbon_ends(thicknesses, layout.item_tops, layout.user_tops)
    for item, user in np.argwhere(flows):
        pair = (item, user)
        outline = ribbon(
            layout.items_right, left_tops[pair], layout.users_left, right_tops[pair], thicknesses[pair]
        )
        canvas.shapes([outline], [_ribbon_color(items.is_pool[item] or users.is_pool[user])])


def _draw_nodes(
    canvas: Canvas, box: Box, layout: _Layout, items: _Column, users: _Column, line_height: float
) -> None:
    """Draw each user's box with its ribbon to the recommended item, and then the bars of all the items."""
    heights = users.shares * layout.score_height
    target_tops = (box.top + box.bottom - heights.sum()) / 2 + heights.cumsum() - heights
    for top, target_top, height, is_pool in zip(
        layout.user_tops, target_tops, heights, users.is_pool, strict=True
    ):
        outline = ribbon(layout.users_right, top, layout.target_left, target_top, height)
        canvas.shapes([outline], [_ribbon_color(is_pool)])
        padding = max(line_height - height, 0) / 2
        user_box = rectangle(layout.users_left, top - padding, layout.users_right, top + height + padding)
        canvas.shapes([user_box], FAINT)

    for top, height in zip(layout.item_tops, items.shares * layout.score_height, strict=True):
        item_bar = rectangle(layout.items_right - _BAR_WIDTH, top, layout.items_right, top + height)
        canvas.shapes([item_bar], [fill(_BLUE)])
    top = target_tops[0]
    target_bar = rectangle(layout.target_left, top, layout.target_left + _BAR_WIDTH, top + heights.sum())
    canvas.shapes([target_bar], INK)


def _write_column(
    canvas: Canvas, column: _Column, right: float, tops: np.ndarray, score_height: float, font_size: float
) -> None:
    """Write each bar's name and percentage, so that they end just before `right`."""
    middles = tops + column.shares * score_height / 2
    x = right - 4
    for name, percentage, y in zip(column.names, column.percentages, middles, strict=True):
        if percentage:
            canvas.text(x - _PERCENTAGE_WIDTH * font_size, y, name, font_size, ha="right")
            canvas.text_lines(
                x, y - font_size * LINE_HEIGHT / 2, [percentage], font_size, ha="right", color=MUTED
            )
        else:
            canvas.text(x, y, name, font_size, ha="right")


def _write_target(canvas: Canvas, box: Box, name: str, left: float, max_width: float) -> None:
    """Name the recommended item: vertical on a narrow canvas, and else in up to three lines."""
    middle = (box.top + box.bottom) / 2
    if canvas.narrow:
        text = shorten(name, box.height, SMALL_FONT_SIZE, bold=True)
        canvas.text(left + 7, middle, text, SMALL_FONT_SIZE, bold=True, ha="center", rotation=90)
    else:
        lines = paragraph(name, max_width, _TARGET_FONT_SIZE, 3, bold=True)
        top = middle - len(lines) * _TARGET_FONT_SIZE * LINE_HEIGHT / 2
        canvas.text_lines(left + 5, top, lines, _TARGET_FONT_SIZE, bold=True)
