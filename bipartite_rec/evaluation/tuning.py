"""Choose a model's arguments by a grid search on links that are held out of the training graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, TypeVar

import pandas as pd

from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.evaluation.experiment import evaluate
from bipartite_rec.evaluation.splits import cutoff_for, split
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.holdout.metrics import AT_LENGTH, lower_is_better, parse_metric
from bipartite_rec.recommenders import Recommender
from bipartite_rec.recommenders.base import link_attributes_of

Model = TypeVar("Model", bound=Recommender)
_VALIDATION_SHARE = 0.1


def tune(
    model: Model,
    train: GraphLike,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    metric: str = "ndcg@20",
    by: str | None = None,
    cutoff: Any = None,
    seed: int = 0,
) -> Model:
    """Choose a model's arguments by trying every combination in a grid.

    Part of the training links is held out to compare the combinations on.

    Parameters
    ----------
    model : Recommender
        The model. Arguments that are not in `grid` stay as they are.
    train : networkx.Graph or Biadjacency
        The training links. Leave the probe out, so that it can still judge the result.
    grid : dict, optional
        A list of values to try for each argument. By default the model's own ``grid`` is used.
    metric : str, default "ndcg@20"
        A column of an evaluation's table. The highest value wins, or for "ranking_score" the lowest.
    by : {"random", "time", "last", "cutoff", "items", "users"}, optional
        Which links to hold out: a random tenth, each user's latest tenth, each user's last link, those from
        `cutoff` on, or all links of a tenth of the items or users. Choose the same as for your test. By
        default it is "time" for a model with a ``half_life``, "cutoff" for another that reads times, and
        otherwise "random".
    cutoff : date, str or int, optional
        The date from which links are held out. By default "cutoff" takes the latest tenth.
    seed : int, default 0
        The seed that decides which links are held out.

    Returns
    -------
    Recommender
        A copy of `model` with the best arguments, fitted on all of `train`. Its ``trials`` is a table of all
        combinations, the best first.

    See Also
    --------
    evaluate : Compare the accuracy of models.
    split : Hold out links for a test.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> best = br.tune(br.Hybrid(), br.datasets.southern_women(), {"lam": [0.2, 0.8]}, metric="ndcg@5")
    >>> list(best.trials)
    ['lam', 'ndcg@5']
    """
    if not isinstance(model, Recommender):
        raise UsageError(f"model must be a Recommender, as in Hybrid(), not {model!r:.80}.")
    _, length = parse_metric(metric, AT_LENGTH)
    combinations = _combinations(model.grid if grid is None else grid)
    candidates = [model.with_parameters(**combination) for combination in combinations]

    if by is None and cutoff is None:
        by = _default_split(candidates)
    if cutoff is None and by == "cutoff":
        cutoff = cutoff_for(as_biadjacency(train, "time"), _VALIDATION_SHARE)
    inner_train, validation = split(train, _VALIDATION_SHARE, by=by, cutoff=cutoff, seed=seed)
    evaluation = evaluate(candidates, inner_train, validation, at=length)

    trials = pd.DataFrame(combinations, index=range(len(candidates)), dtype=object)
    trials[metric] = evaluation.table[metric].to_numpy()
    trials = trials.infer_objects().sort_values(metric, ascending=lower_is_better(metric), kind="stable")
    best = candidates[trials.index[0]].fit(train)
    best.trials = trials.reset_index(drop=True)
    return best


def _default_split(candidates: list[Model]) -> str:
    """Return the kind of split that is fair to these models.

    A random split would show a model that reads times the links just before and after each hidden one.
    """
    if any(getattr(model, "half_life", None) is not None for model in candidates):
        return "time"
    if any(link_attributes_of(model).uses_time for model in candidates):
        return "cutoff"
    return "random"


def _combinations(grid: Any) -> list[dict[str, Any]]:
    """Return every combination of the values in `grid`, each as a dict of arguments."""
    if isinstance(grid, Mapping) and all(map(_is_list_of_values, grid.values())):
        combinations = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        # There is no combination if one of the lists is empty.
        if combinations:
            return combinations
    raise UsageError(
        Argument("grid", bare=True),
        f" must give a list of values for each argument, as in {{'lam': [0.1, 0.3]}}, not {grid!r}.",
    )


def _is_list_of_values(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str)
