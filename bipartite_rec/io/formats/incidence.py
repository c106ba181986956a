"""Reading an incidence matrix: a table with a row for each user and a column for each item."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.margins import DataPositions, find_data
from bipartite_rec.io.attribute_names import require_free_attribute_name
from bipartite_rec.io.attribute_values import to_attribute_values
from bipartite_rec.io.columns import format_names, plain_name
from bipartite_rec.io.formats.matrices import matrix_links
from bipartite_rec.io.formats.matrix_header import find_matrix
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, log
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import MISSING_MARKERS, WHITESPACE, Origin, to_ids, to_numbers

# These patterns are matched against cells in lower case. The first is what may stand for a link's value.
_VALUE = "'?[-+\u2212]?[.,]?[0-9][0-9., '’\xa0\u202f]*(?:e[-+]?[0-9]+)?|x|true|false"
# Text has a letter, or is a date. Other cells, such as "+" or "<1", are values that cannot be read.
_LETTER_OR_DATE = r"[^\W\d_]|\d[-/:]\d+[-/:]\d"
_MARKS_OF_A_LINK = ["x", "X"]


def read_incidence(source: Source, options: FileOptions) -> Biadjacency:
    """Read a table whose rows are users and whose columns are items. An "x" in a cell counts as 1.

    The first column and the first row hold the names. Without names, users and items are numbered from 0.
    Columns of text, and those in ``attributes=``, become attributes of the users.
    """
    hints = HeaderHints(header=False)
    cells = open_cells(source, options, hints)
    origin = cells.origin
    table, has_user_names = find_matrix(cells, hints, options.header)
    columns = {position: table.column(position) for position in range(len(table.names))}
    user_names = columns.pop(0) if has_user_names else pd.Series(range(len(columns[0])))
    if user_names.empty or not columns:
        raise DataError(f"There are no rows in {source.name}: it is empty.")

    given = {_locate(column, columns, source.name) for column in listed_attributes(options)}
    attribute_columns = {position: columns.pop(position) for position in sorted(given)}
    attribute_columns |= {position: columns.pop(position) for position in _text_positions(columns, origin)}
    if not columns:
        raise DataError(
            f"{source.name} has no column of numbers that could be an item. "
            "Write a number or an x for each link, and 0 or nothing for no link."
        )

    values = _to_matrix(list(columns.values()), options.decimal, origin)
    item_names = pd.Series([table.names[position] for position in columns], dtype=object)
    data = _data_positions(values, user_names, item_names)
    data = data._replace(rows=data.rows[~_are_fillers(values, user_names)[data.rows]])
    # The names become ids only now, since without one such as "Total" they may all be integers.
    users = to_ids(user_names.iloc[data.rows], origin)
    items = to_ids(item_names.iloc[data.columns], origin)
    if values.shape != (len(users), len(items)):
        values = values[np.ix_(data.rows, data.columns)]
    values[np.isnan(values)] = 0
    B = matrix_links(source, values, users, items, options)
    if not attribute_columns:
        return B

    row_of_user = data.rows[users.get_indexer(B.users)]
    described_users = [column.iloc[row_of_user] for column in attribute_columns.values()]
    attributes = _to_attributes(described_users, options.decimal, origin)
    return replace(B, user_side=replace(B.user_side, attributes=attributes))


def _to_matrix(columns: list[pd.Series], decimal: str | None, origin: Origin) -> np.ndarray:
    """Return the columns as a matrix of numbers, with NaN for an empty cell."""
    # All cells are converted as one column, so that each can tell what a comma in another means.
    text = pd.concat(columns).rename(None)
    marks = [cell for cell in text.unique() if cell.strip(WHITESPACE) in _MARKS_OF_A_LINK]
    if marks:
        text = text.replace(marks, "1")
    return to_numbers(text, decimal, origin).reshape(len(columns), -1).T


def _data_positions(values: np.ndarray, user_names: pd.Series, item_names: pd.Series) -> DataPositions:
    """Return the rows and the columns that hold neither margins nor the Web of Life's abundances."""
    rows = _without_abundances(user_names)
    columns = _without_abundances(item_names)
    row_names = pd.Index(user_names.iloc[rows].astype(str)).str.strip(WHITESPACE)
    data = find_data(values[rows, columns], row_names, pd.Index(item_names.iloc[columns]))
    return DataPositions(data.rows + rows.start, data.columns + columns.start)


