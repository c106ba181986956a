"""What an explorer's page holds: its caption, and its data in the form that ``web/catalog.js`` reads.

The data is JSON, in which each long array of numbers is deflated and written in base 64. The script's
type ``Contents`` says what each key means.
"""

import base64
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from bipartite_rec.colors import COLORS, GRAY, NUMBER_COLORS
from bipartite_rec.display import glossary
from bipartite_rec.display.graph_view import GraphView
from bipartite_rec.display.node_values import NodeValues, NumberScale
from bipartite_rec.display.wording import Sides, full_name, has_names, names_of, noun_for
from bipartite_rec.errors import UsageError
from bipartite_rec.explorer.community_tree import CommunityTree, tree_of
from bipartite_rec.graph.pairs import entry_pairs
from bipartite_rec.graph.partitions import NO_COMMUNITY
from bipartite_rec.maps import Map
from bipartite_rec.measures import MEASURES
from bipartite_rec.plurals import counted, singular

# The menu of colors offers no other attribute unasked, since it might be someone's e-mail address.
_USUAL_COLORINGS = ("genres", "year", "degree", "core", "birank", "participation", "within_z")
_COLOR_OF_OTHER_CATEGORIES = "#8a8f98"
# Floats keep so many significant bits, which is over four digits.
_SIGNIFICANT_BITS = 15


class Discs(NamedTuple):
    """The position, the color and the size of each node's disc."""

    xy: np.ndarray
    colors: np.ndarray
    sizes: np.ndarray


class Contents(NamedTuple):
    """Everything on a page but its title.

    Attributes
    ----------
    node_map
        The nodes and their neighbors.
    count_in_words
        The number of nodes in words, such as "7,939 items".
    caption
        What the map shows and what it leaves out.
    data
        What the script reads.
    discs
        What a still picture of the map needs.
    """

    node_map: Map
    count_in_words: str
    caption: str
    data: dict[str, Any]
    discs: Discs


def contents_of(node_map: Map, view: GraphView, sides: Sides, min_shared: int) -> Contents:
    """Return the contents of the page for a map whose neighbors have `min_shared` nodes in common."""
    # A map of items must not give any user's links away, so it leaves out communities of very few users.
    has_hidden_users = node_map.source.is_bipartite and node_map.side.kind == "item"
    min_users = min_shared if has_hidden_users else 0

    colorings = _colorings(node_map, view, min_shared)
    tree = tree_of(view, node_map.nodes, sides, min_users)
    sizes = view.sizes(node_map.nodes, "popularity", node_map.popularity)
    sizes_from_zero = sizes.relative - sizes.relative.min(initial=1)
    discs = Discs(node_map.round_positions(view.seed), tree.node_colors(), sizes_from_zero)
    data = {
        **_terms(node_map, sides, min_shared),
        "verdict": view.tested.verdict.strip(),
        "verdictTerms": _verdict_terms(view, sides),
        "hasBasket": node_map.side.kind != "user",
        "hasRim": node_map.source.is_bipartite and node_map.neighbors.nnz > 0,
        "named": has_names(node_map.side),
        "gray": GRAY,
        "coloring": _first_coloring_name(view),
        **_node_names(node_map),
        "communities": tree.communities,
        "colorings": colorings,
        "arrays": _arrays(node_map, discs, tree),
    }
    caption = _caption(node_map, sides, min_shared) + sizes.caption + _gray_note(tree, sides, min_users)
    count_in_words = counted(len(node_map.nodes), noun_for(node_map.side, sides))
    return Contents(node_map, count_in_words, caption, data, discs)


# Words.


def _noun_for_other_side(node_map: Map, sides: Sides) -> str:
    users, items = sides
    return items if node_map.side.kind == "user" else users


def _terms(node_map: Map, sides: Sides, min_shared: int) -> dict[str, str]:
    """Return what the page calls the nodes and their figures, and what it says of their neighbors."""
    noun = noun_for(node_map.side, sides)
    if not node_map.source.is_bipartite:
        return {
            "noun": noun,
            "popularityName": "popularity",
            "similarityName": "weight",
            "similarityMeaning": "The weight is that of the edge between the two.",
            "sharedName": "",
            "neighborSource": "the graph that was mapped",
            "noNeighbors": "It has no neighbor on this map.",
        }
    others = _noun_for_other_side(node_map, sides)
    needed = counted(min_shared, others)
    return {
        "noun": noun,
        "popularityName": others,
        "similarityName": "similarity",
        "similarityMeaning": f"Similar {noun} have a large share of their {others} in common.",
        "sharedName": f"{others} in common",
        "neighborSource": _similar_call(node_map, min_shared),
        "noNeighbors": f"It has no neighbor on this map, which takes {needed} in common.",
    }


