"""User-item data as arrays: what every public function turns its input into."""

from collections.abc import Collection, Hashable, Iterable, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import Argument, DataError, require_attribute_name
from bipartite_rec.files import PathLike
from bipartite_rec.graph import from_networkx, to_networkx
from bipartite_rec.graph.side import KINDS, Side, id_index, node_order
from bipartite_rec.graph.sparse_checks import canonical_copy, require_sound
from bipartite_rec.memory import require_memory

_NODE_BYTES = 600


@dataclass(frozen=True, eq=False, repr=False)
class Biadjacency:
    """A bipartite graph as arrays, for data too big for NetworkX. It is accepted wherever a graph is.

    Make one with `read`, `from_frame`, `from_graph` or `from_scipy`, and treat it as read-only.

    Attributes
    ----------
    matrix
        A ``scipy.sparse.csr_array`` of users x items, with 1.0 for each link and sorted indices.
    user_side, item_side
        The ids, node names and node attributes of each side.
    link_values
        An array for each edge attribute, such as ``rating`` and ``time``, in the order of
        ``matrix.indices``. NaN or None marks a link that lacks it.
    disliked
        The pairs rated under ``min_rating`` or marked negative, in the form of `matrix`; or None.
    graph_attributes
        What NetworkX keeps in ``G.graph``.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 1], [0, 1]], users=["ann", "bob"])
    >>> B
    <Biadjacency: 2 users, 2 items, 3 links>
    >>> list(B.to_graph().edges("user:bob"))
    [('user:bob', 'item:1')]
    """

    matrix: sparse.csr_array
    user_side: Side
    item_side: Side
    link_values: dict[str, np.ndarray] = field(default_factory=dict)
    disliked: sparse.csr_array | None = None
    graph_attributes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.require_intact()

    @classmethod
    def read(cls, path: PathLike, **options: Any) -> "Biadjacency":
        """Read a file, folder or zip. The options are those of `read_graph`."""
        from bipartite_rec.io.reader import read_biadjacency

        return read_biadjacency(path, **options)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **options: Any) -> "Biadjacency":
        """Take a table with a row for each link. The options are those of `bipartite_rec.from_frame`."""
        from bipartite_rec.io.frames import biadjacency_from_frame

        return biadjacency_from_frame(frame, **options)

    @classmethod
    def from_graph(cls, G: nx.Graph, users: Iterable[Hashable] | None = None) -> "Biadjacency":
        """Take a NetworkX graph. Its sides come from `users`, or else from the attribute ``bipartite``."""
        return cls(*from_networkx.unpack(G, users, keep=None))

    @classmethod
    def from_scipy(
        cls, matrix: Any, users: Iterable[Hashable] | None = None, items: Iterable[Hashable] | None = None
    ) -> "Biadjacency":
        """Take a sparse or dense matrix of users x items, whose ids are 0, 1, ... unless given.

        A positive entry is a link, and a negative one a dislike. Unless all the positive entries are 1, they
        become the links' ``rating``. An entry that is stored twice is added up. A pandas table, such as a
        pivot table, brings its own labels, and its NaN is no link.
        """
        if isinstance(matrix, pd.DataFrame):
            users, items = (
                matrix.index if users is None else users,
                matrix.columns if items is None else items,
            )
            if all(dtype.kind in "biuf" for dtype in matrix.dtypes):
                matrix = matrix.astype(float).fillna(0)
        values = canonical_copy(matrix)
        sides = []
        for axis, (kind, given) in enumerate(zip(KINDS, (users, items), strict=True)):
            ids = id_index(np.arange(values.shape[axis]) if given is None else given)
            if len(ids) != values.shape[axis]:
                raise DataError(
                    f"The matrix has {values.shape[axis]} {kind}s, but {len(ids)} {kind} ids came with it."
                )
            if ids.has_duplicates:
                twin = ids[ids.duplicated()].tolist()[0]
                raise DataError(f"The {kind} id {twin!r} is given twice. Make the ids distinct.")
            if not ids.is_monotonic_increasing:
                order = node_order(ids)
                ids, values = ids[order], (values[:, order] if axis else values[order]).sorted_indices()
            sides.append(Side(kind, ids))
        ratings = {} if ((values.data == 1) | (values.data < 0)).all() else {"rating": values.data}
        B = cls(with_values(values, np.ones(values.nnz)), sides[0], sides[1], ratings)
        return B.disliking(values.data < 0)

    @property
    def users(self) -> pd.Index:
        """The user ids, one for each row."""
        return self.user_side.ids

    @property
    def items(self) -> pd.Index:
        """The item ids, one for each column."""
        return self.item_side.ids

    @property
    def nodes(self) -> list[Hashable]:
        """The node names: users, then items."""
        return self.user_side.nodes + self.item_side.nodes

    def to_graph(self) -> nx.Graph:
        """Return the same data as a NetworkX graph, with ratings, times, titles and dislikes."""
        self.require_intact()
        nodes = sum(self.matrix.shape)
        require_memory("The graph", nodes, _NODE_BYTES, "Keep it as a Biadjacency.", unit="nodes")
        return to_networkx.bipartite_graph(
            self.matrix,
            self.user_side,
            self.item_side,
            self.link_values,
            self.disliked,
            self.graph_attributes,
        )

    def require_intact(self) -> None:
        """Refuse arrays that do not fit each other, as after a change in place. Kernels check no index."""
        shape = len(self.user_side), len(self.item_side)
        for name, matrix in (("matrix", self.matrix), ("disliked", self.disliked)):
            if name == "matrix" or matrix is not None:
                require_sound(matrix, shape, f"The Biadjacency's {name}")
        sized: list[tuple[int, Sized]] = [(self.matrix.nnz, column) for column in self.link_values.values()]
        for side in (self.user_side, self.item_side):
            sized += [(len(side), own) for own in (side.names, *side.attributes.values()) if own is not None]
        if any(len(column) != size for size, column in sized):
            raise DataError("The Biadjacency's attributes do not match its links and nodes. Make it again.")

    def side_named(self, name: str) -> Side:
        """The "users" or the "items", with every attribute that their nodes have in a graph."""
        return self.item_side if name == "items" else self._users_with_dislikes

    @cached_property
    def _users_with_dislikes(self) -> Side:
        return to_networkx.with_dislikes(self.user_side, self.item_side, self.disliked)

    def link_numbers(self, name: str, purpose: str | Argument) -> np.ndarray:
        """The edge attribute `name` as floats. `purpose` says in an error what needs one on every link."""
        values = self.link_values.get(name, np.full(self.matrix.nnz, None))
        numbers = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
        if (faulty := np.flatnonzero(~np.isfinite(numbers))).size:
            value = values[faulty[0]]
            found = "has none" if value is None or value != value else f"has {value!r}"
            raise DataError(
                purpose,
                f" needs a number as {name!r} on every link, but {self._link_name(faulty[0])} {found}. "
                "Give every link one, or do without ",
                purpose,
                ".",
            )
        return numbers

    def weighted(self, weight: str | None) -> sparse.csr_array:
        """The link matrix holding the edge attribute `weight`, or `matrix` for None. Zero is no link."""
        if weight is None:
            return self.matrix
        require_attribute_name(weight)
        values = self.link_numbers(weight, Argument("weight", weight))
        if (negative := np.flatnonzero(values < 0)).size:
            raise DataError(
                f"Weights cannot be negative, but {self._link_name(negative[0])} has {weight} "
                f"{values[negative[0]]:g}. Shift the values, or leave ",
                Argument("weight"),
                " out.",
            )
        matrix = with_values(self.matrix, values).copy()
        matrix.eliminate_zeros()
        return matrix

    def select_links(self, keep: np.ndarray) -> "Biadjacency":
        """Every node, and the links marked in `keep`, a mask in the order of ``matrix.indices``."""
        kept = np.flatnonzero(keep)
        starts = np.searchsorted(kept, self.matrix.indptr).astype(self.matrix.indptr.dtype)
        matrix = sparse.csr_array(
            (np.ones(len(kept)), self.matrix.indices[kept], starts), shape=self.matrix.shape
        )
        return replace(self, matrix=matrix, link_values={k: v[kept] for k, v in self.link_values.items()})

    def disliking(self, marked: np.ndarray) -> "Biadjacency":
        """The same, with the links that are `marked` turned into dislikes."""
        if not marked.any():
            return self
        disliked = replace(self, link_values={}).select_links(marked).matrix
        disliked = disliked if self.disliked is None else disliked.maximum(self.disliked)
        return replace(self.select_links(~marked), disliked=disliked)

    def _link_name(self, link: int) -> str:
        user = int(np.searchsorted(self.matrix.indptr, link, side="right")) - 1
        return (
            f"the link ({self.user_side.nodes[user]!r}, {self.item_side.nodes[self.matrix.indices[link]]!r})"
        )

    def __repr__(self) -> str:
        return (
            f"<Biadjacency: {len(self.users):,} users, {len(self.items):,} items, {self.matrix.nnz:,} links>"
        )


GraphLike: TypeAlias = nx.Graph | Biadjacency
SameKind = TypeVar("SameKind", bound=GraphLike)


def as_biadjacency(G: GraphLike, *keep: str | None) -> Biadjacency:
    """Convert a public function's input. Of a graph's edge attributes, only those in `keep` are read."""
    if isinstance(G, Biadjacency):
        G.require_intact()
        return G
    wanted: Collection[str] = [name for name in keep if isinstance(name, str)]
    return Biadjacency(*from_networkx.unpack(G, None, wanted))


def with_all_attributes(G: GraphLike) -> Biadjacency:
    """Convert the input of a function that returns data."""
    return as_biadjacency(G) if isinstance(G, Biadjacency) else Biadjacency.from_graph(G)


def in_kind_of(G: SameKind, B: Biadjacency) -> SameKind:
    """`B`, as a graph if `G` is one."""
    return cast(SameKind, B if isinstance(G, Biadjacency) else B.to_graph())


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """A matrix that shares the pattern of `matrix` and holds `values`."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
