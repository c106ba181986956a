"""Exact NBI lists and item projections as the other libraries compute them, each at its best."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import similaripy
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse
from sparse_dot_topn import sp_matmul, sp_matmul_topn

from benchmarks.by_hand import nbi_factors
from benchmarks.harness import THREADS


def in_threads(task, count, size):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda start: task(slice(start, start + size)), range(0, count, size)))


def top_of_dense(scores, seen, n):
    scores[seen.nonzero()] = -1
    best = np.argpartition(scores, -n, axis=1)[:, -n:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)


def threaded_projection(A):
    return sp_matmul(*nbi_factors(A), n_threads=THREADS)


def similaripy_lists(users, W, n):
    return similaripy.dot_product(users, W, k=n, filter_cols=users, verbose=False, num_threads=THREADS)


def similaripy_nbi(A, n):
    return similaripy_lists(A, threaded_projection(A), n)


def sparse_dot_topn_nbi(A, n):
    # It cannot filter, but a large negative diagonal sinks each user's own items.
    W = threaded_projection(A) - 1e6 * sparse.identity(A.shape[1], A.dtype, "csr")
    return sp_matmul_topn(A, W, n, threshold=0, sort=True, n_threads=THREADS)


def scipy_nbi(A, n):
    left, right = nbi_factors(A)
    W = left @ right
    # A dense W is far quicker to multiply by, where it fits.
    W = W.toarray() if A.shape[1] < 10_000 else W

    def block(rows):
        scores = A[rows] @ W
        return top_of_dense(scores.toarray() if sparse.issparse(scores) else scores, A[rows], n)

    return in_threads(block, A.shape[0], 256)


def blas_nbi(A, n):
    dense = A.toarray()
    per_item = 1 / np.maximum(dense.sum(axis=0), 1)
    if A.shape[0] < A.shape[1]:
        halved = dense * np.sqrt(per_item)
        scores = (halved @ halved.T / np.maximum(dense.sum(axis=1), 1)) @ dense
    else:
        halved = dense / np.sqrt(np.maximum(dense.sum(axis=1, keepdims=True), 1))
        scores = dense @ (
            halved.T @ halved * per_item[:, None]
        )  # a product with its own transpose is half the work
    return in_threads(lambda rows: top_of_dense(scores[rows], A[rows], n), A.shape[0], 256)


def exact_nbi(A, n):
    """Every exact peer that can hold the data, by name."""
    peers = {"similaripy": similaripy_nbi, "sparse_dot_topn": sparse_dot_topn_nbi, "SciPy": scipy_nbi}
    if A.shape[0] * A.shape[1] > 5e9:
        del peers["SciPy"]  # it makes every score dense
    if A.shape[0] * A.shape[1] < 2e8:
        peers["dense BLAS"] = blas_nbi
    return {name: lambda peer=peer: peer(A, n) for name, peer in peers.items()}


def similaripy_projection(A, k):
    return similaripy.dot_product(
        *nbi_factors(A), k=k, verbose=False, num_threads=THREADS, format_output="csr"
    )


def implicit_knn(A, n):
    model, links = CosineRecommender(K=200, num_threads=THREADS), A.astype(np.float64)
    model.fit(links, show_progress=False)
    return model.recommend(np.arange(A.shape[0]), links, N=n)


def approximate_nbi(A, n):
    return {
        "similaripy k=200": lambda: similaripy_lists(A, similaripy_projection(A, 200), n),
        "implicit K=200": lambda: implicit_knn(A, n),
    }


def top_k_projections(A, k):
    return {
        "similaripy": lambda: similaripy_projection(A, k),
        "sparse_dot_topn": lambda: sp_matmul_topn(*nbi_factors(A), k, n_threads=THREADS),
    }


def full_projections(A):
    def by_scipy():
        left, right = nbi_factors(A)
        return left @ right

    return {"SciPy": by_scipy, "sparse_dot_topn": lambda: threaded_projection(A)}
