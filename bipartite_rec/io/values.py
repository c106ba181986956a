"""Converting the columns of a table to ids, labels and numbers.

Text is interpreted once for each distinct value, so that a long column costs little more than hashing it.
"""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_float, is_integer
from pyarrow import compute

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.side import id_index, node_order, object_array
from bipartite_rec.io.formula_escapes import unescape_formula, unescape_index
from bipartite_rec.io.options import Options, ambiguity_error

# What is stripped from around a cell: spaces of several widths, and the end-of-file mark of DOS.
WHITESPACE = " \t\r\n\x0b\x0c\xa0\u2007\u2009\u202f\u3000\x1a"
# The ways to say that a number or a time is missing, in lower case.
MISSING_MARKERS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n")
NUMBER_PATTERN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# From this size on, a float cannot tell neighboring integers apart.
FLOAT_INTEGER_LIMIT = 2**53

_ARROW_STRING = pd.StringDtype("pyarrow")
# XML, and so GraphML and GEXF, cannot hold these characters.
_CONTROL_CHARACTER = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
# These look like a plain space, and stand for one inside a name.
_NO_BREAK_SPACES = "\xa0\u2007\u202f"
_NO_BREAK_SPACE = f"[{_NO_BREAK_SPACES}]"
# This matches 7 and pandas' 7.0, but not 007.
_WHOLE_NUMBER = r"(?:0|-?[1-9][0-9]{0,99})(?:\.0+)?"
# This matches 9.78044E+12 and 1e+05. Programs always write the sign, which a hash such as 12E45 lacks.
_SCIENTIFIC_NUMBER = r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}"
# R writes 100000 as 1e+05 and 12000000 as 1.2e+07, and does so only where no digit is lost.
_ROUND_NUMBER_OF_R = re.compile(r"[1-9](?:\.[0-9]{1,2})?e\+0[5-9]")
_UUID_BYTES = 16
_THOUSANDS_MARKS = f",. '’{_NO_BREAK_SPACES}"
# In 1,234 and 1.234 the mark may stand for decimals or for thousands.
_AMBIGUOUS_NUMBER = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# The last mark in a number is the decimal one, unless it repeats: 3,5 and 1.234.567 show a decimal comma.
_SHOWS_DECIMAL_COMMA = r"^[^,]*,[0-9]*$|\..*\."
# Integer ids are counted instead of hashed if they are below this many times the number of rows.
_MAX_ID_RANGE_PER_ROW = 4
_TRIAL_CAST_ROWS = 100
_ROWS_PER_CAST = 2**17
_MAX_VALUE_LENGTH_SHOWN = 80
_TRIAL_IDS = 20
_DECIMAL_QUESTION = ambiguity_error("could have decimals or thousands. Pass", decimal=(",", ".")).args


class Origin(NamedTuple):
    """Where a table comes from, as far as that bears on its cells.

    Attributes
    ----------
    name
        What messages call the table.
    is_file
        In a file, the spaces around an id are dropped, and a column of whole numbers gives ints.
    may_be_escaped
        Whether the text may have an apostrophe before cells that a spreadsheet would run as formulas.
    uses_semicolons
        Whether semicolons separate the cells. In such a file a point may mark thousands.
    """

    name: str
    is_file: bool = True
    may_be_escaped: bool = False
    uses_semicolons: bool = False

    def locate(self, column: pd.Series, position: int) -> str:
        """Return the line or the row of a cell, such as "line 3", by the index of its column."""
        unit = "line" if column.index.name == "line" else "row"
        return f"{unit} {column.index[position]}"

    def cell_error(self, column: pd.Series, position: int, *problem: str | Argument) -> DataError:
        """Return an error that says where a cell is, by the index and the name of its column."""
        location = self.locate(column, position)
        if column.name is not None:
            location += f", column {column.name!r}"
        return DataError(f"{self.name}, {location}: ", *problem)


