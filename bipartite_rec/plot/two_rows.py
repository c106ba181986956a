"""A small graph, or the surroundings of one node, in two rows."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.colors import PLAIN, REST
from bipartite_rec.display.graph_view import Weight, weight_for
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Coloring, Levels
from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    counted,
    full_name,
    require_header,
    require_sides,
)
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.plot.content.community_links import degrees_of, share_inside, weight_words
from bipartite_rec.plot.content.figure_data import FigureData, Labels
from bipartite_rec.plot.content.node_style import line_widths
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, SMALL_TYPE, USER_MARK, Box, Canvas
from bipartite_rec.plot.drawing.crossings import few_crossings
from bipartite_rec.plot.drawing.keys import coloring_key, draw_key, marker_key, size_scale_key
from bipartite_rec.plot.drawing.palette import INK, fill
from bipartite_rec.plot.drawing.placement import NameRow
from bipartite_rec.plot.drawing.text import LINE, width_of, wrap

_WHOLE_UP_TO = 120  # nodes in a row
_IDS_UP_TO = 40  # nodes in a row, for which bare ids are worth printing
_CHOSEN = (16, 25)  # how many users and items stand for a larger graph


class Excerpt(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    caption: str


def bipartite(
    G: GraphLike,
    communities: Levels | None = None,
    *,
    color: Values | None = None,
    size: Values | None = None,
    labels: Labels = None,
    weight: Weight = None,
    around: Any = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw users above and items below, community by community, so that few links cross.

    Of a graph with over 120 nodes on a side, only a sample is drawn, and the caption says so.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    communities
        A `Communities`, a list of sets of nodes or a dict; by default the first level of `hierarchy`.
    around
        A user or an item, by id, node name or title: draw it, its neighbors and the nodes most like it.
    color, size, labels, weight, title, caption, sides, seed, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.bipartite(br.datasets.southern_women(), around="Flora Price")
    >>> ax.texts[0].get_text()
    'Around Flora Price'
    """
    header, weight = require_header(title, caption), weight_for(communities, weight)
    require_sides(sides)
    B = as_biadjacency(G, weight)
    data, cut = (
        FigureData(B, (B.user_side, B.item_side), communities, color, size, weight, seed, labels=labels),
        len(B.users),
    )
    W, default = B.weighted(weight), f"The links between {sides[0]} and {sides[1]}"
    focus = -1 if around is None else data.nodes.locate(around)
    if around is not None:
        users, items, text = _surroundings(B, focus, sides)
        default = "Around " + (
            full_name(B.user_side, focus) if focus < cut else full_name(B.item_side, focus - cut)
        )
    elif whole := max(W.shape) <= _WHOLE_UP_TO or not W.nnz:
        users, items, text = _whole(B, sides)
    else:
        users, items, text = _sample(B, sides, seed)
    if len(asked := np.setdiff1d(data.named[:_WHOLE_UP_TO], np.concatenate([users, items + cut]))):
        users, items = np.append(users, asked[asked < cut]), np.append(items, asked[asked >= cut] - cut)
        text += f" Added: {counted(len(asked), 'named nodes')}."

    coloring = data.coloring(np.concatenate([users, items + cut]))
    groups = np.unique(coloring.labels, return_inverse=True)[1]
    rows, columns = few_crossings((W[users][:, items].toarray() > 0).astype(float), seed, groups)
    coloring = coloring.take(np.concatenate([rows, columns + len(users)]))
    users, items = users[rows], items[columns]
    nodes, A = np.concatenate([users, items + cut]), W[users][:, items]
    colors, sizes = data.colors(nodes), data.sizes(nodes, "links drawn", degrees_of(A))
    links = A.tocoo()
    widths, detail = line_widths(links.data, weight)
    detail += sizes.caption + (colors.caption if colors else coloring.gray_note)
    if A.nnz < W.nnz and (found := data.tested.communities):
        shares = f"{share_inside(A, coloring.labels):.0%} here, {share_inside(W, found.labels):.0%} in all"
        detail = f" Share of {weight_words(weight)} inside communities: {shares}.{detail}"

    longest = max(A.shape)
    canvas = Canvas(
        ax,
        (
            float(np.clip(48 * longest, 440, max(860, 9 * longest))),
            380 if longest <= 18 and B.item_side.titles is None else 490,
        ),
    )
    box = canvas.header(header, default, text + data.tested.verdict, detail)
    radius = min(0.48 * box.width / longest, 0.035 * box.height + 1, 10)
    key = marker_key(canvas, list(zip(sides, (USER_MARK, ITEM_MARK), strict=True)))
    key += (
        size_scale_key(canvas, sizes, radius)
        + (colors.key(canvas) if colors else [])
        + coloring_key(canvas, coloring, names=not canvas.narrow)
    )
    box = draw_key(canvas, box, key)
    ids_too = around is not None or (whole and longest <= _IDS_UP_TO)
    wanted = np.lexsort((-degrees_of(A), nodes != focus))
    wanted = data.to_name(nodes, wanted, ids_too)[: data.most_named]
    rgba = colors.rgba if colors else fill(coloring.shades)
    xy = np.empty((len(nodes), 2))
    for first, last, marker, side in (
        (0, len(users), USER_MARK, "top"),
        (len(users), len(nodes), ITEM_MARK, "bottom"),
    ):
        own, named = slice(first, last), wanted[(wanted >= first) & (wanted < last)]
        edges = np.linspace(box.left, box.right, last - first + 1)
        names = dict(zip((named - first).tolist(), data.names(nodes[named]), strict=True))
        bold = next(iter(np.flatnonzero(nodes[own] == focus).tolist()), -1)
        inner = _write_row(
            canvas, box, names, edges, side, bold, box.height * (0.5 if len(named) == len(wanted) else 0.34)
        )
        xy[own, 0], xy[own, 1] = (
            (edges[:-1] + edges[1:]) / 2,
            inner + (radius + 1) * (1 if side == "top" else -1),
        )
        radii = radius * (sizes.relative[own] if size is not None else 0.3 + 0.7 * sizes.relative[own])
        canvas.marks(xy[own], radii, rgba[own], marker, edgecolors=INK, linewidths=min(0.12 * radius, 0.6))
    above, below = links.row, links.col + len(users)
    own_links = (nodes[above] == focus) | (nodes[below] == focus)
    _draw_links(canvas, xy, above, below, coloring, widths * min(radius / 6, 1) ** 0.5, own_links)
    return canvas.ax


