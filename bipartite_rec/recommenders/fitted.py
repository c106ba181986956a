"""What a model holds after `fit`: its own copy of the data, what it learned, and its arithmetic."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.engine.csr import CSR, Links, as_csr, side_by_side
from bipartite_rec.engine.lists import Scorer, Sources, TieOrder
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import link_numbers
from bipartite_rec.recommenders.serving.candidates import Catalog

Learned = dict[str, np.ndarray]


@dataclass
class Fitted:
    graph: Biadjacency
    parameters: dict[str, Any]  # as they stood at `fit`
    learned: Learned
    links: Links
    scorer: Scorer
    everyone: Sources
    popularity: TieOrder

    @cached_property
    def seen(self) -> CSR:
        """What each user has or disliked."""
        B = self.graph
        return as_csr(B.matrix) if B.disliked is None else side_by_side(as_csr(B.matrix), as_csr(B.disliked))

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.graph.item_side)


class Moved(NamedTuple):
    """Where each user and each item of a model's graph stands in a graph that has grown from it."""

    users: np.ndarray
    items: np.ndarray


def copied(B: Biadjacency) -> Biadjacency:
    """`B` with links of its own. Kernels check no bounds, so a model shares none with its caller."""
    return _with_arrays(B, np.array)


def read_only(B: Biadjacency) -> Biadjacency:
    """A view of `B` through which its links cannot be changed."""
    return _with_arrays(B, lambda array: np.lib.stride_tricks.as_strided(array, writeable=False))


def _with_arrays(B: Biadjacency, change: Callable[[np.ndarray], np.ndarray]) -> Biadjacency:
    def changed(matrix: sparse.csr_array) -> sparse.csr_array:
        return sparse.csr_array(
            tuple(map(change, (matrix.data, matrix.indices, matrix.indptr))), matrix.shape
        )

    # Not `replace`, which would check every link again.
    other = copy.copy(B)
    vars(other).update(
        matrix=changed(B.matrix),
        link_values={name: change(values) for name, values in B.link_values.items()},
        disliked=None if B.disliked is None else changed(B.disliked),
    )
    return other


def sources_of(links: Links) -> Sources:
    """Every user, with the links as they are."""
    return Sources(links.by_user, np.arange(links.by_user.n_rows), links.user_degrees)


def recency(B: Biadjacency, weight: str | None, half_life: float) -> np.ndarray:
    """For each link of ``B.weighted(weight)``, a half for every `half_life` newer links of that user."""
    times = pd.Series(link_numbers(B, "time", "half_life"))
    users = np.repeat(np.arange(len(B.users)), np.diff(B.matrix.indptr))
    if weight is not None:
        counted = link_numbers(B, weight, "weight") > 0
        times, users = times[counted], users[counted]
    newer = times.groupby(users).rank(method="min", ascending=False).to_numpy() - 1
    return 0.5 ** (newer / half_life)


def require_array(learned: Learned, name: str, dtype: type, *shape: int | None) -> np.ndarray:
    """Return a stored array, if it is finite and of that type and shape. A length of None is any."""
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