def _verdict_terms(view: GraphView, sides: Sides) -> list[str]:
    """Return the sentences that explain the test against chance, if there was one."""
    evidence = view.tested.evidence
    if evidence is None:
        return []
    sentences = [glossary.community_meaning(sides), glossary.SHUFFLES, glossary.MODULARITY]
    if evidence.verdict.ranked:
        sentences.append(glossary.RANKED_WEIGHTS)
    return sentences


def _similar_call(node_map: Map, min_shared: int) -> str:
    """Return the text of the public call whose lists are the neighbors that the page shows."""
    graph = "G"
    weight = node_map.source.weight
    if node_map.source.links.nnz < node_map.source.graph.matrix.nnz:
        graph = f"br.subset(G, where={{{weight!r}: lambda value: value > 0}})"
    options = f"side='{node_map.side.kind}s', min_shared={min_shared}"
    if node_map.leaves_out_linked_nodes:
        options += ", among=page.nodes"
    return f"br.similar({graph}, {options})"


def _node_names(node_map: Map) -> dict[str, list[str]]:
    """Return the nodes' ids, titles and labels. A label is left empty where it is the same as the title."""
    side = node_map.side
    positions = node_map.nodes.tolist()
    titles = [full_name(side, position) for position in positions]
    labels = names_of(side, positions)
    return {
        "ids": [str(node_id) for node_id in side.ids[node_map.nodes].tolist()],
        "titles": titles,
        "labels": ["" if label == title else label for label, title in zip(labels, titles, strict=True)],
    }


def _caption(node_map: Map, sides: Sides, min_shared: int) -> str:
    """Return the sentences that say which nodes are on the map, and how to read their positions."""
    noun = noun_for(node_map.side, sides)
    n_shown = len(node_map.nodes)
    n_linked = int(node_map.source.is_linked.sum())
    n_unlinked = len(node_map.side) - n_linked
    if node_map.leaves_out_linked_nodes:
        text = f"The {n_shown:,} most popular of the {counted(n_linked, noun)} that have links."
    elif n_shown == 1:
        text = f"The only {singular(noun)} with links."
    elif n_shown:
        text = f"All {counted(n_shown, noun)} with links."
    else:
        text = "There are no links."
    if n_unlinked and n_shown:
        text += f" Left out: {n_unlinked:,} without any."
    text += " Similar ones lie close; long distances mean little."

    n_on_rim = np.count_nonzero(np.diff(node_map.neighbors.indptr) == 0)
    if node_map.source.is_bipartite and n_on_rim:
        needed = counted(min_shared, _noun_for_other_side(node_map, sides))
        text += f" On the rim: {n_on_rim:,} with no neighbor, which takes {needed} in common."
    return text


def _gray_note(tree: CommunityTree, sides: Sides, min_users: int) -> str:
    """Return the caption's sentence on the nodes that are in no community, if only some are."""
    if not tree.communities or not (tree.finest == NO_COMMUNITY).any():
        return ""
    if min_users > 1:
        return f" Gray: in no community with {counted(min_users, sides[0])} or more."
    return " Gray: in no community."


# The menu of colors.


def _first_coloring_name(view: GraphView) -> str:
    """Return the name of the coloring that the page opens with: the caller's, or else the communities."""
    if view.color_values is None:
        return "community"
    if view.color_values.name in ("", "community"):
        return "given values"
    return view.color_values.name


