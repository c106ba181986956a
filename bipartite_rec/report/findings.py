"""The numbers, tables and lists of a report."""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.communities import Communities
from bipartite_rec.evaluation import Evaluation, evaluate, split
from bipartite_rec.graph import Biadjacency
from bipartite_rec.plot.drawing.coloring import Groups
from bipartite_rec.plot.drawing.palette import COLORS, INK, is_light
from bipartite_rec.plot.drawing.wording import counted, full_name, names_of
from bipartite_rec.recommenders import CF, GRM, NBI, RACD, GraphFilter, Hybrid, Recommender, RP3Beta

_LEAST_LINKS = 20  # under which a tenth is no probe
_FILTER_UP_TO = 200_000  # links; beyond that GraphFilter would take most of the report's time
_MODELS = {
    GRM: "popularity",
    CF: "collaborative filtering",
    RACD: "filtering inside communities",
    NBI: "resource allocation",
    Hybrid: "allocation and heat",
    RP3Beta: "a walk that discounts hits",
    GraphFilter: "a learned filter",
}


class Facts(NamedTuple):
    headline: dict[str, str]
    concentration: str
    popular: list[tuple[str, int]]


class Comparison(NamedTuple):
    evaluation: Evaluation
    train: int
    probe: int
    length: int
    headings: list[str]
    rows: list[
        tuple[str, str, list[tuple[str, bool]]]
    ]  # a model, its idea, and each figure with whether it is best
    remarks: str


class Sample(NamedTuple):
    user: str
    activity: str
    has: list[str]
    recommended: list[str]
    case: tuple[Recommender, Any, Any]  # the model, the user and the first item


def facts(B: Biadjacency) -> Facts:
    A, (users, items) = B.matrix, B.matrix.shape
    popularity = np.bincount(A.indices, minlength=items)
    order = np.argsort(-popularity, kind="stable")
    density = np.format_float_positional(100 * A.nnz / (users * items), 2, fractional=False, trim="-")
    headline = {
        "Users": f"{users:,}",
        "Items": f"{items:,}",
        "Links": f"{A.nnz:,}",
        "Density": f"{density}%",
        "Median links a user": f"{np.median(np.diff(A.indptr)):,g}",
    }
    half = int(np.searchsorted(popularity[order].cumsum(), A.nnz / 2)) + 1
    concentration = f"Half of all links go to {counted(half, 'items')}, the most popular {half / items:.1%}."
    popular = [(full_name(B.item_side, item), int(popularity[item])) for item in order[:10]]
    return Facts(headline, concentration if A.nnz else "There are no links.", popular)


def community_rows(communities: Communities) -> list[dict[str, Any]]:
    """A row for each community that has a color."""
    groups = Groups(communities.labels, communities.modularity, communities)
    records = communities.summary().head(len(COLORS))[["users", "items", "inside"]].to_dict("records")
    return [
        {
            **record,
            "number": number,
            "color": COLORS[number],
            "text_color": INK if is_light(number) else "white",
            "names": groups.names[number],
            "note": groups.notes[number],
        }
        for number, record in enumerate(records)
        if communities.sizes[number] > 1
    ]


def comparison(B: Biadjacency, seed: int) -> Comparison | None:
    """The models on one random split, if there are links enough."""
    if B.matrix.nnz < _LEAST_LINKS:
        return None
    train, probe = split(B, probe=0.1, seed=seed)
    kinds = [kind for kind in _MODELS if kind is not GraphFilter or B.matrix.nnz <= _FILTER_UP_TO]
    length = 20 if len(B.items) >= 100 else 3
    evaluation = evaluate({kind.__name__: kind() for kind in kinds}, train, probe, at=(length,))
    headings = {
        "ranking_score": "Ranking score",
        f"hitting_rate@{length}": f"Hitting rate at {length}",
        f"ndcg@{length}": f"NDCG at {length}",
        f"coverage@{length}": "Coverage",
        f"diversity@{length}": "Diversity",
    }
    table = evaluation.table[list(headings)].round(3)
    best = table.max().mask(table.columns == "ranking_score", table.min())
    rows = [
        (
            kind.__name__,
            _MODELS[kind],
            [("–" if np.isnan(v) else f"{v:.3f}", v == top) for v, top in zip(values, best, strict=True)],
        )
        for kind, values in zip(kinds, table.to_numpy(float), strict=True)
    ]
    remarks = "With so few hidden links, the differences are mostly chance." if probe.matrix.nnz < 200 else ""
    remarks += (
        "" if GraphFilter in kinds else "GraphFilter is left out, since it takes long on data this large."
    )
    return Comparison(
        evaluation, train.matrix.nnz, probe.matrix.nnz, length, [*headings.values()], rows, remarks
    )


def samples(B: Biadjacency) -> list[Sample]:
    """NBI's lists for the users at the median and the quartiles of activity."""
    A = B.matrix
    activity = np.diff(A.indptr)
    order = np.argsort(activity, kind="stable")
    order = order[(activity[order] > 0) & (activity[order] < A.shape[1])]
    if not len(order):
        return []
    model, found = NBI().fit(B), []
    for user in dict.fromkeys(order[[len(order) // 2, len(order) // 4, 3 * len(order) // 4]].tolist()):
        table = model.recommend(B.users[user], n=8)
        if not len(items := table["item"][table["score"] > 0].tolist()):
            continue
        case = model, B.users[user], items[0]
        has = names_of(B.item_side, B.item_side.locate_all(model.explain(*case[1:])["source"][:4]))
        recommended = names_of(B.item_side, B.item_side.locate_all(items))
        found.append(
            Sample(full_name(B.user_side, user), counted(activity[user], "items"), has, recommended, case)
        )
    return found
