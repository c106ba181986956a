"""From the names that a caller gives to the items that a list starts from, and those that it may hold."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import Side
from bipartite_rec.graph.side import MAX_SUGGESTIONS, id_index
from bipartite_rec.graph.titles import split_title


def look_up(side: Side, names: Any, missing: str) -> tuple[list[Hashable], np.ndarray]:
    """`names` as a list, and the position of each; with ``missing="skip"``, -1 for an unknown one.

    A lone name counts as a list of one, and a table as its column of ids.
    """
    if isinstance(names, pd.DataFrame):
        if side.kind not in names:
            raise UsageError(f"The table needs the column {side.kind!r}. Pass the column of ids itself.")
        names = names[side.kind]
    elif isinstance(names, pd.Series):
        _refuse_numbers_by_name(side, names)
    names = names.tolist() if isinstance(names, pd.Series | pd.Index | np.ndarray) else names
    names = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if len(names) == 1 and len(found := side.matches(names[0])) == 1:  # far quicker than the general way
        return names, np.array(found)
    if not names:
        return names, np.empty(0, np.intp)
    if missing == "raise":
        return names, side.locate_all(names)
    positions = side.ids.get_indexer(id_index(names))
    for place in np.flatnonzero(positions < 0):
        if side.matches(names[place]):
            positions[place] = side.locate(names[place])
    return names, positions


def positions_of(side: Side, names: Any, missing: str) -> np.ndarray:
    """The positions of the known ones among `names`, in their order."""
    found = look_up(side, names, missing)[1]
    return found[found >= 0]


def _refuse_numbers_by_name(side: Side, series: pd.Series) -> None:
    """Ratings, scores or stock by item would pass for ids."""
    index = series.index
    row_numbers = (
        index.names == [None]
        and index.dtype.kind in "iu"
        and (series.name is not None or index.equals(pd.RangeIndex(len(index))))
    )
    if series.dtype.kind in "biuf" and not row_numbers and any(side.matches(label) for label in index):
        raise DataError(
            f"This Series holds numbers, and its index names {side.kind}s, so either could be meant. "
            f"Pass its .index, or .tolist() if the numbers are {side.kind} ids."
        )


class Catalog:
    """The items, by name and by attribute."""

    def __init__(self, items: Side) -> None:
        self.items = items
        self._holders: dict[str, dict[str, list[int]]] = {}

    def allowed(self, among: Any, where: Mapping[str, Any] | None, missing: str) -> np.ndarray | None:
        """A mask of the items that are in `among` and meet every condition of `where`; None for all."""
        if not (where is None or isinstance(where, Mapping)):
            raise UsageError(
                Argument("where", bare=True),
                f" must be a dict, such as {{'genres': 'Horror'}}, not {where!r}.",
            )
        chosen = [self._having(name, wanted, missing) for name, wanted in (where or {}).items()]
        if among is not None:
            chosen.append(positions_of(self.items, among, missing))
        masks = [np.bincount(positions, minlength=len(self.items)) > 0 for positions in chosen]
        return np.all(masks, axis=0) if masks else None

    def _having(self, name: str, wanted: Any, missing: str) -> np.ndarray:
        holders, texts = self._holders_by_value(name), _texts(wanted)
        found = [position for text in texts for position in holders.get(text, ())]
        if texts and not found and missing == "raise":
            nearest = get_close_matches(texts[0], holders, MAX_SUGGESTIONS, cutoff=0.0)
            raise DataError(
                f"No item has {wanted!r} as its {name!r}. The nearest: {', '.join(map(repr, nearest))}.",
                " With ",
                Argument("missing", "skip"),
                " the lists are empty.",
            )
        return np.array(found, np.intp)

    def _holders_by_value(self, name: str) -> dict[str, list[int]]:
        if name not in self._holders:
            holders = defaultdict(list)
            for position, value in enumerate(self._attribute(name)):
                parts = value.split("|") if isinstance(value, str) and "|" in value else ()
                for text in _texts(value) + [part.strip() for part in parts]:
                    holders[text].append(position)
            self._holders[name] = dict(holders)
        return self._holders[name]

    def _attribute(self, name: str) -> Collection[Any]:
        attributes, titles = self.items.attributes, self.items.titles
        if name in attributes:
            return attributes[name]
        if name == "year" and titles is not None:
            years = [split_title(str(title))[1] for title in titles]
            if any(years):
                return years
        raise DataError(
            f"The items have no attribute {name!r}. They have {', '.join(map(repr, attributes)) or 'none'}. "
            "Set it on the item nodes before fit, and to save it with the model, name it in ",
            Argument("keep"),
            ".",
        )


def _texts(value: Any) -> list[str]:
    """One value or several, as text, under which 1999, 1999.0 and "1999" are the same."""
    several = isinstance(value, Collection) and not isinstance(value, str)
    values: Collection[Hashable] = value if several else [value]
    return [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values if v is not None]
