"""A table's columns as ids, numbers and labels.

Text is interpreted once for each distinct value, so that a long column costs little more than hashing it.
"""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.side import id_index, node_order, object_array
from bipartite_rec.io.formula_escapes import unescape_formula, unescape_text

TEXT = pd.StringDtype("pyarrow")
# Spaces, and the marks that old programs put at a file's start and end, which joining files leaves inside.
BLANK = " \t\r\n\x0b\x0c\xa0\u2007\u2009\u202f\u3000\ufeff\x1a"
NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n")
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"  # what XML, and so GraphML and GEXF, cannot hold
_SHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
_WHOLE = r"(?:0|-?[1-9][0-9]{0,99})(?:\.0+)?"
_EXACT_FLOATS = 2**53
# Not a raw string: Arrow's regular expressions know no \u.
_GROUPED = "[-+]?[1-9][0-9]{{0,2}}(?:[{0} '’\xa0\u202f][0-9]{{3}})+(?:[{1}][0-9]*)?"


@dataclass(frozen=True)
class Origin:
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
        (label,) = column.index[position : position + 1].tolist()
        places = {"line": label} if column.index.name == "line" else {"row": label}
        if column.index.names == ["line", "column"]:
            places = dict(zip(column.index.names, label, strict=True))
        places |= {} if column.name is None else {"column": column.name}
        return DataError(self.name + "".join(f", {k} {v!r}" for k, v in places.items()) + ": ", *problem)


class Distinct:
    """The `values` that occur in a column, and the `codes` of its rows among them: -1 for none."""

    def __init__(self, column: pd.Series, origin: Origin) -> None:
        self.column, self.origin = column, origin
        if is_arrow_text(column):
            # pandas would make the same call, and then copy the codes twice.
            coded = pa.chunked_array(pa.array(column)).dictionary_encode().combine_chunks()
            self.codes, self.values = (
                coded.indices.fill_null(-1).to_numpy(),
                pd.Index(pd.array(coded.dictionary, TEXT)),
            )
            return
        try:
            self.codes, values = pd.factorize(column)
        except (TypeError, pa.ArrowNotImplementedError):
            nested = np.argmax([not isinstance(value, Hashable) for value in column.tolist()])
            raise origin.error(
                column, int(nested), "the cell holds several values. Give each a row."
            ) from None
        self.values = values.astype(values.categories.dtype) if hasattr(values, "categories") else values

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


def is_arrow_text(column: pd.Series) -> bool:
    return isinstance(column.array, pd.arrays.ArrowExtensionArray) and column.dtype.type is str


