"""Choose a model's arguments on links held out of the training graph."""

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
_SHARE = 0.1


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
    """Try each combination in `grid`, and return the best copy of `model`, fitted on all of `train`.

    Part of the training links is held out to compare on. The result's ``trials`` has a row for each
    combination, best first.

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
    by, cutoff
        Which part, as for `split`; choose as you split the data. "cutoff" without a date holds out the
        latest tenth. With neither, it is "time" if a trial has a ``half_life``, "cutoff" if one reads
        times otherwise, and else "random".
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
        raise UsageError(f"model must be a Recommender, as in Hybrid(), not {model!r:.80}.")
    _, length = parse_metric(metric, AT_LENGTH)
    choices = _choices(model.grid if grid is None else grid)
    combinations = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    trials = [model.with_parameters(**combination) for combination in combinations]
    if cutoff is None:
        by = _fair_split(trials) if by is None else by
        cutoff = cutoff_for(as_biadjacency(train, "time"), _SHARE) if by == "cutoff" else None
    inner, held = split(train, _SHARE, by=by, cutoff=cutoff, seed=seed)
    table = pd.DataFrame(combinations, index=range(len(trials)), dtype=object)
    table[metric] = evaluate(trials, inner, held, at=length).table[metric].to_numpy()
    table = table.infer_objects().sort_values(metric, ascending=lower_is_better(metric), kind="stable")
    best = trials[table.index[0]].fit(train)
    best.trials = table.reset_index(drop=True)
    return best


def _fair_split(trials: list[Model]) -> str:
    """A random split would show a model that reads times the links around each hidden one."""
    if any(trial.get_params().get("half_life") is not None for trial in trials):
        return "time"
    return "cutoff" if any(link_attributes_of(trial).uses_time for trial in trials) else "random"


def _choices(grid: Any) -> dict[str, list[Any]]:
    if isinstance(grid, Mapping) and all(
        isinstance(v, Iterable) and not isinstance(v, str) for v in grid.values()
    ):
        choices = {name: list(values) for name, values in grid.items()}
        if all(choices.values()):
            return choices
    raise UsageError(
        Argument("grid", bare=True),
        f" must give a list of values for each argument, as in {{'lam': [0.1, 0.3]}}, not {grid!r}.",
    )
