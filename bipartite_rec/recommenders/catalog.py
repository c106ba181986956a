"""The items that a list may hold, as ``among=`` and ``where=`` choose them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import Side
from bipartite_rec.graph.side import MAX_SUGGESTIONS, split_values


class Catalog:
    """The items, with an index of each attribute that a condition has asked for."""

    def __init__(self, items: Side) -> None:
        self.items = items
        self._indexes: dict[str, dict[str, list[int]]] = {}

    def allowed(self, among: Any, where: Mapping[str, Any] | None, missing: str) -> np.ndarray | None:
        """Return a mask of the items that are in `among` and meet all of `where`, or None for all items."""
        if not (where is None or isinstance(where, Mapping)):
            raise UsageError(
                Argument("where", bare=True),
                f" must be a dict, such as {{'genres': 'Horror'}}, not {where!r}.",
            )
        selections = [self._items_with(name, wanted, missing) for name, wanted in (where or {}).items()]
        if among is not None:
            selections.append(self.items.locate_all(among, missing))
        if not selections:
            return None
        masks = [np.bincount(positions, minlength=len(self.items)) > 0 for positions in selections]
        return np.all(masks, axis=0)

    def _items_with(self, name: str, wanted: Any, missing: str) -> np.ndarray:
        """Return the positions of the items whose attribute `name` has the value `wanted`, or one of them."""
        index = self._index(name)
        is_several = isinstance(wanted, Collection) and not isinstance(wanted, str)
        texts = [_as_text(value) for value in (wanted if is_several else [wanted]) if value is not None]
        positions = [position for text in texts for position in index.get(text, ())]
        if texts and not positions and missing == "raise":
            nearest = get_close_matches(texts[0], index, MAX_SUGGESTIONS, cutoff=0.0)
            raise DataError(
                f"No item has {wanted!r} as its {name!r}. The nearest: {', '.join(map(repr, nearest))}.",
                " With ",
                Argument("missing", "skip"),
                " the lists are empty.",
            )
        return np.array(positions, np.intp)

    def _index(self, name: str) -> dict[str, list[int]]:
        """Return the positions of the items that have each value of an attribute."""
        if name in self._indexes:
            return self._indexes[name]
        if not self.items.has_attribute(name):
            known = ", ".join(map(repr, self.items.attributes)) or "none"
            raise DataError(
                f"The items have no attribute {name!r}. They have {known}. "
                "Set it on the item nodes before fit, and to save it with the model, name it in ",
                Argument("keep"),
                ".",
            )
        index = defaultdict(list)
        for position, cell in enumerate(self.items.attribute(name)):
            values = split_values(cell)
            # Text may also be asked for whole, bars and all.
            if isinstance(cell, str) and values != [cell]:
                values.append(cell)
            for value in values:
                index[_as_text(value)].append(position)
        self._indexes[name] = dict(index)
        return self._indexes[name]


def _as_text(value: Any) -> str:
    """Return a text under which 1999, 1999.0 and "1999" are the same."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value)
