"""Comparing a row near the top of a file with the rows below it.

Titles, headers and data are told apart by these comparisons. Most look only at the file's top rows.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

from pyarrow import compute

from bipartite_rec.errors import Argument
from bipartite_rec.io.columns import usual_columns
from bipartite_rec.io.tables.cells import Cells, Row, is_name, is_number_or_date, is_word, trimmed
from bipartite_rec.io.values import WHITESPACE

# Unless names say otherwise, the users and the items are in this many columns at the left.
ID_COLUMNS = 2
# One word above fewer numbers than this may be an id among ids, as Fargo is beside 300 and 1917.
_MIN_NUMBERS_BELOW_NAME = 10
# The search of a whole file for a row's cells covers this many columns, and passes this many of its copies.
_MAX_COLUMNS_SEARCHED = 4
_MAX_COPIES_SEARCHED = 100
_DIGITS = re.compile(r"\d+")


class TopRow:
    """One of a file's top rows, and how it differs from the rows below it.

    Attributes
    ----------
    number
        The row's position among all rows of the file.
    raw
        Its cells as they are in the file.
    values
        Its cells without spaces around them, and without the empty ones at the end.
    """

    def __init__(self, cells: Cells, number: int) -> None:
        self.cells = cells
        self.number = number
        self.raw = cells.top_rows[number]
        self.values = trimmed(self.raw)

    @cached_property
    def below(self) -> list[Row]:
        """The top rows with content below this one, less its copies, which may be a repeated header."""
        return [row for row in self.cells.content_below(self.number) if row != self.raw]

    @cached_property
    def names_above_numbers(self) -> list[int]:
        """The positions at which the row has a name, and the rows below have only numbers or dates."""
        return names_above_numbers(self.values, self.below)

    @cached_property
    def recurring(self) -> list[int]:
        """The positions at which the row's cell occurs again in the top rows below it."""
        return [
            position
            for position, value in enumerate(self.values)
            if value and value in column_values(self.below, position)
        ]

    def recurs_anywhere(self) -> bool:
        """Tell whether some cell occurs again in its column, in the whole file. Copies do not count."""
        if self.recurring:
            return True
        for position, cell in enumerate(self.raw[:_MAX_COLUMNS_SEARCHED]):
            if not cell:
                continue
            column = self.cells.column(position)
            number = self.number
            for _ in range(_MAX_COPIES_SEARCHED):
                number = compute.index(column, cell, start=number + 1).as_py()
                if number < 0:
                    break
                if self.cells.row(number) != self.raw:
                    return True
        return False

    def has_only_text(self) -> bool:
        """Tell whether the row has no number, no date and no id that is mostly digits."""
        return all(is_name(value) for value in self.values if is_word(value)) and not self.has_numbers()

    def has_numbers(self) -> bool:
        """Tell whether some cell is a number or a date."""
        return any(map(is_number_or_date, self.values))

    def names_numeric_columns(self) -> bool:
        """Tell whether the row is text above numbers, in a way that ids among ids are not."""
        if not self.has_only_text() or not self.names_above_numbers or self.recurring:
            return False
        return (
            self.names_value_columns()
            or len(self.names_above_numbers) > 1
            or len(self.below) >= _MIN_NUMBERS_BELOW_NAME
        )

    def names_value_columns(self) -> bool:
        """Tell whether the row has a name above numbers where no ids are, but ratings or times."""
        return any(position >= ID_COLUMNS for position in self.names_above_numbers)

    def shares_value_column(self) -> bool:
        """Tell whether the row has no word in some column of numbers, dates or truth values."""
        for position, cell in enumerate(self.raw):
            if not is_word(cell) and _has_no_words(column_values(self.below, position)):
                return True
        return False

    def shares_numbered_ids(self) -> bool:
        """Tell whether a one-word cell differs from those below it only in its digits, as A1 does from A2."""
        for position, value in enumerate(self.values):
            if " " in value or not _DIGITS.search(value):
                continue
            forms = {_DIGITS.sub("0", cell) for cell in column_values(self.below, position)}
            if forms == {_DIGITS.sub("0", value)}:
                return True
        return False

    def is_isolated(self) -> bool:
        """Tell whether the row has nothing in common with those below it: no cell, and no kind of value."""
        return not (self.shares_value_column() or self.shares_numbered_ids() or self.recurs_anywhere())

    def is_prose(self) -> bool:
        """Tell whether the row has a colon before its separator or a space after it, unlike the table."""
        # The first rows below may be further lines of a title, so the table is judged by the later half.
        table_rows = self.below[len(self.below) // 2 :]
        return _is_punctuated(self.raw) and not any(map(_is_punctuated, table_rows))

    def is_above_gap(self) -> bool:
        """Tell whether a blank line follows the row, in a file that does not have one after every row."""
        following = islice(self.cells.top_rows, self.number + 1, None)
        if trimmed(next(following, self.raw)):
            return False
        is_filled = [bool(trimmed(row)) for row in following]
        return sum(is_filled) > len(is_filled) / 2

    def name_arguments(self) -> list[str | Argument]:
        """Return the arguments that name the user and item columns, if this row is their header."""
        names = [name for name in self.values if name]
        users = [names[position] for position in usual_columns(names, "user")]
        items = [names[position] for position in usual_columns(names, "item")]
        others = [name for name in names if name not in users + items]
        user = (users + others + items)[0]
        item = next((name for name in items + others + users if name != user), user)
        return [Argument("user", user), ", ", Argument("item", item)]


def column_values(rows: Iterable[Row], position: int) -> Iterable[str]:
    """Yield the filled cells of a column, without the spaces around them."""
    for row in rows:
        value = row[position].strip(WHITESPACE) if position < len(row) else ""
        if value:
            yield value


def names_above_numbers(row: Row, below: Sequence[Row]) -> list[int]:
    """Return the positions at which `row` has a name, and the rows `below` have numbers and no words."""
    return [
        position
        for position, cell in enumerate(row)
        if is_name(cell)
        and _has_no_words(column_values(below, position))
        and any(map(is_number_or_date, column_values(below, position)))
    ]


def _has_no_words(values: Iterable[str]) -> bool:
    """Tell whether there are some `values`, and none of them is a word."""
    seen = set()
    for value in values:
        if value not in seen and is_word(value):
            return False
        seen.add(value)
    return bool(seen)


def _is_punctuated(row: Row) -> bool:
    """Tell whether a row is written like "Orders, March" or like "Exported:,today"."""
    has_space = any(cell.startswith(" ") and cell.strip() for cell in row[1:])
    return has_space or row[0].endswith(":")
