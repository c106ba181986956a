"""The links that `GraphFilter` holds out to fit on, and the sources that are to find them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import (
    CSR,
    UNWEIGHTED,
    Links,
    as_csr,
    empty_rows,
    indptr_of,
    join_rows,
    links_of,
)
from bipartite_rec.engine.lists import NEWCOMER, Sources
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.pairs import select_entries
from bipartite_rec.holdout.masks import validation_split
from bipartite_rec.recommenders.attributes import NodeValues
from bipartite_rec.recommenders.filters.attribute_walks import ATTRIBUTE_LAYOUT, AttributeWalks
from bipartite_rec.recommenders.filters.fitting import ValidationFold
from bipartite_rec.recommenders.filters.terms import PLAIN_LAYOUT, PlainWalks

# The links are dealt into this many folds. Only the first few are held out, one at a time.
_N_FOLDS = 10
_MAX_FOLDS_USED = 3
# The fit takes a quarter as many users as the graph has, within these bounds.
_USERS_PER_FITTED_USER = 4
_MIN_USERS = 1536
_MAX_USERS = 6144
# A further fold is used only while this share of those users is lacking.
_MIN_SHARE_LACKING = 0.25
# Short baskets are fitted on too: one for every so many users, with a size drawn from these.
_USERS_PER_BASKET = 3
_BASKET_SIZES = (1, 1, 2, 3, 5, 8)


# With attributes, each fold takes all links from this share of the items, which then stand for new ones.
_HIDDEN_ITEM_SHARE = 0.1
# There is one source that ranks only those items, and one that has no links, for every so many users.
_USERS_PER_NEW_ITEM_SOURCE = 10
_USERS_PER_EMPTY_SOURCE = 8
# This share of the newcomers comes without attributes.
_ANONYMOUS_SHARE = 0.3


class _Tasks(NamedTuple):
    """Some sources, each of which stands for a user, and the links that each is to find."""

    users: np.ndarray
    links: CSR
    targets: CSR

    @classmethod
    def concatenate(cls, parts: Sequence["_Tasks"]) -> "_Tasks":
        users, links, targets = zip(*parts, strict=True)
        return cls(np.concatenate(users), _concatenate_rows(links), _concatenate_rows(targets))

    def take(self, rows: np.ndarray) -> "_Tasks":
        return _Tasks(self.users[rows], self.links.take(rows), self.targets.take(rows))

    def as_sources(self, users: np.ndarray) -> Sources:
        return Sources(self.links, users, self.links.row_lengths.astype(float))


def link_folds(B: Biadjacency, rng: np.random.Generator) -> Iterator[ValidationFold]:
    """Hold out one random tenth of the links after another, until there are enough users to fit on.

    The sources are users and some short baskets, in random order.
    """
    fold_of_link = rng.permutation(B.matrix.nnz) % _N_FOLDS
    users_wanted = int(np.clip(len(B.users) // _USERS_PER_FITTED_USER, _MIN_USERS, _MAX_USERS))
    users_lacking = users_wanted
    for fold in range(_MAX_FOLDS_USED):
        train, held_out = validation_split(B, fold_of_link != fold, fold_of_link == fold)
        links = links_of(train.matrix)
        whole_users = _whole_users(links, held_out, users_lacking, rng)
        baskets = _baskets(held_out, len(whole_users.users) // _USERS_PER_BASKET, rng)
        tasks = _Tasks.concatenate([whole_users, baskets])
        tasks = tasks.take(rng.permutation(len(tasks.users)))
        known = join_rows(links.by_user, held_out).take(tasks.users)
        yield ValidationFold(
            PlainWalks(links, PLAIN_LAYOUT), tasks.as_sources(tasks.users), tasks.targets, known
        )
        users_lacking -= len(whole_users.users)
        if users_lacking < users_wanted * _MIN_SHARE_LACKING:
            return


class AttributeFolds:
    """Folds that each lack a tenth of the links, and all the links of a tenth of the items.

    Most sources rank all items, and find a tenth of their links to old and hidden items alike. That sets new
    items on the scale of the old. The others rank only the hidden items, and find all their links to them.
    """

    def __init__(self, B: Biadjacency, values: NodeValues, rng: np.random.Generator) -> None:
        self._matrix = B.matrix
        self._values = values
        self._rng = rng
        self._has_values = np.diff(values.of_items.indptr) > 0
        self._fold_of_link = rng.permutation(B.matrix.nnz) % _N_FOLDS
        self._fold_of_item = rng.permutation(len(B.items)) / len(B.items) // _HIDDEN_ITEM_SHARE

    def to_fit_on(self) -> Iterator[ValidationFold]:
        for number in range(_MAX_FOLDS_USED):
            yield self._fold(number, with_other_sources=True)

    def to_check_on(self) -> ValidationFold:
        """Return a fold with other links and other hidden items, whose sources are whole users."""
        return self._fold(_MAX_FOLDS_USED, with_other_sources=False)

    def _fold(self, number: int, with_other_sources: bool) -> ValidationFold:
        rng = self._rng
        link_items = self._matrix.indices
        is_hidden = self._has_values & (self._fold_of_item == number)
        is_drawn = self._fold_of_link == number
        links = links_of(self._links_where(~is_drawn & ~is_hidden[link_items]))
        can_be_found = (links.item_degrees > 0) | self._has_values
        held_out = as_csr(self._links_where(is_drawn & can_be_found[link_items]))

        parts = [_whole_users(links, held_out, _MAX_USERS // _MAX_FOLDS_USED, rng)]
        n_users = len(parts[0].users) if with_other_sources else 0
        parts.append(_baskets(held_out, n_users // _USERS_PER_BASKET, rng))
        parts.append(_users_without_links(held_out, n_users // _USERS_PER_EMPTY_SOURCE, rng))
        to_hidden_items = as_csr(self._links_where(is_hidden[link_items]))
        parts.append(_whole_users(links, to_hidden_items, n_users // _USERS_PER_NEW_ITEM_SOURCE, rng))
        sizes = [len(part.users) for part in parts]
        order = rng.permutation(sum(sizes))
        tasks = _Tasks.concatenate(parts).take(order)
        is_newcomer = np.repeat([False, True, True, False], sizes)[order]
        ranks_only_hidden = np.repeat([False, False, False, True], sizes)[order]

        terms = AttributeWalks(links, ATTRIBUTE_LAYOUT, self._values)
        is_anonymous = is_newcomer & (rng.random(len(order)) < _ANONYMOUS_SHARE)
        sources = terms.with_user_values(tasks.as_sources(np.where(is_anonymous, NEWCOMER, tasks.users)))
        # The rows of the users' values are in neither mask.
        masks = np.zeros((2, len(terms.item_degrees)), bool)
        masks[0, : terms.n_items] = True
        masks[1, : terms.n_items] = is_hidden
        known = as_csr(self._matrix).take(tasks.users)
        return ValidationFold(terms, sources, tasks.targets, known, masks, ranks_only_hidden.astype(np.intp))

    def _links_where(self, is_kept: np.ndarray) -> sparse.csr_array:
        return select_entries(self._matrix, np.flatnonzero(is_kept))


def _whole_users(links: Links, held_out: CSR, count: int, rng: np.random.Generator) -> _Tasks:
    """Draw users who have both links and held-out links."""
    has_both = (held_out.row_lengths > 0) & (links.user_degrees > 0)
    users = rng.permutation(np.flatnonzero(has_both))[:count]
    return _Tasks(users, links.by_user.take(users), held_out.take(users))


def _users_without_links(held_out: CSR, count: int, rng: np.random.Generator) -> _Tasks:
    """Draw users who are to find their held-out links by their attributes alone."""
    users = rng.permutation(np.flatnonzero(held_out.row_lengths))[:count]
    return _Tasks(users, empty_rows(len(users)), held_out.take(users))


def _baskets(held_out: CSR, count: int, rng: np.random.Generator) -> _Tasks:
    """Draw short baskets, each from one user's held-out links, so that the graph knows nothing of it.

    The rest of that user's held-out links, which is one at least, are to be found from it.
    """
    users = rng.permutation(np.flatnonzero(held_out.row_lengths > 1))[:count]
    rows = held_out.take(users)
    basket_sizes = np.minimum(rng.choice(_BASKET_SIZES, rows.n_rows), rows.row_lengths - 1)
    entry_rows = rows.entry_rows
    shuffled_within_rows = rows.indices[np.lexsort((rng.random(len(entry_rows)), entry_rows))]
    basket_ends = rows.indptr[:-1] + basket_sizes
    in_basket = np.arange(len(entry_rows)) < basket_ends[entry_rows]
    baskets = CSR(indptr_of(basket_sizes), shuffled_within_rows[in_basket], UNWEIGHTED)
    rest = CSR(indptr_of(rows.row_lengths - basket_sizes), shuffled_within_rows[~in_basket], UNWEIGHTED)
    return _Tasks(users, baskets, rest)


def _concatenate_rows(parts: Sequence[CSR]) -> CSR:
    """Return the rows of one matrix after another, without values."""
    row_lengths = np.concatenate([part.row_lengths for part in parts])
    return CSR(indptr_of(row_lengths), np.concatenate([part.indices for part in parts]), UNWEIGHTED)
