"""From terms to scores, and from a score back to the links that it comes from.

Each term is divided by its scale and gives two basis functions: its root r, and the saturated root
r / (1 + r), which levels off. The constant 1 is a last basis function. A score is a weighted sum of the
basis functions, and each weight is itself a weighted sum of the context features, which describe the user,
the item and how strongly the walks reach the item::

    score = sum over b and c of coefficients[b, c] * basis[b] * context_features[c]

Arrays of terms, basis functions and features have a column for each pair of a source and an item.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import (
    CSR,
    balanced_blocks,
    empty_rows,
    positions_by_key,
)
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lane_values import flat, load_row, prefetch, square_root, store_row
from bipartite_rec.engine.lanes import new_block
from bipartite_rec.engine.lists import Lists, Plan, Query, Sources, lane_blocks, lists_by_plan
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import DataError
from bipartite_rec.recommenders.filters.layout import Layout, Term
from bipartite_rec.recommenders.filters.terms import Terms
from bipartite_rec.recommenders.fitted import Learned, require_array
from bipartite_rec.recommenders.reversible import ReversibleScorer, ScoreFewItems, ScorePairs
from bipartite_rec.recommenders.scorer import Contributions

N_USER_FEATURES = 3

# The work of sharing a score out to one link, in the units of `balanced_blocks`.
_WORK_PER_LINK = 100
# The kernel asks for a term's values this many items before it needs them.
_PREFETCH_DISTANCE = 4


def _matrix_shape(layout: Layout) -> tuple[int, int]:
    """Return the numbers of basis functions and of context features.

    The features are the user's, those times the item's log degree, the square of that, and the gates.
    """
    return 2 * layout.n_terms + 1, 2 * N_USER_FEATURES + 1 + len(layout.gates)


def basis_rows(layout: Layout, terms: Sequence[Term]) -> list[int]:
    """Return the positions of the basis functions that a layout with only `terms` would have."""
    roots = [layout.terms.index(term) for term in terms]
    return [*roots, *(layout.n_terms + root for root in roots), 2 * layout.n_terms]


class Coefficients(NamedTuple):
    """Everything that is fitted."""

    layout: Layout
    scales: np.ndarray  # The usual value of each term at a link.
    matrix: np.ndarray  # Basis functions x context features.

    @classmethod
    def fixed(cls, layout: Layout, weights: Mapping[Term, float]) -> "Coefficients":
        """Return a sum of the saturated roots of some terms, under `weights` that no context changes."""
        matrix = np.zeros(_matrix_shape(layout))
        for term, weight in weights.items():
            matrix[layout.n_terms + layout.terms.index(term), 0] = weight
        return cls(layout, np.ones(layout.n_terms), matrix)

    @classmethod
    def from_learned(cls, learned: Learned, layout: Layout) -> "Coefficients":
        """Read the coefficients from a model's arrays, and check that they are valid for `layout`."""
        scales = require_array(learned, "scales", np.float64, layout.n_terms)
        if not (scales > 0).all():
            raise DataError("The learned scales must be above 0.")
        matrix = require_array(learned, "coefficients", np.float64, *_matrix_shape(layout))
        return cls(layout, scales, matrix)

    def to_learned(self) -> Learned:
        """Return the arrays under the names that they have in a model file."""
        return self.layout.to_learned() | {"scales": self.scales, "coefficients": self.matrix}


