"""What a report says of communities: their test against chance, the hierarchy, and the bridges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.chance import Significance
from bipartite_rec.colors import COLORS
from bipartite_rec.communities import Communities, Hierarchy, hierarchy
from bipartite_rec.communities.traits import note_on_users
from bipartite_rec.display.wording import NAME_SEPARATOR, Sides, capital, full_name
from bipartite_rec.graph import Biadjacency, Side, nodes_of
from bipartite_rec.graph.partitions import first_members
from bipartite_rec.measures import measure
from bipartite_rec.measures.against_chance import significance
from bipartite_rec.plurals import counted
from bipartite_rec.report.community_words import color_of, typical_names
from bipartite_rec.report.elements import Cell, Table, format_number

_LEVELS = 3
_MAX_LINKS_FULLY_TESTED = 5000
# A shuffle of counts may make a link of each unit, so their total is limited too.
_MAX_TOTAL_COUNT = 20_000
_NULL_MODEL_NOTES = {
    "degrees": "",
    "counts": "against shuffles that keep only each node's total: a weaker test",
}
_MAX_PARTS_LISTED = 12
_MAX_BRIDGES_LISTED = 8
_TYPICAL_NODES_NAMED = 3


class Structure(NamedTuple):
    """The sections on chance and on communities. `levels` is empty if no communities beat chance."""

    levels: Sequence[Communities]
    verdict: str
    tests: Sequence[Significance] = ()  # The full tests against chance, which only small data gets.
    chance: Table | None = None  # The results of those tests.
    outline: str = ""  # Sentences on how many communities each level has.
    tables: Sequence[Table] = ()  # One for each of the first two levels.
    bridges: Sequence[Table] = ()


def structure(B: Biadjacency, sides: Sides, weight: str | None, seed: int) -> Structure:
    """Return the report's sections on chance and on communities."""
    if not B.matrix.nnz:
        return Structure([], "There are no links to test.")
    levels = hierarchy(B, levels=_LEVELS, weight=weight, seed=seed)
    tests = _full_tests(B, weight, seed) if B.matrix.nnz <= _MAX_LINKS_FULLY_TESTED else []
    verdict = levels.headline(decimals=3)
    chance = _chance_table(tests)
    if not levels:
        return Structure(levels, verdict, tests, chance)
    tables = [_level_table(level, levels[0], sides) for level in levels[:2]]
    bridges = _bridges(B, levels[0], sides)
    return Structure(levels, verdict, tests, chance, _outline(levels), tables, bridges)


def _outline(levels: Hierarchy) -> str:
    """Say how many communities each level has. A lone node is no community."""
    first_count, *finer_counts = [int((level.sizes > 1).sum()) for level in levels]
    outline = f"The search finds {counted(first_count, 'communities')}. "
    if not finer_counts:
        return outline + "None of them divides into smaller ones that beat chance."
    counts = " at the next level, and ".join(f"{count:,}" for count in finer_counts)
    counts += " at the next level" if len(finer_counts) == 1 else " at the one after"
    return outline + f"A community is divided further if its parts beat chance too. That gives {counts}."


def _full_tests(B: Biadjacency, weight: str | None, seed: int) -> list[Significance]:
    """Test both statistics against the usual shuffles, and for counts also against ecology's null model."""
    tests = [significance(B, name, weight=weight, seed=seed) for name in ("modularity", "nestedness")]
    if weight is not None:
        weights = B.weighted(weight).data
        are_counts = (weights % 1 == 0).all()
        if are_counts and weights.sum() <= _MAX_TOTAL_COUNT:
            tests.append(significance(B, null="counts", weight=weight, seed=seed))
    return tests


def _chance_table(tests: Sequence[Significance]) -> Table | None:
    if not tests:
        return None
    rows = [
        [
            Cell(capital(test.statistic), _NULL_MODEL_NOTES[test.null_model]),
            Cell(f"{test.observed:z.3f}"),
            Cell(f"{test.null.mean():z.3f} ± {test.null.std(ddof=1):.3f}"),
            Cell(f"{test.z:z.1f}" if np.isfinite(test.z) else "–"),
            Cell(f"{test.p_value:.2f}"),
        ]
        for test in tests
    ]
    remark = (
        f"A longer test, on {len(tests[0].null)} shuffles. "
        "p is about the share of them that reach the data's "
        "value, so a small p speaks against chance. z is the data's distance from their mean, in standard "
        "deviations. The verdict above is strict: it asks for a p of about 0.01."
    )
    return Table(["Statistic", "The data", "Shuffles", "z", "p"], rows, numeric=[1, 2, 3, 4], remark=remark)


