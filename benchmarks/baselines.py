"""The wide benchmark's jobs: our call on a graph `G`, and the best that others do on a matrix `A`."""

import networkx as nx
import numpy as np
import similaripy
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sknetwork.clustering import Louvain, get_modularity
from sknetwork.ranking import PageRank
from sparse_dot_topn import sp_matmul

import bipartite_rec as br
from benchmarks import by_hand, peers
from benchmarks.harness import THREADS
from bipartite_rec.communities.network import network_of
from bipartite_rec.communities.result import found_on

N = 20


def similaripy_top(left, right, k=N, **options):
    return similaripy.dot_product(left, right, k=k, verbose=False, num_threads=THREADS, **options)


def sparse_nbi(A):
    return similaripy_top(
        *by_hand.nbi_product(A, lambda a, b: sp_matmul(a, b, n_threads=THREADS)), filter_cols=A
    )


def dense_nbi(A):
    return peers.blas_nbi(A, min(N, A.shape[1]))


def cosine_top(A, k):
    return similaripy.cosine(A, k=k + 1, verbose=False, num_threads=THREADS, format_output="csr")


def user_knn(A):
    return similaripy_top(cosine_top(A, 50), A, filter_cols=A)


def popular(A):
    order = np.argsort(-A.getnnz(axis=0))
    own = np.split(A.indices, A.indptr[1:-1])
    return [np.setdiff1d(order[: N + len(seen)], seen, assume_unique=True)[:N] for seen in own]


def pair_groups(A):
    """BSSCD's first two steps only."""
    return [connected_components(cosine_top(side, 1)) for side in (A, A.T.tocsr())]


def louvain(A):
    return Louvain(return_probs=False, return_aggregate=False).fit(A, force_bipartite=True)


def modularity(A):
    return get_modularity(A, np.arange(A.shape[0]) % 5, np.arange(A.shape[1]) % 5)


def pagerank(A):
    # 85 steps bring the plain iteration to our 1e-6.
    walk = PageRank(n_iter=85, tol=1e-6)
    return [
        walk.fit(A, weights_row={user: 1}, force_bipartite=True).scores_col_
        for user in range(min(64, A.shape[0]))
    ]


def als(A):
    model = AlternatingLeastSquares(random_state=0, num_threads=THREADS)
    model.fit(A, show_progress=False)
    return model.recommend(np.arange(A.shape[0]), A, N=min(N, A.shape[1]))


def as_graph(matrix):
    return nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)


def jobs(B):
    """By name: our call, and the baselines."""
    some_users = B.users[:64]
    groups = found_on(network_of(B), np.concatenate([np.arange(n) for n in B.matrix.shape]) % 5)

    def lists(model):
        return lambda G: model.fit(G).recommend_all(N)

    def top_projection(A):
        return peers.similaripy_projection(A.astype(float), N)

    def pruned_projection(A):
        return peers.top_k_projections(A.astype(float), N)["sparse_dot_topn"]()

    return {
        "projection_matrix, top 20": (
            lambda G: br.projection_matrix(G, top_k=N),
            [top_projection, pruned_projection],
        ),
        "project, top 20": (lambda G: br.project(G, top_k=N), [lambda A: as_graph(top_projection(A))]),
        "bsscd": (br.bsscd, [pair_groups]),
        "leiden": (br.leiden, [louvain]),
        "modularity": (lambda G: br.modularity(G, groups), [modularity]),
        "GRM": (lists(br.GRM()), [popular]),
        "NBI": (lists(br.NBI()), [sparse_nbi, dense_nbi]),
        "CF, 50 neighbors": (lists(br.CF("salton", 50)), [user_knn]),
        "PageRank, 64 users": (lambda G: br.PageRank().fit(G).recommend_all(N, some_users), [pagerank]),
        "GraphFilter": (lists(br.GraphFilter()), [als]),
        "split": (br.split, [by_hand.random_split]),
        "split and evaluate": (
            lambda G: br.evaluate(br.NBI(), *br.split(G)),
            [lambda A: by_hand.ranking_score(*by_hand.random_split(A))],
        ),
    }


def matrix_of_graph(G, B):
    """How a NetworkX user gets to the peers' input."""
    return sparse.csr_matrix(
        nx.bipartite.biadjacency_matrix(G, B.user_side.nodes, B.item_side.nodes, np.float32, None)
    )