def _draw_links(
    canvas: Canvas,
    xy: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
    coloring: Coloring,
    widths: np.ndarray,
    black: np.ndarray,
) -> None:
    shades = coloring.shades[above]
    inside = (coloring.labels[above] == coloring.labels[below]) & (shades != REST)
    boldness = float(np.clip(9 / np.sqrt(len(above) + 1), 0.4, 1))
    strength = np.where(shades == PLAIN, 0.1 + 0.5 * boldness, 0.15 + 0.7 * boldness)
    colors = np.where(inside[:, None], fill(shades, strength), (0.6, 0.6, 0.6, 0.6 * boldness))
    ends = np.stack([xy[above], xy[below]], axis=1)
    for own, zorder in ((~inside & ~black, 2), (inside & ~black, 2.5)):
        canvas.strokes(ends[own], colors[own], 1.1 * boldness * widths[own], zorder)
    canvas.strokes(ends[black], INK, 0.6 * widths[black], zorder=3)


def _write_row(
    canvas: Canvas, box: Box, names: dict[int, str], edges: np.ndarray, side: str, bold: int, deepest: float
) -> float:
    """Write names level if they fit, else upright, from a `side` of `box` inward. Return where they end."""
    edge, inward = (box.top, 1) if side == "top" else (box.bottom, -1)
    pitch = box.width / max(len(edges) - 1, 1)
    for size in (8.5, SMALL_TYPE, canvas.smallest_type):
        blocks = {place: wrap(name.split(), pitch - 2, size, place == bold) for place, name in names.items()}
        if all(
            len(lines) <= min(3, max(deepest / (size * LINE), 1)) and " ".join(lines) == names[place]
            for place, lines in blocks.items()
        ):
            inner = edge + inward * size * LINE * max(map(len, blocks.values()), default=0)
            for place, lines in blocks.items():
                top = inner - size * LINE * len(lines) * (inward > 0)
                canvas.lines(edges[place] + pitch / 2, top, lines, size, bold=place == bold, ha="center")
            return inner + 3 * inward
    row = NameRow.of(canvas, names, len(edges) - 1, box.width, min(deepest, 150))
    in_bold = [
        width_of(text, row.size, True) + 10
        for place, text in zip(row.places, row.texts, strict=True)
        if place == bold
    ]
    inner = edge + inward * max([row.depth, *in_bold])
    row.write(canvas, edges, inner, side, bold)
    return inner


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]


def _whole(B: Biadjacency, sides: Sides) -> Excerpt:
    users, items = B.matrix.shape
    links = counted(B.matrix.nnz, "links")
    caption = f"{counted(users, sides[0])}, {counted(items, sides[1])} and {links}."
    caption += f" Drawn: the first {_WHOLE_UP_TO} of a side." * (max(users, items) > _WHOLE_UP_TO)
    return Excerpt(np.arange(users)[:_WHOLE_UP_TO], np.arange(items)[:_WHOLE_UP_TO], caption)


def _sample(B: Biadjacency, sides: Sides, seed: int) -> Excerpt:
    """A sample that is blind to the communities, so that it cannot flatter them."""
    A = B.matrix
    items = _best(A.sum(axis=0), _CHOSEN[1])
    shared = A[:, items].sum(axis=1)
    least = 2 if np.count_nonzero(shared >= 2) >= _CHOSEN[0] else 1
    users = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(shared >= least))[: _CHOSEN[0]])
    caption = (
        f"A sample: the {len(items)} most linked of {counted(A.shape[1], sides[1])}, and {len(users)} of "
        f"{counted(A.shape[0], sides[0])}, at random from those with {least} or more of them."
    )
    return Excerpt(users, items, caption)


def _surroundings(B: Biadjacency, node: int, sides: Sides) -> Excerpt:
    is_user = node < len(B.users)
    A, center = (B.matrix, node) if is_user else (B.matrix.T.tocsr(), node - len(B.users))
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
    return Excerpt(peers, neighbors, caption) if is_user else Excerpt(neighbors, peers, caption)
