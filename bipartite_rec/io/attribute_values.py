"""Converting a column that describes nodes to the plain values that a node attribute holds.

A value is a bool, an int, a float or text, which every graph file can hold; None stands for an empty cell.
Several values in one cell are joined by "|".
"""

import datetime
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from bipartite_rec.graph.conditions import value_as_text
from bipartite_rec.graph.side import is_missing, object_array
from bipartite_rec.io.source import log
from bipartite_rec.io.values import FLOAT_INTEGER_LIMIT, DistinctValues, Origin, to_labels, to_numbers

# A number in any of the spellings that `to_numbers` reads. A leading zero marks a code, such as a zip code.
_NUMBER_OR_EMPTY = (
    "[-+\u2212]?(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[., '’\xa0\u202f][0-9]{3})+)(?:[.,][0-9]+)?"
    "(?:[eE][-+]?[0-9]{1,2})?|-?[.,][0-9]+|"
)
# Numbers with more digits are codes, and a float would round them.
_LONG_CODE = "[0-9]{16,}"
_MAX_SHARE_OF_STRAYS = 0.25


def to_attribute_values(column: pd.Series, origin: Origin, decimal: str | None = None) -> np.ndarray:
    """Return a value for each cell. A file's column gives numbers, or bools, if all its cells are such."""
    distinct = DistinctValues(_with_lists_joined(column), origin)
    if origin.is_file and distinct.values.inferred_type == "string":
        values = _values_from_text(distinct, decimal)
    else:
        values = _plain_values(distinct.values, origin)
    return np.append(values, np.array(None))[distinct.codes]


def to_attribute_texts(column: pd.Series, origin: Origin) -> np.ndarray:
    """Return each cell as text, or None. The title "1984" is no number."""
    return to_labels(_with_lists_joined(column).tolist(), origin)


def _with_lists_joined(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O" or column.dtype.type is str:
        return column
    cells = [_joined_if_several(cell) for cell in column.tolist()]
    return pd.Series(cells, column.index, dtype=object, name=column.name)


def _joined_if_several(cell: Any) -> Any:
    if isinstance(cell, Mapping):
        return str(cell)
    if not is_list_like(cell):
        return cell
    parts = sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
    return "|".join(value_as_text(part) for part in parts if not is_missing(part))


def _values_from_text(distinct: DistinctValues, decimal: str | None) -> np.ndarray:
    """Return the value that each distinct text stands for."""
    labels = to_labels(distinct.values, distinct.origin)
    # A spreadsheet's error has no label, and must not turn a column of numbers into text.
    has_label = ~pd.isna(labels)
    text = distinct.as_text().str.lower().where(has_label, "")
    if (text == "").all():
        return labels
    if text.isin(["true", "false", ""]).all():
        return object_array([None if cell == "" else cell == "true" for cell in text])
    are_numbers = text.str.fullmatch(_NUMBER_OR_EMPTY) & ~text.str.fullmatch(_LONG_CODE)
    if not are_numbers.all():
        _warn_of_stray_text(distinct, text)
        return labels

    first_rows = np.flatnonzero(~distinct.column.duplicated() & distinct.column.notna())
    is_number = np.asarray(text != "")
    numbers = to_numbers(distinct.column.iloc[first_rows[is_number]], decimal, distinct.origin)
    are_whole = ((numbers % 1 == 0) & (abs(numbers) < FLOAT_INTEGER_LIMIT)).all()
    values = np.full(len(labels), None)
    values[is_number] = (numbers.astype(np.int64) if are_whole else numbers).tolist()
    return values


def _warn_of_stray_text(distinct: DistinctValues, text: pd.Index) -> None:
    """Warn if a few cells, such as "about 2", keep a column of numbers from being read as numbers."""
    filled = text[text != ""]
    strays = filled[~filled.str.fullmatch(f"{_NUMBER_OR_EMPTY}|[0-9]+")]
    if 0 < len(strays) < len(filled) * _MAX_SHARE_OF_STRAYS:
        message = "The column %r of %s is read as text, since %r is not a number."
        log.warning(message, distinct.column.name, distinct.origin.name, strays[0])


def _plain_values(cells: pd.Index, origin: Origin) -> np.ndarray:
    """Return a table's typed cells as Python's numbers and bools, or else as text."""
    if cells.dtype == np.float32:
        # Widened directly, 9.99 would become 9.989999771118164.
        cells = pd.Index(cells.to_numpy().astype(str).astype(float))
    values = object_array([_plain_value(cell) for cell in cells.tolist()])
    is_text = np.array([not isinstance(value, int | float) for value in values], bool)
    values[is_text] = to_labels(values[is_text], origin)
    return values


def _plain_value(cell: Any) -> Any:
    if isinstance(cell, np.number | np.bool_):
        return cell.item()
    if isinstance(cell, Decimal):
        return float(cell)
    if isinstance(cell, datetime.date):
        return value_as_text(cell)
    return cell