def encode_ids(column: pd.Series, origin: Origin) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the sorted ids, with -1 for an empty cell; and those ids."""
    if column.dtype in (np.int64, np.int32) and len(column):
        numbers = column.to_numpy()
        if numbers.min() >= 0 and (top := int(numbers.max())) < 4 * len(numbers):
            # Small integers need no hashing.
            used = np.zeros(top + 1, bool)
            used[numbers] = True
            return (np.cumsum(used, dtype=np.int32) - 1).take(numbers), pd.Index(np.flatnonzero(used))
    found = Distinct(column, origin)
    ids = found.values
    if ids.inferred_type == "string":
        ids = ids.astype(TEXT).str.strip(BLANK if origin.is_file else "")
        ids = unescape_text(ids) if origin.escaped else ids
        found.refuse(ids.str.contains(_CONTROL), "holds a control character, which no id may. Remove it.")
        ids = ids.where(~ids.isin(["", *_SHEET_ERRORS * origin.is_file]))
        ids = _integers_if_whole(ids) if origin.is_file else ids
    elif ids.dtype.kind not in "iu":
        rounded = np.array([isinstance(i, float) and abs(i) >= _EXACT_FLOATS for i in ids.tolist()])
        found.refuse(rounded, "is a float too large to be an exact id. Load the column as text or Int64.")
        ids = id_index([_plain_id(value) for value in ids])
    merged, ids = pd.factorize(ids)
    order = node_order(ids)
    rank = np.full(len(ids) + 1, -1, np.int32)
    rank[order] = np.arange(len(ids))
    ids = pd.Index(ids[order], dtype=str) if ids.dtype == TEXT else id_index(ids[order])
    return found.by_row(rank[merged], -1), ids


def _integers_if_whole(text: pd.Index) -> pd.Index:
    """pandas writes 7 as 7.0 once a column has had a gap."""
    filled = text.dropna()
    if not (len(filled) and re.fullmatch(_WHOLE, filled[0]) and filled.str.fullmatch(_WHOLE).all()):
        return text
    if filled.str.contains(".", regex=False).any():
        text = text.str.replace(r"\.0+$", "", regex=True)
    try:
        return pd.Index(pd.arrays.ArrowExtensionArray(pa.array(text).cast(pa.int64())).astype("Int64"))
    except pa.ArrowInvalid:
        return pd.Index([None if value is pd.NA else int(value) for value in text], dtype=object)


def _plain_id(value: Any) -> int | str | None:
    """Integers and text stay. pandas turns integers into floats at the least excuse, so these turn back."""
    if (
        isinstance(value, int | float | np.integer | np.floating)
        and not isinstance(value, bool)
        and value % 1 == 0
    ):
        return int(value)
    return re.sub(_CONTROL, " ", str(value)) or None


def ids_of(names: Iterable[Any], origin: Origin) -> pd.Index:
    """The id that each of a file's `names` for the nodes of one side stands for."""
    codes, ids = encode_ids(pd.Series(list(names), dtype=object).rename(lambda row: row + 1), origin)
    if (codes < 0).any():
        raise DataError(
            f"{origin.name}: name {codes.argmin() + 1} of a side is empty. Name every user and item."
        )
    return ids[codes]


def labels_of(values: Iterable[Any], origin: Origin) -> np.ndarray:
    """Text that any graph file can hold, or None."""
    control = re.compile(_CONTROL)
    filled = object_array(list(values))
    text = (control.sub(" ", str(value)).strip(BLANK) for value in np.where(pd.isna(filled), "", filled))
    text = (unescape_formula(label) if origin.escaped else label for label in text)
    return object_array([None if label in ("", *_SHEET_ERRORS) else label for label in text])


def to_numbers(
    column: pd.Series, decimal: str | None, origin: Origin, *way_out: str | Argument
) -> np.ndarray:
    """A column as floats, with NaN for an empty cell."""
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        found = Distinct(column, origin)
        if (plain := found.values.astype(TEXT)).str.fullmatch(r"-?[0-9]+(?:\.[0-9]{1,2})?").sum() < len(
            plain
        ):
            plain = _with_decimal_point(found, decimal)
            plain = plain.where(plain != "true", "1").where(plain != "false", "0")
            found.refuse(
                ~plain.str.fullmatch(NUMBER) & (plain != ""), "is not a number. Correct it", *way_out, "."
            )
        numbers = found.by_row(
            pa.array(plain.where(plain != "")).cast(pa.float64()).to_numpy(zero_copy_only=False)
        )
    if (infinite := np.isinf(numbers)).any():
        raise origin.error(
            column, int(infinite.argmax()), "the number is infinite. Correct it", *way_out, "."
        )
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
            found.refuse(
                either & (found.origin.semicolons | text.str.contains(",")),
                "has a mark that could set off decimals or thousands. Pass ",
                *(Argument("decimal", ","), " or ", Argument("decimal", "."), "."),
            )
        decimal = decimal or "."
    grouped = text.str.fullmatch(_GROUPED.format("." if decimal == "," else ",", decimal))
    text = text.where(~grouped, text.str.replace(f"[^-0-9{decimal}]", "", regex=True))
    return text.str.replace(decimal, ".")
