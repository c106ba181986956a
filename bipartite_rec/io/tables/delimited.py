"""Delimited text to cells. Arrow parses it; the separator and the meaning of quotes are settled here."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.columns import names_links
from bipartite_rec.io.source import reading
from bipartite_rec.io.tables.cells import TOP_ROWS, Cells, Row, trimmed
from bipartite_rec.io.values import Origin
from bipartite_rec.memory import require_memory
from bipartite_rec.settings import settings

ONE_COLUMN = "\0\0"  # no text holds this separator, so it leaves each line whole
_SEPARATORS = ("\t", "::", ";", "|", ",", " ")  # in order of preference
_QUOTED = rb'"(?:[^"]|"")*"'
_LINE_END = rb"(?:\r\n?|\n)"
_BLOCK_BYTES = 1 << 21
_SAMPLE_BYTES = 1 << 18
_SURELY_SMALL = 1 << 24  # bytes
_BYTES_A_CELL = 24
_MOST_EVEN_COLUMNS = 100


def split_text(data: bytes, name: str, sep: str | None, *, lists: bool = False) -> Cells:
    """The cells of UTF-8 text. With `lists`, its rows are not expected to have one width."""
    # A shell passes \t on as two characters, and pandas' users write \s+.
    sep = {"\\t": "\t", "\\s+": " "}.get(sep or "", sep) or _separator(data, name, lists)
    origin = Origin(name, escaped=b"'" in data, semicolons=sep == ";")
    with reading(name, "delimited text"):
        data, mark = _with_one_byte(data, sep)
        if len(data) > _SURELY_SMALL:
            count = data.count(mark) + data.count(b"\n")
            require_memory(name, count, _BYTES_A_CELL, "Read a part of it.", unit="cells")
        data, quoted = _with_standard_quotes(data, mark, name)
        line = _record(mark) if quoted else rb"[^\r\n]*+"
        head = re.match(rb"(?>%b%b){%d}" % (line, _LINE_END, TOP_ROWS), data)
        cells = None
        if head and head.end() < len(data) and not lists:
            ragged = _ragged(head[0], mark, quoted, sep)
            if len(ragged[-1]) <= _MOST_EVEN_COLUMNS and not (quoted and mark != sep.encode()):
                # Nearly always the rest has one width, and is then read many times faster.
                with suppress(pa.ArrowInvalid):
                    rest = _parse(pa.py_buffer(data)[head.end() :], mark, len(ragged[-1]), quoted)
                    cells = Cells(origin, sep, ragged, rest)
        cells = cells or Cells(origin, sep, _ragged(data, mark, quoted, sep))
    return replace(cells, spans_lines=quoted and len(cells) < data.count(b"\n", 0, -1) + 1)


def _parse(data: pa.Buffer, mark: bytes, width: int, quoted: bool) -> pa.Table:
    names = list(map(str, range(width)))
    return csv.read_csv(
        data,
        csv.ReadOptions(use_threads=settings.threads > 1, block_size=_BLOCK_BYTES, column_names=names),
        csv.ParseOptions(delimiter=mark.decode(), quote_char=quoted and '"', newlines_in_values=quoted, ignore_empty_lines=False),
        csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
    )


def _ragged(data: bytes, mark: bytes, quoted: bool, sep: str) -> pa.LargeListArray:
    """Rows of any length. Arrow wants one, so each cell is made a row of two: itself, and "+" if more follow."""
    spare = _unused_byte(data)
    more = spare + b"+\n"
    data += b"" if data.endswith((b"\n", b"\r")) else b"\n"
    data = data.replace(b"\n", spare + b"\n").replace(b"\r", spare + b"\r")
    data = data.replace(b"\r" + spare + b"\n", b"\r\n").replace(mark, more)
    text, follows = _parse(pa.py_buffer(data), spare, 2, quoted).columns
    if quoted:
        text = compute.replace_substring(compute.replace_substring(text, more, sep), spare, "")
    ends = np.flatnonzero(compute.equal(follows, "").to_numpy()) + 1
    return pa.LargeListArray.from_arrays(np.append(0, ends), text.combine_chunks())


def _unused_byte(data: bytes) -> bytes:
    for byte in range(14, 32):
        if byte not in data:
            return bytes([byte])
    raise ValueError("it is full of control characters")


def _with_one_byte(data: bytes, sep: str) -> tuple[bytes, bytes]:
    """The text with a separator that Arrow takes. A space stands for any run of spaces and tabs."""
    if sep == " ":
        data = data.replace(b"\t", b" ").strip(b" ")
        if b'"' not in data:
            data = data.replace(b" \n", b"\n")  # as after each of KONECT's lines
        if any(padding in data for padding in (b"  ", b"\n ", b"\r ", b" \n", b" \r")):
            data = _substituted(data, rb"((?:^|\B)%b)| *([\r\n]) *|( ) +" % _QUOTED, rb"\1\2\3")
    if len(sep.encode()) == 1:
        return data, sep.encode()
    mark = _unused_byte(data)
    return data.replace(sep.encode(), mark), mark


def _substituted(data: bytes, pattern: bytes, replacement: bytes) -> bytes:
    return compute.replace_substring_regex(pa.scalar(data, pa.large_binary()), pattern, replacement).as_py()


def _record(mark: bytes, quoted: bytes = _QUOTED) -> bytes:
    """The pattern of a row in which each cell that starts with a quote also ends with one."""
    byte = rb"\x%02x" % mark[0]
    cell = rb'(?:%b|[^"\r\n%b][^\r\n%b]*|)' % (quoted, byte, byte)
    return rb"%b(?:%b%b)*" % (cell, byte, cell)


def _with_standard_quotes(data: bytes, mark: bytes, name: str) -> tuple[bytes, bool]:
    """The text with each quote inside a quoted cell doubled, and whether quotes mark cells at all.

    Arrow forgives a quote that does not close, and would swallow rows for it.
    """
    if b'"' not in data:
        return data, False
    strict = mark in b",;"
    first = re.match(rb"[^\n]*", data)[0]  # type: ignore[index]
    line_a_row = not strict and data.count(mark) == first.count(mark) * (data.count(b"\n", 0, -1) + 1)
    record = _record(mark, _QUOTED.replace(b'[^"]', rb'[^"\n]') if line_a_row else _QUOTED)
    forms = (
        [data, re.sub(rb'\\([\\"])', lambda m: m[1].replace(b'"', b'""'), data)] if b'\\"' in data else [data]
    )
    for form in forms:
        if mark != b" " and any(padded in form for padded in (mark + b' "', b'  "', b'" ')):
            ends = rb"[\r\n\x%02x]" % mark[0]
            form = re.sub(rb"(?:^|(?<=%b)) *(%b) *(?=%b|\Z)" % (ends, _QUOTED, ends), rb"\1", form)
        checked = pa.scalar(form[: form.rindex(b'"') + 2], pa.large_binary())
        if compute.match_substring_regex(checked, rb"^%b(?:[\r\n]%b)*$" % (record, record)).as_py():
            return form, True
    if not strict:
        return data, False
    good = re.match(rb"(?:%b%b)*+" % (record, _LINE_END), form)[0]  # type: ignore[index]
    raise DataError(
        f"{name}, line {len(good.splitlines()) + 1}: a quote does not close at the end of its cell. "
        "The file is cut short, or that quote must be doubled."
    )


def _separator(data: bytes, name: str, lists: bool) -> str:
    """The separator that gives the most rows of one width; for `lists`, of more than one cell."""
    head = b"\n".join(data[:_SAMPLE_BYTES].decode(errors="ignore").encode().splitlines()[: TOP_ROWS // 2])
    samples = {sep: _sample(head, sep, name) for sep in _SEPARATORS if sep.encode() in head}
    if lists and re.fullmatch(rb"[\d\s]*", re.sub(rb"(?m)^[#%].*", b"", head)):
        return " "
    scores = {sep: _fit(rows, sep, lists) for sep, rows in samples.items()}
    best = [sep for sep in scores if scores[sep] == max(scores.values()) and scores[sep][0]]
    if lists and best and best[0] != " ":
        lone = [row for row in samples[best[0]] if len(row) == 1 and " " in row[0].strip()]
        best += [" "] * (len(lone) >= scores[best[0]][0])
    elif best and (first := next(s for s in scores if scores[s][0] == scores[best[0]][0])) in ("\t", "::"):
        return first
    if len(best) > 1:
        raise DataError(
            f"Cannot tell what separates the cells of {name}. Pass ",
            *(Argument("sep", best[0]), " or ", Argument("sep", best[1]), "."),
        )
    return best[0] if best else ONE_COLUMN


def _sample(head: bytes, sep: str, name: str) -> list[Row]:
    with reading(name, "delimited text"):
        data, mark = _with_one_byte(head, sep)
        try:
            rows = _ragged(data, mark, b'"' in data, sep)
        except pa.ArrowInvalid:  # the sample ends inside quotes
            rows = _ragged(data, mark, False, sep)
    cells = Cells(Origin(name), sep, rows)
    return cells.content(cells.top) or cells.top


def _fit(rows: list[Row], sep: str, lists: bool) -> tuple[float, bool, bool]:
    """How well `sep` parts the rows; then whether it leaves no loose quote, and is no mark in prose or numbers."""
    parted = [row for row in rows if len(row) > 1]
    count: float = len(parted) if lists else max(Counter(map(len, parted)).values(), default=0)
    if not lists and any(names_links(row) for row in rows[:10]):
        count *= 1.9 if sep == " " else 2
    elif sep == " " and count:
        # Names and dates hold spaces, so spaces must do far better than the rest, unless they part numbers.
        last = parted[-1]
        marked = [cell for cell in last if re.search("[,;|\t]|::", cell)]
        numbers = marked and all(re.fullmatch(r"\d+,\d+", cell) and cell not in last[:2] for cell in marked)
        count = 0.5 if lists else count + 0.5 if numbers else count * 0.4
    joints = [row[0][-1:] + row[1][:1] for row in parted[-3:]]
    inside = all(joint.endswith(" ") for joint in joints) or (sep == "," and all(map(str.isdigit, joints)))
    return count, not any(cell.count('"') % 2 for row in parted[-3:] for cell in trimmed(row)), not inside
