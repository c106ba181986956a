"""What an explorer's page holds, in the form that ``web/catalog.js`` reads."""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.explorer.colorings import colorings_of
from bipartite_rec.explorer.neighbors import SHOWN, Catalog
from bipartite_rec.explorer.packing import coarse, packed
from bipartite_rec.explorer.positions import positions_of
from bipartite_rec.explorer.regions import tree_of
from bipartite_rec.plot.content.figure_data import FigureData
from bipartite_rec.plot.drawing.palette import GRAY
from bipartite_rec.plot.drawing.wording import Sides, counted, full_name, has_names, names_of, noun_for


class Contents(NamedTuple):
    catalog: Catalog
    extent: str  # such as "7,939 items"
    caption: str
    data: dict[str, Any]
    discs: tuple[np.ndarray, np.ndarray, np.ndarray]  # positions, colors and sizes, for a still picture


def contents_of(catalog: Catalog, figure: FigureData, sides: Sides, min_shared: int) -> Contents:
    side, positions, lists = catalog.side, catalog.positions, catalog.lists
    noun, others = noun_for(side, sides), sides[side.kind == "user"]
    colorings, first = colorings_of(catalog, figure, min_shared)
    sizes = figure.sizes(positions, "popularity", catalog.popularity)
    relative = sizes.relative - sizes.relative.min(initial=1)
    fewest = min_shared if side.kind == "item" and catalog.links is not None else 0
    tree, finest = tree_of(figure.finding.communities, catalog, sides, fewest)
    xy = positions_of(catalog, figure.seed)
    titles = [full_name(side, position) for position in positions.tolist()]
    counts_shared = catalog.links is not None and figure.weight is None
    # Salton's cosine is the number shared, over the root of the product of the two degrees.
    degrees = catalog.popularity.astype(float)
    shared = np.rint(lists.data * np.sqrt(degrees.repeat(np.diff(lists.indptr)) * degrees[lists.indices]))
    floats = {"x": xy[:, 0], "y": xy[:, 1], "size": coarse(relative), "popularity": catalog.popularity}
    floats["similarities"] = coarse(lists.data)
    integers = {"starts": lists.indptr, "neighbors": lists.indices, "community": finest}
    integers["shared"] = shared if counts_shared else np.empty(0)
    data = {
        "noun": noun,
        "popularityName": "popularity" if catalog.links is None else others,
        "similarityName": "weight" if catalog.links is None else "cosine",
        "sharedName": f"{others} in common" if counts_shared else "",
        "neighborSource": _source(catalog, min_shared, figure.weight),
        "noNeighbors": "It has no neighbor on this map."
        if catalog.links is None
        else f"It has no neighbor on this map, which takes {counted(min_shared, others)} in common.",
        "verdict": figure.finding.verdict.strip(),
        "hasBasket": side.kind != "user",
        "hasRim": catalog.links is not None and lists.nnz > 0,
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
    caption = _caption(catalog, noun, others, min_shared) + sizes.caption
    if tree and (finest < 0).any():
        caption += " Gray: in no community" + f" with {counted(fewest, others)} or more" * (fewest > 1) + "."
    discs = xy, np.array([*colors, GRAY])[finest], relative
    return Contents(catalog, counted(len(positions), noun), caption, data, discs)


def _source(catalog: Catalog, min_shared: int, weight: str | None) -> str:
    """The public call whose edges the lists are."""
    if catalog.links is None:
        return "the graph that was mapped"
    onto = f"{catalog.side.kind}s"
    graph = f"br.subset(G, {onto}=page.nodes)" if catalog.is_cut else "G"
    weighted = "" if weight is None else f", weight={weight!r}"
    return f"br.project({graph}, {onto!r}, 'salton', top_k={SHOWN}, min_shared={min_shared}{weighted})"


def _caption(catalog: Catalog, noun: str, others: str, min_shared: int) -> str:
    shown, unlinked = len(catalog.positions), len(catalog.side) - catalog.linked
    if catalog.is_cut:
        text = f"The {shown:,} most popular of the {counted(catalog.linked, noun)} that have links."
    else:
        text = f"All {counted(shown, noun)} with links." if shown else "There are no links."
    if unlinked and shown:
        text += f" Left out: {unlinked:,} without any."
    text += " Similar ones lie close; long distances mean little."
    if catalog.links is not None and (alone := np.count_nonzero(np.diff(catalog.lists.indptr) == 0)):
        text += (
            f" On the rim: {alone:,} with no neighbor, which takes {counted(min_shared, others)} in common."
        )
    return text