def basis_functions(term_values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return a row for the root r of each scaled term, a row for each r / (1 + r), and a row of ones."""
    n_terms, n_pairs = term_values.shape
    # These are the largest arrays of a fit, so the rows are written in place and not stacked.
    basis = np.ones((2 * n_terms + 1, n_pairs), np.float32)
    roots = basis[:n_terms]
    saturated = basis[n_terms:-1]
    np.sqrt(term_values / scales.astype(np.float32)[:, None], out=roots)
    np.divide(roots, 1 + roots, out=saturated)
    return basis


def gate_features(layout: Layout, basis: np.ndarray) -> np.ndarray:
    """Return the last context features: how strongly a few of the walks reach the item, from 0 to 1."""
    return basis[layout.n_terms + np.array(layout.gates)]


def mean_log_degree(degrees: np.ndarray) -> float:
    """Return the mean of log(1 + degree) over the links, which holding out links hardly shifts."""
    return float(np.average(np.log1p(degrees), weights=degrees))


def centered_log_degrees(degrees: np.ndarray, mean: float) -> np.ndarray:
    return (np.log1p(degrees) - mean).astype(np.float32)


class Blend(ReversibleScorer):
    """The scorer that adds up some terms under given coefficients."""

    pair_cost = 4.0

    def __init__(self, terms: Terms, coefficients: Coefficients) -> None:
        super().__init__(terms.links)
        self.terms = terms
        self.coefficients = coefficients
        _, _, user_degrees, item_degrees = terms.links
        self.item_log_degrees = centered_log_degrees(item_degrees, mean_log_degree(item_degrees))
        self._max_user_degree = user_degrees.max()
        self._mean_user_log_degree = mean_log_degree(user_degrees)
        term_factors = terms.arrival_factors / coefficients.scales[:, None]
        self._term_factors = np.ascontiguousarray(term_factors.T, np.float32)

    def user_features(self, sources: Sources) -> np.ndarray:
        """Return features x sources: 1, the log degree, and 1 / (1 + degree), which tells 1 link from 3."""
        # Nothing was fitted beyond the largest degree of the graph.
        degrees = sources.degrees.clip(max=self._max_user_degree)
        log_degrees = centered_log_degrees(degrees, self._mean_user_log_degree)
        return np.array([np.ones(len(degrees)), log_degrees, 1 / (1 + degrees)], np.float32)

    def context_features(self, basis: np.ndarray, items: np.ndarray, user_features: np.ndarray) -> np.ndarray:
        """Return features x pairs, given each pair's basis functions, item and user features."""
        log_degrees = self.item_log_degrees[items]
        gates = gate_features(self.terms.layout, basis)
        return np.vstack([user_features, user_features * log_degrees, log_degrees * log_degrees, gates])

    def score_lanes(self, sources: Sources) -> np.ndarray:
        term_blocks = self.terms.walk_forward(sources)
        # The scores take the place of the first term, whose rows are in the cache when they are written.
        scores = term_blocks[0]
        self.add_up(term_blocks, sources, scores)
        return scores

    def add_up(self, term_blocks: np.ndarray, sources: Sources, scores: np.ndarray) -> None:
        """Turn the result of `Terms.walk_forward` into `scores`, a block of items x lanes."""
        n_lanes = scores.shape[1]
        basis = new_block(len(self.coefficients.matrix), n_lanes)
        basis[-1, : len(sources.users)] = self._has_evidence(sources)
        weights = self._lane_weights(sources, n_lanes)
        _add_up(
            flat(term_blocks), self._term_factors, self.item_log_degrees, weights, flat(basis), flat(scores)
        )

    def _lane_weights(self, sources: Sources, n_lanes: int) -> "_LaneWeights":
        """Multiply the user features into the coefficients, so the kernel need not do it for each item."""
        matrix = self.coefficients.matrix
        n_unused_lanes = n_lanes - len(sources.users)
        user_features = np.pad(self.user_features(sources), [(0, 0), (0, n_unused_lanes)])
        user_coefficients = matrix[:, : 2 * N_USER_FEATURES].reshape(-1, 2, N_USER_FEATURES)
        # In the sum, b is a basis function, k its intercept or its slope, u a user feature and l a lane.
        lines = new_block(2 * len(matrix), n_lanes)
        lines[:] = np.einsum("bku,ul->bkl", user_coefficients, user_features).reshape(-1, n_lanes)
        shared = matrix[:, 2 * N_USER_FEATURES :].astype(np.float32, order="C")
        return _LaneWeights(flat(lines), shared, self.terms.layout.gates)

    def walk_from_items(self, items: np.ndarray) -> ScoreFewItems:
        walk = self.terms.walk_backward(items)

        def score(sources: Sources) -> np.ndarray:
            path_values = walk.path_values(sources)
            n_paths, n_sources, n_items = path_values.shape
            rows = np.arange(n_sources).repeat(n_items)
            scores = self._pair_scores(
                path_values.reshape(n_paths, -1), sources, rows, np.tile(items, n_sources)
            )
            return scores.reshape(n_sources, n_items)

        return score

    def walk_in_shared_lanes(self, sources: Sources, lanes: np.ndarray) -> ScorePairs:
        starts = {key: start.merged(lanes, LANES) for key, start in self.terms.starts(sources).items()}
        n_paths = len(self.terms.layout.paths)
        path_blocks = self.terms.walk_paths(starts)[:n_paths]

        def score(rows: np.ndarray, items: np.ndarray) -> np.ndarray:
            path_values = path_blocks[:, items, lanes[rows]] * self.terms.arrival_factors[:n_paths, items]
            distinct_rows, pair_rows = np.unique(rows, return_inverse=True)
            return self._pair_scores(path_values, sources.take(distinct_rows), pair_rows, items)

        return score

    def lists_out_of_reach(self, query: Query) -> tuple[Lists, np.ndarray]:
        # Without walks, a score depends on the source only through its degree and its period.
        trends, periods = self.terms.trends_at(query.sources)
        # This gives each pair of a degree and a period a number of its own.
        kinds = query.sources.degrees * trends.shape[2] + periods
        _, first_of_kind, kind_of_source = np.unique(kinds, return_index=True, return_inverse=True)
        examples = query.take(first_of_kind)._replace(exclude=empty_rows(len(first_of_kind)))
        plan = Plan(self._score_without_walks, lane_blocks(len(first_of_kind)))
        return lists_by_plan(plan, examples), kind_of_source

    def _score_without_walks(self, sources: Sources) -> np.ndarray:
        n_terms, n_items = self.terms.arrival_factors.shape
        term_blocks = new_block(n_terms * n_items, LANES).reshape(n_terms, n_items, LANES)
        self.terms.write_trends(sources, term_blocks)
        self.add_up(term_blocks, sources, term_blocks[0])
        return term_blocks[0]

    def _pair_scores(
        self, path_values: np.ndarray, sources: Sources, rows: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        """Return the score of each pair of a source's row and an item, given paths x pairs."""
        scores = self._scores_by_basis(path_values, sources, rows, items).sum(axis=0)
        return np.where(self._has_evidence(sources)[rows], scores, 0)

    def _scores_by_basis(
        self, path_values: np.ndarray, sources: Sources, rows: np.ndarray, items: np.ndarray
    ) -> np.ndarray:
        """Return what each basis function adds to the score of each pair. `_add_up` sums the same."""
        trends, periods = self.terms.trends_at(sources)
        term_values = np.vstack([path_values, trends[:, items, periods[rows]]])
        basis = basis_functions(term_values, self.coefficients.scales)
        features = self.context_features(basis, items, self.user_features(sources)[:, rows])
        return basis * np.einsum("bc,cn->bn", self.coefficients.matrix.astype(np.float32), features)

    def _has_evidence(self, sources: Sources) -> np.ndarray:
        """Mark the sources that have links or trends to go by.

        For the others the constant is 0 too. All items then tie, and so the popular ones come first.
        """
        return (sources.degrees > 0) | (self.terms.layout.n_trends > 0)

    def contributions(self, source: Sources, item: int) -> Contributions:
        items = np.array([item])
        link_parts = self.terms.walk_backward(items).link_parts(source, lanes=np.zeros(1, np.intp))
        shares, _ = self._link_shares(link_parts, source, items)
        return Contributions(source.links.indices, shares)

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        """Return sources x n x `k`: the linked items that add most to the score of each of `items`.

        One backward walk from an item serves every list that holds the item.
        """
        # A slot is one place in one source's list, and so a position in the flattened `items`.
        slots_by_item = positions_by_key(items.ravel(), len(self.item_log_degrees))
        listed_items = np.flatnonzero(slots_by_item.row_lengths)
        list_length = items.shape[1]
        reasons = np.full((items.size, k), -1, np.int32)

        def fill_reasons(_: None, block: slice) -> None:
            block_items = listed_items[block]
            walk = self.terms.walk_backward(block_items)
            slots = slots_by_item.take(block_items)
            slot_lanes = slots.entry_rows
            slot_sources = slots.indices // list_length
            for chunk in balanced_blocks(sources.degrees[slot_sources] * _WORK_PER_LINK):
                chunk_sources = sources.take(slot_sources[chunk])
                lanes = slot_lanes[chunk]
                link_parts = walk.link_parts(chunk_sources, lanes)
                shares, reaches_item = self._link_shares(link_parts, chunk_sources, block_items[lanes])
                shares[~reaches_item] = 0
                reasons[slots.indices[chunk]] = _items_of_largest_shares(chunk_sources.links, shares, k)

        if len(listed_items):
            map_blocks(fill_reasons, None, lane_blocks(len(listed_items)), label="Finding reasons")
        return reasons.reshape(*items.shape, k)

    def _link_shares(
        self, link_parts: np.ndarray, sources: Sources, items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Split each source's score of its item among its links, given their parts in each path's term.

        What a path adds to the score is shared in proportion to those parts. What no link sends, the trends
        and the constant, is shared as the paths are on the whole, or equally if no path arrives.
        Returns each link's share, and whether a path that counts leads from the link to the item.
        """
        lengths = sources.links.row_lengths
        n_paths = len(link_parts)
        path_values = _reduce_rows(np.add, link_parts, sources.links)
        score_by_basis = self._scores_by_basis(path_values, sources, np.arange(len(items)), items)

        first_saturated = self.terms.layout.n_terms
        score_by_path = score_by_basis[:n_paths] + score_by_basis[first_saturated : first_saturated + n_paths]
        score_per_unit = (score_by_path / np.where(path_values > 0, path_values, 1)).astype(np.float32)
        path_shares = np.einsum("pn,pn->n", link_parts, score_per_unit.repeat(lengths, axis=1))

        influence = np.einsum("pn,pn->n", link_parts, abs(score_per_unit).repeat(lengths, axis=1))
        total_influence = _reduce_rows(np.add, influence, sources.links).repeat(lengths)
        equal_portions = 1 / lengths.repeat(lengths)
        portions = np.divide(influence, total_influence, out=equal_portions, where=total_influence > 0)
        unsent_score = score_by_basis.sum(axis=0) - score_by_path.sum(axis=0)
        return path_shares + unsent_score.repeat(lengths) * portions, influence > 0


def _reduce_rows(operation: np.ufunc, values: np.ndarray, links: CSR) -> np.ndarray:
    """Reduce the last axis of `values` from one value a link to one a row. An empty row gets 0."""
    has_links = links.row_lengths > 0
    first_links = links.indptr[:-1][has_links].astype(np.intp)
    reduced = np.zeros((*values.shape[:-1], links.n_rows), values.dtype)
    reduced[..., has_links] = operation.reduceat(values, first_links, axis=-1)
    return reduced


def _items_of_largest_shares(links: CSR, shares: np.ndarray, k: int) -> np.ndarray:
    """Return rows x `k`: the items with the largest positive shares, and then -1. Ties go by node order."""
    lengths = links.row_lengths
    link_items = links.indices
    remaining = shares.clip(0)
    top_items = np.full((links.n_rows, k), -1, np.int32)
    for place in range(min(k, lengths.max(initial=0))):
        best_shares = _reduce_rows(np.maximum, remaining, links)
        is_best = remaining == best_shares.repeat(lengths)
        best_items = _reduce_rows(np.minimum, np.where(is_best, link_items, link_items.max()), links)
        is_positive = best_shares > 0
        top_items[is_positive, place] = best_items[is_positive]
        remaining[link_items == best_items.repeat(lengths)] = 0
    return top_items


class _LaneWeights(NamedTuple):
    """The coefficients for one block of sources, as the kernel takes them.

    Attributes
    ----------
    lines
        Two rows of lanes for each basis function: the intercept of its weight, and the slope by the
        item's log degree.
    shared
        A row for each basis function, the same for all lanes: the coefficients of the squared log degree and
        of the gates.
    gates
        The positions of the terms that are gates.
    """

    lines: np.ndarray
    shared: np.ndarray
    gates: tuple[int, ...]


@no_alloc_kernel
def _add_up(
    term_blocks: np.ndarray,
    term_factors: np.ndarray,
    item_log_degrees: np.ndarray,
    weights: _LaneWeights,
    basis: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write each item's row of `scores`: the sum of `Blend._scores_by_basis`, for whole blocks at once.

    `basis` is work space, whose last row already holds the constant.
    """
    lines, shared, gates = weights
    n_items, n_terms = term_factors.shape
    one = np.float32(1)
    for item in range(n_items):
        for term in range(n_terms):
            prefetch(term_blocks, term * n_items + item + _PREFETCH_DISTANCE)
            root = square_root(load_row(term_blocks, term * n_items + item) * term_factors[item, term])
            store_row(basis, term, root)
            store_row(basis, n_terms + term, root / (one + root))

        log_degree = item_log_degrees[item]
        # Multiplying any row by 0 gives zeros of the right type, for one lane or for 64.
        score = load_row(basis, 0) * np.float32(0)
        for row in range(2 * n_terms + 1):
            slope = load_row(lines, 2 * row + 1) + log_degree * shared[row, 0]
            gated = load_row(basis, n_terms + gates[0]) * shared[row, 1]
            for gate in range(1, len(gates)):
                gated = gated + load_row(basis, n_terms + gates[gate]) * shared[row, 1 + gate]
            weight = load_row(lines, 2 * row) + log_degree * slope + gated
            score = score + load_row(basis, row) * weight
        store_row(scores, item, score)
