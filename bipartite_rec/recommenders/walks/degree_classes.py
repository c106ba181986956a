"""Collaborative filtering with few items and many users, without comparing any two users.

Most similarities are the number of shared items, divided by a function of the two users' degrees. So all
users of one degree can be added up beforehand, into one matrix of items x items. Weighing those matrices
gives one for each degree of a source, and a source's scores are the sum of its items' rows in that matrix.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, as_csr, balanced_blocks
from bipartite_rec.engine.formulas import SCORE, Scaling, weigh
from bipartite_rec.engine.lists import Plan, Sources
from bipartite_rec.engine.products import Product
from bipartite_rec.recommenders.walks.walk import Walk

# With so many sources for each item, this is cheaper than comparing the users.
_MIN_SOURCES_PER_ITEM = 20
# Building the matrices takes about 35 bytes an entry.
_MAX_MATRIX_ENTRIES = 2e6


class _ItemMatrices(NamedTuple):
    """A matrix of items x items for each degree of a source, one under another."""

    degrees: np.ndarray  # In ascending order.
    rows: CSR
    row_totals: np.ndarray  # What each row adds to the sum of the similarities.
    own_weights: np.ndarray  # For each degree, the similarity of two users who have it and share one item.


def degree_classes_pay(walk: Walk, sources: Sources) -> bool:
    """Tell whether `degree_class_plan` can make the lists of this walk, and would be faster."""
    n_items = len(walk.item_sizes)
    is_linear_in_shared_items = walk.formula.total == 0 and not walk.neighbors and not walk.masked
    if not is_linear_in_shared_items or len(sources.users) < _MIN_SOURCES_PER_ITEM * n_items:
        return False
    return len(np.unique(walk.user_sizes)) * n_items**2 <= _MAX_MATRIX_ENTRIES


def degree_class_plan(walk: Walk, sources: Sources) -> Plan:
    """Return a plan whose scores are right for every item but a source's own, which no list holds."""
    matrices = _item_matrices(walk, np.unique(np.maximum(sources.degrees, 1)))
    blocks = balanced_blocks(sources.degrees * len(walk.item_sizes))
    return Plan(partial(_score, walk, matrices), blocks)


def _item_matrices(walk: Walk, source_degrees: np.ndarray) -> _ItemMatrices:
    n_items = len(walk.item_sizes)
    links = walk.links.by_user.to_scipy(n_items)
    user_degrees = np.unique(walk.user_sizes)
    links_by_degree = (links[walk.user_sizes == degree] for degree in user_degrees)
    shared_users = np.array([(part.T @ part).toarray() for part in links_by_degree])

    weights = np.array(
        [[weigh(walk.formula, 1.0, own, other) for other in user_degrees] for own in source_degrees]
    )
    own_weights = np.array([weigh(walk.formula, 1.0, degree, degree) for degree in source_degrees])
    matrices = np.tensordot(weights, shared_users, axes=1)
    # An item shares all its users with itself, so the diagonal has the sum of their weights.
    row_totals = matrices.diagonal(axis1=1, axis2=2).ravel()
    rows = as_csr(sparse.csr_array(matrices.reshape(-1, n_items)), weighted=True)
    return _ItemMatrices(source_degrees, rows, row_totals, own_weights)


def _score(walk: Walk, matrices: _ItemMatrices, sources: Sources) -> Product:
    n_sources = len(sources.users)
    sent = walk.sent(sources)
    classes = np.searchsorted(matrices.degrees, np.maximum(sources.degrees, 1))
    link_sources = sent.entry_rows
    link_rows = classes[link_sources] * len(walk.item_sizes) + sent.indices
    divisors = np.ones(n_sources)
    if walk.average:
        # A user of the graph is no neighbor of their own.
        own_weights = np.where(sources.users >= 0, matrices.own_weights[classes], 0)
        of_others = sent.scaled(matrices.row_totals[link_rows] - own_weights[link_sources])
        totals = np.bincount(link_sources, of_others.data, n_sources)
        divisors = np.where(totals > 0, totals, 1)
    left = sent._replace(indices=link_rows.astype(np.uint32))
    return Product(left, matrices.rows, Scaling(SCORE, divisors, walk.item_sizes))
