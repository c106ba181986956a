"""What a report says of the data itself: what a link is, the graph's shape, and the most popular items."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.display.wording import Sides, capital, full_name
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import rules_of
from bipartite_rec.measures import describe, nestedness
from bipartite_rec.plurals import counted
from bipartite_rec.report.elements import Cell, Table, format_number

_POPULAR_ITEMS_LISTED = 10


class Facts(NamedTuple):
    """The section on the data, and the figures at the top of the page."""

    headline: dict[str, str]  # The counts and the density, by their headings.
    links: list[str]  # Sentences on what counts as a link, and on what was left out.
    shape: Table  # Measures of the whole graph, such as its clustering.
    concentration: str  # A sentence on how few of the items have half of the links.
    popular: Table


def facts(B: Biadjacency, sides: Sides, weight: str | None) -> Facts:
    """Return the report's section on the data."""
    users, items = sides
    description = describe(B)
    density = np.format_float_positional(100 * description["density"], 2, fractional=False, trim="-")
    headline = {
        capital(users): f"{description['users']:,}",
        capital(items): f"{description['items']:,}",
        "Links": f"{description['links']:,}",
        "Density": f"{density}%",
    }
    popularity = np.bincount(B.matrix.indices, minlength=len(B.items))
    return Facts(
        headline,
        [*_what_a_link_is(B, sides), *_nodes_without_links(B, sides), _how_links_count(weight)],
        _shape_table(B, description, sides, weight),
        _concentration(popularity, items),
        _popular_table(B, popularity, sides),
    )


def _what_a_link_is(B: Biadjacency, sides: Sides) -> list[str]:
    definition = f"A link joins one of the {sides[0]} to one of the {sides[1]}"
    ratings = pd.Series(pd.to_numeric(B.link_values.get("rating", []), errors="coerce"), dtype=float).dropna()
    rating_name = rules_of(B).rating_name
    rating_range = f"from {ratings.min():,.10g} to {ratings.max():,.10g}"
    if B.disliked is not None and B.disliked.nnz:
        if len(ratings):
            definition += f"; the links' {rating_name or 'ratings'} run {rating_range}"
        return [f"{definition}.", f"Left out: {counted(B.disliked.nnz, 'pairs')} rated too low to be links."]
    if ratings.nunique() > 1:
        return [
            f"{definition}, however low its {rating_name or 'rating or amount'}: these run {rating_range}."
        ]
    return [f"{definition}."]


def _nodes_without_links(B: Biadjacency, sides: Sides) -> list[str]:
    counts = []
    for noun, axis in zip(sides, (1, 0), strict=True):
        n_unlinked = int((B.matrix.count_nonzero(axis=axis) == 0).sum())
        if n_unlinked:
            counts.append(counted(n_unlinked, noun))
    if not counts:
        return []
    return [f"Without any link, and so on no map and in no community: {' and '.join(counts)}."]


def _how_links_count(weight: str | None) -> str:
    if weight is None:
        return "Every link counts as 1."
    return (
        f"The communities and the tests against chance weigh each link by its {weight}. In counts "
        "of links, on the maps, in the bridges and in the models, every link counts as 1."
    )


def _concentration(popularity: np.ndarray, noun: str) -> str:
    """Say how few of the items have half of the links."""
    n_links = popularity.sum()
    if not n_links:
        return "There are no links."
    running_total = np.sort(popularity)[::-1].cumsum()
    n_items = int(np.searchsorted(running_total, n_links / 2)) + 1
    return (
        f"Half of all links go to {counted(n_items, noun)}, the most popular {n_items / len(popularity):.1%}."
    )


def _popular_table(B: Biadjacency, popularity: np.ndarray, sides: Sides) -> Table:
    users, items = sides
    listed = np.argsort(-popularity, kind="stable")[:_POPULAR_ITEMS_LISTED]
    rows = [[Cell(full_name(B.item_side, item)), Cell(f"{popularity[item]:,}")] for item in listed]
    remark = ""
    if len(listed) < len(popularity):
        remark = f"The first {len(listed)} of {counted(len(popularity), items)}."
    return Table([f"The most popular {items}", capital(users)], rows, numeric=[1], remark=remark)


def _shape_table(B: Biadjacency, description: pd.Series, sides: Sides, weight: str | None) -> Table:
    users, items = sides
    format_and_meaning = {
        "components": (",", "connected parts; a node without links is one"),
        "butterflies": (",", f"ways in which two {users} share two {items}"),
        "clustering": (".3f", "the share of the paths of three links that a fourth closes"),
        "assortativity": ("z.3f", f"above 0, {users} with many links go with {items} with many"),
        "nestedness": (
            ".1f",
            "NODF, 0 to 100: how far those with few links keep to the partners of those with more",
        ),
    }
    rows = [
        [Cell(capital(name), meaning), Cell(format_number(description[name], format_spec))]
        for name, (format_spec, meaning) in format_and_meaning.items()
    ]
    if weight is not None:
        weighted_nodf = format_number(nestedness(B, weight=weight), ".1f")
        rows.append([Cell("Weighted nestedness", f"NODF by {weight}"), Cell(weighted_nodf)])
    return Table(["Measure", "Value"], rows, numeric=[1])
