"""From terms to scores: each term is bent, and added under a coefficient that varies from case to case."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, balanced_blocks, one_hot_rows, scratch, transposed
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.lane_values import flat, load_row, prefetch, square_root, store_row
from bipartite_rec.engine.lanes import new_block
from bipartite_rec.engine.lists import Sources, lane_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.recommenders.filters.terms import Terms
from bipartite_rec.recommenders.fitted import Learned, require_array
from bipartite_rec.recommenders.scorer import Contributions, LaneScorer

USER_TRAITS = 3
TRAITS = 2 * USER_TRAITS + 4


class Recipe(NamedTuple):
    """All that is fitted."""

    scales: np.ndarray  # by term: its usual value at a link
    coefficients: np.ndarray  # `shapes` x `traits`

    @classmethod
    def plain(cls, count: int, weights: dict[int, float]) -> "Recipe":
        """A fixed sum of some of `count` terms, each bent to r / (1 + r)."""
        coefficients = np.zeros((2 * count + 1, TRAITS))
        coefficients[count + np.array(list(weights)), 0] = list(weights.values())
        return cls(np.ones(count), coefficients)

    @classmethod
    def stored(cls, learned: Learned, count: int) -> "Recipe":
        """The recipe in a model's arrays, if it is sound and for `count` terms."""
        scales = require_array(learned, "scales", np.float64, count)
        if not (scales > 0).all():
            raise DataError("The learned scales must be above 0.")
        return cls(scales, require_array(learned, "coefficients", np.float64, 2 * count + 1, TRAITS))


