"""Reading sparse matrices of users x items: a MatrixMarket file, or SciPy's npz file."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency, with_values
from bipartite_rec.graph.pairs import group_pairs
from bipartite_rec.graph.rules import Rules
from bipartite_rec.graph.sparse_checks import rebuilt
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, as_utf8, checked_archive, reading
from bipartite_rec.io.values import NUMBER_PATTERN
from bipartite_rec.resource_limits import require_memory

_MAX_NODES = 100_000_000
_BYTES_PER_NODE = 40
# A MatrixMarket file that declares more entries than this for each of its bytes cannot hold them.
_MAX_ENTRIES_PER_BYTE = 2
# This matches a MatrixMarket file's banner and comments, and then the line with its sizes.
_MTX_HEADER = re.compile(rb"(?:[ \t]*(?:%.*)?\n)*+.*\n")
_VALUES_PER_ENTRY = {"pattern": 0, "complex": 2}
_MAX_ENTRY_LENGTH_SHOWN = 60


def matrix_links(source: Source, matrix: Any, users: Any, items: Any, options: FileOptions) -> Biadjacency:
    """Return the links of a file's matrix. Entries that repeat add up, unless `options` has another rule."""
    with reading(source.name, "a matrix"):
        if options.repeats and matrix.dtype.kind in "biuf":
            matrix = _merge_repeated_entries(matrix, options.repeats)
        B = Biadjacency.from_scipy(matrix, users, items)
    return replace(B, graph_attributes=Rules(repeats=options.repeats).as_attributes())


def _merge_repeated_entries(matrix: Any, repeats: str) -> sparse.csr_array:
    entries = sparse.coo_array(matrix, dtype=float, copy=True)
    entries.eliminate_zeros()
    groups = group_pairs(entries.shape, entries.row, entries.col)
    return with_values(groups.matrix, groups.combined(entries.data, repeats))


def read_mtx(source: Source, options: FileOptions) -> Biadjacency:
    """Read a MatrixMarket file. Rows are users and columns are items, numbered from 1 as in the file."""
    from scipy.io import mminfo, mmread

    with reading(source.name, "MatrixMarket"):
        data = as_utf8(source, options.encoding)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        data = data.strip() + b"\n"
        # On a zero byte, SciPy's parser would crash the process.
        if b"\0" in data:
            raise ValueError("it holds a zero byte")
        user_count, item_count, entry_count, layout, field, symmetry = mminfo(io.BytesIO(data))
        if symmetry != "general" and user_count != item_count:
            raise ValueError(f"it is {symmetry}, but not square")
        if entry_count > len(data) * _MAX_ENTRIES_PER_BYTE or user_count == 0 or item_count == 0:
            raise ValueError(f"it cannot hold {entry_count:,} entries")
        _require_memory_for_nodes(source, user_count + item_count)
        matrix = mmread(io.BytesIO(_standard_mtx(data, layout, field, source.name)), spmatrix=False)
    return matrix_links(source, matrix, np.arange(user_count) + 1, np.arange(item_count) + 1, options)


def _standard_mtx(data: bytes, layout: str, field: str, file_name: str) -> bytes:
    """Return a MatrixMarket file in a form that SciPy reads right, or refuse its first faulty entry.

    SciPy ignores the rest of a line from the first character that it does not expect. It would read
    Fortran's 1.5D+01 as 1.5, and 0.5 in a file of integers as 0.
    """
    header_match = _MTX_HEADER.match(data)
    header = header_match[0] if header_match else data
    entries = data[len(header) :].replace(b"D", b"e").replace(b"d", b"e")

    indices = ["[0-9]+", "[0-9]+"] if layout == "coordinate" else []
    numbers = indices + [NUMBER_PATTERN] * _VALUES_PER_ENTRY.get(field, 1)
    entry = r"[ \t]+".join(numbers)
    valid_lines = rf"^(?:[ \t]*(?:{entry}[ \t]*)?\n)*"
    if not compute.match_substring_regex(pa.scalar(entries, pa.large_binary()), valid_lines + "$").as_py():
        valid_length = len(re.findall(f"{valid_lines}+".encode(), entries)[0])
        faulty_line = data[len(header) + valid_length :].partition(b"\n")[0].decode()
        line_number = data.count(b"\n", 0, len(header) + valid_length) + 1
        raise DataError(
            f"{file_name}, line {line_number}: {faulty_line[:_MAX_ENTRY_LENGTH_SHOWN]!r} is no entry of a "
            f"'{layout} {field}' matrix, which has {len(numbers)} plain numbers. Correct it."
        )
    # Without the plus signs the numbers mean the same, and SciPy refuses a leading one.
    entries = entries.replace(b"+", b"")
    return re.sub(rb"(?i)\b(?:unsigned-)?integer\b", b"real", header, count=1) + entries


def read_npz(source: Source, options: FileOptions) -> Biadjacency:
    """Read a matrix that SciPy saved. Rows are users and columns are items, numbered from 0."""
    with reading(source.name, "a matrix from scipy.sparse.save_npz"):
        matrix = rebuilt(sparse.load_npz(checked_archive(source)))
    _require_memory_for_nodes(source, sum(matrix.shape))
    return matrix_links(source, matrix, None, None, options)


def _require_memory_for_nodes(source: Source, node_count: int) -> None:
    """Refuse a matrix with too many rows and columns, which even a tiny sparse file can declare."""
    if node_count > _MAX_NODES:
        raise DataError(f"{source.name} declares {node_count:,} nodes, over the limit of {_MAX_NODES:,}.")
    advice = "Number its rows and columns without gaps."
    require_memory(source.name, node_count, _BYTES_PER_NODE, advice, unit="nodes")
