"""The terms of a `GraphFilter` with attributes: walks that also pass through attribute values.

An item's values are a second way from item to item. It needs no link of the item where it arrives, and so
it reaches new items. A user's values are further things that the user has, so they get rows after the
items' in every block. From there a step leads to the users who have that value, and on to their items. That
gives a list to a newcomer who has no links.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, Links, as_csr, join_rows, one_hot_rows, transposed
from bipartite_rec.engine.lanes import pull_lanes
from bipartite_rec.engine.lists import Sources
from bipartite_rec.recommenders.attributes import NodeValues
from bipartite_rec.recommenders.filters.blend import Blend, Coefficients, basis_rows
from bipartite_rec.recommenders.filters.layout import Layout, Path, Step, Trend, Via
from bipartite_rec.recommenders.filters.terms import (
    PLAIN_LAYOUT,
    PLAIN_PRIOR,
    PLAIN_WHITENING_EPSILON,
    PlainWalks,
)
from bipartite_rec.recommenders.scorer import Contributions, LaneScorer

_USERS = Step(0.5)
_COSINE = Step(0.0, via=Via.ITEM_COSINE)
_VALUES = Step(0.0, via=Via.ITEM_VALUES)
_PEERS = Step(0.0, via=Via.FROM_USER_VALUES)

_ATTRIBUTE_PATHS = (
    Path((_COSINE,)),
    Path((_COSINE,), item_exponent=1.0),
    Path((_VALUES,)),
    Path((_USERS, _COSINE)),
    Path((_USERS, _VALUES)),
    Path((_USERS, _USERS, _COSINE)),
    Path((_COSINE, _USERS)),
    Path((_VALUES, _USERS)),
    Path((_VALUES, _USERS, _VALUES)),
    Path((_PEERS,)),
    Path((_PEERS,), item_exponent=1.0),
)
N_NEW_ITEM_TERMS = 4
_IS_NEW = Trend(0)
ATTRIBUTE_LAYOUT = Layout.of(
    paths=[*PLAIN_LAYOUT.paths, *_ATTRIBUTE_PATHS],
    gates=[*(PLAIN_LAYOUT.paths[gate] for gate in PLAIN_LAYOUT.gates), _IS_NEW],
    n_trends=N_NEW_ITEM_TERMS,
)
# To the plain walks, the prior adds one step through the items' values and one through the user's.
ATTRIBUTE_PRIOR = PLAIN_PRIOR | {Path((_VALUES,)): 2.0, Path((_PEERS,), item_exponent=1.0): 1.0}
_ATTRIBUTE_WHITENING_EPSILON = 0.05


def whitening_epsilons() -> np.ndarray:
    """Return one for each basis function.

    Magnifying small differences between the terms of attributes would fit the accidents of a few items.
    """
    epsilons = np.full(2 * ATTRIBUTE_LAYOUT.n_terms + 1, _ATTRIBUTE_WHITENING_EPSILON)
    epsilons[basis_rows(ATTRIBUTE_LAYOUT, PLAIN_LAYOUT.terms)] = PLAIN_WHITENING_EPSILON
    return epsilons


class _ValueStep(NamedTuple):
    """A step from items through their values to items, as a matrix and its transpose."""

    by_value: CSR
    by_item: CSR

    @classmethod
    def of(cls, weights: sparse.csr_array) -> "_ValueStep":
        by_item = as_csr(sparse.csr_array(weights), weighted=True)
        return cls(transposed(by_item, weights.shape[1]), by_item)


class AttributeWalks(PlainWalks):
    """The terms of `PlainWalks`, then those of the paths through attributes, and four of each new item.

    Attributes
    ----------
    n_items
        The number of real items. The rows after theirs stand for the users' values.
    """

    def __init__(self, links: Links, layout: Layout, values: NodeValues) -> None:
        self.n_items = links.by_item.n_rows
        self._user_values = _with_value_of_everyone(values.of_users)
        n_user_values = self._user_values.shape[1]
        super().__init__(_with_empty_items(links, n_user_values), layout)
        self.item_degrees[self.n_items :] = np.maximum(self._user_values.sum(axis=0), 1)

        # A value that only one item has leads nowhere.
        item_values = values.of_items[:, values.of_items.sum(axis=0) > 1].astype(float)
        item_values.resize(len(self.item_degrees), item_values.shape[1])
        self._item_values = item_values
        self._unit_values = unit_tf_idf(item_values)
        self._walk_values = _divided_by_root_degrees(item_values)
        # `Terms` expects a step to carry averages, and so these weights include the roots of the degrees.
        roots = sparse.diags_array(np.sqrt(self.item_degrees))
        self._value_steps = {
            Via.ITEM_COSINE: _ValueStep.of(roots @ self._unit_values),
            Via.ITEM_VALUES: _ValueStep.of(roots @ self._walk_values),
        }

    @staticmethod
    def with_new_items_lowered(matrix: np.ndarray, penalty: float) -> np.ndarray:
        """Return coefficients that give every new item a lower score, by `penalty` times the last gate."""
        lowered = matrix.copy()
        # The last basis function is the constant, and the last gate is 0 but for new items.
        lowered[-1, -1] -= penalty
        return lowered

    def with_user_values(self, sources: Sources) -> Sources:
        """Return the sources with a link to each value that they have as users of the graph.

        A source that has no value gets the one that everyone has.
        """
        if not self._user_values.shape[1]:
            return sources
        is_user = sources.users >= 0
        own_values = self._own_values.take(np.where(is_user, sources.users, self._own_values.n_rows - 1))
        links = join_rows(sources.links, own_values)
        has_value = np.bincount(links.entry_rows[links.indices >= self.n_items], minlength=links.n_rows) > 0
        everyone = one_hot_rows(np.where(has_value, -1, len(self.item_degrees) - 1))
        return sources._replace(links=join_rows(links, everyone))

    @cached_property
    def _own_values(self) -> CSR:
        """Each user's own values, as rows of a block. An empty last row is a newcomer's."""
        own = self._user_values[:, :-1]
        own.resize(own.shape[0] + 1, own.shape[1])
        return self._after_items(own)

    def _after_items(self, user_values: sparse.csr_array) -> CSR:
        """Return a users x values matrix with the values numbered as they are in a block."""
        rows = as_csr(user_values)
        return rows._replace(indices=rows.indices + np.uint32(self.n_items))

    def link_amounts(self, sources: Sources, history_decay: float) -> np.ndarray:
        links = sources.links
        is_value = links.indices >= self.n_items
        value_counts = np.bincount(links.entry_rows[is_value], minlength=links.n_rows)
        value_amounts = 1 / np.maximum(value_counts, 1).repeat(links.row_lengths)
        return np.where(is_value, value_amounts, super().link_amounts(sources, history_decay))

    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        if step.via is Via.USERS:
            super().take_step(step, block, out)
            return
        to_middle, to_items = self._halves[step.via]
        if not len(to_middle.indices) or not len(to_items.indices):
            out.fill(0)
            return
        middle = scratch("on values", to_middle.n_rows * block.shape[1], np.float32)
        middle = middle.reshape(to_middle.n_rows, -1)
        pull_lanes(to_middle, block, out=middle)
        pull_lanes(to_items, middle, self.per_item, out)

    @cached_property
    def _halves(self) -> dict[Via, tuple[CSR, CSR]]:
        """For each way through attributes, the matrices that pull to its middle nodes, and from them."""
        values_by_user = self._after_items(self._user_values)
        users_by_value = transposed(values_by_user, len(self.item_degrees))
        return {
            **self._value_steps,
            Via.FROM_USER_VALUES: (values_by_user, self.links.by_item),
            Via.TO_USER_VALUES: (self.links.by_user, users_by_value),
        }

    def trends_at(self, sources: Sources) -> tuple[np.ndarray, np.ndarray]:
        return self._new_item_terms, np.zeros(len(sources.users), np.intp)

    @cached_property
    def _new_item_terms(self) -> np.ndarray:
        """For each new item: 1, the mean degree of the items like it, its number of values, and their reach.

        The reach is what one step through the values brings to the item from all linked items.
        """
        degrees = self.links.item_degrees
        is_new = degrees == 0
        is_new[self.n_items :] = False
        unit = self._unit_values
        similarity_sums = unit @ (unit.T @ (degrees > 0))
        degree_sums = unit @ (unit.T @ degrees)
        # Every item also counts as a little like one of the mean degree.
        mean_degree = degrees.sum() / max(np.count_nonzero(degrees), 1)
        relative_degrees = (degree_sums / (mean_degree or 1) + 1) / (similarity_sums + 1)
        reach = self._walk_values @ (self._walk_values.T @ (degrees > 0))
        terms = [np.ones(len(degrees)), relative_degrees, np.diff(self._item_values.indptr), reach]
        return np.where(is_new, terms, 0).astype(np.float32)[:, :, None]


class AttributeScorer(LaneScorer):
    """A `Blend` of `AttributeWalks`. It adds the users' values to the sources, and hides their rows again."""

    def __init__(self, links: Links, terms: AttributeWalks, coefficients: Coefficients) -> None:
        super().__init__(links)
        self._terms = terms
        self._blend = Blend(terms, coefficients)

    def score_lanes(self, sources: Sources) -> np.ndarray:
        scores = self._blend.score_lanes(self._terms.with_user_values(sources))
        return scores[: self._terms.n_items]

    def contributions(self, source: Sources, item: int) -> Contributions:
        """Split a score. A position beyond the items is that of one of the source's values."""
        return self._blend.contributions(self._terms.with_user_values(source), item)

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        with_values = self._terms.with_user_values(sources)
        max_values = int((with_values.links.row_lengths - sources.degrees).max(initial=0))
        reasons = self._blend.reasons(with_values, items, k + max_values)
        # Only items are reasons, so the values move to the end and are dropped.
        reasons[reasons >= self._terms.n_items] = -1
        items_first = np.argsort(reasons < 0, axis=2, kind="stable")
        return np.take_along_axis(reasons, items_first, axis=2)[:, :, :k]


