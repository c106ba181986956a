"""Text that stays text when a spreadsheet opens a CSV file, and reads back unchanged."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

_FORMULA = "'*[ \t\r\n]*[-=+@]"


def escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run, such as ``=1+1``.

    >>> escape_formulas(pd.DataFrame({"title": ["=1+1", "'=1+1", "'Til Dawn"]}))["title"].tolist()
    ["'=1+1", "''=1+1", "'Til Dawn"]
    """
    return _map_text(frame, escape_formula)


def unescape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo `escape_formulas`."""
    return _map_text(frame, unescape_formula)


def escape_formula(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and re.match(_FORMULA, text) else text


def unescape_text(text: pd.Index) -> pd.Index:
    """`unescape_formula`, for many at once."""
    return text.str.replace(f"^'({_FORMULA})", r"\1", regex=True)


def _map_text(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    def cell(value: Any) -> Any:
        return change(value) if isinstance(value, str) else value

    changed = frame.rename(columns=cell)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            cells = [cell(value) for value in frame.iloc[:, position].tolist()]
            changed.isetitem(position, pd.Series(cells, frame.index, dtype=object))
    return changed
