"""All the nodes of a graph: which node a key means when it could be on either side.

`Side` finds a node among the users or among the items. `Nodes` puts the sides one after the other, so that
a position counts through the users and then on through the items.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.side import KINDS, Side, object_array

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

    def locate(self, key: Any) -> int:
        """Return the position of the one node that `key` names, on whichever side."""
        sides = [side for side in self._sides_to_try(key) if side.matches(key)]
        if len(sides) > 1:
            raise self._on_both_sides_error(key)
        if sides:
            side = sides[0]
        else:
            # The key is unknown, and the side that it most likely meant will offer the nearest matches.
            side = self.sides[0] if str(key).startswith("user:") else self.sides[-1]
        return self.span(side).start + side.locate(key)

    def _sides_to_try(self, key: Any) -> Sequence[Side]:
        """Return the sides to look for `key` on. A node name beats an id or a title on the other side."""
        if isinstance(key, Hashable):
            for side in self.sides:
                if key in side.position_by_name:
                    return [side]
        return self.sides

    def look_up(self, keys: Any, missing: str = "raise") -> np.ndarray:
        """Return a position for each of `keys`, which may have any form that `Side.key_list` takes.

        With ``missing="skip"``, an unknown key gets -1.
        """
        side = self._stated_side(keys)
        if side is not None:
            found = side.look_up(side.key_list(keys), missing)
            return np.where(found >= 0, found + self.span(side).start, -1)
        if isinstance(keys, pd.Series):
            # This call refuses a Series of numbers by user, as the next one does one by item.
            self.sides[0].key_list(keys)
        key_list = self.sides[-1].key_list(keys)
        for key in {type(key): key for key in key_list}.values():
            # One key of each type is enough to refuse a mask or a list of lists.
            self.sides[-1].require_single_key(key)
        positions = self._match_names(key_list)
        for place in np.flatnonzero(positions < 0):
            key = key_list[place]
            if missing == "raise" or any(side.matches(key) for side in self.sides):
                positions[place] = self.locate(key)
        return positions

    def _stated_side(self, keys: Any) -> Side | None:
        """Return the side that the keys belong to, if there is only one or a column's name tells."""
        if len(self.sides) == 1:
            return self.sides[0]
        if isinstance(keys, pd.DataFrame):
            column_names = [] if "node" in keys else list(keys.columns)
        elif isinstance(keys, pd.Series | pd.Index):
            column_names = [keys.name]
        else:
            return None
        # The items come first, since a table of recommendations has both columns and stands for its items.
        return next((side for side in reversed(self.sides) if side.kind in column_names), None)

    def match(
        self, keys: list[Hashable], kind: Hashable = None, likely_kind: str | None = None
    ) -> np.ndarray:
        """Return a position for each key of a mapping by node, such as a partition; -1 for an unknown key.

        Such a mapping may come from other data, so unknown keys are no error. Node names are matched first,
        and a node that its name has matched is not matched again by an id or a title.

        If `kind` is "user" or "item", ids and titles are of that side. Otherwise a key that fits both
        sides is an error, unless one side alone has all such keys, or the side of `likely_kind` has.
        """
        positions = self._match_names(keys)
        is_matched = np.zeros(len(self), bool)
        is_matched[positions[positions >= 0]] = True
        if is_matched.all():
            return positions

        places = [place for place in np.flatnonzero(positions < 0) if not _is_node_name(keys[place])]
        if places:
            found = self._match_ids_and_titles([keys[place] for place in places], kind, likely_kind)
            positions[places] = np.where(is_matched[found], -1, found)
        return positions

    def _match_names(self, keys: list[Hashable]) -> np.ndarray:
        positions = np.full(len(keys), -1, np.intp)
        for side, offset in self.sides_with_offsets():
            found = np.fromiter(map(side.position_by_name.get, keys, repeat(-1)), np.intp, len(keys))
            positions = np.where(found >= 0, found + offset, positions)
        return positions

    def _match_ids_and_titles(
        self, keys: list[Hashable], kind: Hashable, likely_kind: str | None
    ) -> np.ndarray:
        found_by_kind = {}
        for side, offset in self.sides_with_offsets():
            if kind not in KINDS or side.kind in (kind, "node"):
                found = side.look_up(keys, missing="skip")
                found_by_kind[side.kind] = np.where(found >= 0, found + offset, -1)
        if not found_by_kind:
            return np.full(len(keys), -1)

        sides_matched = np.sum([found >= 0 for found in found_by_kind.values()], axis=0)
        if (sides_matched <= 1).all():
            return np.max(list(found_by_kind.values()), axis=0)
        is_known = sides_matched > 0
        kinds_with_all = [kind for kind, found in found_by_kind.items() if (found[is_known] >= 0).all()]
        if len(kinds_with_all) == 1:
            return found_by_kind[kinds_with_all[0]]
        if likely_kind in kinds_with_all:
            return found_by_kind[likely_kind]
        raise self._on_both_sides_error(keys[int(sides_matched.argmax())])

    def _on_both_sides_error(self, key: Any) -> DataError:
        user, item = (side.nodes[side.matches(key)[0]] for side in self.sides)
        return DataError(f"{key!r} names both a user and an item. Pass {user!r} or {item!r}.")

    def match_nodes(self, other: "Nodes") -> np.ndarray:
        """Return the position here of each node of `other`, or -1. Nodes of one name are the same node."""
        return np.concatenate([self._match_side(side) for side in other.sides])

    def _match_side(self, other: Side) -> np.ndarray:
        for side, offset in self.sides_with_offsets():
            if side is other:
                return offset + np.arange(len(side))
            # Where the names are made from the ids, matching the ids spares us making millions of names.
            if side.kind == other.kind and side.names is None and other.names is None:
                found = side.match_ids(other.ids)
                return np.where(found >= 0, found + offset, -1)
        return self._match_names(other.nodes)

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


def _is_node_name(key: Hashable) -> bool:
    """Tell whether a key is a name such as "user:7", which need not be tried as a title if it is unknown."""
    return isinstance(key, str) and key.startswith(_NODE_NAME_PREFIXES)
