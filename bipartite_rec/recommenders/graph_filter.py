"""GraphFilter: a weighted sum of walks between items, which fits its own coefficients.

The arithmetic is in `filters/`. This module holds the model.
"""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE
from bipartite_rec.recommenders.attributes import AttributeValues, NodeValues, require_attribute_names
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.attribute_walks import AttributeScorer, AttributeWalks
from bipartite_rec.recommenders.filters.blend import Blend, Coefficients
from bipartite_rec.recommenders.filters.fitting import best_matrix_on, fit_coefficients
from bipartite_rec.recommenders.filters.folds import AttributeFolds, link_folds
from bipartite_rec.recommenders.filters.format_1 import SpectralFilter, is_format_1
from bipartite_rec.recommenders.filters.screening import goes_with_links
from bipartite_rec.recommenders.filters.terms import PlainWalks
from bipartite_rec.recommenders.fitted import Fitted, Learned, TrainingData, require_array
from bipartite_rec.recommenders.scorer import Scorer

log = logging.getLogger(__name__)

_USED_ATTRIBUTES = "used_attributes"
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
        An attribute that says nothing about the links is left out.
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
        if data.values is None:
            return self._plain_coefficients(data.graph).to_learned()
        is_used = self._screen(data.graph, data.values)
        if is_used.any():
            coefficients = self._attribute_coefficients(data.graph, data.values.matrices_of(is_used))
        else:
            coefficients = AttributeWalks.from_plain(self._plain_coefficients(data.graph))
        return coefficients.to_learned() | {_USED_ATTRIBUTES: is_used}

    def _plain_coefficients(self, B: Biadjacency) -> Coefficients:
        prior = Coefficients.fixed(PlainWalks, PlainWalks.prior_weights)
        if B.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior
        rng = np.random.default_rng(self.seed)
        return fit_coefficients(PlainWalks, link_folds(B, rng), prior, rng)

    def _screen(self, B: Biadjacency, values: AttributeValues) -> np.ndarray:
        """Mark the attributes that go with the links. Where the links are too few to tell, mark all."""
        is_used = np.ones(len(values), bool)
        if B.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return is_used
        rng = np.random.default_rng(self.seed)
        links_by_kind = {"user": B.matrix.T.tocsr(), "item": B.matrix}
        for attribute, name in enumerate(require_attribute_names(self.attributes)):
            sides = values.members_by_kind(attribute).items()
            is_used[attribute] = any(
                goes_with_links(members, links_by_kind[kind], rng) for kind, members in sides
            )
            if not is_used[attribute]:
                log.info("The attribute %r says nothing about the links, so the model leaves it out.", name)
        return is_used

    def _attribute_coefficients(self, B: Biadjacency, values: NodeValues) -> Coefficients:
        prior = Coefficients.fixed(AttributeWalks, AttributeWalks.prior_weights)
        if B.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior
        rng = np.random.default_rng(self.seed)
        folds = AttributeFolds(B, values, rng)
        fitted = fit_coefficients(AttributeWalks, folds.to_fit_on(), prior, rng)
        # Where attributes say little, the fit can leave a few odd new items at the top of every list. So new
        # items are held down, unless other hidden items clearly show that they belong in the lists.
        matrices = [AttributeWalks.with_new_items_lowered(fitted.matrix, by) for by in _NEW_ITEM_PENALTIES]
        return fitted._replace(matrix=best_matrix_on(folds.to_check_on(), fitted, matrices, rng))

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        if is_format_1(learned):
            return SpectralFilter(data.links, learned)
        if data.values is None:
            return Blend(PlainWalks(data.links), Coefficients.from_learned(learned, PlainWalks))
        is_used = require_array(learned, _USED_ATTRIBUTES, np.bool_, len(data.values))
        terms = AttributeWalks(data.links, data.values.matrices_of(is_used))
        return AttributeScorer(data.links, terms, Coefficients.from_learned(learned, AttributeWalks))
