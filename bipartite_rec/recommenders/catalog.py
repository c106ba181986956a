"""The items that a list may hold, or the users of an audience, as ``among=`` and ``where=`` choose them."""

from typing import Any

import numpy as np

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph import Side
from bipartite_rec.graph.conditions import Conditions, ValueIndex, require_conditions
from bipartite_rec.graph.item_choices import require_one_list


class Catalog:
    """The nodes of one side, with an index of each attribute that a condition has asked for."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self._indexes: dict[str, ValueIndex] = {}

    def allowed(self, among: Any, where: Conditions | None, missing: str) -> np.ndarray | None:
        """Return a mask of the nodes that are in `among` and meet all of `where`, or None for all."""
        masks = [
            self._nodes_with(name, wanted, missing) for name, wanted in require_conditions(where).items()
        ]
        require_one_list(among)
        if among is not None:
            masks.append(self.side.mask_of(among, missing))
        return np.all(masks, axis=0) if masks else None

    def _nodes_with(self, name: str, condition: Any, missing: str) -> np.ndarray:
        """Mark the nodes whose attribute `name` meets the condition."""
        index = self._index(name)
        mask = index.mask(condition)
        if missing == "raise" and not mask.any() and (message := index.unknown_value_message(condition)):
            raise DataError(message, " With ", Argument("missing", "skip"), " the lists are empty.")
        return mask

    def _index(self, name: str) -> ValueIndex:
        advice = "Add it with annotate before fit, and to save it with the model, name it in "
        name = self.side.require_attribute(name, (advice, Argument("keep"), "."))
        if name not in self._indexes:
            self._indexes[name] = ValueIndex(self.side.attribute(name), name, self.side.kind)
        return self._indexes[name]
