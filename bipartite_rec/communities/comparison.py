"""How far two partitions agree."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.result import Communities, Partition, labelled_nodes
from bipartite_rec.errors import DataError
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
        Each a `Communities`, a list of sets of nodes, or a dict or Series from node to any label.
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
    first, second = _known_labels(a), _known_labels(b)
    if not (nodes := [node for node in first if node in second]):
        one, other = (next(iter(labels), None) for labels in (first, second))
        raise DataError(
            f"The partitions share no node: one has {one!r}, and the other {other!r}. Name the nodes alike."
        )
    (rows, row_labels), (columns, column_labels) = (
        _numbered([labels[node] for node in nodes], given) for labels, given in ((first, a), (second, b))
    )
    shared = sparse.csr_array((np.ones(len(nodes), np.int64), (rows, columns)))
    same = shared.nnz == len(row_labels) == len(column_labels)
    scores = (1.0, 1.0) if same else (_ami(shared), _ari(shared))
    return Comparison(*scores, _shared=shared, _labels=(row_labels, column_labels))


def _known_labels(partition: Partition) -> dict[Hashable, Hashable]:
    labels = partition.membership if isinstance(partition, Communities) else labelled_nodes(partition)
    missing = pd.isna(id_index(labels.values())).tolist()
    return {node: label for (node, label), lacks in zip(labels.items(), missing, strict=True) if not lacks}


def _numbered(labels: list[Hashable], partition: Partition) -> tuple[np.ndarray, pd.Index]:
    """A number for each of `labels`, and what each number is called."""
    index = id_index(labels)
    numbers, distinct = index.factorize(sort=index.dtype != object)
    names = partition.names if isinstance(partition, Communities) else {}
    return numbers, id_index([names.get(label, label) for label in distinct.tolist()])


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