def _level_table(level: Communities, first_level: Communities, sides: Sides) -> Table:
    """List the largest communities of a level. Below the first, list only those that are parts of a split."""
    users, items = sides
    is_first = level is first_level
    parents = first_level.labels[first_members(level.labels)]
    is_eligible = level.sizes > 1
    if not is_first:
        is_eligible &= level.sizes < first_level.sizes[parents]
    eligible = np.flatnonzero(is_eligible).tolist()
    limit = len(COLORS) if is_first else _MAX_PARTS_LISTED
    listed = sorted(eligible[:limit], key=lambda number: parents[number])

    summary = level.summary()
    item_notes = level.notes(2, "items")
    user_notes = level.notes(2, "users")
    # With a weight, it is the share of the ranked weights that is compared with chance.
    share_headings = {"inside": "Links inside", "ranked": "By rank", "chance": "By chance"}
    share_columns = [column for column in share_headings if column in summary]
    typical_users = typical_names(level, level.sides[0], listed, _TYPICAL_NODES_NAMED)
    typical_items = typical_names(level, level.sides[1], listed, _TYPICAL_NODES_NAMED)
    rows = []
    for number in listed:
        path = f"{number}" if is_first else f"{parents[number]}.{number}"
        row = [
            Cell(path, color=color_of(parents[number])),
            Cell(NAME_SEPARATOR.join(typical_items[number]), item_notes[number]),
            Cell(NAME_SEPARATOR.join(typical_users[number]), note_on_users(user_notes[number], users)),
            Cell(f"{summary['items'][number]:,}"),
            Cell(f"{summary['users'][number]:,}"),
            *(Cell(format_number(summary[column][number], ".0%")) for column in share_columns),
            Cell(summary["evidence"][number]),
        ]
        rows.append(row)

    headings = ["Community" if is_first else "Part", f"Typical {items}", f"Typical {users}"]
    headings += [
        capital(items),
        capital(users),
        *(share_headings[column] for column in share_columns),
        "Evidence",
    ]
    remark = ""
    if len(listed) < len(eligible):
        noun = "communities" if is_first else "parts"
        remark = f"The {len(listed)} largest of {counted(len(eligible), noun)}."
    terms = _level_terms(is_ranked="ranked" in summary) if is_first else None
    return Table(headings, rows, numeric=list(range(3, len(headings) - 1)), remark=remark, terms=terms)


def _level_terms(is_ranked: bool) -> dict[str, str]:
    """Return the meaning of the headings in a table of communities."""
    terms = {
        "Typical": "The members that keep to the community most clearly. Under them is what it has more of.",
        "Links inside": "The share of the members' links that stay in the community.",
        "By rank": "The same share, with ranked weights.",
        "By chance": "That share for the best community of this size in the shuffles.",
        "Evidence": "Whether this one community beats chance, is too weak to, or is too small to judge.",
    }
    if not is_ranked:
        del terms["By rank"]
    return terms


def _bridges(B: Biadjacency, communities: Communities, sides: Sides) -> list[Table]:
    """Return a table for each side that has nodes with links to several communities."""
    measured = measure(B, "degree", "participation", communities=communities)
    measured["community"] = communities.labels
    tables = []
    for side, noun in ((B.item_side, sides[1]), (B.user_side, sides[0])):
        of_side = measured.iloc[nodes_of(B).span(side)].reset_index(drop=True)
        table = _bridge_table(of_side, side, noun)
        if table.rows:
            tables.append(table)
    return tables


def _bridge_table(measured: pd.DataFrame, side: Side, noun: str) -> Table:
    """List the well-linked nodes of one side whose links are spread most evenly over the communities."""
    # With few links an even spread is luck, so only the best-linked tenth takes part, or 20 nodes at least.
    best_linked = measured["degree"].nlargest(max(len(measured) // 10, 20))
    min_degree = max(int(best_linked.min()), 2)
    eligible = measured[measured["degree"] >= min_degree]
    ranked = eligible.sort_values(["participation", "degree"], ascending=False, kind="stable")
    listed = ranked[["degree", "participation", "community"]].head(_MAX_BRIDGES_LISTED)
    rows = [
        [
            Cell(full_name(side, position), color=color_of(number)),
            Cell(f"{degree:,}"),
            Cell(f"{participation:.2f}"),
        ]
        for position, degree, participation, number in listed.itertuples()
        if participation > 0
    ]
    remark = f"The top {len(rows)} of the {counted(len(eligible), noun)} with {min_degree:,} links or more."
    return Table([capital(noun), "Links", "Participation"], rows, numeric=[1, 2], remark=remark)
