"""Escaping the text that a spreadsheet would run as a formula when it opens a CSV file.

Such text gets an apostrophe in front. So does text that already has apostrophes before a formula,
which is why everything reads back unchanged.
"""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

_FORMULA_START = "'*[ \t\r\n]*[-=+@]"
_FORMULA = re.compile(_FORMULA_START)
_FIRST_CHARACTERS = frozenset("' \t\r\n-=+@")


def escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run, such as ``=1+1``.

    >>> escape_formulas(pd.DataFrame({"title": ["=1+1", "'=1+1", "'Til Dawn"]}))["title"].tolist()
    ["'=1+1", "''=1+1", "'Til Dawn"]
    """
    return _map_text(frame, _escape_formula)


def unescape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo `escape_formulas`."""
    return _map_text(frame, unescape_formula)


def _escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formulas` put before one cell's text."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def unescape_index(text: pd.Index) -> pd.Index:
    """Apply `unescape_formula` to a whole index of text, in one vectorized step."""
    return text.str.replace(f"^'({_FORMULA_START})", r"\1", regex=True)


def _map_text(frame: pd.DataFrame, transform: Callable[[str], str]) -> pd.DataFrame:
    """Return `frame` with `transform` applied to each cell and each column name that is text."""

    def transform_if_text(value: Any) -> Any:
        return transform(value) if isinstance(value, str) else value

    result = frame.rename(columns=transform_if_text)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            cells = frame.iloc[:, position].tolist()
            # Few cells can change, and this test is far quicker than a call for each.
            for row, cell in enumerate(cells):
                if isinstance(cell, str) and cell[:1] in _FIRST_CHARACTERS:
                    cells[row] = transform(cell)
            result.isetitem(position, pd.Series(cells, frame.index, dtype=object))
    return result
