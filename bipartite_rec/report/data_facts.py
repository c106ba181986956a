"""What a report says of the data itself: what a link is, the graph's shape, and the most popular items."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.display.wording import SIDES, Sides, capital, full_name
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import rules_of
from bipartite_rec.io.movielens import has_movielens_catalog
from bipartite_rec.measures import describe, nestedness
from bipartite_rec.plurals import counted, listed, singular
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
        "Share of all pairs that are linked": f"{density}%",
    }
    popularity = np.bincount(B.matrix.indices, minlength=len(B.items))
    return Facts(
        headline,
        [*_what_a_link_is(B, sides), *_nodes_without_links(B, sides), _how_links_count(weight)],
        _shape_table(B, description, sides, weight),
        _concentration(popularity, items),
        _popular_table(B, popularity, sides),
    )


def default_sides(B: Biadjacency) -> Sides:
    """Return what to call the two sides if the caller does not say. MovieLens has users and movies."""
    return ("users", "movies") if has_movielens_catalog(B.item_side) else SIDES


def _what_a_link_is(B: Biadjacency, sides: Sides) -> list[str]:
    """Return sentences on which rows of the data became links."""
    rules = rules_of(B)
    rating_name = rules.rating_name or "rating"
    is_rating = rating_name.casefold() == "rating"
    ratings = pd.Series(pd.to_numeric(B.link_values.get("rating", []), errors="coerce"), dtype=float).dropna()
    every_pair = f"Every {singular(sides[0])}–{singular(sides[1])} pair in the data counts as a link"
    n_dislikes = 0 if B.disliked is None else B.disliked.nnz
    if rules.min_rating is not None:
        threshold = f"{rules.min_rating:,.10g} or more"
        subject = f"A rating of {threshold}" if is_rating else f"A value of {threshold} for “{rating_name}”"
        sentences = [f"{subject} counts as a link."]
    elif n_dislikes:
        sentences = ["A positive value counts as a link."]
    elif ratings.nunique() > 1:
        values = "values" if rules.rating_name is None else f"values of “{rating_name}”"
        sentences = [
            f"{every_pair}.",
            f"The {values} run from {ratings.min():,.10g} to {ratings.max():,.10g}, "
            "and even the lowest makes a link.",
        ]
    else:
        sentences = [f"{every_pair}."]
    if n_dislikes:
        sentences.append(f"That leaves out {counted(n_dislikes, 'pairs')} with a value that is too low.")
    return sentences


def _nodes_without_links(B: Biadjacency, sides: Sides) -> list[str]:
    counts = []
    for noun, axis in zip(sides, (1, 0), strict=True):
        n_unlinked = int((B.matrix.count_nonzero(axis=axis) == 0).sum())
        if n_unlinked:
            counts.append(counted(n_unlinked, noun))
    if not counts:
        return []
    return [f"The maps and the communities leave out {listed(counts)} without any link."]


def _how_links_count(weight: str | None) -> str:
    if weight is None:
        return "All links count the same."
    return (
        f"Each link is weighted by {_weight_in_words(weight)} in the communities, in the tests against "
        "chance and in the weighted nestedness. Everywhere else, all links count the same."
    )


def _weight_in_words(weight: str) -> str:
    # The cells of a matrix go by the name "rating" too, though they may be counts.
    return "its value" if weight == "rating" else f"its value for “{weight}”"


def _concentration(popularity: np.ndarray, noun: str) -> str:
    """Say how few of the items have half of the links."""
    n_links = popularity.sum()
    if not n_links:
        return "There are no links."
    running_total = np.sort(popularity)[::-1].cumsum()
    n_items = int(np.searchsorted(running_total, n_links / 2)) + 1
    share = n_items / len(popularity)
    return f"Half of all links go to {counted(n_items, noun)}, which is {share:.1%} of all {noun}."


def _popular_table(B: Biadjacency, popularity: np.ndarray, sides: Sides) -> Table:
    users, items = sides
    top = np.argsort(-popularity, kind="stable")[:_POPULAR_ITEMS_LISTED]
    rows = [[Cell(full_name(B.item_side, item)), Cell(f"{popularity[item]:,}")] for item in top]
    remark = ""
    if len(top) < len(popularity):
        remark = f"The top {len(top)} of {counted(len(popularity), items)}."
    return Table([f"The most popular {items}", capital(users)], rows, numeric=[1], remark=remark)


def _shape_table(B: Biadjacency, description: pd.Series, sides: Sides, weight: str | None) -> Table:
    users, items = sides
    format_and_meaning = {
        "components": (",", "The number of separate pieces. Anything without a link is a piece of its own."),
        "butterflies": (",", f"How often two {users} have two {items} in common."),
        "clustering": (
            ".3f",
            "From 0 to 1: how often a chain of three links is closed into a ring by a fourth.",
        ),
        "assortativity": (
            "z.3f",
            f"From −1 to 1. Below 0, {users} with many links tend to go with {items} that have few.",
        ),
        "nestedness": (
            ".1f",
            "From 0 to 100 (NODF): how far those with few links keep to the partners of those with more.",
        ),
    }
    rows = [
        [Cell(capital(name), meaning), Cell(format_number(description[name], format_spec))]
        for name, (format_spec, meaning) in format_and_meaning.items()
    ]
    if weight is not None:
        weighted_nodf = format_number(nestedness(B, weight=weight), ".1f")
        rows.append(
            [
                Cell(
                    "Weighted nestedness", f"The same, with each link weighed by {_weight_in_words(weight)}."
                ),
                Cell(weighted_nodf),
            ]
        )
    return Table(["Measure", "Value"], rows, numeric=[1])
