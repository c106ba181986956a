"""Choose a model's arguments on links held out of the training graph."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, TypeVar

import pandas as pd

from bipartite_rec.evaluation.experiment import evaluate
from bipartite_rec.evaluation.metrics import AT_LENGTH
from bipartite_rec.evaluation.splits import split
from bipartite_rec.graph import GraphLike
from bipartite_rec.recommenders import Recommender

Model = TypeVar("Model", bound=Recommender)


def tune(
    model: Model,
    train: GraphLike,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    metric: str = "ndcg@20",
    seed: int = 0,
) -> Model:
    """Try each combination in `grid`, and return the best copy of `model`, fitted on all of `train`.

    A tenth of the training links is held out to compare on: each user's latest if any trial has a
    ``half_life``, else a random tenth. The result's ``trials`` has a row for each combination, best first.

    Parameters
    ----------
    model
        Any model. The arguments that `grid` does not name stay as they are.
    train
        A graph or a `Biadjacency`.
    grid
        The values to try, by argument; without it, the model's own ``grid``.
    metric
        A column of `Evaluation.table`. The lowest ``ranking_score`` wins, and the highest of any other.
    seed
        Decides which links are held out.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> best = br.tune(br.Hybrid(), br.datasets.southern_women(), {"lam": [0.2, 0.8]}, metric="ndcg@5")
    >>> list(best.trials)
    ['lam', 'ndcg@5']
    """
    if not isinstance(model, Recommender):
        raise ValueError(f"model must be a model, as in Hybrid(), not {model!r}.")
    name, _, length = str(metric).partition("@")
    if metric != "ranking_score" and not (name in AT_LENGTH and length.isdecimal() and length[0] != "0"):
        raise ValueError(
            f"metric must be 'ranking_score', or one of {AT_LENGTH} "
            f"with a length as in 'ndcg@20', not {metric!r}."
        )
    choices = _choices(model.grid if grid is None else grid)
    combinations = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    trials = [model.with_parameters(**combination) for combination in combinations]
    by = "random" if all(trial.half_life is None for trial in trials) else "time"
    inner, held = split(train, 0.1, by=by, seed=seed)
    table = pd.DataFrame(combinations, index=range(len(trials)), dtype=object)
    table[metric] = evaluate(trials, inner, held, at=int(length or 1)).table[metric].to_numpy()
    table = table.infer_objects().sort_values(metric, ascending=metric == "ranking_score", kind="stable")
    best = trials[table.index[0]].fit(train)
    best.trials = table.reset_index(drop=True)
    return best


def _choices(grid: Any) -> dict[str, list[Any]]:
    if isinstance(grid, Mapping) and all(
        isinstance(v, Iterable) and not isinstance(v, str) for v in grid.values()
    ):
        choices = {name: list(values) for name, values in grid.items()}
        if all(choices.values()):
            return choices
    raise ValueError(
        f"grid must give a list of values for each argument, as in {{'lam': [0.1, 0.3]}}, not {grid!r}."
    )
