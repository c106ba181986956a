"""The cells of a text file or a sheet, in rows of any length; and a table whose columns are known."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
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
_VALUE = re.compile(r"[-+−]?[.,]?\d[-\d.,:/ TZ+]*([eE][-+]?\d+)?")
_COMMENT = re.compile(r"\s*(#+|%+)(\s|$)")


class CellTable(NamedTuple):
    """Columns by position, under their `names`: 0, 1, ... where there is no header.

    A column's index gives its lines. `top` holds the first rows of a text file or a sheet.
    """

    names: list[Hashable]
    column: Callable[[int], pd.Series]
    origin: Origin
    top: Sequence[Row] = ()

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, origin: Origin) -> "CellTable":
        """A named index counts as columns: the last ones, so that the others keep their numbers."""
        if levels := [
            name for name in frame.index.names if isinstance(name, str) and name not in frame.columns
        ]:
            frame = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
        return cls(frame.columns.tolist(), lambda position: frame.iloc[:, position], origin)


@dataclass(frozen=True)
class Cells:
    """The `ragged` rows, and below them the `even` ones, which have one length and are kept by column.

    `uncomputed` has the row and position of each formula whose value a workbook did not store.
    """

    origin: Origin
    sep: str
    ragged: pa.LargeListArray
    even: pa.Table = field(default_factory=lambda: pa.table({}))
    spans_lines: bool = False
    uncomputed: Sequence[tuple[int, int]] = ()

    @classmethod
    def of_rows(
        cls, origin: Origin, rows: Sequence[Row], uncomputed: Sequence[tuple[int, int]] = ()
    ) -> "Cells":
        return cls(origin, "", pa.array(rows, pa.large_list(pa.large_string())), uncomputed=uncomputed)

    def __len__(self) -> int:
        return len(self.ragged) + len(self.even)

    @cached_property
    def top(self) -> list[Row]:
        return self.ragged[:TOP_ROWS].to_pylist()

    @cached_property
    def lines(self) -> pd.Index:
        """The line on which each row starts."""
        if not self.spans_lines:
            return pd.RangeIndex(1, len(self) + 1, name="line")
        rows, _, text = self.filled(trim=False)
        breaks = np.bincount(rows + 1, compute.count_substring(text, "\n"), len(self) + 1)[:-1]
        return pd.Index(np.cumsum(breaks + 1, dtype=np.int64), name="line")

    def rows(self, numbers: np.ndarray) -> list[Row]:
        """The rows with these ascending `numbers`."""
        upper, lower = (
            numbers[numbers < len(self.ragged)],
            numbers[numbers >= len(self.ragged)] - len(self.ragged),
        )
        columns = [column.take(lower).to_pylist() for column in self.even.columns if len(lower)]
        return self.ragged.take(upper).to_pylist() + list(map(list, zip(*columns, strict=True)))

    def column(self, position: int) -> pa.ChunkedArray:
        """The cell at `position` of each row: null where the row ends before it."""
        starts = self.ragged.offsets.to_numpy()
        upper = self.ragged.values.take(pa.array(starts[:-1] + position, mask=np.diff(starts) <= position))
        within = position < self.even.num_columns
        lower = self.even.column(position).chunks if within else [pa.nulls(len(self.even), upper.type)]
        return pa.chunked_array([upper, *lower])

    def filled(self, leftmost: int = 0, trim: bool = True) -> tuple[np.ndarray, np.ndarray, pa.ChunkedArray]:
        """The row, position and text of each cell that is not blank, from the position `leftmost` on."""
        starts = self.ragged.offsets.to_numpy()
        counts = np.maximum(np.diff(starts) - leftmost, 0)
        rows = [np.repeat(np.arange(len(counts)), counts)]
        positions = [np.arange(counts.sum()) - (np.cumsum(counts) - counts - leftmost)[rows[0]]]
        chunks = [self.ragged.values.take(starts[rows[0]] + positions[0])]
        for position in range(leftmost, self.even.num_columns):
            rows.append(np.arange(len(self.ragged), len(self)))
            positions.append(np.full(len(self.even), position))
            chunks += self.even.column(position).chunks
        text = compute.utf8_trim(pa.chunked_array(chunks), BLANK if trim else "")
        keep = compute.not_equal(text, "").to_numpy()
        return np.concatenate(rows)[keep], np.concatenate(positions)[keep], text.filter(keep)

    def is_comment(self, row: Row) -> bool:
        """A mark and a space start a comment, so "#python" is an id."""
        return bool(row and _COMMENT.match(row[0] + (" " if self.sep == " " else "_" * (len(row) > 1))))

    def content(self, rows: Sequence[Row]) -> list[Row]:
        """The `rows` that are neither blank nor comments."""
        return [row for row in rows if filled_width(row) and not self.is_comment(row)]

    def require_computed(self, start: int, position: int | None = None) -> None:
        """Refuse formulas with no value from the row `start` on, in one column or in any."""
        for row, own in self.uncomputed:
            if row >= start and position in (own, None):
                raise DataError(
                    f"{self.origin.name}, line {row + 1}: cell {own + 1} is a formula whose value was not stored. "
                    "Open the workbook in a spreadsheet program and save it."
                )


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return _VALUE.fullmatch(cell.strip(BLANK)) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could not stand in a column of numbers or dates."""
    return not is_value(cell) and cell.strip(BLANK).lower() not in (*NO_VALUE, "true", "false")


def trimmed(row: Row) -> Row:
    """A row without the spaces around its cells, and without its trailing empty cells."""
    return [cell.strip(BLANK) for cell in row[: filled_width(row)]]


def filled_width(row: Row) -> int:
    width = len(row)
    while width and not row[width - 1].strip(BLANK):
        width -= 1
    return width
