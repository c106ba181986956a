"""GraphFilter: a weighted sum of walks between items, which fits its own coefficients.

The arithmetic is in `filters/`. This module holds the model, and chooses the links that it is fitted on.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, indptr_of, join_rows, links_of
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE, validation_split
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.blend import Blend, Coefficients
from bipartite_rec.recommenders.filters.fitting import ValidationFold, fit_coefficients
from bipartite_rec.recommenders.filters.format_1 import SpectralFilter, is_format_1
from bipartite_rec.recommenders.filters.terms import PlainWalks
from bipartite_rec.recommenders.fitted import Learned, TrainingData
from bipartite_rec.recommenders.scorer import Scorer

# The links are dealt into this many folds. Only the first few are held out, one at a time.
_N_FOLDS = 10
_MAX_FOLDS_USED = 3
# Up to this many users are fitted on. A further fold is used only while a quarter of them are lacking.
_MAX_USERS = 6144
_MIN_USERS_LACKING = _MAX_USERS // 4
# Short baskets are fitted on too: one for every so many users, with a size drawn from these.
_USERS_PER_BASKET = 3
_BASKET_SIZES = (1, 1, 2, 3, 5, 8)


class GraphFilter(Recommender, built_in=True):
    """The most accurate model for links without times, with nothing to tune: walks that fit themselves.

    A user's links pass up to four times through each of two degree-normalized walks between items. The score
    is a weighted sum of the results' square roots, and of saturated forms of those. The weights vary smoothly
    with the degrees of the item and the user, and with how strongly the walks reach the item.

    `fit` holds out a tenth of the links, finds the coefficients that rank them best for whole users and for
    short baskets, checks them against plain walks, and then uses the whole graph. A graph of under 1,000
    links gets fixed coefficients. Scores and contributions may be negative.

    It is of the family of GF-CF (Shen et al., 2021), BSPM (Choi et al., 2023) and ChebyCF (Kim et al., 2025).

    Parameters
    ----------
    seed
        Decides which links are held out.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [0, 1, 1]], items=["x", "y", "z"])
    >>> br.GraphFilter().fit(B).recommend(0)["item"].tolist()
    ['y', 'z']
    """

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = seed
        self._checked_parameters()

    def _checked_parameters(self) -> dict[str, Any]:
        return {"seed": require_count("seed", self.seed, 0)}

    def _learn(self, data: TrainingData) -> Learned:
        # The eigenvectors in a file of format 1 belong to its graph, so they cannot be kept for another.
        if data.reusable is not None and not is_format_1(data.reusable):
            return data.reusable
        prior = Coefficients.fixed(PlainWalks.n_terms(), PlainWalks.prior_weights)
        if data.graph.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior.to_learned()
        rng = np.random.default_rng(self.seed)
        return fit_coefficients(PlainWalks, _validation_folds(data.graph, rng), prior, rng).to_learned()

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        if is_format_1(learned):
            return SpectralFilter(data.links, learned)
        return Blend(PlainWalks(data.links), Coefficients.from_learned(learned, PlainWalks.n_terms()))


def _validation_folds(B: Biadjacency, rng: np.random.Generator) -> Iterator[ValidationFold]:
    """Hold out one random tenth of the links after another, until there are enough users to fit on."""
    link_folds = rng.permutation(B.matrix.nnz) % _N_FOLDS
    users_lacking = _MAX_USERS
    for fold in range(_MAX_FOLDS_USED):
        train, held_out = validation_split(B, link_folds != fold, link_folds == fold)
        links = links_of(train.matrix)
        has_both = (held_out.row_lengths > 0) & (links.user_degrees > 0)
        users = rng.permutation(np.flatnonzero(has_both))[:users_lacking]
        yield _fold_with_baskets(links, held_out, users, rng)
        users_lacking -= len(users)
        if users_lacking < _MIN_USERS_LACKING:
            return


def _fold_with_baskets(
    links: Links, held_out: CSR, users: np.ndarray, rng: np.random.Generator
) -> ValidationFold:
    """Return a fold whose sources are `users` and some short baskets, in random order.

    A basket is drawn from one user's held-out links, so that the graph knows nothing of it, as for a
    newcomer. The rest of that user's held-out links are to be found from it.
    """
    n_baskets = len(users) // _USERS_PER_BASKET
    basket_users = rng.permutation(np.flatnonzero(held_out.row_lengths > 1))[:n_baskets]
    baskets, basket_targets = _draw_baskets(held_out.take(basket_users), rng)

    order = rng.permutation(len(users) + len(basket_users))
    source_users = np.concatenate([users, basket_users])[order]
    source_links = _concatenate_rows(links.by_user.take(users), baskets).take(order)
    return ValidationFold(
        terms=PlainWalks(links),
        sources=Sources(source_links, source_users, source_links.row_lengths.astype(float)),
        held_out=_concatenate_rows(held_out.take(users), basket_targets).take(order),
        known=join_rows(links.by_user, held_out).take(source_users),
    )


def _draw_baskets(rows: CSR, rng: np.random.Generator) -> tuple[CSR, CSR]:
    """Split each row at random into a short basket and the rest, which is at least one item."""
    basket_sizes = np.minimum(rng.choice(_BASKET_SIZES, rows.n_rows), rows.row_lengths - 1)
    entry_rows = rows.entry_rows
    shuffled_within_rows = rows.indices[np.lexsort((rng.random(len(entry_rows)), entry_rows))]
    basket_ends = rows.indptr[:-1] + basket_sizes
    in_basket = np.arange(len(entry_rows)) < basket_ends[entry_rows]
    baskets = CSR(indptr_of(basket_sizes), shuffled_within_rows[in_basket], UNWEIGHTED)
    rest = CSR(indptr_of(rows.row_lengths - basket_sizes), shuffled_within_rows[~in_basket], UNWEIGHTED)
    return baskets, rest


def _concatenate_rows(first: CSR, second: CSR) -> CSR:
    """Return the rows of `first` and then those of `second`, without values."""
    row_lengths = np.append(first.row_lengths, second.row_lengths)
    return CSR(indptr_of(row_lengths), np.append(first.indices, second.indices), UNWEIGHTED)
