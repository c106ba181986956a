"""Opening a table with a row for each user or item, and finding the column that holds their ids."""

import os
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.side import Side
from bipartite_rec.io.columns import format_names
from bipartite_rec.io.movielens import ITEM_FILES, USER_FILES, movielens_table
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, open_sources
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_table
from bipartite_rec.io.values import Origin, encode_ids

_IDS_SHOWN = 3
# The files that describe each side in a MovieLens folder.
_MOVIELENS_FILES = {"user": USER_FILES, "item": (*ITEM_FILES, "movies.csv")}


def open_node_table(
    given: Any, kind: str, argument: str, options: FileOptions, hints: HeaderHints
) -> CellTable:
    """Return the table in a frame or a file. `argument` names a frame in messages."""
    if isinstance(given, str | os.PathLike):
        given = open_sources(given, dict.fromkeys(_MOVIELENS_FILES[kind], ()))[0]
    if isinstance(given, Source):
        return movielens_table(given, options) or open_table(given, options, hints)
    if not isinstance(given, pd.DataFrame):
        raise TypeError(f"{argument} must be a table or a file's path, not {type(given).__name__}.")
    return CellTable.from_frame(given, Origin(argument, is_file=False))


def as_frame_if_table(given: Any) -> Any:
    """Return a table or a column of any library as a DataFrame, and anything else as it is."""
    given = from_arrow(given)
    return given.to_frame() if isinstance(given, pd.Series) else given


def has_ids_in_unnamed_index(frame: pd.DataFrame) -> bool:
    """Tell whether an index has no name, and holds text or is all that the frame has beside one column."""
    return frame.index.names == [None] and (frame.shape[1] == 1 or frame.index.dtype.kind not in "iu")


class MatchedColumn(NamedTuple):
    """A column of a table, taken for the ids of one side.

    Attributes
    ----------
    position
        The column's position in the table.
    ids
        Its distinct ids.
    codes
        The place of each row's id among `ids`, or -1 for an empty cell.
    nodes
        The position of each of `ids` in the side, or -1.
    """

    position: int
    ids: pd.Index
    codes: np.ndarray
    nodes: np.ndarray

    @classmethod
    def of(cls, table: CellTable, position: int, side: Side) -> "MatchedColumn":
        codes, ids = encode_ids(table.column(position), table.origin)
        nodes = side.match_ids(ids)
        unmatched = np.flatnonzero(nodes < 0)
        if ids.dtype.kind not in "iu" and len(unmatched):
            # A table that one of our calls gave has node names, and one typed by hand may have stray spaces.
            keys: list[Hashable] = [str(key).strip() for key in ids[unmatched].tolist()]
            nodes[unmatched] = np.maximum(
                side.match_ids(pd.Index(keys, dtype=object)), side.match_names(keys)
            )
        return cls(position, ids, codes, nodes)

    @property
    def match_count(self) -> int:
        """How many of the side's nodes the column names."""
        return int((self.nodes >= 0).sum())

    @property
    def row_nodes(self) -> np.ndarray:
        """The position in the side of each row's node, or -1."""
        return np.append(self.nodes, -1)[self.codes]


def columns_by_matches(table: CellTable, positions: Sequence[int], side: Side) -> list[MatchedColumn]:
    """Return those of the columns that can hold ids, the one that names the most nodes first."""
    columns = []
    for position in positions:
        try:
            columns.append(MatchedColumn.of(table, position, side))
        except DataError:
            # Lists, huge floats and the like are no ids, which is an error only if no column is left.
            if position == positions[-1] and not columns:
                raise
    return sorted(columns, key=lambda column: -column.match_count)


def require_match(table: CellTable, column: MatchedColumn, side: Side) -> None:
    """Refuse a column of ids that names none of the side's nodes."""
    if column.match_count:
        return
    if not len(column.codes):
        raise DataError(f"There are no rows in {table.origin.name}: it is empty.")
    table_ids: list[Hashable] = table.column(column.position).iloc[:_IDS_SHOWN].tolist()
    raise DataError(
        f"{table.origin.name} names none of the {side.kind}s: its ids are like {format_names(table_ids)}, "
        f"not {format_names(side.ids[:_IDS_SHOWN].tolist())}."
    )
