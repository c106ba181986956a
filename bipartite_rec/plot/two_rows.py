"""A small graph, or the surroundings of one node, in two rows."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.communities import Partition
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, USER_MARK, Canvas
from bipartite_rec.plot.drawing.coloring import Groups, groups_of
from bipartite_rec.plot.drawing.crossings import few_crossings
from bipartite_rec.plot.drawing.palette import INK, REST, fill
from bipartite_rec.plot.drawing.text import LINE, in_two_lines, shorten, width_of, wrap
from bipartite_rec.plot.drawing.wording import SIDES, Sides, counted, full_name, names_of, require_sides

_WHOLE_UP_TO = 120  # nodes in a row
_CHOSEN = (16, 25)  # how many users and items stand for a larger graph


class Excerpt(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    caption: str
    focus: int = -1  # a position among all users and then all items


def bipartite(
    G: GraphLike,
    communities: Partition | None = None,
    *,
    around: Any = None,
    title: str | None = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw users above and items below, in an order under which few links cross.

    Of a graph with over 120 nodes on a side, only a sample is drawn, and the caption says so.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    communities
        What colors the nodes: a `Communities`, a list of sets or a dict; by default ``leiden(G, seed=seed)``.
    around
        A user or an item, by id, node name or title: draw it, its neighbors and the nodes most like it.
    title, sides, seed, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.bipartite(br.datasets.southern_women(), around="Flora Price")
    >>> ax.texts[0].get_text()
    'Around Flora Price'
    """
    B = as_biadjacency(G)
    require_sides(sides)
    groups, cut = groups_of(B, communities, seed), len(B.users)
    if around is not None:
        users, items, caption, focus = _surroundings(B, around, sides)
    elif max(B.matrix.shape) <= _WHOLE_UP_TO or not B.matrix.nnz:
        users, items, caption, focus = _whole(B, sides)
    else:
        users, items, caption, focus = _sample(B, groups, sides)
    A = (B.matrix[users][:, items].toarray() > 0).astype(float)
    rows, columns = few_crossings(A, seed)
    users, items, A = users[rows], items[columns], A[np.ix_(rows, columns)]
    nodes = np.concatenate([users, items + cut])
    if title is None and focus >= 0:
        title = "Around " + (
            full_name(B.user_side, focus) if focus < cut else full_name(B.item_side, focus - cut)
        )

    longest = max(A.shape)
    width = float(np.clip(48 * longest, 440, max(860, 9 * longest)))
    canvas = Canvas(
        ax,
        (width, 340 if longest <= 18 and B.item_side.titles is None else 470),
        least=(max(440, 6 * longest), 280),
    )
    box = canvas.header(
        f"The links between {sides[0]} and {sides[1]}" if title is None else title,
        f"{caption} Size: links drawn. Color: community.{groups.gray_note(nodes)}",
    )
    degrees = np.concatenate([A.sum(axis=1), A.sum(axis=0)])
    sizes = 0.35 + 0.65 * np.sqrt(degrees / max(degrees.max(), 1))
    xy = np.empty((len(nodes), 2))
    for own, side, positions, marker, edge, inward in (
        (slice(len(users)), B.user_side, users, USER_MARK, box.top, 1),
        (slice(len(users), None), B.item_side, items, ITEM_MARK, box.bottom, -1),
    ):
        pitch = box.width / max(len(positions), 1)
        xy[own, 0] = box.left + pitch * (np.arange(len(positions)) + 0.5)
        names = names_of(side, positions)
        inner = _write_row(
            canvas, names, xy[own, 0], nodes[own] == focus, pitch, edge, inward, 0.3 * box.height
        )
        radii = sizes[own] * min(0.48 * pitch / sizes[own].max(initial=0.35), 10)
        xy[own, 1] = inner + inward * (radii.max(initial=0) + 4)
        canvas.marks(xy[own], radii, fill(groups.shades[nodes[own]]), marker, edgecolors=INK, linewidths=0.6)

    above, below = np.nonzero(A)
    below = below + len(users)
    labels, shades = groups.labels[nodes], groups.shades[nodes]
    inside = (labels[above] == labels[below]) & (shades[above] < REST)
    own = (nodes[above] == focus) | (nodes[below] == focus)
    boldness = float(np.clip(9 / np.sqrt(len(above) + 1), 0.4, 1))
    colors = np.where(
        inside[:, None], fill(shades[above], 0.15 + 0.7 * boldness), (0.6, 0.6, 0.6, 0.6 * boldness)
    )
    ends = np.stack([xy[above], xy[below]], axis=1)
    canvas.strokes(ends[~inside & ~own], colors[~inside & ~own], 0.9 * boldness)
    canvas.strokes(ends[inside & ~own], colors[inside & ~own], 1.2 * boldness, zorder=2.5)
    canvas.strokes(ends[own], INK, 0.6, zorder=3)
    return canvas.ax