class DistinctValues:
    """A factorized column: its distinct `values`, and in `codes` each row's position among them, or -1."""

    def __init__(self, column: pd.Series, origin: Origin) -> None:
        self.column = column
        self.origin = origin
        try:
            self.codes, self.values = pd.factorize(column)
        except (TypeError, pa.ArrowNotImplementedError):
            is_nested = [not isinstance(value, Hashable) for value in column.tolist()]
            problem = "the cell holds several values. Give each a row."
            raise origin.cell_error(column, int(np.argmax(is_nested)), problem) from None
        if isinstance(column.dtype, pd.CategoricalDtype):
            self.values = self.values.astype(column.dtype.categories.dtype)
        if len(self.values) and isinstance(self.values[0], bytes):
            self.values = pd.Index(_bytes_as_text(self.values.tolist()))

    def as_text(self) -> pd.Index:
        """Return the values as stripped text, with "" for each of the `MISSING_MARKERS`."""
        text = unescape_index(self.values.astype(_ARROW_STRING)).str.strip(WHITESPACE)
        return text.where(~text.str.lower().isin(MISSING_MARKERS), "")

    def by_row(self, by_value: np.ndarray, missing: float = np.nan) -> np.ndarray:
        """Expand an array with an entry for each distinct value to one with an entry for each row."""
        # The code -1 of an empty cell picks the entry that is appended here.
        return np.append(by_value, np.array(missing, by_value.dtype)).take(self.codes)

    def refuse(self, is_faulty: Any, *problem: str | Argument) -> None:
        """Raise for the first row whose value `is_faulty`, if any. The `problem` follows that value."""
        if is_faulty.any():
            row = int(self.by_row(np.asarray(is_faulty, bool), False).argmax())
            value = str(self.values[self.codes[row]]).strip()[:_MAX_VALUE_LENGTH_SHOWN]
            raise self.origin.cell_error(self.column, row, f"{value!r} ", *problem)


def _bytes_as_text(values: list[Any]) -> list[Any]:
    """Decode the bytes among `values`. If some are no text, write all as UUIDs or in hexadecimal digits."""
    binary = [value for value in values if isinstance(value, bytes)]
    texts = None
    with suppress(UnicodeDecodeError):
        texts = [value.decode() for value in binary]
    if texts is None or re.search(_CONTROL_CHARACTER, "".join(texts)):
        are_uuids = all(len(value) == _UUID_BYTES for value in binary)
        # The prefix keeps 0x12 from being read as the number 12.
        texts = [str(UUID(bytes=value)) if are_uuids else f"0x{value.hex()}" for value in binary]
    text_by_bytes = dict(zip(binary, texts, strict=True)) | {b"": ""}
    return [text_by_bytes[value] if isinstance(value, bytes) else value for value in values]


# Ids.


def are_numbers(ids: pd.Index) -> np.ndarray:
    """Tell for each id whether it is a number, or the text of one."""
    return np.asarray(ids.astype(str).str.fullmatch(NUMBER_PATTERN), bool)


def are_several_numbers(ids: pd.Index) -> bool:
    """Tell whether all ids are numbers, and not all the same one, as 7 and 007 are."""
    return bool(are_numbers(ids).all() and ids.astype(str).str.lstrip("0").nunique() > 1)


