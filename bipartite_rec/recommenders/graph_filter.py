"""GraphFilter: a weighted sum of walks between items, which fits its own coefficients.

The arithmetic is in `filters/`. This module holds the model.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.holdout.masks import MIN_LINKS_TO_VALIDATE
from bipartite_rec.recommenders.attributes import AttributeValues, NodeValues, require_attribute_names
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.filters.attribute_walks import (
    ATTRIBUTE_LAYOUT,
    ATTRIBUTE_PRIOR,
    AttributeScorer,
    AttributeWalks,
    whitening_epsilons,
)
from bipartite_rec.recommenders.filters.blend import Blend, Coefficients
from bipartite_rec.recommenders.filters.fitting import best_matrix_on, fit_coefficients
from bipartite_rec.recommenders.filters.folds import AttributeFolds, link_folds
from bipartite_rec.recommenders.filters.format_1 import SpectralFilter, is_format_1
from bipartite_rec.recommenders.filters.layout import Layout, Via
from bipartite_rec.recommenders.filters.screening import goes_with_links
from bipartite_rec.recommenders.filters.terms import (
    PLAIN_LAYOUT,
    PLAIN_PRIOR,
    PLAIN_WHITENING_EPSILON,
    SHORT_LAYOUT,
    SHORT_PRIOR,
    PlainWalks,
)
from bipartite_rec.recommenders.fitted import Fitted, Learned, TrainingData, require_array
from bipartite_rec.recommenders.scorer import Scorer

log = logging.getLogger(__name__)

# With fewer users, a second fit would cost about as much time as shorter walks save.
_MIN_USERS_FOR_SHORT_WALKS = 10_000
_LEFT_OUT = "left_out_attributes"
# These are tried in this order, and a milder one is taken only if it is clearly better.
_NEW_ITEM_PENALTIES = (64, 16, 8, 4, 2, 1, 0)


class GraphFilter(Recommender, built_in=True):
    """Recommend by a mix of walks that is fitted to your data, with nothing to tune.

    This is usually the most accurate model for data without times. It walks from a user's items to other
    items, for up to four steps and in two ways. The score is a weighted sum of the results. The weights
    depend on the degrees of the item and the user, and on how strongly the walks reach the item.

    `fit` holds out a tenth of the links, and finds the weights that rank them best. It then uses the whole
    graph. A graph of under 1,000 links gets fixed weights. Scores and contributions may be negative.

    Related methods are GF-CF (Shen et al., 2021), BSPM (Choi et al., 2023) and ChebyCF (Kim et al., 2025).

    Parameters
    ----------
    attributes : list of str, optional
        Node attributes of either side, such as ``["genres", "year", "age"]``. The walks then also pass
        through their values, so the model can rank new items and serve new users. "user:age" names one side
        only. An attribute that says nothing about the links is left out.
    seed : int, default 0
        The seed that decides which links are held out.

    See Also
    --------
    Forecast : Predict what users take next.
    RP3Beta : Recommend by a walk with a penalty on popularity.
    evaluate : Compare the accuracy of models.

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
        return {"attributes": list(self._names) or None, "seed": require_count("seed", self.seed, 0)}

    @property
    def _names(self) -> tuple[str, ...]:
        return require_attribute_names(self.attributes)

    def _attribute_values(self, B: Biadjacency, learned: Learned) -> AttributeValues | None:
        return AttributeValues(B, self._names, self._left_out(learned)) if self._names else None

    def _left_out(self, learned: Learned) -> list[str]:
        """Return the attributes that `fit` found to say nothing."""
        if not self._names:
            return []
        is_left_out = require_array(learned, _LEFT_OUT, np.bool_, len(self._names))
        return list(compress(self._names, is_left_out))

    def _for_swapped_sides(self, fitted: Fitted) -> Recommender:
        if fitted.values is None:
            return self
        names = fitted.values.names_by_kind
        swapped = [f"item:{name}" for name in names["user"]] + [f"user:{name}" for name in names["item"]]
        return self.with_parameters(attributes=swapped)

    def _learn(self, data: TrainingData) -> Learned:
        B = data.graph
        if data.reusable is not None and self._can_keep(data.reusable, B):
            return data.reusable
        if not self._names:
            return self._plain_coefficients(B).to_learned()

        left_out = [name for name in self._names if not self._says_something(name, B)]
        for name in left_out:
            log.info("The attribute %r says nothing about the links, so the model leaves it out.", name)
        if len(left_out) == len(self._names):
            coefficients = self._plain_coefficients(B)
        else:
            coefficients = self._attribute_coefficients(B, AttributeValues(B, self._names, left_out).matrices)
        return coefficients.to_learned() | {_LEFT_OUT: np.array([name in left_out for name in self._names])}

    def _can_keep(self, learned: Learned, B: Biadjacency) -> bool:
        """Tell whether an update to the graph `B` can keep what was learned before."""
        # The eigenvectors in a file of format 1 belong to its graph, so they cannot be kept for another.
        if is_format_1(learned):
            return False
        # The newer data may show that an attribute says something after all.
        return not any(self._says_something(name, B) for name in self._left_out(learned))

    def _plain_coefficients(self, B: Biadjacency) -> Coefficients:
        prior = Coefficients.fixed(PLAIN_LAYOUT, PLAIN_PRIOR)
        if B.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior
        rng = np.random.default_rng(self.seed)
        is_large = len(B.users) >= _MIN_USERS_FOR_SHORT_WALKS
        short_prior = Coefficients.fixed(SHORT_LAYOUT, SHORT_PRIOR) if is_large else None
        return fit_coefficients(
            link_folds(B, rng), prior, PLAIN_WHITENING_EPSILON, rng, cheaper_prior=short_prior
        )

    def _says_something(self, name: str, B: Biadjacency) -> bool:
        """Tell whether an attribute goes with the links. Where they are too few to tell, we assume so."""
        if B.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return True
        of_users, of_items = AttributeValues(B, [name]).matrices
        rng = np.random.default_rng(self.seed)
        return goes_with_links(of_items, B.matrix, rng) or goes_with_links(of_users, B.matrix.T.tocsr(), rng)

    def _attribute_coefficients(self, B: Biadjacency, values: NodeValues) -> Coefficients:
        prior = Coefficients.fixed(ATTRIBUTE_LAYOUT, ATTRIBUTE_PRIOR)
        if B.matrix.nnz < MIN_LINKS_TO_VALIDATE:
            return prior
        rng = np.random.default_rng(self.seed)
        folds = AttributeFolds(B, values, rng)
        fitted = fit_coefficients(folds.to_fit_on(), prior, whitening_epsilons(), rng)
        # Where attributes say little, the fit can leave a few odd new items at the top of every list. So new
        # items are held down, unless other hidden items clearly show that they belong in the lists.
        matrices = [AttributeWalks.with_new_items_lowered(fitted.matrix, by) for by in _NEW_ITEM_PENALTIES]
        return fitted._replace(matrix=best_matrix_on(folds.to_check_on(), fitted, matrices, rng))

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        if is_format_1(learned):
            return SpectralFilter(data.links, learned)
        if data.values is None or self._left_out(learned) == list(self._names):
            layout = Layout.from_learned(learned, n_trends=0)
            return Blend(PlainWalks(data.links, layout), Coefficients.from_learned(learned, layout))
        layout = Layout.from_learned(learned, ATTRIBUTE_LAYOUT.n_trends, vias=list(Via))
        terms = AttributeWalks(data.links, layout, data.values.matrices)
        return AttributeScorer(data.links, terms, Coefficients.from_learned(learned, layout))