def _write_row(
    canvas: Canvas,
    names: list[str],
    xs: np.ndarray,
    bold: np.ndarray,
    pitch: float,
    edge: float,
    inward: int,
    deepest: float,
) -> float:
    """Write names level if they fit, else upright, from `edge` inward. Return where they end."""
    pairs = list(zip(names, bold.tolist(), strict=True))
    for size in (8.5, 7.5, 7):
        blocks = [wrap(name.split(), pitch - 1.5 - 4 * (size > 7), size, heavy) for name, heavy in pairs]
        if all(
            len(lines) <= 3 and " ".join(lines) == name for lines, name in zip(blocks, names, strict=True)
        ):
            inner = edge + inward * size * LINE * max(map(len, blocks), default=0)
            for x, lines, (_, heavy) in zip(xs, blocks, pairs, strict=True):
                top = inner - size * LINE * len(lines) * (inward > 0)
                canvas.lines(x, top, lines, size, bold=heavy, ha="center")
            return inner
    size = min(pitch / LINE, 8.5)
    if pitch >= 2.4 * size * LINE:
        blocks = [in_two_lines(name, deepest / 1.25, size, heavy) for name, heavy in pairs]
    else:
        blocks = [[shorten(name, deepest, size, heavy)] for name, heavy in pairs]
    rows = list(zip(xs, blocks, bold.tolist(), strict=True))
    inner = edge + inward * max(width_of(line, size, heavy) for _, lines, heavy in rows for line in lines)
    upright: dict[str, Any] = {"rotation": 90, "ha": "center", "va": "bottom" if inward > 0 else "top"}
    for x, lines, heavy in rows:
        for number, line in enumerate(lines):
            canvas.text(
                x + (number - (len(lines) - 1) / 2) * size * LINE, inner, line, size, bold=heavy, **upright
            )
    return inner


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]


def _whole(B: Biadjacency, sides: Sides) -> Excerpt:
    users, items = B.matrix.shape
    links = counted(B.matrix.nnz, "links")
    caption = f"{counted(users, sides[0])} (▲), {counted(items, sides[1])} (●) and {links}."
    caption += f" Drawn: the first {_WHOLE_UP_TO} of a side." * (max(users, items) > _WHOLE_UP_TO)
    return Excerpt(np.arange(users)[:_WHOLE_UP_TO], np.arange(items)[:_WHOLE_UP_TO], caption)


def _sample(B: Biadjacency, groups: Groups, sides: Sides) -> Excerpt:
    A, (users, items) = B.matrix, B.matrix.shape
    popularity, activity = A.sum(axis=0), np.maximum(np.diff(A.indptr), 1)
    user_shades, item_shades = groups.shades[:users], groups.shades[users:]
    shades = _best(np.bincount(item_shades, popularity)[:REST], 5).tolist() or [REST]
    rows, columns = [], []
    for shade in shades:
        columns.append(_best(popularity * (item_shades == shade), _CHOSEN[1] // len(shades)))
        # The heaviest users have nearly every hit, which would draw a complete graph.
        devotion = A[:, columns[-1]].sum(axis=1) / activity**0.7
        rows.append(_best(devotion * (user_shades == shade), _CHOSEN[0] // len(shades)))
        columns[-1] = columns[-1][A[rows[-1]][:, columns[-1]].sum(axis=0) > 0]
    caption = (
        f"A sample of the main communities: {sum(map(len, columns))} of the most popular of "
        f"{counted(items, sides[1])} (●), and the {sum(map(len, rows))} of {counted(users, sides[0])} (▲) "
        "who keep to those most. The rest are left out."
    )
    return Excerpt(np.concatenate(rows), np.concatenate(columns), caption)


def _surroundings(B: Biadjacency, key: Any, sides: Sides) -> Excerpt:
    as_user, as_item = B.user_side.matches(key), B.item_side.matches(key)
    if as_user and as_item:
        names = B.user_side.nodes[as_user[0]], B.item_side.nodes[as_item[0]]
        raise DataError(f"{key!r} names both a user and an item. Pass {names[0]!r} or {names[1]!r}.")
    is_user = bool(as_user) or str(key).startswith("user:")
    center = (B.user_side if is_user else B.item_side).locate(key)
    A = B.matrix if is_user else B.matrix.T.tocsr()
    own = A[[center]].toarray()[0]
    likeness = A @ own / np.sqrt(np.maximum(np.diff(A.indptr), 1))
    likeness[center] = np.inf
    peers = _best(likeness, _CHOSEN[not is_user] // 2 + 2)
    # The neighbors that these have most in common, for their popularity.
    neighbors = _best(own * A[peers].sum(axis=0) / np.sqrt(np.maximum(A.sum(axis=0), 1)), _CHOSEN[is_user])
    own_noun, other_noun = sides if is_user else sides[::-1]
    caption = (
        f"{len(neighbors)} of its {counted(int(own.sum()), other_noun)} (black links), and the "
        f"{counted(len(peers) - 1, own_noun)} most like it. The rest are left out."
    )
    if is_user:
        return Excerpt(peers, neighbors, caption, center)
    return Excerpt(neighbors, peers, caption, len(B.users) + center)
