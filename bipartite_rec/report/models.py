"""What a report says of recommenders: how they compare on hidden links, and some of their lists."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec import plot, recommenders
from bipartite_rec.display.wording import Sides, full_name, names_of
from bipartite_rec.engine.csr import as_csr
from bipartite_rec.evaluation import Evaluation, evaluate, split
from bipartite_rec.evaluation.splits import cutoff_for
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.history import Timeline
from bipartite_rec.graph.times import are_dates
from bipartite_rec.plurals import counted
from bipartite_rec.recommenders import NBI, Recommender
from bipartite_rec.report.elements import CHART_INCHES, Cell, Image, Table, format_number, image
from bipartite_rec.report.findings import model_finding

# With fewer links, a tenth of them is too few to hold out.
_MIN_LINKS_TO_COMPARE = 20
# With fewer hidden links, the report warns that the differences are mostly chance.
_MIN_PROBE_LINKS_TO_TRUST = 200
# With more links, fitting GraphFilter or Forecast would take most of the report's time.
_MAX_LINKS_TO_LEARN = 200_000
# Many links of one date can make a cutoff hide far less, or far more, than a tenth.
_MIN_PROBE_SHARE = 0.02
_MAX_PROBE_SHARE = 0.5
# If so many of the hidden links are those of new users, the report says so.
_MIN_COLD_SHARE_TO_MENTION = 0.1
_SAMPLE_LIST_LENGTH = 8
_SAMPLE_SOURCES_NAMED = 4
_EXPLANATION_INCHES = (10.5, 6.0)
_QUICK_MODELS = ("GRM", "CF", "NBI", "Hybrid", "RP3Beta")
_MODEL_DESCRIPTIONS = {
    "GRM": "the most popular, for everyone",
    "CF": "collaborative filtering: what similar others have",
    "NBI": "network-based inference: a short walk along the links",
    "Hybrid": "NBI, tilted toward the less known",
    "RP3Beta": "a short walk that discounts popularity",
    "GraphFilter": "a learned blend of walks",
    "Forecast": "a learned blend of walks and recent trends",
}


class ModelComparison(NamedTuple):
    """How the models did on one split."""

    evaluation: Evaluation
    length: int  # The length of the lists that were judged.
    best: str | None  # The name of the best model by NDCG, or None if no model had a hit.
    method: str  # Sentences on how the models were compared.
    table: Table | None
    has_few_links: bool = False  # Whether too few links were hidden to trust the result.


class Sample(NamedTuple):
    """One user's list, in words."""

    user: str
    activity: str  # How many items the user has, such as "12 items".
    sources: list[str]  # Those of them that add most to the first recommendation.
    recommended: list[str]
    user_id: Any
    first_item_id: Any


class ModelSections(NamedTuple):
    """The sections on models and on sample lists. The template knows the images by their keys."""

    finding: str
    method: str
    table: Table | None
    samples: list[Sample]
    images: dict[str, Image]


def model_sections(B: Biadjacency, sides: Sides, seed: int) -> ModelSections:
    """Return the sections on models as plain text and pictures, which can come back from another process."""
    images = {}
    finding = "The data is too small to compare recommendation models."
    table = None
    compared = comparison(B, sides, seed)
    if compared is None:
        method = "There are too few links to hide some and compare models on them."
    elif compared.best is None:
        method = f"{compared.method} No model found any of them, so the data is too small to compare models."
    else:
        evaluation = compared.evaluation
        finding = model_finding(evaluation, compared.length, sides, has_few_links=compared.has_few_links)
        method = compared.method
        table = compared.table
        metric = f"ndcg@{compared.length}"
        images["compare"] = image(CHART_INCHES, plot.compare, evaluation, compared.best, metric=metric)
        images["hitting_rate"] = image(CHART_INCHES, plot.hitting_rate, evaluation)

    model = NBI()
    sample_lists = samples(model.fit(B), B, sides) if B.matrix.nnz else []
    if sample_lists:
        user = sample_lists[0].user_id
        item = sample_lists[0].first_item_id
        images["explanation"] = image(_EXPLANATION_INCHES, plot.explanation, model, user, item, sides=sides)
    return ModelSections(finding, method, table, sample_lists, images)


def comparison(B: Biadjacency, sides: Sides, seed: int) -> ModelComparison | None:
    """Compare the models on one split, if there are links enough: by time, where the links have one."""
    if B.matrix.nnz < _MIN_LINKS_TO_COMPARE:
        return None
    at_cutoff = _split_at_cutoff(B)
    if at_cutoff is not None:
        # With dates, holding out each user's latest link would let a model see other users' later links.
        train, probe = at_cutoff
        hidden = f"the {probe.matrix.nnz:,} that came later"
        learned_model = "Forecast"
    elif _has_order(B) and not _has_dates(B):
        train, probe = split(B, by="last", seed=seed)
        hidden = f"the latest link of each of {counted(probe.matrix.nnz, sides[0])}"
        learned_model = "Forecast"
    else:
        train, probe = split(B, probe=0.1, seed=seed)
        hidden = f"the other {probe.matrix.nnz:,}, chosen at random"
        learned_model = "GraphFilter"

    names = list(_QUICK_MODELS)
    method = (
        f"Each model, with its default settings, learned from {counted(train.matrix.nnz, 'links')}. "
        f"It then had to predict {hidden}."
    )
    if B.matrix.nnz <= _MAX_LINKS_TO_LEARN:
        names.append(learned_model)
    else:
        method += f" {learned_model} is left out, since it takes long on data this large."
    cold_share = probe.matrix[np.diff(train.matrix.indptr) == 0].nnz / probe.matrix.nnz
    if cold_share >= _MIN_COLD_SHARE_TO_MENTION:
        method += (
            f" {cold_share:.0%} of the hidden links belong to {sides[0]} that the "
            "models had not seen before. "
            "No model can make a personal list for those."
        )
    has_few_links = probe.matrix.nnz < _MIN_PROBE_LINKS_TO_TRUST
    if has_few_links:
        method += " With so few hidden links, the differences are mostly chance."

    # A list of 20 would hold much of a small catalog.
    length = 20 if len(B.items) >= 100 else 3
    models = {name: getattr(recommenders, name)() for name in names}
    evaluation = evaluate(models, train, probe, at=(length,))
    scores = evaluation.table[f"ndcg@{length}"]
    if not scores.any():
        return ModelComparison(evaluation, length, None, method, None)
    best = str(scores.idxmax())
    table = _comparison_table(evaluation, length, best, sides)
    return ModelComparison(evaluation, length, best, method, table, has_few_links)


