"""The body of delimited text, as columns.

Three parsers give the same result, each for what the one before passes up: a kernel for long tables of plain
cells, Arrow for any regular table, and the csv module, which is slow but can name the line at fault.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.io.formats.layout import Row, filled_width, is_comment, with_one_character
from bipartite_rec.io.interning import Interner
from bipartite_rec.io.parsing import AS_TEXT, parse_cells
from bipartite_rec.io.source import Source
from bipartite_rec.io.values import TEXT
from bipartite_rec.progress import Progress

_BLOCK_BYTES = 1 << 20
_WORTH_A_KERNEL = 1 << 18  # bytes; for fewer, Arrow takes no time worth loading a kernel for
_ROWS_A_STEP = 20_000
_LINE_END = re.compile(rb"\r\n?|\n")
_LINE_FEED = ord("\n")
_LONGEST_CELL = 2**31 - 1


class _NotPlainError(Exception):
    pass


@dataclass(frozen=True)
class Body:
    """The rows of `source` after `lines_above` lines, with `fewest` to `most` cells each."""

    source: Source
    sep: str
    lines_above: int
    fewest: int
    most: int
    advice: str = ""

    def columns(self, positions: Sequence[int]) -> list[pd.Series]:
        """The columns at `positions`, as text, indexed by line."""
        data, sep, start = self._text
        try:
            table = self._regular(data, start, sep, positions)
            lines = self._lines(len(table))
        except pa.ArrowInvalid:
            table, lines = self._irregular(data, start, sep, positions)
        return [pd.Series(pd.arrays.ArrowExtensionArray(column), lines) for column in table.columns]

    def plain(self, decimals: Mapping[int, int]) -> list[pd.Series] | None:
        """A long table's columns, if all is plain: numbers of at most so many `decimals`, or `AS_TEXT`."""
        data, sep, start = self._text
        if len(data) < _WORTH_A_KERNEL:
            return None
        end = len(data)
        while end > start and data[end - 1] in b"\r\n":
            end -= 1
        text, blocks = np.frombuffer(data, np.uint8), _blocks(data, start, end)
        pieces = [text[slice(*block)] for block in blocks]
        pieces[-1:] = [np.append(piece, np.uint8(_LINE_FEED)) for piece in pieces[-1:]]
        counts = map_blocks(
            lambda _, piece: np.count_nonzero(piece == _LINE_FEED), None, pieces, label="Reading"
        )
        firsts = np.cumsum([0, *counts])
        slots, places = np.full(self.most, -1), np.zeros(self.most, np.int64)
        slots[list(decimals)], places[list(decimals)] = range(len(decimals)), list(decimals.values())
        out = np.empty((len(decimals), firsts[-1]), np.int64)

        def parse(_: None, block: int) -> None:
            if not parse_cells(pieces[block], blocks[block][0], ord(sep), slots, places, out, firsts[block]):
                raise _NotPlainError

        try:
            map_blocks(parse, None, range(len(pieces)), label="Reading")
        except _NotPlainError:
            return None
        lines = self._lines(out.shape[1])
        kinds = list(decimals.values())
        coded = _interned(text, {slot: out[slot] for slot, kind in enumerate(kinds) if kind == AS_TEXT})
        return [
            pd.Series(coded.get(slot, out[slot].view(float) if kind else out[slot]), lines, copy=False)
            for slot, kind in enumerate(kinds)
        ]

    @cached_property
    def _text(self) -> tuple[bytes | bytearray, str, int]:
        """The text, its separator as one character, and where the body starts."""
        data, sep = with_one_character(self.source.data, self.sep)
        ends = [0, *(end.end() for end in islice(_LINE_END.finditer(data), self.lines_above))]
        return data, sep, ends[-1] if len(ends) > self.lines_above else len(data)

    def _lines(self, rows: int) -> pd.Index:
        return pd.RangeIndex(self.lines_above + 1, self.lines_above + 1 + rows, name="line")

    def _regular(self, data: bytes | bytearray, start: int, sep: str, positions: Sequence[int]) -> pa.Table:
        from pyarrow import compute
        from pyarrow import csv as arrow_csv

        first = _LINE_END.search(data, start)
        line = data[start : first.start() if first else None].decode()
        width = max(len(next(csv.reader([line[: csv.field_size_limit()]], delimiter=sep))), self.most)
        # Cells beyond the table are read too, to see that they are empty.
        names = [str(position) for position in [*positions, *range(self.most, width)]]
        options = (
            arrow_csv.ReadOptions(
                use_threads=False, block_size=2 * _BLOCK_BYTES, column_names=list(map(str, range(width)))
            ),
            arrow_csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
        # Arrow forgives stray quotes, and may swallow rows for them.
        mark = f"\\x{ord(sep):02x}"
        cell = f'(?:"(?:[^"\\r\\n]|"")*"|[^"\\r\\n{mark}]*)'
        well_quoted = f"^{cell}(?:[\\r\\n{mark}]{cell})*$"

        def parse(buffer: pa.Buffer, block: tuple[int, int]) -> pa.Table:
            piece = buffer[slice(*block)]
            if any(data.find(m, *block) >= 0 and data.find(b"\n%b " % m, *block) >= 0 for m in (b"#", b"%")):
                raise pa.ArrowInvalid
            quoted = data.find(b'"', *block) >= 0
            if quoted and not compute.match_substring_regex(piece.to_pybytes(), well_quoted).as_py():
                raise pa.ArrowInvalid
            table = arrow_csv.read_csv(piece, *options)
            if any(compute.any(compute.not_equal(c, "")).as_py() for c in table.columns[len(positions) :]):
                raise pa.ArrowInvalid
            return table.select(range(len(positions)))

        if start == len(data) or is_comment([line], ""):
            raise pa.ArrowInvalid
        blocks = _blocks(data, start, len(data))
        return pa.concat_tables(map_blocks(parse, pa.py_buffer(data), blocks, label="Reading"))

    def _irregular(
        self, data: bytes | bytearray, start: int, sep: str, positions: Sequence[int]
    ) -> tuple[pa.Table, pd.Index]:
        """Quotes are doubled, as is standard; or else escaped; or, but in CSV proper, mere text."""
        dialects: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
        if sep not in ",;":
            dialects.append({"quoting": csv.QUOTE_NONE})
        faults = []
        limit = csv.field_size_limit(_LONGEST_CELL)
        try:
            for dialect in dialects:
                try:
                    return _gathered(self._rows(data[start:], sep, dialect), positions)
                except csv.Error as fault:
                    faults.append(fault)
        finally:
            csv.field_size_limit(limit)
        raise DataError(
            f"{self.source.name}, line {faults[0]}: a quote does not close at the end of its cell. "
            "The file is cut short, or that quote must be doubled."
        )

    def _rows(self, data: bytes | bytearray, sep: str, dialect: dict[str, Any]) -> Iterator[tuple[int, Row]]:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        reader = csv.reader(text, delimiter=sep, skipinitialspace=True, strict=True, **dialect)
        line = self.lines_above + 1
        try:
            for row in reader:
                width = filled_width(row)
                fits = width <= self.most and len(row) >= self.fewest
                # A row that fits the table is data, even if its first id starts like a comment.
                if width and not (is_comment(row, sep) and (sep == " " or width == 1 or not fits)):
                    if not fits:
                        raise self._uneven(line, row)
                    yield line, row + [""] * (self.most - len(row))
                line = self.lines_above + reader.line_num + 1
        except csv.Error:
            raise csv.Error(line) from None

    def _uneven(self, line: int, row: Row) -> DataError:
        cause = (
            "Is the file cut short?" if len(row) < self.most else "Does a cell hold the separator unquoted?"
        )
        return DataError(
            f"{self.source.name}, line {line}: the table has {self.most} columns, but "
            f"{self.sep.join(row)[:60]!r} has {filled_width(row)}. {cause} Correct the line{self.advice}."
        )


def _interned(text: np.ndarray, columns: dict[int, np.ndarray]) -> dict[int, pd.Categorical]:
    interners = {slot: Interner() for slot in columns}
    codes = {slot: np.empty(len(cells), np.int32) for slot, cells in columns.items()}

    def encode(rows: range, slot: int) -> None:
        # Small steps keep the table of codes no larger than the distinct ids need.
        for start in rows:
            step = slice(start, start + rows.step)
            interners[slot].encode(text, columns[slot][step], codes[slot][step])

    steps = range(0, max(map(len, columns.values()), default=0), _ROWS_A_STEP)
    with Progress("Reading ids", len(steps)) as bar:
        for first in range(0, len(steps), 100):
            map_blocks(encode, steps[first : first + 100], list(columns), label="Reading ids")
            bar.advance(100)
    coded = {}
    for slot, interner in interners.items():
        letters, starts = map(pa.py_buffer, interner.distinct())
        ids = pa.LargeStringArray.from_buffers(starts.size // 8 - 1, starts, letters)
        coded[slot] = pd.Categorical.from_codes(codes[slot], pd.Index(pd.array(ids, TEXT)), validate=False)
    return coded


def _blocks(data: bytes | bytearray, start: int, end: int) -> list[tuple[int, int]]:
    """Spans of whole lines."""
    cuts = {data.find(b"\n", at, end) + 1 or end for at in range(start + _BLOCK_BYTES, end, _BLOCK_BYTES)}
    return list(pairwise(sorted({start, *cuts, end})))


def _gathered(rows: Iterator[tuple[int, Row]], positions: Sequence[int]) -> tuple[pa.Table, pd.Index]:
    lines: list[pa.Array] = []
    columns: list[list[pa.Array]] = [[] for _ in positions]
    with Progress("Reading (rows)") as bar:
        while step := list(islice(rows, _ROWS_A_STEP)):
            lines.append(pa.array([line for line, _ in step]))
            for column, position in zip(columns, positions, strict=True):
                column.append(pa.array([row[position] for _, row in step], pa.string()))
            bar.advance(len(step))
    table = pa.table([pa.chunked_array(c, pa.string()) for c in columns], names=list(map(str, positions)))
    return table, pd.Index(pa.chunked_array(lines, pa.int64()).to_numpy(), name="line")
