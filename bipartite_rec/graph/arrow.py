"""Tables and columns of polars, PyArrow, DuckDB and others, as those of pandas."""

from typing import Any

import pandas as pd


def is_table(data: Any) -> bool:
    """Tell whether `data` is a table or a column of any library with Arrow's stream interface."""
    return hasattr(data, "__arrow_c_stream__")


def from_arrow(data: Any) -> Any:
    """Return an object with Arrow's stream interface as a DataFrame or a Series, and any other as it is.

    A stream may be readable only once, so convert an argument before anything else looks at it.
    """
    if isinstance(data, pd.DataFrame | pd.Series) or not is_table(data):
        return data
    import pyarrow as pa

    column = pa.chunked_array(data)
    if pa.types.is_struct(column.type):
        return arrow_to_frame(pa.Table.from_struct_array(column))
    series = arrow_to_frame(pa.table({"": column})).iloc[:, 0]
    return series.rename(getattr(data, "name", None) or None)


def arrow_to_frame(table: Any) -> pd.DataFrame:
    """Convert a PyArrow table. Integers with a gap among them stay integers, since floats merge large ids."""
    import pyarrow as pa

    for position, column in enumerate(table.columns):
        # pandas cannot take the lists of string views that polars makes.
        if getattr(column.type, "value_type", None) == pa.string_view() and pa.types.is_nested(column.type):
            lists = column.cast(pa.large_list(pa.large_string()))
            table = table.set_column(position, table.column_names[position], lists)
    frame = table.to_pandas(date_as_object=False)
    for position, column in enumerate(table.columns):
        if pa.types.is_integer(column.type) and column.null_count:
            name = table.column_names[position]
            frame[name] = _nullable_type(column.type).__from_arrow__(column)
    return frame


def _nullable_type(integer_type: Any) -> Any:
    return pd.UInt64Dtype() if integer_type == "uint64" else pd.Int64Dtype()
