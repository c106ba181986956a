"""One side of a graph, its users or its items: their ids, node names and attributes, and how to find one.

A key is whatever a caller may use to name a node: its id, the id as text, its node name or its title.
A position is a node's place in its side, and so its row or column in the link matrix.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError, UsageError
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.titles import TitleIndex, year_in_title

# A kind's position here is its value of the node attribute `bipartite`.
KINDS = ("user", "item")
MAX_SUGGESTIONS = 3
# An unknown attribute this similar to a known one is probably a slip, as "Genre" is for "genres".
_MIN_NAME_SIMILARITY = 0.85
# A number outside this range is not taken for a year.
FIRST_YEAR = 1000
LAST_YEAR = 2199
# Comparing a misspelled id with more ids than this would make its error slow.
_MAX_IDS_COMPARED = 20_000


def object_array(values: Sequence[Any]) -> np.ndarray:
    """Return an array with one entry for each value. Unlike ``np.array``, it does not unpack tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def id_index(ids: Iterable[Hashable]) -> pd.Index:
    """Return an index in which no id is converted: a tuple stays a tuple, and 1 beside 2.5 stays an int."""
    if isinstance(ids, pd.Index | pd.Series | np.ndarray) and ids.dtype.kind in "iu":
        return pd.Index(np.asarray(ids))
    if isinstance(ids, pd.Index | pd.Series):
        ids = ids.tolist()
    values = object_array([i.item() if isinstance(i, np.number | np.str_) else i for i in ids])
    index = pd.Index(values, dtype=object, tupleize_cols=False)
    if index.inferred_type in ("integer", "string"):
        return index.infer_objects()
    return index


def node_order(ids: pd.Index) -> np.ndarray:
    """Return the positions that sort `ids`: by value, or by text where they do not compare."""
    try:
        return np.asarray(ids.argsort())
    except TypeError:
        texts = [(str(i), repr(i)) for i in ids]
        return np.array(sorted(range(len(ids)), key=texts.__getitem__), dtype=np.intp)


def is_missing(value: Any) -> bool:
    """Tell whether one value is None, NaN or another of pandas' marks for a gap."""
    return pd.isna(value) is True


def split_values(cell: Any) -> list[Any]:
    """Return the values that one node has of an attribute: several in a collection or joined by ``|``.

    >>> split_values("Comedy | Drama"), split_values(1999), split_values(None)
    (['Comedy', 'Drama'], [1999], [])
    """
    if isinstance(cell, str):
        parts = [part.strip() for part in cell.split("|")]
        return [part for part in parts if part]
    values = cell if isinstance(cell, Collection) else [cell]
    return [value for value in values if not is_missing(value)]


def column_name(keys: Any, wanted: Sequence[str]) -> Hashable:
    """Return the name of a Series or an index, or the first of the `wanted` columns of a table; or None."""
    if isinstance(keys, pd.DataFrame):
        return next((name for name in wanted if name in keys), None)
    return keys.name if isinstance(keys, pd.Series | pd.Index) else None


def kind_of_targets(keys: Any) -> str | None:
    """Return "user" or "item" for a table from `similar`, which notes whose ids it holds; else None."""
    if isinstance(keys, pd.DataFrame) and "target" in keys:
        return keys.attrs.get("kind_of_targets")
    return None


