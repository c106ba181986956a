"""Evaluate models on several splits, and pool the results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.evaluation.experiment import Model, by_name, evaluate
from bipartite_rec.evaluation.result import Evaluation, pooled
from bipartite_rec.evaluation.splits import RANDOM_SPLITS, split
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.graph.biadjacency import with_all_attributes
from bipartite_rec.graph.history import Timeline, require_no_stray_future
from bipartite_rec.graph.times import Period, require_period
from bipartite_rec.holdout.by_time import divide
from bipartite_rec.recommenders import Recommender


def cross_validate(
    models: Model | Iterable[Model] | Mapping[Any, Model],
    G: GraphLike,
    *,
    splits: int = 5,
    by: str = "random",
    probe: float = 0.1,
    horizon: Period | None = None,
    at: int | Iterable[int] = (10, 20, 50, 100),
    among: Any = None,
    hide_disliked: bool = False,
    seed: int = 0,
    executor: Any = None,
) -> Evaluation:
    """Compare models on several splits of a graph, and average the results.

    Parameters
    ----------
    models : list or dict of models
        The models, in a list or in a dict by name. Ready-made lists are refused, since they belong to one
        split.
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    splits : int, default 5
        The number of splits.
    by : {"random", "items", "users", "cutoff"}, default "random"
        What each split holds out: random links, all links of random items, or all links of random users.
        "cutoff" takes the last periods of the data, and predicts each from all that came before it.
    probe : float, default 0.1
        The share of the links, items or users that a random split holds out.
    horizon : str, float or timedelta, optional
        For "cutoff": the length of a period, such as "7D".
    at : int or list of int, default (10, 20, 50, 100)
        The list lengths at which to measure.
    among : list, dict, DataFrame or graph, optional
        Rank only these items. A list applies to everyone. A dict from user to items, a table with the columns
        user and item, or a graph gives each user's own. Probe links to other items do not count.
    hide_disliked : bool, default False
        Leave a user's disliked items out of the ranking, as ``recommend`` does. By default they are ranked
        too, as in the papers.
    seed : int, default 0
        The seed of the first split. Each further split takes the next number.
    executor : dask.distributed.Client, optional
        A Dask cluster to run on. By default the work runs on this machine's threads.

    Returns
    -------
    Evaluation
        Its ``table`` has the means over the splits, and its ``folds`` a row for each split and model.

    See Also
    --------
    evaluate : Compare the accuracy of models.
    plot.tradeoff : Draw one metric against another.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> result = br.cross_validate([br.GRM(), br.NBI()], br.datasets.southern_women(), splits=3, at=3)
    >>> len(result.table), len(result.folds)
    (2, 6)
    """
    named = by_name(models)
    if not all(isinstance(model, Recommender) for model in named.values()):
        raise UsageError("Ready-made lists were made for one split. Pass them to evaluate, with that split.")
    splits = require_count("splits", splits)
    seed = require_count("seed", seed, 0)
    require_choice("by", by, (*RANDOM_SPLITS, "cutoff"))
    if (by == "cutoff") != (horizon is not None):
        raise UsageError(Argument("by", "cutoff"), " and a ", Argument("horizon"), " go only together.")

    parts: Iterator[tuple[GraphLike, GraphLike]]
    if horizon is None:
        # A caller's function, as in RACD(function), is to get the kind of graph that the caller passed.
        has_function = any(callable(value) for model in named.values() for value in model.parameters.values())
        data = G if has_function else with_all_attributes(G)
        parts = (split(data, probe, by=by, seed=seed + number) for number in range(splits))
    else:
        parts = _last_periods(with_all_attributes(G), horizon, splits)
    # An iterator could be read for the first split only.
    lengths = list(at) if isinstance(at, Iterator) else at
    among = list(among) if isinstance(among, Iterator) else among
    results = [
        evaluate(
            named, train, held_out, at=lengths, among=among, hide_disliked=hide_disliked, executor=executor
        )
        for train, held_out in parts
    ]
    return pooled(results)


def _last_periods(B: Biadjacency, horizon: Period, count: int) -> Iterator[tuple[Biadjacency, Biadjacency]]:
    """Yield the data before each of the last periods, and the new links of that period, oldest first."""
    length = require_period("horizon", horizon)
    timeline = Timeline(B, "a split in time")
    require_no_stray_future(B, "A backtest")
    end = np.nanmax(timeline.seconds)
    for periods_back in reversed(range(count)):
        is_before = timeline.seconds <= length.before(end, periods_back + 1)
        is_in_period = ~is_before & (timeline.seconds <= length.before(end, periods_back))
        train, probe = divide(timeline, is_before, is_in_period)
        if not (train.matrix.nnz and probe.matrix.nnz):
            raise DataError(
                f"Period {count - periods_back} of the last {count} has no new links, or none before it. "
                "Pass fewer ",
                Argument("splits"),
                ", or another ",
                Argument("horizon"),
                ".",
            )
        yield train, probe
