"""A filter of the walk between items, which fits its own coefficients."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, indptr_of, links_of, side_by_side
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE, validation_split
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.blend import Blend, Recipe
from bipartite_rec.recommenders.filters.examples import Quiz
from bipartite_rec.recommenders.filters.fitting import fit_recipe
from bipartite_rec.recommenders.filters.format_1 import SpectralFilter
from bipartite_rec.recommenders.filters.plain_walks import PLAIN, PlainWalks
from bipartite_rec.recommenders.fitted import Learned, TrainingData
from bipartite_rec.recommenders.scorer import Scorer

_FOLDS = 10
_MOST_FOLDS_USED = 3
_ENOUGH_USERS = 6144
_USERS_PER_BASKET = 3
_BASKET_SIZES = (1, 1, 2, 3, 5, 8)


class GraphFilter(Recommender, built_in=True):
    """The most accurate model for links without times, with nothing to tune: walks that fit themselves.

    A user's links pass up to four times through each of two degree-normalized walks between items. Each
    result is bent, and the score is their weighted sum. The coefficients vary smoothly with the degrees of
    the item and the user, and with how strongly the walks reach the item. `fit` holds out a tenth of the
    links, finds the coefficients that rank them best for whole users and for short baskets, checks them
    against plain walks, and then uses the whole graph. A graph of under 1,000 links gets fixed
    coefficients. Scores and contributions may be negative.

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
        if data.reusable is not None and "vectors" not in data.reusable:
            return data.reusable
        recipe = Recipe.plain(PlainWalks.count(), PLAIN)
        if data.graph.matrix.nnz >= MIN_LINKS_TO_VALIDATE:
            rng = np.random.default_rng(self.seed)
            recipe = fit_recipe(PlainWalks, _quizzes(data.graph, rng), recipe, rng)
        return recipe._asdict()

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        if "vectors" in learned:
            return SpectralFilter(data.links, learned)
        return Blend(PlainWalks(data.links), Recipe.stored(learned, PlainWalks.count()))


def _quizzes(B: Biadjacency, rng: np.random.Generator) -> Iterator[Quiz]:
    """For each of a few tenths of the links: users to find them for, and baskets to find the rest from."""
    folds = rng.permutation(B.matrix.nnz) % _FOLDS
    wanted = _ENOUGH_USERS
    for fold in range(_MOST_FOLDS_USED):
        rest, held = validation_split(B, folds != fold, folds == fold)
        links = links_of(rest.matrix)
        users = rng.permutation(np.flatnonzero((held.row_lengths > 0) & (links.user_degrees > 0)))[:wanted]
        # A basket is made of held-out links too, so that, as for a newcomer, the graph knows nothing of it.
        shoppers = rng.permutation(np.flatnonzero(held.row_lengths > 1))[: len(users) // _USERS_PER_BASKET]
        baskets, others = _drawn_apart(held.take(shoppers), rng)
        order, everyone = rng.permutation(len(users) + len(shoppers)), np.concatenate([users, shoppers])
        own = _one_after_another(links.by_user.take(users), baskets).take(order)
        yield Quiz(
            PlainWalks(links),
            Sources(own, everyone[order], own.row_lengths.astype(float)),
            _one_after_another(held.take(users), others).take(order),
            side_by_side(links.by_user, held).take(everyone[order]),
        )
        if (wanted := wanted - len(users)) < _ENOUGH_USERS // 4:
            return


def _drawn_apart(rows: CSR, rng: np.random.Generator) -> tuple[CSR, CSR]:
    """A short basket out of each row, and the rest, which is one item at least."""
    sizes = np.minimum(rng.choice(_BASKET_SIZES, rows.n_rows), rows.row_lengths - 1)
    owners = np.arange(rows.n_rows).repeat(rows.row_lengths)
    shuffled = rows.indices[np.lexsort((rng.random(len(owners)), owners))]
    drawn = np.arange(len(owners)) < (rows.indptr[:-1] + sizes)[owners]
    return CSR(indptr_of(sizes), shuffled[drawn], UNWEIGHTED), CSR(
        indptr_of(rows.row_lengths - sizes), shuffled[~drawn], UNWEIGHTED
    )


def _one_after_another(first: CSR, second: CSR) -> CSR:
    return CSR(
        indptr_of(np.append(first.row_lengths, second.row_lengths)),
        np.append(first.indices, second.indices),
        UNWEIGHTED,
    )
