"""Each item's users cut into runs, one for each community, so that a walk reads one community only."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED
from bipartite_rec.engine.jit import lean_kernel


class CommunityRows(NamedTuple):
    rows: CSR  # a row for each run, and an empty one last
    labels: np.ndarray  # each run's community
    firsts: np.ndarray  # each item's first run

    def leading_from(self, links: CSR, labels: np.ndarray) -> CSR:
        """`links` with each item replaced by its run in the community of that row, or by the empty run."""
        columns = np.empty_like(links.indices)
        _find_runs(links, labels, self.labels, self.firsts, columns)
        return links._replace(indices=columns)


def community_rows_of(by_item: CSR, labels: np.ndarray) -> CommunityRows:
    """Cut the rows of `by_item`, whose users are numbered so that their `labels` ascend."""
    link_labels = labels.astype(np.int32).take(by_item.indices)
    begins = np.ones(len(link_labels) + 1, bool)
    begins[1:-1] = link_labels[1:] != link_labels[:-1]
    begins[by_item.indptr] = True
    starts = np.flatnonzero(begins).astype(np.uint32)
    rows = CSR(np.append(starts, starts[-1]), by_item.indices, UNWEIGHTED)
    return CommunityRows(rows, link_labels[starts[:-1]], np.searchsorted(starts, by_item.indptr))


@lean_kernel
def _find_runs(
    links: CSR, labels: np.ndarray, run_labels: np.ndarray, firsts: np.ndarray, runs: np.ndarray
) -> None:
    for row in range(len(labels)):
        for entry in range(links.indptr[row], links.indptr[row + 1]):
            run = firsts[links.indices[entry]]
            count = firsts[links.indices[entry] + 1] - run
            while count > 1:  # a binary search without branches
                half = count // 2
                run += half * (run_labels[run + half] <= labels[row])
                count -= half
            runs[entry] = run if count and run_labels[run] == labels[row] else len(run_labels)
