"""Where a table starts among a file's cells, and whether its first row is a header. No later row can be."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyarrow import compute

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.columns import is_link_header, plain_name, usual_columns
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import Cells, CellTable, Row, is_number_or_date, is_word, trimmed

_MOST_ABOVE = 50
_MANY_NUMBERS = 10


class HeaderHints(NamedTuple):
    """The caller's word on the `header`, the `columns` asked for, and the test of a header's usual names."""

    header: bool | None = None
    columns: Collection[Hashable] = ()
    is_usual: Callable[[Sequence[Hashable]], bool] = is_link_header
    ask: bool = True  # in a catalog a row in doubt can be data: a header is then an id that no item has

    def asked(self) -> set[str]:
        return {plain_name(name) for name in self.columns if isinstance(name, str)}

    def names_columns(self, row: Row) -> bool:
        if self.header is False or len(row := trimmed(row)) < 2:
            return False
        if asked := self.asked():
            return asked <= set(map(plain_name, row))
        return all(is_word(cell) for cell in row if cell) and self.is_usual(row)


def find_table(cells: Cells, hints: HeaderHints) -> CellTable:
    """The table in `cells`, without what stands above it, blank rows, comments and empty outer columns."""
    if start := first_row(cells, hints):
        log.info("Lines above the table, which are passed over: %d.", cells.lines[start] - 1)
    first, rows = cells.top_rows[start], cells.content_below(start)
    if not (hints.names_columns(first) or _is_header(cells, first, rows, hints)):
        rows = [first, *rows]
        offset = min(next(p for p, cell in enumerate(trimmed(row)) if cell) for row in rows)
        width = max(len(trimmed(row)) for row in rows if len(row) == len(first) or not cells.sep)
        return table_from(cells, start, list(range(width - offset)), offset, hints)
    header = first[cells.sep == " " and not cells.is_content(first) :]  # the mark in "# user item"
    # R leaves its row numbers without a name.
    numbered = [len(row) == len(header) + 1 and row[0] == str(n) and row[-1] for n, row in enumerate(rows, 1)]
    offset, names = int(len(rows) > 1 and all(numbered)), list[Hashable](trimmed(header))
    if (numbers := _pandas_numbers(header)) and not hints.asked():
        offset, names = len(names) - len(numbers), list(numbers)
    return table_from(cells, start + 1, names, offset, hints, first)


def first_row(cells: Cells, hints: HeaderHints) -> int:
    """The table's first row: below comments, titles and anything else that cannot be one of its rows."""
    rows, widths = cells.top_rows, Counter(len(row) for row in cells.content_below(-1) if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    named = next((n for n, row in enumerate(rows[:_MOST_ABOVE]) if hints.names_columns(row)), None)
    if named == 0 or (named and _has_only_titles_above(cells, named, usual, hints)):
        return named
    for number, row in enumerate(rows):
        filled, below = list(filter(None, trimmed(row))), cells.content_below(number)
        if filled and not cells.is_content(row):
            # "# c,tea,5" is a link, and "# made by me, today" is not.
            fits = len(filled) > 1 and len(row) == usual and below and cells.sep != " "
            is_prose = any(cell[:1] == " " for cell in row[1:])
            has_names = any(_words_at(row, _numeric_columns(row, below))) and not any(
                map(is_number_or_date, row)
            )
            if fits and not (is_prose or has_names):
                return number
        elif filled:
            # After an empty corner, a lone cell names a matrix's only column.
            lone = len(filled) == 1 and not (len(row) == usual == 2 and row[1])
            set_apart = below and (row[0].startswith(("#", "%")) or not trimmed(rows[number + 1]))
            if usual and (is_number_or_date(filled[0]) or not (lone or (len(row) != usual and set_apart))):
                return number
    problem = "holds no table of two or more columns" if cells.content_below(-1) else "is empty"
    raise ambiguity_error(f"{cells.origin.name} {problem}. If it has an unusual separator, pass", sep=...)


def _has_only_titles_above(cells: Cells, number: int, usual: int, hints: HeaderHints) -> bool:
    header, set_apart = cells.top_rows[number], not trimmed(cells.top_rows[number - 1])
    numeric = _numeric_columns(header, cells.content_below(number))
    is_no_link = bool(hints.asked() or _words_at(header, numeric))
    for row in filter(cells.is_content, cells.top_rows[:number]):
        if sum(map(bool, trimmed(row))) < 2 or (cells.sep and len(row) != usual):
            continue
        is_prose = row[0].endswith(":") or (row[1].startswith(" ") and not header[1].startswith(" "))
        is_unlike = set_apart or len(trimmed(row)) < len(trimmed(header)) or _words_at(row, numeric)
        if not (is_prose or (is_no_link and is_unlike)):
            if set_apart and hints.header is None and hints.ask:
                problem = f"line {cells.lines[number]} could be a header. If so, delete the lines above it"
                raise ambiguity_error(f"In {cells.origin.name}, {problem}; if not, pass", header=False)
            return False
    return True


def _is_header(cells: Cells, first: Row, body: list[Row], hints: HeaderHints) -> bool:
    """Whether a first row that lacks the usual names is a header all the same."""
    if hints.header is not None or hints.asked():
        return hints.header is not False
    name, row, words = cells.origin.name, trimmed(first), _words_at(first, _numeric_columns(first, body))
    if (numbers := _pandas_numbers(row)) and body:
        ids = range(len(row) - len(numbers), len(row))[:2]
        return any(not any(is_number_or_date(other[p]) for other in body if p < len(other)) for p in ids)
    recurs = any(cell and other[p : p + 1] == [cell] for other in body for p, cell in enumerate(first))
    # Between spaces, a title above a blank line may have as many words as a row has cells.
    set_apart = (
        cells.sep == " "
        and cells.top_rows[cells.top_rows.index(first) + 1 :][:1] == [[""]]
        and is_word(row[0])
    )
    if any(map(is_number_or_date, row)) and not (set_apart or (words and not cells.is_content(first))):
        has_corner = (usual_columns(row[:1], "user", "item") or words == [0]) and not recurs
        if hints.ask and has_corner and len(row) > 2 and all(map(is_number_or_date, row[1:])):
            problem = f"{name} starts like a matrix, with {row[0]!r} in its corner. For a row a link, pass "
            raise ambiguity_error(problem, Argument("header", False), "; for a matrix,", format="incidence")
        return False
    # A word above a few numbers may be an id among ids, as Fargo is beside 300 and 1917.
    if words and (words[-1] > 1 or not row[0] or (not recurs and (words[1:] or len(body) >= _MANY_NUMBERS))):
        return True
    # Where every other row shares an id with another, the one that does not is suspect.
    counts = Counter((p, cell) for other in body for p, cell in enumerate(other[:2]))
    alone = len(body) > 2 and all(max(counts[c] for c in enumerate(other[:2])) > 1 for other in body)
    suspect = not recurs and (words or usual_columns(row) or (alone and not hints.columns))
    if hints.ask and body and row[1:] and row[0] and (suspect or set_apart or not cells.is_content(first)):
        problem = f"Cannot tell whether {name} starts with a header or a link. For a link, pass "
        raise ambiguity_error(problem, Argument("header", False), "; for a header,", user=row[0], item=row[1])
    return False


def _pandas_numbers(row: Row) -> range:
    """The numbers that pandas writes above columns with no names, if `row` is those."""
    cells = trimmed(row[row[:1] == [""] :])
    return range(len(cells) if cells[1:] and cells == list(map(str, range(len(cells)))) else 0)


def _numeric_columns(first: Row, body: Sequence[Row]) -> list[int]:
    """The columns in which the rows below `first` have numbers or dates, and no words."""
    columns = ({row[p] for row in body if p < len(row) and row != first} for p in range(len(first)))
    return [
        p for p, own in enumerate(columns) if not any(map(is_word, own)) and any(map(is_number_or_date, own))
    ]


def _words_at(row: Row, positions: Sequence[int]) -> list[int]:
    """Those of `positions` at which `row` has a word. With many digits it is an id, as 034545104X is."""
    return [p for p in positions if p < len(row) and is_word(row[p]) and not re.search(r"\d{3}", row[p])]


def table_from(
    cells: Cells,
    start: int,
    names: list[Hashable],
    offset: int,
    hints: HeaderHints,
    header: Sequence[str] = (),
) -> CellTable:
    """The rows from `start` on. Few can be anything but data, and only those are looked at one by one."""
    width, name, lengths = offset + len(names), cells.origin.name, cells.lengths
    top = [row[offset:] for row in cells.top_rows[start:] if cells.is_content(row)]
    leading = offset + next((p for p, own in enumerate(names) if own != ""), 0)
    lead = cells.column(leading)
    # What is blank or starts a comment sorts before "&".
    suspects = compute.less(lead, "&").to_numpy() | (lengths > width + 1)
    if header[leading:]:
        suspects |= compute.equal(lead, header[leading]).to_numpy()
    if lengths.max() > width:
        suspects |= compute.not_equal(cells.column(width), "").to_numpy()

    def uneven(number: int) -> DataError:
        row = cells.rows(np.array([number]))[0]
        cause = "Is the file cut short?" if len(row) < width else "Does a cell hold the separator unquoted?"
        problem = f"the table has {width} columns, but {cells.sep.join(row)[:60]!r} has {len(row)}. {cause}"
        return DataError(f"{name}, line {cells.lines[number]}: {problem}", *list_advice(top) * (not header))

    keep, numbers = np.ones(len(lengths), bool), np.flatnonzero(suspects[start:]) + start
    keep[:start] = False
    for number, row in zip(numbers.tolist(), cells.rows(numbers), strict=True):
        filled = len(trimmed(row))
        fits = 1 < filled <= width and (len(row) >= width or not cells.sep) and cells.sep != " "
        if not (fits or cells.is_content(row)) or (row == header and _is_joint(cells, number, top, hints)):
            keep[number] = False
        elif filled > width:
            raise uneven(number)
    chosen = slice(start, None) if keep[start:].all() else np.flatnonzero(keep)
    shortest = lengths[chosen].min(initial=width) if cells.sep else width

    def column(position: int) -> pd.Series:
        cells.require_computed(start, offset + position)
        # Between spaces, an empty cell would shift the rest.
        if shortest < (needed := width if cells.sep == " " else offset + position + 1):
            raise uneven(int((keep & (lengths < needed)).argmax()))
        text = pd.arrays.ArrowExtensionArray(cells.column(offset + position))[chosen]
        return pd.Series(text, cells.lines[chosen], name=names[position], copy=False)

    return CellTable(names, column, cells.origin, top)


def _is_joint(cells: Cells, number: int, top: list[Row], hints: HeaderHints) -> bool:
    """Whether a row that repeats the header is where two files were joined, and so no data."""
    (header,) = cells.rows(np.array([number]))
    if not _words_at(header, _numeric_columns(header, top)):
        if hints.header or not hints.ask:
            return False
        if any(row != header and set(row) & set(header) - {""} for row in top):
            problem = f"line {cells.lines[number]} repeats the header, whose names are ids too. Delete it"
            raise ambiguity_error(
                f"In {cells.origin.name}, {problem}, or keep it as a link with", header=True
            )
    log.info("Line %d repeats the header, and is passed over.", cells.lines[number])
    return True


def list_advice(rows: Sequence[Row]) -> list[str | Argument]:
    """How to read `rows` if each is a list. Where the first cells cannot be users, only as baskets."""
    heads, others = [row[0] for row in rows if row], {cell for row in rows for cell in row[1:]}
    advice: list[str | Argument] = [" If each line is one user's items, pass ", Argument("format", "baskets")]
    counted = heads == [str(len(trimmed(row)) - 1) for row in rows]
    if len(set(heads)) == len(heads) and not counted and not any(map(is_word, others.intersection(heads))):
        advice += ["; if it is a user and then their items, ", Argument("format", "adjlist")]
    return [*advice, "."]
