"""The formulas in plain, slow, dense form, written apart from the package's kernels."""

import math

import numpy as np


def projection_weight(A, i, j, weighting):
    """The edge i -> j between two columns of A."""
    k_user, k_i, k_j = A.sum(axis=1), A[:, i].sum(), A[:, j].sum()
    shared = [u for u in range(len(A)) if A[u, i] and A[u, j]]
    if not shared:
        return 0.0
    c = sum(A[u, i] * A[u, j] for u in shared)
    flow = sum(A[u, i] * A[u, j] / k_user[u] for u in shared)
    return {
        "resource_allocation": lambda: flow / k_i,
        "heat": lambda: flow / k_j,
        "symmetric_allocation": lambda: flow / math.sqrt(k_i * k_j),
        "count": lambda: c,
        "newman": lambda: sum(1 / (k_user[u] - 1) for u in shared if k_user[u] > 1),
        "adamic_adar": lambda: sum(1 / math.log(k_user[u]) for u in shared if k_user[u] > 1),
        "salton": lambda: c / (np.linalg.norm(A[:, i]) * np.linalg.norm(A[:, j])),
        "jaccard": lambda: c / (k_i + k_j - c),
        "overlap": lambda: c / min(k_i, k_j),
        "proximity": lambda: c / max(k_i, k_j),
    }[weighting]()


def projection(A, weighting, self_loops=False):
    columns = range(A.shape[1])
    return np.array(
        [
            [projection_weight(A, i, j, weighting) if self_loops or i != j else 0.0 for j in columns]
            for i in columns
        ]
    )


def heaviest(W, k):
    """W with all but the k largest entries of each row zeroed; a tie goes to the first."""
    kept = np.zeros_like(W)
    for i, row in enumerate(W):
        for j in sorted(range(len(row)), key=lambda j, row=row: (-round(row[j], 11), j))[:k]:
            kept[i, j] = row[j]
    return kept


def power(degrees, exponent):
    return np.array([k**exponent if k else 0.0 for k in degrees])


def diffusion(A, a, b, user_exponent=1.0, start=None):
    k_user, k_item = A.sum(axis=1), A.sum(axis=0)
    start = A if start is None else start
    on_users = (start * power(k_item, -a)) @ A.T
    return (on_users * power(k_user, -user_exponent)) @ A * power(k_item, -b)


def neighborhood(A, similarity, neighbors=None, groups=None, average=True):
    S = projection(A.T, similarity)
    if groups is not None:
        S = S * np.equal.outer(groups, groups)
    if neighbors:
        S = heaviest(S, neighbors)
    return S @ A * (power(S.sum(axis=1), -1)[:, None] if average else 1)


def ranked(scores, A, user):
    """The items that a user lacks, in list order."""
    lacking = [j for j in range(A.shape[1]) if not A[user, j]]
    return sorted(lacking, key=lambda j: (-np.float32(scores[j]), -np.count_nonzero(A[:, j]), j))


def item_similarities(A):
    """The similarity of each two items of a connected 0/1 matrix, from a dense SVD."""
    A = np.asarray(A, float)
    A = A[A.any(axis=1)]
    user_degrees = A.sum(axis=1)
    item_degrees = A.sum(axis=0)
    _, values, right = np.linalg.svd(A / user_degrees[:, None] ** 0.5 / np.maximum(item_degrees, 1) ** 0.25)
    rank = min(64, np.count_nonzero(values > 1e-6))
    vectors = right[:rank].T * np.sqrt(values[:rank])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    with np.errstate(all="ignore"):
        centered = A - A.mean(axis=0)
        spreads = np.linalg.norm(centered, axis=0)
        correlations = np.nan_to_num(centered.T @ centered / np.outer(spreads, spreads))
    trust = np.sqrt(item_degrees / (item_degrees + 5))
    return (vectors @ vectors.T + correlations) / 2 * np.outer(trust, trust)
