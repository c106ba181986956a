"""What a model learns from at `fit`, and what it holds afterwards."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, Links, as_csr, join_rows
from bipartite_rec.engine.lists import Lists, Query
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.graph.occurrences import Occurrences
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE
from bipartite_rec.recommenders.attributes import AttributeValues
from bipartite_rec.recommenders.candidates import Candidates, lists_from_every_score
from bipartite_rec.recommenders.catalog import Catalog
from bipartite_rec.recommenders.scorer import Scorer
from bipartite_rec.resource_limits import require_memory
from bipartite_rec.similarity import Similarity

# The arrays that the slow or random part of a fit finds, by name. A model file stores them.
Learned = dict[str, np.ndarray]
BYTES_PER_LISTED_ITEM = 80


class LinkAttributes(NamedTuple):
    """The edge attributes that a model's scores depend on."""

    weight: str | None = None
    uses_time: bool = False

    @property
    def names(self) -> list[str]:
        names = [] if self.weight is None else [self.weight]
        if self.uses_time:
            names.append("time")
        return names


class TrainingData(NamedTuple):
    """What a model is being fitted on."""

    graph: Biadjacency  # The model's own copy.
    links: Links  # Its links, with the weights that the model asked for.
    as_given: GraphLike  # The same data as the caller passed it, for a function of the caller's.
    previous: "Fitted | None" = None  # In `update`, the state of the model that is being updated.
    values: AttributeValues | None = None  # Once the model has learned: the attributes that it walks through.

    @property
    def reusable(self) -> Learned | None:
        """In `update`, what the previous model learned, if it had enough links to validate that on."""
        if self.previous is None or len(self.previous.scorer.links.by_user.indices) < MIN_LINKS_TO_VALIDATE:
            return None
        return self.previous.learned


@dataclass
class Fitted:
    """The state of a fitted model.

    Attributes
    ----------
    graph
        The model's own copy of the data.
    parameters
        The arguments of its constructor as they stood at `fit`, in their standard form.
    learned
        The arrays that it learned.
    scorer
        What makes its lists.
    built_in_scorer
        The same, unless a subclass defines ``score_users``. Then it is what ``super().score_users`` uses,
        or None if the subclass derives from `Recommender` itself.
    values
        The values of the node attributes that the model walks through, if any.
    swapped
        The same model on the graph with its sides swapped, once `audience` has fitted that.
    """

    graph: Biadjacency
    parameters: dict[str, Any]
    learned: Learned
    scorer: Scorer
    built_in_scorer: Scorer | None
    values: AttributeValues | None = None
    swapped: "Fitted | None" = None

    @cached_property
    def seen(self) -> CSR:
        """The items that each user has or disliked."""
        linked = as_csr(self.graph.matrix)
        if self.graph.disliked is None:
            return linked
        return join_rows(linked, as_csr(self.graph.disliked))

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.graph.item_side)

    @cached_property
    def user_catalog(self) -> Catalog:
        return Catalog(self.graph.user_side)

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.graph.matrix)

    def lists(
        self, query: Query, executor: Any = None, candidates: Candidates = None, with_own_items: bool = False
    ) -> Lists:
        """Answer any query, also one that has no sources, or asks for more items than are allowed.

        `with_own_items` says that the query's `exclude` may lack the items that a source has.
        """
        n = min(query.n, len(query.tie_order.order))
        n_sources = len(query.sources.users)
        if n == 0 or n_sources == 0:
            return Lists.empty(n_sources, max(n, 1))
        require_room_for_lists(n * n_sources, BYTES_PER_LISTED_ITEM)
        if candidates is not None or with_own_items:
            return lists_from_every_score(self.scorer, query._replace(n=n), candidates, executor)
        return self.scorer.lists(query._replace(n=n), executor)


def require_room_for_lists(rows: int, bytes_per_row: int) -> None:
    advice = ("Ask for a smaller ", Argument("n", bare=True), ", or for fewer users.")
    require_memory("The lists", rows, bytes_per_row, *advice, unit="rows")


def copied(B: Biadjacency) -> Biadjacency:
    """Return `B` with links of its own. Kernels check no bounds, so a model shares none with its caller."""
    return _with_arrays(B, np.array)


def read_only(B: Biadjacency) -> Biadjacency:
    """Return a view of `B` through which its links cannot be changed."""
    return _with_arrays(B, lambda array: np.lib.stride_tricks.as_strided(array, writeable=False))


def _with_arrays(B: Biadjacency, convert: Callable[[np.ndarray], np.ndarray]) -> Biadjacency:
    """Return `B` with `convert` applied to each array of its links."""

    def converted(matrix: sparse.csr_array) -> sparse.csr_array:
        arrays = (convert(matrix.data), convert(matrix.indices), convert(matrix.indptr))
        return sparse.csr_array(arrays, matrix.shape)

    occurrences = B.occurrences
    if occurrences is not None:
        values = {name: convert(column) for name, column in occurrences.values.items()}
        occurrences = Occurrences(convert(occurrences.users), convert(occurrences.items), values)
    # We go around `dataclasses.replace`, which would check every link again.
    result = copy.copy(B)
    vars(result).update(
        matrix=converted(B.matrix),
        link_values={name: convert(values) for name, values in B.link_values.items()},
        disliked=None if B.disliked is None else converted(B.disliked),
        occurrences=occurrences,
    )
    return result


def require_array(learned: Learned, name: str, dtype: type, *shape: int | None) -> np.ndarray:
    """Return a stored array, if it is finite and of that type and shape. A length of None is any length."""
    array = learned.get(name)
    if not (
        isinstance(array, np.ndarray)
        and np.issubdtype(array.dtype, dtype)
        and array.dtype.isnative
        and array.ndim == len(shape)
        and all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))
        and np.isfinite(array).all()
    ):
        raise DataError(f"The learned array {name!r} is missing, or does not fit the graph.")
    return array