def encode_ids(
    column: pd.Series, origin: Origin, *, options: Options | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Return each row's position among the sorted ids, or -1 for an empty cell; and those ids.

    The caller's `options` tell whether the mark in an id such as 1.200 stands for thousands.
    """
    if origin.is_file:
        column = _as_integers_if_plain(column)
    if _has_small_integers(column):
        numbers = column.to_numpy()
        is_used = np.bincount(numbers) > 0
        positions = np.cumsum(is_used, dtype=np.int32) - 1
        return positions.take(numbers), pd.Index(np.flatnonzero(is_used))

    distinct = DistinctValues(column, origin)
    # Cleaning may make two values one id, as it does "7" and " 7", so they are factorized again.
    id_codes, ids = pd.factorize(_clean_ids(distinct, options))
    order = node_order(ids)
    # The extra last entry keeps the code -1 of a missing id at -1.
    positions = np.full(len(ids) + 1, -1, np.int32)
    positions[order] = np.arange(len(ids))
    if ids.dtype == _ARROW_STRING:
        sorted_ids = pd.Index(ids[order], dtype=str)
    else:
        sorted_ids = id_index(ids[order])
    return distinct.by_row(positions[id_codes], -1), sorted_ids


def _as_integers_if_plain(column: pd.Series) -> pd.Series:
    """Convert a column of text if every cell is digits with no zero in front. That is faster than hashing."""
    if not (is_arrow_text(column) and len(column)):
        return column
    text = pa.array(column)
    integers = try_cast(text, pa.int64())
    if integers is None or text.null_count:
        return column
    # Signs and leading zeros sort before "1". Of those cells, only a plain "0" is allowed.
    is_unusual = compute.less(text, "1")
    if (
        compute.any(is_unusual).as_py()
        and compute.any(compute.not_equal(text.filter(is_unusual), "0")).as_py()
    ):
        return column
    return pd.Series(integers, column.index, name=column.name, copy=False)


def try_cast(text: Any, arrow_type: pa.DataType) -> np.ndarray | None:
    """Return Arrow's `text` as an array of that type, or None if some cell cannot be converted."""
    try:
        # Each cell that fails is slow, so a few cells are tried before the whole column.
        dtype = text[:_TRIAL_CAST_ROWS].cast(arrow_type).to_numpy(zero_copy_only=False).dtype
        if text.null_count:
            return text.cast(arrow_type).to_numpy(zero_copy_only=False)
        # Converting a part at a time keeps a second copy of the whole result from being made.
        values = np.empty(len(text), dtype)
        for start in range(0, len(text), _ROWS_PER_CAST):
            rows = slice(start, start + _ROWS_PER_CAST)
            values[rows] = text[rows].cast(arrow_type).to_numpy(zero_copy_only=False)
        return values
    except pa.ArrowInvalid:
        return None


def is_arrow_text(column: pd.Series) -> bool:
    return isinstance(column.array, pd.arrays.ArrowExtensionArray) and column.dtype.type is str


def _has_small_integers(column: pd.Series) -> bool:
    if column.dtype != np.int64 or not len(column):
        return False
    return column.min() >= 0 and column.max() < _MAX_ID_RANGE_PER_ROW * len(column)


def _clean_ids(distinct: DistinctValues, options: Options | None) -> pd.Index:
    """Return the id that each distinct value stands for: an integer, text, or a missing value."""
    values = distinct.values
    if values.inferred_type == "string":
        return _ids_from_text(distinct, options)
    if values.dtype.kind in "iu":
        return values
    is_inexact = [isinstance(value, float) and abs(value) >= FLOAT_INTEGER_LIMIT for value in values.tolist()]
    problem = "is a float too large to be an exact id. Load the column as text or Int64."
    distinct.refuse(np.array(is_inexact), problem)
    return id_index([_id_from_object(value) for value in values])


def _ids_from_text(distinct: DistinctValues, options: Options | None) -> pd.Index:
    """Return a frame's text as it is. A file's text becomes ints if all of it is whole numbers."""
    origin = distinct.origin
    text = distinct.values.astype(_ARROW_STRING)
    if origin.is_file:
        text = text.str.strip(WHITESPACE)
    if origin.may_be_escaped:
        text = unescape_index(text)
    problem = "holds a control character, which no id may. Remove it."
    distinct.refuse(text.str.contains(_CONTROL_CHARACTER), problem)
    in_full = _write_out_exponents(text, distinct)
    if not origin.is_file:
        return _merge_no_break_spaces(text).where(~text.isin([""]))

    is_missing = text.isin(["", *_SPREADSHEET_ERRORS])
    if is_missing.any():
        text = text.where(~is_missing)
        in_full = in_full.where(~is_missing)
    digits = _without_thousands_marks(in_full, distinct, options)
    if digits.str.fullmatch(_WHOLE_NUMBER, na=True).all():
        return _integer_ids(digits)
    if text.str.contains(r"[^ -~]", na=False).any():
        text = text.str.replace(_NO_BREAK_SPACE, " ", regex=True)
        # Unicode has several ways to write an accented letter, and all must give the same id.
        return text.map(partial(normalize, "NFC"), na_action="ignore").astype(_ARROW_STRING)
    return text


def _without_thousands_marks(text: pd.Index, distinct: DistinctValues, options: Options | None) -> pd.Index:
    """Return the ids as bare digits if they are numbers such as 12 and 1,200, all grouped by one mark."""
    pattern = f"0|[1-9][0-9]{{0,2}}(?:[{_THOUSANDS_MARKS}][0-9]{{3}})*"
    # Nearly any other column fails in its first few ids, which is much cheaper.
    first_ids_fit = all(cell is pd.NA or re.fullmatch(pattern, cell) for cell in text.array[:_TRIAL_IDS])
    if not (first_ids_fit and may_contain(pa.array(text.array), _THOUSANDS_MARKS)):
        return text
    if not text.str.fullmatch(pattern, na=True).all():
        return text
    marks = set("".join(text.dropna().str.replace("[0-9]", "", regex=True).unique()))
    if options is not None and (options.decimal in marks or options.explode in marks):
        return text
    if marks == {"."} and not (options and options.decimal):
        # As in a column of numbers, a point is in doubt only in a file with semicolons.
        if options is not None and distinct.origin.uses_semicolons:
            distinct.refuse(text.str.contains(".", regex=False, na=False), *_DECIMAL_QUESTION)
        return text
    return text.str.replace("[^0-9]", "", regex=True) if len(marks) == 1 else text


def _merge_no_break_spaces(text: pd.Index) -> pd.Index:
    """Return the ids as they are, but for those that also occur with plain spaces for no-break ones."""
    if not may_contain(pa.array(text.array), _NO_BREAK_SPACES):
        return text
    plain = text.str.replace(_NO_BREAK_SPACE, " ", regex=True)
    return text.where(~plain.duplicated(keep=False), plain)


def _write_out_exponents(text: pd.Index, distinct: DistinctValues) -> pd.Index:
    """Return the ids with numbers such as 1e+05 in full. Refuse those that have lost digits."""
    if not may_contain(pa.array(text.array), "+"):
        return text
    is_scientific = np.asarray(text.str.fullmatch(_SCIENTIFIC_NUMBER), bool)
    in_full = text.to_numpy(object, copy=True)
    in_full[is_scientific] = [_number_in_full(number) for number in text[is_scientific]]
    distinct.refuse(pd.isna(in_full), "is how a spreadsheet shortens a number. Save the column as text.")
    return pd.Index(in_full, dtype=_ARROW_STRING)


def _number_in_full(scientific: str) -> str | None:
    """Return a number without its exponent, or None if its last digits are unknown."""
    mantissa, exponent = scientific.replace(",", ".").lower().split("e")
    decimals = mantissa.partition(".")[2]
    if len(decimals) < int(exponent) and not _ROUND_NUMBER_OF_R.fullmatch(scientific):
        return None
    return format(Decimal(f"{mantissa}e{exponent}"), "f")


def may_contain(cells: pa.Array | pa.ChunkedArray, characters: str) -> bool:
    """Tell whether some text may have one of `characters`. Searching it all at once is many times faster.

    A slice of an array shares the buffer of the whole, so a character outside the slice counts too.
    """
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    # The last buffer of an Arrow array of text has all its characters, end to end.
    content = b"".join(chunk.buffers()[-1] or b"" for chunk in chunks)
    return any(character.encode() in content for character in characters)


def _integer_ids(text: pd.Index) -> pd.Index:
    digits = text.str.replace(r"\.0+$", "", regex=True)
    try:
        integers = pa.array(digits).cast(pa.int64())
    except pa.ArrowInvalid:
        # Some id needs more than 64 bits.
        return pd.Index([None if value is pd.NA else int(value) for value in digits], dtype=object)
    return pd.Index(pd.Int64Dtype().__from_arrow__(integers))


def _id_from_object(value: Any) -> int | str | None:
    """Return a value as an int or as text. pandas readily turns integers into floats, so 7.0 becomes 7."""
    if (is_integer(value) or is_float(value)) and value % 1 == 0:
        return int(value)
    if isinstance(value, Decimal) and value.is_finite():
        # A column of decimals pads each number with zeros.
        return int(value) if value == int(value) else format(value, "f").rstrip("0")
    return re.sub(_CONTROL_CHARACTER, " ", str(value)) or None


def to_ids(names: Iterable[Any], origin: Origin) -> pd.Index:
    """Return the id that each of a file's `names` for the nodes of one side stands for.

    An empty name is an error.
    """
    column = names if isinstance(names, pd.Series) else pd.Series(list(names), dtype=object)
    codes, ids = encode_ids(column, origin)
    if (codes < 0).any():
        raise origin.cell_error(column, int(codes.argmin()), "a name is empty. Name every user and item.")
    return ids[codes]


# Labels.


def to_labels(values: Iterable[Any], origin: Origin) -> np.ndarray:
    """Return each value as text that any graph file can hold, or as None if it is missing or empty."""
    cells = object_array(_bytes_as_text(list(values)))
    stands_for_space = re.compile(f"{_CONTROL_CHARACTER}|{_NO_BREAK_SPACE}")
    labels = []
    for cell in np.where(pd.isna(cells), "", cells):
        label = stands_for_space.sub(" ", str(cell)).strip(WHITESPACE)
        if origin.may_be_escaped:
            label = unescape_formula(label)
        label = normalize("NFC", label)
        labels.append(label if label and label not in _SPREADSHEET_ERRORS else None)
    return object_array(labels)


# Numbers.


def to_numbers(
    column: pd.Series, decimal: str | None, origin: Origin, optional_role: str | None = None
) -> np.ndarray:
    """Return a column as floats, with NaN for an empty cell. "true" is 1, and "false" is 0.

    A `decimal` mark of None is inferred. If the column has an `optional_role`, such as "rating", an error
    offers to do without it.
    """
    advice: list[str | Argument] = ["."]
    if optional_role:
        advice = [", or do without the column: ", Argument(optional_role, False), "."]

    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        distinct = DistinctValues(column, origin)
        text = _standard_number_text(distinct, decimal)
        text = text.where(text != "true", "1").where(text != "false", "0")
        is_number_or_empty = text.str.fullmatch(f"{NUMBER_PATTERN}|")
        distinct.refuse(~is_number_or_empty, "is not a number. Correct it", *advice)
        parsed = pa.array(text.where(text != "")).cast(pa.float64())
        numbers = distinct.by_row(np.asarray(parsed))

    is_infinite = np.isinf(numbers)
    if is_infinite.any():
        row = int(is_infinite.argmax())
        raise origin.cell_error(column, row, "the number is infinite. Correct it", *advice)
    return numbers


def _standard_number_text(distinct: DistinctValues, decimal: str | None) -> pd.Index:
    """Return the values in lower case, with "3,5" and "1,234.5" written as Python would write them."""
    text = distinct.as_text().str.lower().str.replace("\u2212", "-")
    if decimal is None:
        decimal = _infer_decimal_mark(text, distinct)
    thousands = "." if decimal == "," else ","
    # This is not a raw string, because Arrow's regular expressions do not know the escape \u.
    group_mark = f"[{thousands} '’\xa0\u202f]"
    has_groups = text.str.fullmatch(
        f"[-+]?[1-9][0-9]{{0,2}}(?:{group_mark}[0-9]{{3}})+(?:[{decimal}][0-9]*)?"
    )
    without_groups = text.str.replace(f"[^-0-9{decimal}]", "", regex=True)
    return text.where(~has_groups, without_groups).str.replace(decimal, ".")


def _infer_decimal_mark(text: pd.Index, distinct: DistinctValues) -> str:
    """Return the decimal mark of a column. What "1,234" means, only the column's other values can tell."""
    is_ambiguous = text.str.fullmatch(_AMBIGUOUS_NUMBER)
    unambiguous = text[~is_ambiguous]
    if unambiguous.str.contains(_SHOWS_DECIMAL_COMMA).any():
        return ","
    if not unambiguous.str.contains("[.,]").any():
        # A point is taken for the decimal mark without asking, except in a file with semicolons.
        is_in_doubt = is_ambiguous & (distinct.origin.uses_semicolons | text.str.contains(","))
        distinct.refuse(is_in_doubt, *_DECIMAL_QUESTION)
    return "."
