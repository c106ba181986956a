"""The part of a profile that a figure shows: which communities, which values, and which cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.colors import COLORS
from bipartite_rec.communities import Communities, table_of
from bipartite_rec.communities.profile import MIN_COUNT
from bipartite_rec.errors import DataError

# A figure shows a difference as significant if its q is under this.
MAX_Q = 0.05
# An attribute with up to so many values is shown whole or not at all, in the order of its values.
_MAX_VALUES_SHOWN_WHOLE = 5


class AttributeRows(NamedTuple):
    """The rows of one attribute. The arrays have a row for each value, and a column for each community."""

    side: str
    attribute: str
    values: list[object]
    expected: list[float]
    lifts: np.ndarray  # NaN where a cell is not shown.
    is_significant: np.ndarray


class ShownProfile:
    """The rows of `Communities.profile` that may be drawn, for the ten largest communities.

    Attributes
    ----------
    numbers
        Those communities.
    n_other_communities
        How many further ones have links.
    n_values
        How many values the whole profile has.
    """

    def __init__(self, communities: Communities, attributes: Sequence[str]) -> None:
        rows = communities.profile(*attributes)
        if rows.empty:
            raise DataError(
                "The communities' nodes have no attributes to draw. Add some to the graph G with annotate, "
                "and pass groups.on(G)."
            )
        table = table_of(communities)
        self.numbers: list[int] = table.largest(len(COLORS)).tolist()
        self.n_other_communities = int(np.count_nonzero(table.linked_sizes)) - len(self.numbers)

        # `row` numbers the values of all attributes, in the order of the profile.
        rows["row"] = rows.groupby(["side", "attribute", "value"], sort=False).ngroup()
        self.n_values = int(rows["row"].nunique())
        self._rows = rows[_may_be_shown(rows) & rows["community"].isin(self.numbers)]

    def attributes(self, max_lines: int) -> list[AttributeRows]:
        """Return the most significant values that fit so many lines. An attribute's heading takes one too."""
        chosen = self._rows[self._rows["row"].isin(self._rows_that_fit(max_lines))]
        by_attribute = chosen.sort_values("row").groupby(["side", "attribute"], sort=False)
        return [self._attribute_rows(rows) for _, rows in by_attribute]

    def _rows_that_fit(self, max_lines: int) -> set[int]:
        # A value's rank is its best in any community, so that a large community's values hide no other's.
        cells = self._rows
        marks = cells[(cells["q"] < MAX_Q) & (cells["lift"] > 1)]
        cells = cells.assign(rank=marks.groupby(["community", "side", "attribute"])["q"].rank(method="first"))
        values = cells.groupby("row")[["rank", "q"]].min()
        values["heading"] = cells.groupby(["side", "attribute"]).ngroup().groupby(cells["row"]).first()
        values["is_whole"] = values.groupby("heading")["q"].transform("size") <= _MAX_VALUES_SHOWN_WHOLE
        values = values.sort_values(["rank", "q"])

        chosen: set[int] = set()
        headed: set[int] = set()
        for row, heading, is_whole in zip(values.index, values["heading"], values["is_whole"], strict=True):
            if len(chosen) + len(headed) == max_lines:
                break
            wanted = set(values.index[values["heading"] == heading]) if is_whole else {row}
            if len(chosen | wanted) + len(headed | {heading}) <= max_lines:
                chosen |= wanted
                headed.add(heading)
        return chosen

    def _attribute_rows(self, rows: pd.DataFrame) -> AttributeRows:
        def by_community(column: str) -> np.ndarray:
            cells = rows.pivot(index="row", columns="community", values=column)
            return cells.reindex(columns=self.numbers).to_numpy(float)

        values = rows.drop_duplicates("row")
        lifts = by_community("lift")
        order = np.arange(len(values))
        if len(values) > _MAX_VALUES_SHOWN_WHOLE and not pd.api.types.is_number(values["value"].iloc[0]):
            # Values that mark the same community come together, the strongest first.
            order = np.lexsort((-np.nanmax(lifts, axis=1), np.nanargmax(lifts, axis=1)))
        return AttributeRows(
            side=values["side"].iloc[0],
            attribute=values["attribute"].iloc[0],
            values=values["value"].iloc[order].tolist(),
            expected=values["expected"].iloc[order].tolist(),
            lifts=lifts[order],
            is_significant=by_community("q")[order] < MAX_Q,
        )


def _may_be_shown(rows: pd.DataFrame) -> pd.Series:
    """Mark the cells that tell nothing of a few single users or items."""
    totals = rows.groupby("row")["count"].transform("sum")
    # This is how many nodes of its side the community has, as far as any of its cells tells.
    sizes = (rows["count"] / rows["share"]).groupby([rows["community"], rows["side"]]).transform("max")
    marks_by_few = (rows["lift"] > 1) & (rows["count"] < MIN_COUNT)
    return (totals >= MIN_COUNT) & (sizes.round() >= MIN_COUNT) & ~marks_by_few
