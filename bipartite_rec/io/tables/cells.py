"""The cells of a text file or a sheet, in rows of any length; and a table whose columns are known."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bipartite_rec.errors import DataError
from bipartite_rec.io.values import BLANK, NO_VALUE, Origin

Row = list[str]
TOP_ROWS = 200
_VALUE = re.compile(r"[-+−]?[.,]?\d[-\d.,:/ TZ+]*([eE][-+]?\d+)?")  # a number or a date


class CellTable(NamedTuple):
    """Columns by position, indexed by line. With no header, their `names` are 0, 1, ..."""

    names: list[Hashable]
    column: Callable[[int], pd.Series]
    origin: Origin
    top: Sequence[Row] = ()  # the first rows of a text file or a sheet

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, origin: Origin) -> "CellTable":
        """A named index counts as columns: the last ones, so that the others keep their numbers."""
        if levels := [name for name in frame.index.names if isinstance(name, str) and name not in frame]:
            frame = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
        return cls(frame.columns.tolist(), lambda position: frame.iloc[:, position], origin)


class Cells:
    """The `ragged` rows, and below them any `even` ones, which have one length and are kept by column."""

    def __init__(self, origin: Origin, sep: str, ragged: pa.Array, even: Sequence[pa.ChunkedArray] = ()):
        self.origin, self.sep, self._ragged, self._even = origin, sep, ragged, even
        self._starts, self._evens = ragged.offsets.to_numpy(), len(even[0]) if even else 0
        self.lengths = np.append(np.diff(self._starts), np.full(self._evens, len(even), np.int32))
        self.lines = pd.RangeIndex(1, len(self.lengths) + 1, name="line")
        if not even and sep:  # a quoted cell may hold line breaks
            breaks = np.cumsum(compute.count_substring(ragged.values, "\n").to_numpy())
            self.lines = (self.lines + np.append(0, breaks)[self._starts[:-1]]).rename("line")
        self.uncomputed: list[tuple[int, int]] = []  # the row and position of formulas with no stored value

    @cached_property
    def top(self) -> list[Row]:
        return self._ragged[:TOP_ROWS].to_pylist()

    def rows(self, numbers: np.ndarray) -> list[Row]:
        """The rows with these ascending `numbers`."""
        upper, lower = np.split(numbers, [np.searchsorted(numbers, len(self._ragged))])
        columns = [column.take(lower - len(self._ragged)).to_pylist() for column in self._even if len(lower)]
        return self._ragged.take(upper).to_pylist() + list(map(list, zip(*columns, strict=True)))

    def column(self, position: int) -> pa.ChunkedArray:
        """The cell at `position` of each row: empty where the row ends before it."""
        places = pa.array(self._starts[:-1] + position, mask=np.diff(self._starts) <= position)
        upper = self._ragged.values.take(places).fill_null("")
        if position < len(self._even):
            return pa.chunked_array([upper, *self._even[position].chunks])
        return pa.chunked_array([upper, pa.repeat(pa.scalar("", upper.type), self._evens)])

    def is_content(self, row: Row) -> bool:
        """Whether a row is neither blank nor a comment: a mark and a space, so "#python" is an id."""
        is_comment = re.match(r"(#+|%+)$" if self.sep == " " else r"\s*(#+|%+)(\s|$)", "".join(row[:1]))
        is_column_name = self.sep != " " and len(row) > 1 and not row[0].strip("#%")
        return bool(trimmed(row)) and (not is_comment or is_column_name)

    def below(self, number: int) -> list[Row]:
        """The content among the top rows after the one of that `number`."""
        return list(filter(self.is_content, self.top[number + 1 :]))

    def content(self) -> pd.Series:
        """All rows with content, trimmed, by line."""
        self.require_computed(0)
        rows = pd.Series(self.rows(np.arange(len(self.lines))), self.lines, object)
        return rows[rows.map(self.is_content).astype(bool)].map(trimmed)

    def require_computed(self, start: int, position: int | None = None) -> None:
        for row, own in self.uncomputed:
            if row >= start and position in (own, None):
                problem = f"cell {own + 1} is a formula with no stored value. Open the workbook and save it."
                raise DataError(f"{self.origin.name}, line {row + 1}: {problem}")


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell.strip(BLANK)) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could not stand in a column of numbers or dates."""
    return not is_value(cell) and cell.strip(BLANK).lower() not in (*NO_VALUE, "true", "false")


def trimmed(row: Row) -> Row:
    """A row without the spaces around its cells, and without its trailing empty cells."""
    cells = [cell.strip(BLANK) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
