"""A table's columns as ids and numbers.

Text is interpreted once for each distinct value, so that a long column costs little more than hashing it.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bipartite_rec.errors import DataError
from bipartite_rec.graph.side import id_index, node_order
from bipartite_rec.io.formula_escapes import unescape_text

TEXT = pd.StringDtype("pyarrow")
CONTROL = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"  # what XML, and so GraphML and GEXF, cannot hold
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n")
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# Not a raw string: Arrow's regular expressions know no \u.
_GROUPED = "[-+]?[1-9][0-9]{{0,2}}(?:[{0} '’\xa0\u202f][0-9]{{3}})+(?:[{1}][0-9]*)?"


@dataclass(frozen=True)
class Origin:
    """Where a table comes from, as far as that bears on its cells.

    In a file, spaces around an id go, and a column of plain integers gives ints. `escaped` text may have
    an apostrophe before what a spreadsheet would run. Between `semicolons`, a point may mark thousands.
    """

    name: str
    is_file: bool = False
    escaped: bool = False
    semicolons: bool = False


class CellError(Exception):
    """A value that cannot be used. Whoever knows the table says where it is."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem

    def at(self, source: str, place: str) -> DataError:
        return DataError(f"{source}, {place}: {self.problem}")


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """The values that occur, and each row's position among them: -1 where it has none."""
    if is_arrow_text(column):
        # pandas would make the same call, and then copy the codes twice.
        coded = pa.array(column).dictionary_encode()
        coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
        return coded.indices.fill_null(-1).to_numpy(), pd.Index(pd.array(coded.dictionary, TEXT))
    if not isinstance(column.dtype, pd.CategoricalDtype):
        try:
            return pd.factorize(column)
        except (TypeError, pa.ArrowNotImplementedError):
            nested = [not isinstance(value, Hashable) for value in column.tolist()]
            raise CellError(
                int(np.argmax(nested)), "the cell holds several values. Give each a row."
            ) from None
    codes, values = column.array.codes, column.array.categories
    used = np.zeros(len(values) + 1, bool)
    used[codes] = True
    if used[:-1].all():
        return codes, values
    return np.append(np.cumsum(used[:-1]) - 1, -1)[codes], values[used[:-1]]


def is_arrow_text(column: pd.Series) -> bool:
    return isinstance(column.array, pd.arrays.ArrowExtensionArray) and column.dtype.type is str


def encode_ids(column: pd.Series, origin: Origin) -> tuple[np.ndarray, pd.Index]:
    """The sorted ids, and each row's position among them: -1 for an empty cell."""
    if column.dtype in (np.int64, np.int32) and len(column):
        numbers = column.to_numpy()
        if numbers.min() >= 0 and (top := int(numbers.max())) < 4 * len(numbers):
            # Small integers need no hashing.
            used = np.zeros(top + 1, bool)
            used[numbers] = True
            return (np.cumsum(used, dtype=np.int32) - 1).take(numbers), pd.Index(np.flatnonzero(used))
    codes, values = distinct(column)
    if origin.is_file and values.dtype == TEXT:
        values = _integers_if_plain(values)
    if values.inferred_type == "string":
        text = values.astype(TEXT).str.strip() if origin.is_file else values.astype(TEXT)
        text = unescape_text(text) if origin.escaped else text
        refuse(text.str.contains(CONTROL), codes, text, "the id {!r} holds a control character. Remove it.")
        merged, values = pd.factorize(text.where(text != ""))
        values = _integers_if_plain(values) if origin.is_file else values
    elif values.dtype.kind in "iu":
        merged = np.arange(len(values))
    else:
        merged, values = pd.factorize(id_index([_plain_id(value) for value in values]))
    order = node_order(values)
    rank = np.full(len(values) + 1, -1, np.int32)
    rank[order] = np.arange(len(values))
    ids = pd.Index(values[order], dtype=str) if values.dtype == TEXT else id_index(values[order])
    return rank[np.append(merged, -1)].take(codes), ids


def _integers_if_plain(text: pd.Index) -> pd.Index:
    plain = re.compile("0|-?[1-9][0-9]{0,99}")
    if not (len(text) and plain.fullmatch(text[0]) and text.str.fullmatch(plain.pattern).all()):
        return text
    try:
        return pd.Index(pa.array(text).cast(pa.int64()).to_numpy())
    except pa.ArrowInvalid:
        return pd.Index([int(value) for value in text], dtype=object)


def _plain_id(value: Any) -> int | str:
    """Integers and text stay. pandas turns integers into floats at the least excuse, so these turn back."""
    if (
        isinstance(value, int | float | np.integer | np.floating)
        and not isinstance(value, bool)
        and value % 1 == 0
    ):
        return int(value)
    return re.sub(CONTROL, " ", str(value))


def to_numbers(column: pd.Series, decimal: str | None, origin: Origin, way_out: str = "") -> np.ndarray:
    """A column as floats, with NaN for an empty cell."""
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        codes, text = distinct_text(column)
        plain = _with_decimal_point(text.str.lower(), codes, decimal, origin)
        plain = plain.where(plain != "true", "1").where(plain != "false", "0")
        problem = f"{{!r}} is not a number. Correct it{way_out}."
        refuse(~plain.str.fullmatch(NUMBER) & (plain != ""), codes, text, problem)
        numbers = spread(floats(plain), codes)
    if (infinite := np.isinf(numbers)).any():
        raise CellError(int(infinite.argmax()), f"the number is infinite. Correct it{way_out}.")
    return numbers


def _with_decimal_point(text: pd.Index, codes: np.ndarray, decimal: str | None, origin: Origin) -> pd.Index:
    """Rewrite "3,5" and "1,234.5" as Python would. Of "1,234", the rest of the column must tell."""
    text = text.str.replace("\u2212", "-")
    if decimal is None:
        either = text.str.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
        telling = text[~either]
        # The last mark is the decimal one, unless it repeats.
        if telling.str.contains(r"^[^,]*,[0-9]*$|\..*\.").any():
            decimal = ","
        elif not telling.str.contains("[.,]").any():
            problem = "the mark in {!r} could set off decimals or thousands. Pass decimal=',' or decimal='.'."
            refuse(either & (origin.semicolons | text.str.contains(",")), codes, text, problem)
        decimal = decimal or "."
    grouped = text.str.fullmatch(_GROUPED.format("." if decimal == "," else ",", decimal))
    text = text.where(~grouped, text.str.replace(f"[^-0-9{decimal}]", "", regex=True))
    return text.str.replace(decimal, ".")


def distinct_text(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, values = distinct(column)
    text = unescape_text(values.astype(TEXT)).str.strip()
    return codes, text.where(~text.str.lower().isin(_NO_VALUE), "")


def floats(text: pd.Index) -> np.ndarray:
    return pa.array(text.where(text != "")).cast(pa.float64()).to_numpy(zero_copy_only=False)


def spread(numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.append(numbers, np.nan).take(codes)


def refuse(faulty: Any, codes: np.ndarray, text: pd.Index, problem: str) -> None:
    """Raise for the first row whose distinct value is `faulty`."""
    if faulty.any():
        position = int(np.append(np.asarray(faulty, bool), False)[codes].argmax())
        raise CellError(position, problem.format(text[codes[position]][:80]))