def _split_at_cutoff(B: Biadjacency) -> tuple[Biadjacency, Biadjacency] | None:
    """Hold out the latest tenth of the links, if they have dates by which about so many can be set apart."""
    if not _has_dates(B) or np.ptp(Timeline(B, "the report").first_times()) == 0:
        return None
    train, probe = split(B, cutoff=cutoff_for(B, 0.1))
    is_usable = _MIN_PROBE_SHARE <= probe.matrix.nnz / B.matrix.nnz <= _MAX_PROBE_SHARE
    return (train, probe) if is_usable else None


def _has_dates(B: Biadjacency) -> bool:
    times = B.link_values.get("time")
    return times is not None and not pd.isna(times).any() and are_dates(times)


def _has_order(B: Biadjacency) -> bool:
    """Tell whether every link has a time, and some user's links differ in it."""
    times = B.link_values.get("time")
    if times is None or pd.isna(times).any():
        return False
    users = as_csr(B.matrix).entry_rows
    has_same_user = users[1:] == users[:-1]
    has_other_time = times[1:] != times[:-1]
    return bool((has_same_user & has_other_time).any())


def _comparison_table(evaluation: Evaluation, length: int, best: str, sides: Sides) -> Table:
    heading_of_metric = {
        f"ndcg@{length}": f"NDCG at {length}",
        f"hitting_rate@{length}": f"Hitting rate at {length}",
        "ranking_score": "Ranking score",
        f"coverage@{length}": "Coverage",
        f"diversity@{length}": "Diversity",
    }
    values = evaluation.table[list(heading_of_metric)].round(3)
    best_values = values.max()
    best_values["ranking_score"] = values["ranking_score"].min()
    # Where all the models tie, none is marked.
    best_values[values.nunique() == 1] = np.nan

    gap_cells = {best: Cell("–")}
    for name, gap, low, high in evaluation.compare(best, f"ndcg@{length}").itertuples():
        interval = "" if math.isnan(low) else f"{low:+z.3f} to {high:+z.3f}"
        gap_cells[name] = Cell(f"{gap:+z.3f}", interval)

    # The gap to the best model stands after the first metric, which it is measured in.
    rows = []
    for name in values.index:
        cells = [
            Cell(format_number(value, ".3f"), best=value == best_values[metric])
            for metric, value in values.loc[name].items()
        ]
        rows.append([Cell(name, _MODEL_DESCRIPTIONS[name]), cells[0], gap_cells[name], *cells[1:]])
    first_heading, *other_headings = heading_of_metric.values()
    headings = ["Model", first_heading, f"Gap to {best}", *other_headings]
    remark = "The best figure in each column is marked."
    terms = {
        "NDCG": f"From 0 to 1: the hidden links among the first {length}, where a higher place counts more.",
        "Gap": (
            "The difference in NDCG, with its 95% interval. If the interval holds 0, the gap may be chance."
        ),
        "Hitting rate": f"The share of the hidden links that are among the first {length} of their list.",
        "Ranking score": (
            "How far down the full ranking a hidden link stands. Lower is better; chance is 0.5."
        ),
        "Coverage": f"The share of the {sides[1]} that are on anyone's list.",
        "Diversity": "From 0 to 1: how much two lists differ, on average.",
    }
    return Table(headings, rows, numeric=range(1, len(headings)), remark=remark, terms=terms)


def samples(model: Recommender, B: Biadjacency, sides: Sides) -> list[Sample]:
    """Return the lists of the users at the median and at the quartiles of activity."""
    degrees = np.diff(B.matrix.indptr)
    by_degree = np.argsort(degrees, kind="stable")
    can_get_a_list = (degrees > 0) & (degrees < len(B.items))
    by_degree = by_degree[can_get_a_list[by_degree]]
    count = len(by_degree)
    if not count:
        return []

    def item_names(ids: Any) -> list[str]:
        return names_of(B.item_side, B.item_side.locate_all(ids))

    sample_lists = []
    for user in pd.unique(by_degree[[count // 2, count // 4, 3 * count // 4]]).tolist():
        user_id = B.users[user]
        table = model.recommend(user_id, n=_SAMPLE_LIST_LENGTH)
        items = table["item"][table["score"] > 0].tolist()
        if not items:
            continue
        sources = model.explain(user_id, items[0])["source"][:_SAMPLE_SOURCES_NAMED]
        sample = Sample(
            user=full_name(B.user_side, user),
            activity=counted(degrees[user], sides[1]),
            sources=item_names(sources),
            recommended=item_names(items),
            user_id=user_id,
            first_item_id=items[0],
        )
        sample_lists.append(sample)
    return sample_lists
