"""GraphFilter: a weighted sum of walks between items, which fits its own coefficients.

The arithmetic is in `filters/`. This module holds the model.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE
from bipartite_rec.recommenders.attributes import AttributeValues, require_attribute_names
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.attribute_walks import AttributeScorer, AttributeWalks
from bipartite_rec.recommenders.filters.blend import Blend, Coefficients
from bipartite_rec.recommenders.filters.fitting import best_matrix_on, fit_coefficients
from bipartite_rec.recommenders.filters.folds import AttributeFolds, link_folds
from bipartite_rec.recommenders.filters.format_1 import SpectralFilter, is_format_1
from bipartite_rec.recommenders.filters.terms import PlainWalks
from bipartite_rec.recommenders.fitted import Fitted, Learned, TrainingData
from bipartite_rec.recommenders.scorer import Scorer

# These are tried in this order, and a milder one is taken only if it is clearly better.
_NEW_ITEM_PENALTIES = (64, 16, 8, 4, 2, 1, 0)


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
    attributes
        Node attributes of either side, such as ``["genres", "year", "age"]``; "user:age" names one side only.
        The walks then pass through their values too, and so reach new items and serve newcomers.
    seed
        Decides which links are held out.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [0, 1, 1]], items=["x", "y", "z"])
    >>> br.GraphFilter().fit(B).recommend(0)["item"].tolist()
    ['y', 'z']
    """

    def __init__(self, *, attributes: Sequence[str] | None = None, seed: int = 0) -> None:
        self.attributes = attributes
        self.seed = seed
        self._checked_parameters()

    def _checked_parameters(self) -> dict[str, Any]:
        names = require_attribute_names(self.attributes)
        return {"attributes": list(names) or None, "seed": require_count("seed", self.seed, 0)}

    def _attribute_values(self, B: Biadjacency) -> AttributeValues | None:
        names = require_attribute_names(self.attributes)
        return AttributeValues(B, names) if names else None

    def _for_swapped_sides(self, fitted: Fitted) -> Recommender:
        if fitted.values is None:
            return self
        names = fitted.values.names_by_kind
        swapped = [f"item:{name}" for name in names["user"]] + [f"user:{name}" for name in names["item"]]
        return self.with_parameters(attributes=swapped)

    def _learn(self, data: TrainingData) -> Learned:
        # The eigenvectors in a file of format 1 belong to its graph, so they cannot be kept for another.
        if data.reusable is not None and not is_format_1(data.reusable):
            return data.reusable
        terms = PlainWalks if data.values is None else AttributeWalks
        prior = Coefficients.fixed(terms, terms.prior_weights)
        if data.graph.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior.to_learned()
        rng = np.random.default_rng(self.seed)
        if data.values is None:
            return fit_coefficients(terms, link_folds(data.graph, rng), prior, rng).to_learned()

        folds = AttributeFolds(data.graph, data.values.matrices, rng)
        fitted = fit_coefficients(terms, folds.to_fit_on(), prior, rng)
        # Where attributes say little, the fit can leave a few odd new items at the top of every list. So new
        # items are held down, unless other hidden items clearly show that they belong in the lists.
        matrices = [AttributeWalks.with_new_items_lowered(fitted.matrix, by) for by in _NEW_ITEM_PENALTIES]
        return fitted._replace(matrix=best_matrix_on(folds.to_check_on(), fitted, matrices, rng)).to_learned()

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        if is_format_1(learned):
            return SpectralFilter(data.links, learned)
        if data.values is None:
            return Blend(PlainWalks(data.links), Coefficients.from_learned(learned, PlainWalks))
        terms = AttributeWalks(data.links, data.values.matrices)
        return AttributeScorer(data.links, terms, Coefficients.from_learned(learned, AttributeWalks))
