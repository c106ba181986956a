"""How far two partitions agree."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.partitions import NO_COMMUNITY, Assignment, Partition, read_partition
from bipartite_rec.graph.side import id_index
from bipartite_rec.memory import require_memory


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The agreement of two partitions, over the nodes that both have. `compare` makes one.

    Attributes
    ----------
    ami
        The adjusted mutual information: 1 for the same partition, and about 0 for unrelated ones.
    ari
        The adjusted Rand index, on the same scale. It counts pairs of nodes, so large communities weigh more.
    """

    ami: float
    ari: float
    _shared: sparse.csr_array = field(kw_only=True)
    _labels: tuple[pd.Index, pd.Index] = field(kw_only=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        """How many nodes each community of the first (a row) shares with each of the second (a column)."""
        rows, columns = self._labels
        require_memory("The table", len(rows) * len(columns), 8, "Compare fewer nodes.", unit="cells")
        return pd.DataFrame(self._shared.toarray(), rows.rename("a"), columns.rename("b"))

    def __repr__(self) -> str:
        return f"<Comparison: AMI {self.ami:.3f}, ARI {self.ari:.3f}, over {self._shared.sum():,} nodes>"


def compare(a: Partition, b: Partition) -> Comparison:
    """Measure how far two partitions agree, beyond what their sizes would give by chance.

    Parameters
    ----------
    a, b
        Each a `Communities`, a list of sets of nodes, or a dict, Series or table from node to any label.
        A node that only one has, or whose label is missing, is left out.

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
    rows, row_headings = _headings(first, in_both)
    columns, column_headings = _headings(second, in_both)
    shared = sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)))
    is_same_partition = shared.nnz == len(row_headings) == len(column_headings)
    ami = 1.0 if is_same_partition else _ami(shared)
    ari = 1.0 if is_same_partition else _ari(shared)
    return Comparison(ami, ari, _shared=shared, _labels=(row_headings, column_headings))


def _on_the_same_nodes(first: Assignment, second: Assignment) -> tuple[Assignment, Assignment]:
    """Lay both on the nodes of the first, or of the second if that one alone knows ids and titles."""
    if first.key_kind is not None and second.key_kind is None:
        laid = (first.on(second.nodes), second)
    else:
        laid = (first, second.on(first.nodes))
    if any((assignment.labels == NO_COMMUNITY).all() for assignment in laid):
        raise DataError(
            f"The partitions share no node: one has {first.nodes.names[0]!r}, and the other "
            f"{second.nodes.names[0]!r}. Name the nodes alike."
        )
    return laid


def _headings(assignment: Assignment, counted: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Return the table's row for each `counted` node, and each row's heading: the caller's word for it."""
    values = assignment.numbers.tolist() if assignment.values is None else assignment.values
    node_values = id_index(values)[assignment.labels[counted]]
    rows, distinct = node_values.factorize(sort=node_values.dtype != object)
    if assignment.values is not None:
        return rows, distinct
    return rows, id_index([assignment.names.get(number, number) for number in distinct.tolist()])


def _ari(shared: sparse.csr_array) -> float:
    both, first, second, pairs = (
        int((counts * (counts - 1)).sum())
        for counts in (shared.data, shared.sum(axis=1), shared.sum(axis=0), shared.data.sum())
    )
    return 2 * (both * pairs - first * second) / ((first + second) * pairs - 2 * first * second)


def _ami(shared: sparse.csr_array) -> float:
    rows, columns, total = shared.sum(axis=1), shared.sum(axis=0), shared.data.sum()
    first, second, joint = (-(c / total) @ np.log(c / total) for c in (rows, columns, shared.data))
    expected = _expected_information(rows, columns)
    return float((first + second - joint - expected) / ((first + second) / 2 - expected))


def _expected_information(rows: np.ndarray, columns: np.ndarray) -> float:
    """The mean mutual information of partitions with these sizes, whose overlaps are hypergeometric."""
    from scipy.special import gammaln

    total, expected = int(rows.sum()), 0.0
    log_factorial = gammaln(np.arange(total + 1) + 1.0)
    sizes, repeats = np.unique(columns, return_counts=True)
    for a, times in zip(*np.unique(rows, return_counts=True), strict=True):
        # Overlaps further from their mean than this are too rare to show in a float.
        reach = (10 * np.sqrt(a * sizes / total) + 30).astype(int)
        low = np.maximum(a * sizes // total - reach, np.maximum(a + sizes - total, 1))
        widths = np.minimum(a * sizes // total + reach, np.minimum(a, sizes)) - low + 1
        b = np.repeat(sizes, widths)
        n = np.arange(len(b)) + np.repeat(low - widths.cumsum() + widths, widths)
        ways = sum(log_factorial[k] for k in (a, b, total - a, total - b))
        ways -= sum(log_factorial[k] for k in (total, n, a - n, b - n, total - a - b + n))
        expected += times * np.repeat(repeats, widths) @ (np.exp(ways) * n * np.log(total * n / (a * b)))
    return expected / total
