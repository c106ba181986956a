"""What a report says of recommenders: how they compare on hidden links, and some of their lists."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec import plot, recommenders
from bipartite_rec.display.wording import Sides, counted, full_name, names_of
from bipartite_rec.evaluation import Evaluation, evaluate, split
from bipartite_rec.graph import Biadjacency
from bipartite_rec.recommenders import NBI, Recommender
from bipartite_rec.report.images import CHART, Image, image
from bipartite_rec.report.tables import Cell, Table, figure_text

_LEAST_LINKS = 20  # under which a tenth is no probe
_LEARNED_UP_TO = 200_000  # links; beyond that a learned model would take most of the report's time
_WALKS = {
    "GRM": "popularity",
    "CF": "collaborative filtering",
    "NBI": "resource allocation",
    "Hybrid": "allocation and heat",
    "RP3Beta": "a walk that discounts hits",
}
_LEARNED = {"GraphFilter": "a learned filter", "Forecast": "learned from the order of links"}


class Comparison(NamedTuple):
    evaluation: Evaluation
    metric: str
    best: str
    method: str
    table: Table


class Sample(NamedTuple):
    user: str
    activity: str
    has: list[str]
    recommended: list[str]
    case: tuple[Any, Any]  # the ids of the user and of the first item


class ModelSections(NamedTuple):
    method: str
    table: Table | None
    samples: list[Sample]
    images: dict[str, Image]


def model_sections(B: Biadjacency, sides: Sides, seed: int) -> ModelSections:
    """Plain text and pictures, which can come back from another process."""
    images, method, table = {}, "There are too few links to hide some and compare models on them.", None
    if compared := comparison(B, sides, seed):
        evaluation, metric, best, method, table = compared
        images["compare"] = image(CHART, plot.compare, evaluation, best, metric=metric)
        images["hitting_rate"] = image(CHART, plot.hitting_rate, evaluation)
    model = NBI()
    if shown := samples(model.fit(B), B, sides) if B.matrix.nnz else []:
        images["explanation"] = image((10.5, 6.0), plot.explanation, model, *shown[0].case, sides=sides)
    return ModelSections(method, table, shown, images)


def comparison(B: Biadjacency, sides: Sides, seed: int) -> Comparison | None:
    """The models on one split, if there are links enough: by time where the links have an order."""
    if B.matrix.nnz < _LEAST_LINKS:
        return None
    timed = _has_order(B)
    train, probe = split(B, by="last", seed=seed) if timed else split(B, probe=0.1, seed=seed)
    hidden = (
        f"the latest link of each of {counted(probe.matrix.nnz, sides[0])}"
        if timed
        else f"the other {probe.matrix.nnz:,}, chosen at random"
    )
    method = f"Each model, with its default settings, learned from {train.matrix.nnz:,} links"
    method += f" and was asked for {hidden}."
    ideas, learned = dict(_WALKS), "Forecast" if timed else "GraphFilter"
    if B.matrix.nnz <= _LEARNED_UP_TO:
        ideas[learned] = _LEARNED[learned]
    else:
        method += f" {learned} is left out, since it takes long on data this large."
    if probe.matrix.nnz < 200:
        method += " With so few hidden links, the differences are mostly chance."
    length = 20 if len(B.items) >= 100 else 3
    evaluation = evaluate({name: getattr(recommenders, name)() for name in ideas}, train, probe, at=(length,))
    metric = f"ndcg@{length}"
    best = str(evaluation.table[metric].idxmax())
    return Comparison(evaluation, metric, best, method, _table(evaluation, ideas, length, best))


def _has_order(B: Biadjacency) -> bool:
    """Whether every link has a time, and some user's links differ in it."""
    times = B.link_values.get("time")
    if times is None or pd.isna(times).any():
        return False
    users = np.arange(len(B.users)).repeat(np.diff(B.matrix.indptr))
    return bool(((times[1:] != times[:-1]) & (users[1:] == users[:-1])).any())


def _table(evaluation: Evaluation, ideas: dict[str, str], length: int, best: str) -> Table:
    headings = {
        f"ndcg@{length}": f"NDCG at {length}",
        f"hitting_rate@{length}": f"Hitting rate at {length}",
        "ranking_score": "Ranking score",
        f"coverage@{length}": "Coverage",
        f"diversity@{length}": "Diversity",
    }
    figures = evaluation.table[list(headings)].round(3)
    tops = figures.max().mask(figures.columns == "ranking_score", figures.min())
    gaps = {
        name: Cell(f"{gap:+z.3f}", f"{low:+z.3f} to {high:+z.3f}" if low == low else "")
        for name, gap, low, high in evaluation.compare(best, f"ndcg@{length}").itertuples()
    }
    rows = []
    for name, idea in ideas.items():
        ndcg, *others = (
            Cell(figure_text(value, ".3f"), best=value == top)
            for value, top in zip(figures.loc[name], tops, strict=True)
        )
        rows.append([Cell(name, idea), ndcg, gaps.get(name, Cell("–")), *others])
    first, *rest = headings.values()
    remark = (
        "The best figure in each column is marked. NDCG: hits, weighted by their place. Gap: in NDCG, with "
        "its 95% interval; where that holds 0, this data cannot tell the two apart. Hitting rate: the "
        f"share of hidden links in the top {length}. "
        "Ranking score: how far down its list a hidden link stands; 0.5 is chance, and "
        "lower is better. Coverage: the share of the catalog that is in any list. Diversity: how much two "
        "lists differ."
    )
    return Table(["Model", first, f"Gap to {best}", *rest], rows, range(1, 7), remark)


def samples(model: Recommender, B: Biadjacency, sides: Sides) -> list[Sample]:
    """The lists for the users at the median and the quartiles of activity."""
    A = B.matrix
    activity = np.diff(A.indptr)
    order = np.argsort(activity, kind="stable")
    order = order[(activity[order] > 0) & (activity[order] < A.shape[1])]
    if not len(order):
        return []
    found = []
    for user in dict.fromkeys(order[[len(order) // 2, len(order) // 4, 3 * len(order) // 4]].tolist()):
        table = model.recommend(B.users[user], n=8)
        if not len(items := table["item"][table["score"] > 0].tolist()):
            continue
        case = B.users[user], items[0]
        has = names_of(B.item_side, B.item_side.locate_all(model.explain(*case)["source"][:4]))
        recommended = names_of(B.item_side, B.item_side.locate_all(items))
        found.append(
            Sample(full_name(B.user_side, user), counted(activity[user], sides[1]), has, recommended, case)
        )
    return found
