"""More jobs of the wide benchmark: evidence, measures, serving and files, beside what a user would script.

A baseline gets the same data as a table and a matrix, ready made.
"""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from community import community_louvain
from scipy import sparse, stats
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.utils.extmath import randomized_svd
from sknetwork.topology import get_core_decomposition

import bipartite_rec as br
from benchmarks import baselines, by_hand
from benchmarks.baselines import N, louvain
from benchmarks.harness import Sampled

DAY = 86_400
SAMPLES = 19
CONSENSUS_RUNS = 40
N_SPLITS = 3
# A baseline that forms all pairs of nodes takes a sample of them on a graph with more links than this.
MAX_UNSAMPLED_LINKS = 200_000
STRIDE = 50


def rewired(A):
    """By igraph's edge swaps, five for each link."""
    links = A.tocoo()
    graph = igraph.Graph(np.column_stack([links.row, links.col + A.shape[0]]), directed=True)
    graph.rewire(5 * A.nnz)
    rows, columns = np.array(graph.get_edgelist()).T
    return sparse.csr_matrix((links.data, (rows, columns - A.shape[0])), A.shape)


def two_levels(A):
    """With no test against chance, which ours has."""
    found = louvain(A)
    parts = (A[found.labels_row_ == c][:, found.labels_col_ == c] for c in np.unique(found.labels_row_))
    return [louvain(part) for part in parts if part.nnz]


def overlaps(side, stride):
    """For the pairs of rows that start with every `stride`-th row: what they share, and their degrees."""
    shared = (side[::stride] @ side.T).tocoo()
    first = shared.row * stride
    is_later = shared.col > first
    degrees = side.getnnz(axis=1)
    return shared.data[is_later], degrees[first[is_later]], degrees[shared.col[is_later]]


def nodf(A, stride):
    pairs = (overlaps(side, stride) for side in (A, A.T.tocsr()))
    return sum((shared / np.minimum(k1, k2))[k1 != k2].sum() for shared, k1, k2 in pairs)


def cores_and_birank(A):
    degrees = (np.maximum(A.getnnz(axis=axis), 1) ** -0.5 for axis in (1, 0))
    S, items = sparse.diags(next(degrees)) @ A @ sparse.diags(next(degrees)), np.ones(A.shape[1])
    for _ in range(30):
        items = 0.8 * S.T @ (0.8 * S @ items + 0.2)
    return get_core_decomposition(sparse.bmat([[None, A], [A.T, None]], "csr")), items


def hypergeometric(A, stride):
    """Each distinct case is tested once. Cases recur among the rows, so a sample overstates their cost."""
    cases = pd.MultiIndex.from_arrays(overlaps(A.T.tocsr(), stride)).unique().to_frame().T.values
    return stats.hypergeom.sf(cases[0] - 1, A.shape[0], cases[1], cases[2])


def shortest_path(A, source, target):
    """Along each item's ten nearest by the cosine."""
    nearest = baselines.cosine_top(A.T.tocsr(), 10)
    nearest.data = -np.log(np.minimum(nearest.data, 0.999))
    return sparse.csgraph.dijkstra(nearest, False, source, return_predecessors=True)[1][target]


def audience(A):
    """NBI from an item, with the sides swapped."""
    left, right = by_hand.nbi_factors(A.T.tocsr())
    return np.argsort(-((A[:, 0].T @ left) @ right).toarray()[0])[:N]


def profile(members):
    """Fisher's test of each value in each community."""
    counts = pd.crosstab(members["community"], members["kind"]).to_numpy()
    p_values = []
    for (community, kind), both in np.ndenumerate(counts):
        only_community = counts[community].sum() - both
        only_kind = counts[:, kind].sum() - both
        neither = counts.sum() - both - only_community - only_kind
        p_values.append(stats.fisher_exact([[both, only_community], [only_kind, neither]]).pvalue)
    return stats.false_discovery_control(p_values)


def five_core(frame):
    while not (
        kept := (frame.groupby("user")["item"].transform("size") >= 5)
        & (frame.groupby("item")["user"].transform("size") >= 5)
    ).all():
        frame = frame[kept]
    return by_hand.matrix_of(frame)


def explained(A):
    left, right = by_hand.nbi_factors(A)
    return pd.Series((left[A[0].indices] @ right[:, 0]).toarray()[:, 0]).sort_values()


def tuned(A):
    train, probe = by_hand.random_split(A)
    left, right = by_hand.nbi_product(train, lambda a, b: a @ b)
    for b in (0, 0.3, 0.6):
        scaled = right @ sparse.diags(np.maximum(train.getnnz(axis=0), 1.0) ** -b)
        probe.multiply(baselines.similaripy_top(left, scaled, filter_cols=train)).count_nonzero()


