"""What an explorer's page holds, in the form that ``web/catalog.js`` reads."""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.display.colors import GRAY
from bipartite_rec.display.graph_view import GraphView
from bipartite_rec.display.wording import Sides, counted, full_name, has_names, names_of, noun_for
from bipartite_rec.explorer.colorings import colorings_of
from bipartite_rec.explorer.packing import coarse, packed
from bipartite_rec.explorer.regions import tree_of
from bipartite_rec.maps import Map
from bipartite_rec.maps.map import LAYOUT_NEIGHBORS


class Contents(NamedTuple):
    node_map: Map
    extent: str  # such as "7,939 items"
    caption: str
    data: dict[str, Any]
    discs: tuple[np.ndarray, np.ndarray, np.ndarray]  # positions, colors and sizes, for a still picture


def contents_of(node_map: Map, view: GraphView, sides: Sides, min_shared: int) -> Contents:
    side, positions, lists = node_map.side, node_map.nodes, node_map.neighbors
    noun, others = noun_for(side, sides), sides[side.kind == "user"]
    colorings, first = colorings_of(node_map, view, min_shared)
    sizes = view.sizes(positions, "popularity", node_map.popularity)
    relative = sizes.relative - sizes.relative.min(initial=1)
    fewest = min_shared if side.kind == "item" and node_map.source.is_bipartite else 0
    tree, finest = tree_of(view.tested.communities, node_map, sides, fewest)
    xy = node_map.round_positions(view.seed)
    titles = [full_name(side, position) for position in positions.tolist()]
    counts_shared = node_map.source.is_bipartite and view.weight is None
    # Salton's cosine is the number shared, over the root of the product of the two degrees.
    degrees = node_map.popularity.astype(float)
    shared = np.rint(lists.data * np.sqrt(degrees.repeat(np.diff(lists.indptr)) * degrees[lists.indices]))
    floats = {"x": xy[:, 0], "y": xy[:, 1], "size": coarse(relative), "popularity": node_map.popularity}
    floats["similarities"] = coarse(lists.data)
    integers = {"starts": lists.indptr, "neighbors": lists.indices, "community": finest}
    integers["shared"] = shared if counts_shared else np.empty(0)
    data = {
        "noun": noun,
        "popularityName": "popularity" if not node_map.source.is_bipartite else others,
        "similarityName": "weight" if not node_map.source.is_bipartite else "cosine",
        "sharedName": f"{others} in common" if counts_shared else "",
        "neighborSource": _source(node_map, min_shared, view.weight),
        "noNeighbors": "It has no neighbor on this map."
        if not node_map.source.is_bipartite
        else f"It has no neighbor on this map, which takes {counted(min_shared, others)} in common.",
        "verdict": view.tested.verdict.strip(),
        "hasBasket": side.kind != "user",
        "hasRim": node_map.source.is_bipartite and lists.nnz > 0,
        "named": has_names(side),
        "gray": GRAY,
        "coloring": first,
        "ids": [str(own) for own in side.ids[positions].tolist()],
        "titles": titles,
        "labels": [
            "" if label == title else label
            for label, title in zip(names_of(side, positions.tolist()), titles, strict=True)
        ],
        "communities": tree,
        "colorings": colorings,
        "arrays": {name: packed(values, "<f4") for name, values in floats.items()}
        | {name: packed(values, "<i4") for name, values in integers.items()},
    }
    colors: list[str] = []
    for community in tree:
        colors.append(community["color"] or colors[community["parent"]])
    caption = _caption(node_map, noun, others, min_shared) + sizes.caption
    if tree and (finest < 0).any():
        caption += " Gray: in no community" + f" with {counted(fewest, others)} or more" * (fewest > 1) + "."
    discs = xy, np.array([*colors, GRAY])[finest], relative
    return Contents(node_map, counted(len(positions), noun), caption, data, discs)


def _source(node_map: Map, min_shared: int, weight: str | None) -> str:
    """The public call whose edges the lists are."""
    if not node_map.source.is_bipartite:
        return "the graph that was mapped"
    onto = f"{node_map.side.kind}s"
    graph = f"br.subset(G, {onto}=page.nodes)" if node_map.leaves_out_linked_nodes else "G"
    weighted = "" if weight is None else f", weight={weight!r}"
    options = f"top_k={LAYOUT_NEIGHBORS}, min_shared={min_shared}{weighted}"
    return f"br.project({graph}, {onto!r}, 'salton', {options})"


def _caption(node_map: Map, noun: str, others: str, min_shared: int) -> str:
    linked = int(node_map.source.is_linked.sum())
    shown, unlinked = len(node_map.nodes), len(node_map.side) - linked
    if node_map.leaves_out_linked_nodes:
        text = f"The {shown:,} most popular of the {counted(linked, noun)} that have links."
    else:
        text = f"All {counted(shown, noun)} with links." if shown else "There are no links."
    if unlinked and shown:
        text += f" Left out: {unlinked:,} without any."
    text += " Similar ones lie close; long distances mean little."
    if node_map.source.is_bipartite and (alone := np.count_nonzero(np.diff(node_map.neighbors.indptr) == 0)):
        text += (
            f" On the rim: {alone:,} with no neighbor, which takes {counted(min_shared, others)} in common."
        )
    return text
