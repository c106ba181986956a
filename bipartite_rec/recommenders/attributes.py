"""The attributes that a model walks through: who has which value, and what to call it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import Biadjacency, Side, nodes_of
from bipartite_rec.graph.categories import Categories, categories_of

# What `explain` calls the value that stands in for a user's unknown ones.
_VALUE_OF_EVERYONE = "all users"
_MAX_SHARED_VALUES_NAMED = 3


def require_attribute_names(attributes: Any) -> tuple[str, ...]:
    """Return the argument ``attributes`` of a model as distinct names."""
    if attributes is None:
        return ()
    names = [attributes] if isinstance(attributes, str) else attributes
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise UsageError(
            Argument("attributes", bare=True),
            f" must be a list of node attributes, such as ['genres', 'age'], not {attributes!r:.60}.",
        )
    return tuple(dict.fromkeys(names))


class NodeValues(NamedTuple):
    """Which user and which item has which attribute value: two matrices of nodes x values, holding ones."""

    of_users: sparse.csr_array
    of_items: sparse.csr_array


class _SideValues(NamedTuple):
    """The categories of some attributes of one side. Those of all attributes are numbered through."""

    side: Side
    by_attribute: dict[str, Categories]

    @property
    def members(self) -> sparse.csr_array:
        """A matrix of nodes x values."""
        matrices = [categories.members for categories in self.by_attribute.values()]
        return sparse.hstack([sparse.csr_array((len(self.side), 0)), *matrices], format="csr")

    @property
    def labels(self) -> list[str]:
        """What to call each value, such as "genres: Horror"."""
        attributes = self.by_attribute.items()
        return [f"{name}: {value}" for name, categories in attributes for value in categories.values]


class AttributeValues:
    """The values that a graph's users and items have of some attributes.

    Attributes
    ----------
    matrices
        Who has which value, without any names.
    names_by_kind
        The attributes of the "user" side and of the "item" side, those that are left out included.
    """

    def __init__(self, B: Biadjacency, names: Sequence[str], left_out: Collection[str] = ()) -> None:
        self.names_by_kind: dict[str, list[str]] = {"user": [], "item": []}
        self._users = _SideValues(B.user_side, {})
        self._items = _SideValues(B.item_side, {})
        for name in names:
            for side, bare_name in nodes_of(B).sides_with_attribute(name, "Add it with annotate before fit."):
                self.names_by_kind[side.kind].append(bare_name)
                if name not in left_out:
                    values = self._users if side is B.user_side else self._items
                    values.by_attribute[bare_name] = categories_of(side, bare_name)
        self.matrices = NodeValues(self._users.members, self._items.members)

    def of_newcomer(self, attributes: Mapping[str, Any], missing: str) -> np.ndarray:
        """Return a newcomer's values, as positions after those of the items. Left-out ones have none."""
        first_positions = {}
        position = len(self._items.side)
        for name, categories in self._users.by_attribute.items():
            first_positions[name] = position
            position += len(categories.values)

        positions = []
        for given_name, cell in attributes.items():
            name = str(given_name).removeprefix("user:")
            if name not in self.names_by_kind["user"]:
                known = ", ".join(map(repr, self.names_by_kind["user"])) or "none"
                raise DataError(f"The model uses no attribute {name!r} of users. It uses these: {known}.")
            if name not in first_positions:
                continue
            places = self._users.by_attribute[name].places_of(cell)
            if missing == "raise" and -1 in places:
                known = ", ".join(map(repr, self._users.by_attribute[name].values[:10]))
                raise DataError(
                    f"No user has the {name} {cell!r}. Theirs include {known}. With ",
                    Argument("missing", "skip"),
                    " it is passed over.",
                )
            positions += [first_positions[name] + place for place in places if place >= 0]
        return np.unique(np.array(positions, np.intp))

    def user_labels(self) -> list[str]:
        """Return what to call the positions after those of the items."""
        return [*self._users.labels, _VALUE_OF_EVERYONE]

    def shared(self, items: np.ndarray, other_item: int) -> list[str]:
        """Return, for each of `items`, the rarest few values that it shares with `other_item`, as text."""
        members = self.matrices.of_items
        other_values = members[[other_item]].indices
        other_values = other_values[np.argsort(members.sum(axis=0)[other_values], kind="stable")]
        labels = np.array(self._items.labels, object)[other_values]
        has_value = members[items][:, other_values].toarray() > 0
        return ["; ".join(labels[row][:_MAX_SHARED_VALUES_NAMED]) for row in has_value]
