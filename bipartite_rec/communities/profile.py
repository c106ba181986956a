"""Who and what is in each community: how often its nodes have each value of their attributes.

Each count is compared with the count among all other linked nodes of that side, by Fisher's exact test. A
profile holds many such tests, so the p-values are corrected as by Benjamini and Hochberg (1995).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import membership_matrix
from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel
from bipartite_rec.graph import Side
from bipartite_rec.graph.categories import Categories, categories_of, descriptive_attributes
from bipartite_rec.graph.side import object_array
from bipartite_rec.resource_limits import require_memory

COLUMNS = ("community", "side", "attribute", "value", "count", "share", "expected", "lift", "q")
# Notes and figures never describe a community by a value that fewer of its nodes have.
MIN_COUNT = 5
_BYTES_PER_ROW = 200
# Two probabilities whose logarithms are this close are the same but for rounding.
_LOG_TOLERANCE = 1e-7


class AttributeCounts(NamedTuple):
    """How many linked nodes of one side each community has in each category of one attribute."""

    side: Side
    attribute: str
    categories: Categories
    counts: sparse.csr_array  # Communities x categories.
    sizes: np.ndarray  # Each community's number of linked nodes of that side.

    @property
    def n_tests(self) -> int:
        """The number of rows that the attribute has in a profile."""
        return int(np.count_nonzero(self.sizes)) * len(self.categories.values)

    def rows(self, communities: np.ndarray, places: np.ndarray, counts: np.ndarray) -> pd.DataFrame:
        """Return the profile's rows for some cells of `counts`, with ``p`` in place of ``q``.

        `places` are the cells' columns, and stay in the result as ``place``.
        """
        n_nodes = int(self.sizes.sum())
        sizes = self.sizes[communities]
        totals = self.counts.sum(axis=0)[places]
        shares = counts / sizes
        expected_shares = totals / n_nodes
        columns = {
            "community": communities.astype(np.int64),
            "side": self.side.kind,
            "attribute": self.attribute,
            "value": pd.Series(object_array(self.categories.values)[places], dtype=object),
            "count": counts,
            "share": shares,
            "expected": expected_shares,
            "lift": shares / expected_shares,
            "p": _fisher_p_values(counts, sizes, totals, n_nodes),
            "place": places,
        }
        return pd.DataFrame(columns)


def profile_of(table: PartitionTable, names: Sequence[str]) -> pd.DataFrame:
    """Return the table that `Communities.profile` describes."""
    counted = count_attributes(table, names)
    n_rows = sum(attribute.n_tests for attribute in counted)
    require_memory("The profile", n_rows, _BYTES_PER_ROW, "Name attributes with fewer values.", unit="rows")
    if not counted:
        return pd.DataFrame(columns=list(COLUMNS))
    rows = pd.concat([_all_rows(attribute) for attribute in counted])
    rows["q"] = q_values(rows["p"].to_numpy(), n_rows)
    return rows.sort_values("community", kind="stable", ignore_index=True)[list(COLUMNS)]


def _all_rows(counted: AttributeCounts) -> pd.DataFrame:
    """Return a row for each category, and each community that has nodes of the attribute's side."""
    communities = np.flatnonzero(counted.sizes)
    counts = counted.counts[communities].toarray()
    rows, places = np.indices(counts.shape)
    return counted.rows(communities[rows.ravel()], places.ravel(), counts.ravel())


def count_attributes(table: PartitionTable, names: Sequence[str] = ()) -> list[AttributeCounts]:
    """Count the values of the named attributes, or else of all that describe the nodes."""
    if names:
        attributes = dict.fromkeys(pair for name in names for pair in _sides_with_attribute(table, name))
    else:
        attributes = dict.fromkeys(
            (side, name) for side in table.sides for name in descriptive_attributes(side)
        )
    return [_count_attribute(table, side, name) for side, name in attributes]


def _sides_with_attribute(table: PartitionTable, name: str) -> list[tuple[Side, str]]:
    """Return each side that has the attribute, with its name without any prefix such as "user:"."""
    if not isinstance(name, str):
        raise TypeError(
            f"Name each attribute on its own, as in profile('age', 'genres'), not as {name!r:.60}."
        )
    return table.nodes.sides_with_attribute(name, "If a graph G has it, as after annotate, use groups.on(G).")


def _count_attribute(table: PartitionTable, side: Side, name: str) -> AttributeCounts:
    rows = table.nodes.span(side)
    has_links = table.has_links[rows]
    labels = table.labels[rows]
    n_communities = len(table.sizes)
    categories = categories_of(side, name, has_links)
    counts = sparse.csr_array(membership_matrix(labels, n_communities).T @ categories.members, dtype=np.int64)
    sizes = np.bincount(labels[has_links], minlength=n_communities)
    return AttributeCounts(side, name, categories, counts, sizes)


def q_values(p_values: np.ndarray, n_tests: int) -> np.ndarray:
    """Correct p-values as by Benjamini and Hochberg. Any of the `n_tests` that are not given count as 1."""
    order = np.argsort(p_values, kind="stable")
    ranks = np.arange(1, len(order) + 1)
    scaled = p_values[order] * n_tests / ranks
    # A q is the least of the scaled values from its own rank on.
    least_from_here = np.minimum.accumulate(scaled[::-1])[::-1]
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(least_from_here, 1)
    return corrected


def _fisher_p_values(counts: np.ndarray, sizes: np.ndarray, totals: np.ndarray, n_nodes: int) -> np.ndarray:
    """Return the two-sided p-value of each count: of `sizes` nodes, where `totals` of all have the value."""
    from scipy.special import gammaln

    log_factorials = gammaln(np.arange(n_nodes + 1) + 1.0)
    cells = np.column_stack([counts, sizes, totals]).astype(np.int64)
    p_values = np.zeros(len(cells))
    _add_up_unlikely_counts(cells, log_factorials, p_values)
    return np.minimum(p_values, 1)


@no_alloc_kernel
def _add_up_unlikely_counts(cells: np.ndarray, log_factorials: np.ndarray, p_values: np.ndarray) -> None:
    """Add up, for each cell, the hypergeometric probabilities that are no higher than that of its count.

    A count x has the probability n! K! (N − n)! (N − K)! / (N! x! (n − x)! (K − x)! (N − n − K + x)!),
    for a community of n nodes, and a value that K of all N nodes have.
    """
    n_nodes = len(log_factorials) - 1
    for cell in range(len(cells)):
        count = cells[cell, 0]
        size = cells[cell, 1]
        total = cells[cell, 2]
        rest = n_nodes - size - total
        log_margins = log_factorials[size] + log_factorials[n_nodes - size] - log_factorials[n_nodes]
        log_margins += log_factorials[total] + log_factorials[n_nodes - total]
        log_observed = log_margins - _log_divisor(log_factorials, count, size, total, rest)
        for other_count in range(max(0, -rest), min(size, total) + 1):
            log_probability = log_margins - _log_divisor(log_factorials, other_count, size, total, rest)
            if log_probability <= log_observed + _LOG_TOLERANCE:
                p_values[cell] += np.exp(log_probability)


@kernel_helper
def _log_divisor(log_factorials: np.ndarray, count: int, size: int, total: int, rest: int) -> float:
    """Return the logarithm of the product of the factorials of a 2 x 2 table's four cells."""
    in_community = log_factorials[count] + log_factorials[size - count]
    elsewhere = log_factorials[total - count] + log_factorials[rest + count]
    return in_community + elsewhere
