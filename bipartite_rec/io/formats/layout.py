"""Where the table is in delimited text: its separator, its header and its first row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice

from bipartite_rec.errors import DataError
from bipartite_rec.io.columns import USUAL_NAMES, plain_name, usual_columns
from bipartite_rec.io.source import Source

Row = list[str]

ONE_CHARACTER = "\x1f"  # stands in for a longer separator
_SEPARATORS = ("\t", "::", ";", "|", ",", " ")  # in order of preference
_SAMPLE_LINES = 300
_SAMPLE_BYTES = 1 << 20
_MOST_ABOVE = 50
_GEPHI = ["source", "target"]
_VALUE = re.compile(r"[-+]?[.,]?\d[-\d.,:/ TZ+]*(e[-+]?\d+)?")  # a number or a date
_COMMENT = re.compile(r"\s*(#+|%+)(\s|$)")


@dataclass(frozen=True)
class Layout:
    """A table's place. `rows` is a sample of its body, which starts after `lines_above` lines."""

    sep: str
    header: Row | None
    rows: list[Row]
    lines_above: int


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell.strip()) is not None


def is_comment(row: Row, sep: str) -> bool:
    """A mark and a space start a comment, so "#python" is an id."""
    return _COMMENT.match(row[0] + (" " if sep == " " else "_" * (len(row) > 1))) is not None


def filled_width(row: Row) -> int:
    """A row's width without its trailing empty cells."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def with_one_character(data: bytes | bytearray, sep: str) -> tuple[bytes | bytearray, str]:
    """The text with a separator that parsers take. A space stands for any run of spaces and tabs."""
    if sep == " " and b"\t" in data:
        return data.replace(b"\t", b" "), sep
    if len(sep.encode()) > 1:
        return data.replace(sep.encode(), ONE_CHARACTER.encode()), ONE_CHARACTER
    return data, sep


def find_layout(source: Source, sep: str | None, named: Collection[Hashable] = ()) -> Layout:
    """Find a table of links. `named` are the columns that the caller asked for, by name or number."""
    sep, numbered = sample_rows(source, sep)
    rows = [row for _, row in numbered]
    start = next((n for n, row in enumerate(rows[:_MOST_ABOVE]) if names_columns(row, named)), None)
    if start is not None and len(rows[start]) > 2 and is_comment(rows[start][:1], " "):
        # In "# user item", the mark is a cell of its own only where spaces separate.
        rows[start] = rows[start][sep == " " :]
    has_header = start is not None
    if start is None:
        start = first_row(source, rows, sep)
        has_header = _is_header(source, rows[start], _body(rows[start + 1 :], sep), named)
    header = [cell.strip() for cell in rows[start]] if has_header else None
    above = numbered[start][0] if has_header else (numbered[start - 1][0] if start else 0)
    return Layout(sep, header, _body(rows[start + has_header :], sep), above)


def sample_rows(source: Source, sep: str | None) -> tuple[str, list[tuple[int, Row]]]:
    """The separator, and the first rows, each after the number of its last line."""
    end = source.data.find(b"\n", _SAMPLE_BYTES)
    head = b"".join(islice(io.BytesIO(source.data[: None if end < 0 else end]), _SAMPLE_LINES))
    if not head.strip():
        raise DataError(f"{source.name} is empty.")
    samples = {candidate: _split(head, candidate) for candidate in ([sep] if sep else _SEPARATORS)}
    sep = max(samples, key=lambda candidate: _fit([row for _, row in samples[candidate]], candidate))
    return sep, samples[sep]


def _split(head: bytes, sep: str) -> list[tuple[int, Row]]:
    data, delimiter = with_one_character(head, sep)
    if delimiter.encode() not in data:
        return []
    reader = csv.reader(io.StringIO(data.decode(), newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for row in islice(reader, _SAMPLE_LINES):
            rows.append((reader.line_num, row))
    except csv.Error:
        pass  # a cell without end: the rows before it are sample enough
    return rows


def _fit(rows: list[Row], sep: str) -> float:
    """How many rows a separator gives one width."""
    body = _body(rows, sep)
    count = max(Counter(len(row) for row in body if len(row) > 1).values(), default=0)
    if any(names_columns(row, ()) for row in rows[:_MOST_ABOVE]):
        return count * 2
    # Names and dates hold spaces, so spaces must do far better than the rest, unless they part whole numbers.
    if sep == " " and count:
        return count + 0.5 if len(body[-1]) > 2 and "".join(body[-1][:2]).isdecimal() else count * 0.4
    return count


def _body(rows: Sequence[Row], sep: str) -> list[Row]:
    return [row for row in rows if filled_width(row) and not is_comment(row, sep)]


def first_row(source: Source, rows: list[Row], sep: str) -> int:
    """Pass over what may stand above a table: comments, lone cells, and text of another width."""
    widths = Counter(len(row) for row in _body(rows, sep) if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for position, row in enumerate(rows):
        cells = [cell for cell in row if cell.strip()]
        if not cells or is_comment(row, sep):
            continue
        # After an empty corner, a lone cell names a matrix's only column.
        lone = len(cells) == 1 and not (len(row) == usual == 2 and row[1])
        set_apart = rows[position + 1 : position + 2] == [[]] or row[0].startswith(("#", "%"))
        is_title = (lone or (len(row) != usual and set_apart)) and not is_value(cells[0])
        if usual and not is_title:
            return position
    raise DataError(
        f"{source.name} holds no table of two or more columns. If its separator is unusual, pass sep=."
    )


def names_columns(row: Row, named: Collection[Hashable]) -> bool:
    """Whether a row is surely the header: it has the names asked for, or names users and items."""
    asked = {plain_name(name) for name in named if isinstance(name, str)}
    if asked and filled_width(row) > 1 and asked <= set(map(plain_name, row)):
        return True
    return bool(usual_columns(row, "item") and usual_columns(row, "user"))


def _is_header(source: Source, row: Row, body: list[Row], named: Collection[Hashable]) -> bool:
    """Whether a first row is unlike the rest: it has words above numbers, or a usual name of a column."""
    if any(isinstance(name, str) for name in named):
        return True
    if any(map(is_value, row)):
        return False
    columns = [{other[p].strip() for other in body if p < len(other)} - {""} for p in range(len(row))]
    cells = [(cell.strip(), below) for cell, below in zip(row, columns, strict=True) if cell.strip()]
    if any(cell in below for cell, below in cells):
        return False
    if any(below and all(map(is_value, below)) for _, below in cells):
        return True
    if any(usual_columns(row, role) for role in USUAL_NAMES) or list(map(plain_name, row[:2])) == _GEPHI:
        return True
    # All is text. If every other row shares an id with another, the one that does not is suspect.
    counts = Counter((p, cell) for other in body for p, cell in enumerate(other[:2]))
    if not named and len(body) > 2 and all(max(counts[c] for c in enumerate(r[:2])) > 1 for r in body):
        raise DataError(
            f"Cannot tell whether {source.name} starts with a header or with a link. For a header, pass "
            f"user={row[0]!r}, item={row[1]!r}; for a link, pass user=0, item=1."
        )
    return False
