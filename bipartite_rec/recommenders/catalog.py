"""The items that a list may hold, as ``among=`` and ``where=`` choose them."""

from typing import Any

import numpy as np

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph import Side
from bipartite_rec.graph.conditions import Conditions, ValueIndex, require_conditions


class Catalog:
    """The items, with an index of each attribute that a condition has asked for."""

    def __init__(self, items: Side) -> None:
        self.items = items
        self._indexes: dict[str, ValueIndex] = {}

    def allowed(self, among: Any, where: Conditions | None, missing: str) -> np.ndarray | None:
        """Return a mask of the items that are in `among` and meet all of `where`, or None for all items."""
        masks = [
            self._items_with(name, wanted, missing) for name, wanted in require_conditions(where).items()
        ]
        if among is not None:
            masks.append(self.items.mask_of(among, missing))
        return np.all(masks, axis=0) if masks else None

    def _items_with(self, name: str, condition: Any, missing: str) -> np.ndarray:
        """Mark the items whose attribute `name` meets the condition."""
        index = self._index(name)
        mask = index.mask(condition)
        if missing == "raise" and not mask.any() and (message := index.unknown_value_message(condition)):
            raise DataError(message, " With ", Argument("missing", "skip"), " the lists are empty.")
        return mask

    def _index(self, name: str) -> ValueIndex:
        advice = "Add it with annotate before fit, and to save it with the model, name it in "
        name = self.items.require_attribute(name, (advice, Argument("keep"), "."))
        if name not in self._indexes:
            self._indexes[name] = ValueIndex(self.items.attribute(name), name, "item")
        return self._indexes[name]
