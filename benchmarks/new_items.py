"""New items, newcomers and audiences, as Markdown: ``python -m benchmarks.new_items``."""

import time
from dataclasses import replace

import numpy as np
from lightfm import LightFM
from scipy import sparse

import bipartite_rec as br
from benchmarks.harness import DATA, THREADS, peer_matrix
from bipartite_rec.recommenders.attributes import AttributeValues

HELD_OUT_SHARE = 0.2
AUDIENCE_SIZE = 100
# Each is a number of components, a number of epochs, and the power of an item's number of values by which
# its features are divided.
LIGHTFM_SETTINGS = ((64, 15, 1.0), (64, 15, 0.5), (200, 40, 0.5))


class AttributeFactors:
    """LightFM with the WARP loss, which knows an item only by its attribute values."""

    def __init__(self, attributes, components, epochs, exponent):
        self.attributes = attributes
        self.components = components
        self.epochs = epochs
        self.exponent = exponent

    def fit(self, B):
        values = AttributeValues(B, self.attributes).matrices.of_items
        # A value that only one item has tells nothing about another.
        values = values[:, values.sum(axis=0) > 1]
        shares = sparse.diags_array(np.maximum(values.sum(axis=1), 1) ** -self.exponent) @ values
        # LightFM needs 32-bit indices, which SciPy chooses when it builds a matrix from its arrays.
        features = sparse.csr_matrix((shares.data, shares.indices, shares.indptr), shares.shape, np.float32)
        model = LightFM(self.components, loss="warp", random_state=0)
        # The new items are kept out of the fit, which would else draw them as negatives.
        is_linked = B.matrix.sum(axis=0) > 0
        links = peer_matrix(B)[:, is_linked]
        model.fit(links, item_features=features[is_linked], epochs=self.epochs, num_threads=THREADS)
        self.item_biases, self.item_factors = model.get_item_representations(features)
        _, self.user_factors = model.get_user_representations()

    def score_users(self, rows):
        return self.user_factors[rows] @ self.item_factors.T + self.item_biases


def among_new_items(name, B, attributes, n_splits):
    models = {"GraphFilter": br.GraphFilter(attributes=attributes)}
    models |= {
        f"LightFM {settings}": AttributeFactors(attributes, *settings) for settings in LIGHTFM_SETTINGS
    }
    tables = []
    for seed in range(n_splits):
        train, probe = br.split(B, HELD_OUT_SHARE, by="items", seed=seed)
        tables.append(br.evaluate(models, train, probe, at=20, among=br.core(probe).items).table)
    for model, row in (sum(tables) / n_splits).iterrows():
        seconds = row["fit_seconds"] + row["rank_seconds"]
        print(f"| new items | {name} | {model} | {row['ndcg@20']:.4f} | {seconds:.1f} s |", flush=True)


def with_and_without(job, name, B, baseline, attributes, n_splits, by="random"):
    models = [baseline, br.GraphFilter(attributes=attributes)]
    table = br.cross_validate(models, B, splits=n_splits, by=by, probe=HELD_OUT_SHARE, at=20).table
    for model, ndcg in table["ndcg@20"].items():
        print(f"| {job} | {name} | {model} | {ndcg:.4f} | |", flush=True)


def audiences(name, B):
    """The mean share of an item's held-out users that its audience holds."""
    train, probe = br.split(B, HELD_OUT_SHARE)
    model = br.GraphFilter().fit(train)
    fans_by_item = br.to_frame(probe).groupby("item")["user"]
    start = time.perf_counter()
    shares = [fans.isin(model.audience(item, AUDIENCE_SIZE)["user"]).mean() for item, fans in fans_by_item]
    seconds = time.perf_counter() - start
    pooled = np.average(shares, weights=fans_by_item.size())
    print(
        f"| audiences | {name} | GraphFilter | {np.mean(shares):.4f}, pooled {pooled:.4f} | {seconds:.1f} s |"
    )


def main():
    br.configure(progress=False)
    articles = br.Biadjacency.read(DATA / "citeulike-t" / "links.csv.gz")
    articles = br.annotate(articles, items=DATA / "citeulike-t" / "tags.csv.gz")
    shuffled_tags = np.random.default_rng(0).permutation(articles.item_side.attributes["tags"])
    shuffled = replace(articles, item_side=articles.item_side.with_attributes({"tags": shuffled_tags}))
    movies = br.Biadjacency.read(DATA / "ml-100k", min_rating=3)

    print("| job | data | model | ndcg@20, or share | time |\n|---|---|---|--:|--:|")
    with_and_without("random split", "citeulike-t", articles, br.GraphFilter(), ["tags"], 1)
    with_and_without("random split", "shuffled tags", shuffled, br.GraphFilter(), ["tags"], 1)
    with_and_without("random split", "ml-100k", movies, br.GraphFilter(), ["genres"], 5)
    with_and_without("newcomers", "ml-100k", movies, br.GRM(), ["age", "gender", "occupation"], 5, by="users")
    audiences("ml-100k", movies)
    among_new_items("ml-100k", movies, ["genres", "year"], 5)
    among_new_items("citeulike-t", articles, ["tags"], 1)


if __name__ == "__main__":
    main()
