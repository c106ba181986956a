"""A table's columns as ids, numbers and labels.

Text is interpreted once for each distinct value, so that a long column costs little more than hashing it.
"""

import re
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_float, is_integer

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.side import id_index, node_order, object_array
from bipartite_rec.io.formula_escapes import unescape_formula, unescape_text
from bipartite_rec.io.options import ambiguity_error

TEXT = pd.StringDtype("pyarrow")
BLANK = " \t\r\n\x0b\x0c\xa0\u2007\u2009\u202f\u3000\x1a"
NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n")
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"  # what XML, and so GraphML and GEXF, cannot hold
_SHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
_WHOLE = r"(?:0|-?[1-9][0-9]{0,99})(?:\.0+)?|[1-9]\.[0-9]+E\+[0-9]+"
# Not a raw string: Arrow's regular expressions know no \u.
_GROUPED = "[-+]?[1-9][0-9]{{0,2}}(?:[{0} '’\xa0\u202f][0-9]{{3}})+(?:[{1}][0-9]*)?"


class Origin(NamedTuple):
    """Where a table comes from, as far as that bears on its cells.

    In a file, spaces around an id go, and a column of whole numbers gives ints. `escaped` text may have
    an apostrophe before what a spreadsheet would run. Between `semicolons`, a point may mark thousands.
    """

    name: str
    is_file: bool = True
    escaped: bool = False
    semicolons: bool = False

    def error(self, column: pd.Series, position: int, *problem: str | Argument) -> DataError:
        """An error that says where a cell is, by the column's index and name."""
        place = f"{'line' if column.index.name == 'line' else 'row'} {column.index[position]}"
        place += "" if column.name is None else f", column {column.name!r}"
        return DataError(f"{self.name}, {place}: ", *problem)


class Distinct:
    """The `values` that occur in a column, and the `codes` of its rows among them: -1 for none."""

    def __init__(self, column: pd.Series, origin: Origin) -> None:
        self.column, self.origin = column, origin
        try:
            self.codes, self.values = pd.factorize(column)
        except (TypeError, pa.ArrowNotImplementedError):
            nested = int(np.argmax([not isinstance(value, Hashable) for value in column.tolist()]))
            raise origin.error(column, nested, "the cell holds several values. Give each a row.") from None
        if isinstance(column.dtype, pd.CategoricalDtype):
            self.values = self.values.astype(column.dtype.categories.dtype)

    def text(self) -> pd.Index:
        """The values as text, empty where they say that there is none."""
        text = unescape_text(self.values.astype(TEXT)).str.strip(BLANK)
        return text.where(~text.str.lower().isin(NO_VALUE), "")

    def by_row(self, numbers: np.ndarray, none: float = np.nan) -> np.ndarray:
        """Each row's entry in `numbers`, which has one for each of the values."""
        return np.append(numbers, np.array(none, numbers.dtype)).take(self.codes)

    def refuse(self, faulty: Any, *problem: str | Argument) -> None:
        """Raise for the first row whose value is `faulty`. The `problem` follows that value."""
        if faulty.any():
            position = int(self.by_row(np.asarray(faulty, bool), False).argmax())
            value = str(self.values[self.codes[position]]).strip()[:80]
            raise self.origin.error(self.column, position, f"{value!r} ", *problem)