def _are_fillers(values: np.ndarray, user_names: pd.Series) -> np.ndarray:
    """Mark the rows with no value, and only dashes or nothing for a name, as a row of units may be."""
    has_name = user_names.astype(str).str.strip(f"{WHITESPACE}-\u2013\u2014") != ""
    return ~has_name.to_numpy(bool) & np.isnan(values).all(axis=1)


def _without_abundances(names: pd.Series) -> slice:
    start = 0
    stop = len(names)
    if stop > 1 and plain_name(names.iloc[-1]) == "abundance":
        stop -= 1
    if stop > 1 and plain_name(names.iloc[0]) == "abundance":
        start += 1
    if stop - start < len(names):
        log.info("'Abundance' holds totals and is passed over.")
    return slice(start, stop)


# The columns that describe the rows.


def listed_attributes(options: FileOptions) -> list[Any]:
    """Return the names and the numbers of columns that ``attributes=`` gives."""
    given: Any = options.attributes
    if given is None:
        return []
    columns = list(given) if is_list_like(given) else [given]
    for column in columns:
        if isinstance(column, bool) or not isinstance(column, str | Integral):
            raise UsageError(
                Argument("attributes", bare=True), f" must name or number columns, not {column!r}."
            )
    return columns


def _locate(wanted: str | int, columns: dict[int, pd.Series], file_name: str) -> int:
    """Return the position of a column given by its number, its name, or its name spelled loosely."""
    if not isinstance(wanted, str) and wanted in columns:
        return int(wanted)
    # A number that is no position may be a name, as 2024 is on the command line.
    exact = [position for position, column in columns.items() if column.name == str(wanted)]
    loose = [
        position for position, column in columns.items() if plain_name(column.name) == plain_name(wanted)
    ]
    matches = exact or (loose if isinstance(wanted, str) else [])
    if len(matches) > 1:
        problem = f"{file_name} has {len(matches)} columns {wanted!r}. Pass a number:"
        raise ambiguity_error(problem, attributes=matches[:1])
    if not matches:
        names = format_names([column.name for column in columns.values()])
        raise DataError(
            Argument("attributes", bare=True),
            f" names the column {wanted!r}, but beside the names of its rows {file_name} has only {names}.",
        )
    return matches[0]


def _text_positions(columns: dict[int, pd.Series], origin: Origin) -> list[int]:
    """Return the positions of the columns that hold text."""
    if not columns:
        return []
    distinct_cells = pd.Series(pd.concat(columns.values()).unique())
    _, is_other = _classify(distinct_cells)
    if not is_other.any():
        return []
    other_cells = distinct_cells[is_other]
    return [
        position
        for position, column in columns.items()
        if column.isin(other_cells).any() and _is_text(column, origin)
    ]


def _classify(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return which cells could be the value of a link, and which others are not empty."""
    text = cells.str.strip(WHITESPACE).str.lower()
    is_value = text.str.fullmatch(f"(?:{_VALUE})").to_numpy(bool)
    is_empty = text.isin(MISSING_MARKERS).to_numpy(bool)
    return is_value, ~is_value & ~is_empty


def _is_text(column: pd.Series, origin: Origin) -> bool:
    """Tell whether a column has text in several cells, and more distinct texts than numbers.

    A single text may be a typo in an item's only link. Where text is no rarer than numbers, this asks.
    """
    is_value, is_other = _classify(column)
    others = column[is_other].astype(object)
    texts = others[others.str.contains(_LETTER_OR_DATE)]
    value_count = is_value.sum()
    if len(texts) > 1 and texts.nunique() > value_count:
        return True
    if len(texts) >= max(value_count, 1):
        question = ambiguity_error(
            f"{texts.iloc[0].strip()!r} is not a number. Correct it; or, if its column describes the rows, "
            "add it to",
            attributes=[column.name] if isinstance(column.name, str) else ...,
        )
        raise origin.cell_error(texts.rename(None), 0, *question.args)
    return False


def _to_attributes(columns: list[pd.Series], decimal: str | None, origin: Origin) -> dict[str, np.ndarray]:
    attributes = {}
    for column in columns:
        name = _attribute_name(column.name)
        require_free_attribute_name(name, origin.name)
        if not name or name in attributes:
            raise DataError(
                f"A column of {origin.name} that describes the rows has the name {name!r}, which is empty "
                "or repeats. Give each a different name."
            )
        attributes[name] = to_attribute_values(column, origin, decimal)
    log.info("Columns that describe the rows: %s.", format_names(list(attributes)))
    return attributes


def _attribute_name(column_name: Hashable) -> str:
    """Return a column's name. Without a header it has only a number, which no graph file takes as a name."""
    return column_name if isinstance(column_name, str) else f"column_{column_name}"
