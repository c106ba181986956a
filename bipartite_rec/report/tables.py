"""The form in which a report's parts reach its template."""

from collections.abc import Sequence
from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    note: str = ""  # in smaller type, below
    best: bool = False
    color: str = ""  # of a swatch before the text


class Table(NamedTuple):
    """`numeric` holds the places of the columns of figures, and `remark` says whether the table is cut."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    numeric: Sequence[int]
    remark: str = ""


def figure_text(value: float, form: str) -> str:
    """A number in the format `form`, or a dash where there is none."""
    return format(value, form) if value == value else "–"
