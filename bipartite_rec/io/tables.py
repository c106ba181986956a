"""A file's table of cells."""

import io
from collections.abc import Sequence

import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.io.formats.layout import find_layout, with_one_character
from bipartite_rec.io.formats.tables import Reading
from bipartite_rec.io.formula_escapes import unescape_formulas
from bipartite_rec.io.source import open_sources


def read_text_table(path: PathLike, columns: Sequence[str]) -> pd.DataFrame:
    """The table whose header has the `columns`: all as text, under names in lower case."""
    source, sep = Reading().text(open_sources(path)[0])
    layout = find_layout(source, sep, columns)
    data, sep = with_one_character(source.data, layout.sep)
    options = {"sep": sep, "skiprows": layout.lines_above - 1, "dtype": object, "na_filter": False}
    frame = pd.read_csv(io.BytesIO(data), **options)
    if not isinstance(frame.index, pd.RangeIndex):
        raise DataError("its rows have more cells than its header")
    if all(name != name.lstrip() for name in frame.columns[1:]):
        frame = pd.read_csv(io.BytesIO(data), skipinitialspace=True, **options)
    return unescape_formulas(frame[(frame != "").any(axis=1)].rename(columns=lambda n: n.strip().lower()))
