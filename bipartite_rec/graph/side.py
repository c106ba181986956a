"""The users or the items of a graph: their ids, node names and attributes, and how to find one."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.titles import TitleIndex

KINDS = ("user", "item")  # a kind's position is its `bipartite` value
SUGGESTIONS = 3
_MOST_COMPARED = 20_000


def object_array(values: Sequence[Any]) -> np.ndarray:
    """One entry a value, tuples included."""
    return np.fromiter(values, dtype=object, count=len(values))


def id_index(ids: Iterable[Hashable]) -> pd.Index:
    """An index in which every id stays what it is."""
    if isinstance(ids, pd.Index | pd.Series | np.ndarray) and ids.dtype.kind in "iu":
        return pd.Index(np.asarray(ids))
    ids = ids.tolist() if isinstance(ids, pd.Index | pd.Series) else ids
    values = object_array([i.item() if isinstance(i, np.number | np.str_) else i for i in ids])
    index = pd.Index(values, dtype=object, tupleize_cols=False)
    return index.infer_objects() if index.inferred_type in ("integer", "string") else index


def node_order(ids: pd.Index) -> np.ndarray:
    """The positions that sort `ids`: by value, or by text where they do not compare."""
    try:
        return np.asarray(ids.argsort())
    except TypeError:
        return np.array(sorted(range(len(ids)), key=lambda p: (str(ids[p]), repr(ids[p]))), dtype=np.intp)


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """One side of a bipartite graph, in node order.

    Attributes
    ----------
    kind
        "user" or "item".
    ids
        The ids from the data, distinct and sorted as by `node_order`.
    names
        The node names of someone else's graph; None for ours, such as "user:196".
    attributes
        An object array for each further node attribute, with None where a node lacks it.
    """

    kind: str
    ids: pd.Index
    names: list[Hashable] | None = None
    attributes: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def nodes(self) -> list[Hashable]:
        """The node names."""
        if self.names is not None:
            return self.names
        names: list[Hashable] = [f"{self.kind}:{i}" for i in self.ids.tolist()]
        if self.ids.dtype == object and len(set(names)) < len(names):
            twin = names[int(pd.Index(names).duplicated().argmax())]
            raise DataError(
                f"Two ids of different types would both be the node {twin!r}. Give the ids one type."
            )
        return names

    @property
    def titles(self) -> np.ndarray | None:
        return self.attributes.get("title")

    @cached_property
    def title_column(self) -> Any:
        """The titles as a pandas array, from which result tables take theirs."""
        return pd.Series(self.titles).array

    def take(self, positions: np.ndarray) -> "Side":
        """The nodes at `positions`."""
        names = None if self.names is None else [self.names[p] for p in positions.tolist()]
        attributes = {name: column[positions] for name, column in self.attributes.items()}
        return Side(self.kind, self.ids[positions], names, attributes)

    def node_records(self) -> list[tuple[Hashable, dict[str, Any]]]:
        """The nodes with fresh attribute dicts, for ``add_nodes_from``."""
        side = KINDS.index(self.kind)
        records: list[dict[str, Any]] = [{"bipartite": side} for _ in range(len(self))]
        columns = {f"{self.kind}_id": self.ids} if self.names is None else {}
        for name, column in (columns | self.attributes).items():
            for record, value in zip(records, column.tolist(), strict=True):
                if value is not None:
                    record[name] = value
        return list(zip(self.nodes, records, strict=True))

    def matches(self, key: Any) -> list[int]:
        """The positions that `key` names: as an id, a node name, then as an id's text form or a title."""
        if isinstance(key, bool) or not isinstance(key, Hashable):
            raise ValueError(f"Name one {self.kind} by its id, node name or title, not by {key!r}.")
        with suppress(KeyError, TypeError, pd.errors.InvalidIndexError):
            return [int(self.ids.get_loc(key))]
        if key in self._by_node and str(key) not in self.by_text:
            return [self._by_node[key]]
        as_id = [self.by_text[str(key)]] if str(key) in self.by_text else []
        return list(dict.fromkeys(as_id + (self._by_title.matches(key) if isinstance(key, str) else [])))

    def locate(self, key: Any) -> int:
        """The one position that `key` names."""
        found = self.matches(key)
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(
                f"{key!r} names {len(found)} {self.kind}s: {self.describe(found)}. "
                f"Pass the id, or the node name, such as {self.nodes[found[0]]!r}."
            )
        nearest = self.describe(self._nearest(key))
        raise DataError(
            f"There is no {self.kind} {key!r}." + (f" The nearest: {nearest}." if nearest else "")
        )

    def locate_all(self, keys: Any) -> np.ndarray:
        """The position of each of `keys`; a lone id or title counts as a list of one, a table as its ids."""
        if isinstance(keys, pd.DataFrame):
            if self.kind not in keys:
                raise ValueError(f"The table needs the column {self.kind!r}. Pass the column of ids itself.")
            keys = keys[self.kind]
        keys = [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else list(keys)
        positions = self.ids.get_indexer(id_index(keys))
        for missing in np.flatnonzero(positions < 0):
            positions[missing] = self.locate(keys[missing])
        return positions

    def describe(self, positions: Sequence[int]) -> str:
        """Ids with their titles, for a message."""
        ids = self.ids[list(positions)].tolist()
        titles = [None if self.titles is None else self.titles[p] for p in positions]
        return ", ".join(
            repr(i) + (f" ({title})" if title else "") for i, title in zip(ids, titles, strict=True)
        )

    def _nearest(self, key: Any) -> list[int]:
        text = str(key).removeprefix(f"{self.kind}:")
        if self.ids.dtype.kind in "iu" and text.removeprefix("-").isdecimal():
            distance = np.abs(self.ids.to_numpy(float) - float(text))
            return np.argsort(distance, kind="stable")[:SUGGESTIONS].tolist()
        if by_title := self._by_title.nearest(text, SUGGESTIONS):
            return by_title
        known = list(self.by_text)
        if len(known) > _MOST_COMPARED:
            known = [i for i in known if i[:3] == text[:3]][:_MOST_COMPARED]
        return [self.by_text[i] for i in get_close_matches(text, known, SUGGESTIONS, cutoff=0.0)]

    @cached_property
    def by_text(self) -> dict[str, int]:
        """The position of each id's text form."""
        return {str(i): position for position, i in enumerate(self.ids.tolist())}

    @cached_property
    def _by_node(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    @cached_property
    def _by_title(self) -> TitleIndex:
        return TitleIndex(() if self.titles is None else self.titles)
