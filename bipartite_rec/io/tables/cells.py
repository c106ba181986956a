"""The two forms that tabular data takes before its values are converted.

`Cells` holds all that is in a text file or a sheet, in rows of any length, with titles and comments.
A `CellTable` is the table itself, whose columns are known.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bipartite_rec.errors import DataError
from bipartite_rec.io.values import MISSING_MARKERS, WHITESPACE, Origin, may_contain

Row = list[str]
# A file's layout is judged by this many of its first rows.
TOP_ROWS = 200

_NUMBER_OR_DATE = re.compile(r"[-+−]?[.,]?\d[-\d.,:/ TZ+]*([eE][-+]?\d+)?")
_NON_WORDS = (*MISSING_MARKERS, "true", "false")
_MIN_DIGITS_OF_ID = 3
# A comment's mark is followed by a space, so "#python" is an id.
_COMMENT_START = re.compile(r"\s*(#+|%+)(\s|$)")
# Where spaces separate the cells, the mark is a cell by itself.
_COMMENT_MARK = re.compile(r"(#+|%+)$")
# This matches an empty cell, a code fence, or a part of a ruled line such as "----+----" or ":---".
_BLANK_CELL = re.compile(r"|```\w*|[+:]?[-=]{2}[-=+:]*")


class CellTable(NamedTuple):
    """A table whose columns are built on demand.

    Attributes
    ----------
    names
        The names of the columns. Without a header they are 0, 1, ...
    column
        A function that returns the column at a position. The index of a file's column holds the line numbers.
    origin
        Where the table comes from.
    top_rows
        The first rows of a text file or a sheet. Other tables have none.
    """

    names: list[Hashable]
    column: Callable[[int], pd.Series]
    origin: Origin
    top_rows: Sequence[Row] = ()

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, origin: Origin) -> "CellTable":
        """Wrap a frame. A named index counts as the last columns, so that the others keep their numbers."""
        levels = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
        if levels:
            frame = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
        return cls(frame.columns.tolist(), lambda position: frame.iloc[:, position], origin)


class Cells:
    """The text of all cells of a file or a sheet.

    The first rows are `ragged_rows`, an Arrow array of lists of any length. If the rows below them all have
    one length, those may be given as `body_columns`, which are much faster to parse. `spans_lines` says that
    some quoted cell holds a line break.

    Attributes
    ----------
    sep
        What separates the cells of a text file. It is empty for a sheet.
    lengths
        The number of cells in each row.
    lines
        The line on which each row starts, counted from 1.
    uncomputed_formulas
        The row and the column of each of a sheet's formulas that has no stored value.
    """

    def __init__(
        self,
        origin: Origin,
        sep: str,
        ragged_rows: pa.Array,
        body_columns: Sequence[pa.ChunkedArray] = (),
        *,
        spans_lines: bool = False,
    ) -> None:
        self.origin = origin
        self.sep = sep
        self.uncomputed_formulas: list[tuple[int, int]] = []
        self._ragged_rows = ragged_rows
        self._row_offsets = ragged_rows.offsets.to_numpy()
        self._body_columns = body_columns
        self._body_row_count = len(body_columns[0]) if body_columns else 0

        body_lengths = np.full(self._body_row_count, len(body_columns), np.int32)
        self.lengths = np.append(np.diff(self._row_offsets).astype(np.int32), body_lengths)
        self.lines = pd.RangeIndex(1, len(self.lengths) + 1, name="line")
        if spans_lines:
            self.lines = (self.lines + self._breaks_before_rows()).rename("line")

    def _breaks_before_rows(self) -> np.ndarray:
        """Return for each row how many line breaks the quoted cells of all earlier rows hold."""
        breaks_in_cell = compute.count_substring(self._ragged_rows.values, "\n").to_numpy()
        before_ragged_rows = np.append(0, np.cumsum(breaks_in_cell))[self._row_offsets]
        breaks_in_body_row = np.zeros(self._body_row_count, np.int32)
        for column in self._body_columns:
            if may_contain(column, "\n"):
                breaks_in_body_row += compute.count_substring(column, "\n").to_numpy()
        after_body_rows = before_ragged_rows[-1] + np.cumsum(breaks_in_body_row)
        return np.append(before_ragged_rows, after_body_rows)[:-1]

    @cached_property
    def top_rows(self) -> list[Row]:
        """The first `TOP_ROWS` rows."""
        return self._ragged_rows[:TOP_ROWS].to_pylist()

    def row(self, number: int) -> Row:
        """Return the row with this `number`."""
        body_number = number - len(self._ragged_rows)
        if body_number < 0:
            return self._ragged_rows[number].as_py()
        return [column[body_number].as_py() for column in self._body_columns]

    def rows(self, numbers: np.ndarray) -> list[Row]:
        """Return the rows with these `numbers`, which must be in ascending order."""
        ragged_count = len(self._ragged_rows)
        boundary = np.searchsorted(numbers, ragged_count)
        rows = self._ragged_rows.take(numbers[:boundary]).to_pylist()
        body_numbers = numbers[boundary:] - ragged_count
        if len(body_numbers):
            columns = [column.take(body_numbers).to_pylist() for column in self._body_columns]
            rows += map(list, zip(*columns, strict=True))
        return rows

    def column(self, position: int) -> pa.ChunkedArray:
        """Return each row's cell at `position`, or "" if the row ends before it."""
        is_too_short = np.diff(self._row_offsets) <= position
        cell_indices = pa.array(self._row_offsets[:-1] + position, mask=is_too_short)
        ragged_cells = self._ragged_rows.values.take(cell_indices).fill_null("")
        if position < len(self._body_columns):
            body_chunks = self._body_columns[position].chunks
        else:
            body_chunks = [pa.repeat(pa.scalar("", ragged_cells.type), self._body_row_count)]
        return pa.chunked_array([ragged_cells.cast(body_chunks[0].type), *body_chunks])

    def is_content(self, row: Row) -> bool:
        """Tell whether a row is neither blank nor a comment."""
        if is_blank(row):
            return False
        if self.sep == " ":
            return not _COMMENT_MARK.match(row[0])
        # A bare "#" before other cells is the name of a column.
        is_column_name = len(row) > 1 and not row[0].strip("#%")
        return is_column_name or not _COMMENT_START.match(row[0])

    def content_below(self, number: int) -> list[Row]:
        """Return the top rows with content that follow the row `number`. With -1 that is all of them."""
        return [row for row_number, row in self._top_content if row_number > number]

    @cached_property
    def _top_content(self) -> list[tuple[int, Row]]:
        """The top rows with content, each with its number."""
        return [(number, row) for number, row in enumerate(self.top_rows) if self.is_content(row)]

    def content(self) -> pd.Series:
        """Return all rows with content, trimmed, and indexed by line."""
        self.require_computed(0)
        rows = pd.Series(self.rows(np.arange(len(self.lines))), self.lines, object)
        has_content = rows.map(self.is_content).astype(bool)
        return rows[has_content].map(trimmed)

    def require_computed(self, first_row: int, position: int | None = None) -> None:
        """Refuse a formula without a value from `first_row` on: in the column at `position`, or in any."""
        for row, column in self.uncomputed_formulas:
            if row >= first_row and position in (column, None):
                raise DataError(
                    f"{self.origin.name}, line {row + 1}: cell {column + 1} is a formula with no stored "
                    "value. Open the workbook and save it."
                )


def is_blank(row: Row) -> bool:
    """Tell whether a row is empty, or is only a ruled line or a code fence."""
    return all(_BLANK_CELL.fullmatch(cell.strip(WHITESPACE)) for cell in row)


def is_number_or_date(cell: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(cell.strip(WHITESPACE)) is not None


def is_word(cell: str) -> bool:
    """Tell whether a cell could not stand in a column of numbers or dates."""
    return not is_number_or_date(cell) and cell.strip(WHITESPACE).lower() not in _NON_WORDS


def is_name(cell: str) -> bool:
    """Tell whether a cell could name a column. A word that is mostly digits, as 034545104X is, is an id."""
    if not is_word(cell):
        return False
    digit_count = sum(map(str.isdigit, cell))
    return digit_count < _MIN_DIGITS_OF_ID or digit_count < len(cell.strip(WHITESPACE)) / 2


def trimmed(row: Row) -> Row:
    """Return a row without the spaces around its cells, and without its trailing empty cells."""
    cells = [cell.strip(WHITESPACE) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def first_filled_position(row: Row) -> int:
    """Return the position of the first cell that is not empty, in a trimmed row with content."""
    return next(position for position, cell in enumerate(row) if cell)
