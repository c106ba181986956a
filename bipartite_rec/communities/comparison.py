"""How far two partitions agree, by the adjusted mutual information and the adjusted Rand index.

Both come from the contingency table, which counts the nodes that each community of one partition shares with
each community of the other. Both are adjusted for chance: they subtract the agreement that is expected of
random partitions with the same community sizes.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec import notebook_html
from bipartite_rec.errors import DataError
from bipartite_rec.graph.partitions import NO_COMMUNITY, Assignment, Partition, common_nodes, read_partition
from bipartite_rec.graph.side import id_index
from bipartite_rec.plurals import counted
from bipartite_rec.resource_limits import require_memory

# An overlap is too rare to show in a float if it is further from its mean than this many square roots of that
# mean, plus this many nodes.
_TAIL_ROOTS = 10
_TAIL_NODES = 30
# A notebook shows the contingency table if neither partition has more communities.
_MAX_COMMUNITIES_DISPLAYED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The agreement of two partitions, over the nodes that both have. `compare` makes one.

    Attributes
    ----------
    ami
        The adjusted mutual information: 1 for the same partition, and about 0 for unrelated ones.
    ari
        The adjusted Rand index, on the same scale. It counts pairs of nodes, so large communities weigh more.

    See Also
    --------
    compare : Measure how well two partitions agree.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.compare([{1, 2}, {3, 4}], [{1, 2, 3}, {4}]).table.to_numpy().tolist()
    [[2, 0], [1, 1]]
    """

    ami: float
    ari: float
    _contingency: sparse.csr_array = field(kw_only=True)
    _headings: tuple[pd.Index, pd.Index] = field(kw_only=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        """How many nodes each community of the first (a row) shares with each of the second (a column)."""
        rows, columns = self._headings
        require_memory("The table", len(rows) * len(columns), 8, "Compare fewer nodes.", unit="cells")
        return pd.DataFrame(self._contingency.toarray(), rows.rename("a"), columns.rename("b"))

    def __repr__(self) -> str:
        return f"<Comparison: AMI {self.ami:.3f}, ARI {self.ari:.3f}, over {self._nodes_in_words()}>"

    def _repr_html_(self) -> str:
        facts = {
            "Adjusted mutual information (ami)": f"{self.ami:z.3f}",
            "Adjusted Rand index (ari)": f"{self.ari:z.3f}",
        }
        scale = "Both measures are 1 for the same partition, and about 0 for unrelated ones."
        text = notebook_html.heading("Comparison", f"two partitions of {self._nodes_in_words()}. {scale}")
        text += notebook_html.facts_table(facts)
        shared = (
            "the nodes that each community of the first (a row) shares with each of the second (a column)."
        )
        if max(self._contingency.shape) > _MAX_COMMUNITIES_DISPLAYED:
            return text + notebook_html.next_steps({"comparison.table": f"counts {shared}"})
        return text + notebook_html.paragraph(f"These are {shared}") + notebook_html.frame_table(self.table)

    def _nodes_in_words(self) -> str:
        return counted(int(self._contingency.sum()), "nodes")


def compare(a: Partition, b: Partition) -> Comparison:
    """Measure how well two partitions agree, beyond what chance would give.

    Parameters
    ----------
    a : Communities, list of sets, dict, Series or DataFrame
        The first partition. Its labels may be anything, such as genres.
    b : Communities, list of sets, dict, Series or DataFrame
        The second partition. A node is left out if only one of the two has it, or if its label is missing.

    Returns
    -------
    Comparison
        The scores ``ami`` and ``ari``, and a ``table`` of the overlaps.

    See Also
    --------
    consensus : Find communities that depend less on the seed.
    plot.alluvial : Draw partitions side by side.

    References
    ----------
    N. X. Vinh, J. Epps and J. Bailey (2010). Information theoretic measures for clusterings comparison.
    Journal of Machine Learning Research 11, 2837-2854.

    L. Hubert and P. Arabie (1985). Comparing partitions. Journal of Classification 2, 193-218.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.compare([{1, 2}, {3, 4}], {1: "x", 2: "x", 3: "y", 4: "y", 5: "y"})
    <Comparison: AMI 1.000, ARI 1.000, over 4 nodes>
    """
    first, second = _on_the_same_nodes(read_partition(a), read_partition(b))
    in_both = (first.labels != NO_COMMUNITY) & (second.labels != NO_COMMUNITY)
    rows, row_headings = _table_axis(first, in_both)
    columns, column_headings = _table_axis(second, in_both)
    contingency = sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)))
    is_same_partition = contingency.nnz == len(row_headings) == len(column_headings)
    ami = 1.0 if is_same_partition else _adjusted_mutual_information(contingency)
    ari = 1.0 if is_same_partition else _adjusted_rand_index(contingency)
    return Comparison(ami, ari, _contingency=contingency, _headings=(row_headings, column_headings))


