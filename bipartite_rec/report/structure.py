"""What a report says of communities: their test against chance, the hierarchy, and the bridges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bipartite_rec.chance import Significance
from bipartite_rec.communities import Communities, hierarchy
from bipartite_rec.display.colors import COLORS, GRAY, REST
from bipartite_rec.display.shown_communities import communities_to_show
from bipartite_rec.display.wording import Sides, capital, counted, full_name, names_of
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.partitions import first_members
from bipartite_rec.measures import measure
from bipartite_rec.measures.against_chance import significance
from bipartite_rec.report.tables import Cell, Table, figure_text

_LEVELS = 3
_MOST_LINKS_FULLY_TESTED, _MOST_COUNTED = 5000, 20_000  # a shuffle of counts may make a link of each
_NULLS = {"degrees": "", "counts": "against shuffles that keep only each node's total: a weaker test"}
_MOST_PARTS, _MOST_BRIDGES = 12, 8


class Structure(NamedTuple):
    levels: list[Communities]
    verdict: str
    tests: list[Significance]  # only of small data
    chance: Table | None
    outline: str
    tables: list[Table]  # of the first two levels
    bridges: list[Table]


def structure(B: Biadjacency, sides: Sides, weight: str | None, seed: int) -> Structure:
    if not B.matrix.nnz:
        return Structure([], "There are no links to test.", [], None, "", [], [])
    levels = hierarchy(B, levels=_LEVELS, weight=weight, seed=seed)
    broad = levels.best
    sentence = levels.headline(decimals=3)
    tests = _full_tests(B, weight, seed) if B.matrix.nnz <= _MOST_LINKS_FULLY_TESTED else []
    if not levels:
        return Structure(levels, sentence, tests, _chance(tests), "", [], [])
    first, *finer = (int((level.sizes > 1).sum()) for level in levels)
    outline = f"The search finds {counted(first, 'communities')}. "
    if finer:
        counts = ", and then ".join(f"{count:,}" for count in finer)
        outline += f"Split wherever their own links beat their shuffles, they become {counts}."
    else:
        outline += "None has parts that beat chance."
    # The figures' own choice, so that a community has one color throughout.
    shown = communities_to_show(B, levels, weight, seed).communities
    assert shown is not None
    coloring = shown.coloring(np.arange(len(broad.labels)))
    colors = {plate.number: COLORS[plate.shade] for plate in coloring.entries if plate.shade < REST}
    tables = [_level(levels[:depth], colors, sides) for depth in (1, 2)[: len(levels)]]
    return Structure(
        levels, sentence, tests, _chance(tests), outline, tables, _bridges(B, broad, colors, sides)
    )


def _full_tests(B: Biadjacency, weight: str | None, seed: int) -> list[Significance]:
    """Both statistics against the usual shuffles; and for counts, modularity against the null of ecology."""
    tests = [significance(B, name, weight=weight, seed=seed) for name in ("modularity", "nestedness")]
    if (
        weight is not None
        and (counts := B.weighted(weight).data).sum() <= _MOST_COUNTED
        and not (counts % 1).any()
    ):
        tests.append(significance(B, null="counts", weight=weight, seed=seed))
    return tests


def _chance(tests: Sequence[Significance]) -> Table | None:
    rows = [
        [
            Cell(capital(test.statistic), _NULLS[test.null_model]),
            Cell(f"{test.observed:z.3f}"),
            Cell(f"{test.null.mean():z.3f} ± {test.null.std(ddof=1):.3f}"),
            Cell(f"{test.z:z.1f}" if np.isfinite(test.z) else "–"),
            Cell(f"{test.p_value:.2f}"),
        ]
        for test in tests
    ]
    if not rows:
        return None
    remark = (
        f"The full test, on {len(tests[0].null)} shuffles. A small p says that few of them reach the data's "
        "value. Communities are shown only if they pass the quick test above, which asks for about 0.01."
    )
    return Table(["Statistic", "The data", "Shuffles", "z", "p"], rows, [1, 2, 3, 4], remark)


def _level(levels: Sequence[Communities], colors: dict[int, str], sides: Sides) -> Table:
    """The largest communities of the last of `levels`; of the second level, only those that are parts."""
    level, is_first = levels[-1], len(levels) == 1
    parents = levels[0].labels[first_members(level.labels)]
    numbers = np.flatnonzero((level.sizes > 1) & (is_first | (level.sizes < levels[0].sizes[parents])))
    listed = sorted(numbers[: REST if is_first else _MOST_PARTS].tolist(), key=lambda number: parents[number])
    summary, notes = level.summary(), level.notes(2)
    users, items = (_typical(level, side, listed) for side in (0, 1))
    rows = [
        [
            Cell(
                f"{number}" if is_first else f"{parents[number]}.{number}",
                color=colors.get(parents[number], GRAY),
            ),
            Cell(items[number], notes[number]),
            Cell(users[number]),
            Cell(f"{summary['items'][number]:,}"),
            Cell(f"{summary['users'][number]:,}"),
            Cell(figure_text(summary["inside"][number], ".0%")),
            Cell(figure_text(summary["chance"][number], ".0%")),
            Cell(summary["evidence"][number]),
        ]
        for number in listed
    ]
    headings = ["Community" if is_first else "Part", f"Typical {sides[1]}", f"Typical {sides[0]}"]
    headings += [capital(sides[1]), capital(sides[0]), "Links inside", "By chance", "Evidence"]
    noun = "communities" if is_first else "parts"
    cut = f"The {len(listed)} largest of {counted(len(numbers), noun)}."
    return Table(headings, rows, [3, 4, 5, 6], cut * (len(listed) < len(numbers)))


def _typical(level: Communities, side: int, numbers: Sequence[int]) -> dict[int, str]:
    """The names of the nodes of one side that most set each community apart."""
    best, own = level.characteristic_items(3, side=("users", "items")[side]), level.sides[side]
    position = own.position_by_name
    return {
        number: " · ".join(
            names_of(own, [position[node] for node in best["node"][best["community"] == number]])
        )
        for number in numbers
    }


def _bridges(B: Biadjacency, communities: Communities, colors: dict[int, str], sides: Sides) -> list[Table]:
    """For each side, the well-linked nodes whose links are spread most evenly over the communities."""
    measured = measure(B, "degree", "participation", communities=communities).reset_index(drop=True)
    tables = []
    for side, start, noun in ((B.item_side, len(B.users), sides[1]), (B.user_side, 0, sides[0])):
        own = measured.iloc[start : start + len(side)]
        # With few links, an even spread is luck.
        least = max(int(own["degree"].nlargest(max(len(own) // 10, 20)).min()), 2)
        eligible = own[own["degree"] >= least]
        best = eligible.sort_values(["participation", "degree"], ascending=False, kind="stable").head(
            _MOST_BRIDGES
        )
        rows = [
            [
                Cell(full_name(side, row - start), color=colors.get(communities.labels[row], GRAY)),
                Cell(f"{degree:,}"),
                Cell(f"{participation:.2f}"),
            ]
            for row, degree, participation in best[["degree", "participation"]].itertuples()
            if participation > 0
        ]
        remark = f"The first {len(rows)} of {counted(len(eligible), noun)} with {least:,} links or more."
        if rows:
            tables.append(
                Table(
                    [capital(noun), "Links", "Participation"],
                    rows,
                    [1, 2],
                    remark,
                )
            )
    return tables
