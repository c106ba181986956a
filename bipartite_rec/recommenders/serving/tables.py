"""Lists and explanations as tables, with ids and titles in place of positions."""

from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.engine.lists import Lists
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.side import object_array


def list_table(whose: str, owners: Any, lists: Lists, reasons: np.ndarray | None, side: Side) -> pd.DataFrame:
    """A row for each listed item. The first column, named `whose`, has the `owners`: an id for each list."""
    count, n = lists.items.shape
    listed = slice(None) if (lists.items[:, -1] >= 0).all() else lists.items.ravel() >= 0
    items = lists.items.ravel()[listed]
    columns = {
        whose: owners.repeat(n)[listed],
        "item": side.ids.array.take(items),
        "rank": np.tile(np.arange(1, n + 1), count)[listed],
        "score": lists.scores.ravel()[listed],
    }
    if side.titles is not None:
        columns["title"] = side.title_column.take(items)
    if reasons is not None:
        columns["reasons"] = _id_lists(reasons.reshape(count * n, reasons.shape[2])[listed], side)
    return pd.DataFrame(columns, copy=False)


def _id_lists(positions: np.ndarray, side: Side) -> np.ndarray:
    lists = object_array(side.ids.to_numpy(object)[positions].tolist())
    for row in np.flatnonzero(positions[:, -1] < 0).tolist():
        del lists[row][positions[row].argmin() :]
    return lists


def explanation_table(
    sources: np.ndarray, shares: np.ndarray, side: Side, B: Biadjacency, user: int
) -> pd.DataFrame:
    """A row for each source. Where these are the items of a `user` of `B`, it has that user's ratings."""
    order = np.lexsort((sources, -shares))
    order = order[shares[order] != 0]
    sources, shares = sources[order], shares[order]
    columns = {"source": side.ids.array.take(sources), "contribution": shares.astype(float)}
    if side.titles is not None:
        columns["title"] = side.title_column.take(sources)
    if side.kind == "item" and user >= 0 and "rating" in B.link_values:
        own = slice(*B.matrix.indptr[user : user + 2])
        ratings = B.link_values["rating"][own][np.searchsorted(B.matrix.indices[own], sources)]
        columns["rating"] = pd.Series(ratings).infer_objects().array
    return pd.DataFrame(columns, copy=False)
