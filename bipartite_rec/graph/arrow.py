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

    plain_fields = [field.with_type(_without_views(field.type)) for field in table.schema]
    if plain_fields != list(table.schema):
        table = table.cast(pa.schema(plain_fields, table.schema.metadata))
    nullable_types = {
        column.type: pd.UInt64Dtype() if column.type == pa.uint64() else pd.Int64Dtype()
        for column in table.columns
        if pa.types.is_integer(column.type) and column.null_count
    }
    return table.to_pandas(date_as_object=False, types_mapper=nullable_types.get)


def _without_views(arrow_type: Any) -> Any:
    """Return a type with plain text for polars' string views, which pandas cannot take inside a list."""
    import pyarrow as pa

    if arrow_type == pa.string_view():
        return pa.large_string()
    if isinstance(arrow_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        value_type = _without_views(arrow_type.value_type)
        return arrow_type if value_type == arrow_type.value_type else pa.large_list(value_type)
    if isinstance(arrow_type, pa.StructType):
        return pa.struct([field.with_type(_without_views(field.type)) for field in arrow_type])
    return arrow_type