def jobs(frame, folder):
    """By name: our call on a graph or a Biadjacency with times, and the baselines."""
    B = br.Biadjacency.from_frame(frame)
    A, newer = sparse.csr_matrix(B.matrix, dtype=np.float32), frame.tail(len(frame) // 100)
    later, half = br.Biadjacency.from_frame(newer), frame["time"].median()
    model, groups, other = br.NBI().fit(B), br.leiden(B), br.bsscd(B)
    lists, stock = model.recommend_all(N), np.arange(0, len(B.items), 2)
    user, item = B.users[0], B.items[0]
    stride = 1 if A.nnz <= MAX_UNSAMPLED_LINKS else STRIDE
    kinds = pd.DataFrame({"item": B.items, "kind": np.arange(len(B.items)) % 7})
    annotated_groups = groups.on(br.annotate(B, items=kinds))
    members = kinds.assign(community=groups.labels[len(B.users) :])

    def merged():
        return by_hand.matrix_of(pd.concat([frame, newer]).drop_duplicates(["user", "item"], keep="last"))[0]

    def trending():
        fading = 0.5 ** ((frame["time"].max() - frame["time"]) / (3 * DAY))
        return fading.groupby(frame["item"]).sum(), baselines.popular(A)

    def in_stock():
        left, right = by_hand.nbi_product(A, lambda a, b: a @ b)
        return baselines.similaripy_top(left, right[:, stock], filter_cols=A[:, stock])

    def by_period():
        return [louvain(by_hand.matrix_of(part)[0]) for _, part in frame.groupby(frame["time"] // (90 * DAY))]

    def saved_and_loaded():
        np.savez(
            folder / "a.npz",
            A.indices,
            A.indptr,
            np.array(B.users.tolist()),
            np.array(B.items.tolist()),
            frame["time"],
        )
        indices, starts, *ids, _ = np.load(folder / "a.npz").values()
        return by_hand.nbi_factors(sparse.csr_matrix((A.data, indices, starts), A.shape)), [
            *map(pd.Index, ids)
        ]

    def communities_by_hand():
        groups.to_frame().to_csv(folder / "c.csv")
        return pd.read_csv(folder / "c.csv")

    on_data = {
        "subset": (
            lambda G: br.subset(G, since=half),
            lambda: by_hand.matrix_of(frame[frame["time"] >= half]),
        ),
        "core": (lambda G: br.core(G, 5, 5), lambda: five_core(frame)),
        "merge": (lambda G: br.merge(G, later), merged),
        "backbone": (
            lambda G: br.backbone(G, model="hypergeometric"),
            Sampled(lambda: hypergeometric(A, stride), stride),
        ),
        "louvain": (
            br.louvain,
            lambda: community_louvain.best_partition(nx.bipartite.from_biadjacency_matrix(A)),
        ),
        "randomize": (br.randomize, lambda: rewired(A)),
        "significance": (
            lambda G: br.significance(G, samples=SAMPLES),
            Sampled(lambda: louvain(rewired(A)), SAMPLES),
        ),
        "hierarchy": (lambda G: br.hierarchy(G, levels=2), lambda: [two_levels(M) for M in (A, rewired(A))]),
        "consensus": (br.consensus, Sampled(lambda: louvain(A), CONSENSUS_RUNS)),
        "track": (br.track, by_period),
        "nestedness": (br.nestedness, Sampled(lambda: nodf(A, stride), stride)),
        "describe": (br.describe, Sampled(lambda: nodf(A, stride), stride)),
        "annotate": (lambda G: br.annotate(G, items=kinds), lambda: kinds.set_index("item").reindex(B.items)),
        "to_frame": (br.to_frame, lambda: pd.DataFrame(dict(zip("uiv", sparse.find(A), strict=True)))),
        "similar": (br.similar, lambda: baselines.cosine_top(A.T.tocsr(), 10)),
        "embed": (br.embed, lambda: randomized_svd(A, 64, random_state=0)),
        "path": (lambda G: br.path(G, *B.item_side.nodes[:2]), lambda: shortest_path(A, 0, 1)),
        "cross_validate": (
            lambda G: br.cross_validate(br.NBI(), G, splits=N_SPLITS),
            Sampled(lambda: by_hand.ranking_score(*by_hand.random_split(A)), N_SPLITS),
        ),
        "measure": (br.measure, lambda: cores_and_birank(A)),
        "Trending": (lambda G: br.Trending().fit(G).recommend_all(N), trending),
        "Forecast": (lambda G: br.Forecast().fit(G).recommend_all(N), lambda: baselines.als(A)),
        "tune": (lambda G: br.tune(br.Diffusion(1, 0), G, {"b": (0, 0.3, 0.6)}), lambda: tuned(A)),
        "write_graph": (
            lambda G: br.write_graph(G, folder / "g.graphml"),
            lambda: nx.write_graphml(
                nx.from_pandas_edgelist(frame, "user", "item", "time"), folder / "g.graphml"
            ),
        ),
    }
    on_results = {
        "compare": (
            lambda: br.compare(groups, other),
            lambda: [
                score(groups.labels, other.labels)
                for score in (adjusted_mutual_info_score, adjusted_rand_score)
            ],
        ),
        "explain": (lambda: model.explain(user, item), lambda: explained(A)),
        "audience": (lambda: br.NBI().fit(B).audience(item, N), lambda: audience(A)),
        "profile": (annotated_groups.profile, lambda: profile(members)),
        "forget": (
            lambda: model.update(forget=B.user_side.nodes[:1]),
            lambda: by_hand.nbi_factors(A[1:]),
        ),
        "among": (lambda: model.recommend_all(N, among=B.items[stock]), in_stock),
        "update": (lambda: model.update(later), lambda: by_hand.nbi_factors(merged())),
        "save and load_model": (
            lambda: (model.save(folder / "m.npz"), br.load_model(folder / "m.npz")),
            saved_and_loaded,
        ),
        "save and load communities": (
            lambda: (groups.save(folder / "c.csv"), br.Communities.load(folder / "c.csv")),
            communities_by_hand,
        ),
        "write_table": (
            lambda: br.write_table(lists, folder / "l.csv"),
            lambda: lists.to_csv(folder / "l.csv", index=False),
        ),
    }
    return B, on_data, on_results
