"""Where a table starts among a file's cells, and whether its first row is a header. No later row can be."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.columns import names_links, plain_name, usual_columns
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import Cells, CellTable, Row, filled_width, is_value, is_word, trimmed

_MOST_ABOVE = 50
_MANY_NUMBERS = 10


@dataclass(frozen=True)
class HeaderHints:
    """What is known of a header: the caller's word on it, the `columns` asked for, and its usual names.

    Without `ask`, a row in doubt is data. That suits a catalog, where a header is then an id that no item has.
    """

    header: bool | None = None
    columns: Collection[Hashable] = ()
    is_usual: Callable[[Row], bool] = names_links
    ask: bool = True

    @property
    def asked(self) -> set[str]:
        return {plain_name(name) for name in self.columns if isinstance(name, str)}

    def names_columns(self, row: Row) -> bool:
        row = trimmed(row)
        if self.header is False or len(row) < 2:
            return False
        if self.asked:
            return self.asked <= set(map(plain_name, row))
        return all(is_word(cell) or not cell for cell in row) and self.is_usual(row)


def find_table(cells: Cells, hints: HeaderHints) -> CellTable:
    """The table in `cells`, without what stands above it, blank rows, comments and empty outer columns."""
    start = first_row(cells, hints)
    first, rows = cells.top[start], cells.content(cells.top[start + 1 :])
    if start:
        log.info("Lines above the table, which are passed over: %d.", cells.lines[start] - 1)
    if not (hints.names_columns(first) or _is_header(cells, first, rows, hints)):
        rows = [first, *rows]
        offset = min(next(p for p, cell in enumerate(trimmed(row)) if cell) for row in rows)
        width = max(filled_width(row) for row in rows if len(row) == len(first) or not cells.sep)
        return _table(cells, start, list(range(width - offset)), offset, rows, None)
    header = first[cells.sep == " " and cells.is_comment(first) :]  # the mark in "# user item"
    # R leaves its row numbers without a name.
    numbered = [len(row) == len(header) + 1 and row[0] == str(n) and row[-1] for n, row in enumerate(rows, 1)]
    offset, names = int(len(rows) > 1 and all(numbered)), list[Hashable](trimmed(header))
    if (unnamed := _pandas_numbers(header)) is not None and not hints.asked:
        offset, names = unnamed, list(range(len(names) - unnamed))
    return _table(
        cells, start + 1, names, offset, rows, first, kept_again=hints.header is True or not hints.ask
    )


def first_row(cells: Cells, hints: HeaderHints) -> int:
    """The table's first row: below comments, titles and anything else that cannot be one of its rows."""
    rows = cells.top
    widths = Counter(len(row) for row in cells.content(rows) if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    named = next((n for n, row in enumerate(rows[:_MOST_ABOVE]) if hints.names_columns(row)), None)
    if named is not None and _tops_the_table(cells, named, usual, hints):
        return named
    for position, row in enumerate(rows):
        filled = [cell for cell in trimmed(row) if cell]
        below = cells.content(rows[position + 1 : position + _MOST_ABOVE])
        if cells.is_comment(row):
            # "# c,tea,5" is a link, and "# made by me, today" is not.
            if cells.sep != " " and below and _shape(row) == _shape(below[0]) == _shape(below[-1]):
                return position
        elif filled and usual:
            # After an empty corner, a lone cell names a matrix's only column.
            lone = len(filled) == 1 and not (len(row) == usual == 2 and row[1])
            set_apart = row[0].startswith(("#", "%")) or not any(map(filled_width, rows[position + 1 :][:1]))
            if is_value(filled[0]) or not (lone or (len(row) != usual and set_apart and below)):
                return position
    if not any(map(filled_width, rows)):
        raise DataError(f"{cells.origin.name} is empty.")
    raise DataError(
        f"{cells.origin.name} holds no table of two or more columns. If its separator is unusual, pass ",
        *(Argument("sep"), "."),
    )


def _tops_the_table(cells: Cells, position: int, usual: int, hints: HeaderHints) -> bool:
    """Whether the row at `position`, which has the names of columns, has only titles above it."""
    header, above = cells.top[position], cells.content(cells.top[:position])
    if not above:
        return True
    numeric = _numeric_columns(header, cells.content(cells.top[position + 1 :]))
    is_no_link = bool(hints.asked or _words_at(header, numeric))

    def is_title(row: Row) -> bool:
        if sum(map(bool, trimmed(row))) < 2 or (cells.sep and len(row) != usual) or row[0].endswith(":"):
            return True
        is_prose = row[1].startswith(" ") and not header[1].startswith(" ")
        return is_prose or (
            is_no_link and (filled_width(row) < filled_width(header) or _words_at(row, numeric) != [])
        )

    if all(map(is_title, above)):
        return True
    set_apart = not filled_width(cells.top[position - 1])
    if set_apart and not is_no_link and hints.header is None and hints.ask:
        raise DataError(
            f"{cells.origin.name}, line {cells.lines[position]}: this could be a header below a title, or a link. "
            "For a header, delete the lines above it; for a link, pass ",
            *(Argument("header", False), "."),
        )
    return set_apart and is_no_link


def _is_header(cells: Cells, first: Row, body: list[Row], hints: HeaderHints) -> bool:
    """Whether a first row that lacks the usual names is a header all the same."""
    if hints.header is not None or hints.asked:
        return hints.header is not False
    row, numeric = trimmed(first), _numeric_columns(first, body)
    if (unnamed := _pandas_numbers(row)) is not None and body:
        columns = range(unnamed, min(len(row), unnamed + 2))
        return any(not any(is_value(other[p]) for other in body if p < len(other)) for p in columns)
    words = _words_at(row, numeric)
    recurs = any(cell and other[p : p + 1] == [cell] for other in body for p, cell in enumerate(first))
    if any(map(is_value, row)):
        corner_is_name = usual_columns(row[:1], "user", "item") or words == [0]
        if hints.ask and corner_is_name and not recurs and len(row) > 2 and all(map(is_value, row[1:])):
            raise DataError(
                f"{cells.origin.name} starts like a matrix, with {row[0]!r} in its corner. For a matrix, pass ",
                *(Argument("format", "incidence"), "; for a row a link, ", Argument("header", False), "."),
            )
        return False
    # A word above a few numbers may be an id among ids, as Fargo is beside 300 and 1917.
    if (
        words
        and (words[-1] > 1 or len(words) > 1 or len(body) >= _MANY_NUMBERS)
        and not (recurs and words[-1] < 2)
    ):
        return True
    counts = Counter((p, cell) for other in body for p, cell in enumerate(other[:2]))
    # Where every other row shares an id with another, the one that does not is suspect.
    alone = len(body) > 2 and all(max(counts[c] for c in enumerate(other[:2])) > 1 for other in body)
    suspect = words or usual_columns(row) or (alone and not hints.columns)
    if (
        hints.ask
        and body
        and len(row) > 1
        and row[0]
        and ((suspect and not recurs) or cells.is_comment(first))
    ):
        raise DataError(
            f"Cannot tell whether {cells.origin.name} starts with a header or with a link. For a header, pass ",
            *(Argument("header", True), " with ", Argument("user", row[0]), ", ", Argument("item", row[1])),
            *("; for a link, pass ", Argument("header", False), "."),
        )
    return bool(words and not row[0])


def _pandas_numbers(row: Row) -> int | None:
    """For the header that pandas gives unnamed columns, how many cells come before its 0."""
    row = trimmed(row)
    unnamed = int(row[:1] == [""])
    return (
        unnamed
        if len(row) > unnamed + 1 and row[unnamed:] == list(map(str, range(len(row) - unnamed)))
        else None
    )


def _numeric_columns(first: Row, body: Sequence[Row]) -> list[int]:
    """The columns in which the rows below `first` have numbers or dates, and no words."""
    rows = [row for row in body if trimmed(row) != trimmed(first)]
    columns = ([row[p] for row in rows if p < len(row)] for p in range(len(first)))
    return [
        p for p, column in enumerate(columns) if not any(map(is_word, column)) and any(map(is_value, column))
    ]


def _words_at(row: Row, positions: Sequence[int]) -> list[int]:
    """Those of `positions` at which `row` has a word. With many digits it is an id, as 034545104X is."""
    return [p for p in positions if p < len(row) and is_word(row[p]) and not re.search(r"\d{3}", row[p])]


def _shape(row: Row) -> list[tuple[bool, bool]]:
    return [(is_value(cell), cell.startswith(" ")) for cell in row]


def _table(
    cells: Cells,
    start: int,
    names: list[Hashable],
    offset: int,
    top: list[Row],
    header: Row | None,
    kept_again: bool = False,
) -> CellTable:
    """The rows from `start` on. Few can be anything but data, and only those are looked at one by one."""
    width, cells_at = offset + len(names), cache(cells.column)
    leading = offset + next((p for p, name in enumerate(names) if name != ""), 0)
    lead = cells_at(leading).fill_null("") if cells_at(leading).null_count else cells_at(leading)
    # What is blank or starts a comment sorts before "&".
    suspects = compute.less(lead, "&").to_numpy()
    for mark in {"\ufeff", "\xa0", *(trimmed(header)[leading - offset :][:1] if header else ())}:
        suspects |= compute.starts_with(lead, mark).to_numpy()
    suspects[cells.filled(width)[0]] = True
    suspects[:start] = False

    def uneven(number: int) -> DataError:
        (row,) = cells.rows(np.array([number]))
        cause = "Is the file cut short?" if len(row) < width else "Does a cell hold the separator unquoted?"
        return DataError(
            f"{cells.origin.name}, line {cells.lines[number]}: the table has {width} columns, but "
            f"{(cells.sep or ',').join(row)[:60]!r} has {filled_width(row)}. {cause} Correct the line.",
            *([] if header else list_advice(top)),
        )

    keep, again = np.arange(len(cells)) >= start, []
    numbers = np.flatnonzero(suspects)
    for number, row in zip(numbers.tolist(), cells.rows(numbers), strict=True):
        filled = filled_width(row)
        fits = filled <= width and (len(row) >= width or not cells.sep)
        if not filled or (cells.is_comment(row) and (cells.sep == " " or filled == 1 or not fits)):
            keep[number] = False
        elif header and [cell.strip('"') for cell in trimmed(row)] == trimmed(header):
            again.append(number)
        elif filled > width:
            raise uneven(number)
    if again and header:
        keep[again] = _header_again(cells, again[0], header, top, kept_again)
    chosen = slice(start, None) if keep[start:].all() else np.flatnonzero(keep)

    def column(position: int) -> pd.Series:
        cells.require_computed(start, offset + position)
        text = pd.arrays.ArrowExtensionArray(cells_at(offset + position))[chosen]
        if pa.array(text).null_count and cells.sep:
            raise uneven(int(np.arange(len(cells))[chosen][text.isna().argmax()]))
        return pd.Series(text, cells.lines[chosen], name=names[position], copy=False)

    if cells.sep == " " and names:
        column(len(names) - 1)  # between spaces, an empty cell would shift the rest
    return CellTable(names, column, cells.origin, [row[offset:] for row in top])


def _header_again(cells: Cells, number: int, header: Row, top: list[Row], kept: bool) -> bool:
    """Whether a row that repeats the header is data. Joining files end to end leaves such rows."""
    names = trimmed(header)
    if not _words_at(header, _numeric_columns(header, top)):
        if kept:
            return True
        if any(trimmed(row) != names and set(trimmed(row)) & set(names) - {""} for row in top):
            raise DataError(
                f"{cells.origin.name}, line {cells.lines[number]}: the header is here again, but its names are "
                "ids too. Delete the line, or keep it as a link with ",
                *(Argument("header", True), "."),
            )
    log.info("Lines that repeat the header are passed over, from line %d on.", cells.lines[number])
    return False


def list_advice(rows: Sequence[Row]) -> list[str | Argument]:
    """How to read `rows` if each is a list. Where the first cells cannot be users, only as baskets."""
    rows = [trimmed(row) for row in rows]
    heads, others = [row[0] for row in rows], {cell for row in rows for cell in row[1:]}
    advice: list[str | Argument] = [" If each line is one user's items, pass ", Argument("format", "baskets")]
    counted = all(row[0] == str(len(row) - 1) for row in rows)
    if len(set(heads)) == len(heads) and not counted and not any(map(is_word, others.intersection(heads))):
        advice += ["; if it is a user and then their items, ", Argument("format", "adjlist")]
    return [*advice, "."]
