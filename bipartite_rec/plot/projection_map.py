"""The map of a projection, and its layout."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.communities import Partition
from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Side
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, SOLID_MARKS, Box, Canvas
from bipartite_rec.plot.drawing.coloring import community_key, groups_of
from bipartite_rec.plot.drawing.wording import SIDES, Sides, names_of, noun_for, one_line, require_sides
from bipartite_rec.plot.map.contents import Atlas, atlas_of, closeness, mappable, side_of_map
from bipartite_rec.plot.map.embedding import MOST_FOR_STRESS
from bipartite_rec.plot.map.node_link import Scene

Positions = Mapping[Hashable, Any]
Highlight = Iterable[Any] | Mapping[str, Iterable[Any]]

SIZE, SMALL_SIZE = (800.0, 580.0), (560.0, 400.0)
FRAME = Box(6, 47, 794, 574)  # what a title and a caption leave of SIZE
_SMALL_UP_TO = 40
_MARKERS = (ITEM_MARK, *SOLID_MARKS)


def projection(
    P: AnyGraph,
    communities: Partition | None = None,
    *,
    highlight: Highlight | None = None,
    pos: Positions | None = None,
    max_nodes: int = 900,
    title: str | None = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map on which similar nodes lie close, communities lie apart and size shows popularity.

    Parameters
    ----------
    P
        Any projection, dense or directed, as a graph or a `Projection`; or a bipartite graph or
        `Biadjacency`, whose items are mapped.
    communities
        A `Communities`, a list of sets of nodes or a dict; by default ``leiden(P, seed=seed)``.
        The ten largest get a color.
    highlight
        Nodes to mark and name: ids, node names, titles, or a table from ``recommend``. A dict of up
        to four such lists gives each its own marker, under its key.
    pos
        A position for each node, as from `layout` or NetworkX. They are kept, but for the scale.
    max_nodes
        How many nodes to show, up to 5,000. The most popular are chosen.
    title
        The heading; "" for none.
    sides
        What to call the users and the items, in the plural.
    seed
        The same seed draws the same picture.
    ax
        Where to draw; by default in a new figure.

    References
    ----------
    L. van der Maaten and G. Hinton (2008). Visualizing data using t-SNE. JMLR 9, 2579-2605.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.projection(br.datasets.southern_women(), highlight=["E8"])
    >>> "E8" in [text.get_text() for text in ax.texts]
    True
    """
    graph = mappable(P)
    require_sides(sides)
    side = side_of_map(graph)
    highlights = _highlights(side, highlight)
    # The shortest list goes first, so that ten recommendations are named before a long history.
    lists = sorted(highlights.values(), key=len)
    atlas = atlas_of(graph, groups_of(graph, communities, seed), max_nodes, [p for own in lists for p in own])
    scene = scene_of(atlas, atlas.positions(seed) if pos is None else _given(atlas, pos))
    scene.fixed = pos is not None
    for own, marker in zip(highlights.values(), _MARKERS, strict=False):
        scene.markers[np.searchsorted(atlas.shown, own)] = marker
    if lists:
        places = [np.searchsorted(atlas.shown, own) for own in lists]
        ordered = [own[np.argsort(-atlas.popularity[own], kind="stable")] for own in places]
        scene.marked = pd.unique(np.concatenate(ordered))

    noun = noun_for(side, sides)
    canvas = Canvas(ax, SIZE if len(atlas.shown) > _SMALL_UP_TO else SMALL_SIZE)
    box = canvas.header(f"A map of the {noun}" if title is None else title, atlas.caption(noun))
    box = canvas.key(box, list(zip(highlights, _MARKERS, strict=False)))
    if not scene.has_headings(box):
        box = community_key(canvas, box, atlas.groups, scene.numbers)
    scene.draw(canvas, box)
    return canvas.ax


def layout(
    P: AnyGraph, communities: Partition | None = None, *, max_nodes: int = 900, seed: int = 0
) -> dict[Hashable, np.ndarray]:
    """Return the map's position for each node, between -1 and 1, for ``pos=`` here or in NetworkX.

    The arguments are those of `projection`; of a bipartite graph, the items get positions. A node
    beyond `max_nodes` goes beside its closest placed neighbor, or to the rim if it has none.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> pos = br.plot.layout(G)
    >>> len(pos)
    14
    >>> ax = br.plot.projection(G, pos=pos)
    """
    graph = mappable(P)
    atlas = atlas_of(graph, groups_of(graph, communities, seed), max_nodes)
    board, _ = scene_of(atlas, atlas.positions(seed)).arrange(FRAME)
    xy = np.full((len(atlas.side), 2), np.nan)
    xy[atlas.shown] = (board.xy - np.add(FRAME[:2], FRAME[2:]) / 2) * (2, -2) / FRAME.width
    if len(atlas.shown) < len(xy):
        _place_the_rest(xy, closeness(graph, np.arange(len(xy)), top_k=5), np.random.default_rng(seed))
    return dict(zip(atlas.side.nodes, xy, strict=True))


def scene_of(atlas: Atlas, positions: np.ndarray) -> Scene:
    names, markers = names_of(atlas.side, atlas.shown), np.full(len(atlas.shown), ITEM_MARK)
    districts = atlas.districts if len(atlas.shown) > MOST_FOR_STRESS else None
    return Scene(
        atlas.groups, atlas.nodes, names, atlas.popularity, markers, atlas.links, positions, districts
    )


def _place_the_rest(xy: np.ndarray, weights: sparse.csr_array, rng: np.random.Generator) -> None:
    while (placed := ~np.isnan(xy[:, 0])).any():
        waiting = np.flatnonzero(~placed)
        ties = weights[waiting][:, np.flatnonzero(placed)]
        if not (reached := np.diff(ties.indptr) > 0).any():
            break
        beside = xy[placed][ties[reached].argmax(axis=1)]
        xy[waiting[reached]] = np.clip(beside + rng.normal(0, 0.015, beside.shape), -1, 1)
    turns = np.linspace(0, 2 * np.pi, len(waiting), endpoint=False)
    xy[waiting] = np.column_stack([np.cos(turns), 0.7 * np.sin(turns)])


def _highlights(side: Side, highlight: Highlight | None) -> dict[str, np.ndarray]:
    if highlight is None:
        return {}
    # G[user] is a mapping too: from a user's items to the attributes of the links.
    named = isinstance(highlight, dict) and not any(isinstance(own, dict) for own in highlight.values())
    lists = highlight if named and isinstance(highlight, dict) else {"Highlighted": highlight}
    if len(lists) > len(_MARKERS):
        raise ValueError(f"highlight takes {len(_MARKERS)} lists at most, not {len(lists)}. Join some.")
    return {one_line(name): side.locate_all(own) for name, own in lists.items()}


def _given(atlas: Atlas, pos: Positions) -> np.ndarray:
    if not isinstance(pos, Mapping):
        raise TypeError(f"pos must be a dict from node to (x, y), not {type(pos).__name__}.")
    xy = np.full((len(atlas.shown), 2), np.nan)
    for row, node in enumerate(atlas.side.nodes[position] for position in atlas.shown):
        with suppress(KeyError, TypeError, ValueError):
            xy[row] = np.reshape(pos[node], 2)
        if not np.isfinite(xy[row]).all():
            raise DataError(f"pos needs two numbers for every node, but has {pos.get(node)!r} for {node!r}.")
    return xy * (1, -1)
