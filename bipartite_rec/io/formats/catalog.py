"""Files of item ids and titles, such as those of MovieLens."""

from dataclasses import replace

import pandas as pd

from bipartite_rec.files import PathLike
from bipartite_rec.io.formats.delimited import Body
from bipartite_rec.io.formats.layout import find_layout
from bipartite_rec.io.formats.tables import Reading, column_names
from bipartite_rec.io.formula_escapes import unescape_formulas
from bipartite_rec.io.source import Source, open_sources

# MovieLens 100K marks genres with a 0 or 1 in each of its last columns.
GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
    "Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_SEPARATORS = {"u.item": "|", "movies.dat": "::"}


def read_catalog(path: PathLike) -> pd.DataFrame:
    """The table in a file of titles, or the catalog of a MovieLens folder or zip."""
    source, catalog = open_sources(path)
    return catalog_table(catalog or source)


def catalog_table(source: Source, encoding: str | None = None) -> pd.DataFrame:
    """A catalog as a table of text."""
    how = Reading(_SEPARATORS.get(source.file.name), encoding)
    if (frame := how.typed_frame(source)) is not None:
        return frame
    source, sep = how.text(source)
    if source.file.name in _SEPARATORS:
        # These layouts know no quoting. After a no-break space, a quote that starts a title is text.
        mark = str(sep).encode()
        source = replace(source, data=source.data.replace(mark + b'"', mark + '\xa0"'.encode()))
    layout = find_layout(source, sep, [0, 1])
    names, offset = column_names(layout)
    body = Body(source, layout.sep, layout.lines_above, offset + 2, offset + len(names))
    frame = unescape_formulas(pd.concat(body.columns(range(offset, body.most)), axis=1, keys=names))
    genres = GENRES_100K.split()
    if source.file.name == "u.item" and len(names) > len(genres):
        flags = frame.iloc[:, -len(genres) :].to_numpy() == "1"
        frame["genres"] = ["|".join(g for g, flag in zip(genres, row, strict=True) if flag) for row in flags]
    elif source.file.name == "movies.dat":
        frame = frame.rename(columns={2: "genres"})
    return frame.reset_index(drop=True)
