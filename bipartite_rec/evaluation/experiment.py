"""Fit models on training links, and see where the probe links land in their lists."""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import as_csr
from bipartite_rec.engine.lists import Query
from bipartite_rec.errors import Argument, UsageError, require_choice, require_count
from bipartite_rec.evaluation.align import aligned
from bipartite_rec.evaluation.external_model import ExternalModel
from bipartite_rec.evaluation.ready_lists import place_in_lists
from bipartite_rec.evaluation.result import Evaluation, model_index
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.holdout.metrics import AT_LENGTH, Placement, column_names, variety
from bipartite_rec.recommenders import Recommender
from bipartite_rec.recommenders.base import biadjacency_for, fit_copy, require_no_leak


class Scoring(Protocol):
    """What `evaluate` needs of a model from elsewhere."""

    def fit(self, B: Biadjacency, /) -> Any: ...

    def score_users(self, rows: np.ndarray, /) -> Any: ...


Model: TypeAlias = Scoring | pd.DataFrame


def evaluate(
    models: Model | Iterable[Model] | Mapping[Any, Model],
    train: GraphLike,
    probe: GraphLike,
    *,
    at: int | Iterable[int] = (10, 20, 50, 100),
    hide_disliked: bool = False,
    executor: Any = None,
) -> Evaluation:
    """Fit a copy of each model on `train`, and measure how high it lists the links of `probe`.

    Parameters
    ----------
    models
        A list of models, or a dict of them by name. Each is one of this package's; or any object with
        ``fit(B)``, which gets a `Biadjacency`, and ``score_users(rows)``, which gets row numbers of
        ``B.matrix`` and returns a dense array of rows x items; or a table of ready-made lists, with the
        columns user, item and rank. A metric that such lists are too short for is NaN.
    train, probe
        Graphs or `Biadjacency` objects with no link in common, such as `split` returns. They are
        matched by id, and a user or item that only the probe has joins without training links.
    at
        The list lengths to measure at.
    hide_disliked
        As in the papers, a user's candidates are all items without a training link to that user.
        This takes out the disliked ones too, as `Recommender.recommend` does.
    executor
        A Dask ``Client`` to rank on, in place of this machine's threads.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> result = br.evaluate([br.GRM(), br.NBI()], train, probe, at=[3])
    >>> list(result.table.index), len(result.ranks)
    (['GRM', 'NBI'], 36)
    """
    named = by_name(models)
    lengths = sorted({require_count("at", length) for length in (at if isinstance(at, Iterable) else [at])})
    if not lengths:
        raise UsageError("Give one list length at least, as in ", Argument("at", [10]), ".")
    require_choice("hide_disliked", hide_disliked, (True, False))
    to_fit = [model for model in named.values() if isinstance(model, Recommender)]
    B, held = aligned(biadjacency_for(to_fit, train), as_biadjacency(probe))
    for model in to_fit:
        require_no_leak(model, B)

    counts = np.diff(held.indptr)
    # Users with as many probe links share a block, whose work goes by its largest count.
    users = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
    hidden = B.matrix + (B.disliked > held) if hide_disliked and B.disliked is not None else B.matrix
    skip, sought = as_csr(hidden[users]), as_csr(held[users])
    in_node_order = np.argsort(users.repeat(counts[users]), kind="stable")
    candidates = (len(B.items) - np.diff(hidden.indptr)).repeat(counts)
    item_degrees = np.bincount(B.matrix.indices, minlength=len(B.items))

    rows, placements = {}, {}
    # Ready-made lists go first, so that a fault in one shows before any long fit.
    for name, model in sorted(named.items(), key=lambda pair: isinstance(pair[1], Recommender)):
        if isinstance(model, Recommender):
            started = time.perf_counter()
            state = fit_copy(model, B, train)
            fitted = time.perf_counter()
            sources = state.scorer.all_users.take(users)
            lists = state.lists(Query(sources, skip, state.scorer.tie_order, lengths[-1], sought), executor)
            seconds = {"fit_seconds": fitted - started, "rank_seconds": time.perf_counter() - fitted}
            top, positions, reach = lists.items, lists.positions, np.inf
        else:
            top, positions, reach = place_in_lists(name, model, B, users, skip, sought, lengths[-1])
            seconds = {}
        placements[name] = Placement(counts[counts > 0], candidates, positions[in_node_order], reach)
        reached = [length for length in lengths if length <= reach]
        rows[name] = placements[name].accuracy(lengths) | variety(top, item_degrees, len(B.users), reached)
        rows[name] |= seconds

    columns = [*column_names(AT_LENGTH, lengths), "fit_seconds", "rank_seconds"]
    values = np.array([[rows[name].get(column, np.nan) for column in columns] for name in named])
    links = {
        "user": B.users.repeat(counts),
        "item": B.items[held.indices],
        "user_degree": np.diff(B.matrix.indptr).repeat(counts),
        "item_degree": item_degrees[held.indices],
    }
    table = pd.DataFrame(values, model_index(list(named)), columns)
    return Evaluation(table, lengths, pd.DataFrame(links), {name: placements[name] for name in named})


def by_name(models: Any) -> dict[Hashable, Recommender | pd.DataFrame]:
    """The models, in their order, under the names that their rows get."""
    if isinstance(models, Mapping):
        named = {name: _checked(model) for name, model in models.items()}
    else:
        alone = isinstance(models, pd.DataFrame | str) or hasattr(models, "fit")
        named, seen = {}, Counter[str]()
        for model in map(_checked, models if isinstance(models, Iterable) and not alone else [models]):
            name = model.name if isinstance(model, Recommender) else "lists"
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name} {seen[name]}"] = model
    if not named:
        raise UsageError("models must be a list or a dict of one model at least, as in [NBI(), CF()].")
    return named


def _checked(model: Any) -> Recommender | pd.DataFrame:
    if isinstance(model, Recommender | pd.DataFrame):
        return model
    if not isinstance(model, type) and all(
        callable(getattr(model, name, None)) for name in ("fit", "score_users")
    ):
        return ExternalModel(model)
    raise UsageError(
        "models must be a list or a dict of models such as NBI(), of objects with fit(B) and "
        f"score_users(rows), or of tables with the columns user, item and rank, not of {model!r:.80}."
    )