def encode_ids(column: pd.Series, origin: Origin) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the sorted ids, with -1 for an empty cell; and those ids."""
    if column.dtype == np.int64 and len(column) and 0 <= column.min() <= column.max() < 4 * len(column):
        used = np.bincount(column.to_numpy()) > 0  # small integers need no hashing
        return (np.cumsum(used, dtype=np.int32) - 1).take(column.to_numpy()), pd.Index(np.flatnonzero(used))
    ids = (found := Distinct(column, origin)).values
    if ids.inferred_type == "string":
        ids = ids.astype(TEXT).str.strip(BLANK if origin.is_file else "")
        ids = unescape_text(ids) if origin.escaped else ids
        found.refuse(ids.str.contains(_CONTROL), "holds a control character, which no id may. Remove it.")
        ids = ids.where(~ids.isin(["", *_SHEET_ERRORS * origin.is_file]))
        ids = _file_ids(ids, found) if origin.is_file else ids
    elif ids.dtype.kind not in "iu":
        rounded = np.array([isinstance(i, float) and abs(i) >= 2**53 for i in ids.tolist()])
        found.refuse(rounded, "is a float too large to be an exact id. Load the column as text or Int64.")
        ids = id_index([_plain_id(value) for value in ids])
    merged, ids = pd.factorize(ids)
    order = node_order(ids)
    rank = np.full(len(ids) + 1, -1, np.int32)
    rank[order] = np.arange(len(ids))
    ids = pd.Index(ids[order], dtype=str) if ids.dtype == TEXT else id_index(ids[order])
    return found.by_row(rank[merged], -1), ids


def _file_ids(text: pd.Index, found: Distinct) -> pd.Index:
    """Ints if all are whole, as is pandas' 7.0 for 7. Else text, with one form of each accent."""
    if not text.dropna().str.fullmatch(_WHOLE).all():
        accented = text.dropna().str.contains(r"[^ -~]").any()
        return text.map(partial(normalize, "NFC"), na_action="ignore").astype(TEXT) if accented else text
    shortened = "is how a spreadsheet shortens a number. Save the column as text."
    found.refuse(text.fillna("").str.contains("E+", regex=False), shortened)
    text = text.str.replace(r"\.0+$", "", regex=True)
    try:
        return pd.Index(pd.arrays.ArrowExtensionArray(pa.array(text).cast(pa.int64())).astype("Int64"))
    except pa.ArrowInvalid:
        return pd.Index([None if value is pd.NA else int(value) for value in text], dtype=object)


def _plain_id(value: Any) -> int | str | None:
    """Integers and text stay. pandas turns integers into floats at the least excuse, so these turn back."""
    if (is_integer(value) or is_float(value)) and value % 1 == 0:
        return int(value)
    return re.sub(_CONTROL, " ", str(value)) or None


def ids_of(names: Iterable[Any], origin: Origin) -> pd.Index:
    """The id that each of a file's `names` for the nodes of one side stands for."""
    column = names if isinstance(names, pd.Series) else pd.Series(list(names), dtype=object)
    codes, ids = encode_ids(column, origin)
    if (codes < 0).any():
        raise origin.error(column, int(codes.argmin()), "a name is empty. Name every user and item.")
    return ids[codes]


def labels_of(values: Iterable[Any], origin: Origin) -> np.ndarray:
    """Text that any graph file can hold, or None."""
    control, filled = re.compile(_CONTROL), object_array(list(values))
    text = (control.sub(" ", str(value)).strip(BLANK) for value in np.where(pd.isna(filled), "", filled))
    text = (normalize("NFC", unescape_formula(label) if origin.escaped else label) for label in text)
    return object_array([None if label in ("", *_SHEET_ERRORS) else label for label in text])


def to_numbers(column: pd.Series, decimal: str | None, origin: Origin, role: str = "") -> np.ndarray:
    """A column as floats, with NaN for an empty cell. An error offers to do without the `role`."""
    way_out = (", or do without the column: ", Argument(role, False), ".") if role else (".",)
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        plain = _with_decimal_point(found := Distinct(column, origin), decimal)
        plain = plain.where(plain != "true", "1").where(plain != "false", "0")
        found.refuse(~plain.str.fullmatch(f"{NUMBER}|"), "is not a number. Correct it", *way_out)
        numbers = found.by_row(np.asarray(pa.array(plain.where(plain != "")).cast(pa.float64())))
    if (infinite := np.isinf(numbers)).any():
        raise origin.error(column, int(infinite.argmax()), "the number is infinite. Correct it", *way_out)
    return numbers


def _with_decimal_point(found: Distinct, decimal: str | None) -> pd.Index:
    """Rewrite "3,5" and "1,234.5" as Python would. Of "1,234", the rest of the column must tell."""
    text = found.text().str.lower().str.replace("\u2212", "-")
    if decimal is None:
        either = text.str.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
        telling = text[~either]
        # The last mark is the decimal one, unless it repeats.
        if telling.str.contains(r"^[^,]*,[0-9]*$|\..*\.").any():
            decimal = ","
        elif not telling.str.contains("[.,]").any():
            problem = ambiguity_error("could have decimals or thousands. Pass", decimal=(",", "."))
            found.refuse(either & (found.origin.semicolons | text.str.contains(",")), *problem.args)
        decimal = decimal or "."
    grouped = text.str.fullmatch(_GROUPED.format("." if decimal == "," else ",", decimal))
    text = text.where(~grouped, text.str.replace(f"[^-0-9{decimal}]", "", regex=True))
    return text.str.replace(decimal, ".")
