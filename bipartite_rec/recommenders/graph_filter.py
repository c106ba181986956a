"""A polynomial and low-rank filter of the walk between items, which fits its own coefficients."""

from collections.abc import Iterator

import numpy as np

from bipartite_rec.engine.csr import Links, Rows, links_of, rows_of
from bipartite_rec.engine.lists import Scorer
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.progress import Progress
from bipartite_rec.recommenders.base import Learned, Recommender
from bipartite_rec.recommenders.filters.basis import TRAITS, Basis, Filter, rank_for
from bipartite_rec.recommenders.filters.fitting import Examples, examples_of, fit_coefficients
from bipartite_rec.recommenders.filters.serial_blas import serial_blas

_FOLDS = 10
_MOST_FOLDS_USED = 3
_ENOUGH_USERS = 12288
_PILOT_USERS = 1024
_FEWEST_LINKS = 1000


class GraphFilter(Recommender):
    """The most accurate model here, with nothing to tune: a filter of the walk that fits itself to the data.

    A user's links pass through Chebyshev polynomials of two degree-normalized walks between items, and
    are projected on bands of up to 512 leading eigenvectors. The score is a weighted sum of these terms,
    whose coefficients vary smoothly with the degrees of the item and the user. `fit` holds out a tenth of
    the links, finds the coefficients that rank them best, and then uses the whole graph. A graph of under
    1,000 links gets fixed coefficients. Scores and contributions may be negative.

    It is of the family of GF-CF (Shen et al., 2021), BSPM (Choi et al., 2023) and ChebyCF (Kim et al., 2025).

    Parameters
    ----------
    seed
        Decides which links are held out, and where the search for eigenvectors starts.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [0, 1, 1]], items=["x", "y", "z"])
    >>> br.GraphFilter().fit(B).recommend(0)["item"].tolist()
    ['y', 'z']
    """

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = require_count("seed", seed, 0)

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        links, rng = links_of(B.matrix), np.random.default_rng(self.seed)
        rank = rank_for(links) if B.matrix.nnz >= _FEWEST_LINKS else 0
        with serial_blas():
            basis = Basis.of(links, rank, rng)
            coefficients = _fixed_coefficients(basis)
            if B.matrix.nnz >= _FEWEST_LINKS:
                coefficients = _fitted_coefficients(B, rank, coefficients, rng)
        return {"tops": basis.tops, "vectors": basis.vectors, "coefficients": coefficients}

    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        return Filter(Basis(links, learned["tops"], learned["vectors"]), learned["coefficients"])


def _fixed_coefficients(basis: Basis) -> np.ndarray:
    """W + W² of the first walk, up to a multiple of the identity: no unseen item scores below zero."""
    coefficients = np.zeros((len(basis.term_scales), TRAITS))
    coefficients[:2, 0] = 1, 1 / 8
    return coefficients


def _fitted_coefficients(
    B: Biadjacency, rank: int, start: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    examples: list[Examples] = []
    pilot, count = start, min(max(_ENOUGH_USERS // len(B.users), 1), _MOST_FOLDS_USED)
    with Progress("Holding out links", count) as bar:
        for kept, held, users in _folds(B, count, rng):
            basis = Basis.of(kept, rank, rng)
            if not examples:
                # A link's real rivals are what a good filter ranks high, so a rough fit comes first.
                first = examples_of(Filter(basis, start), held, users[:_PILOT_USERS], rng)
                pilot = fit_coefficients(first, start)
            examples += examples_of(Filter(basis, pilot), held, users, rng)
            bar.advance()
    return fit_coefficients(examples, start) if examples else start


def _folds(B: Biadjacency, count: int, rng: np.random.Generator) -> Iterator[tuple[Links, Rows, np.ndarray]]:
    """For each of `count` tenths of the links: the rest, the tenth, and some users who have both."""
    folds = rng.permutation(B.matrix.nnz) % _FOLDS
    for fold in range(count):
        kept = links_of(B.select_links(folds != fold).matrix)
        # An item's only link would teach the filter that items without links are a good bet.
        reachable = kept.item_degrees[B.matrix.indices] > 0
        held = rows_of(B.select_links((folds == fold) & reachable).matrix)
        users = rng.permutation(np.flatnonzero((held.lengths > 0) & (kept.user_degrees > 0)))[:_ENOUGH_USERS]
        if len(users):
            yield kept, held, users
