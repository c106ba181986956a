"""Reading Parquet and Feather files as Arrow tables, and joining the parts of one table."""

from collections.abc import Mapping
from urllib.parse import unquote

import pyarrow as pa

from bipartite_rec.errors import DataError
from bipartite_rec.io.columns import format_names

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
ARROW_SUFFIXES = (*PARQUET_SUFFIXES, ".feather", ".arrow", ".arrows", ".ipc")
# This many of a file's first bytes tell whether it is in one of these formats.
MAGIC_BYTES = 8

_PARQUET_START = b"PAR1\x15"
_FEATHER_START = b"ARROW1\0\0"
_ARROW_STREAM_START = b"\xff\xff\xff\xff"
# Hive gives this name to the partition of the rows that have no value.
_MISSING_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# pandas stores an index without a name in such a column, unless it only numbers the rows.
_UNNAMED_INDEX_PREFIX = "__index_level_"


def arrow_suffix(data: bytes) -> str | None:
    """Return ".parquet" or ".feather" if `data` starts as such a file does."""
    if data.startswith(_PARQUET_START):
        return ".parquet"
    if data.startswith(_FEATHER_START):
        return ".feather"
    return None


def read_arrow_file(data: bytes) -> pa.Table:
    """Return the table in a Parquet file, a Feather file or an Arrow stream."""
    from pyarrow import feather, parquet

    file = pa.BufferReader(data)
    if data.startswith(b"PAR"):
        return parquet.ParquetFile(file).read()
    if data.startswith(_ARROW_STREAM_START):
        table = pa.ipc.open_stream(file).read_all()
    else:
        table = feather.read_table(file)
    # These formats are mapped, not parsed, so nothing has yet checked that their offsets are in range.
    table.validate(full=True)
    return table


def join_parts(tables: Mapping[str, pa.Table], folder_name: str) -> bytes:
    """Return a Feather file with the rows of all `tables`, whose keys are their paths inside a folder."""
    parts = {path: _with_partition_columns(table, path) for path, table in tables.items()}
    first_path = next(iter(parts))
    first_names = _column_names(parts[first_path])
    for path, table in parts.items():
        if _column_names(table) != first_names:
            raise DataError(
                f"{folder_name} holds several tables: {first_path} has the columns "
                f"{format_names(first_names)}, and {path} has {format_names(_column_names(table))}. "
                "Give the path of the one to read."
            )
    joined = pa.concat_tables(parts.values(), promote_options="permissive").unify_dictionaries()
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, joined.schema) as writer:
        writer.write_table(joined)
    return sink.getvalue().to_pybytes()


def _column_names(table: pa.Table) -> list[str]:
    return sorted(name for name in table.column_names if not name.startswith(_UNNAMED_INDEX_PREFIX))


def _with_partition_columns(table: pa.Table, path: str) -> pa.Table:
    """Add a column for each folder such as "year=2024" in `path`. It holds text, so that 007 stays 007."""
    for folder in path.split("/")[:-1]:
        name, _, value = map(unquote, folder.partition("="))
        if name not in table.column_names:
            cell = pa.scalar(None if value == _MISSING_PARTITION else value, pa.large_string())
            # What pandas noted about the column's type is no longer true.
            table = table.append_column(name, pa.repeat(cell, len(table))).replace_schema_metadata()
    return table