def shapes(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Rows for the root r of each term over its scale, for each r / (1 + r), and for 1. Columns are cases."""
    count, rows = len(values), np.ones((2 * len(values) + 1, values.shape[1]), np.float32)
    roots = np.sqrt(values / scales.astype(np.float32)[:, None], out=rows[:count])
    np.divide(roots, 1 + roots, out=rows[count:-1])
    return rows


def traits(terms: Terms, bent: np.ndarray, item_sizes: np.ndarray, of_users: np.ndarray) -> np.ndarray:
    """`TRAITS` rows, of which each of the `shapes` in `bent` has a weighted sum as its coefficient."""
    return np.vstack([of_users, of_users * item_sizes, item_sizes * item_sizes, gates(terms, bent)])


def gates(terms: Terms, bent: np.ndarray) -> np.ndarray:
    """The last `traits`: how strongly some of the walks reach the item, from 0 to 1."""
    return bent[terms.count() + np.array(terms.gates)]


def log_sizes(degrees: np.ndarray, all_degrees: np.ndarray) -> np.ndarray:
    """Log degrees, less their mean over the links' ends, which holding out some links hardly shifts."""
    return (np.log1p(degrees) - np.average(np.log1p(all_degrees), weights=all_degrees)).astype(np.float32)


class Blend(LaneScorer):
    """The scorer of `terms` under a `recipe`."""

    def __init__(self, terms: Terms, recipe: Recipe) -> None:
        super().__init__(terms.links)
        self.terms, self.recipe = terms, recipe
        self.item_sizes = log_sizes(terms.links.item_degrees, terms.links.item_degrees)
        self._factors = np.ascontiguousarray((terms.lifts / recipe.scales[:, None]).T, np.float32)

    def user_traits(self, sources: Sources) -> np.ndarray:
        """`USER_TRAITS` x sources: 1, the size, and the shortness, which tells 1 link from 3."""
        known = self.terms.links.user_degrees
        degrees = sources.degrees.clip(max=known.max())  # nothing was fitted beyond
        return np.array([np.ones(len(degrees)), log_sizes(degrees, known), 1 / (1 + degrees)], np.float32)

    def score_lanes(self, sources: Sources) -> np.ndarray:
        return self.add_up(self.terms.onward(sources), sources)

    def add_up(self, blocks: np.ndarray, sources: Sources) -> np.ndarray:
        """Items x lanes, from the `blocks` of `Terms.onward`. The thread's next sum overwrites it."""
        coefficients, (_, items, lanes) = self.recipe.coefficients, blocks.shape
        of_users = np.pad(self.user_traits(sources), [(0, 0), (0, lanes - len(sources.users))])
        by_users = coefficients[:, : 2 * USER_TRAITS].reshape(-1, 2, USER_TRAITS)
        by_lane, bent = new_block(2 * len(coefficients), lanes), new_block(len(coefficients), lanes)
        by_lane[:] = np.einsum("fkt,tl->fkl", by_users, of_users).reshape(-1, lanes)
        # With neither links nor trends to go by, all items tie, and so the popular ones come first.
        bent[-1, : len(sources.users)] = (sources.degrees > 0) | (self.terms.trends > 0)
        others = coefficients[:, 2 * USER_TRAITS :].astype(np.float32, order="C")
        total = scratch("blend", items * lanes, np.float32).reshape(items, lanes)
        _add_up(
            flat(blocks),
            self._factors,
            self.item_sizes,
            self.terms.gates,
            flat(by_lane),
            others,
            flat(bent),
            flat(total),
        )
        return total

    def contributions(self, source: Sources, item: int) -> Contributions:
        items = np.array([item])
        shares = self._shares(self.terms.back(items)(source, np.zeros(1, np.intp)), source, items)[0]
        return Contributions(source.links.indices, shares)

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        """Sources x n x `k`: the links that add most to each of `items`, by one walk back from an item."""
        slots = transposed(one_hot_rows(items.ravel()), len(self.item_sizes))
        listed, found = np.flatnonzero(slots.row_lengths), np.full((items.size, k), -1, np.int32)

        def fill(_: None, block: slice) -> None:
            parts, asked = self.terms.back(listed[block]), slots.take(listed[block])
            lanes, owners = np.arange(asked.n_rows).repeat(asked.row_lengths), asked.indices // items.shape[1]
            for some in balanced_blocks(sources.degrees[owners] * 100):
                askers = sources.take(owners[some])
                shares, walked = self._shares(parts(askers, lanes[some]), askers, listed[block][lanes[some]])
                found[asked.indices[some]] = _largest(askers.links, shares * walked, k)

        if len(listed):
            map_blocks(fill, None, lane_blocks(len(listed)), label="Finding reasons")
        return found.reshape(*items.shape, k)

    def _shares(
        self, parts: np.ndarray, sources: Sources, items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Split each source's score of its item among its links, given their `parts` in each path's term.

        A bent term is shared in proportion to those parts. What no link sends is shared as the walks are
        all in all, or equally if none arrives. Also marks the links from which a walk counts.
        """
        lengths, paths = sources.links.row_lengths, len(parts)
        walked = _by_source(np.add, parts, sources.links)
        table, periods = self.terms.trends_at(sources)
        bent = shapes(np.vstack([walked, table[:, items, periods]]), self.recipe.scales)
        cases = traits(self.terms, bent, self.item_sizes[items], self.user_traits(sources))
        added = bent * np.einsum("ft,tn->fn", self.recipe.coefficients, cases)
        by_path = added[:paths] + added[self.terms.count() :][:paths]
        gains = (by_path / np.where(walked > 0, walked, 1)).astype(np.float32)
        weights = np.einsum("pn,pn->n", parts, abs(gains).repeat(lengths, axis=1))
        totals = _by_source(np.add, weights, sources.links).repeat(lengths)
        portions = np.divide(weights, totals, out=1 / lengths.repeat(lengths), where=totals > 0)
        rest = (added.sum(axis=0) - by_path.sum(axis=0)).repeat(lengths) * portions
        return np.einsum("pn,pn->n", parts, gains.repeat(lengths, axis=1)) + rest, weights > 0


def _by_source(operation: np.ufunc, values: np.ndarray, links: CSR) -> np.ndarray:
    """Reduce the last axis of `values` from links to rows, with 0 for an empty row."""
    reduced, filled = np.zeros((*values.shape[:-1], links.n_rows), values.dtype), links.row_lengths > 0
    reduced[..., filled] = operation.reduceat(values, links.indptr[:-1][filled].astype(np.intp), axis=-1)
    return reduced


def _largest(links: CSR, shares: np.ndarray, k: int) -> np.ndarray:
    """Rows x `k`: the items of the largest positive `shares`, the first in node order on a tie; else -1."""
    lengths, columns = links.row_lengths, links.indices
    found, shares = np.full((len(lengths), k), -1, np.int32), shares.clip(0)
    for place in range(min(k, lengths.max(initial=0))):
        best = _by_source(np.maximum, shares, links)
        items = _by_source(
            np.minimum, np.where(shares == best.repeat(lengths), columns, columns.max()), links
        )
        found[best > 0, place] = items[best > 0]
        shares[columns == items.repeat(lengths)] = 0
    return found


@lean_kernel
def _add_up(
    blocks: np.ndarray,
    factors: np.ndarray,
    item_sizes: np.ndarray,
    gates: tuple[int, int, int],
    by_lane: np.ndarray,
    others: np.ndarray,
    bent: np.ndarray,
    total: np.ndarray,
) -> None:
    """The sum of `shapes` under their coefficients, with the users' `traits` already summed in `by_lane`."""
    (items, count), one = factors.shape, np.float32(1)
    for item in range(items):
        for term in range(count):
            prefetch(blocks, term * items + item + 4)
            root = square_root(load_row(blocks, term * items + item) * factors[item, term])
            store_row(bent, term, root)
            store_row(bent, count + term, root / (one + root))
        size, score = item_sizes[item], load_row(bent, 0) * np.float32(0)
        a = load_row(bent, count + gates[0])
        b = load_row(bent, count + gates[1])
        c = load_row(bent, count + gates[2])
        for shape in range(2 * count + 1):
            slope = load_row(by_lane, 2 * shape + 1) + size * others[shape, 0]
            gated = a * others[shape, 1] + b * others[shape, 2] + c * others[shape, 3]
            score = score + load_row(bent, shape) * (load_row(by_lane, 2 * shape) + size * slope + gated)
        store_row(total, item, score)
