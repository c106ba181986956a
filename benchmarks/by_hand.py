"""Each command's job as a user would script it without us: ``python -m benchmarks.by_hand COMMAND IN OUT``.

Imports stand where they are needed, so that a run pays only for its own.
"""

import sys

import numpy as np
import pandas as pd
from scipy import sparse


def matrix_of(frame):
    (rows, users), (columns, items) = (pd.factorize(frame[name]) for name in ("user", "item"))
    return sparse.csr_matrix((np.ones(len(frame), np.float32), (rows, columns))), users, items


def nbi_factors(A):
    """The two matrices whose product is the resource-allocation projection onto items."""
    per_user, per_item = (1 / np.maximum(np.asarray(A.sum(axis)).ravel(), 1) for axis in (1, 0))
    return (sparse.diags(per_item) @ A.T).tocsr(), (sparse.diags(per_user) @ A).tocsr()


def nbi_product(A, multiply):
    """Two factors of the NBI scores, by way of the square matrix of the smaller side."""
    left, right = nbi_factors(A)
    return (multiply(A, left), right) if A.shape[0] < A.shape[1] else (A, multiply(left, right))


def random_split(A):
    links, held = A.tocoo(), np.random.default_rng(0).random(A.nnz) < 0.1
    return [sparse.csr_matrix((links.data[m], (links.row[m], links.col[m])), A.shape) for m in (~held, held)]


def ranking_score(train, probe):
    """One of our table's columns, for NBI."""
    left, right = nbi_product(train, lambda a, b: a @ b)
    right, shares = right.toarray(), []
    for start in range(0, train.shape[0], 256):
        rows = slice(start, start + 256)
        scores = left[rows].toarray() @ right  # BLAS, which beats a sparse product at these sizes
        scores[train[rows].nonzero()] = -1
        users, items = probe[rows].nonzero()
        ordered = np.sort(scores)
        below = [ordered[u].searchsorted(score) for u, score in zip(users, scores[users, items], strict=True)]
        shares.append(
            (train.shape[1] - np.array(below)) / (train.shape[1] - train[rows].getnnz(axis=1)[users])
        )
    return np.concatenate(shares).mean()


def main(command, source, target):
    A, users, items = matrix_of(pd.read_csv(source))
    if command == "communities":
        from sknetwork.clustering import Louvain

        found = Louvain(return_probs=False, return_aggregate=False).fit(A, force_bipartite=True)
        table = {"node": [*users, *items], "community": [*found.labels_row_, *found.labels_col_]}
    elif command == "evaluate":
        table = {"ranking_score": [ranking_score(*random_split(A))]}
    else:
        import similaripy

        if command == "recommend":
            factors, sources, options = nbi_product(A, lambda a, b: a @ b), users, {"filter_cols": A}
        else:
            factors, sources, options = nbi_factors(A), items, {}
        best = similaripy.dot_product(*factors, k=20, verbose=False, **options).tocoo()
        table = {"source": sources[best.row], "item": items[best.col], "score": best.data}
    pd.DataFrame(table).to_csv(target, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
