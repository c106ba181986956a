"""Converting a column that describes nodes to the plain values that a node attribute holds.

A value is a bool, an int, a float or text, which every graph file can hold; None stands for an empty cell.
Several values in one cell are joined by "|".
"""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from bipartite_rec.graph.side import is_missing, object_array
from bipartite_rec.io.values import FLOAT_INTEGER_LIMIT, DistinctValues, Origin, to_labels, to_numbers

# A number in any of the spellings that `to_numbers` reads. A leading zero marks a code, such as a zip code.
_NUMBER_OR_EMPTY = (
    "[-+\u2212]?(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:[., '’\xa0\u202f][0-9]{3})+)(?:[.,][0-9]+)?"
    "(?:[eE][-+]?[0-9]{1,2})?|-?[.,][0-9]+|"
)
# Numbers with more digits are codes, and a float would round them.
_LONG_CODE = "[0-9]{16,}"


def to_attribute_values(column: pd.Series, origin: Origin, decimal: str | None = None) -> np.ndarray:
    """Return a value for each cell. A file's column gives numbers, or bools, if all its cells are such."""
    if column.dtype == object:
        column = column.map(_joined_if_several)
    distinct = DistinctValues(column, origin)
    if origin.is_file and distinct.values.inferred_type == "string":
        values = _values_from_text(distinct, decimal)
    else:
        values = _plain_values(distinct.values, origin)
    return np.append(values, np.array(None))[distinct.codes]


def _joined_if_several(cell: Any) -> Any:
    if not is_list_like(cell):
        return cell
    parts = sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
    return "|".join(str(part) for part in parts if not is_missing(part))


def _values_from_text(distinct: DistinctValues, decimal: str | None) -> np.ndarray:
    """Return the value that each distinct text stands for."""
    text = distinct.as_text().str.lower()
    if text.isin(["true", "false", ""]).all() and (text != "").any():
        return object_array([None if cell == "" else cell == "true" for cell in text])
    are_numbers = text.str.fullmatch(_NUMBER_OR_EMPTY) & ~text.str.fullmatch(_LONG_CODE)
    if not are_numbers.all() or (text == "").all():
        return to_labels(distinct.values, distinct.origin)

    first_rows = np.flatnonzero(~distinct.column.duplicated() & distinct.column.notna())
    numbers = to_numbers(distinct.column.iloc[first_rows], decimal, distinct.origin)
    is_known = ~np.isnan(numbers)
    known = numbers[is_known]
    are_whole = ((known % 1 == 0) & (abs(known) < FLOAT_INTEGER_LIMIT)).all()
    values = np.full(len(numbers), None)
    values[is_known] = (known.astype(np.int64) if are_whole else known).tolist()
    return values


def _plain_values(cells: pd.Index, origin: Origin) -> np.ndarray:
    """Return a table's typed cells as Python's numbers and bools, or else as text."""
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
        return cell.isoformat().removesuffix("T00:00:00")
    return cell