class SideUnion(NamedTuple):
    """The nodes of two sides as one side, and the position in it of each node of either."""

    side: "Side"
    old_positions: np.ndarray
    new_positions: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """One side of a bipartite graph, in node order.

    Attributes
    ----------
    kind
        "user" or "item"; or "node" in a one-mode graph that does not say which it holds.
    ids
        The ids from the data, which are distinct. In a graph they are sorted as by `node_order`.
    names
        The node names, if they came from a NetworkX graph. None stands for names such as "user:196".
    attributes
        An object array for each further node attribute, with None where a node lacks it.
    noun
        What a report calls one of these nodes, such as "senator". None stands for `kind`.
    """

    kind: str
    ids: pd.Index
    names: list[Hashable] | None = None
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    noun: str | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def nodes(self) -> list[Hashable]:
        """The node names."""
        if self.names is not None:
            return self.names
        names: list[Hashable] = [f"{self.kind}:{i}" for i in self.ids.tolist()]
        if self.ids.dtype == object and len(set(names)) < len(names):
            repeated = names[int(pd.Index(names).duplicated().argmax())]
            raise DataError(
                f"Two ids of different types would both be the node {repeated!r}. Give the ids one type."
            )
        return names

    def is_consistent(self) -> bool:
        """Tell whether there is a name, and a value of each attribute, for each id."""
        if self.names is not None and len(self.names) != len(self):
            return False
        return all(len(values) == len(self) for values in self.attributes.values())

    def take(self, positions: np.ndarray) -> "Side":
        """Return the nodes at `positions`."""
        names = None if self.names is None else [self.names[p] for p in positions.tolist()]
        attributes = {name: values[positions] for name, values in self.attributes.items()}
        return Side(self.kind, self.ids[positions], names, attributes, self.noun)

    def with_attributes(self, attributes: dict[str, np.ndarray]) -> "Side":
        """Return the same nodes with these attributes added, in place of any of the same name."""
        return Side(self.kind, self.ids, self.names, self.attributes | attributes, self.noun)

    def union(self, newer: "Side") -> SideUnion:
        """Join the nodes of two sides. Where both give a node an attribute, the value of `newer` wins."""
        new_positions = self.match_ids(newer.ids)
        added = np.flatnonzero(new_positions < 0)
        new_positions[added] = len(self) + np.arange(len(added))
        old_positions = np.arange(len(self))
        ids = id_index(self.ids.tolist() + newer.ids[added].tolist())

        attributes: dict[str, np.ndarray] = {}
        for side, positions in ((newer, new_positions), (self, old_positions)):
            for name, values in side.attributes.items():
                joined = attributes.setdefault(name, np.full(len(ids), None))
                lacking = pd.isna(joined[positions])
                joined[positions[lacking]] = values[lacking]

        names = None
        if self.names is not None or newer.names is not None:
            names = self.nodes + [newer.nodes[position] for position in added.tolist()]
            # A node keeps the id that it had first, so 7 does not become the "7" of a newer file.
            stated_ids = np.concatenate([self._stated_ids(), newer._stated_ids()[added]])
            attributes.pop(f"{self.kind}_id", None)
            if not pd.isna(stated_ids).all():
                attributes = {f"{self.kind}_id": stated_ids} | attributes

        order = node_order(ids)
        sorted_positions = np.argsort(order)
        side = Side(self.kind, ids, names, attributes).take(order)
        return SideUnion(side, sorted_positions[old_positions], sorted_positions[new_positions])

    def _stated_ids(self) -> np.ndarray:
        """Return each node's ``user_id`` or ``item_id`` in a NetworkX graph: None if its name is its id."""
        if self.names is None:
            return object_array(self.ids.tolist())
        return self.attributes.get(f"{self.kind}_id", np.full(len(self), None))

    def node_records(self) -> list[tuple[Hashable, dict[str, Any]]]:
        """Return the nodes with fresh attribute dicts, for ``add_nodes_from``."""
        bipartite = KINDS.index(self.kind)
        records: list[dict[str, Any]] = [{"bipartite": bipartite} for _ in range(len(self))]
        columns = {f"{self.kind}_id": self.ids} if self.names is None else {}
        for name, column in (columns | self.attributes).items():
            for record, value in zip(records, column.tolist(), strict=True):
                if value is not None:
                    record[name] = value
        return list(zip(self.nodes, records, strict=True))

    # Attributes.

    @property
    def titles(self) -> np.ndarray | None:
        return self.attributes.get("title")

    @cached_property
    def title_column(self) -> Any:
        """The titles as a pandas array, from which result tables take theirs."""
        return pd.Series(self.titles).array

    def has_attribute(self, name: str) -> bool:
        """Tell whether `attribute` has anything to give under this name."""
        if name in self.attributes or name == f"{self.kind}_id":
            return True
        return name == "year" and not np.isnan(self.years).all()

    def require_attribute(self, name: str, advice: Sequence[Any] = ("Add it with annotate.",)) -> str:
        """Return the name of one of the nodes' attributes, without any prefix such as "item:".

        `advice` holds the parts of the message that ends the error for an unknown name.
        """
        for candidate in (name, name.removeprefix(f"{self.kind}:")):
            if self.has_attribute(candidate):
                return candidate
        name_by_lower_case = {str(known_name).casefold(): known_name for known_name in self.attributes}
        if close := get_close_matches(name.casefold(), name_by_lower_case, 1, cutoff=_MIN_NAME_SIMILARITY):
            advice = [f"Did you mean {name_by_lower_case[close[0]]!r}? ", *advice]
        known = ", ".join(map(repr, self.attributes)) or "none"
        raise DataError(f"The {self.kind}s have no attribute {name!r}. They have {known}. ", *advice)

    def attribute(self, name: str) -> np.ndarray:
        """Return each node's value, or None. A node without a ``year`` gets the one in its title."""
        if name == f"{self.kind}_id":
            return object_array(self.ids.tolist())
        values = self.attributes.get(name)
        if values is None:
            values = np.full(len(self), None)
        if name != "year":
            return values
        from_title = pd.isna(values) & ~np.isnan(self.years)
        values = values.astype(object)
        values[from_title] = self.years[from_title].astype(int).tolist()
        return values

    def attribute_values(self, name: str) -> list[list[Any]]:
        """Return each node's values of an attribute that may have several, such as its genres."""
        return [split_values(cell) for cell in self.attribute(name)]

    def attribute_numbers(self, name: str) -> np.ndarray:
        """Return an attribute as floats, with NaN where a node has no number."""
        values = self.attributes.get(name)
        if values is None:
            return np.full(len(self), np.nan)
        return np.asarray(pd.to_numeric(values, errors="coerce"), float)

    @cached_property
    def years(self) -> np.ndarray:
        """Each node's attribute ``year``, or else the "(1999)" that ends its title; NaN if it has neither."""
        years = _plausible_years(np.floor(self.attribute_numbers("year")))
        if self.titles is None:
            return years
        in_titles = np.array([year_in_title(str(title)) for title in self.titles], float)
        return np.where(np.isnan(years), _plausible_years(in_titles), years)

    # Finding nodes.

    def matches(self, key: Any) -> list[int]:
        """Return every position that `key` names: as an id, a node name, then as an id's text or a title."""
        self.require_single_key(key)
        # Text is never among numeric ids, and pandas is slow to say so.
        if not (isinstance(key, str) and self.ids.dtype.kind in "iu"):
            with suppress(KeyError, TypeError, pd.errors.InvalidIndexError):
                return [int(self.ids.get_loc(key))]
        found = []
        if str(key) in self.position_by_text:
            found.append(self.position_by_text[str(key)])
        elif key in self.position_by_name:
            return [self.position_by_name[key]]
        if isinstance(key, str):
            found += self._title_index.matches(key)
        return list(dict.fromkeys(found))

    def require_single_key(self, key: Any) -> None:
        """Refuse what cannot name one node, such as a list."""
        if isinstance(key, bool) or not isinstance(key, Hashable):
            raise UsageError(f"Name one {self.kind} by its id, node name or title, not by {key!r}.")

    def locate(self, key: Any) -> int:
        """Return the one position that `key` names."""
        found = self.matches(key)
        if len(found) != 1:
            raise self._lookup_error(key, found)
        return found[0]

    def _lookup_error(self, key: Any, found: list[int]) -> DataError:
        """Return the error for a key that names several nodes, or none."""
        if found:
            return DataError(
                f"{key!r} names {len(found)} {self.kind}s: {self.describe(found)}. "
                f"Pass the id, or the node name, such as {self.nodes[found[0]]!r}."
            )
        message = f"There is no {self.kind} {key!r}."
        if nearest := self._nearest(key):
            message += f" The nearest: {self.describe(nearest)}."
        return DataError(message)

    def locate_all(self, keys: Any, missing: str = "raise") -> np.ndarray:
        """Return the position of each of `keys`, which may have any form that `key_list` takes.

        With ``missing="skip"``, unknown keys are left out.
        """
        _, positions = self.keys_and_positions(keys, missing)
        return positions[positions >= 0]

    def mask_of(self, keys: Any, missing: str = "raise") -> np.ndarray:
        """Mark the nodes that `locate_all` finds."""
        return np.bincount(self.locate_all(keys, missing), minlength=len(self)) > 0

    def keys_and_positions(self, keys: Any, missing: str) -> tuple[list[Any], np.ndarray]:
        """Return `keys` as a list, and a position for each, as `look_up` gives it."""
        keys = from_arrow(keys)
        key_list = self.key_list(keys)
        # In a graph with names of its own, such as numbers, one node's name may be another's id.
        # So if a column called "node" holds any node name, we take all its keys for node names.
        if self.names is not None and column_name(keys, [self.kind, "node"]) == "node":
            positions = self.match_names(key_list)
            is_known = positions >= 0
            if is_known.any():
                if missing == "raise" and not is_known.all():
                    unknown = key_list[is_known.argmin()]
                    raise DataError(f"There is no {self.kind} with the node name {unknown!r}.")
                return key_list, positions
        return key_list, self.look_up(key_list, missing)

    def look_up(self, keys: list[Any], missing: str = "raise") -> np.ndarray:
        """Return a position for each key in a list. With ``missing="skip"``, an unknown key gets -1."""
        if len(keys) > 1:
            positions = self.ids.get_indexer(id_index(keys))
        else:
            # For a single key, building an index would take far longer than the loop below.
            positions = np.full(len(keys), -1, np.intp)
        for place in np.flatnonzero(positions < 0).tolist():
            found = self.matches(keys[place])
            if len(found) == 1:
                positions[place] = found[0]
            elif found or missing == "raise":
                raise self._lookup_error(keys[place], found)
        return positions

    def key_list(self, keys: Any) -> list[Any]:
        """Return as a list the keys in any collection, in a Series or in a table; or a single key.

        A table stands for its column that is named after this side, or else for its column ``node``.
        A table from `similar` stands for its targets.
        """
        keys = from_arrow(keys)
        if kind := kind_of_targets(keys):
            if self.kind not in (kind, "node"):
                raise DataError(f"This table lists similar {kind}s, but {self.kind}s are needed here.")
            return keys["target"].tolist()
        if isinstance(keys, pd.DataFrame):
            column = column_name(keys, [self.kind, "node"])
            if column is None:
                raise UsageError(f"The table needs the column {self.kind!r}. Pass the column of ids itself.")
            return keys[column].tolist()
        if isinstance(keys, pd.Series):
            self.refuse_numbers_by_node(keys)
        if isinstance(keys, pd.Series | pd.Index | np.ndarray):
            keys = keys.tolist()
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            return [keys]
        return list(keys)

    def refuse_numbers_by_node(self, series: pd.Series) -> None:
        """Refuse a Series of counts, ratings or scores by node, whose numbers would pass for ids."""
        if series.dtype.kind not in "biuf" or _is_indexed_by_row(series):
            return
        if any(self.matches(label) for label in series.index):
            raise DataError(
                f"This Series holds numbers, and its index names {self.kind}s, so either could be meant. "
                f"Pass its .index, or .tolist() if the numbers are {self.kind} ids."
            )

    def match_names(self, names: list[Hashable]) -> np.ndarray:
        """Return the position of each node name, or -1."""
        return np.fromiter(map(self.position_by_name.get, names, repeat(-1)), np.intp, len(names))

    def match_ids(self, ids: pd.Index) -> np.ndarray:
        """Return the position of each of the `ids` of other data, or -1. The id 7 matches 7.0 and "7"."""
        positions = self.ids.get_indexer(ids)
        if self.ids.dtype == ids.dtype and ids.dtype != object:
            return positions
        # One odd id makes a file's whole column text, and "7" there is the 7 of another file.
        unmatched = np.flatnonzero(positions < 0)
        positions[unmatched] = [self.position_by_text.get(str(i), -1) for i in ids[unmatched].tolist()]
        return positions

    def describe(self, positions: Sequence[int]) -> str:
        """Return some nodes' ids with their titles, for a message."""
        ids = self.ids[list(positions)].tolist()
        titles = self.attribute("title")[list(positions)]
        descriptions = [
            f"{i!r} ({title})" if title else repr(i) for i, title in zip(ids, titles, strict=True)
        ]
        return ", ".join(descriptions)

    def _nearest(self, key: Any) -> list[int]:
        """Return the positions that an unknown key most likely meant."""
        text = str(key).removeprefix(f"{self.kind}:")
        if self.ids.dtype.kind in "iu" and text.removeprefix("-").isdecimal():
            distances = np.abs(self.ids.to_numpy(float) - float(text))
            return np.argsort(distances, kind="stable")[:MAX_SUGGESTIONS].tolist()
        if by_title := self._title_index.nearest(text, MAX_SUGGESTIONS):
            return by_title
        if self.ids.dtype.kind in "iu":
            # No number is near to a word.
            return []
        known = list(self.position_by_text)
        if len(known) > _MAX_IDS_COMPARED:
            known = [i for i in known if i[:3] == text[:3]][:_MAX_IDS_COMPARED]
        closest = get_close_matches(text, known, MAX_SUGGESTIONS, cutoff=0.0)
        return [self.position_by_text[i] for i in closest]

    @cached_property
    def position_by_text(self) -> dict[str, int]:
        """The position of each id, by the id's text."""
        return {str(i): position for position, i in enumerate(self.ids.tolist())}

    @cached_property
    def position_by_name(self) -> dict[Hashable, int]:
        """The position of each node, by its node name."""
        return {node: position for position, node in enumerate(self.nodes)}

    @cached_property
    def _title_index(self) -> TitleIndex:
        return TitleIndex(() if self.titles is None else self.titles)


def _plausible_years(numbers: np.ndarray) -> np.ndarray:
    return np.where((numbers >= FIRST_YEAR) & (numbers <= LAST_YEAR), numbers, np.nan)


def _is_indexed_by_row(series: pd.Series) -> bool:
    """Tell whether the index holds only row numbers, as that of a table's column or of a plain list does."""
    index = series.index
    if index.names != [None] or index.dtype.kind not in "iu":
        return False
    # These are the names that `value_counts` gives its result, whose index holds the values that it counted.
    is_column = series.name not in (None, "count", "proportion")
    return is_column or index.equals(pd.RangeIndex(len(index)))


def stated_popularity(sides: Iterable[Side], degrees: np.ndarray) -> np.ndarray:
    """Return each node's attribute ``popularity``, or its degree if that is no finite number from 0 up."""
    stated = np.concatenate([side.attribute_numbers("popularity") for side in sides])
    is_usable = np.isfinite(stated) & (stated >= 0)
    return np.where(is_usable, stated, degrees)
