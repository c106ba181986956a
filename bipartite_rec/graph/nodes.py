"""All the nodes of a graph: which node a key means when it could be on either side.

`Side` finds a node among the users or among the items. `Nodes` puts the sides one after the other, so that
a position counts through the users and then on through the items. It answers two kinds of question:

- `locate` and `locate_all` are for nodes that a caller picks out, such as those to label. Each key must name
  exactly one node, by the rule of `Side.matches`. In a column called "node", node names are tried first.
- `match` is for the keys of data by node, such as a partition. Such data may come from another graph, so an
  unknown key is no error. Its keys are usually node names, which are therefore tried first.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.side import KINDS, Side, column_name, kind_of_targets, object_array

_NODE_NAME_PREFIXES = tuple(f"{kind}:" for kind in KINDS)


@dataclass(frozen=True, eq=False, repr=False)
class Nodes:
    """The users and then the items of a bipartite graph, or the one side of a projection or a map."""

    sides: tuple[Side, ...]

    def __len__(self) -> int:
        return sum(len(side) for side in self.sides)

    @cached_property
    def names(self) -> list[Hashable]:
        """The node names."""
        return list(chain.from_iterable(side.nodes for side in self.sides))

    def sides_with_offsets(self) -> Iterator[tuple[Side, int]]:
        """Yield each side, with the position of its first node."""
        offset = 0
        for side in self.sides:
            yield side, offset
            offset += len(side)

    def span(self, side: Side) -> slice:
        """Return the positions of the nodes of `side`, which is one of `sides`."""
        offset = 0 if side is self.sides[0] else len(self.sides[0])
        return slice(offset, offset + len(side))

    def has_attribute(self, name: str) -> bool:
        return any(side.has_attribute(name) for side in self.sides)

    def attribute(self, name: str) -> np.ndarray:
        """Return each node's value, as `Side.attribute` gives it."""
        return np.concatenate([side.attribute(name) for side in self.sides])

    # Nodes that a caller picks out.

    def locate(self, key: Any) -> int:
        """Return the position of the one node that `key` names, on whichever side."""
        side, position = self.locate_on_side(key)
        return self.span(side).start + position

    def locate_on_side(self, key: Any) -> tuple[Side, int]:
        """Return the side of the one node that `key` names, and its position in that side."""
        sides = [side for side in self.sides if side.matches(key)]
        if len(sides) > 1:
            raise self._on_both_sides_error(key)
        if sides:
            side = sides[0]
        else:
            # The key is unknown, and the side that it most likely meant will offer the nearest matches.
            side = self.sides[0] if str(key).startswith("user:") else self.sides[-1]
        return side, side.locate(key)

    def locate_all(self, keys: Any) -> np.ndarray:
        """Return the position of each of `keys`, which may have any form that `Side.key_list` takes."""
        key_list, column = self._keys_and_column(keys)
        if column in KINDS:
            side = self.side_of_kind(column)
            if side is None:
                raise DataError(
                    f"These are {column}s, by the name of their column, but there are only "
                    f"{self.sides[0].kind}s to choose from. If the name misleads, pass .tolist()."
                )
            return self.span(side).start + side.look_up(key_list)
        if column == "node":
            positions = self.match_names(key_list)
        else:
            positions = np.full(len(key_list), -1, np.intp)
        for place in np.flatnonzero(positions < 0).tolist():
            positions[place] = self.locate(key_list[place])
        return positions

    def _keys_and_column(self, keys: Any) -> tuple[list[Any], Hashable]:
        """Return the keys as a list, and the name of their column, which may tell their side."""
        keys = from_arrow(keys)
        if kind := kind_of_targets(keys):
            return keys["target"].tolist(), kind
        # The items come first, since a table of recommendations has both columns and stands for its items.
        column = column_name(keys, ["node", *(side.kind for side in reversed(self.sides))])
        if isinstance(keys, pd.DataFrame) and column is not None:
            return keys[column].tolist(), column
        # Counts of users by item are named "user", so the index may name nodes of either side.
        if isinstance(keys, pd.Series) and len(self.sides) > 1:
            self.sides[0].refuse_numbers_by_node(keys)
        return self.sides[-1].key_list(keys), column

    def sides_with_attribute(self, name: str, advice: str) -> list[tuple[Side, str]]:
        """Return each side that has an attribute, with its name without any prefix such as "user:".

        `advice` ends the error if no side has it.
        """
        found = []
        for side in self.sides:
            bare_name = name.removeprefix(f"{side.kind}:")
            if side.has_attribute(bare_name):
                found.append((side, bare_name))
        if not found:
            known = ", ".join(repr(other) for side in self.sides for other in side.attributes) or "none"
            raise DataError(f"The nodes have no attribute {name!r}. They have {known}. {advice}")
        return found

    def side_of_kind(self, kind: Hashable) -> Side | None:
        """Return the side that holds the users, or the items. A side of the kind "node" may hold either."""
        return next((side for side in self.sides if side.kind in (kind, "node")), None)

    def _on_both_sides_error(self, key: Any) -> DataError:
        user, item = (side.nodes[side.matches(key)[0]] for side in self.sides)
        return DataError(
            f"{key!r} names both a user and an item. Pass {user!r} or {item!r}. Where a call takes several "
            "nodes, it also takes a Series or table whose column of ids is named 'user' or 'item'."
        )

    # The keys of data by node.

    def match(self, keys: list[Any], kind: Hashable = None, likely_kind: str | None = None) -> np.ndarray:
        """Return a position for each key of a mapping by node; -1 for an unknown key.

        If `kind` is "user" or "item", the keys are those of that side. Otherwise they are node names, or else
        ids and titles. If any of those fits both sides, all are taken on the side of `likely_kind`, and
        without one that is an error.
        """
        if kind in KINDS:
            return self._match_on_side(keys, kind)
        positions = self.match_names(keys)
        is_matched = np.zeros(len(self), bool)
        is_matched[positions[positions >= 0]] = True
        if is_matched.all():
            return positions

        places = [place for place in np.flatnonzero(positions < 0) if not self._is_node_name(keys[place])]
        if places:
            found = self._match_ids_and_titles([keys[place] for place in places], likely_kind)
            # Where a node's own name is a key, another key that happens to be its title means something else.
            positions[places] = np.where(is_matched[found], -1, found)
        return positions

    def match_all(self, keys: Any) -> np.ndarray:
        """Return what `match` does for keys of any form, among which a node may occur more than once."""
        key_list, column = self._keys_and_column(keys)
        if column in KINDS:
            return self._match_on_side(key_list, column)
        positions = self.match_names(key_list)
        unmatched = np.flatnonzero(positions < 0)
        positions[unmatched] = self.match([key_list[place] for place in unmatched])
        return positions

    def match_names(self, names: list[Hashable]) -> np.ndarray:
        """Return the position of each node name, or -1."""
        positions = np.full(len(names), -1, np.intp)
        for side, offset in self.sides_with_offsets():
            found = side.match_names(names)
            positions = np.where(found >= 0, found + offset, positions)
        return positions

    def _is_node_name(self, key: Hashable) -> bool:
        """Tell whether an unknown key is the name of a node of another graph, and so no id or title."""
        if isinstance(key, str):
            return key.startswith(_NODE_NAME_PREFIXES)
        return self._has_names_that_are_not_text

    @cached_property
    def _has_names_that_are_not_text(self) -> bool:
        return any(not isinstance(name, str) for side in self.sides for name in side.names or ())

    def _match_on_side(self, keys: list[Any], kind: Hashable) -> np.ndarray:
        side = self.side_of_kind(kind)
        if side is None:
            return np.full(len(keys), -1, np.intp)
        found = side.look_up(keys, missing="skip")
        return np.where(found >= 0, found + self.span(side).start, -1)

    def _match_ids_and_titles(self, keys: list[Any], likely_kind: str | None) -> np.ndarray:
        found_by_side = np.array([self._match_on_side(keys, side.kind) for side in self.sides])
        fits_both_sides = (found_by_side >= 0).sum(axis=0) > 1
        if not fits_both_sides.any():
            return found_by_side.max(axis=0)
        if likely_kind is None:
            raise self._on_both_sides_error(keys[int(fits_both_sides.argmax())])
        return found_by_side[KINDS.index(likely_kind)]

    def match_nodes(self, other: "Nodes") -> np.ndarray:
        """Return the position here of each node of `other`, or -1. Nodes of one name are the same node."""
        return np.concatenate([self._match_nodes_of_side(side) for side in other.sides])

    def _match_nodes_of_side(self, other: Side) -> np.ndarray:
        for side, offset in self.sides_with_offsets():
            if side is other:
                return offset + np.arange(len(side))
            # Where the names are made from the ids, matching the ids spares us making millions of names.
            if side.kind == other.kind and side.names is None and other.names is None:
                found = side.match_ids(other.ids)
                return np.where(found >= 0, found + offset, -1)
        return self.match_names(other.nodes)

    def values_by_node(self, mapping: Mapping[Any, Any] | pd.Series, argument: str) -> np.ndarray:
        """Return each node's value in a dict or Series by node, or None. `argument` names it in errors."""
        keys = list(mapping.keys())
        kind = mapping.index.name if isinstance(mapping, pd.Series) else None
        positions = self.match(keys, kind)
        is_known = positions >= 0
        if not is_known.any():
            raise DataError(
                Argument(argument),
                f" holds none of the nodes, such as {self.names[-1]!r}. Key it by node name, id or title.",
            )
        if np.bincount(positions[is_known]).max() > 1:
            raise DataError(Argument(argument), " has several values for one node. Keep one for each.")
        given_values = object_array([value for _, value in mapping.items()])
        values = np.full(len(self), None)
        values[positions[is_known]] = given_values[is_known]
        return values
