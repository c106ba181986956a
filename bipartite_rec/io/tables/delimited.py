"""Splitting delimited text into cells.

Arrow does the parsing, but it takes only a separator of one byte, standard quotes, and rows of one length.
So the text is first rewritten to meet those terms. Here `sep` is the separator that the file has, and
`delimiter` is the one byte that stands for it in the rewritten text.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from bipartite_rec.errors import DataError
from bipartite_rec.io.tables.cells import TOP_ROWS, Cells
from bipartite_rec.io.values import Origin
from bipartite_rec.resource_limits import memory_budget, require_memory
from bipartite_rec.settings import settings

# No text holds this separator, so it leaves each line whole.
ONE_COLUMN = "\0\0"

_QUOTED_CELL = rb'"(?:[^"]|"")*"'
_QUOTED_CELL_ON_ONE_LINE = rb'"(?:[^\r\n"]|"")*"'
# This matches the first `TOP_ROWS` lines, provided that something follows them.
_TOP_LINES = rb"(?>[^\r\n]*(?:\r\n?|\n)){%d}(?=.)" % TOP_ROWS
# A file with one of these delimiters is CSV proper, in which quotes must follow the standard.
_CSV_DELIMITERS = (b",", b";")
_BYTES_PER_CELL = 24
# Arrow parses in blocks, whose size grows with the number of columns.
_BLOCK_BYTES_PER_COLUMN = 1 << 15
_MIN_BLOCK_BYTES = 1 << 21
_MAX_BLOCK_BYTES = 1 << 28
_MAX_PADDING_AFTER_QUOTE = 80


class _Quoting(NamedTuple):
    """Whether quotes enclose cells and are not just text, and whether such a cell holds a line break."""

    encloses_cells: bool
    spans_lines: bool


_NO_QUOTING = _Quoting(encloses_cells=False, spans_lines=False)


def split_text(data: bytes, name: str, sep: str, *, is_table: bool) -> Cells:
    """Return the cells of UTF-8 text. Text that is no table holds lists, whose rows differ in length."""
    origin = Origin(name, may_be_escaped=b"'" in data, uses_semicolons=sep == ";")
    data, delimiter = _use_one_byte_delimiter(data, sep)
    # Counting the cells takes time, so it is skipped if even a cell for each byte would fit.
    if len(data) * _BYTES_PER_CELL > memory_budget():
        cell_count = data.count(delimiter) + data.count(b"\n")
        require_memory(name, cell_count, _BYTES_PER_CELL, "Read a part.", unit="cells")
    data, quoting = _standardize_quotes(data, delimiter, name)
    is_quoted = quoting.encloses_cells

    # Below its top rows a table nearly always has one width, and is then parsed many times faster.
    # That route cannot restore a replaced separator inside quotes.
    top_lines = re.match(_top_rows_pattern(delimiter) if quoting.spans_lines else _TOP_LINES, data)
    must_restore_sep = is_quoted and delimiter != sep.encode()
    if is_table and top_lines and not must_restore_sep:
        with suppress(pa.ArrowInvalid):
            top_rows = _parse_ragged_rows(top_lines[0], delimiter, is_quoted, sep)
            body = memoryview(data)[top_lines.end() :]
            body_columns = _parse_columns(body, delimiter, len(top_rows[-1]), is_quoted)
            return Cells(origin, sep, top_rows, body_columns, spans_lines=quoting.spans_lines)
    return Cells(
        origin, sep, _parse_ragged_rows(data, delimiter, is_quoted, sep), spans_lines=quoting.spans_lines
    )


def split_sample(sample: bytes, sep: str) -> Cells:
    """Return the cells of the start of a file, without checking its quotes."""
    data, delimiter = _use_one_byte_delimiter(sample, sep)
    try:
        rows = _parse_ragged_rows(data, delimiter, b'"' in data, sep)
    except pa.ArrowInvalid:
        # The sample ends inside quotes.
        rows = _parse_ragged_rows(data, delimiter, False, sep)
    return Cells(Origin(""), sep, rows)


# Parsing with Arrow.


def _parse_columns(
    data: bytes | memoryview, delimiter: bytes, width: int, is_quoted: bool
) -> list[pa.ChunkedArray]:
    """Return the columns of text whose rows all have `width` cells. Other text raises `ArrowInvalid`."""
    names = [str(position) for position in range(width)]
    block_size = min(max(width * _BLOCK_BYTES_PER_COLUMN, _MIN_BLOCK_BYTES), _MAX_BLOCK_BYTES)
    read_options = csv.ReadOptions(
        use_threads=settings.threads > 1, block_size=block_size, column_names=names
    )
    parse_options = csv.ParseOptions(
        delimiter=delimiter.decode(),
        quote_char='"' if is_quoted else False,
        newlines_in_values=is_quoted,
        ignore_empty_lines=False,
    )
    # The usual type of text takes less memory, but a column of it can hold only 2 GB.
    all_text = dict.fromkeys(names, pa.string() if len(data) < 2**31 else pa.large_string())
    convert_options = csv.ConvertOptions(check_utf8=False, column_types=all_text)
    return csv.read_csv(pa.py_buffer(data), read_options, parse_options, convert_options).columns


def _parse_ragged_rows(data: bytes, delimiter: bytes, is_quoted: bool, sep: str) -> pa.LargeListArray:
    """Return the rows of text in which they may have any length.

    Arrow wants rows of one length, so each cell is given a line with two fields: the cell itself, and "+"
    if more cells follow in its row. With | for the byte between the fields, "a,b" becomes "a|+" and "b|".
    """
    marker = _unused_byte(data, delimiter)
    row_continues = marker + b"+\n"
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    data = data.replace(b"\n", marker + b"\n").replace(b"\r", marker + b"\r")
    # A Windows line end has got two markers, and keeps only the first.
    data = data.replace(b"\r" + marker + b"\n", b"\r\n")
    data = data.replace(delimiter, row_continues)

    cells, continuations = _parse_columns(data, marker, 2, is_quoted)
    if is_quoted:
        # Separators and line breaks inside quotes were rewritten too, and are restored.
        cells = compute.replace_substring(cells, row_continues, sep)
        cells = compute.replace_substring(cells, marker, "")
    row_ends = np.flatnonzero(compute.equal(continuations, "").to_numpy()) + 1
    return pa.LargeListArray.from_arrays(
        np.append(0, row_ends), cells.cast(pa.large_string()).combine_chunks()
    )


def _unused_byte(data: bytes, reserved: bytes = b"") -> bytes:
    """Return a control character that is neither in `data` nor `reserved`."""
    return bytes([next(byte for byte in range(14, 32) if byte not in reserved and byte not in data)])


# Rewriting the separator.


def _use_one_byte_delimiter(data: bytes, sep: str) -> tuple[bytes, bytes]:
    """Return the text with a separator of one byte, and that byte."""
    if sep == " ":
        data = _collapse_spaces(data)
    encoded_sep = sep.encode()
    if len(encoded_sep) == 1:
        return data, encoded_sep
    delimiter = _unused_byte(data)
    return data.replace(encoded_sep, delimiter), delimiter


def _collapse_spaces(data: bytes) -> bytes:
    """Make each run of spaces and tabs one space, and strip each line. Quoted cells stay as they are."""
    if b'"' not in data:
        data = data.replace(b"\t", b" ")
    elif b"\t" in data:
        quoted_cell_or_tab = rb"\B%b|(\t)" % _QUOTED_CELL
        data = re.sub(quoted_cell_or_tab, lambda match: b" " if match[1] else match[0], data)
    data = data.strip(b" ")
    if not any(padding in data for padding in (b"  ", b"\n ", b"\r ", b" \n", b" \r")):
        return data
    # The groups are what stays: a quoted cell, a line break between spaces, and the first space of a run.
    pattern = rb"(\B%b)| *([\r\n]) *|( ) +" % _QUOTED_CELL
    return compute.replace_substring_regex(pa.scalar(data, pa.large_binary()), pattern, rb"\1\2\3").as_py()


# Rewriting the quotes.


def _standardize_quotes(data: bytes, delimiter: bytes, name: str) -> tuple[bytes, _Quoting]:
    """Return the text with its quotes as standard CSV has them, and how they are used.

    Arrow forgives a quote that does not close, and would swallow the rows after it. So we look for a variant
    of the text in which every cell is well formed: the text as it is, or with backslashes taken for escapes.
    If there is none, the quotes are text, or in CSV proper an error.
    """
    if b'"' not in data:
        return data, _NO_QUOTING
    # Only the text up to the last quote needs checking, and the byte that follows that quote.
    head_length = data.rindex(b'"') + 1
    head = data[:head_length]
    tail = memoryview(data)[head_length:]
    after_quote = bytes(tail[:_MAX_PADDING_AFTER_QUOTE])
    if delimiter != b" ":
        after_quote = after_quote.lstrip(b" ")

    variants = [head]
    if b'\\"' in head:
        variants.append(_replace_backslash_escapes(head))
    variants = [_strip_around_quotes(variant, delimiter) for variant in variants]

    is_csv = delimiter in _CSV_DELIMITERS
    for spans_lines in (False, True):
        # Outside CSV proper, quotes are text if each line is a whole row without them.
        if spans_lines and not is_csv and _has_lines_of_one_width(data, delimiter):
            break
        for variant in variants:
            if _is_well_formed(variant + after_quote[:1], delimiter, spans_lines):
                standard_text = data if variant is head else variant + tail
                return standard_text, _Quoting(encloses_cells=True, spans_lines=spans_lines)
    if is_csv:
        raise _unclosed_quote_error(variants[-1], delimiter, name)
    return data, _NO_QUOTING


def _replace_backslash_escapes(text: bytes) -> bytes:
    """Turn an escaped quote into a doubled quote, and an escaped backslash into a backslash."""
    return re.sub(rb'\\([\\"])', lambda match: match[1].replace(b'"', b'""'), text)


def _strip_around_quotes(text: bytes, delimiter: bytes) -> bytes:
    """Remove the spaces between a quoted cell and the delimiters around it."""
    if delimiter == b" " or not any(padding in text for padding in (delimiter + b' "', b'  "', b'" ')):
        return text
    cell_ends = _cell_ends(delimiter)
    padded_cell = rb"(?:^|(?<=[%b])) *(%b) *(?=[%b]|\Z)" % (cell_ends, _QUOTED_CELL, cell_ends)
    return re.sub(padded_cell, rb"\1", text)


def _has_lines_of_one_width(data: bytes, delimiter: bytes) -> bool:
    return len({line.count(delimiter) for line in data.splitlines()}) == 1


def _is_well_formed(text: bytes, delimiter: bytes, spans_lines: bool) -> bool:
    """Tell whether each cell that starts with a quote ends with its closing quote."""
    cell = _cell_pattern(delimiter, spans_lines)
    only_cells = rb"^%b(?:[%b]%b)*$" % (cell, _cell_ends(delimiter), cell)
    return compute.match_substring_regex(pa.scalar(text, pa.large_binary()), only_cells).as_py()


def _unclosed_quote_error(text: bytes, delimiter: bytes, name: str) -> DataError:
    cell = _cell_pattern(delimiter, spans_lines=True)
    well_formed_start = re.findall(rb"\A(?:%b[%b])*+" % (cell, _cell_ends(delimiter)), text)[0]
    line = well_formed_start.count(b"\n") + 1
    return DataError(
        f"{name}, line {line}: a quote does not close at the end of its cell. "
        "Double it, unless the file is cut short."
    )


def _top_rows_pattern(delimiter: bytes) -> bytes:
    """Return a pattern like `_TOP_LINES` for well-formed text whose quoted cells may hold line breaks."""
    cell = _cell_pattern(delimiter, spans_lines=True)
    return rb"(?>%b(?:\x%02x%b)*(?:\r\n?|\n)){%d}(?=.)" % (cell, delimiter[0], cell, TOP_ROWS)


def _cell_ends(delimiter: bytes) -> bytes:
    """Return the bytes that end a cell, written for use inside a pattern's square brackets."""
    return rb"\r\n\x%02x" % delimiter[0]


def _cell_pattern(delimiter: bytes, spans_lines: bool) -> bytes:
    """Return the pattern of a cell that is quoted, starts with anything but a quote, or is empty."""
    quoted_cell = _QUOTED_CELL if spans_lines else _QUOTED_CELL_ON_ONE_LINE
    cell_ends = _cell_ends(delimiter)
    return rb'(?:%b|[^"%b][^%b]*|)' % (quoted_cell, cell_ends, cell_ends)