def _colorings(node_map: Map, view: GraphView, min_shared: int) -> list[dict[str, Any]]:
    """Return the caller's coloring, and those of the usual ones that the data allows."""
    values_by_name = {}
    if view.color_values is not None:
        values_by_name[_first_coloring_name(view)] = view.color_values
    for name in _USUAL_COLORINGS:
        if name not in values_by_name:
            with suppress(UsageError):
                values_by_name[name] = view.values(name, "color")

    colorings = []
    for name, all_values in values_by_name.items():
        values = all_values.take(node_map.nodes)
        if not values.numeric:
            colorings.append(_category_coloring(name, values))
            continue
        numbers = values.values
        if name in MEASURES and name != "degree" and node_map.side.kind == "item":
            # The items that one user alone has share a value, by which they could be picked out.
            numbers = np.where(node_map.popularity < min_shared, np.nan, numbers)
        colorings.append(_number_coloring(name, numbers))
    return colorings


def _number_coloring(name: str, numbers: np.ndarray) -> dict[str, Any]:
    """Return a coloring by numbers, with its ramp of colors and, if any number is known, its scale."""
    # The yellow end of the color map is too faint on white.
    ramp = colormaps[NUMBER_COLORS](np.linspace(0, 0.92, 32))
    # Whole numbers, such as years and degrees, are not rounded.
    rounded = np.where(numbers % 1 == 0, numbers, _rounded(numbers))
    coloring: dict[str, Any] = {
        "name": name,
        "meaning": glossary.MEASURE_MEANINGS.get(name, ""),
        "colors": [to_hex(color) for color in ramp],
        "values": _packed_floats(rounded),
    }
    known = numbers[~np.isnan(numbers)]
    if len(known):
        coloring["range"] = NumberScale.of(known)._asdict()
    return coloring


def _category_coloring(name: str, values: NodeValues) -> dict[str, Any]:
    """Return a coloring by the commonest categories. All the rarer ones share a color, as "other".

    If nodes have several categories, such as genres, the coloring also lists all of each node's.
    """
    categories, places = values.categories(len(COLORS))
    colors = [*COLORS[: len(categories)], _COLOR_OF_OTHER_CATEGORIES]
    codes = np.where(places < 0, np.nan, places)
    has_category = values.values.astype(bool)
    is_other = has_category & (places < 0)
    if is_other.any():
        codes[is_other] = len(categories)
        categories.append("other")
    has_several = any(len(node_categories) > 1 for node_categories in values.values)
    coloring = {
        "name": name,
        "colors": colors,
        "several": has_several,
        "categories": categories,
        "values": _packed_floats(codes),
    }
    if has_several:
        text_places, texts = pd.factorize(np.array([", ".join(names) for names in values.values], object))
        coloring["texts"] = texts.tolist()
        coloring["textPlaces"] = _packed_integers(text_places)
    return coloring


# Arrays.


def _arrays(node_map: Map, discs: Discs, tree: CommunityTree) -> dict[str, str]:
    """Return the packed arrays by node, and the lists of neighbors as the arrays of a CSR matrix."""
    neighbors = node_map.neighbors
    return {
        "x": _packed_floats(discs.xy[:, 0]),
        "y": _packed_floats(discs.xy[:, 1]),
        "size": _packed_floats(_rounded(discs.sizes)),
        "popularity": _packed_floats(node_map.popularity),
        "similarities": _packed_floats(_rounded(neighbors.data)),
        "starts": _packed_integers(neighbors.indptr),
        "neighbors": _packed_integers(neighbors.indices),
        "community": _packed_integers(tree.finest),
        "shared": _packed_integers(_shared_counts(node_map)),
    }


def _shared_counts(node_map: Map) -> np.ndarray:
    """Return how many nodes each node shares with each of its neighbors, or nothing for a one-mode graph."""
    if not node_map.source.is_bipartite:
        return np.empty(0)
    places, neighbor_places = entry_pairs(node_map.neighbors)
    return node_map.source.similarity.shared(node_map.nodes[places], node_map.nodes[neighbor_places])


def _rounded(values: np.ndarray) -> np.ndarray:
    """Round floats so that one of the four bytes of each is zero, which then deflates to nothing."""
    fractions, exponents = np.frexp(np.asarray(values, float))
    steps = 2**_SIGNIFICANT_BITS
    return np.ldexp(np.round(fractions * steps) / steps, exponents)


def _packed_floats(values: np.ndarray) -> str:
    return _deflated_base64(np.asarray(values, "<f4"))


def _packed_integers(values: np.ndarray) -> str:
    return _deflated_base64(np.asarray(values, "<i4"))


def _deflated_base64(values: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(values.tobytes(), level=3)).decode()