def _with_value_of_everyone(user_values: sparse.csr_array) -> sparse.csr_array:
    """Add a last value that all users have, unless the users have no values at all."""
    n_users, n_values = user_values.shape
    if not n_values:
        return user_values
    return sparse.hstack([user_values, sparse.csr_array(np.ones((n_users, 1)))], format="csr")


def _with_empty_items(links: Links, count: int) -> Links:
    """Return the links with `count` further items that have none."""
    by_item = links.by_item._replace(indptr=np.pad(links.by_item.indptr, (0, count), mode="edge"))
    return links._replace(by_item=by_item, item_degrees=np.pad(links.item_degrees, (0, count)))


def unit_tf_idf(members: sparse.csr_array) -> sparse.csr_array:
    """Weigh each value by how rare it is, and give each node's row a length of 1."""
    n_nodes_with_values = np.count_nonzero(np.diff(members.indptr))
    rarities = np.log((n_nodes_with_values + 1) / members.sum(axis=0))
    weighted = members @ sparse.diags_array(rarities)
    lengths = np.sqrt(weighted.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ weighted


def _divided_by_root_degrees(item_values: sparse.csr_array) -> sparse.csr_array:
    """Divide each entry by the roots of its item's number of values, and of its value's number of items."""
    item_factors = np.maximum(item_values.sum(axis=1), 1) ** -0.5
    value_factors = item_values.sum(axis=0) ** -0.5
    return sparse.diags_array(item_factors) @ item_values @ sparse.diags_array(value_factors)
