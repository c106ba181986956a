"""Delimited text to cells. Arrow parses it; the separator and the meaning of quotes are settled here."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from bipartite_rec.errors import DataError
from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.tables.cells import TOP_ROWS, Cells, Row
from bipartite_rec.io.tables.header import HeaderHints
from bipartite_rec.io.values import Origin
from bipartite_rec.memory import memory_budget, require_memory
from bipartite_rec.settings import settings

ONE_COLUMN = "\0\0"  # no text holds this separator, so it leaves each line whole
_SEPARATORS = ("\t", "::", ";", "|", ",", " ")  # in order of preference
_QUOTED = rb'"(?:[^"]|"")*"'
_SAMPLE_BYTES = 1 << 18
_CELL_BYTES = 24


def split_text(data: bytes, name: str, sep: str | None, hints: HeaderHints | None) -> Cells:
    """The cells of UTF-8 text. With no `hints` it is no table but lists, whose rows differ in width."""
    # A shell passes \t on as two characters, and pandas' users write \s+.
    sep = {"\\t": "\t", "\\s+": " "}.get(sep or "", sep) or _separator(data, name, hints)
    origin = Origin(name, escaped=b"'" in data, semicolons=sep == ";")
    data, mark = _with_one_byte(data, sep)
    if len(data) * _CELL_BYTES > memory_budget():
        require_memory(name, data.count(mark) + data.count(b"\n"), _CELL_BYTES, "Read a part.", unit="cells")
    data, quoted, spans_lines = _with_standard_quotes(data, mark, name)
    head = re.match(rb"(?>[^\r\n]*(?:\r\n?|\n)){%d}(?=.)" % TOP_ROWS, data)
    if head and hints and not (spans_lines or (quoted and mark != sep.encode())):
        # Nearly always the rest has one width, and is then read many times faster.
        with suppress(pa.ArrowInvalid):
            top, rest = _ragged(head[0], mark, quoted, sep), memoryview(data)[head.end() :]
            return Cells(origin, sep, top, _parse(rest, mark, len(top[-1]), quoted))
    return Cells(origin, sep, _ragged(data, mark, quoted, sep))


def _parse(data: bytes | memoryview, mark: bytes, width: int, quoted: bool) -> list[pa.ChunkedArray]:
    names, block = list(map(str, range(width))), max(1 << 21, width << 15)
    quoting = {"newlines_in_values": True} if quoted else {"quote_char": False}
    return csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(use_threads=settings.threads > 1, block_size=min(block, 1 << 28), column_names=names),
        csv.ParseOptions(delimiter=mark.decode(), ignore_empty_lines=False, **quoting),
        csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
    ).columns


def _ragged(data: bytes, mark: bytes, quoted: bool, sep: str) -> pa.LargeListArray:
    """Arrow wants rows of one length, so each cell is made a row of two: itself, and "+" if more follow."""
    spare = _unused_byte(data)
    data += b"" if data.endswith((b"\n", b"\r")) else b"\n"
    data = data.replace(b"\n", spare + b"\n").replace(b"\r", spare + b"\r")
    data = data.replace(b"\r" + spare + b"\n", b"\r\n").replace(mark, spare + b"+\n")
    text, follows = _parse(data, spare, 2, quoted)
    if quoted:
        text = compute.replace_substring(compute.replace_substring(text, spare + b"+\n", sep), spare, "")
    ends = np.flatnonzero(compute.equal(follows, "").to_numpy()) + 1
    return pa.LargeListArray.from_arrays(np.append(0, ends), text.combine_chunks())


def _unused_byte(data: bytes) -> bytes:
    return bytes([next(byte for byte in range(14, 32) if byte not in data)])


def _with_one_byte(data: bytes, sep: str) -> tuple[bytes, bytes]:
    """The text with a separator that Arrow takes. A space stands for any run of spaces and tabs."""
    if sep == " ":
        if b"\t" in data and b'"' in data:
            data = re.sub(rb"\B%b|(\t)" % _QUOTED, lambda found: b" " if found[1] else found[0], data)
        data = (data if b'"' in data else data.replace(b"\t", b" ")).strip(b" ")
        if any(padding in data for padding in (b"  ", b"\n ", b"\r ", b" \n", b" \r")):
            text, pattern = pa.scalar(data, pa.large_binary()), rb"(\B%b)| *([\r\n]) *|( ) +" % _QUOTED
            data = compute.replace_substring_regex(text, pattern, rb"\1\2\3").as_py()
    mark = sep.encode() if len(sep.encode()) == 1 else _unused_byte(data)
    return data if mark == sep.encode() else data.replace(sep.encode(), mark), mark


def _with_standard_quotes(data: bytes, mark: bytes, name: str) -> tuple[bytes, bool, bool]:
    """The text with inner quotes doubled; whether quotes mark cells; and whether such a cell spans lines.

    Arrow forgives a quote that does not close, and would swallow rows for it.
    """
    if b'"' not in data:
        return data, False, False
    end = data.rindex(b'"') + 1
    text, rest, ends = data[:end], memoryview(data)[end:], rb"\r\n\x%02x" % mark[0]
    forms = [text] + [re.sub(rb'\\([\\"])', lambda m: m[1].replace(b'"', b'""'), text)] * (b'\\"' in text)
    for spans_lines in (False, True):
        # Outside CSV proper, quotes are text where each line is a whole row without them.
        if spans_lines and mark not in b",;" and len({line.count(mark) for line in data.splitlines()}) == 1:
            break
        inside = _QUOTED if spans_lines else _QUOTED.replace(b"[^", rb"[^\r\n")
        cell = rb'(?:%b|[^"%b][^%b]*|)' % (inside, ends, ends)
        for form in forms:
            if mark != b" " and any(padded in form for padded in (mark + b' "', b'  "', b'" ')):
                form = re.sub(rb"(?:^|(?<=[%b])) *(%b) *(?=[%b]|\Z)" % (ends, _QUOTED, ends), rb"\1", form)
            checked = pa.scalar(form + bytes(rest[:80]).lstrip(b" " * (mark != b" "))[:1], pa.large_binary())
            if compute.match_substring_regex(checked, rb"^%b(?:[%b]%b)*$" % (cell, ends, cell)).as_py():
                return data if form is text else form + rest, True, spans_lines
    if mark not in b",;":
        return data, False, False
    line = re.findall(rb"\A(?:%b[%b])*+" % (cell, ends), form)[0].count(b"\n") + 1
    problem = "a quote does not close at the end of its cell. Double it, unless the file is cut short."
    raise DataError(f"{name}, line {line}: {problem}")


def _separator(data: bytes, name: str, hints: HeaderHints | None) -> str:
    """The separator that gives the most rows of one width; for lists, of more than one cell."""
    head = b"\n".join(data[:_SAMPLE_BYTES].decode(errors="ignore").encode().splitlines()[: TOP_ROWS // 2])
    if not hints and re.fullmatch(rb"[\d\s]*", re.sub(rb"(?m)^[#%].*", b"", head)):
        return " "
    samples = {sep: _sample(head, sep) for sep in _SEPARATORS if sep.encode() in head}
    fits = {sep: fit for sep, rows in samples.items() if (fit := _fit(rows, sep, hints))[0]}
    best = [sep for sep, fit in fits.items() if fit == max(fits.values())] or [ONE_COLUMN]
    if not hints and best[0] not in (" ", ONE_COLUMN):
        best += [" "] * (sum(len(row) == 1 and " " in row[0] for row in samples[best[0]]) >= fits[best[0]][0])
    if len(best) > 1:
        raise ambiguity_error(f"Cannot tell what separates the cells of {name}. Pass", sep=tuple(best))
    return best[0]


def _sample(head: bytes, sep: str) -> list[Row]:
    data, mark = _with_one_byte(head, sep)
    try:
        cells = Cells(Origin(""), sep, _ragged(data, mark, b'"' in data, sep))
    except pa.ArrowInvalid:  # the sample ends inside quotes
        cells = Cells(Origin(""), sep, _ragged(data, mark, False, sep))
    return cells.below(-1) or cells.top


def _fit(rows: list[Row], sep: str, hints: HeaderHints | None) -> tuple[float, bool, bool]:
    """How many rows `sep` fits. Of equals, the one wins that is no part of prose, or is rare in text."""
    # A separator inside quotes leaves two cells with one quote each.
    parted = [row for row in rows if len(row) > 1 and sum(cell.count('"') % 2 for cell in row) < 2]
    count: float = max(Counter(map(len, parted)).values(), default=0) if hints else len(parted)
    if hints and any(map(hints.names_columns, rows[:10])):
        count = (count + TOP_ROWS * bool(hints.asked())) * (1.9 if sep == " " else 2)
    elif sep == " " and count:
        # Names and dates hold spaces, so spaces must do far better than the rest, unless they part numbers.
        decimals = re.fullmatch(r"[^ ,;|]+ [^ ,;|]+ \d+,\d+( [^,;|]*)?", " ".join(parted[-1]))
        count = 0.5 if not hints else count + 0.5 if decimals else count * 0.4
    joints = [row[0][-1:] + row[1][:1] for row in parted[-3:]]
    in_prose = all(joint.endswith(" ") for joint in joints) or (sep == "," and "".join(joints).isdigit())
    return count, not in_prose, sep in ("\t", "::") and all(row[2:] for row in parted)
