"""What a report says of the data itself: what a link is, the graph's shape, and the most popular items."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.display.wording import Sides, capital, counted, full_name
from bipartite_rec.graph import Biadjacency
from bipartite_rec.measures import describe, nestedness
from bipartite_rec.report.tables import Cell, Table, figure_text

_MOST_POPULAR = 10


class Facts(NamedTuple):
    headline: dict[str, str]
    links: list[str]  # sentences on what counts as a link, and on what was left out
    shape: Table
    concentration: str
    popular: Table


def facts(B: Biadjacency, sides: Sides, weight: str | None) -> Facts:
    described, (users, items) = describe(B), sides
    density = np.format_float_positional(100 * described["density"], 2, fractional=False, trim="-")
    headline = {
        capital(users): f"{described['users']:,}",
        capital(items): f"{described['items']:,}",
        "Links": f"{described['links']:,}",
        "Density": f"{density}%",
    }
    popularity = np.bincount(B.matrix.indices, minlength=len(B.items))
    order = np.argsort(-popularity, kind="stable")
    half = int(np.searchsorted(popularity[order].cumsum(), B.matrix.nnz / 2)) + 1
    concentration = (
        f"Half of all links go to {counted(half, items)}, the most popular {half / len(order):.1%}."
    )
    popular = Table(
        [f"The most popular {items}", capital(users)],
        [
            [Cell(full_name(B.item_side, item)), Cell(f"{popularity[item]:,}")]
            for item in order[:_MOST_POPULAR]
        ],
        [1],
        f"The first {_MOST_POPULAR} of {counted(len(order), items)}." * (len(order) > _MOST_POPULAR),
    )
    return Facts(
        headline,
        _on_links(B, sides, weight),
        _shape(B, described, sides, weight),
        concentration if B.matrix.nnz else "There are no links.",
        popular,
    )


def _on_links(B: Biadjacency, sides: Sides, weight: str | None) -> list[str]:
    pair = f"A link joins one of the {sides[0]} to one of the {sides[1]}"
    ratings = pd.Series(pd.to_numeric(B.link_values.get("rating", []), errors="coerce"), dtype=float).dropna()
    span = f"from {ratings.min():,.10g} to {ratings.max():,.10g}"
    disliked = 0 if B.disliked is None else B.disliked.nnz
    if disliked:
        rated = f"; the links' ratings run {span}" * bool(len(ratings))
        sentences = [f"{pair}{rated}.", f"Left out: {counted(disliked, 'pairs')} rated too low to be links."]
    elif ratings.nunique() > 1:
        sentences = [f"{pair}, however low its rating or amount: these run {span}."]
    else:
        sentences = [f"{pair}."]
    unlinked = [int((B.matrix.count_nonzero(axis=axis) == 0).sum()) for axis in (1, 0)]
    if lone := [counted(count, noun) for count, noun in zip(unlinked, sides, strict=True) if count]:
        sentences.append(f"Without any link, and so on no map and in no community: {' and '.join(lone)}.")
    if weight is None:
        return [*sentences, "Every link counts as 1."]
    return [
        *sentences,
        f"The communities, the tests against chance and the maps weigh each link by its {weight}. In counts "
        "of links, in the bridges and in the models, every link counts as 1.",
    ]


def _shape(B: Biadjacency, described: pd.Series, sides: Sides, weight: str | None) -> Table:
    users, items = sides
    measures = {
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
        [Cell(capital(name), meaning), Cell(figure_text(described[name], form))]
        for name, (form, meaning) in measures.items()
    ]
    if weight is not None:
        weighted = figure_text(nestedness(B, weight=weight), ".1f")
        rows.append([Cell("Weighted nestedness", f"NODF by {weight}"), Cell(weighted)])
    return Table(["Measure", "Value"], rows, [1])