def _on_the_same_nodes(first: Assignment, second: Assignment) -> tuple[Assignment, Assignment]:
    """Lay both partitions on the same nodes, of which each must hold one at least."""
    nodes = common_nodes([first, second])
    aligned = (first.on(nodes), second.on(nodes))
    if any((assignment.labels == NO_COMMUNITY).all() for assignment in aligned):
        raise DataError(
            f"The partitions share no node: one has {first.nodes.names[0]!r}, and the other "
            f"{second.nodes.names[0]!r}. Name the nodes alike."
        )
    return aligned


def _table_axis(assignment: Assignment, is_counted: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Return each counted node's place along an axis of the contingency table, and the axis's headings.

    A heading is what the caller calls the community: the value given for it, or else its name or number.
    """
    node_values = id_index(assignment.given_values)[assignment.labels[is_counted]]
    places, distinct_values = node_values.factorize(sort=node_values.dtype != object)
    if assignment.values is not None:
        return places, distinct_values
    return places, id_index([assignment.names.get(number, number) for number in distinct_values.tolist()])


def _adjusted_rand_index(contingency: sparse.csr_array) -> float:
    """Compare the pairs of nodes that both partitions put together with the number expected by chance."""
    in_both = _count_ordered_pairs(contingency.data)
    in_first = _count_ordered_pairs(contingency.sum(axis=1))
    in_second = _count_ordered_pairs(contingency.sum(axis=0))
    all_pairs = _count_ordered_pairs(contingency.data.sum())
    # Both terms are multiplied by 2 * all_pairs, so they are exact in Python's integers.
    excess = 2 * (in_both * all_pairs - in_first * in_second)
    max_excess = (in_first + in_second) * all_pairs - 2 * in_first * in_second
    return excess / max_excess


def _count_ordered_pairs(sizes: np.ndarray) -> int:
    """Count the ordered pairs of nodes that lie within groups of these sizes."""
    return int((sizes * (sizes - 1)).sum())


def _adjusted_mutual_information(contingency: sparse.csr_array) -> float:
    """Return the mutual information above chance, as a share of the mean entropy above chance."""
    first_sizes = contingency.sum(axis=1)
    second_sizes = contingency.sum(axis=0)
    entropy_sum = _entropy(first_sizes) + _entropy(second_sizes)
    mutual_information = entropy_sum - _entropy(contingency.data)
    expected = _expected_mutual_information(first_sizes, second_sizes)
    return float((mutual_information - expected) / (entropy_sum / 2 - expected))


def _entropy(sizes: np.ndarray) -> float:
    shares = sizes / sizes.sum()
    return -shares @ np.log(shares)


def _expected_mutual_information(first_sizes: np.ndarray, second_sizes: np.ndarray) -> float:
    """Return the mean mutual information of random partitions with these community sizes.

    As in Vinh et al. (2010), communities of a and b nodes overlap in n nodes, where n is hypergeometric.
    Communities of the same size contribute the same, so each pair of sizes is worked out once.
    """
    from scipy.special import gammaln

    n_nodes = int(first_sizes.sum())
    log_factorial = gammaln(np.arange(n_nodes + 1) + 1.0)
    a_sizes, a_repeats = np.unique(first_sizes, return_counts=True)
    b_sizes, b_repeats = np.unique(second_sizes, return_counts=True)
    expected = 0.0
    for a, a_repeat in zip(a_sizes, a_repeats, strict=True):
        # The arrays below have an entry for each size b and each likely overlap n.
        n, n_overlaps = _likely_overlaps(a, b_sizes, n_nodes)
        b = np.repeat(b_sizes, n_overlaps)
        log_numerator = (
            log_factorial[a] + log_factorial[b] + log_factorial[n_nodes - a] + log_factorial[n_nodes - b]
        )
        log_denominator = (
            log_factorial[n_nodes]
            + log_factorial[n]
            + log_factorial[a - n]
            + log_factorial[b - n]
            + log_factorial[n_nodes - a - b + n]
        )
        probabilities = np.exp(log_numerator - log_denominator)
        information = probabilities * n * np.log(n_nodes * n / (a * b))
        community_pairs = a_repeat * np.repeat(b_repeats, n_overlaps)
        expected += community_pairs @ information
    return expected / n_nodes


def _likely_overlaps(a: int, b_sizes: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the overlaps above 0 that a community of `a` nodes may have with one of each of `b_sizes`.

    The first array holds the overlaps for one size after another, and the second how many each size has.
    """
    mean_overlaps = a * b_sizes // n_nodes
    max_deviations = (_TAIL_ROOTS * np.sqrt(a * b_sizes / n_nodes) + _TAIL_NODES).astype(int)
    lowest = np.maximum(mean_overlaps - max_deviations, np.maximum(a + b_sizes - n_nodes, 1))
    highest = np.minimum(mean_overlaps + max_deviations, np.minimum(a, b_sizes))
    n_overlaps = highest - lowest + 1
    run_starts = n_overlaps.cumsum() - n_overlaps
    offsets = np.repeat(lowest - run_starts, n_overlaps)
    return np.arange(len(offsets)) + offsets, n_overlaps
